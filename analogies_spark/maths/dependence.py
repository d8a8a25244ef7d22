"""The dependence error, with intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from analogies_spark.maths.distance import Floats
from analogies_spark.maths.folds import FOLDS, effective_folds, has_enough_folds


@dataclass(frozen=True)
class Interval:
    """A 90% interval for each pair of sets; NaN where a set has too few folds."""

    low: Floats
    high: Floats
    standard_error: Floats


def tau_interval(tau: Floats, left_counts: Floats, right_counts: Floats) -> Interval:
    """Bound τ(W) − τ(W*), given its value and each set's N_k(W) as pairs × folds."""
    known = has_enough_folds(left_counts) & has_enough_folds(right_counts)
    n, m = (np.where(known[:, None], counts, np.nan) for counts in (left_counts, right_counts))
    without_fold = np.log(n.sum(axis=1, keepdims=True) - n) - np.log(m.sum(axis=1, keepdims=True) - m)
    standard_error = np.sqrt((FOLDS - 1) * without_fold.var(axis=1))
    reach = stdtrit(np.minimum(effective_folds(n), effective_folds(m)) - 1, 0.95) * standard_error
    return Interval(tau - reach, tau + reach, standard_error)
