"""What clusters need of conf/, jobs/ and the shipped package. bin/test-platforms runs the real thing."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from analogies_spark.app import runner
from analogies_spark.app.cli import main
from analogies_spark.settings import STAGES, Settings, read_config
from analogies_spark.spark import session, shipping

ROOT = Path(__file__).resolve().parents[1]


def test_the_properties_file_says_what_a_local_session_does():
    lines = (ROOT / "conf/spark.properties").read_text().splitlines()
    given = dict(line.split(" ", 1) for line in lines if line and not line.startswith("#"))
    del given["spark.driver.memory"]
    assert given == session.PROPERTIES | {
        "spark.jars.packages": session.delta_package(),
        "spark.driver.defaultJavaOptions": session.JAVA_OPTIONS,
    }


def test_delta_4_0_has_one_jar_for_every_spark(monkeypatch):
    monkeypatch.setattr(session.metadata, "version", lambda _: "4.0.1")
    assert session.delta_package() == "io.delta:delta-spark_2.13:4.0.1"


def test_the_example_configuration_holds_the_defaults():
    assert Settings(**read_config(str(ROOT / "conf/run.yaml"))) == Settings(output="tables")


@pytest.mark.parametrize("command", ["run", *STAGES])
def test_a_job_starts_although_its_neighbour_is_called_tokenize(command):
    job = [sys.executable, ROOT / f"jobs/{command}.py", "--help"]
    assert f"usage: analogies-spark {command} " in subprocess.check_output(job, text=True)


def test_shipped_kernels_run_where_no_cache_folder_is_writable(tmp_path):
    (tmp_path / "use.py").write_text(
        "import numpy, analogies_spark.maths.sparse_product as module, scipy.sparse\n"
        "ones = numpy.ones((2, 2), 'f4')\n"
        "print(module.__file__, module.multiply(scipy.sparse.csr_array(ones), ones, threads=1).sum())"
    )
    variables = os.environ | {"PYTHONPATH": str(shipping._zipped()), "XDG_CACHE_HOME": os.devnull}
    printed = subprocess.check_output([sys.executable, tmp_path / "use.py"], env=variables, text=True)
    assert ".zip/" in printed and printed.endswith(" 8.0\n")


def test_sparks_s3_settings_apply_before_the_input_is_listed(monkeypatch, tmp_path):
    def stop(_):
        raise SystemExit(os.environ.get("AWS_ENDPOINT_URL"))

    spark = SimpleNamespace(conf={"spark.hadoop.fs.s3a.endpoint": "http://127.0.0.1:9000"})
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(session, "is_supplied", lambda: True)
    monkeypatch.setattr(session, "get_session", lambda *_: spark)
    monkeypatch.setattr(runner, "corpus_of", stop)
    with pytest.raises(SystemExit, match=r"127\.0\.0\.1:9000"):
        main(["run", "--input", "s3a://bucket/text", "--output", str(tmp_path)])
