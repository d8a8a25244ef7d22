"""The time that the noise-corrected estimates take in `evaluate`, on a finished run. `compare` runs this."""

import json
import sys
import time
from unittest import mock

from analogies_spark.app.evaluation.error_terms import error_terms
from analogies_spark.app.evaluation.estimates import Estimator, Tally
from analogies_spark.formats.questions import read_questions
from analogies_spark.formats.tokenizer import TokenRule
from analogies_spark.tables.location import Location
from analogies_spark.tables.store import Store


def main(location: str, path: str) -> None:
    store = Store(Location.parse(location))
    record = store.ledger.pinned(None)
    tables, questions = store.snapshot(record), read_questions(path, TokenRule()).questions

    def seconds() -> float:
        started, estimator = time.monotonic(), Estimator(tables, 0.25, tables.word_counts.sum())
        error_terms(
            tables, questions, tables.model["smoothing"], tables.windows(record.settings).reach, estimator
        )
        return time.monotonic() - started

    with mock.patch.object(Tally, "add"):
        without = min(seconds(), seconds())
    print(json.dumps({"seconds": seconds() - without}))


if __name__ == "__main__":
    main(*sys.argv[1:])
