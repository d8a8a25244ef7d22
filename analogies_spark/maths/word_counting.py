"""How often each token occurs, and where the rare ones are."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analogies_spark.formats.tokenizer import SEPARATOR
from analogies_spark.maths.windows import in_handfuls

RARE = 100
WORD_COUNTS = pa.schema({"word": pa.string(), "count": pa.int64(), "pieces": pa.list_(pa.int64())})


def count_words(blocks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Partial `word`, `count` and, for a word that may be rare, the `pieces` that hold it."""
    for handful in in_handfuls(blocks):
        encoded = pc.split_pattern(handful["tokens"], SEPARATOR).values.dictionary_encode()
        words = encoded.indices.to_numpy()
        pieces = np.repeat(handful["piece"].to_numpy(), handful["length"].to_numpy())
        yield _rows(encoded.dictionary, np.bincount(words), words, pieces)


def add_up_words(partials: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """One row for each word of these partial counts."""
    if batches := list(partials):
        partial = pa.concat_batches(batches)
        encoded = partial["word"].dictionary_encode()
        words, lists = encoded.indices.to_numpy(), partial["pieces"]
        counts = np.bincount(words, partial["count"].to_numpy()).astype(np.int64)
        owners = words[pc.list_parent_indices(lists).to_numpy()]
        yield _rows(encoded.dictionary, counts, owners, lists.flatten().to_numpy())


def _rows(spellings: pa.Array, counts: np.ndarray, words: np.ndarray, pieces: np.ndarray) -> pa.RecordBatch:
    """`words[i]` was seen in `pieces[i]`. Only rare words keep their distinct pieces."""
    is_kept = counts[words] <= RARE
    distinct, numbers = np.unique(pieces[is_kept], return_inverse=True)
    places = np.sort(words[is_kept].astype(np.int64) * len(distinct) + numbers)
    word_of, piece_of = np.divmod(places[np.diff(places, prepend=-1) > 0], max(len(distinct), 1))
    offsets = np.searchsorted(word_of, np.arange(len(counts) + 1)).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, distinct[piece_of], mask=pa.array(counts > RARE))
    return pa.record_batch([spellings, pa.array(counts), lists], schema=WORD_COUNTS)
