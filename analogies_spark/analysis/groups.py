"""Groups of documents, chosen by their kept columns. `within.py` has a run as one group sees it."""

import difflib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analogies_spark.analysis.run import StoredRun
from analogies_spark.errors import AnalogiesError
from analogies_spark.evidence.folds import FOLDS
from analogies_spark.formats.conditions import COLUMNS_READ, Node, Values
from analogies_spark.formats.corpus.fields import ALWAYS_THERE
from analogies_spark.limits import MAX_GROUPS
from analogies_spark.tables.schemas import TOKENS

NO_GROUP = -1
_VALUES_SHOWN = 5
_VALUES_WEIGHED = 2_000


@dataclass(frozen=True)
class Group:
    """Plain data, which can be sent to executors. Blocks are rows of `tokens` or `token_ids`."""

    label: str  # the predicate as it was typed, a value, or a bin
    condition: Node
    place: float | None = None  # on the axis of a column of numbers: the value, or the middle of the bin

    def holds(self, blocks: pa.RecordBatch) -> np.ndarray:
        return Values(blocks).holds(self.condition)


class Size(NamedTuple):
    documents: int
    by_fold: np.ndarray  # tokens

    @property
    def tokens(self) -> int:
        return int(self.by_fold.sum())


def membership(groups: Sequence[Group], blocks: pa.RecordBatch) -> np.ndarray:
    """Each block's place in `groups`, which do not overlap, or NO_GROUP."""
    values, found = Values(blocks), np.full(len(blocks), NO_GROUP, np.int32)
    for number, group in enumerate(groups):
        found[values.holds(group.condition)] = number
    return found


def group_where(run: StoredRun, predicate: str, flag: str = "--where") -> Group:
    """It reads no table: `sizes` tells whether the group is empty."""
    from analogies_spark.formats.predicates import BadPredicate, read_predicate  # sqlglot is slow to import

    if not isinstance(predicate, str):
        raise AnalogiesError(f'{flag} must be text, such as "year < 1990".')
    try:
        return Group(predicate.strip(), read_predicate(predicate, lambda name: column_named(run, name)))
    except BadPredicate as fault:
        raise AnalogiesError(f"{flag} {predicate[:100]!r}: {fault}.") from fault


def sizes(run: StoredRun, groups: Sequence[Group]) -> list[Size]:
    """In one pass, which reads no text. It refuses an empty group, and groups that share a document."""
    key = "group sizes", *(group.condition for group in groups)
    found = run.cache.remember(key, lambda: _measured(run, groups))
    return [Size(int(row[0]), row[1:]) for row in found]


def groups_by(
    run: StoredRun, column: str, bins: float | Sequence[float] | None = None, among: Group | None = None
) -> list[Group]:
    """A group for each value or bin that has documents, in order; only of those in `among`, if it is given.

    `bins` is their width, or their edges. A bin holds its lower edge, and the last holds its upper one too.
    """
    if among:
        sizes(run, [among])
    text = column_named(run, column)
    number = Node.of("as_number", text)
    if bins is None:
        groups = _by_value(distinct_values(run, column, among), text, number)
    elif len(edges := np.ravel(bins).astype(float).tolist()) == 1 and 0 < edges[0] < math.inf:
        groups = _by_width(run, number, edges[0], among)
    elif 1 < len(edges) <= MAX_GROUPS + 1 and np.isfinite(edges).all() and (np.diff(edges) > 0).all():
        groups = _by_edges(number, edges)
    else:
        raise AnalogiesError(f"--bins takes one width above 0, or 2 to {MAX_GROUPS + 1} rising edges.")
    if among:
        groups = [Group(g.label, Node.of("all", among.condition, g.condition), g.place) for g in groups]
    found = {each for blocks in _blocks(run) for each in np.unique(membership(groups, blocks)).tolist()}
    if not (filled := [group for place, group in enumerate(groups) if place in found]):
        raise AnalogiesError(
            f"{run.location}: no document falls in a group by {column!r} ({_described(run, text)}); "
            "check --by and --bins."
        )
    return filled


def distinct_values(run: StoredRun, column: str, among: Group | None = None) -> list[str]:
    """As they are stored, in the order of text. Over MAX_GROUPS are refused."""
    return _distinct(run, column_named(run, column), among, f"{column!r} has", "values; put them in --bins")


def _by_value(values: list[str], text: Node, number: Node) -> list[Group]:
    """`7` and `7.0` are one group, if all values are numbers."""
    as_numbers = Node.of("as_number", Node.of("own", "value"))
    numbers = Values(pa.record_batch({"value": pa.array(values, pa.string())})).of(as_numbers).to_pylist()
    if None in numbers or any(abs(each) >= 2**53 for each in numbers):
        return [Group(value, Node.of("among", text, value)) for value in values]
    labels = dict(zip(numbers[::-1], values[::-1], strict=True))
    return [Group(labels[each], Node.of("among", number, each), each) for each in sorted(labels)]


def _by_width(run: StoredRun, number: Node, width: float, among: Group | None) -> list[Group]:
    binned = Node.of("bin", number, width)
    steps = _distinct(run, binned, among, "that makes", "bins; widen --bins")
    fraction = Node.of("not_equal", number, Node.of("floor", number))
    is_whole = width.is_integer() and not any(Values(blocks).holds(fraction).any() for blocks in _blocks(run))
    ends = ((step, step * width, (step + 1) * width - is_whole) for step in steps)
    return [
        Group(_span(low, high), Node.of("among", binned, step), (low + high) / 2) for step, low, high in ends
    ]


def _by_edges(number: Node, edges: list[float]) -> list[Group]:
    groups = []
    for low, high in pairwise(edges):
        is_last = high == edges[-1]
        above = Node.of("greater_equal", number, Node.of("constant", low))
        below = Node.of("less_equal" if is_last else "less", number, Node.of("constant", high))
        label = _span(low, high) if is_last else f"{low:.12g} to under {high:.12g}"
        groups.append(Group(label, Node.of("all", above, below), (low + high) / 2))
    return groups


def _span(low: float, high: float) -> str:
    return f"{low:.12g}" if low == high else f"{low:.12g} to {high:.12g}"


def _distinct(run: StoredRun, node: Node, among: Group | None, subject: str, remedy: str) -> list:
    found = set()
    for blocks in _blocks(run):
        values = Values(blocks).of(node)
        found |= set(
            (values.filter(among.holds(blocks)) if among else values).drop_null().unique().to_pylist()
        )
        if len(found) > MAX_GROUPS:
            raise AnalogiesError(f"{run.location}: {subject} over {MAX_GROUPS} {remedy}.")
    return sorted(found)


def column_named(run: StoredRun, name: str) -> Node:
    """A kept column hides `batch` or `source` if it has that name."""
    columns = {each: Node.of("own", each) for each in ALWAYS_THERE}
    columns |= {each.casefold(): Node.of("kept", each) for each in run.tokenized.columns}
    if name.casefold() in columns:
        return columns[name.casefold()]
    names = [each.parts[0] for each in columns.values()]
    remedy = "put text in 'quotes', or keep the column with `run --keep-columns`."
    if close := difflib.get_close_matches(name[:100].casefold(), names, 1):
        remedy = f"did you mean {close[0]!r}?"
    raise AnalogiesError(
        f"{run.location}: there is no column {name[:100]!r} (it has {', '.join(map(repr, names))}); {remedy}"
    )


def _blocks(run: StoredRun) -> Iterator[pa.RecordBatch]:
    for blocks in run.scan(TOKENS, [*COLUMNS_READ, "block_id", "fold", "length"]):
        yield blocks.filter(pc.greater(blocks["length"], 0))


def _measured(run: StoredRun, groups: Sequence[Group]) -> np.ndarray:
    found = np.zeros((len(groups), 1 + FOLDS), np.int64)
    for blocks in _blocks(run):
        values, owners = Values(blocks), np.full(len(blocks), NO_GROUP)
        ids, folds, lengths = (blocks[name].to_numpy() for name in ("block_id", "fold", "length"))
        for number, group in enumerate(groups):
            rows = np.flatnonzero(values.holds(group.condition))
            if len(shared := rows[owners[rows] != NO_GROUP]):
                raise _overlap(run, groups[owners[shared[0]]], group, blocks[shared[0] : shared[0] + 1])
            owners[rows] = number
            found[number, 0] += np.count_nonzero(ids[rows] == 0)
            found[number, 1:] += np.bincount(folds[rows], lengths[rows], FOLDS).astype(np.int64)
    for group, row in zip(groups, found, strict=True):
        if not row.any():
            wanted = _texts_in(group)
            described = (_described(run, column, wanted) for column in _columns_in(group))
            held = "; ".join(described) or "it is never true"
            raise AnalogiesError(
                f"{run.location}: the group {group.label[:100]!r} is empty, as no document matches "
                f"({held}); change the predicate."
            )
    return found


def _overlap(run: StoredRun, one: Group, other: Group, block: pa.RecordBatch) -> AnalogiesError:
    values = ((each.parts[0], Values(block).of(each)[0].as_py()) for each in _columns_in(one, other))
    shared = " and ".join(f"{name} {value[:60]!r}" if value else f"no {name}" for name, value in values)
    return AnalogiesError(
        f"{run.location}: the groups {one.label[:100]!r} and {other.label[:100]!r} overlap, "
        f"as both hold a document{' with ' * bool(shared)}{shared}; make one exclude the other."
    )


def _columns_in(*groups: Group) -> list[Node]:
    nodes = (node for group in groups for node in group.condition.walk())
    return list(dict.fromkeys(node for node in nodes if node.kind in ("kept", "own")))


def _texts_in(group: Group) -> list[str]:
    nodes = (node for node in group.condition.walk() if node.kind in ("constant", "among", "like"))
    return [part for node in nodes for part in node.parts if isinstance(part, str)]


def _described(run: StoredRun, column: Node, wanted: Sequence[str] = ()) -> str:
    """What a column holds, for a message. The values most like those `wanted` come first."""

    def likeness(text: str) -> float:
        pairs = ((text[-60:].lower(), each[-60:].lower()) for each in wanted[:_VALUES_SHOWN])
        return max((difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs), default=0)

    found: dict[str, None] = {}
    ends: list[float] = []
    for values in map(Values, _blocks(run)):
        numbers = values.of(Node.of("as_number", column))
        if len(found) < _VALUES_WEIGHED:
            others = values.of(column).filter(numbers.is_null()).drop_null().unique()
            found |= dict.fromkeys(others[:_VALUES_WEIGHED].to_pylist())
        ends += [end for end in pc.min_max(numbers).as_py().values() if end is not None]
    texts = sorted(found, key=likeness, reverse=True)[:_VALUES_SHOWN]
    held = [f"runs from {min(ends):.12g} to {max(ends):.12g}"] if ends else []
    held += [f"holds text such as {', '.join(repr(text[-60:]) for text in texts)}"] if texts else []
    return f"{column.parts[0]} {' and '.join(held) or 'has no values'}"
