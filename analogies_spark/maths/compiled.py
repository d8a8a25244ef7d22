"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile with exact floating point. Kernels release the GIL, so threads can share them."""
    return _compile(function, fastmath=False)


def fast_kernel(function: Function) -> Function:
    """Compile with sums reordered for SIMD: for embeddings, never for counts."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable, as on some executors.
        return cast(Function, numba.njit(**options)(function))
