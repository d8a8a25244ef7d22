"""`explain`: Corollaries 3.2 to 3.4 for one analogy."""

from typing import TYPE_CHECKING

import numpy as np

from analogies_spark.app.queries.columns import word_sets
from analogies_spark.app.queries.comparison import Record, compare, for_each
from analogies_spark.app.queries.counts import Words
from analogies_spark.app.queries.nearest import analogy_cosines, best, rank_of
from analogies_spark.app.queries.search import CHOOSING, completions
from analogies_spark.app.queries.study import Study
from analogies_spark.maths.cosine import unit

if TYPE_CHECKING:
    from analogies_spark.app.queries.foreign import Foreign


def explain(
    study: Study, words: Words, top: int, search: bool, smoothing: float, foreign: "Foreign | None"
) -> Record:
    """`words` are a, a*, b and perhaps b*. Only a search reads the tokens for other candidates than b*."""
    given, expected = words[:3], words[3:]
    a, a_star, b = given
    if foreign:
        scores = foreign.cosines(np.array([-1, 1, 1], np.float32) @ unit(foreign.w(words)[:3]))
    else:
        scores = analogy_cosines(study, *given)
    nearest = best(study, scores, top, given)
    found = {"expected": list(expected)}
    if search or not expected:
        found |= {"3CosAdd": nearest, "paraphrase_error": completions(study, (b, a_star), a, given)[:top]}
    candidates = list(dict.fromkeys(word for each in found.values() for word in each))
    sets = word_sets(study, [(b, a_star), *((word, a) for word in candidates)])

    def placed(word: str) -> Record:
        score = scores[study.tables.word_ids[word]]
        return {"word": word, "rank": rank_of(study, scores, word, given), "score": score}

    def explained(word: str) -> Record:
        ways, sides = [way for way, each in found.items() if word in each], (sets[b, a_star], sets[word, a])
        held_out = ways == ["paraphrase_error"]
        record = compare(study, *sides, smoothing, foreign, ~CHOOSING if held_out else None)
        return placed(word) | {"found_by": ways, "held_out": held_out} | record

    return {
        "question": given,
        "nearest": [placed(word) for word in nearest],
        "candidates": for_each(explained, candidates),
    }
