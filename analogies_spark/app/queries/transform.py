"""`transform`: parameters W⁺ and W⁻ that take each x to its x* (D3 and D4)."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from analogies_spark.app.evaluation.estimates import as_columns
from analogies_spark.app.queries.columns import WordSet, set_columns, word_columns, word_sets
from analogies_spark.app.queries.comparison import Record, compare, norms, vectors_by_name
from analogies_spark.app.queries.counts import Words
from analogies_spark.app.queries.nearest import centred
from analogies_spark.app.queries.search import (
    CHOOSING,
    SHORTLIST,
    fold_sums_of,
    least_first,
    mean_contexts,
    upper_bounds,
    within,
)
from analogies_spark.app.queries.study import Study
from analogies_spark.maths.cosine import unit
from analogies_spark.maths.folds import FoldSums
from analogies_spark.maths.terms import error_terms
from analogies_spark.maths.transformation import analogy_terms, closest_pairs, common_offset
from analogies_spark.maths.word_sets import NO_WORD
from analogies_spark.tables.snapshot import by_frequency

Pairs = Sequence[Words]
Parameters = tuple[Words, Words]  # W⁺ and W⁻


def search_parameters(study: Study, pairs: Pairs, among: int, top: int) -> Record:
    """W⁺ and W⁻ of at most one word each, ranked by the pair that they transform least surely."""
    found = study.cache.remember(("parameters", tuple(pairs), among), lambda: _search(study, pairs, among))
    chosen = [((), ()), *_spelled(study, found[:top])]
    left, right = _sums(study, pairs, chosen)
    estimates = as_columns(study.estimator.paraphrase(within(left, ~CHOOSING), within(right, ~CHOOSING)))
    supports = study.counter.counts(_sets(pairs, chosen)).support.reshape(len(chosen), len(pairs), 2)
    words = list({word: None for each in (*pairs, *(a + b for a, b in chosen)) for word in each})
    w = dict(zip(words, centred(study, words), strict=True))
    offset = common_offset(np.array([w[x_star] - w[x] for x, x_star in pairs]))

    def described(number: int) -> Record:
        add, remove = chosen[number]
        step = sum((w[word] for word in add), 0 * offset) - sum(w[word] for word in remove)
        judged = [
            {"pair": pair, "support": supports[number, i, 0], "support_star": supports[number, i, 1]}
            | {
                name: values[number * len(pairs) + i]
                for name, values in estimates.items()
                if name != "tokens_needed"
            }
            for i, pair in enumerate(pairs)
        ]
        cosine = unit(step) @ unit(offset) if add or remove else None
        return {"add": add, "remove": remove, "offset_cosine": cosine, "pairs": judged}

    return {"without_parameters": described(0), "parameters": [described(n) for n in range(1, len(chosen))]}


def check_parameters(study: Study, pairs: Pairs, add: Words, remove: Words, smoothing: float) -> Record:
    """D4 and Corollary 3.1: do the parameters transform every pair? With Lemma 3 and equation 9."""
    wanted = [study.word_set(words) for words in _sets(pairs, [(add, remove)])]
    sets = word_sets(study, wanted)
    sides = [(sets[one], sets[other]) for one, other in zip(wanted[::2], wanted[1::2], strict=True)]
    offsets = np.array([w_star.w[0] - w.w[0] for w, w_star in sides])
    u, mean = common_offset(offsets), study.tables.model["mean"]
    step = (sides[0][0].w[1:] - mean).sum(axis=0) - (sides[0][1].w[1:] - mean).sum(axis=0)
    records = [
        {"pair": pair, "offset_cosine": unit(offset) @ unit(u), "offset_residual": np.linalg.norm(offset - u)}
        | compare(study, *side, smoothing)
        for pair, side, offset in zip(pairs, sides, offsets, strict=True)
    ]
    verdicts = {record["verdict"] for record in records}
    return {
        "add": add,
        "remove": remove,
        "verdict": next(
            each for each in ("different", "too_little_evidence", "paraphrase") if each in verdicts
        ),
        "pairs": records,
        "analogies": [
            {"words": (*pairs[0], *pair), "norms": _analogy_norms(study, sides[0], side, smoothing)}
            for pair, side in zip(pairs[1:], sides[1:], strict=True)
        ],
        "offset": {"vector": u, "norm": np.linalg.norm(u), "parameter_cosine": unit(step) @ unit(u)},
    }


def _analogy_norms(
    study: Study, a: tuple[WordSet, WordSet], b: tuple[WordSet, WordSet], smoothing: float
) -> Record:
    """Lemma 3 and Theorem 3. If a set is unseen, only the total exists."""
    with np.errstate(invalid="ignore"):
        if all(each.support for each in (*a, *b)):
            terms = (error_terms(*(set_columns(study, each, smoothing) for each in side)) for side in (a, b))
            vectors = vectors_by_name(analogy_terms(*terms))
        else:
            x, x_star, y, y_star = (word_columns(each.word_pmi[[0]], smoothing)[0] for each in (*a, *b))
            vectors = {"total": y_star - x_star + x - y}
    defined = (study.tables.p_word > 0) & np.isfinite(list(vectors.values())).all(axis=0)
    explicit = {name: vector[defined] for name, vector in vectors.items() if defined.any()}
    if smoothing != study.settings.smoothing:
        return {"pmi": norms(explicit), "projected": None}
    return {
        "pmi": norms(explicit),
        "projected": norms({name: study.project(v) for name, v in vectors.items()}),
    }


def _search(study: Study, pairs: Pairs, among: int) -> np.ndarray:
    """Rows of ids (W⁺, W⁻), best first. The pairs' own words, and W⁺ = W⁻, are trivial and left out."""
    own = study.ids(word for pair in pairs for word in pair)
    partners = np.append(NO_WORD, np.setdiff1d(by_frequency(study.tables.p_word)[:among], own))
    sides = []
    for anchors in zip(*pairs, strict=True):
        screened = [mean_contexts(study, anchor, partners) for anchor in anchors]
        ids = reduce(np.intersect1d, (seen for seen, _ in screened))
        sides.append((ids, np.hstack([means[np.searchsorted(seen, ids)] for seen, means in screened])))
    found = closest_pairs(*sides[0], *sides[1], SHORTLIST)
    if not len(found):
        return found
    bounds = upper_bounds(study, *_sums(study, pairs, _spelled(study, found)))
    found = found[least_first(bounds.reshape(len(found), len(pairs)).max(axis=1))]
    return found[np.sort(np.unique(found[:, 0], return_index=True)[1])]  # each W⁺ with its best W⁻


def _spelled(study: Study, rows: np.ndarray) -> list[Parameters]:
    def words(word_id: int) -> Words:
        return () if word_id == NO_WORD else tuple(study.spell([word_id]))

    return [(words(add), words(remove)) for add, remove in rows]


def _sets(pairs: Pairs, parameters: Sequence[Parameters]) -> list[Words]:
    """D3: {x} ∪ W⁺ and {x*} ∪ W⁻ in turn, for each choice of parameters and each pair."""
    return [
        words for add, remove in parameters for x, x_star in pairs for words in ((x, *add), (x_star, *remove))
    ]


def _sums(study: Study, pairs: Pairs, parameters: Sequence[Parameters]) -> tuple[FoldSums, FoldSums]:
    sums = fold_sums_of(study, _sets(pairs, parameters))
    return sums[::2], sums[1::2]
