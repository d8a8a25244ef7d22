"""`passages`: the text behind a count or a support."""

from itertools import groupby

from analogies_spark.analysis.passages import occurrences
from analogies_spark.analysis.run import StoredRun, Words
from analogies_spark.analysis.within import Within
from analogies_spark.counting.word_sets import set_id
from analogies_spark.errors import AnalogiesError
from analogies_spark.formats.text_table import cell
from analogies_spark.questions.asking import Record
from analogies_spark.questions.wording import braces, group_note, prose, times
from analogies_spark.tables.schemas import WORD_SETS

MAX_PASSAGES = 200_000
_MARGIN = 10


def passages(run: StoredRun, words: Words, context: str | None, top: int | None) -> Record:
    """The first `top` in the order of the stored text, or all."""
    centre = None if context is None else run.word_ids[context]
    stored = run.read(WORD_SETS, ["support"], set_id=[set_id(words)])["support"].to_pylist()
    support = stored[0] if stored and context is None else None
    shown: list[Record] = []
    total, count = 0, 0.0
    for stretch, positions, weights in occurrences(run, run.ids(words), centre) if support != 0 else ():
        total += len(positions)
        if top is None and (support or total) > MAX_PASSAGES:
            raise AnalogiesError(f"There are over {MAX_PASSAGES:,} such passages; ask for some with --top.")
        if len(some := positions[: (top or MAX_PASSAGES) - len(shown)]):
            shares = [None] * len(some) if weights is None else weights[: len(some)].tolist()
            found = stretch.passages(some, context is not None, _MARGIN)
            shown += (each | {"weight": share} for each, share in zip(found, shares, strict=True))
        count += 0 if weights is None else weights.sum()
        if support and len(shown) == top:
            total = support
            break
    asked: Record = {"run": run.record.run_id, "words": words, "context": context}
    asked |= {"group": run.described if isinstance(run, Within) else None}
    return asked | {"total": total, "count": None if context is None else count, "passages": shown}


def as_text(answer: Record) -> str:
    words, context, total, shown = (
        braces(answer["words"]),
        answer["context"],
        answer["total"],
        answer["passages"],
    )
    group = group_note(answer["group"]) if answer["group"] else ""
    if not total:
        return prose(
            f"{words} never occurs within one window{f' of {cell(context)}' if context else ''}.", group
        )
    if context is None:
        opening = f"{words} occurs within one window {times(total)}: that is its support."
    else:
        opening = (
            f"{words} occurs within the window of {cell(context)} {times(total)}. "
            f"The weights on the left add up to the count N(W, c) = {answer['count']:,.6g}."
        )
    key = "The words are in [brackets]" + (", and the context is in <angles>." if context else ".")
    rest = f" These are the first {len(shown):,}; --top N or --all shows more." if len(shown) < total else ""
    lines = [prose(opening, group, key + rest)]
    for (source, document), some in groupby(shown, lambda each: (each["source"], each["document"])):
        lines += ["", f"{cell(source)}, document {document}", *map(passage_line, some)]
    return "\n".join(lines)


def passage_line(passage: Record) -> str:
    text = passage["text"]
    for mark in reversed(passage["marks"]):
        left, right = "<>" if mark["is_context"] else "[]"
        text = f"{text[: mark['start']]}{left}{mark['word']}{right}{text[mark['end'] :]}"
    weight = "" if passage["weight"] is None else f"{passage['weight']:<8.3g} "
    return f"  {weight}{cell(text)}"
