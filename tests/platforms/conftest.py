"""These checks are slow, so their names keep them out of a plain `pytest`. bin/test-platforms runs them."""

import os
from pathlib import Path

import pytest

from tests.platforms.comparing import tables_of
from tests.platforms.days import MONDAY, SATURDAY, SUNDAY, Days
from tests.platforms.processes import Session


@pytest.fixture(scope="session")
def days(tmp_path_factory):
    """ANALOGIES_LOCAL_RUN names a folder that keeps the local run from one call to the next."""
    folder = Path(os.environ.get("ANALOGIES_LOCAL_RUN") or tmp_path_factory.mktemp("days")).resolve()
    folder.mkdir(exist_ok=True)
    return Days(folder).write()


@pytest.fixture(scope="session")
def local(days):
    """The tables of a plain local run after each day. Saturday comes late, and is only counted."""
    output = days.folder / "tables"
    if not output.exists():
        with Session({}, days.folder) as session:
            session.command("run", *days.options(SUNDAY, output))
            session.command("run", *days.options(MONDAY, output))
            session.command("run", *days.options(SATURDAY, output), "--until", "count")
    return {day: tables_of(output, day) for day in (SUNDAY, MONDAY, SATURDAY)}
