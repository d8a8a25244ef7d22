"""pmi: join the counts of all batches with the margins."""

from analogies_spark.app.job import Details, Job
from analogies_spark.spark import counting, joining
from analogies_spark.spark.session import file_splits
from analogies_spark.tables.schemas import MARGINS, PAIR_COUNTS, PMI

READS = (PAIR_COUNTS, MARGINS)
# Spark packs unrelated files into one task unless tasks are this small, and that would unsort the result.
_SORTED_MEGABYTES_IN_TASK = 4
_BATCHED_MEGABYTES_IN_TASK = 64


def has_work(job: Job) -> bool:
    return False


def run(job: Job) -> Details:
    job.progress.step("joining counts with margins")
    tables, batches = job.snapshot(), len(job.details("count")["groups"])
    counts, megabytes = job.frame(PAIR_COUNTS), _SORTED_MEGABYTES_IN_TASK
    if batches > 1 and len(tables.words):
        reach = tables.windows(job.settings.shaping("count")).reach
        counts = counting.summed_over_batches(counts, tables.word_counts, reach, batches)
        megabytes = _BATCHED_MEGABYTES_IN_TASK
    with file_splits(job.store.spark, megabytes):
        job.write(PMI, joining.pmi(counts, job.frame(MARGINS)))
    return {}
