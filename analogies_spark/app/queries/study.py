"""One pinned run, opened for questions."""

import difflib
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from analogies_spark import __version__
from analogies_spark.app.evaluation.estimates import Estimator
from analogies_spark.app.pinned_run import open_pinned
from analogies_spark.app.queries.cache import Cache
from analogies_spark.app.queries.counts import SetCounter, Words
from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.entries import normalise
from analogies_spark.formats.tokenizer import TokenRule
from analogies_spark.limits import MAX_SET_SIZE
from analogies_spark.maths.folds import FOLDS
from analogies_spark.maths.scale import unrelated_scale
from analogies_spark.maths.word_sets import set_id
from analogies_spark.settings import Settings, checked
from analogies_spark.tables.schemas import TOKENS

_WORDS_SUGGESTED_FROM = 100_000


class Study:
    """`counter.counts(sets)` gives the counts by fold of any sets, and `estimator` judges them."""

    def __init__(self, location: str, run: str | None = None) -> None:
        if not location:
            raise AnalogiesError("No location was given; name a run's --output.")
        pinned = open_pinned(location, run)
        store, self.record, self.tables = pinned.store, pinned.record, pinned.tables
        if not self.tables.model["dim"]:
            raise AnalogiesError(f"{store.location}: the corpus is too small for embeddings; add more text.")
        self.settings = Settings(**self.record.settings)
        tokenized = store.ledger.before(self.record, "tokenize")
        assert tokenized is not None
        self.rule = TokenRule(**tokenized.details["rule"])
        self.tokens = sum(batch["tokens"] for batch in tokenized.details["batches"].values())
        # The time tells a run from an earlier one that stood in the same place.
        finished = self.record.finished_at.isoformat()
        self.cache = Cache((store.location.root, self.record.sequence, finished, __version__))
        self.counter = SetCounter(self.tables, self.record.settings, self.cache)

    @cached_property
    def estimator(self) -> Estimator:
        """Its R does not need the run to have counted the reference sets."""
        estimator = Estimator(self.tables, self.settings.margin, self.tokens)

        def scale() -> np.ndarray:
            by_fold = self.counter.counts(sorted(self.tables.reference_sets, key=set_id)).by_fold
            return np.array(unrelated_scale(estimator.sums(by_fold)))

        estimator.scale = self.record.details.get("scale") or float(self.cache.remember("scale", scale))
        return estimator

    @cached_property
    def fold_sizes(self) -> np.ndarray:
        """The number of tokens in each fold."""

        def add_up() -> np.ndarray:
            sizes = np.zeros(FOLDS)
            for blocks in self.tables.scan(TOKENS, ["fold", "length"]):
                sizes += np.bincount(blocks["fold"].to_numpy(), blocks["length"].to_numpy(), FOLDS)
            return sizes

        return self.cache.remember("fold sizes", add_up)

    @cached_property
    def c_dagger(self) -> np.ndarray:
        """C†ᵀ: a row for each context of the block. The others' rows would be zero."""
        return self.tables.vectors_of(self.tables.block, "c_dagger")

    @cached_property
    def inverse_gram(self) -> np.ndarray:
        """(C†·C†ᵀ)⁻¹."""
        return np.linalg.inv((self.c_dagger.T @ self.c_dagger).astype(np.float64))

    def project(self, columns: np.ndarray) -> np.ndarray:
        """C† times a vector over all contexts, or times each of several."""
        return columns[..., self.tables.block].astype(np.float32) @ self.c_dagger

    def error_lambda(self, given: float | None) -> float:
        if given is None:
            return self.settings.error_lambda
        return checked({"error_smoothing": given})["error_smoothing"]

    def ids(self, words: Iterable[str]) -> np.ndarray:
        return np.array([self.tables.word_ids[word] for word in words], np.int64)

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [self.tables.words[int(each)].as_py() for each in ids]

    def known(self, entries: Iterable[str]) -> Words:
        """Typed words as the vocabulary spells them."""
        entries = [str(entry) for entry in entries]
        spelled = normalise(entries, self.rule)
        return tuple(self._known(entry, spelled[entry]) for entry in entries)

    def word_set(self, entries: Iterable[str]) -> Words:
        words = self.known(entries)
        if not 1 <= len(words) <= MAX_SET_SIZE:
            raise AnalogiesError(f"That makes a set of {len(words)} words; give 1 to {MAX_SET_SIZE}.")
        return words

    def _known(self, entry: str, word: str) -> str:
        tables = self.tables
        if word in tables.word_ids:
            if not tables.p_word[tables.word_ids[word]]:
                raise AnalogiesError(
                    f"{tables.location}: {entry!r} never meets another word; ask about another."
                )
            return word
        candidates = tables.words[:_WORDS_SUGGESTED_FROM].to_pylist()
        close = difflib.get_close_matches(word[:100], candidates, 3)
        remedy = "choose another word, or run again with a lower --min-count."
        if len(parts := self.rule.split(entry)) > 1:
            remedy = f"the corpus has it as separate words: {', '.join(map(repr, parts[:MAX_SET_SIZE]))}."
        elif close:
            remedy = f"did you mean {' or '.join(map(repr, close))}?"
        raise AnalogiesError(f"{tables.location}: {entry[:100]!r} is not in the vocabulary; {remedy}")
