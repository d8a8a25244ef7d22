"""The inner loops of sparse products, on 32 dense columns at once.

They are written in LLVM's portable vector type, because numba will not keep an array's sum in registers.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32  # 128 bytes a row
_CACHE_LINE = 64
_ROW = ir.VectorType(ir.FloatType(), LANES)
Compiled = tuple[Any, Callable[..., None]]


def aligned_rows(rows: int) -> np.ndarray:
    """Zeros. A row that starts on a cache line spans two of them, not three."""
    memory = np.zeros(rows * LANES + _CACHE_LINE, np.float32)
    skip = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[skip : skip + rows * LANES].reshape(rows, LANES)


class _Loop:
    """Code for a loop over one sparse row. The arguments are its columns, its values and dense arrays."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._context, self._builder, self._kinds = context, builder, signature.args
        self._columns, self._values, *dense = (
            context.make_array(kind)(context, builder, argument)
            for kind, argument in zip(signature.args, arguments, strict=True)
        )
        self.dense = [builder.bitcast(array.data, _ROW.as_pointer()) for array in dense]
        self.total = cgutils.alloca_once_value(builder, ir.Constant(_ROW, None))

    @contextmanager
    def entries(self) -> Iterator[tuple[Any, Any]]:
        """Each column, and its value in every lane."""
        builder = self._builder
        with cgutils.for_range(builder, self._columns.nitems) as loop:
            column, value = (
                self._context.cast(
                    builder, builder.load(builder.gep(array.data, [loop.index])), kind.dtype, to
                )
                for array, kind, to in zip(
                    (self._columns, self._values), self._kinds, (types.intp, types.float32), strict=False
                )
            )
            first = builder.insert_element(ir.Constant(_ROW, None), value, ir.IntType(32)(0))
            zeros = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
            yield column, builder.shuffle_vector(first, first, zeros)

    def load(self, row: Any) -> Any:
        return self._builder.load(row, align=4)

    def add(self, row: Any, term: Any) -> None:
        self._builder.store(self._builder.fadd(self.load(row), term, flags=["contract"]), row, align=4)

    def add_product(self, row: Any, one: Any, other: Any) -> None:
        self.add(row, self._builder.fmul(one, other, flags=["contract"]))


@intrinsic
def _add_weighted(_: Any, columns: Any, values: Any, x: Any, out: Any) -> Compiled:
    """out += Σ values[i] · x[columns[i]]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        loop = _Loop(context, builder, signature, arguments)
        x, out = loop.dense
        with loop.entries() as (column, value):
            loop.add_product(loop.total, value, loop.load(builder.gep(x, [column])))
        loop.add(out, loop.load(loop.total))

    return types.void(columns, values, x, out), generate


@intrinsic
def _both_ways(_: Any, columns: Any, values: Any, x: Any, out: Any, own_x: Any, own_out: Any) -> Compiled:
    """own_out += Σ values[i] · x[columns[i]], and out[columns[i]] += values[i] · own_x."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        loop = _Loop(context, builder, signature, arguments)
        x, out, own_x, own_out = loop.dense
        own = loop.load(own_x)
        with loop.entries() as (column, value):
            loop.add_product(loop.total, value, loop.load(builder.gep(x, [column])))
            loop.add_product(builder.gep(out, [column]), value, own)
        loop.add(own_out, loop.load(loop.total))

    return types.void(columns, values, x, out, own_x, own_out), generate


# Their declared types do not say how kernels call them. All arrays must be contiguous.
add_weighted: Any = _add_weighted
both_ways: Any = _both_ways
