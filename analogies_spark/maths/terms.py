"""The error terms of Lemmas 1 and 2, as vectors over contexts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class SetColumns(NamedTuple):
    """What the lemmas need to know of a word set W."""

    pmi: np.ndarray  # PMI_λ(W, ·)
    word_pmis: Sequence[np.ndarray]  # PMI_λ(wᵢ, ·) for each of its words
    tau: float  # τ(W)


class ErrorTerms(NamedTuple):
    """The three terms between sets W and W*."""

    rho: np.ndarray  # ρ(W, W*)
    sigma: np.ndarray  # σ(W) − σ(W*)
    tau: float  # τ(W) − τ(W*)

    @property
    def dependence(self) -> np.ndarray:
        return self.sigma - self.tau

    @property
    def total(self) -> np.ndarray:
        return self.rho + self.dependence


def paraphrase_error(w: SetColumns, w_star: SetColumns) -> np.ndarray:
    """D1 and D2: ρ_c = log p(c | W*) / p(c | W)."""
    return w_star.pmi - w.pmi


def conditional_independence_error(w: SetColumns) -> np.ndarray:
    """Lemma 1: σ_c = log p(W | c) / Π p(wᵢ | c)."""
    return w.pmi - np.sum(w.word_pmis, axis=0) + w.tau


def error_terms(w: SetColumns, w_star: SetColumns) -> ErrorTerms:
    """Lemma 2: Σ_W* PMIᵢ = Σ_W PMIᵢ + ρ + σ(W) − σ(W*) − (τ(W) − τ(W*))·1. Lemma 1 has one word in W*."""
    sigma = conditional_independence_error(w) - conditional_independence_error(w_star)
    return ErrorTerms(paraphrase_error(w, w_star), sigma, w.tau - w_star.tau)
