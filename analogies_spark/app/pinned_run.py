"""One run of a location, opened for reading."""

from dataclasses import dataclass

from analogies_spark.tables.ledger import Record
from analogies_spark.tables.location import Location
from analogies_spark.tables.schemas import RUNS
from analogies_spark.tables.snapshot import Snapshot
from analogies_spark.tables.store import Store


@dataclass(frozen=True)
class PinnedRun:
    store: Store
    record: Record
    tables: Snapshot  # with `runs` too, which belongs to all runs


def open_pinned(location: str, run_id: str | None) -> PinnedRun:
    return pin(Store(Location.parse(location)), run_id)


def pin(store: Store, run_id: str | None) -> PinnedRun:
    record = store.ledger.pinned(run_id)
    assert store.ledger.version is not None
    versions = record.table_versions | {RUNS.name: store.ledger.version}
    return PinnedRun(store, record, Snapshot(store.location, store.access, versions))
