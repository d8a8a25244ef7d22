"""Sums of sparse rows, made only when they are needed. Their lengths are far cheaper than they are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class SparseSum:
    """`own` + `mix` @ `shared`. The shared rows are long, such as frequent words', and many sums use them."""

    own: csr_array
    mix: csr_array | None = None
    shared: csr_array | None = None

    @classmethod
    def mixing(cls, mix: csr_array, shared: csr_array) -> "SparseSum":
        return cls(csr_array((mix.shape[0], shared.shape[1])), mix, shared)

    def __add__(self, other: "SparseSum") -> "SparseSum":
        if self.mix is None:
            return SparseSum(self.own + other.own, other.mix, other.shared)
        if other.mix is not None and other.shared is self.shared:
            return SparseSum(self.own + other.own, self.mix + other.mix, self.shared)
        return SparseSum(self.own + other.whole, self.mix, self.shared)

    def __neg__(self) -> "SparseSum":
        return SparseSum(-self.own, None if self.mix is None else -self.mix, self.shared)

    @cached_property
    def whole(self) -> csr_array:
        return self.own if self.mix is None else self.own + self.mix @ self.shared

    @property
    def shared_entries(self) -> int:
        """How many go into all of the sums."""
        if self.mix is None or self.shared is None:
            return 0
        return int(np.diff(self.shared.indptr)[self.mix.indices].sum())

    @cached_property
    def moments(self) -> np.ndarray:
        """Σx of each row, and then Σx², for one that has shared rows."""
        arrays = (
            (each.indptr.astype(np.int64), each.indices.astype(np.int32, copy=False), each.data)
            for each in map(csr_array, (self.own, self.mix, self.shared))
        )
        return _compiled_moments()(*arrays, np.zeros(self.own.shape[1]))


@cache
def _compiled_moments() -> Callable[..., np.ndarray]:
    from analogies_spark.compiled import fast_kernel  # numba is slow to import

    return fast_kernel(_moments)


def _moments(own: tuple, mix: tuple, shared: tuple, sums: np.ndarray) -> np.ndarray:
    """The first round adds a row up in `sums`, and the second takes each place's sum out, once."""
    found = np.zeros((2, len(own[0]) - 1))
    for row in range(found.shape[1]):
        total = squares = 0.0
        for takes in (False, True):
            for part in range(mix[0][row], mix[0][row + 1] + 1):
                is_own = part == mix[0][row + 1]
                starts, columns, values = own if is_own else shared
                number, factor = (row, 1.0) if is_own else (mix[1][part], mix[2][part])
                for entry in range(np.uint64(starts[number]), np.uint64(starts[number + 1])):
                    place = np.uint32(columns[entry])
                    if takes:
                        total, squares = total + sums[place], squares + sums[place] ** 2
                        sums[place] = 0
                    else:
                        sums[place] += factor * values[entry]
        found[0, row], found[1, row] = total, squares
    return found
