"""What a model answers, and how it rates pairs of words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from analogies_spark.app.evaluation.models import Model
from analogies_spark.formats.questions import Question
from analogies_spark.formats.similarity import SimilaritySet
from analogies_spark.maths.ranking import NONE, Answers, answer, offset_scores

_WORDS_AT_ONCE = 8_000
_QUESTIONS_AT_ONCE = 25_000


def predict(model: Model, questions: Sequence[Question], words: pa.Array) -> dict[str, Any]:
    """The columns of `analogies` that depend on the model, with the status that it alone would give."""
    known = model.word_ids
    status = np.full(len(questions), "unknown_word", object)
    asked = []
    for number, question in enumerate(questions):
        if question.a in known and question.a_star in known and question.b in known:
            given = [known[question.a], known[question.a_star], known[question.b]]
            answers = [known[word] for word in question.answers if word in known]
            targets = [word for word in answers if word not in given]
            asked.append((number, given, targets))
            if answers or not question.answers:
                status[number] = "ok" if targets else "answer_given" if answers else "no_answer"
    found = np.full((len(Answers._fields), len(questions)), NONE)
    for some in _in_chunks(asked):
        found[:, [number for number, _, _ in some]] = _answer(model, some)
    add, mul, unrestricted = (words.take(pa.array(ids, mask=ids == NONE)) for ids in found[:3])
    return {
        "status": status,
        "prediction": add,
        "prediction_mul": mul,
        "prediction_unrestricted": unrestricted,
        "rank": pa.array(found[3], mask=status != "ok"),
    }


Asked = tuple[int, list[int], list[int]]  # a question's number, its given words and its right answers


def _in_chunks(asked: list[Asked]) -> Iterator[list[Asked]]:
    chunk: list[Asked] = []
    words: set[int] = set()
    for each in asked:
        chunk.append(each)
        words.update(each[1], each[2])
        if len(words) >= _WORDS_AT_ONCE or len(chunk) >= _QUESTIONS_AT_ONCE:
            yield chunk
            chunk, words = [], set()
    if chunk:
        yield chunk


def _answer(model: Model, asked: list[Asked]) -> Answers:
    _, given_ids, right = zip(*asked, strict=True)
    # A question with no right answer is ranked against its own a, and that rank is thrown away.
    options = [targets or given[:1] for given, targets in zip(given_ids, right, strict=True)]
    owner, option_ids = np.repeat(np.arange(len(asked)), list(map(len, options))), np.concatenate(options)
    ids = np.union1d(given_ids, option_ids)
    vectors, given, rows = (
        model.vectors_of(ids),
        np.searchsorted(ids, given_ids),
        np.searchsorted(ids, option_ids),
    )
    best_first = np.lexsort((-offset_scores(vectors, given[owner], rows), owner))
    targets = rows[best_first[np.searchsorted(owner, np.arange(len(asked)))]]
    found = answer(ids, vectors, given, targets, model.candidates())
    # A tie must not leave rank 1 beside a wrong prediction.
    is_right = np.bincount(owner, option_ids == found.add[owner]) > 0
    return found._replace(rank=np.where(is_right, 1, np.maximum(found.rank, 2)))


def rate(model: Model, ratings: SimilaritySet) -> dict[str, Any]:
    """A row of `similarities`."""
    known = model.word_ids
    covered = [(known[x], known[y], score) for x, y, score in ratings.pairs if x in known and y in known]
    spearman = None
    if len({score for _, _, score in covered}) > 1:
        from scipy.stats import spearmanr  # It takes a second to import.

        ids, rows = np.unique([pair[:2] for pair in covered], return_inverse=True)
        left, right = model.vectors_of(ids)[rows.reshape(-1, 2).T]
        spearman = float(spearmanr((left * right).sum(axis=1), [score for _, _, score in covered]).statistic)
    counts = {"pairs": len(ratings.pairs), "covered": len(covered)}
    return {"model": model.name, "similarity_set": ratings.name, "spearman": spearman} | counts
