"""Analogy questions: Google's format, BATS folders and spreadsheets."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, permutations
from pathlib import PurePath

from pyarrow.fs import FileSelector, FileType

from analogies_spark import limits
from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.entries import normalise
from analogies_spark.formats.files import filesystem, reason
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

_SECTION = re.compile(r":(\s|\w|$)")  # ":)" is a word.
_SCORE = re.compile(r"-?\d+([.,]\d+)?")
_FOLDER_SUFFIXES = {"", ".txt", ".csv", ".tsv", ".questions"}
_FOLDER_NOTES = {"readme", "license", "licence"}

# The headings of a, a* and b, in each of the usual notations.
_GIVEN_HEADINGS = [
    ("a", "astar", "b"),
    ("a", "b", "c"),
    ("a1", "a2", "b1"),
    ("word1", "word2", "word3"),
    ("w1", "w2", "w3"),
    ("worda", "wordb", "wordc"),
]
_ANSWER_HEADINGS = ["bstar", "d", "b2", "word4", "w4", "wordd", "answer", "answers", "target", "expected"]
_CATEGORY_HEADINGS = ["category", "section", "relation", "type"]
_HEADINGS = {*chain(*_GIVEN_HEADINGS), *_ANSWER_HEADINGS, *_CATEGORY_HEADINGS}
_SURE_HEADING = re.compile(r"[ab]star|word\d")

# Category, a, a*, b and the answers, as the file spells them.
_Spelled = tuple[str, str, str, str, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Question:
    """a is to a* as b is to any of `answers`. The first answer is b*; an open question has none."""

    category: str
    a: str
    a_star: str
    b: str
    answers: tuple[str, ...]


@dataclass(frozen=True)
class QuestionSet:
    name: str
    questions: tuple[Question, ...]


@dataclass(frozen=True)
class _Columns:
    given: tuple[int, ...] = (0, 1, 2)
    answer: int | None = 3
    category: int | None = None
    width: int = 4


def read_questions(path: str, rule: TokenRule) -> QuestionSet:
    """The questions in a file, or in every file under a folder, in order and with repeats."""
    name, files = _name_and_files(path)
    count, parts = 0, []
    for file in files:
        size, part = _read_file(file, rule)
        count += size
        if count > limits.MAX_QUESTIONS:
            raise too_many(path, limits.MAX_QUESTIONS, "questions")
        parts.append(part)
    if not count:
        raise AnalogiesError(
            f"{path}: holds no questions; write one on each line, as in 'man king woman queen'."
        )
    spelled = list(chain.from_iterable(parts))
    word = normalise((entry for row in spelled for entry in (*row[1:4], *row[4])), rule)
    answers = {row[4] for row in spelled}
    distinct = {entries: tuple(dict.fromkeys(word[entry] for entry in entries)) for entries in answers}
    questions = (
        Question(category, word[a], word[a_star], word[b], distinct[entries])
        for category, a, a_star, b, entries in spelled
    )
    return QuestionSet(name, tuple(questions))


def _name_and_files(path: str) -> tuple[str, list[str]]:
    system, root = filesystem(path)
    try:
        if system.get_file_info(root).type != FileType.Directory:
            return stem(path), [path]
        found = system.get_file_info(FileSelector(root, recursive=True))
    except OSError as error:
        raise AnalogiesError(f"{path}: cannot be read ({reason(error)}); check the path.") from None
    inside = sorted(PurePath(info.path).relative_to(root) for info in found if info.is_file)
    return PurePath(root).name, [f"{path.rstrip('/')}/{file}" for file in inside if _holds_questions(file)]


def _holds_questions(file: PurePath) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in file.parts)
    return not hidden and file.suffix.lower() in _FOLDER_SUFFIXES and file.stem.lower() not in _FOLDER_NOTES


def _read_file(path: str, rule: TokenRule) -> tuple[int, Iterable[_Spelled]]:
    """How many questions a file holds, and the questions. Pairs are combined only when iterated."""
    text = read_listing(path, limits.MAX_QUESTIONS, "questions")
    delimiter = find_delimiter(path, text, range(2, 5))
    rows = split_rows(path, text, delimiter)
    top = list(islice(rows, TITLE_ROWS))
    if top and all(len(row.cells) == 2 and not _SECTION.match(row.cells[0]) for row in top):
        pairs = [_pair(path, row) for row in islice(chain(top, rows), limits.MAX_QUESTIONS)]
        return len(pairs) * (len(pairs) - 1), _pairs_of_pairs(stem(path), pairs)
    columns = _Columns()
    if delimiter is not None:
        columns, top = _find_columns(path, top)
    questions = list(islice(_questions(path, chain(top, rows), columns, rule), limits.MAX_QUESTIONS + 1))
    if questions and all(_is_rated_pair(question) for question in questions):
        raise AnalogiesError(f"{path}: holds word pairs with scores, not questions; give it to --similarity.")
    return len(questions), questions


def _is_rated_pair(question: _Spelled) -> bool:
    _, a, _, b, answers = question
    return not answers and bool(_SCORE.fullmatch(b)) and not _SCORE.fullmatch(a)


def _pair(path: str, row: Row) -> tuple[str, tuple[str, ...]]:
    if len(row.cells) != 2 or not row.cells[0] or not (answers := _alternatives(row.cells[1])):
        raise fault(path, row, "not a pair like the lines above it", "write a word, a tab and its answers")
    check_words(path, row, "".join(row.cells))
    return row.cells[0], answers


def _pairs_of_pairs(category: str, pairs: list[tuple[str, tuple[str, ...]]]) -> Iterator[_Spelled]:
    for (a, a_stars), (b, answers) in permutations(pairs, 2):
        yield category, a, a_stars[0], b, answers


def _alternatives(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, cell.split("/"))))


def _find_columns(path: str, top: list[Row]) -> tuple[_Columns, list[Row]]:
    """A spreadsheet's columns, and those of its top rows that lie below the header."""
    for index, row in enumerate(top):
        # Rows above a header are a title only if they are too short to be questions.
        if len(list(filter(None, row.cells))) >= 3:
            if columns := _named_columns(path, row):
                return columns, top[index + 1 :]
            break
    widths = [len(row.cells) for row in top if not _SECTION.match(row.cells[0])]
    if 2 * widths.count(5) <= len(widths):
        return _Columns(), top
    if len({row.cells[-1] for row in top}) < len({row.cells[0] for row in top}):
        remedy = "put the category first, or add a header such as a,a_star,b,b_star,category"
        raise fault(path, top[0], "five columns, and the first does not look like a category", remedy)
    return _Columns(given=(1, 2, 3), answer=4, category=0, width=5), top


def _named_columns(path: str, row: Row) -> _Columns | None:
    names = [heading(cell) for cell in row.cells]

    def first(headings: list[str]) -> int | None:
        return next((names.index(name) for name in headings if name in names), None)

    for headings in _GIVEN_HEADINGS:
        if all(name in names for name in headings):
            given = tuple(map(names.index, headings))
            answer, category = first(_ANSWER_HEADINGS), first(_CATEGORY_HEADINGS)
            if answer is None and len(list(filter(None, names))) > 3 + (category is not None):
                raise fault(path, row, "no column is named as the answer", "name it b_star")
            return _Columns(given, answer, category, len(names))
    if any(_SURE_HEADING.fullmatch(name) for name in names) and sum(name in _HEADINGS for name in names) > 1:
        raise fault(path, row, "the header lacks one of the three given words", "name them a, a_star and b")
    return None


def _questions(path: str, rows: Iterable[Row], columns: _Columns, rule: TokenRule) -> Iterator[_Spelled]:
    section = stem(path)
    i, j, k = columns.given
    for row in rows:
        cells = row.cells
        if _SECTION.match(cells[0]):
            section = " ".join(" ".join(cells)[1:].split()) or stem(path)
            continue
        padded = cells + [""] * (columns.width - len(cells))
        if len(cells) > columns.width or not (padded[i] and padded[j] and padded[k]):
            raise _not_a_question(path, row, columns)
        answer = "" if columns.answer is None else padded[columns.answer]
        check_words(path, row, padded[i] + padded[j] + padded[k] + answer)
        answers: tuple[str, ...] = () if answer in ("", "?") else (answer,)
        # Under the other rules a slash may be part of a word, as in </s>.
        if "/" in answer and rule.tokenizer == "words":
            answers = _alternatives(answer)
        category = section if columns.category is None else padded[columns.category] or section
        yield category, padded[i], padded[j], padded[k], answers


def _not_a_question(path: str, row: Row, columns: _Columns) -> AnalogiesError:
    too_long = len(row.cells) > columns.width
    cause = (
        f"{len(row.cells)} entries where {columns.width} are expected" if too_long else "a word is missing"
    )
    remedy = "write a a* b b*, start a comment with '# ', or name the columns a,a_star,b,b_star"
    return fault(path, row, cause, remedy)
