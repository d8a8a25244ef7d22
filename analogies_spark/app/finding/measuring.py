"""Every term of "a is to a* as b is to x", measured alike whether x is right or wrong."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from analogies_spark.app.evaluation.error_terms import set_pmi
from analogies_spark.app.queries.study import Study
from analogies_spark.maths.cancellation import dependence_terms, independent_shares, net_and_apart
from analogies_spark.maths.dependence import sigma_interval
from analogies_spark.maths.folds import FOLDS
from analogies_spark.maths.pmi import independence_error, pointwise
from analogies_spark.maths.term_norms import analogy_norms
from analogies_spark.maths.word_sets import NO_WORD
from analogies_spark.tables.snapshot import by_frequency

SMOOTHINGS = (0.1, 0.5, 0.9)
FREQUENT_CONTEXTS = 1_000
_QUESTIONS_AT_ONCE = 64

Measures = dict[str, np.ndarray]


def measure(study: Study, words: np.ndarray, answers: np.ndarray, random: np.random.Generator) -> Measures:
    """Arrays of questions × answers, NaN where an answer is NO_WORD or its set is unseen.

    A dependence term has a last axis of two, as `net_and_apart` gives it.
    """
    question, column = np.nonzero(answers != NO_WORD)
    analogies = np.column_stack([words[question, :3], answers[question, column]])
    members, sets = np.unique(np.sort(analogies[:, [2, 1, 3, 0]].reshape(-1, 2)), axis=0, return_inverse=True)
    sets, ids = sets.reshape(-1, 2), np.unique(members)
    counts = study.counter.counts([study.spell(pair) for pair in members])
    word_pmi, is_seen = study.tables.pmi_rows(ids), counts.support[sets].all(axis=1)

    measures: Measures = {}
    for chunk in np.unique(question[is_seen] // _QUESTIONS_AT_ONCE):
        some = np.flatnonzero(is_seen & (question // _QUESTIONS_AT_ONCE == chunk))
        own, sides = np.unique(sets[some], return_inverse=True)
        by_fold = counts.by_fold[(own[:, None] * FOLDS + np.arange(FOLDS)).ravel()]
        batch = _Batch(study, by_fold, members[own], ids, word_pmi, sides.reshape(-1, 2))
        found = ("support", counts.support[sets[some, 1]]), ("raw", batch.rho_norm(analogies[some]))
        for name, values in (*found, *batch.corrected(), *batch.smoothed(random)):
            if name not in measures:
                measures[name] = np.full(answers.shape + values.shape[1:], np.nan)
            measures[name][question[some], column[some]] = values
    return measures


class _Batch:
    """Some seen sets of two words, and for each analogy the places of its W and W* among them."""

    def __init__(
        self,
        study: Study,
        by_fold: csr_array,
        members: np.ndarray,
        ids: np.ndarray,
        word_pmi: csr_array,
        sides: np.ndarray,
    ) -> None:
        self._study, self._by_fold, self._sides, self._p = study, by_fold, sides, study.tables.p_word
        self._ids = np.unique(members)
        self._word_pmi = word_pmi[np.searchsorted(ids, self._ids)]
        self._members = np.searchsorted(self._ids, members)
        self._set_pmi = set_pmi(by_fold, self._p)
        totals = by_fold.sum(axis=1).reshape(-1, FOLDS).sum(axis=1)
        self._tau = independence_error(totals / study.tables.z[2], self._p[members])

    def rho_norm(self, analogies: np.ndarray) -> np.ndarray:
        rows, tau = np.searchsorted(self._ids, analogies), self._tau[self._sides] @ [1, -1]
        smoothing, contexts = self._study.settings.error_lambda, int(np.count_nonzero(self._p))
        return analogy_norms(
            self._word_pmi, self._set_pmi, rows, self._sides, tau, smoothing, contexts
        ).rho_norm

    def corrected(self) -> Iterator[tuple[str, np.ndarray]]:
        """The terms that no smoothing enters."""
        estimator, (w, w_star) = self._study.estimator, self._sides.T
        sums = estimator.sums(self._by_fold)
        yield "corrected", estimator.paraphrase(sums[w], sums[w_star]).error
        away = estimator.departures(sums, self._word_pmi, self._members)
        net = sigma_interval(away[w], away[w_star], estimator.scale).value
        each = sigma_interval(away, None, estimator.scale).value
        yield "sigma", np.column_stack([net, each[w] + each[w_star]])
        yield "tau", net_and_apart(self._tau[w, None], self._tau[w_star, None])

    def smoothed(self, random: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
        """σ − τ·1 at each λ, as counted and as drawn for words that are independent given the context.

        Only frequent contexts count: in one that no word has met, the terms cancel by construction.
        """
        contexts = by_frequency(self._p)[:FREQUENT_CONTEXTS]
        words = _dense(self._word_pmi, contexts)[self._members.T]
        pmis = {"observed": _dense(self._set_pmi, contexts), "independent": self._drawn(contexts, random)}
        for name, pmi in pmis.items():
            for smoothing in SMOOTHINGS:
                terms = dependence_terms(pmi, words[0], words[1], smoothing)
                yield f"{name} {smoothing}", net_and_apart(*terms[self._sides.T])

    def _drawn(self, contexts: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """PMI(W, c) from p(c | w₁) p(c | w₂) / p(c), with a draw for each (fold, context) that W has met."""
        ratios = self._word_pmi.copy()
        ratios.data = np.exp(ratios.data)
        both = ratios[self._members[:, 0]].multiply(ratios[self._members[:, 1]])
        expected = both[:, contexts].toarray() * self._p[contexts] / (both @ self._p)[:, None]
        shares = independent_shares(expected, np.diff(self._by_fold.indptr[::FOLDS]), random)
        return pointwise(shares, 1, self._p[contexts])


def _dense(pmi: csr_array, contexts: np.ndarray) -> np.ndarray:
    entries = pmi[:, contexts].tocoo()
    dense = np.full(entries.shape, -np.inf)
    dense[entries.coords] = entries.data
    return dense
