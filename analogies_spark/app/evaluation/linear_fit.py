"""The linear map f from a run's columns PMI_λ − log k to someone else's vectors."""

from typing import Any

import numpy as np

from analogies_spark.formats.vectors import Vectors
from analogies_spark.maths.linear_map import MIN_WORDS, LinearMap, fit_linear_map
from analogies_spark.tables.schemas import PMI
from analogies_spark.tables.snapshot import Snapshot, by_frequency

_WORDS_FITTED = 10_000  # The vectors and columns of rarer words are mostly noise.
_WORDS_MULTIPLIED = 1_000
_FIT = ("fitted_words", "held_out_words", "r_squared", "cosine")


def fit_vectors(tables: Snapshot, vectors: Vectors, k: float) -> tuple[LinearMap | None, dict[str, Any]]:
    """The matrix A of f = A·C†, unless too few words are shared, and a row of `linear_maps`."""
    row_of = np.full(len(tables.words), -1)
    row_of[[tables.word_ids[word] for word in vectors.words]] = np.arange(len(vectors.words))
    frequent = by_frequency(tables.p_word)
    shared = frequent[row_of[frequent] >= 0]
    row: dict[str, Any] = dict.fromkeys((*_FIT, "product_correlation", "product_shift")) | {"k": float(k)}
    if len(shared) < MIN_WORDS:
        return None, row
    ids = np.sort(shared[:_WORDS_FITTED])
    ones = sum(part.sum(axis=0, dtype=np.float64) for _, part in tables.vectors("c_dagger"))
    found = fit_linear_map(tables.vectors_of(ids) - np.log(k) * ones, vectors.w[row_of[ids]])
    row |= {name: getattr(found, name) for name in _FIT}
    if vectors.c is not None:
        ids = np.sort(shared[:_WORDS_MULTIPLIED])
        row |= _against_pmi(tables, ids, vectors.w[row_of[ids]] @ vectors.c[row_of[ids]].T)
    return found, row


def _against_pmi(tables: Snapshot, ids: np.ndarray, products: np.ndarray) -> dict[str, float]:
    """Equation 1, w·c = PMI − log k, on the pairs of frequent words that have met."""
    pairs = tables.read(PMI, ["word_id", "context_id", "pmi"], word_id=ids, context_id=ids)
    words, contexts, pmi = (column.to_numpy() for column in pairs.columns)
    met = products[np.searchsorted(ids, words), np.searchsorted(ids, contexts)]
    if len(met) < 2 or not met.std() or not pmi.std():
        return {}
    return {
        "product_correlation": float(np.corrcoef(met, pmi)[0, 1]),
        "product_shift": float((pmi - met).mean()),
    }
