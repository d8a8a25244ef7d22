"""The norms of the terms of Corollary 3.3 for thousands of analogies, from sparse columns."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from analogies_spark.maths.compiled import kernel
from analogies_spark.maths.pmi import excess
from analogies_spark.maths.threads import in_slices


class TermNorms(NamedTuple):
    """NaN where a term does not exist."""

    rho_norm: np.ndarray
    sigma_norm: np.ndarray
    dependence_norm: np.ndarray
    total_norm: np.ndarray
    context_share: np.ndarray


def analogy_norms(
    word_pmi: csr_array,
    set_pmi: csr_array,
    words: np.ndarray,
    sets: np.ndarray,
    tau: np.ndarray,
    smoothing: float,
    contexts: int,
) -> TermNorms:
    """Norms over the `contexts` with p(c) > 0, or at λ = 0 over those where every term is defined.

    The matrices hold PMI wherever the count is positive. Each analogy names the rows of a, a*, b, b* in
    `words`, and of W = {b, a*} and W* = {b*, a} in `sets`. Its `tau` is NaN if either set is unseen.
    """
    # The constant log λ cancels in every term, so only the sparse excess is needed.
    word_rows, set_rows = (
        (pmi.indptr, pmi.indices, excess(pmi.data, smoothing) if smoothing else pmi.data)
        for pmi in (word_pmi, set_pmi)
    )
    out = np.full((len(words), len(TermNorms._fields)), np.nan)
    width = word_pmi.shape[1]

    def fill(part: slice) -> None:
        _norms(
            word_rows, set_rows, words[part], sets[part], tau[part], smoothing > 0, contexts, width, out[part]
        )

    in_slices(fill, len(words))
    return TermNorms(*out.T)


@kernel
def _add_row(
    rows: tuple, row: int, sign: float, target: np.ndarray, met: np.ndarray, touched: np.ndarray, count: int
) -> int:
    starts, columns, values = rows
    for entry in range(starts[row], starts[row + 1]):
        column = np.uint32(columns[entry])
        touched[count] = column
        count += met[column] == 0
        met[column] += 1
        target[column] += sign * values[entry]
    return count


@kernel
def _norms(
    word_rows: tuple,
    set_rows: tuple,
    words: np.ndarray,
    sets: np.ndarray,
    taus: np.ndarray,
    is_smoothed: bool,
    contexts: int,
    width: int,
    out: np.ndarray,
) -> None:
    total, rho = np.zeros(width), np.zeros(width)
    met, touched = np.zeros(width, np.uint8), np.empty(width + 1, np.uint32)
    for analogy, tau in enumerate(taus):
        count, has_sets = 0, not np.isnan(tau)
        for place, sign in enumerate((1.0, -1.0, -1.0, 1.0)):
            count = _add_row(word_rows, words[analogy, place], sign, total, met, touched, count)
        if has_sets:
            for place, sign in enumerate((-1.0, 1.0)):
                count = _add_row(set_rows, sets[analogy, place], sign, rho, met, touched, count)
        rho_squares = sigma_squares = dependence_squares = total_squares = 0.0
        covered = 0
        for column in touched[:count]:
            if is_smoothed or met[column] == (6 if has_sets else 4):
                dependence = total[column] - rho[column]
                rho_squares += rho[column] ** 2
                sigma_squares += (dependence + tau) ** 2
                dependence_squares += dependence**2
                total_squares += total[column] ** 2
                covered += 1
            total[column] = rho[column] = met[column] = 0
        if is_smoothed:
            sigma_squares += (contexts - covered) * tau**2  # contexts that none of the words has met
            covered = contexts
        out[analogy, 4] = covered / contexts
        if covered:
            out[analogy, 3] = np.sqrt(total_squares)
        if covered and has_sets:
            out[analogy, 0] = np.sqrt(rho_squares)
            out[analogy, 1] = np.sqrt(sigma_squares)
            out[analogy, 2] = np.sqrt(dependence_squares)
