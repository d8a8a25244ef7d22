"""A file's bytes, unpacked and in UTF-8."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple

import pyarrow as pa

from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.corpus.listing import InputFile, is_data
from analogies_spark.formats.corpus.options import CorpusOptions
from analogies_spark.formats.files import reason

CHUNK_BYTES = 1 << 20
MAX_RECORD_BYTES = 64 << 20

_ZIP = re.compile(rb"PK(\x03\x04|\x05\x06)")
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}
# zipfile raises RuntimeError for a password or a method that it lacks.
_READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    pa.ArrowException,
)

# Bytes that another encoding rejects become invalid UTF-8, so that one check reports both, with the line.
_KEEP_INVALID = "analogies-spark-keep-invalid"
codecs.register_error(_KEEP_INVALID, lambda error: ("\udcff", error.end))


class BadInput(Exception):
    """A fault at an offset of the stream. Whoever knows the file turns it into a line for the user."""

    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = offset


class Undecodable(BadInput):
    def __init__(self, offset: int) -> None:
        super().__init__(offset, "not valid in its encoding")


class Unpacked(NamedTuple):
    stream: IO[bytes]
    name: str  # inside a zip, the member's
    is_compressed: bool


@contextmanager
def unpack(file: InputFile) -> Iterator[Unpacked]:
    """Open a file, choosing the decompressor by its first bytes."""
    is_compressed = False
    try:
        with ExitStack() as stack:
            raw = stack.enter_context(file.system.open_input_file(file.path))
            stream, name, magic = raw, file.path, raw.read(10)
            raw.seek(0)
            if _ZIP.match(magic):
                is_compressed = True
                archive = stack.enter_context(zipfile.ZipFile(raw))
                name = _only_member(archive, file)
                stream = stack.enter_context(archive.open(name))
            for pattern, decompress in _DECOMPRESSORS.items():
                if re.match(pattern, magic):
                    is_compressed = True
                    stream = stack.enter_context(decompress(raw))
            yield Unpacked(stream, name, is_compressed)
    except (*_READ_ERRORS, ValueError) as error:
        if is_compressed:
            remedy = "if it is truncated or damaged, fetch it again, or else unpack it yourself"
            raise AnalogiesError(f"{file.source}: cannot be unpacked ({reason(error)}); {remedy}.") from error
        raise AnalogiesError(
            f"{file.source}: cannot be read ({reason(error)}); check that every worker can read this path."
        ) from error


def _only_member(archive: zipfile.ZipFile, file: InputFile) -> str:
    names = [name for name in archive.namelist() if all(map(is_data, name.split("/"))) and name[-1:] != "/"]
    if "[Content_Types].xml" in names or "META-INF/manifest.xml" in names:
        raise AnalogiesError(f"{file.source}: an office document, not text; save it as plain text or CSV.")
    if len(names) != 1:
        raise AnalogiesError(f"{file.source}: a zip of {len(names)} files; unpack it and name the folder.")
    return names[0]


def utf8_chunks(stream: IO[bytes], options: CorpusOptions, size: int | None = None) -> Iterator[bytes]:
    """The rest of a stream, or its next `size` bytes."""
    chunks = _chunks(stream, size)
    if options.is_utf8:
        yield from chunks
        return
    try:
        for text in codecs.iterdecode(chunks, options.encoding, _KEEP_INVALID):
            yield text.encode("utf-8", "surrogatepass")
    except UnicodeError as error:
        raise Undecodable(0) from error


def _chunks(stream: IO[bytes], size: int | None) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK_BYTES if size is None else min(size, CHUNK_BYTES)):
        yield chunk
        size = None if size is None else size - len(chunk)


def decode(data: bytes | bytearray, offset: int) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise Undecodable(offset + error.start) from error


def whole_lines(chunks: Iterable[bytes], start: int) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset and its line end, for the formats that must hold a record whole."""
    for offset, run in runs_of_lines(chunks, start):
        for line in run.splitlines(keepends=True):
            yield offset, line
            offset += len(line)


def runs_of_lines(chunks: Iterable[bytes], offset: int) -> Iterator[tuple[int, bytes]]:
    """The same bytes with their offsets, regrouped so that no line is cut."""
    pending = bytearray()
    for chunk in chunks:
        # A last CR waits, for it may be half of a CRLF.
        if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
            yield offset, b"".join([pending, memoryview(chunk)[:end]])
            offset += len(pending) + end
            pending.clear()
        pending += chunk[end:]
        check_record_size(len(pending), offset)
    yield offset, bytes(pending)


def check_record_size(size: int, offset: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise BadInput(offset, f"a record of over {MAX_RECORD_BYTES >> 20} MB; save such text as plain lines")
