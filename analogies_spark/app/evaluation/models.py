"""Embeddings to be scored: ours, streamed from their table, or a file of someone else's."""

from collections.abc import Iterator, Mapping
from typing import Protocol

import numpy as np

from analogies_spark.formats.vectors import Vectors
from analogies_spark.maths.cosine import unit
from analogies_spark.tables.schemas import OWN_MODEL, WEIGHTED_MODEL
from analogies_spark.tables.snapshot import Snapshot


class Model(Protocol):
    """All vectors are of unit length."""

    name: str
    word_ids: Mapping[str, int]  # of the vocabulary words that it has

    def vectors_of(self, ids: np.ndarray) -> np.ndarray: ...

    def candidates(self) -> Iterator[tuple[np.ndarray, np.ndarray]]: ...


class StoredModel:
    """The mean is subtracted, or the constant log λ would dominate every cosine."""

    def __init__(self, tables: Snapshot) -> None:
        self.name: str = tables.model["model"]
        self._tables, self._mean = tables, tables.model["mean"]
        seen = np.flatnonzero(tables.p_word)
        self.word_ids: Mapping[str, int] = dict(
            zip(tables.words.take(seen).to_pylist(), seen.tolist(), strict=True)
        )

    def vectors_of(self, ids: np.ndarray) -> np.ndarray:
        return unit(self._tables.vectors_of(ids) - self._mean)

    def candidates(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for ids, w in self._tables.every_w():
            yield ids, unit(w - self._mean)


class ForeignModel:
    """Only the words of our vocabulary compete, so that its scores compare with ours."""

    def __init__(self, vectors: Vectors, tables: Snapshot) -> None:
        self.name = f"{vectors.name}-file" if vectors.name in (OWN_MODEL, WEIGHTED_MODEL) else vectors.name
        self.word_ids: Mapping[str, int] = {word: tables.word_ids[word] for word in vectors.words}
        ids = np.fromiter(self.word_ids.values(), np.int64)
        self._ids, self._vectors = np.sort(ids), unit(vectors.w[np.argsort(ids)])

    def vectors_of(self, ids: np.ndarray) -> np.ndarray:
        return self._vectors[np.searchsorted(self._ids, ids)]

    def candidates(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        yield self._ids, self._vectors
