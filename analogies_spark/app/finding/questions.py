"""The questions of a run whose two sets occur often enough to be compared."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analogies_spark.app.queries.study import Study
from analogies_spark.errors import AnalogiesError
from analogies_spark.tables.schemas import ANALOGIES, OWN_MODEL

MIN_SUPPORT = 10


def question_set(study: Study, name: str | None) -> pa.Table:
    """The rows of `analogies` for the named set, or the only one, with `least_support` added."""
    tables = study.tables
    names = sorted(tables.read(ANALOGIES, ["question_set"])["question_set"].unique().to_pylist())
    listed = ", ".join(map(repr, names))
    if not names:
        raise AnalogiesError(f"{tables.location}: this run has no questions; run again with --questions.")
    if name is None and len(names) > 1:
        raise AnalogiesError(f"{tables.location}: this run has {listed}; choose one with --question-set.")
    if name is not None and name not in names:
        raise AnalogiesError(
            f"{tables.location}: this run has no question set {name!r}; choose from {listed}."
        )
    rows = tables.read(ANALOGIES, model=[OWN_MODEL], question_set=[name or names[0]])
    least = pc.min_element_wise(rows["support"], rows["support_star"])
    return rows.append_column("least_support", least).sort_by("question_id")


def well_supported(asked: pa.Table) -> pa.Table:
    is_measured = (pc.field("status") == "ok") & pc.field("paraphrase_error").is_valid()
    is_trivial = pc.field("a") == pc.field("a_star")
    return asked.filter(is_measured & ~is_trivial & (pc.field("least_support") >= MIN_SUPPORT))


def word_ids(study: Study, questions: pa.Table) -> np.ndarray:
    """A row of a, a*, b, b* for each question."""
    return np.column_stack(
        [study.ids(questions[name].to_pylist()) for name in ("a", "a_star", "b", "b_star")]
    )
