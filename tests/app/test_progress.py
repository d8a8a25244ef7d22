"""The share done and the time left, as a log shows them."""

import gzip
import shutil

import numpy as np
import pytest

from analogies_spark.formats.tokenizer import TokenRule
from analogies_spark.formats.vectors import read_vectors
from analogies_spark.pipeline.progress import Pace, Progress
from analogies_spark.shares import in_parts
from tests.slow_tasks import shares_shown


def logged(capsys, passes, running_stages):
    """A line for every ten seconds, without its title and its time."""
    now, running = [0], [{}]
    progress = Progress(lambda: running[0], lambda: now[0])
    progress.step("pairs")
    progress.expect(passes)
    for running[0] in running_stages:
        now[0] += 10
        progress.tick()
    return [line.removeprefix(": ").rpartition(" (")[0] for line in capsys.readouterr().err.splitlines()[1:]]


def test_a_shuffles_first_side_is_half_of_its_step(capsys):
    assert logged(capsys, 2, [{7: 0}, {7: 0.5}, {9: 0}, {9: 0.5}]) == [
        "pairs",
        "pairs, 25%, about 60 s left",
        "pairs, 50%, about 20 s left",
        "pairs, 75%, about 10 s left",
    ]


def test_a_stage_that_was_not_expected_takes_the_share_back(capsys):
    lines = logged(capsys, 1, [{1: 0.5}, {1: 0.9}, {2: 0.2}])
    assert [line.split(", ")[1] for line in lines] == ["50%", "90%", "60%"]


def test_the_time_left_falls_between_waves_of_tasks_and_never_runs_out():
    pace = Pace(0)
    pace.note(20, 0.5)
    assert [pace.seconds_left(now) for now in (20, 25, 30, 120)] == [20, 15, 10, 50]


def test_the_time_left_follows_a_change_of_speed():
    pace = Pace(0)
    for now, share in ((100, 0.25), (200, 0.5), (210, 0.75)):
        pace.note(now, share)
    assert pace.seconds_left(210) == pytest.approx(10)


def test_parts_share_a_step_by_their_sizes():
    heard = []
    for report in in_parts(heard.append, [1, 0, 3]):
        report(0.5)
    assert heard == [0.125, 0.25, 0.625]


def test_a_real_spark_shows_its_share_on_both_sides_of_a_shuffle(spark):
    shares = shares_shown(0.3)
    assert shares == sorted(shares)
    assert any(0 < share < 50 for share in shares) and any(50 < share < 99 for share in shares)


def test_reading_packed_vectors_reports_the_share_of_the_file(tmp_path):
    numbers = np.random.default_rng(0).integers(1, 10**6, (10_001, 60)).astype(str)
    lines = (f"w{i} {' '.join(row)}\n" for i, row in enumerate(numbers.tolist()))
    (path := tmp_path / "vectors.txt.gz").write_bytes(gzip.compress("".join(lines).encode(), 1))
    heard = []
    read_vectors(str(path), TokenRule(), {"w1"}, heard.append)
    assert heard == pytest.approx(np.linspace(0, 1, 11), abs=0.35) and heard[-1] == 1


def test_each_of_evaluates_own_steps_reports_to_its_end(run, small_run, tmp_path, monkeypatch):
    shutil.copytree(small_run, location := tmp_path / "tables")
    heard = {}
    monkeypatch.setattr(Progress, "share", lambda self, done: heard.setdefault(self._step, []).append(done))
    run("evaluate", "--output", location, "--margin", 0.3)
    assert [step.split()[0] for step in heard] == ["answering", "the", "error", "how"]
    assert all(shares == sorted(shares) and shares[-1] == pytest.approx(1) for shares in heard.values())
