"""The analogy that Figures 1 and 5 show."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from analogies_spark.app.pinned_run import PinnedRun
from analogies_spark.app.queries.columns import word_sets
from analogies_spark.app.queries.geometry import Geometry, analogy_geometry
from analogies_spark.app.queries.study import Study
from analogies_spark.maths.evidence import Estimates

_CLASSIC = ("man", "king", "woman", "queen")
_NEAR = 6


@dataclass(frozen=True)
class Example:
    geometry: Geometry
    estimates: Estimates  # of one pair of sets


def example(run: PinnedRun, words: Sequence[str], questions: pa.Table) -> Example | None:
    if not (words := words or _default(run, questions)):
        return None
    # The default run's id may since have been used again, by a run that has not finished.
    is_last_of_its_id = run.store.ledger.pinned(run.record.run_id) == run.record
    study = Study(run.store.location.root, run.record.run_id if is_last_of_its_id else None)
    a, a_star, b, *expected = words
    geometry = analogy_geometry(study, a, a_star, b, expected[0] if expected else None, _NEAR)
    a, a_star, b, b_star = geometry.words
    sets = word_sets(study, [(b, a_star), (b_star, a)])
    w, w_star = (study.estimator.sums(sets[each].by_fold) for each in ((b, a_star), (b_star, a)))
    return Example(geometry, study.estimator.paraphrase(w, w_star))


def _default(run: PinnedRun, questions: pa.Table) -> Sequence[str]:
    """The paper's analogy, else the best supported question."""
    ids, p_word = run.tables.word_ids, run.tables.p_word
    if all(word in ids and p_word[ids[word]] for word in _CLASSIC):
        return _CLASSIC
    answerable = questions.filter(pc.field("rank").is_valid() & pc.field("total_norm").is_valid())
    return [answerable[name][0].as_py() for name in ("a", "a_star", "b", "b_star")] if len(answerable) else ()
