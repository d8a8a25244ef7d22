"""A generated corpus beside a smaller one: python -m benchmarks.scale --help"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.events import log_tasks_in, show_tasks
from benchmarks.measure import TARGETS, Measured, by_stage, product, show, target
from tests import reading

WORDS = 1_300_000
LINE = 50
DISK_BYTES_PER_TOKEN = 25
# The distinct lines among n grow as n to this power. Pairs then grow about as they do in Wikipedia.
_NOVELTY = 0.75
_LINES_AT_ONCE = 200_000
_FULL_VOCABULARY_FROM = 700_000_000  # Tokens. The driver grows with the vocabulary until then.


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


def run(work: Path, tokens: int) -> Measured:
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
    print(f"The driver, Python and the JVM together, peaks at {job.driver_peak_gb():.2f} GB.")
    show(["stage", "seconds", "the driver's peak GB"], by_stage(location, job, Measured.driver_peak_gb))
    show_tasks(work / f"events-{tokens}")
    sizes = {name: sum(f.stat().st_size for f in (location / name).glob("*.parquet")) for name in rows}
    show(["table", "GB"], [[name, size / 1e9] for name, size in sizes.items() if size > 5e7])
    return job


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=700_000_000)
    parser.add_argument("--beside", type=int, metavar="TOKENS", help="the smaller size; by default a tenth")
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
        fewer = options.beside or options.tokens // 10
        small, large = (run(folder, tokens) for tokens in (fewer, options.tokens))
        pace = large.seconds / options.tokens / (small.seconds / fewer)
        targets = [
            target(f"time per token / that at {fewer:,}", pace, at_most=1),
            target("largest Python task, GB", large.task_peak_gb(), at_most=1),
        ]
        if fewer >= _FULL_VOCABULARY_FROM:
            growth = large.driver_peak_gb() / small.driver_peak_gb()
            targets.append(target(f"the driver's peak / that at {fewer:,}", growth, at_most=1))
        show(TARGETS, targets)
        if options.questions:
            write_questions(questions := Path(folder, "many.txt"), options.questions)
            job = product("evaluate", "--output", Path(folder, "run"), "--questions", questions)
            show(
                [f"{options.questions:,} questions", "seconds", "peak GB"],
                by_stage(Path(folder, "run"), job)[-2:],
            )


if __name__ == "__main__":
    main()
