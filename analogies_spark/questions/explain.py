"""`explain`: an analogy's answer, how sure it is, the contexts behind it, and Corollaries 3.2 to 3.4."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from analogies_spark.analysis.answering import answers_of
from analogies_spark.analysis.comparison import Comparison
from analogies_spark.analysis.leads import LEADS, contenders, leads
from analogies_spark.analysis.models import Model, StoredModel
from analogies_spark.analysis.reasons import shared_changes, votes
from analogies_spark.analysis.run import Words
from analogies_spark.analysis.word_parts import word_parts
from analogies_spark.embedding.ranking import Answers
from analogies_spark.questions.asking import Asking, Record
from analogies_spark.questions.describing import describe
from analogies_spark.questions.search import CHOOSING, completions
from analogies_spark.threads import in_order

_ROUNDING = 1e-3


def explain(asking: Asking, words: Words, top: int, search: bool) -> Record:
    """`words` are a, a*, b and perhaps b*. Only a search reads the tokens for other candidates than b*."""
    with ThreadPoolExecutor(1) as pool, threadpool_limits(1, "blas"):
        pool.submit(asking.own.load_maps)  # If it fails, so will the first use of a map.
        return _explained(asking, words, top, search)


def _explained(asking: Asking, words: Words, top: int, search: bool) -> Record:
    run, model, given, expected = asking.run, asking.model, words[:3], words[3:]
    a, a_star, b = given
    model.w(run.ids(words))  # raises for a word that it lacks
    scores = model.analogy_cosines(run.ids(given))
    nearest = model.best(scores, top, given)
    found = {"expected": list(expected)}
    if search or not expected:
        found |= {"3CosAdd": nearest, "paraphrase_error": completions(run, (b, a_star), a, given)[:top]}
    candidates = list(dict.fromkeys(word for each in found.values() for word in each))
    pairs = [((b, a_star), (word, a)) for word in candidates]

    # Each is taken in turn for the right answer, as `evaluate` would take it.
    competes = [word not in given and model.knows[run.word_ids[word]] for word in (*candidates, *nearest)]
    asked = [
        run.ids((*given, word))[: 3 + ok].tolist()
        for word, ok in zip(candidates + nearest, competes, strict=True)
    ]
    answers = answers_of(model, asked, _can_matter(model, scores, given, candidates + nearest))
    ranks = {
        word: rank for word, rank, ok in zip(candidates + nearest, answers.rank, competes, strict=True) if ok
    }
    own = Answers(*np.array(answers)[:, : len(candidates)])
    questions = np.tile(run.ids(given), (len(candidates), 1))
    if isinstance(model, StoredModel) and not model.lacks_parts and len(ids := contenders(questions, own)):
        word_parts(model, ids, beside=[each for pair in pairs for each in pair])  # One pass counts both.
    compared, standings = Comparison.of(run, pairs), leads(model, questions, own)

    def placed(word: str) -> Record:
        return {"word": word, "rank": ranks.get(word), "score": scores[run.word_ids[word]]}

    def explained(number: int) -> Record:
        ways = [way for way, each in found.items() if candidates[number] in each]
        held_out = ways == ["paraphrase_error"]
        record = placed(candidates[number]) | {name: values[number] for name, values in standings.items()}
        record |= {"found_by": ways, "held_out": held_out}
        return record | describe(asking, compared[number], ~CHOOSING if held_out else None)

    records = list(in_order(explained, range(len(candidates))))
    first = {name: records[0][name] if records else None for name in LEADS}
    return {
        "question": given,
        **first,
        **_reasons(asking, (*given, *candidates[:1]), first["rival"]),
        "nearest": [placed(word) for word in nearest],
        "candidates": records,
    }


def _can_matter(model: Model, scores: np.ndarray, given: Words, words: list[str]) -> np.ndarray:
    """Marks those that may rank above one of the words, or be its rival."""
    least = np.nanmin(scores[model.run.ids([*words, *model.best(scores, 2, given)])], initial=np.inf)
    return scores >= least - _ROUNDING


def _reasons(asking: Asking, words: Words, rival: str | None) -> Record:
    run, model = asking.run, asking.model
    ids = run.ids((*words, rival) if rival else words)
    found: Record = {"counts": dict(zip(run.spell(ids), run.word_counts[ids], strict=True))}
    found |= {"votes": None, "changes": None, "no_intervals": model.lacks_parts}
    if rival and isinstance(model, StoredModel) and not model.lacks_parts:
        found |= {"votes": next(votes(model, ids[None])), "changes": shared_changes(model, ids[:4])}
    return found
