"""Pieces of text that the questions share. The noise-corrected estimates come first."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from analogies_spark.formats.text_table import cell, text_table
from analogies_spark.questions.asking import Record

WIDTH = 110
NO_SCALE = "too few unrelated sets occur to give errors their scale R, so R is unknown."
ESTIMATE = ["supports", "paraphrase error", "verdict"]
TERMS = ["‖ρ‖", "‖σ‖", "‖τ‖", "‖total‖", "flag"]
_NORMS = {"rho": "‖ρ‖", "sigma": "‖σ‖", "tau": "‖τ‖", "dependence": "‖σ−τ‖", "total": "‖total‖"}
_SYMBOLS = (
    "ρ is how the sets' contexts differ, σ how their words depend on each other beside a context, "
    "and τ how they do so overall; total = ρ + σ − τ."
)
_FALSE_POSITIVES = {
    "cancellation": "the embeddings add up only because ρ and the dependence errors cancel",
    "null_space": "the embeddings add up only because C†, the map from PMI to them, misses most of the error",
}
_BOTH_HOLD = (
    "That does not contradict `paraphrase`: the verdict compares contexts on average, "
    "and the flag rests on single contexts that clearly differ."
)


def account(each: Record, answer: Record, remark: str = "") -> str:
    """The two sets, and the verdict on them."""
    sets = (
        f"The paper compares two sets: W = {braces(each['set'])} occurs {times(each['support'])} "
        f"(its support) and W* = {braces(each['set_star'])} {times(each['support_star'])}."
    )
    meaning = "They are a paraphrase if the same words surround both; that is not “the analogy works”."
    return prose(sets, meaning) + "\n" + prose(*_verdict(each, answer), remark)


def _verdict(each: Record, answer: Record) -> Iterator[str]:
    if not (each["support"] and each["support_star"]):
        yield "Verdict: none, as a set never occurs. Only the total error exists."
    elif each["paraphrase_error"] is None:
        cause = "the sets occur too seldom for an estimate." if answer["scale"] else NO_SCALE
        yield f"Verdict: too little evidence; {cause}"
    else:
        above = "detectably above zero" if each["detectable"] else "not detectably above zero"
        yield f"Verdict: {each['verdict'].replace('_', ' ')}. Paraphrase error: {estimate(each)[1]}, {above}."
        yield scale_note(answer)
    if each["tokens_needed"]:
        yield f"A verdict would take about {float(format(each['tokens_needed'], '.2g')):,.0f} tokens."


def in_detail(each: Record, answer: Record) -> Iterator[str]:
    share = "all" if each["context_share"] == 1 else f"{each['context_share']:.2%} of"
    places = {
        "pmi": f"in PMI, {share} contexts",
        "well_observed": f"in well-observed ones ({each['well_observed']:,})",
        "projected": f"in the {answer['model']} model",
        "foreign": "in their vectors",
    }
    found = {label: each["norms"][place] for place, label in places.items() if each["norms"][place]}
    if not each["each_set"]:
        totals = "; ".join(f"{cell(norms['total'])} {label}" for label, norms in found.items())
        yield prose(f"The total error has length {totals}.", *_remarks(each))
    else:
        rows = [[label, *map(norms.get, _NORMS)] for label, norms in found.items()]
        lines = [
            prose(_SYMBOLS),
            text_table([f"raw length, smoothing {answer['error_smoothing']:g}", *_NORMS.values()], rows),
        ]
        if each["sigma_error"] is not None:
            sides = (*each["each_set"], each)
            rows = [
                ["σ, on that scale", *(interval(side, "sigma_error", "sigma") for side in sides)],
                ["τ", *(interval(side, "tau", "tau") for side in sides)],
            ]
            lines.append(text_table(["corrected for noise", "W", "W*", "W against W*"], rows))
        yield "\n".join(filter(None, [*lines, prose(*_remarks(each)), prose(*_flags([each]))]))
    yield from linear_map(answer, each)


def _remarks(each: Record) -> Iterator[str]:
    if each["each_set"]:
        yield "Raw ρ and σ are mostly noise at low support."
    if each["norms"]["projected"] is None:
        yield "The terms can be projected only at the λ of the embeddings."
    if (own := each["norms"]["foreign"] or each["norms"]["projected"]) and own["remainder"]:
        yield f"The model's own error has length {cell(own['actual'])}, and the terms leave a remainder of"
        yield cell(own["remainder"]) + (
            ": they explain little of it." if each["remainder_dominates"] else "."
        )
    if firm := [carrier for carrier in each["carriers"]["rho"] if carrier["well_observed"]]:
        shown = (f"{cell(carrier['context'])} {carrier['value']:+.2f}" for carrier in firm)
        yield f"Well-observed contexts that carry ρ: {', '.join(shown)}."
    if each.get("kl") is not None:
        yield f"The raw KL divergence is {each['kl']:.2f} from W to W*, and {each['kl_reverse']:.2f} back."


def _flags(records: list[Record]) -> Iterator[str]:
    for flag, meaning in _FALSE_POSITIVES.items():
        if any(each.get("false_positive") == flag for each in records):
            yield f"False positive: {meaning} (flag “{flag.replace('_', ' ')}”)."
    if any(each.get("false_positive") and each["verdict"] == "paraphrase" for each in records):
        yield _BOTH_HOLD


def linear_map(answer: Record, each: Record) -> Iterator[str]:
    if not (fit := answer.get("linear_map")):
        return
    lines = [
        f"A linear map from PMI to {cell(fit['model'])} has R² {fixed(fit['r_squared'])} and mean cosine "
        f"{fixed(fit['cosine'])} on {fit['held_out_words']:,} held-out words."
    ]
    if fit["product_shift"] is not None:
        lines.append(
            f"Their w·c has a correlation of {fit['product_correlation']:.2f} with PMI, "
            f"and is lower by {fit['product_shift']:.2f} on average."
        )
    if norms := each["norms"]["foreign"]:
        shift = (
            "cancels"
            if len(each["set"]) == len(each["set_star"])
            else f"adds a term of {cell(norms['shift'])}"
        )
        lines.append(
            f"Their error for {braces(each['set_star'])} is {cell(norms['actual'])}, and the map misses "
            f"it by {cell(norms['unexplained'])}. The shift log {fit['k']:g} {shift}."
        )
    yield prose(*lines)


def scale_note(answer: Record) -> str:
    if not answer["scale"]:
        return f"No error can be estimated: {NO_SCALE}"
    margin = answer["margin"]
    return (
        f"Errors are noise-corrected, with 90% intervals: 1 is unrelated, and below {margin:g} a paraphrase."
    )


def terms_note(records: list[Record]) -> str:
    where = "among the embeddings" if records[0]["norms"]["projected"] else "in PMI"
    return " ".join(
        [_SYMBOLS, f"Their lengths are raw, {where}: compare them only at like support.", *_flags(records)]
    )


def estimate(each: Record) -> list[str]:
    supports = f"{each['support']:,} / {each['support_star']:,}"
    return [supports, interval(each, "paraphrase_error", "paraphrase"), each["verdict"].replace("_", " ")]


def terms(each: Record) -> list[Any]:
    norms = each["norms"]["projected"] or each["norms"]["pmi"]
    flag = (each.get("false_positive") or "").replace("_", " ")
    return [*(fixed(norms[name]) for name in ("rho", "sigma", "tau", "total")), flag]


def interval(each: Record, value: str, ends: str) -> str:
    low, high = each.get(f"{ends}_low"), each.get(f"{ends}_high")
    return fixed(each[value]) + ("" if low is None or low == high else f" ({fixed(low)} to {fixed(high)})")


def fixed(value: float | None) -> str:
    return "-" if value is None else f"{value:z.2f}"


def times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def braces(words: Iterable[str]) -> str:
    return "{" + ", ".join(map(cell, words)) + "}"


def page(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def prose(*sentences: str) -> str:
    text = " ".join(filter(None, sentences))
    indent = "    " * text.startswith(" ")
    return textwrap.fill(
        text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def group_note(group: Record) -> str:
    size = f"documents: {group['documents']:,}; tokens: {group['tokens']:,}"
    return f"Only the group where {cell(group['where'])} counts ({size})."
