"""Small tables of words, typed with spaces or saved by a spreadsheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.files import read_text

TITLE_ROWS = 10  # How far down a header is looked for.

_DELIMITERS = "\t;,|"
_SEPARATOR = re.compile(rf"[\s{_DELIMITERS}]")
_SAMPLE_LINES = 50
_LONGEST_LINE = 100_000
_COMMENT = re.compile(r"\s*#+(\s|$)|sep=.\s*$")  # "#topic" is a word; "sep=;" is a hint to Excel.
_LINE_OF_WORDS = re.compile(r"\n[^\w\n:#]*\w")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")


class Row(NamedTuple):
    line: int
    cells: list[str]


def stem(path: str) -> str:
    """The name of a file or folder, without its extension or a further `.gz`."""
    return PurePath(PurePath(path).name.removesuffix(".gz")).stem


def heading(cell: str) -> str:
    """A column's name, such that `A*`, `a_star` and `a star` are the same."""
    return re.sub(r"[\W_]+", "", re.sub("[*'’′]", "star", cell.lower()))


def fault(path: str, row: Row, cause: str, remedy: str) -> AnalogiesError:
    return AnalogiesError(f"{path}, line {row.line}: {cause}; {remedy}.")


def too_many(path: str, limit: int, things: str) -> AnalogiesError:
    return AnalogiesError(f"{path}: more than {limit:,} {things}; list fewer.")


def read_listing(path: str, limit: int, things: str) -> str:
    """A file's text. One that is plainly past the limit, or plainly a corpus, is refused unparsed."""
    text = read_text(path)
    if len(text) > _LONGEST_LINE and text.find("\n", 0, _LONGEST_LINE) < 0:
        raise fault(path, Row(1, []), f"over {_LONGEST_LINE:,} characters", f"give a list of {things}")
    if text.count("\n") > limit and any(islice(_LINE_OF_WORDS.finditer(text), limit + TITLE_ROWS, None)):
        raise too_many(path, limit, things)
    return text


def check_words(path: str, row: Row, words: str) -> None:
    """Refuse a row whose words, joined, hold what nobody types in a word."""
    if "\n" in words:  # A stray quote has swallowed the rows after it.
        raise fault(path, row, "a word runs over several lines", "close its quote, or remove the line break")
    if control := _CONTROL.search(words):
        cause = f"holds the control character U+{ord(control[0]):04X}"
        raise fault(path, row, cause, "save the file as plain UTF-8 text")


def find_delimiter(path: str, text: str, widths: range) -> str | None:
    """The delimiter that cuts the first rows best, or None if white space does better.

    A typed row has one of `widths` entries. A spreadsheet's row may have further columns.
    """
    sample = list(islice(filter(str.strip, _lines(text)), _SAMPLE_LINES))
    spreadsheet = path.lower().endswith((".csv", ".tsv"))

    def merit(delimiter: str | None) -> tuple[int, int, int]:
        """How many rows fit, how many of those are equally wide, and how many hold no other separator."""
        try:
            rows = [row.cells for row in split_rows(path, "".join(sample), delimiter)]
        except AnalogiesError:
            return 0, 0, 0
        fitting = [
            cells for cells in rows if len(cells) in widths or (delimiter and len(cells) >= widths.stop)
        ]
        if delimiter and spreadsheet:
            return len(fitting), len(fitting), len(fitting)
        alike = max(Counter(map(len, fitting)).values(), default=0)
        return len(fitting), alike, sum(not any(map(_SEPARATOR.search, cells)) for cells in fitting)

    present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in sample)]
    return max([*present, None], key=merit)


def split_rows(path: str, text: str, delimiter: str | None, exact: bool = False) -> Iterator[Row]:
    """The rows that hold something, less empty last cells. `exact` keeps padding and comments."""
    if delimiter is None:
        for number, line in enumerate(_lines(text), 1):
            if cells := line.split():
                yield Row(number, cells)
        return
    reader = csv.reader(
        io.StringIO(text) if exact else _lines(text), delimiter=delimiter, skipinitialspace=True
    )
    number = 1
    try:
        for padded in reader:
            cells = padded if exact else [cell.strip() for cell in padded]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise fault(path, Row(number, []), f"not valid CSV ({error})", "check its quotes") from None


def _lines(text: str) -> Iterator[str]:
    for line in io.StringIO(text, newline=None):
        yield "\n" if _COMMENT.match(line) else line
