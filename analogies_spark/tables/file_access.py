"""Tables on a disk or on S3, reached with no JVM."""

import os
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import TableNotFoundError
from pyarrow import fs

from analogies_spark.formats.files import filesystem
from analogies_spark.tables.access import Where, predicate
from analogies_spark.tables.location import Location
from analogies_spark.tables.schemas import Table

_BATCH_ROWS = {"tokens": 4096, "embeddings": 8192}  # their rows are large
_DEFAULT_BATCH_ROWS = 1 << 18


class FileAccess:
    def __init__(self, location: Location) -> None:
        self._location = location
        plain_http = os.environ.get("AWS_ENDPOINT_URL", "").startswith("http:")
        self._options = {"allow_http": "true"} if plain_http and location.scheme != "file" else None

    def _open(self, table: Table, version: int | None = None) -> DeltaTable:
        return DeltaTable(self._location.address(table), version, self._options)

    def version(self, table: Table) -> int | None:
        # deltalake would make the missing folder, and a location may be read-only.
        system, path = filesystem(self._location.address(table))
        if system.get_file_info(f"{path}/_delta_log").type == fs.FileType.NotFound:
            return None
        try:
            return self._open(table).version()
        except TableNotFoundError:
            return None

    def operations_after(self, table: Table, version: int) -> list[str]:
        delta = self._open(table)
        return [commit["operation"] for commit in delta.history(delta.version() - version)]

    def rows(self, table: Table, version: int) -> int:
        files = pa.table(self._open(table, version).get_add_actions())
        return pc.sum(files["num_records"], min_count=0).as_py() if len(files) else 0

    def scan(
        self, table: Table, version: int, columns: Sequence[str], where: Where
    ) -> Iterator[pa.RecordBatch]:
        system, path = filesystem(self._location.address(table))
        dataset = self._open(table, version).to_pyarrow_dataset(filesystem=fs.SubTreeFileSystem(path, system))
        tests = [_test(table.schema.field(column), values) for column, values in where.items()]
        schema = pa.schema([table.schema.field(column) for column in columns])
        matches = reduce(and_, tests) if tests else None
        # File by file, or Arrow reads ahead of a slow consumer without bound.
        for fragment in dataset.get_fragments(matches):
            size = _BATCH_ROWS.get(table.name, _DEFAULT_BATCH_ROWS)
            for batch in fragment.to_batches(dataset.schema, list(columns), matches, batch_size=size):
                if len(batch):
                    yield batch.cast(schema)

    def write(self, table: Table, rows: pa.Table, replacing: Where | None) -> None:
        is_new = self.version(table) is None
        write_deltalake(
            self._location.address(table),
            rows,
            mode="append" if replacing is None or is_new else "overwrite",  # type: ignore[call-overload]
            predicate=predicate(replacing, _quote) if replacing and not is_new else None,
            configuration=table.properties if is_new else None,
            storage_options=self._options,
        )

    def restore(self, table: Table, version: int) -> None:
        self._open(table).restore(version)


def _quote(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _test(field: pa.Field, values: object) -> pc.Expression:
    column = pc.field(field.name)
    if isinstance(values, range):
        return (column >= values.start) & (column < values.stop)
    wanted = pa.array(values, field.type)
    if not len(wanted):
        return pc.scalar(False)
    ends = pc.min_max(wanted)
    return (column >= ends["min"]) & (column <= ends["max"]) & column.isin(wanted)
