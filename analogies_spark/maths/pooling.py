"""The paraphrase error of a relation: a weighted mean over its questions."""

import numpy as np
from numpy.typing import NDArray

from analogies_spark.maths.distance import Distance, degrees_of_freedom, distance
from analogies_spark.maths.evidence import MARGIN, Estimates, judge, measurable_chunks, moments_of
from analogies_spark.maths.folds import FOLDS, FoldSums


def distinct_questions(left_ids: NDArray[np.integer], right_ids: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Mark one question for each two different sets, so that mirrors and repeats count once."""
    _, firsts = np.unique(np.sort(np.column_stack([left_ids, right_ids]), axis=1), axis=0, return_index=True)
    return np.isin(np.arange(len(left_ids)), firsts) & (left_ids != right_ids)


class Pool:
    """Takes a relation's distinct questions in chunks of any size. Its memory does not grow."""

    def __init__(self) -> None:
        self.questions = 0  # Those whose sets have enough folds.
        self._weight = 0.0
        self._value = np.zeros(1)
        self._without_fold = np.zeros((1, FOLDS))
        self._interaction = np.zeros((1, FOLDS, FOLDS))

    def add(self, left: FoldSums, right: FoldSums) -> None:
        for pairs in measurable_chunks(left, right):
            sets = left[pairs], right[pairs]
            d, weights = distance(*sets), degrees_of_freedom(*sets)
            self.questions += len(pairs)
            self._weight += weights.sum()
            self._value += weights @ d.value
            self._without_fold += weights @ d.without_fold
            self._interaction += np.tensordot(weights, d.interaction, axes=1)

    def estimates(self, scale: float, margin: float = MARGIN, *, tokens: float) -> Estimates:
        """The relation's estimate, as arrays of one entry."""
        weight = self._weight or np.nan
        mean = Distance(self._value / weight, self._without_fold / weight, self._interaction / weight)
        return judge(moments_of(mean, np.array([min(weight, FOLDS - 1)])), scale, margin, tokens)
