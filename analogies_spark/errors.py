"""The one exception that users are meant to see, and where the details of any other go."""

import os
import tempfile
from pathlib import Path


class AnalogiesError(Exception):
    """A fault that the user can mend. Its message is one line: the cause, then the remedy."""


def log_path() -> Path:
    """This process's log: a local Spark's output, and the traceback of a failure."""
    return Path(tempfile.gettempdir()) / f"analogies-spark-{os.getpid()}.log"
