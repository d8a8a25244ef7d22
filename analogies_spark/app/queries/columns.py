"""Word sets as the lemmas see them: columns of PMI_λ over all contexts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from analogies_spark.app.queries.counts import Words
from analogies_spark.app.queries.study import Study
from analogies_spark.maths.pmi import independence_error, pointwise, smoothed
from analogies_spark.maths.terms import SetColumns


class WordSet(NamedTuple):
    words: Words
    support: int
    by_fold: csr_array  # N_k(W, c), a row for each fold
    word_pmi: csr_array  # PMI(wᵢ, c) where the count is positive, a row for each word
    w: np.ndarray  # the embedding of each word


def word_sets(study: Study, sets: Sequence[Words]) -> dict[Words, WordSet]:
    """All that is known of each set, with one read of each table and at most one pass over the tokens."""
    sets = list(dict.fromkeys(sets))
    counts, ids = study.counter.counts(sets), np.unique(study.ids(word for each in sets for word in each))
    pmi, w = study.tables.pmi_rows(ids), study.tables.vectors_of(ids)
    found = {}
    for number, words in enumerate(sets):
        rows, own = np.searchsorted(ids, study.ids(words)), counts.of(number)
        found[words] = WordSet(words, int(own.support[0]), own.by_fold, pmi[rows], w[rows])
    return found


def word_columns(word_pmi: csr_array, smoothing: float) -> np.ndarray:
    """PMI_λ(w, ·) in a dense row for each word."""
    dense, entries = np.full(word_pmi.shape, smoothed(np.array(-np.inf), smoothing)), word_pmi.tocoo()
    dense[entries.coords] = smoothed(entries.data, smoothing)
    return dense


def set_columns(study: Study, each: WordSet, smoothing: float) -> SetColumns:
    """The set must have been seen."""
    p, counts = study.tables.p_word, each.by_fold.sum(axis=0)
    pmi, met = np.full(len(p), smoothed(np.array(-np.inf), smoothing)), np.flatnonzero(counts)
    pmi[met] = smoothed(pointwise(counts[met], counts.sum(), p[met]), smoothing)
    if len(each.words) == 1:  # Rounding must not give one word a dependence error.
        return SetColumns(pmi, [pmi], 0.0)
    tau = independence_error(counts.sum() / study.tables.z[len(each.words)], p[study.ids(each.words)])
    return SetColumns(pmi, list(word_columns(each.word_pmi, smoothing)), float(tau))
