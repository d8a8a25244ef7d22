"""How often each token occurs, and where the rare ones are."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analogies_spark.formats.tokenizer import SEPARATOR
from analogies_spark.maths.windows import in_handfuls

RARE = 100


def count_words(blocks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Partial `word`, `count` and, for a word that may be rare, the `pieces` that hold it."""
    for handful in in_handfuls(blocks):
        encoded = pc.split_pattern(handful["tokens"], SEPARATOR).values.dictionary_encode()
        words = encoded.indices.to_numpy().astype(np.int64)
        counts = np.bincount(words)
        pieces, piece_of_block = np.unique(handful["piece"].to_numpy(), return_inverse=True)
        places = words * len(pieces) + np.repeat(piece_of_block, handful["length"].to_numpy())
        places = np.sort(places[counts[words] <= RARE])
        word_of, piece_of = np.divmod(places[np.diff(places, prepend=-1) > 0], len(pieces))
        offsets = np.searchsorted(word_of, np.arange(len(counts) + 1)).astype(np.int32)
        lists = pa.ListArray.from_arrays(offsets, pieces[piece_of])
        yield pa.record_batch({"word": encoded.dictionary, "count": counts, "pieces": lists})
