"""The dependence errors τ and σ, with intervals. Single words are taken as known: sets are far rarer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import stdtrit

from analogies_spark.evidence.folds import (
    FOLDS,
    Floats,
    FoldSums,
    effective_folds,
    has_enough_folds,
    summed_features,
)
from analogies_spark.evidence.verdicts import MARGIN, ONE_SIDED_LEVEL, judge, measure


@dataclass(frozen=True)
class Interval:
    """An estimate and its 90% interval; the interval is NaN where a set has too few folds."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats


def tau_interval(tau: Floats, left_counts: Floats, right_counts: Floats) -> Interval:
    """Bound τ(W) − τ(W*), given its value and each set's N_k(W) as pairs × folds."""
    known = has_enough_folds(left_counts) & has_enough_folds(right_counts)
    n, m = (np.where(known[:, None], counts, np.nan) for counts in (left_counts, right_counts))
    without_fold = np.log(n.sum(axis=1, keepdims=True) - n) - np.log(m.sum(axis=1, keepdims=True) - m)
    standard_error = np.sqrt((FOLDS - 1) * without_fold.var(axis=1))
    reach = stdtrit(np.minimum(effective_folds(n), effective_folds(m)) - 1, ONE_SIDED_LEVEL) * standard_error
    return Interval(tau, tau - reach, tau + reach, standard_error)


def departures(
    sums: FoldSums, first: csr_array, second: csr_array, p_context: Floats, phi: NDArray[np.float32]
) -> FoldSums:
    """Subtract from each two-word set the mean context that it would have if σ were zero.

    Row i of `first` and `second` holds N(w, c) for set i's words. Were they independent given c,
    p(c | W) would be in proportion to p(c | w₁) p(c | w₂) / p(c). No smoothing enters.
    """
    expected = first.multiply(second).multiply(1 / np.where(p_context > 0, p_context, np.inf)).tocsr()
    totals = expected.sum(axis=1)
    means = summed_features(expected, phi) / np.where(totals > 0, totals, 1)[:, None]
    return less_means(sums, means)


def less_means(sums: FoldSums, means: NDArray[np.floating]) -> FoldSums:
    x = sums.x - sums.n.astype(np.float32)[:, :, None] * means.astype(np.float32)[:, None, :]
    return FoldSums(x, sums.n)


def sigma_interval(left: FoldSums, right: FoldSums | None, scale: float) -> Interval:
    """From sets' `departures`, a proxy in units of R for ‖σ(W) − σ(W*)‖², or with no right for ‖σ(W)‖²."""
    if right is None:
        right = FoldSums(np.zeros_like(left.x), left.n)
    estimates = judge(measure(left, right), scale, MARGIN, tokens=np.nan)
    return Interval(estimates.error, estimates.low, estimates.high, estimates.standard_error)
