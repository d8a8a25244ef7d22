"""The finding, for a terminal."""

from analogies_spark.evidence.resampling import LEVEL, MIN_QUESTIONS, MIN_WORD_PAIRS
from analogies_spark.finding.answers import BASELINE, Record
from analogies_spark.finding.independent import FREQUENT_CONTEXTS
from analogies_spark.finding.questions import MIN_SUPPORT
from analogies_spark.formats.text_table import cell, text_table
from analogies_spark.questions.wording import prose

_TOO_LITTLE = "too little evidence"
_NAMES = {
    None: "(the right b* alone)",
    "any_word": "any word",
    "same_category": "same category",
    "as_close_to_b": "as close to b",
    "b_itself": "b itself",
    "paraphrase_error": "paraphrase error",
    "sigma_error": "σ error",
    "abs_tau": "|τ|",
    "rho_norm": "raw ‖ρ‖",
    "dependence_norm": "raw ‖σ − τ‖",
    "total_norm": "‖total‖ (nearly circular)",
    BASELINE: "low support (baseline)",
    "rare_word": "a rare word (baseline)",
    "sigma": "σ, corrected",
    "tau": "τ",
    "dependence": "σ − τ",
}


def as_text(found: Record) -> str:
    opening = (
        f"{cell(found['question_set'])}, by the {found['model']} model, on {found['tokens']:,} tokens.\n"
        f"{_standings(found['standings'])}\n\nThe paper's account: {found['supported']:,} of "
        f"{found['asked']:,} questions can be measured at support {MIN_SUPPORT} or more.\n"
        f"Counting mirrors once leaves {found['questions']:,}, over {found['word_pairs']:,} word pairs."
    )
    if not found["enough_evidence"]:
        return (
            f"{opening}\nThat is {_TOO_LITTLE} for any finding, which needs {MIN_QUESTIONS} questions over "
            f"{MIN_WORD_PAIRS} word pairs. Add text or questions."
        )
    opening += f" Brackets hold {LEVEL:.0%} intervals."
    means = (
        "Mean errors for the right b*, where 1 is the distance between unrelated sets:\n"
        "  paraphrase     {paraphrase}\n  σ of one set   {sigma_each}\n  σ(W) − σ(W*)   {sigma_net}"
    ).format(**{name: _interval(each) for name, each in found["mean_errors"].items()})
    parts = *_paraphrase(found), *_dependence(found), *_failure(found), *_association(found["association"])
    return "\n\n".join((opening, _in_short(found), means, *parts))


def _in_short(found: Record) -> str:
    kin = next(row for row in found["paraphrase"] if row["control"] == "same_category")
    within, between = (is_negative(found["association"][name]["partial"]) for name in ("within", "between"))
    answers = {
        "Is the right answer a better paraphrase than others of its kind?": _answer(kin["corrected"], 0.5),
        "Does accuracy fall as the paraphrase error rises, within categories?": within,
        "And between whole categories?": between,
    }
    lines = (f"  {question} {(answer or _TOO_LITTLE).capitalize()}." for question, answer in answers.items())
    return "\n".join(("In short, from sections 1 and 4:", *lines))


def _standings(found: Record | None) -> str:
    if not found:
        return "No question has a standing. If an earlier release made this run, `evaluate` adds them."
    right, lucky, unlucky, wrong = found.values()
    return prose(
        f"Of {sum(found.values()):,} answers, {right + lucky:,} are right, {right:,} of them clearly.",
        f"Of {unlucky + wrong:,} failures, {unlucky:,} are within noise: more text may mend them.",
        f"The other {wrong:,} are clear, and nearly all of those will stay.",
    )


def _paraphrase(found: Record) -> tuple[str, ...]:
    rows = (
        (
            *(_NAMES[row["control"]], row["min_support"], row["questions"], row["word_pairs"]),
            *(_interval(row["corrected"]), _interval(row["raw"]), _answer(row["corrected"], 0.5)),
        )
        for row in found["paraphrase"]
    )
    return (
        "1. Is the paraphrase error smaller for the right b* than for a control?\n"
        "   The share of questions in which it is; chance is 0.5. All but b itself have the support of b*.",
        text_table(("control", "support ≥", "questions", "pairs", "corrected", "raw ‖ρ‖", "answer"), rows),
    )


def _dependence(found: Record) -> tuple[str, ...]:
    rows = (
        (
            *(_NAMES[row["term"]], row["smoothing"], _NAMES[row["control"]]),
            *(_interval(row[name]) if name in row else "" for name in ("observed", "independent", "excess")),
            _answer(row.get("excess", row["observed"]), 0) if row["control"] else "",
        )
        for row in found["dependence"]
    )
    return (
        "2. Do the dependence terms cancel more for the right b* than for a control?\n"
        "   The share that cancels for the right b*, and then its gain over each control.\n"
        f"   σ − τ covers the {FREQUENT_CONTEXTS:,} most frequent contexts. Smoothing makes it cancel\n"
        "   even for conditionally independent words, so its answer is about the excess column.",
        text_table(("term", "λ", "control", "observed", "if independent", "excess", "answer"), rows),
    )


def _failure(found: Record) -> tuple[str, ...]:
    rows = (
        (
            *(_NAMES[row["predictor"]], _interval(row["auc"]), _interval(row["within_category"])),
            "" if row["predictor"] == BASELINE else _interval(row["over_support"]),
        )
        for row in found["failure"]
    )
    leads = (
        (_NAMES[row["predictor"]], _NAMES[row["over"]], _interval(row["lead"]), _answer(row["lead"], 0))
        for row in found["leads"]
    )
    return (
        f"3. Which term best predicts that 3CosAdd fails, as it does on {found['failures']:,.0f} questions?\n"
        "   The AUC; chance is 0.5. The total is close to what 3CosAdd itself minimises.",
        text_table(("predictor", "AUC", "within a category", "gain over support"), rows),
        text_table(("is", "better than", "gain in AUC", "answer"), leads),
    )


def _association(found: Record) -> tuple[str, ...]:
    rows = (
        (
            *(f"{name} categories", f"{found[name][unit]:,} {unit}"),
            *(correlation(found[name][each]) for each in ("plain", "partial")),
            is_negative(found[name]["partial"]),
        )
        for name, unit in (("between", "categories"), ("within", "questions"))
    )
    return (
        "4. Does accuracy fall as the paraphrase error rises, with support and frequency held fixed?\n"
        "   Their rank correlation; chance is 0. p is how often shuffled categories give one as far from 0.",
        text_table(("compared", "over", "plain", "held fixed", "answer"), rows),
    )


def correlation(found: Record | None) -> str:
    """With its p or its interval, whichever it has."""
    if not found or "p" not in found:
        return _interval(found)
    p = "p < 0.001" if found["p"] < 0.001 else f"p = {found['p']:.3f}"
    return f"{found['value']:.3f} ({p})"


def is_negative(found: Record | None) -> str:
    if not found:
        return ""
    is_clear = found["p"] < 1 - LEVEL if "p" in found else found["low"] * found["high"] > 0
    return "not shown" if not is_clear else "yes" if found["value"] < 0 else "no, the reverse"


def _interval(found: Record | None) -> str:
    return "{value:.3f} [{low:.3f}, {high:.3f}]".format(**found) if found else _TOO_LITTLE


def _answer(found: Record | None, chance: float) -> str:
    if not found:
        return ""
    return "yes" if found["low"] > chance else "no, the reverse" if found["high"] < chance else "not shown"
