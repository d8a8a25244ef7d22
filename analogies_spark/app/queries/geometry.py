"""The vectors behind Figures 1 and 5."""

from dataclasses import dataclass

import numpy as np

from analogies_spark.app.queries.columns import set_columns, word_sets
from analogies_spark.app.queries.nearest import analogy_cosines, best
from analogies_spark.app.queries.study import Study
from analogies_spark.errors import AnalogiesError
from analogies_spark.maths.terms import error_terms


@dataclass(frozen=True)
class Geometry:
    """Corollary 3.2: w[b*] = w[a*] − w[a] + w[b] + ce + ie + pe. The three are None if a set is unseen."""

    words: tuple[str, str, str, str]  # a, a*, b, b*
    near: list[str]  # the other best answers by 3CosAdd
    w: dict[str, np.ndarray]  # the embeddings of all those, not centred
    supports: tuple[int, int]  # of W = {b, a*} and W* = {b*, a}
    ce: np.ndarray | None  # C† (σ(W) − σ(W*))
    ie: np.ndarray | None  # −C† (τ(W) − τ(W*)) · 1
    pe: np.ndarray | None  # C† ρ


def analogy_geometry(
    study: Study, a: str, a_star: str, b: str, b_star: str | None = None, near: int = 8
) -> Geometry:
    """Without b*, the answer by 3CosAdd takes its place. The terms use the run's λ, as C† does."""
    a, a_star, b, *expected = study.known([a, a_star, b] if b_star is None else [a, a_star, b, b_star])
    others = best(study, analogy_cosines(study, a, a_star, b), near + 1, (a, a_star, b, *expected))
    if not expected and not others:
        raise AnalogiesError(f"{study.tables.location}: the vocabulary has no other word; name b*.")
    b_star, *others = (*expected, *others)[: near + 1]
    sets = word_sets(study, [(b, a_star), (b_star, a)])
    w, w_star = sets[b, a_star], sets[b_star, a]
    ce = ie = pe = None
    if w.support and w_star.support:
        terms = error_terms(*(set_columns(study, each, study.settings.smoothing) for each in (w, w_star)))
        ce, pe = study.project(terms.sigma), study.project(terms.rho)
        ie = study.project(np.full_like(terms.rho, -terms.tau))
    ids = np.unique(study.ids((a, a_star, b, b_star, *others)))
    vectors = dict(zip(study.spell(ids), study.tables.vectors_of(ids), strict=True))
    return Geometry((a, a_star, b, b_star), others, vectors, (w.support, w_star.support), ce, ie, pe)
