"""Searching for the word that makes a set a paraphrase: {anchor, x} for every x, in one pass.

The pass keeps only each set's mean context. The plain distance between two means is the paraphrase error plus
the noise of both, so it passes over sets that are wrong or rare. Those that are left get counted in full.
"""

import numpy as np
from scipy.sparse import csr_array

from analogies_spark.app.queries.counts import Words
from analogies_spark.app.queries.study import Study
from analogies_spark.limits import MAX_SET_SIZE
from analogies_spark.maths.folds import FOLDS, MIN_FOLDS, FoldSums
from analogies_spark.maths.word_sets import NO_WORD

SHORTLIST = 100
# The best of thousands of sets looks better than it is, so half of the folds choose and the others judge.
CHOOSING = np.arange(FOLDS) % 2 == 0
# A more frequent anchor is screened on a sample of the blocks. This is 200,000 occurrences at window 10.
_CENTRES_SCREENED = 80_000_000


def mean_contexts(
    study: Study, anchor: str, partners: np.ndarray, folds: np.ndarray = CHOOSING
) -> tuple[np.ndarray, np.ndarray]:
    """The partners x whose {anchor, x} is in enough of the marked `folds`, and those sets' mean φ.

    The partner NO_WORD stands for the anchor alone. Memory holds one vector for each partner.
    """
    from analogies_spark.maths.block import places  # numba is slow to import
    from analogies_spark.maths.sparse_product import multiply

    tables, phi, anchors = study.tables, study.estimator.phi, study.ids([anchor])
    sets = np.full((len(partners), MAX_SET_SIZE), NO_WORD, np.int32)
    sets[:, 0], sets[:, 1] = anchors[0], partners
    centres = int(tables.word_counts[anchors[0]]) * tables.windows(study.record.settings).reach ** 2
    stride = min(1 + centres // _CENTRES_SCREENED, 1 + int(tables.word_counts[anchors[0]]) // 1000)
    place = np.append(places(tables.block, len(tables.words)), -1)
    sums, n = np.zeros((len(sets), phi.shape[1]), np.float32), np.zeros((len(sets), FOLDS), np.float32)
    for part in study.counter.stream(sets, anchors, stride):
        (number, fold), columns = np.divmod(part.entry_rows(), FOLDS), place[part.columns]
        kept = folds[fold] & (columns >= 0)
        number, values = number[kept], part.values[kept].astype(np.float32)
        np.add.at(n.ravel(), number * FOLDS + fold[kept], values)
        starts = np.flatnonzero(np.diff(number, prepend=-1))
        counts = csr_array((values, columns[kept], np.append(starts, len(number))), (len(starts), len(phi)))
        sums[number[starts]] += multiply(counts, phi)
    seen = np.count_nonzero(n, axis=1) >= MIN_FOLDS
    return partners[seen], sums[seen] / n[seen].sum(axis=1, keepdims=True)


def within(sums: FoldSums, folds: np.ndarray) -> FoldSums:
    return FoldSums(sums.x * folds[:, None], sums.n * folds)


def upper_bounds(study: Study, left: FoldSums, right: FoldSums) -> np.ndarray:
    """The intervals' upper ends in the choosing folds. An estimate below zero is luck, and earns nothing."""
    estimates = study.estimator.paraphrase(within(left, CHOOSING), within(right, CHOOSING))
    return estimates.high - np.minimum(estimates.error, 0)


def least_first(values: np.ndarray) -> np.ndarray:
    """The places of the values that are not NaN."""
    return np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]


def fold_sums_of(study: Study, sets: list[Words]) -> FoldSums:
    return study.estimator.sums(study.counter.counts(sets).by_fold)


def completions(study: Study, target: Words, anchor: str, leaving_out: Words) -> list[str]:
    """The words x for which {x, anchor} most surely paraphrases the target: by the interval's upper end."""

    def search() -> np.ndarray:
        goal = within(fold_sums_of(study, [target]), CHOOSING)
        if np.count_nonzero(goal.n) < MIN_FOLDS:
            return np.zeros(0, np.int64)
        everyone = np.setdiff1d(np.flatnonzero(study.tables.p_word), study.ids(leaving_out))
        ids, means = mean_contexts(study, anchor, everyone)
        means -= goal.x[0].sum(axis=0) / goal.n.sum()
        ids = ids[np.argsort(np.einsum("ij,ij->i", means, means), kind="stable")[:SHORTLIST]]
        sums = fold_sums_of(study, [(word, anchor) for word in study.spell(ids)])
        return ids[least_first(upper_bounds(study, goal[np.zeros(len(ids), int)], sums))]

    return study.spell(study.cache.remember(("completions", target, anchor, leaving_out), search))
