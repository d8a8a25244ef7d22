"""A run's questions, one by one and by category."""

import pyarrow as pa
import pyarrow.compute as pc

from analogies_spark.tables.schemas import ANALOGIES, RELATIONS, Table
from analogies_spark.tables.snapshot import Snapshot

VERDICTS = ("paraphrase", "different", "too_little_evidence")
_MEANS = ("sigma_error", "rho_norm", "abs_tau", "dependence_norm", "total_norm")
_CATEGORY = ["model", "question_set", "category"]


def evaluated(tables: Snapshot, table: Table) -> pa.Table:
    """A table of `evaluate`, with no rows if the run stopped before it."""
    return tables.read(table) if table.name in tables.versions else table.schema.empty_table()


def questions(tables: Snapshot) -> pa.Table:
    """The best supported first, since they are those with a verdict."""
    rows = evaluated(tables, ANALOGIES)
    least = pc.min_element_wise(rows["support"], rows["support_star"])
    order = [(name, "ascending") for name in ("model", "question_set", "question_id")]
    return rows.append_column("least_support", least).sort_by([("least_support", "descending"), *order])


def categories(tables: Snapshot, asked: pa.Table) -> pa.Table:
    """A row for each model and category, in the files' order, with the pooled estimate of `relations`.

    Error terms are averaged over the questions whose two sets both occur, so that they can be compared.
    """
    is_seen, is_ranked = asked["tau"].is_valid(), asked["rank"].is_valid()
    terms = asked.append_column("abs_tau", pc.abs(asked["tau"]))
    marks = {
        "coverage": is_ranked,
        "seen": is_seen,
        "accuracy": pc.equal(asked["rank"], 1),
        "accuracy_mul": pc.if_else(is_ranked, _is_answer(asked, "prediction_mul"), None),
    } | {name: pc.if_else(is_seen, terms[name], None) for name in _MEANS}
    verdicts = {name: pc.equal(asked["verdict"], name).fill_null(False) for name in VERDICTS}
    columns = {name: asked[name] for name in (*_CATEGORY, "question_id")} | marks | verdicts
    summaries = [(name, "mean") for name in marks] + [(name, "sum") for name in verdicts]
    rows = (
        pa.table(columns)
        .group_by(_CATEGORY)
        .aggregate([*summaries, ("question_id", "min"), ([], "count_all")])
    )
    rows = rows.rename_columns({f"{name}_{how}": name for name, how in summaries} | {"count_all": "asked"})
    pooled = evaluated(tables, RELATIONS).rename_columns({"questions": "pooled"})
    order = [(name, "ascending") for name in ("model", "question_set", "question_id_min")]
    return rows.join(pooled, ["question_set", "category"], join_type="left outer").sort_by(order)


def _is_answer(asked: pa.Table, column: str) -> pa.Array:
    owners = pc.list_parent_indices(asked["answers"])
    right = owners.filter(pc.equal(pc.list_flatten(asked["answers"]), asked[column].take(owners)))
    return pc.is_in(pa.array(range(len(asked)), pa.int64()), right.combine_chunks())
