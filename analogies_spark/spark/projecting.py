"""Embeddings for the words outside the factorised block: C† times each one's column."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from analogies_spark.maths.block import places
from analogies_spark.maths.pmi import excess
from analogies_spark.maths.sparse_product import multiply
from analogies_spark.maths.sparse_rows import SparseRows
from analogies_spark.maths.tiling import plan_tiles
from analogies_spark.spark.flow import Batches, Flow
from analogies_spark.spark.shuffle import entries, sum_by_tile


def embedding_rows(
    ids: np.ndarray,
    words: pa.Array,
    w: np.ndarray,
    c: np.ndarray | None = None,
    c_dagger: np.ndarray | None = None,
) -> pa.RecordBatch:
    offsets = np.arange(len(ids) + 1, dtype=np.int32) * w.shape[1]
    lists = {
        name: pa.nulls(len(ids), pa.list_(pa.float32()))
        if vectors is None
        else pa.ListArray.from_arrays(offsets, vectors.astype(np.float32, copy=False).ravel())
        for name, vectors in {"w": w, "c": c, "c_dagger": c_dagger}.items()
    }
    return pa.record_batch({"word_id": ids.astype(np.int32), "word": words.take(ids)} | lists)


def project(
    pmi: Flow,
    words: pa.Array,
    block: np.ndarray,
    c_dagger: np.ndarray,
    offset: np.ndarray,
    smoothing: float,
    increments: np.ndarray,
) -> Flow:
    """w = M·C†ᵀ + offset, for each word outside `block` that has met a context in it."""
    place = places(block, len(words))

    def emit(batches: Batches) -> Iterator[SparseRows]:
        for part in entries(batches):
            rows, columns = part.entry_rows(), place[part.columns]
            kept = (place[rows] < 0) & (columns >= 0)
            yield SparseRows.from_entries(rows[kept], columns[kept], excess(part.values[kept], smoothing))

    def embed(_: int, rows: SparseRows) -> Batches:
        columns = csr_array((rows.values, rows.columns, rows.starts), shape=(len(rows.rows), len(block)))
        yield embedding_rows(rows.rows, words, multiply(columns, c_dagger, threads=1) + offset)

    load = np.where(place < 0, np.maximum(increments, len(offset)), 0)
    tiling = plan_tiles(load, max(len(block), len(offset)), sources=1, whole_rows=True)
    return sum_by_tile(pmi, emit, tiling, tiling.tiles, embed)
