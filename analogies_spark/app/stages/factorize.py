"""factorize: embed the frequent words on the driver, and have Spark project the rest."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analogies_spark.app.job import EVERYTHING, Details, Job
from analogies_spark.maths.block import gather_block
from analogies_spark.maths.factorization import Factorization, factorize
from analogies_spark.spark.projecting import embedding_rows, project
from analogies_spark.tables.access import Where
from analogies_spark.tables.schemas import EMBEDDINGS, MARGINS, MODELS, OWN_MODEL, PMI
from analogies_spark.tables.snapshot import Snapshot, by_frequency

READS = (PMI, MARGINS)
_LONE_WORDS_AT_ONCE = 50_000


def has_work(job: Job) -> bool:
    return False


def run(job: Job) -> Details:
    tables, settings = job.snapshot(), job.settings
    if not tables.p_word.any():
        job.progress.say("factorize: the corpus is too small: no two words reach --min-count and meet")
        job.write(EMBEDDINGS, EMBEDDINGS.schema.empty_table())
        nothing = {
            "model": OWN_MODEL,
            "dim": 0,
            "smoothing": settings.smoothing,
            "block_words": 0,
            "mean": [],
        }
        job.write(MODELS, pa.Table.from_pylist([nothing], MODELS.schema))
        return {}

    block, pairs, found = _factorize_block(job, tables)
    dim = len(found.offset)
    if dim < settings.dim:
        job.progress.say(
            f"factorize: the corpus is too small for --dim {settings.dim}; embeddings have {dim}"
        )
    job.progress.step("storing the embeddings")
    _store(job, embedding_rows(block, tables.words, found.w, found.c, found.c_dagger), EVERYTHING)
    mean = _embed_the_rest(job, tables, block, found)
    model = {
        "model": OWN_MODEL,
        "dim": dim,
        "smoothing": settings.smoothing,
        "block_words": len(block),
        "block_pairs": pairs,
        "mean": mean,
        "eigenvalues": found.eigenvalues.astype(np.float64),
        "residual": found.residual,
        "reconstruction_error": found.reconstruction_error,
        "constant_error": found.constant_error,
    }
    job.write(MODELS, pa.Table.from_pylist([model], MODELS.schema))
    return {"products": found.products}


def _store(job: Job, rows: pa.RecordBatch, replacing: Where | None) -> None:
    job.write(EMBEDDINGS, pa.table(rows).cast(EMBEDDINGS.schema), replacing)


def _embed_the_rest(job: Job, tables: Snapshot, block: np.ndarray, found: Factorization) -> np.ndarray:
    """Store w for the words outside the block, and return the mean of all."""
    is_missing = np.ones(len(tables.words), np.bool_)
    is_missing[block] = False
    if is_missing.any():
        job.progress.step(f"projecting the other {is_missing.sum():,} words")
        increments = tables.word_counts * float(tables.windows(job.settings.shaping("count")).reach)
        others = range(int(is_missing.argmax()), len(tables.words))
        pmi = job.flow(
            PMI, ["word_id", "context_id", "pmi"], word_id=others, context_id=range(int(block[-1]) + 1)
        )
        mapping = found.c_dagger, found.offset, job.settings.smoothing
        job.write(EMBEDDINGS, project(pmi, tables.words, block, *mapping, increments), None)
    total = np.zeros(len(found.offset))
    for ids, w in tables.vectors():
        is_missing[ids] = False
        total += w.sum(axis=0, dtype=np.float64)
    # A word that has met none of the block has the constant column log λ.
    lone = np.flatnonzero(is_missing)
    for first in range(0, len(lone), _LONE_WORDS_AT_ONCE):
        ids = lone[first : first + _LONE_WORDS_AT_ONCE]
        _store(job, embedding_rows(ids, tables.words, np.tile(found.offset, (len(ids), 1))), None)
    return (total + len(lone) * found.offset) / len(tables.words)


def _factorize_block(job: Job, tables: Snapshot) -> tuple[np.ndarray, int, Factorization]:
    settings = job.settings
    candidates = by_frequency(tables.p_word)[: settings.block_words]
    ids = range(int(candidates.max()) + 1)

    def stream(columns: Sequence[str]) -> Iterator[list[np.ndarray]]:
        for batch in tables.scan(PMI, columns, word_id=ids, context_id=ids):
            yield [column.to_numpy() for column in batch.columns]

    job.progress.step("reading the frequent words")
    budget = settings.block_memory << 20
    block, excess = gather_block(stream, candidates, len(tables.words), budget, settings.smoothing)
    if len(block) < len(candidates):
        job.progress.say(f"factorize: --block-memory {settings.block_memory} holds {len(block):,} words")
    job.progress.step(f"factorising {len(block):,} words")
    previous = _previous_contexts(job, tables.words.take(block))
    return (
        block,
        excess.nnz,
        factorize(excess, tables.p_word[block], settings.smoothing, settings.dim, previous),
    )


def _previous_contexts(job: Job, words: pa.Array) -> np.ndarray | None:
    """The last run's `c` for these words. Without batches, a result depends on its settings alone."""
    last = job.last("factorize")
    if last is None or not job.details("tokenize")["is_batched"]:
        return None
    earlier = Snapshot(job.store.location, job.store.access, last.output_versions)
    previous = np.zeros((len(words), earlier.model["dim"]), np.float32)
    for batch in earlier.scan(EMBEDDINGS, ["word", "c"], word=words):
        if len(batch := batch.drop_null()):
            rows = pc.index_in(batch["word"], value_set=words).to_numpy()
            previous[rows] = batch["c"].flatten().to_numpy().reshape(len(batch), -1)
    return previous
