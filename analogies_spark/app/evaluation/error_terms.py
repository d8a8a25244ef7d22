"""Each question's error terms and estimates. They come from the counts, so every model shares them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from analogies_spark.app.evaluation.asking import b_star_of, sets_of
from analogies_spark.app.evaluation.estimates import Estimator, Tally
from analogies_spark.formats.questions import Question
from analogies_spark.maths.folds import FOLDS
from analogies_spark.maths.pmi import pointwise
from analogies_spark.maths.term_norms import TermNorms, analogy_norms
from analogies_spark.maths.word_sets import set_id
from analogies_spark.tables.schemas import WORD_SETS
from analogies_spark.tables.snapshot import Snapshot

# Bounds, which real columns fill to about a quarter.
_ENTRIES_AT_ONCE = 80_000_000
_QUESTIONS_AT_ONCE = 25_000


def error_terms(
    tables: Snapshot, questions: Sequence[Question], smoothing: float, reach: int, estimator: Estimator
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The columns of `analogies` that the counts decide, and a row of `relations` for each category."""
    known = tables.word_ids
    b_stars = [b_star_of(question, known) for question in questions]
    spelled = ((q.a, q.a_star, q.b, b_star) for q, b_star in zip(questions, b_stars, strict=True))
    words = np.array([[known.get(word or "", -1) for word in four] for four in spelled])
    usable = np.flatnonzero(np.append(tables.p_word, 0)[words].all(axis=1))
    sets = np.zeros((len(questions), 2), np.int64)
    sets[usable] = np.array(
        [list(map(set_id, sets_of(questions[i], known))) for i in usable.tolist()]
    ).reshape(-1, 2)

    stored = tables.read(WORD_SETS, ["set_id", "support", "tau"]).sort_by("set_id")
    rows = np.searchsorted(stored["set_id"].to_numpy(), sets[usable])
    support, tau = np.full((len(questions), 2), -1), np.full(len(questions), np.nan)
    support[usable] = stored["support"].to_numpy()[rows]
    tau[usable] = stored["tau"].to_numpy()[rows] @ [1, -1]

    norms = np.full((len(TermNorms._fields), len(questions)), np.nan)
    tally = Tally(estimator, sets, usable, [question.category for question in questions])
    word_sizes = np.minimum(tables.word_counts * float(reach), len(known))
    for some in _in_chunks(usable, words, word_sizes, sets, np.minimum(support * reach, FOLDS * len(known))):
        word_ids, word_rows = np.unique(words[some], return_inverse=True)
        set_ids, set_rows = np.unique(sets[some], return_inverse=True)
        by_fold, word_pmi = tables.fold_counts(set_ids), tables.pmi_rows(word_ids)
        analogies = word_rows.reshape(-1, 4), set_rows.reshape(-1, 2), tau[some]
        contexts = int(np.count_nonzero(tables.p_word))
        norms[:, some] = analogy_norms(
            word_pmi, set_pmi(by_fold, tables.p_word), *analogies, smoothing, contexts
        )
        tally.add(some, word_pmi, by_fold, *analogies)
    columns = dict(zip(TermNorms._fields, norms, strict=True)) | tally.columns
    supports = {
        name: np.ma.masked_less(support[:, i], 0) for i, name in enumerate(("support", "support_star"))
    }
    return columns | supports | {"b_star": b_stars, "tau": tau}, tally.relations()


def _in_chunks(
    usable: np.ndarray, words: np.ndarray, word_sizes: np.ndarray, sets: np.ndarray, set_sizes: np.ndarray
) -> Iterator[np.ndarray]:
    """As many questions at a time as have columns that fit in memory together."""
    first, entries = 0, 0.0
    held: defaultdict[str, set[int]] = defaultdict(set)
    for position, i in enumerate(usable, 1):
        for kind, keys, sizes in (("words", words[i], word_sizes[words[i]]), ("sets", sets[i], set_sizes[i])):
            for key, size in zip(keys.tolist(), sizes.tolist(), strict=True):
                entries += 0 if key in held[kind] else size
                held[kind].add(key)
        if entries >= _ENTRIES_AT_ONCE or position - first >= _QUESTIONS_AT_ONCE or position == len(usable):
            yield usable[first:position]
            first, entries = position, 0.0
            held.clear()


def set_pmi(by_fold: csr_array, p_context: np.ndarray) -> csr_array:
    """PMI(W, c) where the count is positive."""
    counts = csr_array(
        (by_fold.data, by_fold.indices, by_fold.indptr[::FOLDS]),
        copy=True,
        shape=(by_fold.shape[0] // FOLDS, len(p_context)),
    )
    counts.sum_duplicates()
    totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    counts.data = pointwise(counts.data, totals, p_context[counts.indices])
    return counts
