"""Which answer stands for a question, and which word sets explain it."""

from collections.abc import Container

from analogies_spark.formats.questions import Question


def b_star_of(question: Question, known: Container[str]) -> str | None:
    """The first answer that can be predicted, else the first that is known, else the first."""
    given = (question.a, question.a_star, question.b)
    return min(question.answers, key=lambda word: (word not in known, word in given), default=None)


def sets_of(question: Question, known: Container[str]) -> tuple[tuple[str, ...], ...]:
    """W = {b, a*} and W* = {b*, a} of Corollary 3.2, each sorted. None without a b*."""
    if (b_star := b_star_of(question, known)) is None:
        return ()
    return tuple(sorted((question.b, question.a_star))), tuple(sorted((b_star, question.a)))
