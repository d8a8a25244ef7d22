"""What the theorems need of the stored embeddings, checked with dense NumPy."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

from tests.reading import rows, runs, set_counts


def stack(table, name, dim):
    return np.array([row[name] or [0.0] * dim for row in sorted(table, key=lambda row: row["word_id"])])


@pytest.fixture(scope="module")
def dense(small_run):
    table, (model,) = rows(small_run, "embeddings"), rows(small_run, "models")
    counts = np.zeros((len(table), len(table)))
    for row in rows(small_run, "pair_counts"):
        counts[row["word_id"], row["context_id"]] += row["count"]
    p = counts.sum(axis=0) / counts.sum()
    vectors = {name: stack(table, name, model["dim"]) for name in ("w", "c", "c_dagger")}
    return SimpleNamespace(
        ids={row["word"]: row["word_id"] for row in table},
        pmi=np.log(0.5 * counts / counts.sum(axis=1, keepdims=True) / p + 0.5),
        p=p,
        block=vectors["c"].any(axis=1),
        mean=np.array(model["mean"]),
        **vectors,
    )


def test_every_embedding_is_c_dagger_times_its_column(dense):
    assert dense.block.sum() == 200 < len(dense.w)
    assert dense.w == pytest.approx(dense.pmi @ dense.c_dagger, abs=2e-4)
    assert dense.c_dagger.T @ dense.c == pytest.approx(np.eye(12), abs=1e-4)
    assert dense.mean == pytest.approx(dense.w.mean(axis=0), abs=1e-5)


def test_the_factorisation_beats_a_constant(dense):
    target = dense.pmi[:, dense.block]
    assert np.linalg.norm(target - dense.w @ dense.c[dense.block].T) < 0.9 * np.linalg.norm(
        target - target.mean()
    )


def test_the_projected_terms_add_up_to_the_offset(small_run, dense):
    counts, taus = (
        set_counts(small_run),
        {tuple(row["words"]): row["tau"] for row in rows(small_run, "word_sets")},
    )

    def column_and_sigma(words):
        n = np.array([counts.get((words, context), 0) for context in sorted(dense.ids, key=dense.ids.get)])
        column = np.log(0.5 * n / n.sum() / dense.p + 0.5)
        return column, column - sum(dense.pmi[dense.ids[word]] for word in words) + taus[words]

    (left, sigma), (right, sigma_star) = (
        column_and_sigma(("king", "woman")),
        column_and_sigma(("man", "queen")),
    )
    tau = taus["king", "woman"] - taus["man", "queen"]
    terms = [right - left, sigma - sigma_star, np.full(len(left), -tau)]
    man, king, woman, queen = (dense.w[dense.ids[word]] for word in ("man", "king", "woman", "queen"))
    assert sum(term @ dense.c_dagger for term in terms) == pytest.approx(
        queen - (king - man + woman), abs=5e-4
    )
    row = min(rows(small_run, "analogies"), key=lambda row: row["question_id"])
    assert [row["rho_norm"], row["sigma_norm"]] == pytest.approx(np.linalg.norm(terms[:2], axis=1))
    assert (row["prediction"], row["rank"]) == ("queen", 1)


def test_new_embeddings_are_aligned_with_the_last(small_run, dense):
    first = next(row for row in runs(small_run) if row["stage"] == "factorize")
    before = stack(rows(small_run, "embeddings", dict(first["output_versions"])["embeddings"]), "w", 12)
    then, now = before - before.mean(axis=0), dense.w - dense.mean
    best_rotation, _ = orthogonal_procrustes(now, then)
    assert np.linalg.norm(now - then) < 1.05 * np.linalg.norm(now @ best_rotation - then)
