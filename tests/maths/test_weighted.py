"""The weighted factorisation, against dense NumPy."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array

from analogies_spark.embedding.factorization import factorize
from analogies_spark.embedding.sparse_product import multiply
from analogies_spark.embedding.symmetric import Symmetric
from analogies_spark.embedding.weighted_fit import Weights, alternate, improve
from analogies_spark.embedding.weighted_model import fit_weighted
from tests import dense_weighted
from tests.maths.test_factorization import topical_counts


def problem(counts, smoothing=0.5, dim=10):
    z = counts.sum()
    p = counts.sum(axis=1) / z
    m, _, pair_weights = dense_weighted.targets_and_weights(counts, smoothing)
    excess = csr_array(m.astype(np.float32))
    return SimpleNamespace(
        m=m,
        p=p,
        rows=excess,
        excess=(block := Symmetric.of(excess)),
        pair_weights=pair_weights,
        weights=Weights(p, z, smoothing),
        first=factorize(block, p, smoothing, dim),
    )


def best_rows(given, c):
    return dense_weighted.best_rows(given.m, given.pair_weights, c)


def loss(given, w, c):
    return (given.pair_weights * (given.m - w @ c.T) ** 2).sum()


@pytest.mark.parametrize("smoothing", [0.5, 0.2])
def test_each_word_reaches_its_weighted_least_squares_fit(smoothing):
    given = problem(topical_counts(200) / 2, smoothing)
    _, c, _ = alternate(given.excess, given.weights, given.first.w - given.first.offset, given.first.c)
    contexts = given.weights.contexts(c)
    linear = multiply(given.excess, contexts.shared_fit, threads=2)
    w = linear.copy()
    improve(given.excess, given.p, given.weights, contexts, linear, w, steps=30, threads=2)
    assert w == pytest.approx(best_rows(given, c), abs=1e-3)
    assert w != pytest.approx(linear, abs=1e-2)


def test_alternating_does_as_well_as_exact_sweeps():
    given = problem(topical_counts(200))
    start = given.first.w - given.first.offset, given.first.c
    w, c, _ = alternate(given.excess, given.weights, *start)
    exact = start
    for _ in range(7):
        exact = exact[1], best_rows(given, exact[1])
    assert loss(given, w, c) < 1.01 * loss(given, *exact) < 0.95 * loss(given, *start)


@pytest.mark.parametrize(("times", "smoothing"), [(1, 0.5), (20, 0.2)])
def test_the_vectors_are_those_of_exact_dense_solves(times, smoothing):
    counts = topical_counts(200) * times
    given = problem(counts, smoothing)
    (model, w), some = fit_weighted(given.excess, given.weights, given.first), [150, 3, 77]
    expected = dense_weighted.weighted_vectors(
        counts, smoothing, np.arange(200), given.first.w, given.first.c
    )
    assert dense_weighted.misfit(w, expected).max() < 0.01
    assert model.embed(given.rows[some], given.p[some], threads=1) == pytest.approx(w[some], abs=1e-5)


@pytest.mark.parametrize("counts", [[[2]], [[0, 1], [1, 0]], np.ones((5, 5)), np.eye(4), topical_counts(6)])
def test_a_block_of_low_rank_gives_finite_vectors(counts):
    given = problem(np.array(counts, float))
    _, w = fit_weighted(given.excess, given.weights, given.first)
    assert w.shape == given.first.w.shape and np.isfinite(w).all()


def test_a_word_with_no_counts_gets_a_finite_vector():
    given = problem(topical_counts(60))
    model, _ = fit_weighted(given.excess, given.weights, given.first)
    assert np.isfinite(model.embed(csr_array((1, 60), dtype=np.float32), np.zeros(1), threads=1)).all()
