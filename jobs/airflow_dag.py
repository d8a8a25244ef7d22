"""Count each day's text, and once a week do the rest. docs/platforms/airflow.md lists the variables.

Airflow's Python needs neither Spark nor this package: each task starts a command.
"""

import os
from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Variable, chain, task
from airflow.timetables.interval import CronDataIntervalTimetable

DAY = "{{ data_interval_start | ds }}"
COMMAND = (
    "{{ var.value.get('analogies_command', 'analogies-spark {stage}') | replace('{stage}', task.task_id) }}"
)
RETRY_DELAY = timedelta(seconds=float(os.environ.get("AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY", 300)))


def stage(name: str) -> BashOperator:
    # Paths go through the environment, so the shell takes them as they are.
    return BashOperator(
        task_id=name,
        bash_command=COMMAND + ' --config "$CONFIG" --input "$INPUT" --batch "$DAY" --run-id "$DAY"',
        env={
            "CONFIG": "{{ var.value.analogies_config }}",
            "INPUT": "{{ var.value.analogies_input | replace('{day}', data_interval_start | ds) }}",
            "DAY": DAY,
        },
        append_env=True,
    )


@task.short_circuit
def is_full_day(data_interval_start: datetime | None = None) -> bool:
    assert data_interval_start is not None
    return data_interval_start.strftime("%a") in Variable.get("analogies_full_days", "Sun")


with DAG(
    "analogies_spark",
    # A bare cron string would give runs an empty data interval.
    schedule=CronDataIntervalTimetable("0 0 * * *", "UTC"),
    start_date=datetime(2020, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": RETRY_DELAY},
):
    chain(stage("tokenize"), stage("count"), is_full_day(), *map(stage, ("pmi", "factorize", "evaluate")))
