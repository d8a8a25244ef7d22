"""Sparse times dense in float32, on several cores."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from analogies_spark.maths.compiled import fast_kernel

# Dense columns taken at a time: 128 bytes a row, so that 30,000 rows take 4 MB of cache.
TILE = 32
_CACHE_LINE = 64
# The rows of frequent words are long but hit the cache, so equal shares do not take equal times.
_SHARES_PER_THREAD = 8


def multiply(matrix: csr_array, dense: np.ndarray, threads: int | None = None) -> np.ndarray:
    """Return `matrix @ dense`, the same for any number of threads. Rows may be unsorted."""
    if dense.ndim != 2 or dense.shape[0] != matrix.shape[1]:
        raise ValueError(f"cannot multiply shapes {matrix.shape} and {dense.shape}")
    threads = threads or _usable_cores()
    cuts = np.searchsorted(matrix.indptr, np.linspace(0, matrix.nnz, threads * _SHARES_PER_THREAD + 1))
    columns = matrix.indices.view(f"u{matrix.indices.itemsize}")  # Unsigned: no test for negative indices.
    product = np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
    tile = _aligned_tile(dense.shape[0])
    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, dense.shape[1], TILE):
            width = min(TILE, dense.shape[1] - first)
            tile[:, :width] = dense[:, first : first + width]
            operands = (matrix.indptr, columns, matrix.data, tile, product, first, width)
            for job in [pool.submit(_multiply_rows, *operands, *share) for share in pairwise(cuts)]:
                job.result()
    return product


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _aligned_tile(rows: int) -> np.ndarray:
    """A row that starts on a cache line spans two of them, not three."""
    memory = np.zeros(rows * TILE + _CACHE_LINE, np.float32)
    skip = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[skip : skip + rows * TILE].reshape(rows, TILE)


@fast_kernel
def _multiply_rows(
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    tile: np.ndarray,
    product: np.ndarray,
    first: int,
    width: int,
    start: int,
    stop: int,
) -> None:
    total = np.empty(TILE, np.float32)
    for row in range(start, stop):
        c, v = columns[indptr[row] : indptr[row + 1]], values[indptr[row] : indptr[row + 1]]
        total[:] = 0
        fours = len(c) // 4
        # Four entries at a time, so that the running total is loaded and stored a quarter as often.
        for four in range(fours):
            i = 4 * four
            c0, c1, c2, c3 = c[i], c[i + 1], c[i + 2], c[i + 3]
            v0, v1, v2, v3 = v[i], v[i + 1], v[i + 2], v[i + 3]
            for j in range(TILE):
                total[j] += v0 * tile[c0, j] + v1 * tile[c1, j] + v2 * tile[c2, j] + v3 * tile[c3, j]
        for i in range(4 * fours, len(c)):
            for j in range(TILE):
                total[j] += v[i] * tile[c[i], j]
        for j in range(width):
            product[row, first + j] = total[j]
