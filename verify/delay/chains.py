"""A proof's segments, one after another in one circuit, with each side's round as a word."""

from collections.abc import Sequence
from typing import NamedTuple

from bitblast.aig import FALSE, TRUE, Word
from bitblast.circuit import Circuit
from bitblast.words import add, constant, resize, select
from verify.prove.claims.obligation import Obligation
from verify.prove.segments.timing import CutGraph, Moment


class Count(NamedTuple):
    """A number of rounds: `least`, plus a word whose value takes it to `most` at the most."""

    least: int
    most: int
    more: Word = ()

    def plus(self, circuit: Circuit, other: Count) -> Count:
        least, most = self.least + other.least, self.most + other.most
        return Count(least, most, resize(add(circuit, self.more, other.more), (most - least).bit_length()))

    def above(self, circuit: Circuit, floor: int) -> Word:
        """By how much it exceeds a number that is no more than `least`."""
        return resize(add(circuit, self.more, constant(self.least - floor)), (self.most - floor).bit_length())

    def unless(self, circuit: Circuit, condition: int, other: Count) -> Count:
        """This count, or the other if the condition holds."""
        if condition in (FALSE, TRUE):
            return other if condition else self
        least = min(self.least, other.least)
        more = select(circuit, condition, other.above(circuit, least), self.above(circuit, least))
        return Count(least, max(self.most, other.most), more)


class Point(NamedTuple):
    """Runs that meet the guard come here, with each side in the given round."""

    guard: int
    rounds: tuple[Count, ...]
    variables: Sequence[int] = ()
    """At a cut, the values of its variables."""


class Chain:
    """All runs from the states of one cut. Rounds count from there, and the circuit's variables are the cut's."""

    def __init__(self, graph: CutGraph, first: int) -> None:
        self._graph, self.circuit, (logic, assumptions) = graph, Circuit(), graph.logic[first]
        variables = self.circuit.word(len(logic.variables))
        self._assumptions = self.circuit.import_cone(logic, assumptions, variables)
        self.front = {first: Point(TRUE, (Count(0, 0), Count(0, 0)), variables)}
        """Where the runs are now, by the segment that they take next."""
        self.outputs: list[list[Point]] = []
        """For each step so far."""

    def extend(self) -> None:
        """Take one more segment in every run."""
        entries, self.front = self.front, {}
        self.outputs.append([])
        for index, entry in entries.items():
            outputs, arrivals = self._follow(index, entry)
            self.outputs[-1] += (output for output in outputs if output.guard != FALSE)
            for target, arrival in zip(self._graph.targets[index], arrivals, strict=True):
                if arrival.guard != FALSE:
                    self.front[target] = self._either(self.front[target], arrival) if target in self.front else arrival

    def obligation(self, goals: Sequence[int]) -> Obligation:
        """With only the logic that it needs, since a prover works on every cell that it is given."""
        circuit, count = Circuit(), len(self._assumptions)
        variables = circuit.word(len(self.circuit.variables))
        literals = circuit.import_cone(self.circuit, [*self._assumptions, *goals], variables)
        return Obligation(circuit, tuple(literals[:count]), tuple(literals[count:]))

    def _follow(self, index: int, entry: Point) -> tuple[list[Point], list[Point]]:
        """The outputs and arrivals of a segment that begins at `entry`. Selectors that fold there narrow the counts."""
        circuit, timing, logic = self.circuit, self._graph.timings[index], self._graph.logic[index].circuit
        roots = [spread.selector for spread in timing.spreads]
        roots += (bit for each in (*timing.outputs, *timing.arrivals) for bit in (*each.conditions, *each.handed_on))
        copy = dict(zip(roots, circuit.import_cone(logic, roots, entry.variables), strict=True))
        spreads = [Count(0, 0)]
        for _, selector, parts in timing.spreads[1:]:
            kept, other = (spreads[spread].plus(circuit, Count(rounds, rounds)) for rounds, spread in parts)
            spreads.append(kept.unless(circuit, copy[selector], other))

        def point(moment: Moment) -> Point:
            rounds = tuple(
                before.plus(circuit, spreads[spread]).plus(circuit, Count(least, least))
                for before, least, spread in zip(entry.rounds, moment.least, moment.spreads, strict=True)
            )
            guard = circuit.all_([entry.guard, *(copy[condition] for condition in moment.conditions)])
            return Point(guard, rounds, [copy[bit] for bit in moment.handed_on])

        return list(map(point, timing.outputs)), list(map(point, timing.arrivals))

    def _either(self, one: Point, other: Point) -> Point:
        circuit, guard = self.circuit, other.guard
        return Point(
            circuit.or_(one.guard, guard),
            tuple(a.unless(circuit, guard, b) for a, b in zip(one.rounds, other.rounds, strict=True)),
            select(circuit, guard, tuple(other.variables), tuple(one.variables)),
        )
