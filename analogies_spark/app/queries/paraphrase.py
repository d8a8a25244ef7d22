"""`paraphrase` and `neighbours`: the words that stand for a set, by distribution and by embedding."""

from typing import TYPE_CHECKING

import numpy as np

from analogies_spark.app.queries.columns import WordSet, set_columns, word_columns, word_sets
from analogies_spark.app.queries.comparison import Record, compare, for_each
from analogies_spark.app.queries.counts import Words
from analogies_spark.app.queries.nearest import best, centred, cosines, rank_of
from analogies_spark.app.queries.study import Study
from analogies_spark.maths.divergence import Entries, explicit_cosines, kl_divergence, kl_divergences
from analogies_spark.tables.schemas import PMI

if TYPE_CHECKING:
    from analogies_spark.app.queries.foreign import Foreign


def paraphrase(study: Study, words: Words, top: int, smoothing: float, foreign: "Foreign | None") -> Record:
    """D1: the best single words by each of §5.1's divergences, and those nearest to the embedding sum."""
    w = word_sets(study, [words])[words]
    if foreign:
        scores = foreign.cosines(foreign.w(words).sum(axis=0))
    else:
        scores = cosines(study, centred(study, words).sum(axis=0))
    found = {"embedding": best(study, scores, top, words)}
    if w.support:
        own, p = _kl_lambda(study, smoothing), study.tables.p_word
        column = set_columns(study, w, own).pmi
        kl = study.cache.remember(
            ("kl", tuple(sorted(words)), own), lambda: kl_divergences(column, _entries(study), p, own)
        )
        found |= {"kl": best(study, -kl[0], top, words), "kl_reverse": best(study, -kl[1], top, words)}
    candidates = list(dict.fromkeys(word for each in found.values() for word in each))
    sets = word_sets(study, [(word,) for word in candidates])

    def described(word: str) -> Record:
        ways = [way for way, each in found.items() if word in each]
        placed = {"word": word, "rank": rank_of(study, scores, word, words), "found_by": ways}
        return placed | _compared(study, w, sets[(word,)], smoothing, foreign)

    records = for_each(described, candidates)
    records.sort(key=lambda each: np.nan_to_num(each["paraphrase_high"], nan=np.inf))
    return {"set": words, "support": w.support, "best": found, "candidates": records}


def set_against_set(
    study: Study, words: Words, words_star: Words, smoothing: float, foreign: "Foreign | None"
) -> Record:
    """D2 and Theorem 2."""
    if foreign:
        foreign.w((*words, *words_star))  # raises for a word that it lacks
    sets = word_sets(study, [words, words_star])
    record = _compared(study, sets[words], sets[words_star], smoothing, foreign)
    return {"set": words, "support": sets[words].support, "best": {}, "candidates": [record]}


def neighbours(study: Study, word: str, top: int, explicit: bool) -> list[Record]:
    """By embedding, or by the whole column of PMI_λ (§5.4)."""
    if explicit:
        own = study.settings.smoothing
        (column,) = word_columns(study.tables.pmi_rows(study.ids([word])), own)
        scores = study.cache.remember(
            ("explicit", word), lambda: explicit_cosines(column, _entries(study), study.tables.p_word, own)
        )
    else:
        scores = cosines(study, centred(study, [word])[0])
    words = best(study, scores, top, [word])
    return [
        {"word": each, "cosine": scores[i], "count": study.tables.word_counts[i]}
        for each, i in zip(words, study.ids(words), strict=True)
    ]


def _compared(
    study: Study, w: WordSet, w_star: WordSet, smoothing: float, foreign: "Foreign | None"
) -> Record:
    record = compare(study, w, w_star, smoothing, foreign) | {"kl": None, "kl_reverse": None}
    if w.support and w_star.support:
        one, other = (set_columns(study, each, _kl_lambda(study, smoothing)).pmi for each in (w, w_star))
        p = study.tables.p_word
        record |= {"kl": kl_divergence(one, other, p), "kl_reverse": kl_divergence(other, one, p)}
    return record


def _kl_lambda(study: Study, smoothing: float) -> float:
    """Without smoothing, nearly every divergence is infinite."""
    return smoothing or study.settings.smoothing


def _entries(study: Study) -> Entries:
    for batch in study.tables.scan(PMI, ["word_id", "context_id", "pmi"]):
        words, contexts, pmi = (column.to_numpy() for column in batch.columns)
        yield words, contexts, pmi.astype(np.float32)  # enough to rank by, and its logarithms are quicker
