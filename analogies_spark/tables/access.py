"""What the driver needs of a location's tables, however it reaches them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, Protocol

import pyarrow as pa

from analogies_spark.tables.schemas import Table

# Rows in which each named column has one of the given values. A `range` is tested by its ends.
Where = Mapping[str, Collection[Any]]

# Other people's housekeeping, such as Databricks' automatic compaction, changes no row.
HARMLESS_OPERATIONS = frozenset(
    {"OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "COMPUTE STATS"}
)


class Access(Protocol):
    def version(self, table: Table) -> int | None:
        """The newest version, or None if there is no such table."""

    def operations_after(self, table: Table, version: int) -> list[str]:
        """The names of Delta's operations since a version."""

    def rows(self, table: Table, version: int) -> int: ...

    def scan(
        self, table: Table, version: int, columns: Sequence[str], where: Where
    ) -> Iterator[pa.RecordBatch]:
        """Stream some columns, in no particular order of rows."""

    def write(self, table: Table, rows: pa.Table, replacing: Where | None) -> None:
        """Put rows in place of those that match: of all for an empty `Where`, of none for None."""

    def restore(self, table: Table, version: int) -> None: ...

    def vacuum(self, table: Table, keep_versions: Collection[int], keep_hours: int) -> None:
        """Delete files that none of these versions has, and that left the table longer ago than that."""


def predicate(where: Where, quote: Callable[[str], str]) -> str:
    """SQL for a `Where` on text columns. Engines differ in how a quote is escaped."""
    tests = [f"{column} IN ({', '.join(map(quote, values))})" for column, values in where.items()]
    return " AND ".join(tests)
