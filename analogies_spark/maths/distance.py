"""D, the squared distance between two sets' mean contexts, and its sampling noise.

Every product is between different folds, so noise cancels instead of adding its own square.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analogies_spark.maths.folds import FOLDS, FoldSums, effective_folds

Floats = NDArray[np.float64]
_DIFFERENT_FOLDS = 1 - np.eye(FOLDS)


@dataclass(frozen=True)
class Distance:
    """An estimate with its parts by fold. All are linear in the estimate, so questions can be averaged."""

    value: Floats  # pairs
    without_fold: Floats  # pairs × folds: the value with one fold left out
    interaction: Floats  # pairs × folds × folds: the product of two folds' noise


def distance(left: FoldSums, right: FoldSums) -> Distance:
    """D = μ·μ + ν·ν − 2 μ·ν, for sets that have enough folds."""
    xx, yy, xy = _product(left, left), _product(right, right), _product(left, right)
    return Distance(
        xx.value + yy.value - 2 * xy.value,
        xx.without_fold + yy.without_fold - 2 * xy.without_fold,
        xx.interaction + yy.interaction - 2 * xy.interaction,
    )


def degrees_of_freedom(left: FoldSums, right: FoldSums) -> Floats:
    return np.minimum(effective_folds(left.n), effective_folds(right.n)) - 1


def _product(left: FoldSums, right: FoldSums) -> Distance:
    """μ·ν = Σ x_k·y_l / Σ n_k m_l, over k ≠ l."""
    products = _across_folds(left.x @ right.x.transpose(0, 2, 1))
    weights = _across_folds(left.n[:, :, None] * right.n[:, None, :])
    product_rows, weight_rows = products.sum(axis=2), weights.sum(axis=2)
    product, weight = product_rows.sum(axis=1, keepdims=True), weight_rows.sum(axis=1, keepdims=True)
    value = product / weight
    without_fold = (product - 2 * product_rows) / (weight - 2 * weight_rows)
    effect = value - without_fold
    fold_effect = effect * (weight - 2 * weight_rows) / 2 / np.where(weight_rows > 0, weight_rows, 1)
    explained = value[:, :, None] + fold_effect[:, :, None] + fold_effect[:, None, :]
    return Distance(value[:, 0], without_fold, (products - weights * explained) / weight[:, :, None])


def _across_folds(matrices: NDArray[np.floating]) -> Floats:
    return (matrices + matrices.transpose(0, 2, 1)) * (_DIFFERENT_FOLDS / 2)
