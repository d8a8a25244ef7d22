"""The theorems for someone else's embeddings, through the linear map fitted to them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from analogies_spark.app.evaluation.linear_fit import fit_vectors
from analogies_spark.app.queries.counts import Words
from analogies_spark.app.queries.study import Study
from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.vectors import read_vectors
from analogies_spark.maths.cosine import unit
from analogies_spark.maths.linear_map import MIN_WORDS, shift_term


class Foreign:
    """`k` is word2vec's number of negative samples: by default the model's own, else 1, which is no shift."""

    def __init__(self, study: Study, path: str, k: float | None) -> None:
        if k is not None and not 0 < k < np.inf:
            raise AnalogiesError(f"--negative cannot be {k}; give a number above 0.")
        self._study, self._path = study, path
        self._vectors = read_vectors(path, study.rule, study.tables.word_ids)
        self._rows = {word: row for row, word in enumerate(self._vectors.words)}
        self._k = k or self._vectors.negative or 1
        found, fit = fit_vectors(study.tables, self._vectors, self._k)
        if found is None:
            raise AnalogiesError(
                f"{path}: shares fewer than {MIN_WORDS} words with the run; use vectors of the same language."
            )
        self._matrix, self.fit = found.matrix, {"model": self._vectors.name} | fit

    def w(self, words: Iterable[str]) -> np.ndarray:
        try:
            return self._vectors.w[[self._rows[word] for word in words]]
        except KeyError as error:
            raise AnalogiesError(
                f"{self._path}: has no vector for {error}; ask about another word."
            ) from None

    def cosines(self, target: np.ndarray) -> np.ndarray:
        """Every word's cosine to the target, by our id; NaN for a word that either side lacks."""
        found = np.full(len(self._study.tables.words), np.nan)
        found[self._study.ids(self._vectors.words)] = unit(self._vectors.w) @ unit(target)
        return np.where(self._study.tables.p_word > 0, found, np.nan)

    def terms(
        self, words: Words, words_star: Words, projected: dict[str, np.ndarray]
    ) -> dict[str, Any] | None:
        """Corollaries 1.4 and 3.4: the norms of our `projected` terms under f, and of what they leave out."""
        if not self._rows.keys() >= {*words, *words_star}:
            return None
        ones = self._study.project(np.ones(len(self._study.tables.words)))
        shift = shift_term(len(words), len(words_star), self._k) * ones
        mapped = {name: term @ self._matrix for name, term in (projected | {"shift": shift}).items()}
        mapped["actual"] = self.w(words_star).sum(axis=0) - self.w(words).sum(axis=0)
        mapped["unexplained"] = mapped["actual"] - mapped["total"] - mapped["shift"]
        return {name: np.linalg.norm(term) for name, term in mapped.items()}
