"""Aligned columns for a terminal."""

from collections.abc import Iterable, Sequence


def cell(value: object) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    # A corpus must not be able to send the terminal its control codes.
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns of numbers and percentages go to the right, all others to the left."""
    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    columns = list(zip(*lines, strict=True))
    widths = [max(map(len, column)) for column in columns]
    is_number = [all(set(text) <= set("0123456789.,%e+-") for text in column[1:]) for column in columns]
    return "\n".join(
        "  ".join(
            text.rjust(width) if right else text.ljust(width)
            for text, width, right in zip(line, widths, is_number, strict=True)
        ).rstrip()
        for line in lines
    )
