"""What a proof by segments shows about the rounds of the outputs. Recording it builds no gates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit

NO_SPREAD = 0


class Spread(NamedTuple):
    """How many more rounds than its least a side has run, after branches of different lengths were merged."""

    most: int
    selector: int
    parts: tuple[tuple[int, int], ...]
    """For a false selector and for a true one: some rounds, and the index of an earlier spread to add to them."""


class Moment(NamedTuple):
    """A point in a segment. Its literals are those of the segment's circuit."""

    conditions: tuple[int, ...]
    """All true in exactly the states that come to this point."""
    least: tuple[int, ...]
    spreads: tuple[int, ...]
    """Each side has then run its `least` rounds in this segment, plus the value of the spread with this index."""
    handed_on: tuple[int, ...] = ()
    """Where a cut is reached, the values of that cut's variables."""


@dataclass(frozen=True)
class Timing:
    """Of one segment."""

    outputs: list[Moment] = field(default_factory=list)
    """Where both sides give an output."""
    arrivals: list[Moment] = field(default_factory=list)
    """Where a cut is reached."""
    spreads: list[Spread] = field(default_factory=lambda: [Spread(0, FALSE, ())])

    def merged(self, selector: int, rounds: Sequence[int], spreads: Sequence[int]) -> int:
        """The spread of one side in two merged branches, over the lesser of their least rounds."""
        parts = tuple((each - min(rounds), spread) for each, spread in zip(rounds, spreads, strict=True))
        if parts[0] == parts[1]:
            return spreads[0]
        self.spreads.append(Spread(max(more + self.spreads[spread].most for more, spread in parts), selector, parts))
        return len(self.spreads) - 1

    def most(self, moment: Moment, side: int) -> int:
        return moment.least[side] + self.spreads[moment.spreads[side]].most


class SegmentLogic(NamedTuple):
    """The circuit that a segment's timing refers to. Its variables are the cut's, and meet the assumptions."""

    circuit: Circuit
    assumptions: tuple[int, ...]

    @staticmethod
    def of(circuit: Circuit, assumptions: tuple[int, ...]) -> SegmentLogic:
        """Only for reading. It leaves out the tables that building needs, so it is quick to send between processes."""
        bare = Circuit()
        bare.left, bare.right, bare.variables, bare.cells = (
            circuit.left,
            circuit.right,
            circuit.variables,
            circuit.cells,
        )
        return SegmentLogic(bare, assumptions)


class CutGraph(NamedTuple):
    """The timing of a whole proof, as far as that goes if it has a bound. Segment 0 is the start's."""

    timings: tuple[Timing, ...]
    targets: tuple[tuple[int, ...], ...]
    """For each segment and each of its arrivals, the segment that comes next."""
    logic: tuple[SegmentLogic, ...] = ()
    """For each segment. Left out if there is only one path."""

    @property
    def has_one_path(self) -> bool:
        """Whether all inputs have the same output rounds."""
        return all(
            set(moment.conditions) == {TRUE} and set(moment.spreads) == {NO_SPREAD}
            for timing in self.timings
            for moment in (*timing.outputs, *timing.arrivals)
        )
