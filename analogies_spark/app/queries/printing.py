"""Each answer as a screen of text, with the noise-corrected estimates first. `--json` has the rest."""

from collections.abc import Iterable, Iterator
from typing import Any

from analogies_spark.app.text_table import cell, text_table

Record = dict[str, Any]

_TERMS = {"rho": "PE ‖ρ‖", "sigma": "CE ‖σ‖", "tau": "IE ‖τ·1‖", "dependence": "CE+IE", "total": "total"}
_FALSE_POSITIVES = {
    "cancellation": "the embeddings add up only because ρ and the dependence error cancel",
    "null_space": "the embeddings add up only because C† does not see most of the error",
}
_ESTIMATE = ["supports", "paraphrase error", "verdict"]


def explain(answer: Record) -> str:
    a, a_star, b = map(cell, answer["question"])
    candidates = answer["candidates"]
    nearest = ", ".join(f"{cell(each['word'])} {each['score']:.2f}" for each in answer["nearest"])
    if not candidates:
        return "The vocabulary has no other word."
    first = candidates[0]
    title = f"{a} : {a_star} :: {b} : {cell(first['word'])}"
    title += f"  (rank {first['rank']:,} by 3CosAdd)" if first["rank"] else ""
    parts = [f"{title}\nNearest to {a_star} − {a} + {b}: {nearest}"]
    if len(candidates) > 1:
        header = ["b*", *_ESTIMATE, "3CosAdd rank", "PE", "CE", "IE", "total", "false positive"]
        rows = (
            [each["word"] + " *" * each["held_out"], *_estimate(each), each["rank"], *_terms(each)]
            for each in candidates
        )
        parts.append(f"{text_table(header, rows)}\n{_terms_note(first)}")
        if any(each["held_out"] for each in candidates):
            parts[-1] += "\n* Half of the corpus chose this word, and the other half gave its estimate."
    return _page(*parts, *_in_detail(first, answer))


def paraphrase(answer: Record) -> str:
    candidates, words = answer["candidates"], _set(answer["set"])
    if not answer["best"]:
        return _page(*_in_detail(candidates[0], answer))
    if not candidates:
        return "The vocabulary has no other word."
    ways = {"kl": "By KL(W ‖ w*)", "kl_reverse": "By KL(w* ‖ W)", "embedding": "Nearest to the sum"}
    lines = [f"W = {words}, support {answer['support']:,}"]
    lines += [f"{ways[way] + ':':20}{', '.join(map(cell, found))}" for way, found in answer["best"].items()]
    header = [
        "w*",
        "support",
        *_ESTIMATE[1:],
        "KL",
        "reverse",
        "cosine",
        "PE",
        "CE",
        "IE",
        "total",
        "false positive",
    ]
    rows = (
        [each["word"], each["support_star"], *_estimate(each)[1:]]
        + [_fixed(each[name]) for name in ("kl", "kl_reverse", "cosine")]
        + _terms(each)
        for each in candidates
    )
    notes = [
        _scale_note(answer),
        _terms_note(candidates[0]),
        "Add --against WORD for one candidate in detail.",
    ]
    if not answer["support"]:
        notes[0] = f"{words} never occurs in the corpus, so only its embedding sum can be compared."
    return _page(
        "\n".join(lines), text_table(header, rows), "\n".join(notes), *_linear_map(answer, candidates[0])
    )


def transform(answer: Record) -> str:
    return _tested(answer) if "verdict" in answer else _searched(answer)


def neighbours(answer: list[Record]) -> str:
    rows = ([each["word"], _fixed(each["cosine"]), each["count"]] for each in answer)
    return text_table(["word", "cosine", "count"], rows)


def _searched(answer: Record) -> str:
    rows = (
        [
            *(" ".join(each[side]) or None for side in ("add", "remove")),
            " → ".join(pair["pair"]),
            *_estimate(pair),
            _fixed(each["offset_cosine"]),
        ]
        for each in (answer["without_parameters"], *answer["parameters"])
        for pair in each["pairs"]
    )
    notes = [
        _scale_note(answer),
        "Half of the corpus chose and ranked the parameters, and the other half gave these estimates.",
        "The cosine is between w⁺ − w⁻ and w_x* − w_x. Test parameters in full with --add and --remove.",
    ]
    if not answer["parameters"]:
        notes[1:] = ["No parameters were found: these words meet the others too seldom."]
    return _page(text_table(["W⁺", "W⁻", "pair", *_ESTIMATE, "cosine"], rows), "\n".join(notes))


def _tested(answer: Record) -> str:
    pairs, offset = answer["pairs"], answer["offset"]
    outcome = {
        "paraphrase": "transform every pair",
        "different": "do not transform every pair",
        "too_little_evidence": "cannot be judged for every pair: there is too little evidence",
    }[answer["verdict"]]
    header = ["pair", *_ESTIMATE, "cosine to u", "PE", "CE", "IE", "total", "false positive"]
    rows = ([" → ".join(p["pair"]), *_estimate(p), _fixed(p["offset_cosine"]), *_terms(p)] for p in pairs)
    parts = [
        f"W⁺ = {_set(answer['add'])} and W⁻ = {_set(answer['remove'])} {outcome}.",
        text_table(header, rows),
        f"{_scale_note(answer)}\n{_terms_note(pairs[0])}\n"
        f"The common offset u has length {cell(offset['norm'])}, "
        f"and a cosine of {_fixed(offset['parameter_cosine'])} to w⁺ − w⁻ (equation 9).",
    ]
    if answer["analogies"]:
        rows = (
            ["{} : {} :: {} : {}".format(*each["words"]), *_terms(each)[:4]] for each in answer["analogies"]
        )
        parts.append(text_table(["Theorem 3", "PE", "CE", "IE", "total"], rows))
    return _page(*parts)


def _in_detail(each: Record, answer: Record) -> Iterator[str]:
    sets = f"W = {_set(each['set'])}, support {each['support']:,}; "
    sets += f"W* = {_set(each['set_star'])}, support {each['support_star']:,}"
    yield "\n".join([sets, *_verdict(each, answer)])
    if each["each_set"] and each["sigma_error"] is not None:
        sides = (*each["each_set"], each)
        rows = [
            ["σ, on the same scale", *(_interval(side, "sigma_error", "sigma") for side in sides)],
            ["τ", *(_interval(side, "tau", "tau") for side in sides)],
        ]
        yield text_table(["dependence", "W", "W*", "W against W*"], rows)
    share = "all" if each["context_share"] == 1 else f"{each['context_share']:.2%} of"
    places = {
        "pmi": f"PMI, {share} contexts",
        "well_observed": f"PMI, {each['well_observed']:,} well observed",
        "projected": "projected by C†",
        "foreign": "mapped to their vectors",
    }
    norms = (
        [label, *map(each["norms"][place].get, _TERMS)]
        for place, label in places.items()
        if each["norms"][place]
    )
    yield text_table([f"raw terms, λ = {answer['error_smoothing']:g}", *_TERMS.values()], norms)
    yield "\n".join(_remarks(each))
    yield from _linear_map(answer, each)


def _verdict(each: Record, answer: Record) -> Iterator[str]:
    if each["paraphrase_error"] is None:
        is_seen = each["support"] and each["support_star"]
        yield "Verdict: too little evidence; " + (
            "the corpus is too small for an estimate."
            if is_seen
            else "a set never occurs, so only the total exists."
        )
    else:
        yield (
            f"Paraphrase error: {_estimate(each)[1]}, "
            + "not " * (not each["detectable"])
            + "detectably above zero"
        )
        yield f"Verdict: {each['verdict'].replace('_', ' ')}"
        yield _scale_note(answer)
    if each["tokens_needed"]:
        yield f"A verdict would take about {float(format(each['tokens_needed'], '.2g')):,.0f} tokens."


def _remarks(each: Record) -> Iterator[str]:
    if each["norms"]["pmi"]["rho"] is not None:
        yield "Raw PE and CE are mostly sampling noise at low support, and that noise cancels in the total."
    if each["norms"]["projected"] is None:
        yield "The terms can be projected only at the λ of the embeddings."
    if each["null_share"] is not None:
        yield f"The null space of C† holds {each['null_share']:.0%} of the squared total."
    if each["cancelled_share"] is not None and len(each["set"]) > 1 < len(each["set_star"]):
        share = _fixed(each["cancelled_share"])
        yield f"Cancellation of the well-observed dependence errors: {share} (1 is full, 0 is none)."
    if largest := each["largest_rho"]:
        doubt = "beyond doubt" if largest["is_clear"] else "which may be noise"
        yield f"The largest well-observed |ρ_c|, by context: {_carrier(largest)}, {doubt}."
    elif each["support"] and each["support_star"]:
        yield "No context is observed well enough to judge its own ρ_c."
    if each.get("kl") is not None:
        yield f"KL(W ‖ W*) is {each['kl']:.2f} and KL(W* ‖ W) is {each['kl_reverse']:.2f}, both raw."
    if each["false_positive"]:
        yield f"False positive: {_FALSE_POSITIVES[each['false_positive']]}."
    for name, label in (("rho", "PE"), ("sigma", "CE"), ("total", "Total")):
        if carriers := each["carriers"][name]:
            yield f"{label} is carried by: {', '.join(map(_carrier, carriers))}"
    if not all(carrier["well_observed"] for carrier in each["carriers"]["rho"] + each["carriers"]["sigma"]):
        yield "A context marked ? is not well observed."


def _carrier(each: Record) -> str:
    return f"{cell(each['context'])} {each['value']:+.2f}" + "?" * (not each.get("well_observed", True))


def _linear_map(answer: Record, each: Record) -> Iterator[str]:
    if not (fit := answer.get("linear_map")):
        return
    lines = [
        f"A linear map from PMI to {cell(fit['model'])} has R² {_fixed(fit['r_squared'])} and mean cosine "
        f"{_fixed(fit['cosine'])} on {fit['held_out_words']:,} held-out words."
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
            f"Their error for {_set(each['set_star'])} is {cell(norms['actual'])}, and the map misses "
            f"it by {cell(norms['unexplained'])}. The shift log {fit['k']:g} {shift}."
        )
    yield "\n".join(lines)


def _scale_note(answer: Record) -> str:
    margin = answer["margin"]
    return f"Errors are noise-corrected, with 90% intervals. Unrelated sets have 1; the margin is {margin:g}."


def _terms_note(each: Record) -> str:
    where = "projected by C†" if each["norms"]["projected"] else "in PMI space"
    return f"PE, CE, IE and their total are raw norms, {where}: compare them only at like support."


def _estimate(each: Record) -> list[str]:
    supports = f"{each['support']:,} / {each['support_star']:,}"
    return [supports, _interval(each, "paraphrase_error", "paraphrase"), each["verdict"].replace("_", " ")]


def _terms(each: Record) -> list[Any]:
    norms = each["norms"]["projected"] or each["norms"]["pmi"]
    flag = (each.get("false_positive") or "").replace("_", " ")
    return [*(_fixed(norms[name]) for name in ("rho", "sigma", "tau", "total")), flag]


def _interval(each: Record, value: str, ends: str) -> str:
    low, high = each[f"{ends}_low"], each[f"{ends}_high"]
    return _fixed(each[value]) + ("" if low is None or low == high else f" ({_fixed(low)} to {_fixed(high)})")


def _fixed(value: float | None) -> str:
    return "-" if value is None else f"{value:z.2f}"


def _set(words: Iterable[str]) -> str:
    return "{" + ", ".join(map(cell, words)) + "}"


def _page(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)
