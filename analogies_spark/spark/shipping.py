"""Sending this package to executors that do not have it."""

import atexit
import hashlib
import shutil
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from pyspark.sql import SparkSession

_PACKAGE = Path(__file__).resolve().parents[1]


def ship_package(spark: SparkSession) -> None:
    if _PACKAGE.is_dir():  # Otherwise it came in a zip, which --py-files has sent already.
        spark.addArtifacts(str(_zipped()), pyfile=True)


@cache
def _zipped() -> Path:
    """Named by its content, and the same bytes each time: Spark refuses new content under an old name."""
    sources = {
        str(file.relative_to(_PACKAGE.parent)): file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py"))
    }
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = folder / f"analogies_spark_{hashlib.sha256(repr(sources).encode()).hexdigest()[:16]}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, source in sources.items():
            archive.writestr(zipfile.ZipInfo(name), source)
    return path
