"""--weighted-model, from the tables to the export."""

import shutil

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.sparse import csr_array

from analogies_spark.maths.factorization import Factorization
from analogies_spark.maths.weighted_fit import Weights
from analogies_spark.maths.weighted_model import fit_weighted
from tests.pipeline.test_embeddings import stack
from tests.reading import rows


@pytest.fixture(scope="module")
def both(run, small_run, tmp_path_factory):
    location = shutil.copytree(small_run, tmp_path_factory.mktemp("weighted") / "tables")
    run("factorize", "--output", location, "--weighted-model")
    assert "questions (weighted)" in run("evaluate", "--output", location)
    return location


def test_words_in_and_outside_the_block_are_embedded_alike(both):
    first, stored = rows(both, "embeddings"), stack(rows(both, "weighted_embeddings"), "w", 12)
    counts = np.zeros((len(first), len(first)))
    for row in rows(both, "pair_counts"):
        counts[row["word_id"], row["context_id"]] += row["count"]
    p = counts.sum(axis=0) / counts.sum()
    w, c, c_dagger = (stack(first, name, 12).astype(np.float32) for name in ("w", "c", "c_dagger"))
    block = c.any(axis=1)
    m = csr_array(np.log1p(counts / counts.sum() / np.outer(p, p))[:, block].astype(np.float32))
    offset = np.float32(np.log(0.5)) * c_dagger.sum(axis=0)
    found = Factorization(w[block], c[block], c_dagger[block], offset, None, 0, 0, 0, 0)
    model = fit_weighted(m[block], Weights(p[block], counts.sum(), 0.5), found)
    assert not block.all()
    assert stored == pytest.approx(model.embed(m, p), abs=1e-2 * np.abs(stored).max())


def test_it_is_scored_as_gensim_scores_its_export(run, both, tmp_path):
    run("export", both, "--weighted-model", "--to", tmp_path / "weighted.txt")
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "weighted.txt")
    assert vectors["king"] == pytest.approx(
        next(row["w"] for row in rows(both, "weighted_embeddings") if row["word"] == "king"), abs=1e-5
    )
    scored = [row for row in rows(both, "analogies") if row["model"] == "weighted"]
    assert len(scored) == 5 and all(row["rank"] == 1 for row in scored if row["category"] == "people")
    for row in scored:
        assert row["prediction"] == vectors.most_similar([row["a_star"], row["b"]], [row["a"]])[0][0]


def test_turning_it_off_leaves_no_rows_of_it(run, both, tmp_path):
    location = shutil.copytree(both, tmp_path / "tables")
    run("factorize", "--output", location, "--no-weighted-model")
    run("evaluate", "--output", location)
    assert rows(location, "weighted_embeddings") == []
    assert {row["model"] for row in rows(location, "analogies")} == {"pmi"}
    with pytest.raises(SystemExit, match="has no weighted model"):
        run("export", location, "--weighted-model", "--to", tmp_path / "none.txt")


def test_sql_names_the_flag_that_makes_its_table(run, small_run):
    with pytest.raises(SystemExit, match="factorize --weighted-model"):
        run("sql", small_run, "SELECT * FROM weighted_embeddings")
