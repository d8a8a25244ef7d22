"""Small tables of words, typed with spaces or saved by a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from analogies_spark.errors import AnalogiesError

TITLE_ROWS = 10  # How far down a header is looked for.

_DELIMITERS = "\t;,|"
_SEPARATOR = re.compile(rf"[\s{_DELIMITERS}]")
_SAMPLE_LINES = 50
_COMMENT = re.compile(r"\s*#+(\s|$)")  # "#topic" is a word.
_EXCEL_HINT = re.compile(r"sep=.\s*$")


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


def find_delimiter(path: str, text: str, widths: range) -> str | None:
    """The delimiter that cuts the first rows best, or None if white space does better.

    A typed row has one of `widths` entries. A spreadsheet's row may have further columns.
    """
    sample = list(islice(filter(str.strip, _lines(text)), _SAMPLE_LINES))
    spreadsheet = path.lower().endswith((".csv", ".tsv"))

    def merit(delimiter: str | None) -> tuple[int, int]:
        try:
            rows = [row.cells for row in split_rows(path, "".join(sample), delimiter)]
        except AnalogiesError:
            return 0, 0
        fitting = [
            cells for cells in rows if len(cells) in widths or (delimiter and len(cells) >= widths.stop)
        ]
        if delimiter and spreadsheet:
            return len(fitting), len(fitting)
        return len(fitting), sum(not any(map(_SEPARATOR.search, cells)) for cells in fitting)

    present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in sample)]
    return max([*present, None], key=merit)


def split_rows(path: str, text: str, delimiter: str | None) -> Iterator[Row]:
    """The rows that hold something, without padding or empty cells at the end."""
    if delimiter is None:
        for number, line in enumerate(_lines(text), 1):
            if cells := line.split():
                yield Row(number, cells)
        return
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for padded in reader:
            if cells := _trimmed(padded):
                yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise fault(path, Row(number, []), f"not valid CSV ({error})", "check its quotes") from None


def _lines(text: str) -> Iterator[str]:
    for line in io.StringIO(text, newline=None):
        yield "\n" if _COMMENT.match(line) or _EXCEL_HINT.match(line) else line


def _trimmed(padded: list[str]) -> list[str]:
    cells = [cell.strip() for cell in padded]
    while cells and not cells[-1]:
        cells.pop()
    return cells
