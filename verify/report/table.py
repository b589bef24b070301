"""Text in aligned columns."""

from collections.abc import Container, Iterable, Sequence
from itertools import zip_longest
from unicodedata import combining, east_asian_width

from verify.model.wording import printable

_WIDEST_COLUMN = 80
"""A longer cell sticks out rather than pushing its whole column apart."""


def table(rows: Iterable[Sequence[str]], right: Container[int] = (), indent: str = "") -> str:
    """A line for each row, with the columns whose indexes are in `right` flush right. Cells may be users' text."""
    cells = [list(map(printable, row)) for row in rows]
    columns = zip_longest(*cells, fillvalue="")
    widths = [max((size for size in map(_width, column) if size <= _WIDEST_COLUMN), default=0) for column in columns]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - _width(cell))
        return padding + cell if column in right else cell + padding

    return "\n".join((indent + "  ".join(padded(*each) for each in enumerate(row))).rstrip() for row in cells)


def _width(text: str) -> int:
    """In the cells of a terminal."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) in "WF" else not combining(character) for character in text)
