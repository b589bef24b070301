"""How the ports of two machines correspond: plain data that both the gates and the replay interpret."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from bitblast.circuit import Circuit
from bitblast.formats import Format, Ieee
from verify.model.machine import Machine
from verify.model.netlist import Netlist
from verify.model.protocol import Protocol
from verify.model.tolerance import Tolerance


class Row(StrEnum):
    NUMBERS_TO_BITS = "numbers to their bits"
    BINARY = "bits to the numbers 0 and 1"
    LOGITS = "bits to logits"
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
    """Positions in the machine's `inputs` or `outputs`. Empty for an input that only the other side has."""
    number: Format | None
    logits: tuple[int, int] | None = None
    """The codes that a node is given for the bits 0 and 1. It is read as 0 if negative and as 1 if positive."""
    cast: Format | None = None
    """For an input under a tolerance: the node's own format, to which the number is rounded."""

    def bit_codes(self, number: Format) -> tuple[int, int]:
        """What a node of this format is given for the bits 0 and 1."""
        return self.logits or (number.round(Fraction(0)), number.round(Fraction(1)))


@dataclass(frozen=True)
class Link:
    """One input or output of the pair."""

    name: str
    sides: tuple[Reading, Reading]
    range: tuple[Fraction, Fraction] | None = None
    """For an input: the exact bounds on its value (0 or 1 for a bit), ends included."""
    is_pinned: bool = False
    """`--rest` gave it its range of one value."""

    @property
    def number(self) -> Format | None:
        """The format of this input's code: the first side's, unless only the second tells -0 from +0."""
        first, second = (side.number for side in self.sides)
        return second if isinstance(second, Ieee) and not isinstance(first, Ieee) else first


class Assumption(NamedTuple):
    """A condition on the inputs. Other inputs are outside the claim."""

    text: str
    logic: Circuit
    """Its variables are the bits of each input link's code in turn, least significant first. It may have cells."""
    literal: int


@dataclass(frozen=True, eq=False)
class Correspondence:
    """An *input* of the pair is a tuple of codes, one for each of `inputs`, in that link's `number` format.

    In lockstep it goes on with a code for each of the `streams` in round 1, then in round 2, and so on. With a
    protocol it is one request, and goes on with the design's uninitialised latches and then its ports in each cycle
    from power-up, each set of bits packed in one code.
    """

    machines: tuple[Machine, Machine]
    row: Row
    inputs: tuple[Link, ...]
    outputs: tuple[Link, ...]
    assumption: Assumption | None = None
    """It holds in round 0 and, in lockstep, in every round."""
    latency: int | None = None
    """Set for two circuits in lockstep. The first outputs in every round from 0 and the second from this one; if it is
    negative, the first is the late one. The machines' `attention` says just that."""
    protocol: Protocol | None = None
    notes: tuple[str, ...] = ()
    """What the pairing inferred or assumes. Every report about the pair states them."""
    tolerance: Tolerance | None = None
    """How far the outputs may differ. With None they must be the same."""

    @cached_property
    def streams(self) -> list[int]:
        """The input links that get a new value in every round: in lockstep, all but the uninitialised latches."""
        if self.latency is None:
            return []
        counts = [machine.port_count for machine in self.machines if isinstance(machine, Netlist)]
        return [
            index
            for index, link in enumerate(self.inputs)
            if any(port < count for side, count in zip(link.sides, counts, strict=True) for port in side.ports)
        ]

    def by_round(self, codes: Sequence[int]) -> Iterator[tuple[int, ...]]:
        """The code of every link in each round that an input covers."""
        current, later = list(codes[: len(self.inputs)]), codes[len(self.inputs) :]
        yield tuple(current)
        for first in range(0, len(later), len(self.streams) or 1):
            for index, code in zip(self.streams, later[first : first + len(self.streams)], strict=True):
                current[index] = code
            yield tuple(current)
