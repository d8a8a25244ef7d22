"""A run as one group of documents sees it: the group's text and counts, in the space of the whole corpus.

So whatever takes a run or a model takes a group: `inside.counter.counts`, `WordSets.of(inside, ...)`,
`occurrences`, `examples`, `word_parts(inside.model(name), ...)`, and the questions.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from analogies_spark import __version__
from analogies_spark.analysis.cache import Cache
from analogies_spark.analysis.groups import Group, Size, group_where, sizes
from analogies_spark.analysis.models import Batches, Embed, StoredModel
from analogies_spark.analysis.run import StoredRun
from analogies_spark.analysis.stored_text import blocks_holding
from analogies_spark.analysis.word_sets import WordRows
from analogies_spark.counting.id_code import CODE, OVERFLOW, OVERFLOW_CODE, flat
from analogies_spark.errors import AnalogiesError
from analogies_spark.evidence.folds import FOLDS
from analogies_spark.formats.conditions import COLUMNS_READ
from analogies_spark.paper.columns import with_values
from analogies_spark.paper.pmi import pointwise
from analogies_spark.tables.schemas import TOKEN_IDS, TOKENS, WORD_PARTS, WORD_SETS, Table

_SHARED = ("_vocabulary", "words", "word_ids", "spellings", "p_word", "z", "tokenized", "factorization")


class Within(StoredRun):
    """The vocabulary, `word_counts`, p(c), the contexts' vectors and the estimator stay the whole run's."""

    def __init__(self, whole: StoredRun, group: Group) -> None:
        super().__init__(whole.store, whole.versions, whole.settings, record := whole.record)
        self.whole, self.group, self.estimator = whole, group, whole.estimator
        identity = self.location.root, record.sequence, record.finished_at, __version__
        self.cache = Cache((*identity, group.condition))
        self._last_rows = np.zeros(0, np.int64), csr_array((0, len(whole.words)))
        vars(self).update({name: value for name, value in vars(whole).items() if name in _SHARED})

    @classmethod
    def where(cls, whole: StoredRun, predicate: str, flag: str = "--where") -> "Within":
        """It refuses an empty group."""
        inside = cls(whole, group_where(whole, predicate, flag))
        _ = inside.size
        return inside

    @cached_property
    def size(self) -> Size:
        return sizes(self.whole, [self.group])[0]

    @property
    def described(self) -> dict[str, Any]:
        """As answers give it."""
        return {"where": self.group.label, "documents": self.size.documents, "tokens": self.size.tokens}

    def scan(
        self, table: Table, columns: Sequence[str] = (), **where: Collection[Any]
    ) -> Iterator[pa.RecordBatch]:
        if table in (TOKENS, TOKEN_IDS):
            columns = columns or table.schema.names
            for blocks in super().scan(table, list(dict.fromkeys([*columns, *COLUMNS_READ])), **where):
                if (is_inside := self.group.holds(blocks)).any():
                    yield blocks.select(columns).filter(is_inside)
        elif table not in (WORD_SETS, WORD_PARTS):  # They were counted over all documents.
            yield from super().scan(table, columns, **where)

    @property
    def uses(self) -> np.ndarray:
        return self._uses

    @cached_property
    def _uses(self) -> np.ndarray:
        def count() -> np.ndarray:
            found = np.zeros(size := len(self.words), np.int64)
            for blocks in blocks_holding(self, np.arange(size)):
                codes = np.bincount(flat(blocks["codes"], CODE)[1])[: min(size, OVERFLOW_CODE)]
                found[: len(codes)] += codes
                found += np.bincount(flat(blocks["overflow"], OVERFLOW)[1], minlength=size)
            return found

        return self.cache.remember("uses", count)

    def word_rows(self, ids: np.ndarray) -> csr_array:
        """N(w, c) in the group. One answer needs the same words several times, so the last are kept."""
        held, counts = self._last_rows
        if not np.isin(ids, held).all():
            held = np.unique(ids)
            by_fold = self.counter.counts([[word] for word in self.spell(held)]).by_fold
            parts = by_fold.data, by_fold.indices, by_fold.indptr[::FOLDS]
            counts = csr_array(parts, (len(held), len(self.words)), copy=True)
            counts.sum_duplicates()
            self._last_rows = held, counts
        return counts[np.searchsorted(held, ids)]

    def pmi_rows(self, word_ids: np.ndarray) -> csr_array:
        """Each word's contexts in the group, against the whole corpus's p(c)."""
        counts = self.word_rows(word_ids)
        totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        return with_values(counts, pointwise(counts.data, totals, self.p_word[counts.indices]))

    def require(self, word: str) -> None:
        if not self.word_rows(self.ids([word])).nnz:
            raise AnalogiesError(
                f"{self.location}: {word!r} meets no word in the group {self.group.label[:100]!r}; "
                "widen the group, or ask about another word."
            )

    def model(self, name: str) -> StoredModel:
        if name not in self._models:
            self._models[name] = ModelWithin(self, self.whole.model(name))
        return self._models[name]


class ModelWithin(StoredModel):
    """`w` comes from a word's uses in the group. It is ranked against `whole`'s vectors."""

    run: Within

    def __init__(self, run: Within, whole: StoredModel) -> None:
        if whole.lacks_parts:
            raise AnalogiesError(f"{run.location}: groups have no vectors, as {whole.lacks_parts}.")
        super().__init__(run)
        self.whole, self.name, self.mean = whole, whole.name, whole.mean

    @cached_property
    def knows(self) -> np.ndarray:
        return self.whole.knows & (self.run.uses > 0)

    def w(self, ids: np.ndarray) -> np.ndarray:
        run, rows = self.run, WordRows(self.run, ids)
        excess = rows.smoothed(run.settings.smoothing).sparse[:, run.block].astype(np.float32)
        centred = self.embed(excess, run.word_rows(rows.ids).sum(axis=1) / run.z[1], None)
        return (centred + self.mean)[np.searchsorted(rows.ids, ids)]

    def batches(self, among: np.ndarray | None = None) -> Batches:
        return self.whole.batches(among)

    @property
    def embed(self) -> Embed:
        return self.whole.embed

    def pulls_at(
        self, p_word: np.ndarray, contexts: np.ndarray, excess: np.ndarray, along: np.ndarray
    ) -> np.ndarray:
        return self.whole.pulls_at(p_word, contexts, excess, along)

    def pulls(self, word: int, contexts: np.ndarray, excess: np.ndarray, along: np.ndarray) -> np.ndarray:
        p_word = self.run.word_rows(np.array([word])).sum() / self.run.z[1]
        return self.whole.pulls_at(p_word, contexts, excess, along)
