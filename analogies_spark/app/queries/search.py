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
ALL_FOLDS = np.ones(FOLDS, bool)
# A more frequent anchor is screened on a sample of the blocks. This is 200,000 occurrences at window 10.
_CENTRES_SCREENED = 80_000_000


def mean_contexts(
    study: Study, anchor: str, partners: np.ndarray, folds: np.ndarray = ALL_FOLDS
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


def fold_sums_of(study: Study, sets: list[Words]) -> FoldSums:
    return study.estimator.sums(study.counter.counts(sets).by_fold)


def completions(study: Study, target: Words, anchor: str, leaving_out: Words) -> list[str]:
    """The words x for which {x, anchor} most surely paraphrases the target: by the interval's upper end."""

    def search() -> np.ndarray:
        goal = fold_sums_of(study, [target])
        if np.count_nonzero(goal.n) < MIN_FOLDS:
            return np.zeros(0, np.int64)
        everyone = np.setdiff1d(np.flatnonzero(study.tables.p_word), study.ids(leaving_out))
        ids, means = mean_contexts(study, anchor, everyone)
        means -= goal.x[0].sum(axis=0) / goal.n.sum()
        ids = ids[np.argsort(np.einsum("ij,ij->i", means, means), kind="stable")[:SHORTLIST]]
        sums = fold_sums_of(study, [(word, anchor) for word in study.spell(ids)])
        high = study.estimator.paraphrase(goal[np.zeros(len(ids), int)], sums).high
        return ids[np.argsort(high, kind="stable")[: np.count_nonzero(~np.isnan(high))]]

    return study.spell(study.cache.remember(("completions", target, anchor, leaving_out), search))
