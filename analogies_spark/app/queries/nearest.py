"""The words nearest to a vector, by the cosine of centred embeddings."""

from collections.abc import Iterable

import numpy as np

from analogies_spark.app.queries.counts import Words
from analogies_spark.app.queries.study import Study
from analogies_spark.maths.cosine import unit


def centred(study: Study, words: Iterable[str]) -> np.ndarray:
    ids, rows = np.unique(study.ids(words), return_inverse=True)
    return study.tables.vectors_of(ids)[rows] - study.tables.model["mean"]


def cosines(study: Study, target: np.ndarray) -> np.ndarray:
    """Every word's cosine to the target, by id; NaN for a word that has no context."""
    tables, direction = study.tables, unit(target)
    found = np.full(len(tables.words), np.nan)
    for ids, w in tables.every_w():
        w = w - tables.model["mean"]
        found[ids] = w @ direction / np.maximum(np.sqrt(np.einsum("ij,ij->i", w, w)), 1e-30)
    return np.where(tables.p_word > 0, found, np.nan)


def analogy_cosines(study: Study, a: str, a_star: str, b: str) -> np.ndarray:
    """3CosAdd: every word's cosine to a* − a + b, each at unit length, as `evaluate` ranks them."""
    return cosines(study, np.array([-1, 1, 1], np.float32) @ unit(centred(study, (a, a_star, b))))


def best(study: Study, scores: np.ndarray, top: int, leaving_out: Iterable[str] = ()) -> list[str]:
    """The words with the highest scores. NaN does not compete."""
    scores = scores.copy()
    scores[study.ids(leaving_out)] = np.nan
    order = np.argsort(-scores, kind="stable")[:top]
    return study.spell(order[~np.isnan(scores[order])])


def rank_of(study: Study, scores: np.ndarray, word: str, leaving_out: Words) -> int | None:
    """The word's place among those that compete, from 1."""
    score = scores[study.tables.word_ids[word]]
    if word in leaving_out or np.isnan(score):
        return None
    return 1 + int((np.delete(scores, study.ids(leaving_out)) > score).sum())
