"""Assignments that random ones never are: those that a long conjunction of variables waits for."""

from collections.abc import Iterable, Iterator
from heapq import nlargest

import numpy as np

from bitblast.circuit import Circuit
from verify.prove.patterns import Bits

_SHORTEST = 12


def needles_in(circuit: Circuit, most: int) -> Iterator[list[int]]:
    """The literals of each of the longest such conjunctions."""
    left, right = np.array(circuit.left), np.array(circuit.right)
    # Only gates that read no negated gate can be such, and they are few.
    gates, parts = np.flatnonzero(left > 0), set[int]()
    for operands in (left, right):
        gates = gates[(operands[gates] & 1 == 0) | (left[operands[gates] >> 1] == 0)]
    lengths = {literal ^ sign: 1 for literal in circuit.variables for sign in (0, 1)}
    for gate, a, b in zip(gates.tolist(), left[gates].tolist(), right[gates].tolist(), strict=True):
        if a in lengths and b in lengths:
            lengths[2 * gate] = min(lengths[a] + lengths[b], len(circuit.variables))
            parts.update((a, b))
    longest = (literal for literal, length in lengths.items() if length >= _SHORTEST and literal not in parts)
    for needle in nlargest(most, longest, key=lengths.__getitem__):
        queue, seen = [needle], {needle}
        for literal in queue:
            if circuit.left[node := literal >> 1]:
                queue += (unseen := {circuit.left[node], circuit.right[node]} - seen)
                seen |= unseen
        yield [literal for literal in queue if not circuit.left[literal >> 1]]


def plant(circuit: Circuit, assignments: Bits, needles: Iterable[Iterable[int]], lanes_each: int) -> None:
    """Make each needle true in some lanes, from the last lane down, as far as its literals are variables."""
    row_of = {literal >> 1: row for row, literal in enumerate(circuit.variables)}
    for end, needle in zip(range(assignments.shape[1], 0, -lanes_each), needles, strict=False):
        for literal in needle:
            if literal >> 1 in row_of:
                assignments[row_of[literal >> 1], end - lanes_each : end] = literal & 1 ^ 1
