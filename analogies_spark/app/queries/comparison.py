"""Everything that Theorem 2 says about two word sets W and W*, as a record."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from analogies_spark.app.evaluation.estimates import as_columns
from analogies_spark.app.queries.columns import WordSet, set_columns, word_columns
from analogies_spark.app.queries.search import within
from analogies_spark.app.queries.study import Study
from analogies_spark.maths.cosine import unit
from analogies_spark.maths.dependence import Interval, departures, sigma_interval, tau_interval
from analogies_spark.maths.elementwise import clearly_different, induced, well_observed
from analogies_spark.maths.false_positives import cancelled_share, false_positive, null_share
from analogies_spark.maths.folds import FoldSums
from analogies_spark.maths.terms import ErrorTerms, SetColumns, conditional_independence_error, error_terms
from analogies_spark.maths.threads import usable_cores

if TYPE_CHECKING:
    from analogies_spark.app.queries.foreign import Foreign

Record = dict[str, Any]
TERMS = ("rho", "sigma", "tau", "dependence", "total")
_CARRIERS = 6
_MOST_THREADS = 4  # Each holds a few dozen vectors over all contexts.
_NEED_BOTH_SETS = (
    *("sigma_error", "sigma_low", "sigma_high", "tau", "tau_low", "tau_high"),
    *("each_set", "cancelled_share", "largest_rho", "false_positive"),
)


def compare(
    study: Study,
    w: WordSet,
    w_star: WordSet,
    smoothing: float,
    foreign: "Foreign | None" = None,
    folds: np.ndarray | None = None,
) -> Record:
    """docs/asking.md describes each field. If a set is unseen, only the total exists.

    `folds` marks those from which the paraphrase error may be estimated, if not from all.
    """
    sums = [study.estimator.sums(each.by_fold) for each in (w, w_star)]
    record: Record = {
        "set": w.words,
        "set_star": w_star.words,
        "support": w.support,
        "support_star": w_star.support,
    }
    judged = sums if folds is None else [within(each, folds) for each in sums]
    record |= {name: values[0] for name, values in as_columns(study.estimator.paraphrase(*judged)).items()}
    record |= dict.fromkeys(_NEED_BOTH_SETS) | {"well_observed": 0}
    mean = study.tables.model["mean"]
    record["cosine"] = unit((w.w - mean).sum(axis=0)) @ unit((w_star.w - mean).sum(axis=0))

    is_seen = bool(w.support and w_star.support)
    with np.errstate(invalid="ignore"):  # At λ = 0, a count of zero leaves a term undefined.
        own, own_star = (word_columns(each.word_pmi, smoothing) for each in (w, w_star))
        vectors = {"total": own_star.sum(axis=0) - own.sum(axis=0)}
        if is_seen:
            columns = set_columns(study, w, smoothing), set_columns(study, w_star, smoothing)
            vectors = vectors_by_name(terms := error_terms(*columns))
    defined = (study.tables.p_word > 0) & np.isfinite(list(vectors.values())).all(axis=0)
    record["context_share"] = defined.sum() / np.count_nonzero(study.tables.p_word)
    explicit = {name: vector[defined] for name, vector in vectors.items()} if defined.any() else {}
    record["norms"] = {"pmi": norms(explicit), "well_observed": None, "projected": None, "foreign": None}
    # The total needs no set counts, so the words' own distributions say where it matters.
    weight = np.exp(np.vstack([own, own_star])).mean(axis=0) * study.tables.p_word
    record["carriers"] = {
        "rho": [],
        "sigma": [],
        "total": _carriers(study, vectors["total"], weight * defined),
    }

    record["null_share"] = np.nan
    if smoothing == study.settings.smoothing:
        projected = dict(zip(vectors, study.project(np.array(list(vectors.values()))), strict=True))
        record["norms"]["projected"] = norms(projected)
        record["null_share"] = null_share(explicit["total"], projected["total"], study.inverse_gram)
        if foreign and (mapped := foreign.terms(w.words, w_star.words, projected)):
            record["norms"]["foreign"] = dict.fromkeys(TERMS) | mapped
    if is_seen:
        record |= _dependence_estimates(study, (w, w_star), sums, columns)
        _add_elementwise(record, study, (w, w_star), columns, terms, defined)
    return record


def vectors_by_name(terms: ErrorTerms) -> dict[str, np.ndarray]:
    return {name: np.broadcast_to(getattr(terms, name), terms.rho.shape) for name in TERMS}


def for_each(describe: Callable[[str], Record], words: list[str]) -> list[Record]:
    """The first word goes alone and loads what all need. The others share the cores."""
    first = [describe(word) for word in words[:1]]
    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
        return first + list(pool.map(describe, words[1:]))


def _at(terms: ErrorTerms, contexts: np.ndarray) -> ErrorTerms:
    return ErrorTerms(terms.rho[contexts], terms.sigma[contexts], terms.tau)


def norms(vectors: dict[str, np.ndarray]) -> Record:
    return {name: np.linalg.norm(vectors[name]) if name in vectors else None for name in TERMS}


def _carriers(
    study: Study, term: np.ndarray, weight: np.ndarray, firm: np.ndarray | None = None
) -> list[Record]:
    """The contexts that add most to Σ weight · term². Those that are `firm`, or well observed, come first."""
    among = np.flatnonzero((weight > 0) & (np.abs(term) > 1e-9))
    doubtful = np.zeros(len(among), bool) if firm is None else ~firm[among]
    top = among[np.lexsort((-weight[among] * term[among] ** 2, doubtful))[:_CARRIERS]]
    return [
        {"context": word, "value": term[i]} | ({} if firm is None else {"well_observed": firm[i]})
        for word, i in zip(study.spell(top), top, strict=True)
    ]


def _add_elementwise(
    record: Record,
    study: Study,
    sets: tuple[WordSet, WordSet],
    columns: tuple[SetColumns, SetColumns],
    terms: ErrorTerms,
    defined: np.ndarray,
) -> None:
    """What can be said context by context, where the sets were seen often enough."""
    one, other = (induced(each.by_fold) for each in sets)
    firm, clear = well_observed(one, other) & defined, clearly_different(one, other) & defined
    clear_terms = _at(terms, clear)
    if record["norms"]["projected"]:
        is_different = record["verdict"] == "different"
        record["false_positive"] = false_positive(
            record["cosine"], is_different, clear_terms, record["null_share"]
        )
    for name in ("rho", "sigma"):
        record["carriers"][name] = _carriers(study, getattr(terms, name), (one.p + other.p) * defined, firm)
    if not firm.any():
        return
    record["well_observed"] = firm.sum()
    record["norms"]["well_observed"] = norms(vectors_by_name(_at(terms, firm)))
    largest = np.flatnonzero(firm)[np.abs(terms.rho[firm]).argmax()]
    record["largest_rho"] = {
        "context": study.spell([largest])[0],
        "value": terms.rho[largest],
        "is_clear": clear[largest],
    }
    with np.errstate(invalid="ignore"):
        dependence = (conditional_independence_error(each)[firm] - each.tau for each in columns)
        record["cancelled_share"] = cancelled_share(*dependence)


def _dependence_estimates(
    study: Study, sets: tuple[WordSet, WordSet], sums: list[FoldSums], columns: tuple[SetColumns, SetColumns]
) -> Record:
    """σ and τ with intervals: of each set, and of their difference. One word has neither."""
    exact = study.fold_sizes[None]  # Counts in proportion to the text add no noise.
    totals = [each.by_fold.sum(axis=1)[None] if len(each.words) > 1 else exact for each in sets]
    away = [_departure(study, each, own) for each, own in zip(sets, sums, strict=True)]

    def described(tau: float, n: np.ndarray, m: np.ndarray, *sides: FoldSums | None) -> Record:
        left, right, *_ = *(side for side in sides if side is not None), None, None
        sigma = (
            Interval(*np.zeros((4, 1)))
            if left is None
            else sigma_interval(left, right, study.estimator.scale)
        )
        bounds = tau_interval(np.array([tau]), n, m)
        record = {"sigma_error": sigma.value[0], "sigma_low": sigma.low[0], "sigma_high": sigma.high[0]}
        return record | {"tau": tau, "tau_low": bounds.low[0], "tau_high": bounds.high[0]}

    each_set = [described(columns[i].tau, totals[i], exact, away[i]) for i in (0, 1)]
    return described(columns[0].tau - columns[1].tau, totals[0], totals[1], *away) | {"each_set": each_set}


def _departure(study: Study, each: WordSet, sums: FoldSums) -> FoldSums | None:
    if len(each.words) == 1:
        return None
    block = study.tables.block
    p = study.tables.p_word[block]
    *others, last = np.exp(word_columns(each.word_pmi, 0)[:, block])
    first, second = (csr_array((ratio * p)[None]) for ratio in (reduce(np.multiply, others), last))
    return departures(sums, first, second, p, study.estimator.phi)
