"""WikiExtractor's output: a document in each article, less the markup that WikiExtractor leaves behind."""

import html.entities
import re
from collections.abc import Iterable, Iterator

from analogies_spark.formats.corpus.blocks import Block, cut_document, skip_or_raise
from analogies_spark.formats.corpus.options import CorpusOptions
from analogies_spark.formats.corpus.streams import BadInput, check_record_size, decode, whole_lines

ARTICLE_START = b"<doc "
_ARTICLE_END = b"</doc>"

# Every repeat that could scan far is bounded, so that unclosed markup costs linear time.
_ENTITY = re.compile(r"&(?:amp;){0,3}(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_INNERMOST_TEMPLATE = re.compile(r"\{\{\{[^{}]*+\}\}\}|\{\{[^{}]*+\}\}")
_TEMPLATE_DEPTH = 12
_NOT_PROSE = (
    "ns|id|parentid|timestamp|username|ip|comment|model|format|sha1"  # the dump's own records
    "|math|chem|score|imagemap|gallery|timeline|ref|rt"
)
_TAG = re.compile(
    rf"""<(?: !--.{{0,2000}}?-->
            | ({_NOT_PROSE})(?:\s[^<>]*+(?<!/))?>[^<]*+</\1\s*>
            | /[a-z][^<>\n]*+>
            | [a-z][\w:-]*+(?:\s*+/?|\s++[\w:-]++\s*+=[^<>]*+)>
         )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_LINK = re.compile(r"\[\[(?:[^\[\]\n]*\|)?([^\[\]|\n]*+)\]\]")
_PLACEHOLDERS = (re.compile(r"formula_[0-9]+"), re.compile(r"codice_[0-9]+"), re.compile(r"__[A-Z]+__"))


def strip_markup(text: str) -> str:
    # Looking for one character costs almost nothing, and most articles have none of these.
    if "&" in text:  # first, for newer versions write tags as entities
        text = _ENTITY.sub(_character, text)
    if "{" in text:
        text = _strip_templates(text)
    if "<" in text:
        text = _TAG.sub(" ", text)
    if "[" in text:
        text = _LINK.sub(r"\1", text)
    if "_" in text:
        for placeholder in _PLACEHOLDERS:
            text = placeholder.sub(" ", text)
    return text


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name};") if name[0] == "#" else html.entities.html5.get(f"{name};", " ")


def _strip_templates(text: str) -> str:
    for _ in range(_TEMPLATE_DEPTH):
        text, found = _INNERMOST_TEMPLATE.subn(" ", text)
        if not found:
            break
    return text


def read_articles(chunks: Iterable[bytes], start: int, options: CorpusOptions) -> Iterator[Block]:
    """The `<doc>` output. It is not XML, so only the lines that open and close an article are trusted."""
    lines: list[bytes] = []
    for offset, line in whole_lines(chunks, start):
        if line.startswith(ARTICLE_START):
            if lines:
                yield _unclosed(lines, start, options)
            lines, start = [line], offset
        elif not lines:
            if line.strip():
                yield skip_or_raise(
                    BadInput(offset, "text outside any <doc>; check --format"), offset, options
                )
        elif line.startswith(_ARTICLE_END):
            yield from _article(lines, start, options)
            lines = []
        else:
            lines.append(line)
            check_record_size(offset - start, start)
    if lines:
        yield _unclosed(lines, start, options)


def _article(lines: list[bytes], start: int, options: CorpusOptions) -> Iterable[Block]:
    try:
        text = decode(b"".join(lines[1:]), start + len(lines[0]))
    except BadInput as fault:
        return [skip_or_raise(fault, start, options, len(lines) + 1)]
    return cut_document(start, strip_markup(text))


def _unclosed(lines: list[bytes], start: int, options: CorpusOptions) -> Block:
    fault = BadInput(start, "an article has no </doc>, as if the file were cut short; extract it again")
    return skip_or_raise(fault, start, options, len(lines))
