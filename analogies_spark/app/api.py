"""The Python API. The question commands print what it returns."""

import math
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from analogies_spark.app.queries import paraphrase, transform
from analogies_spark.app.queries.explain import explain
from analogies_spark.app.queries.study import Study
from analogies_spark.errors import AnalogiesError

if TYPE_CHECKING:
    from analogies_spark.app.queries.foreign import Foreign

Path = str | os.PathLike[str]
MAX_TOP = 100
MAX_PAIRS = 50
MAX_AMONG = 50_000


def open_run(location: Path, run: str | None = None) -> "Run":
    """Open the tables at a run's `--output`, as they stood after `run`: by default the last to finish.

    The examples here use a corpus in which `king` was planted to mean `man` and `royal` together.

    >>> run = open_run(location)
    >>> run.neighbours("king", top=1)[0].keys()
    dict_keys(['word', 'cosine', 'count'])
    """
    return Run(Study(os.fspath(location), run))


class Run:
    """Questions about one run, from `open_run`. They only read its tables.

    Answers are dicts and lists that `json.dumps` takes, with None for a number that does not exist.
    `pandas.json_normalize` makes a data frame of any list in them. docs/asking.md describes the fields.
    """

    def __init__(self, study: Study) -> None:
        self._study = study

    def __repr__(self) -> str:
        return f"open_run({self._study.tables.location.root!r}, run={self._study.record.run_id!r})"

    def explain(
        self,
        a: str,
        a_star: str,
        b: str,
        b_star: str | None = None,
        *,
        top: int = 5,
        search: bool = False,
        error_smoothing: float | None = None,
        vectors: Path | None = None,
        negative: float | None = None,
    ) -> dict[str, Any]:
        """The error terms of "a is to a* as b is to b*" (Corollary 3.2).

        Without `b_star`, or with `search`, the candidates include the `top` words by 3CosAdd and the `top` by
        paraphrase error. `vectors` names someone else's embeddings, and `negative` their word2vec k.

        >>> (queen,) = run.explain("man", "king", "woman", "queen")["candidates"]
        >>> queen["set"], queen["set_star"], queen["verdict"]
        (['woman', 'king'], ['queen', 'man'], 'paraphrase')
        """
        study = self._study
        words = study.known([a, a_star, b] if b_star is None else [a, a_star, b, b_star])
        smoothing, top = study.error_lambda(error_smoothing), _bounded("--top", top, MAX_TOP)
        foreign = self._foreign(vectors, negative, smoothing)
        return self._answer(explain(study, words, top, search, smoothing, foreign), smoothing, foreign)

    def paraphrase(
        self,
        words: str | Iterable[str],
        against: str | Iterable[str] | None = None,
        *,
        top: int = 5,
        error_smoothing: float | None = None,
        vectors: Path | None = None,
        negative: float | None = None,
    ) -> dict[str, Any]:
        """The words that best paraphrase a set (D1), surest first; or how well the set `against` does (D2).

        >>> run.paraphrase(["man", "royal"])["best"]["kl"][0]
        'king'
        >>> run.paraphrase(["man", "royal"], against="girl")["candidates"][0]["verdict"]
        'different'
        """
        study = self._study
        own, smoothing = study.word_set(_listed(words)), study.error_lambda(error_smoothing)
        other = None if against is None else study.word_set(_listed(against))
        top, foreign = _bounded("--top", top, MAX_TOP), self._foreign(vectors, negative, smoothing)
        if other:
            return self._answer(
                paraphrase.set_against_set(study, own, other, smoothing, foreign), smoothing, foreign
            )
        return self._answer(paraphrase.paraphrase(study, own, top, smoothing, foreign), smoothing, foreign)

    def transform(
        self,
        *pairs: Sequence[str],
        add: str | Iterable[str] = (),
        remove: str | Iterable[str] = (),
        top: int = 10,
        among: int = 5_000,
        error_smoothing: float | None = None,
    ) -> dict[str, Any]:
        """Search the `among` most frequent words for parameters that take each x to its x* (D3 and D4).

        Given W⁺ as `add` or W⁻ as `remove`, test those instead.

        >>> found = run.transform(("man", "king"))["parameters"][0]
        >>> found["add"]
        ['royal']
        >>> run.transform(("man", "king"), ("woman", "queen"), add="royal")["verdict"]
        'paraphrase'
        """
        study = self._study
        if not 1 <= len(pairs) <= MAX_PAIRS or any(len(_listed(pair)) != 2 for pair in pairs):
            raise AnalogiesError(
                f"transform takes 1 to {MAX_PAIRS} pairs; give two words, x and x*, for each."
            )
        known, smoothing = [study.known(pair) for pair in pairs], study.error_lambda(error_smoothing)
        plus, minus = study.known(_listed(add)), study.known(_listed(remove))
        if plus or minus:
            return self._answer(transform.check_parameters(study, known, plus, minus, smoothing), smoothing)
        among, top = _bounded("--among", among, MAX_AMONG), _bounded("--top", top, MAX_TOP)
        return self._answer(transform.search_parameters(study, known, among, top), smoothing)

    def neighbours(self, word: str, *, top: int = 10, explicit: bool = False) -> list[dict[str, Any]]:
        """The nearest words by the cosine of their embeddings or, if `explicit`, of their PMI columns.

        >>> run.neighbours("car", explicit=True)[0]["word"]
        'automobile'
        """
        (known,) = self._study.known([word])
        return _plain(
            paraphrase.neighbours(self._study, known, _bounded("--top", top, 100 * MAX_TOP), explicit)
        )

    def _foreign(self, path: Path | None, negative: float | None, smoothing: float) -> "Foreign | None":
        if path is None:
            if negative is not None:
                raise AnalogiesError("--negative describes other people's vectors; name them with --vectors.")
            return None
        if smoothing != (own := self._study.settings.smoothing):
            raise AnalogiesError(
                f"--vectors needs terms that can be projected; give --error-smoothing {own}."
            )
        from analogies_spark.app.queries.foreign import Foreign

        return Foreign(self._study, os.fspath(path), negative)

    def _answer(
        self, record: dict[str, Any], smoothing: float, foreign: "Foreign | None" = None
    ) -> dict[str, Any]:
        study = self._study
        basis = {"run": study.record.run_id, "margin": study.settings.margin, "error_smoothing": smoothing}
        return _plain(basis | record | ({"linear_map": foreign.fit} if foreign else {}))


def _listed(words: str | Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _bounded(name: str, value: int, most: int) -> int:
    if value not in range(1, most + 1):
        raise AnalogiesError(f"{name} cannot be {value!r}; give a whole number from 1 to {most:,}.")
    return int(value)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
