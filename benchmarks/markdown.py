"""Tables for the docs."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is text and the rest are figures."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, rule, *rows)
    )


def figure(value: float) -> str:
    """Two digits or more, and no exponent."""
    return f"{value:,.{2 if value < 1 else 1 if value < 10 else 0}f}"
