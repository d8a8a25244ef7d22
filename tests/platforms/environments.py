"""The extra Python environments, each made when it is first needed."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_OUR_LIBRARIES = ["--requirements", str(ROOT / "pyproject.toml")]
_RUNTIME_17_3 = ["numpy==2.1.3", "scipy==1.15.1", "pandas==2.2.3", "pyarrow==19.0.1", "matplotlib==3.10.0"]
_TEST_TOOLS = ["databricks-bundles", "duckdb", "gensim", "pip", "polars", "psutil", "pytest"]
_REQUIREMENTS = {
    "lowest": [*_OUR_LIBRARIES, "--upgrade", "--resolution", "lowest-direct", "--only-binary", ":all:"],
    "s3": ["moto[server]"],
    "cluster": [*_OUR_LIBRARIES, "pandas<3"],  # but not the package, which has to be shipped
    "airflow": ["apache-airflow>=3.1,<4"],
    "databricks": [*_OUR_LIBRARIES, *_RUNTIME_17_3, "pyspark==4.0.1", "delta-spark==4.0.1", *_TEST_TOOLS],
}


def programs(name):
    """The bin folder of .venv-NAME."""
    folder = ROOT / f".venv-{name}"
    if not folder.exists():
        uv("venv", "--python", _python_for(name), folder)
    # As pip does. Where Python may not write bytecode, each process would spend seconds on its imports.
    uv("pip", "install", "--python", folder, "--compile-bytecode", *_REQUIREMENTS[name])
    return folder / "bin"


def lowest_python():
    """With each dependency at its lower bound. The tools have none, so they are added afterwards."""
    python = programs("lowest") / "python"
    bounds = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    found = subprocess.check_output([sys.executable, "-m", "uv", "pip", "freeze", "-p", python], text=True)
    names = {re.match(r"[\w-]+", bound)[0].lower() for bound in bounds}
    pins = [line for line in found.split() if line.partition("==")[0] in names]
    assert len(pins) == len(names)
    uv("pip", "install", "--python", python, "--editable", f"{ROOT}[spark,demo,dev]", *pins)
    return python


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "--no-python-downloads", *arguments], check=True)


def _python_for(name):
    """Databricks 17.3 has Python 3.12. Executors need the driver's version."""
    newer = shutil.which("python3.12")
    if name == "databricks" and newer and subprocess.run([newer, "-V"], capture_output=True).returncode == 0:
        return newer
    return sys.executable
