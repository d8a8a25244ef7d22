"""Tables reached through Spark: the way to a catalog, and to stores that only Spark can open."""

from collections.abc import Callable, Collection, Iterator, Sequence

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, from_arrow_type

from analogies_spark.errors import AnalogiesError
from analogies_spark.spark.flow import Flow
from analogies_spark.spark.session import configured
from analogies_spark.spark.shuffle import to_parcel
from analogies_spark.tables.access import HARMLESS_OPERATIONS, Where, predicate
from analogies_spark.tables.location import Location
from analogies_spark.tables.schemas import EMBEDDINGS, RUNS, WEIGHTED_EMBEDDINGS, Table

_LITERALS_AT_MOST = 100
_BYTES_IN_MESSAGE = 48 << 20
_NOT_DELTA = (
    "DELTA_ONLY_OPERATION",
    "DELTA_TABLE_ONLY_OPERATION",
    "DELTA_MISSING_DELTA_TABLE",
    "DELTA_TABLE_NOT_FOUND",
    "DELTA_PATH_DOES_NOT_EXIST",
    "PATH_NOT_FOUND",
)
# Small row groups and files let a look-up skip most of a table. Dictionaries only slow the floats down.
_LAYOUT = {
    "parquet.block.size": str(4 << 20),
    "parquet.page.size.row.check.min": "8",
    "parquet.enable.dictionary#count": "false",
    "parquet.enable.dictionary#pmi": "false",
    "parquet.enable.dictionary#context_id": "false",
    "parquet.enable.dictionary#tokens": "false",
    "maxRecordsPerFile": "1000000",
}


class SparkAccess:
    def __init__(self, location: Location, spark: SparkSession) -> None:
        self._location = location
        self.spark = spark
        self._ours: set[str] = set()
        self._versions: dict[str, int | None] = {}

    def frame(self, table: Table, version: int, where: Where | None = None) -> DataFrame:
        reader = self.spark.read.format("delta").option("versionAsOf", version)
        address = self._location.address(table)
        frame = reader.table(address) if self._location.is_catalog else reader.load(address)
        for name, values in (where or {}).items():
            if isinstance(values, range):
                frame = frame.where((F.col(name) >= values.start) & (F.col(name) < values.stop))
                continue
            wanted = pa.array(values, table.schema.field(name).type)
            if len(wanted) <= _LITERALS_AT_MOST:
                frame = frame.where(F.col(name).isin(wanted.to_pylist()))
            else:
                frame = frame.join(F.broadcast(self.from_arrow(pa.table({name: wanted}))), name, "left_semi")
        return frame

    def from_arrow(self, rows: pa.Table) -> DataFrame:
        # Spark Connect will not take the schema from a table with no rows.
        return self.spark.createDataFrame(rows, from_arrow_schema(rows.schema))

    def flow(self, table: Table, version: int, columns: Sequence[str], where: Where) -> Flow:
        frame = self.frame(table, version, where)
        if not set(columns) <= set(frame.columns):
            raise self._foreign(table)
        return Flow(frame.select(*columns))

    def _foreign(self, table: Table) -> AnalogiesError:
        return AnalogiesError(
            f"{self._location}: `{table.name}` is another kind of table; give another --output."
        )

    def _exists(self, table: Table) -> bool:
        """Whether the table is there to be written to. Someone else's is refused."""
        if table.name not in self._ours and (version := self.version(table)) is not None:
            if self.frame(table, version).columns != table.schema.names:
                raise self._foreign(table)
            self._ours.add(table.name)
        return table.name in self._ours

    def write_flow(
        self, table: Table, flow: Flow, replacing: Where | None, confirm: Callable[[], None], **constants: str
    ) -> None:
        confirm()
        frame = flow.frame(table.some([name for name in table.schema.names if name not in constants]))
        self._write_frame(table, frame, replacing, **constants)

    def _write_frame(self, table: Table, frame: DataFrame, replacing: Where | None, **constants: str) -> None:
        # Types go by name: Connect adds a collation to a StringType, and other engines cannot read that.
        columns = [
            (F.lit(constants[name]) if name in constants else F.col(name))
            .cast(from_arrow_type(kind).simpleString())
            .alias(name, metadata={"comment": comment})
            for name, kind, comment in table.columns
        ]
        writer = frame.select(columns).write.format("delta").options(**_LAYOUT, **table.properties)
        if table in (EMBEDDINGS, WEIGHTED_EMBEDDINGS):
            writer = writer.option("parquet.enable.dictionary", "false").option("maxRecordsPerFile", 20_000)
        writer = writer.mode("append" if replacing is None else "overwrite")
        if self._exists(table) and replacing:
            writer = writer.option("replaceWhere", predicate(replacing, _quote))
        self._versions.pop(table.name, None)
        self._ours.add(table.name)
        if self._location.is_catalog:
            writer.saveAsTable(self._location.address(table))
        else:
            writer.save(self._location.address(table))

    def version(self, table: Table) -> int | None:
        # Asking is a Spark job. All but `runs` are asked about under the lock, when we alone change rows.
        if table == RUNS or table.name not in self._versions:
            self._versions[table.name] = self._newest(table)
        return self._versions[table.name]

    def _newest(self, table: Table) -> int | None:
        if self._location.is_catalog and not self._is_in_catalog(table):
            return None
        try:
            return int(self._history(table, 1)[0]["version"])
        except AnalysisException as error:
            if error.getCondition() not in _NOT_DELTA:
                raise
            if self._location.is_catalog:
                raise self._foreign(table) from error
            return None

    def _is_in_catalog(self, table: Table) -> bool:
        try:
            return self.spark.catalog.tableExists(self._location.address(table))
        except AnalysisException as error:
            raise self._location.unusable(error) from error

    def operations_after(self, table: Table, version: int) -> list[str]:
        commits = (self._newest(table) or 0) - version
        return [commit["operation"] for commit in self._history(table, commits)]

    def _history(self, table: Table, commits: int) -> list:
        history = self.spark.sql(f"DESCRIBE HISTORY {self._location.sql(table)} LIMIT {commits}")
        return history.select(
            "version", "operation", (F.unix_timestamp() - F.unix_timestamp("timestamp")).alias("age")
        ).collect()

    def rows(self, table: Table, version: int) -> int:
        return self.frame(table, version).count()

    def scan(
        self, table: Table, version: int, columns: Sequence[str], where: Where
    ) -> Iterator[pa.RecordBatch]:
        schema = table.some(columns)
        # toArrow would hold the whole result at once; this holds one partition.
        parcels = self.flow(table, version, columns, where).source.mapInArrow(parcels_of, "parcel binary")
        for row in parcels.toLocalIterator():
            for batch in pa.ipc.open_stream(row["parcel"]):
                yield batch.cast(schema)

    def write(self, table: Table, rows: pa.Table, replacing: Where | None) -> None:
        # Spark refuses a message of over 128 MB.
        step = max(1, len(rows) * _BYTES_IN_MESSAGE // max(rows.nbytes, 1))
        for first in range(0, max(len(rows), 1), step):
            frame = self.from_arrow(rows.slice(first, step)).coalesce(1)
            self._write_frame(table, frame, None if first else replacing)

    def restore(self, table: Table, version: int) -> None:
        self._versions.pop(table.name, None)
        self.spark.sql(f"RESTORE TABLE {self._location.sql(table)} TO VERSION AS OF {version}").collect()

    def vacuum(self, table: Table, keep_versions: Collection[int], keep_hours: int) -> None:
        # Spark keeps by age alone, so all that is newer than the oldest wanted version stays too.
        commits = self._history(table, (self._newest(table) or 0) - min(keep_versions) + 1)
        if not HARMLESS_OPERATIONS.issuperset(commit["operation"] for commit in commits[:-1]):
            keep_hours = max(keep_hours, commits[-1]["age"] // 3600 + 2)
        with (
            configured(self.spark, "spark.databricks.delta.retentionDurationCheck.enabled", "false"),
            # A table is one flat folder, which Delta would list in thousands of tasks.
            configured(self.spark, "spark.sql.sources.parallelPartitionDiscovery.parallelism", "1"),
        ):
            self.spark.sql(f"VACUUM {self._location.sql(table)} RETAIN {keep_hours} HOURS").collect()


def _quote(text: str) -> str:
    # Code points, since Spark would also expand ${...} inside a quoted string.
    return "'{}'".format("".join(c if c.isascii() and c.isalnum() else f"\\U{ord(c):08x}" for c in text))


def parcels_of(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield pa.record_batch({"parcel": [to_parcel(batch)]})
