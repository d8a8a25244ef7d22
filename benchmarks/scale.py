"""A generated corpus beside one a tenth its size: python -m benchmarks.scale --help"""

import argparse
import json
import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.measure import TARGETS, by_stage, product, show, target
from tests import reading

WORDS = 1_300_000
LINE = 50
DISK_BYTES_PER_TOKEN = 55
# The distinct lines among n grow as n to this power. Pairs then grow about as they do in Wikipedia.
_NOVELTY = 0.75
_LINES_AT_ONCE = 200_000


def generate(path: Path, tokens: int) -> None:
    """Lines of Zipfian words, themselves drawn by a power law, so that some recur as phrases do."""
    random = np.random.default_rng(0)
    spellings = pa.array(np.arange(WORDS)).cast(pa.string())
    mass = (1 / (np.arange(WORDS) + 3.0)).cumsum()
    ranks = ((1 - random.random(tokens // LINE)) ** (-_NOVELTY / (1 - _NOVELTY)) * 56).round()
    distinct, choices = np.unique(ranks, return_inverse=True)
    words = np.searchsorted(mass, random.random(len(distinct) * LINE) * mass[-1])
    lists = pa.ListArray.from_arrays(
        np.arange(len(distinct) + 1, dtype=np.int32) * LINE, spellings.take(words)
    )
    lines = pc.binary_join(lists, " ")
    with path.open("w") as corpus:
        for first in range(0, len(choices), _LINES_AT_ONCE):
            corpus.write("\n".join(lines.take(choices[first : first + _LINES_AT_ONCE]).to_pylist()) + "\n")


def write_questions(path: Path, count: int) -> None:
    """Pairs of pairs within categories of 50, as in BATS."""
    random, lines = np.random.default_rng(1), []
    while len(lines) < count:
        pairs = [f"{x} {y}" for x, y in random.choice(np.arange(100, 50_000), (50, 2), replace=False)]
        lines += (f"{left} {right}" for left in pairs for right in pairs if left != right)
    path.write_text("\n".join(lines[:count]))


def log_tasks_in(folder: Path) -> None:
    """Have the next Spark write its event log here."""
    folder.mkdir()
    settings = {"enabled": "true", "dir": folder, "compress": "false", "rolling.enabled": "false"}
    lines = (f"spark.eventLog.{name} {value}\n" for name, value in settings.items())
    (folder / "spark-defaults.conf").write_text("".join(lines))
    os.environ["SPARK_CONF_DIR"] = str(folder)


def show_tasks(folder: Path) -> None:
    """Spark's stages that take over 1% of the tasks' time."""
    stages = defaultdict(list)
    (log,) = folder.glob("local-*")
    for event in map(json.loads, log.read_text().splitlines()):
        if event["Event"] == "SparkListenerTaskEnd":
            task = event["Task Metrics"]
            shuffled = task["Shuffle Write Metrics"]["Shuffle Bytes Written"]
            stages[event["Stage ID"]].append((task["Executor Run Time"] / 1e3, shuffled / 1e9))
    rows = []
    for stage, tasks in stages.items():
        seconds, shuffled = np.transpose(tasks)
        rows.append([stage, len(tasks), seconds.sum(), np.median(seconds), seconds.max(), shuffled.sum()])
    header = ["Spark stage", "tasks", "task seconds", "median", "longest", "GB shuffled"]
    show(header, [row for row in rows if row[2] > 0.01 * sum(each[2] for each in rows)])


def run(work: Path, tokens: int) -> tuple[float, float]:
    corpus, location = work / "corpus.txt", work / "run"
    shutil.rmtree(location, ignore_errors=True)
    generate(corpus, tokens)
    write_questions(questions := work / "few.txt", 20)
    log_tasks_in(work / f"events-{tokens}")
    job = product("run", "--input", corpus, "--output", location, "--questions", questions, "--min-count", 1)
    rows = {name: n for row in reading.runs(location) for name, n in row["row_counts"]}
    print(f"{tokens:,} tokens, {rows['vocabulary']:,} words, {rows['pmi']:,} pairs")
    show(
        ["stage", "seconds", "peak GB"], [["whole job", job.seconds, job.peak_gb()], *by_stage(location, job)]
    )
    print(f"The driver, Python and the JVM together, peaks at {job.driver_peak_gb():.2f} GB.\n")
    show_tasks(work / f"events-{tokens}")
    sizes = {name: sum(f.stat().st_size for f in (location / name).glob("*.parquet")) for name in rows}
    show(["table", "GB"], [[name, size / 1e9] for name, size in sizes.items() if size > 5e7])
    return job.seconds / tokens, job.task_peak_gb()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=700_000_000)
    parser.add_argument("--questions", type=int, default=200_000, help="how many to evaluate at the end")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the corpus and tables")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary, "work")
        folder.mkdir()
        if shutil.disk_usage(folder).free < (needed := DISK_BYTES_PER_TOKEN * options.tokens):
            raise SystemExit(
                f"This needs {needed / 1e9:.0f} GB free in {folder}; set TMPDIR, or lower --tokens."
            )
        (small, _), (large, task) = (run(folder, n) for n in (options.tokens // 10, options.tokens))
        ratio = target("time per token / that of a tenth the size", large / small, at_most=1.3)
        show(TARGETS, [ratio, target("largest Python task, GB", task, at_most=1)])
        if options.questions:
            write_questions(questions := Path(folder, "many.txt"), options.questions)
            job = product("evaluate", "--output", Path(folder, "run"), "--questions", questions)
            show(
                [f"{options.questions:,} questions", "seconds", "peak GB"],
                by_stage(Path(folder, "run"), job)[-2:],
            )


if __name__ == "__main__":
    main()
