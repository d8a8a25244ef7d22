"""Turning whatever went wrong into one line."""

import re
import traceback
from contextlib import suppress

from analogies_spark.errors import AnalogiesError, log_path

_RAISED_IN_TASK = re.compile(r"AnalogiesError: (.+)")
_FILE_GONE = re.compile(
    r"FileNotFound\w+: .*?(?:'|file:| (?=\w+://))(?P<folder>[^'\n]*/(?P<table>\w+))/part-[\w.-]+\.parquet"
)
_KNOWN = {
    "No space left on device": "A disk is full; free some space and run again. Nothing committed is lost.",
    "OutOfMemoryError": "Spark ran out of memory; raise --driver-memory, or the executors' on a cluster.",
    "MemoryError": "Memory ran out; lower --block-memory or --dim.",
}


def one_line(error: Exception) -> str:
    if isinstance(error, AnalogiesError):
        return " ".join(str(error).splitlines())
    details = "".join(traceback.format_exception(error))
    if raised := _RAISED_IN_TASK.search(details):
        return raised[1]
    with suppress(OSError), log_path().open("a") as log:
        log.write(details)
    for sign, message in _KNOWN.items():
        if sign in details:
            return message
    if gone := _FILE_GONE.search(details):
        from analogies_spark.tables.schemas import TABLES

        if gone["table"] in TABLES:
            return (
                f"{gone['folder']}: a file of this run is gone, as after `vacuum`; "
                "name a newer run, and give `vacuum` --keep-run for those that you need."
            )
    causes = re.findall(r"^(?:: |Caused by: )(.+)", details, re.MULTILINE) or [
        details.strip().splitlines()[-1]
    ]
    return f"{causes[-1].splitlines()[0][:300]} (the details are in {log_path()})"
