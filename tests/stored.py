"""A named run's tables, read without the package."""

from tests.reading import rows, runs


def versions(location, run_id):
    return dict([row for row in runs(location) if row["run_id"] == run_id][-1]["table_versions"])


def stored(location, table, run_id):
    return rows(location, table, versions(location, run_id)[table])
