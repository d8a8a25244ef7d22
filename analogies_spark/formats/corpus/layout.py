"""What a file's name and first bytes say about it."""

import codecs
import re
from pathlib import PurePosixPath
from typing import NamedTuple

from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.corpus.options import CorpusOptions

HEAD_BYTES = 4096
_COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd", ".zip")
_MARKUP_SUFFIXES = (".xml", ".html", ".htm", ".rtf")
_FORMAT_OF_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
}
FILE_SUFFIXES = (
    *_FORMAT_OF_SUFFIX,
    *_COMPRESSED_SUFFIXES,
    *_MARKUP_SUFFIXES,
    *(".txt", ".md", ".pdf", ".docx", ".xlsx", ".tar", ".tgz", ".log", ".dat"),
)

_WIKI_DOC = re.compile(rb"\s*<doc id=")
_WIKI_JSON = re.compile(rb'\s*\{(?=[^\n]*"url": ?"[^"]*curid=)\s*"(id|url|revid|title)":')
_JSON_OBJECT = re.compile(rb'\s*\{\s*"[^"\n]*"\s*:')
_NOT_TEXT = {
    rb"%PDF-": "a PDF, not text; extract its text first, as pdftotext does",
    rb"PAR1\x15": "Parquet, not text; pass --format parquet",
    rb"(?s).{257}ustar[ \x00]": "a tar archive; unpack it and name the folder",
    rb"([^\x00]*+\x00){3}": "binary data, or UTF-16 text; leave it out, or pass --encoding utf-16",
}


class Layout(NamedTuple):
    format: str  # one of FORMATS, or "wikiextractor-json"
    text_start: int  # past the BOM


def suffix(name: str) -> str:
    """The suffix under any of compression."""
    path = PurePosixPath(name.lower())
    return path.with_suffix("").suffix if path.suffix in _COMPRESSED_SUFFIXES else path.suffix


def format_by_name(name: str, options: CorpusOptions) -> str | None:
    return options.format or _FORMAT_OF_SUFFIX.get(suffix(name))


def find_layout(source: str, name: str, head: bytes, options: CorpusOptions) -> Layout:
    """`head` is the start of the file, unpacked and in UTF-8."""
    text = head[:HEAD_BYTES].removeprefix(codecs.BOM_UTF8)
    for signature, message in _NOT_TEXT.items():
        if re.match(signature, text):
            raise AnalogiesError(f"{source}: {message}.")
    format = format_by_name(name, options) or _format_by_content(text)
    if format is None and suffix(name) in _MARKUP_SUFFIXES:
        raise AnalogiesError(
            f"{source}: its markup would be counted as words; extract the text first, or pass --format lines."
        )
    if format == "parquet":
        raise AnalogiesError(f"{source}: named as Parquet, but it holds text; say which kind with --format.")
    if format == "wikiextractor" and text.lstrip().startswith(b"{"):
        format = "wikiextractor-json"
    return Layout(format or "lines", len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0)


def _format_by_content(text: bytes) -> str | None:
    if _WIKI_DOC.match(text) or _WIKI_JSON.match(text):
        return "wikiextractor"
    return "jsonl" if _JSON_OBJECT.match(text) else None
