"""`batches` and `vacuum`."""

import argparse
import math

from analogies_spark.app.commands import Commands, add_command, add_location
from analogies_spark.app.text_table import text_table
from analogies_spark.errors import AnalogiesError
from analogies_spark.settings import STAGES


def register(commands: Commands) -> None:
    add_location(add_command(commands, "batches", "list a location's batches", _batches))
    vacuum = add_command(commands, "vacuum", "delete the files that only old runs need", _vacuum)
    add_location(vacuum, pinned=False)
    vacuum.add_argument(
        "--keep-run", nargs="+", default=[], metavar="ID", help="runs that must stay readable"
    )
    vacuum.add_argument(
        "--keep-days",
        type=float,
        default=7,
        metavar="N",
        help="keep what was current this lately (default: 7)",
    )


def _batches(arguments: argparse.Namespace) -> None:
    from analogies_spark.tables.location import Location
    from analogies_spark.tables.store import Store

    ledger = Store(Location.parse(arguments.location)).ledger
    tokenized = ledger.before(ledger.pinned(arguments.run or "latest"), "tokenize")
    assert tokenized is not None
    header = ["documents", "tokens", "counted_as"]
    rows = ([name, *map(batch.get, header)] for name, batch in tokenized.details["batches"].items())
    print(text_table(["batch", *header], rows))


def _vacuum(arguments: argparse.Namespace) -> None:
    from analogies_spark.app.progress import Progress
    from analogies_spark.app.runner import locked
    from analogies_spark.tables.location import Location
    from analogies_spark.tables.schemas import TABLES
    from analogies_spark.tables.store import Store

    if not 0 <= arguments.keep_days <= 36500:
        raise AnalogiesError(f"--keep-days cannot be {arguments.keep_days}; give a number from 0 to 36500.")
    store = Store(Location.parse(arguments.location))
    store.require_run()
    progress = Progress(store.share_done)
    with locked(store, progress) as lock, progress.stage("vacuum"):
        ledger = store.ledger
        # Readers need the last finished run, and the next run needs what each stage last wrote.
        kept = [ledger.pinned(run) for run in (None, *arguments.keep_run)]
        kept += filter(None, (ledger.last(stage=stage) for stage in STAGES))
        for name, table in TABLES.items():
            needed = [record.table_versions[name] for record in kept if name in record.table_versions]
            if needed:
                progress.step(name)
                lock.confirm()
                store.access.vacuum(table, needed, math.ceil(24 * arguments.keep_days))
