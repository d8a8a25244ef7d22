"""Answering analogies by cosine, with the candidates streamed past."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from analogies_spark.maths.compiled import kernel
from analogies_spark.maths.threads import in_slices

NONE = -1
_SIMILARITIES_AT_ONCE = 8_000_000
_STRIP = 256
# Levy and Goldberg's 3CosMul moves cosines to [0, 1] and adds 0.001 below the line; here all is doubled.
_ONE, _ONE_AND_EPSILON = np.float32(1), np.float32(1.002)


class Answers(NamedTuple):
    """Word ids, NONE where no candidate is left."""

    add: np.ndarray  # 3CosAdd
    mul: np.ndarray  # 3CosMul
    unrestricted: np.ndarray  # 3CosAdd with the three given words allowed
    rank: np.ndarray  # of the target under 3CosAdd


def offset_scores(vectors: np.ndarray, given: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The 3CosAdd score of each target row, for given rows a, a*, b of unit `vectors`."""
    a, a_star, b = vectors[given.T]
    return np.einsum("ij,ij->i", a_star - a + b, vectors[targets])


def answer(
    ids: np.ndarray,
    vectors: np.ndarray,
    given: np.ndarray,
    targets: np.ndarray,
    candidates: Iterable[tuple[np.ndarray, np.ndarray]],
) -> Answers:
    """Answer questions whose a, a*, b are the rows `given` of unit `vectors`, the words `ids`.

    Questions share words, so cosines are taken once for each word, not once for each question.
    """
    best = np.full((len(given), 3), NONE, np.int64)
    scores = np.full((len(given), 3), -4, np.float32)
    ranks = np.ones(len(given), np.int64)
    thresholds = offset_scores(vectors, given, targets)
    special = np.column_stack([ids[given], ids[targets]]).astype(np.int64)
    step = max(_STRIP, _SIMILARITIES_AT_ONCE // len(vectors))
    for candidate_ids, candidate_vectors in candidates:
        for first in range(0, len(candidate_ids), step):
            some = candidate_ids[first : first + step].astype(np.int64)
            cosines = vectors @ candidate_vectors[first : first + step].T

            def scan(part: slice, some: np.ndarray = some, cosines: np.ndarray = cosines) -> None:
                state = best[part], scores[part], ranks[part]
                _scan(cosines, some, given[part], special[part], thresholds[part], *state)

            in_slices(scan, len(given))
    return Answers(best[:, 0], best[:, 1], best[:, 2], ranks)


@kernel
def _scan(
    cosines: np.ndarray,
    ids: np.ndarray,
    given: np.ndarray,
    special: np.ndarray,
    thresholds: np.ndarray,
    best: np.ndarray,
    scores: np.ndarray,
    ranks: np.ndarray,
) -> None:
    for question, threshold in enumerate(thresholds):
        # Rounding must not let the target beat its own score.
        threshold += np.float32(1e-5)
        for first in range(0, len(ids), _STRIP):
            a = cosines[given[question, 0], first : first + _STRIP]
            a_star = cosines[given[question, 1], first : first + _STRIP]
            b = cosines[given[question, 2], first : first + _STRIP]
            best_add, best_mul = scores[question, 0], scores[question, 1]
            # This loop has no branch, so it runs in SIMD. Few strips hold a new leader or a given word.
            above = leaders = np.int32(0)
            for i in range(len(a)):
                add = a_star[i] - a[i] + b[i]
                above += np.int32(add > threshold)
                leads = (a_star[i] + _ONE) * (b[i] + _ONE) >= best_mul * (a[i] + _ONE_AND_EPSILON)
                leaders += np.int32(
                    leads | (add >= best_add) | (max(a[i], a_star[i], b[i]) > np.float32(0.999))
                )
            if not leaders:
                ranks[question] += above
                continue
            for i in range(len(a)):
                word, add = ids[first + i], a_star[i] - a[i] + b[i]
                mul = (a_star[i] + _ONE) * (b[i] + _ONE) / (a[i] + _ONE_AND_EPSILON)
                allowed = word != special[question, 0] and word != special[question, 1]
                allowed = allowed and word != special[question, 2]
                ranks[question] += allowed and add > threshold and word != special[question, 3]
                for method, score in enumerate((add, mul, add)):
                    tied = score == scores[question, method] and word < best[question, method]
                    if (allowed or method == 2) and (score > scores[question, method] or tied):
                        scores[question, method], best[question, method] = score, word
