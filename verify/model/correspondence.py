"""How the ports of two machines correspond: plain data that both the gates and the replay interpret."""

from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from bitblast.formats import Format, Ieee
from verify.model.machine import Machine


class Row(StrEnum):
    NUMBERS_TO_BITS = "numbers to their bits"
    BINARY = "bits to the numbers 0 and 1"
    PROGRAMS = "program to program"
    NETWORKS = "network to network"


@dataclass(frozen=True)
class Reading:
    """How one side holds one value.

    With `number` None the value is one bit, held by one port. Otherwise it is a number, held by one node of that
    format or by `number.width` ports, a bit each, most significant first. A node that holds a bit is given +0 or 1,
    and is read as a bit only if it is exactly 0 (of either sign) or 1.
    """

    ports: tuple[int, ...]
    """Positions in the machine's `inputs` or `outputs`."""
    number: Format | None


@dataclass(frozen=True)
class Link:
    """One input or output of the pair."""

    name: str
    sides: tuple[Reading, Reading]
    range: tuple[Fraction, Fraction] | None = None
    """For an input: the exact bounds on its value (0 or 1 for a bit), ends included."""

    @property
    def number(self) -> Format | None:
        """The format of this input's code: the first side's, unless only the second tells -0 from +0."""
        first, second = (side.number for side in self.sides)
        return second if isinstance(second, Ieee) and not isinstance(first, Ieee) else first


@dataclass(frozen=True, eq=False)
class Correspondence:
    """An *input* of the pair is a tuple of codes, one for each of `inputs`, in that link's `number` format."""

    machines: tuple[Machine, Machine]
    row: Row
    inputs: tuple[Link, ...]
    outputs: tuple[Link, ...]
