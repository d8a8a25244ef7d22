"""N_k(W, c) for any word sets: from the run's tables, from the cache, or counted from the stored tokens."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from analogies_spark.app.queries.cache import Arrays, Cache
from analogies_spark.maths.folds import FOLDS
from analogies_spark.maths.word_sets import NO_WORD, members, set_id
from analogies_spark.tables.schemas import WORD_SETS
from analogies_spark.tables.snapshot import Snapshot

if TYPE_CHECKING:
    from analogies_spark.maths.sparse_rows import SparseRows

Words = tuple[str, ...]
_TEXT_TOKENS = 8_000_000
_SETS_WORTH_CACHING = 2_000  # Each takes a file.


class SetCounts(NamedTuple):
    by_fold: csr_array  # N_k(W, c) in row `set * FOLDS + k`
    support: np.ndarray

    def of(self, number: int) -> "SetCounts":
        return SetCounts(
            self.by_fold[number * FOLDS : (number + 1) * FOLDS], self.support[number : number + 1]
        )


class SetCounter:
    def __init__(self, tables: Snapshot, settings: Mapping[str, Any], cache: Cache) -> None:
        self._tables, self._settings, self._cache = tables, settings, cache

    def counts(self, sets: Sequence[Sequence[str]]) -> SetCounts:
        """The counts of sets of one to four vocabulary words, in the order given, in at most one pass."""
        asked = [tuple(sorted(words)) for words in sets]
        found = self._stored(set(asked))
        for words in set(asked) - found.keys():
            if arrays := self._cache.get(words):
                found[words] = self._unpacked(arrays)
        if missing := sorted(set(asked) - found.keys()):
            counted = self._counted(missing)
            found |= {words: counted.of(number) for number, words in enumerate(missing)}
            if len(missing) <= _SETS_WORTH_CACHING:
                self._cache.put({words: _packed(found[words]) for words in missing})
        nothing = csr_array((0, len(self._tables.words)))
        return SetCounts(
            vstack([nothing, *(found[words].by_fold for words in asked)], format="csr"),
            np.array([found[words].support[0] for words in asked], np.int64),
        )

    def stream(self, sets: np.ndarray, anchors: np.ndarray, stride: int = 1) -> Iterator["SparseRows"]:
        """Shares of the counts of `sets`, as `count_sets` gives them. Each set holds one of the `anchors`."""
        from analogies_spark.app.queries.stored_text import blocks_holding  # numba is slow to import
        from analogies_spark.maths.set_counting import count_sets
        from analogies_spark.maths.windows import texts

        windows = self._tables.windows(self._settings)
        for text in texts(blocks_holding(self._tables, anchors, stride), windows, _TEXT_TOKENS):
            yield from count_sets(text, windows.weights, len(windows.words), sets)

    def _stored(self, sets: set[Words]) -> dict[Words, SetCounts]:
        by_id = {set_id(words): words for words in sets}
        rows = self._tables.read(WORD_SETS, ["set_id", "support"], set_id=list(by_id)).sort_by("set_id")
        if not len(rows):
            return {}
        ids = rows["set_id"].to_numpy()
        stored = SetCounts(self._tables.fold_counts(ids), rows["support"].to_numpy())
        return {by_id[key]: stored.of(number) for number, key in enumerate(ids.tolist())}

    def _counted(self, sets: list[Words]) -> SetCounts:
        from analogies_spark.maths.set_counting import split_support
        from analogies_spark.maths.sparse_rows import add_up

        tables, size = self._tables, len(self._tables.words)
        rows = members(sets, tables.word_ids)
        rarest = np.where(rows == NO_WORD, np.inf, tables.word_counts[rows]).argmin(axis=1)
        anchors = np.unique(rows[np.arange(len(rows)), rarest])
        counts, support = split_support(add_up(self.stream(rows, anchors), size + 1), size)
        entries = counts.values, (counts.entry_rows().astype(np.int32), counts.columns)
        return SetCounts(
            csr_array(entries, shape=(len(sets) * FOLDS, size)),
            np.bincount(counts.rows // FOLDS, support, len(sets)).astype(np.int64),
        )

    def _unpacked(self, arrays: Arrays) -> SetCounts:
        parts = arrays["data"], arrays["indices"], arrays["indptr"]
        return SetCounts(csr_array(parts, shape=(FOLDS, len(self._tables.words))), arrays["support"])


def _packed(counts: SetCounts) -> Arrays:
    parts = {name: getattr(counts.by_fold, name) for name in ("data", "indices", "indptr")}
    return parts | {"support": counts.support}
