"""The second model: embeddings from the weighted factorisation. docs/embeddings.md gives the reasons.

Each word has its own weights, so its vector is no linear map of its PMI column.
"""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from analogies_spark.embedding.factorization import Factorization
from analogies_spark.embedding.symmetric import Symmetric
from analogies_spark.embedding.weighted_fit import alternate, blend
from analogies_spark.embedding.weighted_map import WeightedFit, Weights
from analogies_spark.shares import Report, unheard

_STRETCH = 0.2


def fit_weighted(
    excess: Symmetric, weights: Weights, first: Factorization, report: Report = unheard
) -> tuple[WeightedFit, np.ndarray]:
    """The fit and the block's vectors, turned to lie closest to `first`'s, and so to compare between runs."""
    first_w = first.w - first.offset
    _, c, strengths = alternate(excess, weights, first_w, first.c, report)
    scales = _scales(strengths, weights.recipe.weighted_levelled)
    w = blend(excess, weights.p_context, weights, weights.contexts(c)) * scales
    mean, first_mean = w.mean(axis=0), first_w.mean(axis=0)
    w, first_w = w - mean, first_w - first_mean
    padding = np.eye(len(scales), len(first_mean), dtype=np.float32)
    turn = padding @ orthogonal_procrustes(w @ padding, first_w)[0]
    length, first_length = (np.linalg.norm(each, axis=1).mean() for each in (w, first_w))
    ratio = length / first_length if first_length else np.float32(0)
    basis = scales[:, None] * turn
    fit = WeightedFit(weights, first.c_dagger, c, basis, mean @ turn, first_mean, np.atleast_1d(ratio))
    return fit, w @ turn + fit.lean(weights.p_context[:, None]) * first_w


def _scales(strengths: np.ndarray, share: float) -> np.ndarray:
    """The strongest directions would swamp cosines, so they are levelled."""
    levelled = np.minimum(strengths, strengths[int(share * len(strengths))])
    return (np.sqrt(levelled / strengths) * (levelled / levelled[0]) ** _STRETCH).astype(np.float32)
