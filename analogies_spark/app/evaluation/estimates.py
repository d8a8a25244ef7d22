"""The noise-corrected estimates of a run: for pairs of sets, and pooled by category."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from analogies_spark.maths.dependence import departures, sigma_interval, tau_interval
from analogies_spark.maths.evidence import Estimates, paraphrase_estimates
from analogies_spark.maths.folds import FOLDS, FoldSums, context_features, fold_sums, has_enough_folds
from analogies_spark.maths.pooling import Pool, distinct_questions
from analogies_spark.maths.scale import unrelated_scale
from analogies_spark.maths.word_sets import set_id
from analogies_spark.tables.snapshot import Snapshot

_PAIRS_AT_ONCE = 256
_NUMBERS = ("paraphrase_error", "paraphrase_low", "paraphrase_high", "tokens_needed")
_DEPENDENCE = ("sigma_error", "sigma_low", "sigma_high", "tau_low", "tau_high")


class Estimator:
    """Holds φ and the scale R of one run."""

    def __init__(self, tables: Snapshot, margin: float, tokens: int) -> None:
        self._tables, self.margin, self.tokens = tables, margin, tokens

    @cached_property
    def phi(self) -> np.ndarray:
        tables = self._tables
        return context_features(
            tables.vectors_of(tables.block) - tables.model["mean"], tables.p_word[tables.block]
        )

    @cached_property
    def scale(self) -> float:
        """R, from the reference sets that `count` stores beside any chosen ones."""
        ids = np.array(sorted(map(set_id, self._tables.reference_sets)), np.int64)
        return unrelated_scale(self.sums(self._tables.fold_counts(ids))) if len(ids) else np.nan

    def sums(self, by_fold: csr_array) -> FoldSums:
        return fold_sums(by_fold[:, self._tables.block], self.phi)

    def paraphrase(self, left: FoldSums, right: FoldSums) -> Estimates:
        return paraphrase_estimates(left, right, self.scale, self.margin, tokens=self.tokens)

    def departures(self, sums: FoldSums, word_pmi: csr_array, members: np.ndarray) -> FoldSums:
        """How far two-word sets are from conditional independence. `members` are rows of `word_pmi`."""
        p_context = self._tables.p_word[self._tables.block]
        rows, places = np.unique(members, return_inverse=True)
        induced = word_pmi[rows][:, self._tables.block]
        induced.data = np.exp(induced.data) * p_context[induced.indices]
        first, second = (induced[place] for place in places.reshape(-1, 2).T)
        return departures(sums, first, second, p_context, self.phi)


def as_columns(estimates: Estimates) -> dict[str, np.ndarray]:
    numbers = estimates.error, estimates.low, estimates.high, estimates.tokens_needed
    detectable = np.where(np.isnan(estimates.error), None, estimates.detectable)  # type: ignore[call-overload]
    return dict(zip(_NUMBERS, numbers, strict=True)) | {
        "detectable": detectable,
        "verdict": estimates.verdict,
    }


class Tally:
    """Gathers the estimates of one question set, chunk by chunk."""

    def __init__(
        self, estimator: Estimator, sets: np.ndarray, usable: np.ndarray, categories: Sequence[str]
    ) -> None:
        self._estimator = estimator
        numbers = {name: number for number, name in enumerate(dict.fromkeys(categories))}
        self._names, self._category = list(numbers), np.array([numbers[name] for name in categories])
        self._pools = [Pool() for _ in numbers]
        self._is_pooled = np.zeros(len(categories), bool)
        in_order = usable[np.argsort(self._category[usable], kind="stable")]
        for mine in np.split(in_order, np.flatnonzero(np.diff(self._category[in_order])) + 1):
            self._is_pooled[mine] = distinct_questions(sets[mine, 0], sets[mine, 1])
        self.columns: dict[str, np.ndarray] = {
            name: np.full(len(categories), np.nan) for name in _NUMBERS + _DEPENDENCE
        }
        self.columns |= {name: np.full(len(categories), None, object) for name in ("detectable", "verdict")}
        self.columns["verdict"][usable] = "too_little_evidence"

    def add(
        self,
        places: np.ndarray,
        word_pmi: csr_array,
        by_fold: csr_array,
        words: np.ndarray,
        sets: np.ndarray,
        tau: np.ndarray,
    ) -> None:
        """The arguments after `places` are those of `analogy_norms`, with the sets' counts by fold."""
        estimator, totals = self._estimator, by_fold.sum(axis=1).reshape(-1, FOLDS)
        seen = np.flatnonzero(~np.isnan(tau))
        bounds = tau_interval(tau[seen], totals[sets[seen, 0]], totals[sets[seen, 1]])
        self._fill(places[seen], tau_low=bounds.low, tau_high=bounds.high)
        for first in range(0, len(seen), _PAIRS_AT_ONCE):
            some = seen[first : first + _PAIRS_AT_ONCE]
            left, right = (
                estimator.sums(by_fold[(side[:, None] * FOLDS + np.arange(FOLDS)).ravel()])
                for side in sets[some].T
            )
            self._fill(places[some], **as_columns(estimator.paraphrase(left, right)))
            categories = np.where(self._is_pooled[places[some]], self._category[places[some]], -1)
            for category in np.unique(categories[categories >= 0]):
                mine = np.flatnonzero(categories == category)
                self._pools[category].add(left[mine], right[mine])
            if len(firm := np.flatnonzero(has_enough_folds(left.n) & has_enough_folds(right.n))):
                w = estimator.departures(left[firm], word_pmi, words[some[firm]][:, [2, 1]])
                w_star = estimator.departures(right[firm], word_pmi, words[some[firm]][:, [3, 0]])
                sigma = sigma_interval(w, w_star, estimator.scale)
                self._fill(
                    places[some[firm]], sigma_error=sigma.value, sigma_low=sigma.low, sigma_high=sigma.high
                )

    def _fill(self, places: np.ndarray, **columns: np.ndarray) -> None:
        for name, values in columns.items():
            self.columns[name][places] = values

    def relations(self) -> list[dict[str, Any]]:
        estimator, rows = self._estimator, []
        for name, pool in zip(self._names, self._pools, strict=True):
            scale = estimator.scale if pool.questions else np.nan
            columns = as_columns(pool.estimates(scale, estimator.margin, tokens=estimator.tokens))
            rows.append(
                {"category": name, "questions": pool.questions} | {k: v.item(0) for k, v in columns.items()}
            )
        return rows
