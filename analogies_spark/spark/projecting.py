"""Embeddings for the words outside the factorised block: C† times each one's column."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.sparse import csr_array

from analogies_spark.maths.block import places
from analogies_spark.maths.pmi import excess
from analogies_spark.maths.sparse_product import multiply
from analogies_spark.maths.sparse_rows import SparseRows
from analogies_spark.maths.tiling import plan_tiles
from analogies_spark.spark.shuffle import Batches, entries, sum_by_tile


def as_lists(vectors: np.ndarray) -> pa.ListArray:
    offsets = np.arange(len(vectors) + 1, dtype=np.int32) * vectors.shape[1]
    return pa.ListArray.from_arrays(offsets, vectors.astype(np.float32, copy=False).ravel())


def project(
    pmi: DataFrame,
    vocabulary: DataFrame,
    block: np.ndarray,
    c_dagger: np.ndarray,
    offset: np.ndarray,
    smoothing: float,
    increments: np.ndarray,
) -> DataFrame:
    """w = M·C†ᵀ + offset, for each word not among the sorted ids `block`. `increments` bounds its contexts."""
    size = len(increments)
    # The offset is one more context, which every word has met once. That also gives lone words a row.
    place = np.append(places(block, size), len(block))
    mapping = np.vstack([c_dagger, offset])
    outside = F.col("word_id") >= int(np.argmax(place < 0))
    known = pmi.where(outside & (F.col("context_id") <= int(block[-1]))).select(
        "word_id", "context_id", "pmi"
    )
    constants = vocabulary.where(outside).select(
        "word_id", F.lit(size).alias("context_id"), F.lit(0.0).alias("pmi")
    )

    def emit(batches: Batches) -> Iterator[SparseRows]:
        for part in entries(batches):
            words, columns = part.entry_rows(), place[part.columns]
            values = np.where(part.columns == size, 1.0, excess(part.values, smoothing))
            kept = (place[words] < 0) & (columns >= 0)
            yield SparseRows.from_entries(words[kept], columns[kept], values[kept])

    def embed(_: int, rows: SparseRows) -> Batches:
        columns = csr_array((rows.values, rows.columns, rows.starts), shape=(len(rows.rows), len(mapping)))
        w = multiply(columns, mapping, threads=1)
        yield pa.record_batch({"word_id": rows.rows.astype(np.int32), "w": as_lists(w)})

    load = np.where(place[:size] < 0, np.maximum(increments, len(offset)), 0)
    tiling = plan_tiles(load, max(len(mapping), len(offset)), sources=1, whole_rows=True)
    embedded = sum_by_tile(
        known.union(constants), emit, tiling, tiling.tiles, embed, "word_id int, w array<float>"
    )
    return embedded.join(F.broadcast(vocabulary.select("word_id", "word")), "word_id").select(
        "word_id", "word", "w", F.lit(None).alias("c"), F.lit(None).alias("c_dagger")
    )
