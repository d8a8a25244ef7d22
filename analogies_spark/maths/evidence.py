"""The paraphrase error with an interval and a verdict, in units of R. docs/evidence.md has the method."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from analogies_spark.maths.distance import Distance, Floats, degrees_of_freedom, distance
from analogies_spark.maths.folds import FOLDS, FoldSums, has_enough_folds

MARGIN = 0.25
PAIRS_AT_ONCE = 128


@dataclass(frozen=True)
class Estimates:
    """One entry for each pair of sets. Numbers are NaN where a set has too few folds, or R is NaN."""

    error: Floats  # Unbiased, so it can be negative.
    low: Floats  # The 90% interval.
    high: Floats
    standard_error: Floats
    detectable: NDArray[np.bool_]  # The error is above zero, at the 5% level.
    verdict: NDArray[np.str_]  # paraphrase, different or too_little_evidence
    tokens_needed: Floats  # The forecast size of corpus for a verdict; NaN where there is one already.
    tokens: float
    linear_variance: Floats  # The part of the variance that falls as 1 / tokens,
    quadratic_variance: Floats  # and the part that falls as 1 / tokens².

    def tokens_for(self, standard_error: float | Floats) -> Floats:
        """Forecast the size of corpus at which the standard error will be as stated."""
        return self.tokens * _growth(self.linear_variance, self.quadratic_variance, standard_error)


def paraphrase_estimates(
    left: FoldSums, right: FoldSums, scale: float, margin: float = MARGIN, *, tokens: float
) -> Estimates:
    """Compare each left set with the right set beside it, in a corpus of so many tokens."""
    moments = np.full((4, len(left)), np.nan)
    for pairs in measurable_chunks(left, right):
        sets = left[pairs], right[pairs]
        moments[:, pairs] = moments_of(distance(*sets), degrees_of_freedom(*sets))
    return judge(moments, scale, margin, tokens)


def measurable_chunks(left: FoldSums, right: FoldSums) -> Iterator[NDArray[np.intp]]:
    pairs = np.flatnonzero(has_enough_folds(left.n) & has_enough_folds(right.n))
    return (pairs[start : start + PAIRS_AT_ONCE] for start in range(0, len(pairs), PAIRS_AT_ONCE))


def moments_of(d: Distance, freedom: Floats) -> Floats:
    jackknife = (FOLDS - 1) * d.without_fold.var(axis=1)
    quadratic = np.minimum(2 * (d.interaction**2).sum(axis=(1, 2)), jackknife)
    return np.stack([d.value, jackknife - quadratic, quadratic, freedom])


def judge(moments: Floats, scale: float, margin: float, tokens: float) -> Estimates:
    error, linear, quadratic = moments[0] / scale, moments[1] / scale**2, moments[2] / scale**2
    standard_error = np.sqrt(linear + quadratic)
    reach = stdtrit(moments[3], 0.95) * standard_error
    low, high = error - reach, error + reach
    verdict = np.select([high < margin, low > margin], ["paraphrase", "different"], "too_little_evidence")
    gap = np.maximum(np.abs(np.maximum(error, 0) - margin), margin / 4)
    growth = np.maximum(_growth(linear, quadratic, gap / 2.5), 1)
    needed = np.where(verdict == "too_little_evidence", tokens * growth, np.nan)
    return Estimates(error, low, high, standard_error, low > 0, verdict, needed, tokens, linear, quadratic)


def _growth(linear: Floats, quadratic: Floats, standard_error: float | Floats) -> Floats:
    """The g at which linear / g + quadratic / g² is the stated variance."""
    variance = np.square(standard_error)
    return (linear + np.sqrt(linear**2 + 4 * quadratic * variance)) / (2 * variance)
