"""Word pairs with a rating of their similarity, such as WordSim-353 and SimLex-999."""

import math
import re
from dataclasses import dataclass
from itertools import chain, islice

from analogies_spark import limits
from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.entries import normalise
from analogies_spark.formats.rows import (
    TITLE_ROWS,
    Row,
    check_words,
    fault,
    find_delimiter,
    heading,
    read_listing,
    split_rows,
    stem,
    too_many,
)
from analogies_spark.formats.tokenizer import TokenRule

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_WORD_HEADINGS = [("word1", "word2"), ("w1", "w2"), ("worda", "wordb")]
_SCORE_HEADINGS = ["score", "similarity", "sim", "simlex999", "humanmean", "rating", "mean"]
_REMEDY = "write two words and a score on each line"


@dataclass(frozen=True)
class SimilaritySet:
    name: str
    pairs: tuple[tuple[str, str, float], ...]


def read_similarity(path: str, rule: TokenRule) -> SimilaritySet:
    """The rated pairs in a file, in order and with repeats."""
    text = read_listing(path, limits.MAX_QUESTIONS, "pairs")
    rows = split_rows(path, text, find_delimiter(path, text, range(3, 4)))
    header, top = _find_header(list(islice(rows, TITLE_ROWS)))
    if not top:
        raise AnalogiesError(f"{path}: holds no rated pairs; {_REMEDY}.")
    columns = _columns(path, header, top[0])
    width = len(header or top[0].cells)
    rated = [_rated(path, row, columns, width) for row in islice(chain(top, rows), limits.MAX_QUESTIONS + 1)]
    if len(rated) > limits.MAX_QUESTIONS:
        raise too_many(path, limits.MAX_QUESTIONS, "pairs")
    word = normalise((entry for pair in rated for entry in pair[:2]), rule)
    return SimilaritySet(stem(path), tuple((word[x], word[y], score) for x, y, score in rated))


def _find_header(top: list[Row]) -> tuple[list[str], list[Row]]:
    """The columns' names, if there are any, and the top rows below them."""
    for index, row in enumerate(top):
        names = [heading(cell) for cell in row.cells]
        if any(x in names and y in names for x, y in _WORD_HEADINGS):
            return names, top[index + 1 :]
    for index, row in enumerate(top):
        if any(map(_NUMBER.fullmatch, row.cells[2:])):
            break
        # Other headings must be numbered, as in "Wort 1", lest a pair with a faulty score be skipped.
        names = [heading(cell) for cell in row.cells]
        if len(names) >= 3 and (names[2] in _SCORE_HEADINGS or names[0][-1:] + names[1][-1:] == "12"):
            return names, top[index + 1 :]
    return [], top


def _columns(path: str, header: list[str], first: Row) -> tuple[int, int, int]:
    """Where the two words and the score are. An unnamed score is the first number after the words."""
    named = ((header.index(x), header.index(y)) for x, y in _WORD_HEADINGS if x in header and y in header)
    i, j = next(named, (0, 1))
    if not header and len(first.cells) == 4 and all(map(str.isdigit, first.cells[2:])):
        raise fault(
            path, first, "two whole numbers, or one with a decimal comma", "add a header, or use a point"
        )
    scores = chain(
        (header.index(name) for name in _SCORE_HEADINGS if name in header),
        (k for k, cell in enumerate(first.cells) if k > max(i, j) and _NUMBER.fullmatch(cell)),
    )
    return i, j, next(scores, max(i, j) + 1)


def _rated(path: str, row: Row, columns: tuple[int, int, int], width: int) -> tuple[str, str, float]:
    if len(row.cells) > width:
        raise fault(path, row, f"{len(row.cells)} entries where {width} are expected", _REMEDY)
    x, y, score = (row.cells[k] if k < len(row.cells) else "" for k in columns)
    check_words(path, row, x + y)
    if not (x and y and score):
        raise fault(path, row, "a word or the score is missing", _REMEDY)
    value = float(score.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(score) else math.nan
    if not math.isfinite(value):
        raise fault(
            path,
            row,
            f"the score {score[:40]!r} is not a number",
            f"{_REMEDY}, and head the columns word1,word2,score",
        )
    return x, y, value
