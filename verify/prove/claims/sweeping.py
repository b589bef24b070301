"""SAT sweeping: merge the gates that simulation cannot tell apart, from the inputs up, so that each proof is local."""

from typing import NamedTuple

import numpy as np

from bitblast.aig import FALSE
from bitblast.circuit import Circuit
from bitblast.compiled import Evaluator, to_planes
from verify.prove.claims.obligation import Assignment, Obligation
from verify.prove.claims.window import Window
from verify.prove.patterns import Bits
from verify.solvers import new_solver

_LANES = 1024


class Swept(NamedTuple):
    merges: list[tuple[int, int]]
    """They hold under the assumptions, in this order."""
    wasted: int
    """The conflicts of the solver's calls that gave no answer."""


class Classes:
    """Nodes that agree, up to negation, on every assignment seen so far that meets the assumptions."""

    def __init__(self, obligation: Obligation, assignments: Bits) -> None:
        self._obligation, circuit = obligation, obligation.circuit
        self._evaluator = Evaluator(circuit, _LANES // 64 if len(circuit) < 1 << 20 else 4)
        self._lanes = 64 * self._evaluator.values.shape[1]
        self._rng = np.random.default_rng(0)
        self._members = np.arange(len(circuit))
        self._digests = np.zeros(len(circuit), np.uint64)
        self._phases = np.zeros(len(circuit), np.uint64)
        self._has_phases = False
        self.leaders = np.zeros(len(circuit), np.int64)
        """For each node, a literal of the earliest node of its class that it seems to equal."""
        self._regroup()
        for first in range(0, assignments.shape[1], self._lanes):
            self._observe(np.take(assignments, np.arange(first, first + self._lanes), axis=1, mode="wrap"))

    def separate(self, assignment: Assignment) -> None:
        """Learn from a counterexample, and from its neighbours, which tend to part other classes too."""
        bits = np.repeat(np.array(assignment, np.uint8)[:, None], self._lanes, axis=1)
        for first in (1, self._lanes // 4, self._lanes // 2) if assignment else ():
            bits[self._rng.integers(0, len(bits), self._lanes - first), np.arange(first, self._lanes)] ^= 1
        self._observe(bits)

    def _observe(self, assignments: Bits) -> None:
        evaluator = self._evaluator
        evaluator.values[np.array(self._obligation.circuit.variables, int) >> 1] = to_planes(assignments)
        evaluator.run()
        valid = np.bitwise_and.reduce(evaluator.read([1, *self._obligation.assumptions]), axis=0)
        if not valid.any():
            return
        if not self._has_phases:
            word = np.flatnonzero(valid)[0]
            self._phases = evaluator.values[:, word] >> np.uint64(int(valid[word]).bit_length() - 1) & np.uint64(1)
            self._has_phases = True
        planes = (evaluator.values[self._members] ^ -self._phases[self._members, None]) & valid
        weights = self._rng.integers(0, 1 << 63, len(valid), np.uint64) * np.uint64(2) + np.uint64(1)
        self._digests += (planes ^ planes >> np.uint64(31)) @ weights
        self._regroup()

    def _regroup(self) -> None:
        _, first, group, size = np.unique(self._digests, return_index=True, return_inverse=True, return_counts=True)
        members, leaders = self._members, self._members[first[group]]
        self.leaders[members] = 2 * leaders + (self._phases[members] ^ self._phases[leaders]).astype(np.int64)
        shared = size[group] > 1
        self._members, self._digests = members[shared], self._digests[shared]


def sweep(obligation: Obligation, classes: Classes, conflicts: int, patience: float) -> Swept:
    """For an obligation without cells. Each call may take `conflicts`, until more than `patience` are wasted."""
    source, merged = obligation.circuit, Circuit()
    image = [FALSE] * len(source)
    for literal in source.variables:
        image[literal >> 1] = merged.variable()
    solver = new_solver(merged, "sat")
    for literal in merged.import_cone(source, obligation.assumptions, merged.variables):
        solver.add_clause([literal])
    merges, wasted = list[tuple[int, int]](), 0
    for node in source.cone(obligation.goals):
        if a := source.left[node]:
            b = source.right[node]
            image[node] = merged.and_(image[a >> 1] ^ a & 1, image[b >> 1] ^ b & 1)
        while (leader := int(classes.leaders[node])) >> 1 != node and (image[leader >> 1] or leader < 2):
            mine, theirs = image[node], image[leader >> 1] ^ leader & 1
            if mine == theirs:
                break
            differ = solver.solve([mine, theirs ^ 1], conflicts)
            if differ is False:
                solver.add_clause([mine ^ 1, theirs])
                differ = solver.solve([mine ^ 1, theirs], conflicts)
            if differ is False:
                solver.add_clause([mine, theirs ^ 1])
                merges.append((node, leader))
                image[node] = theirs
            elif differ:
                classes.separate(solver.values(merged.variables))
            elif (wasted := wasted + conflicts) > patience:
                return Swept(merges, wasted)
            if classes.leaders[node] == leader:
                break
    return Swept(merges, wasted)


def after_merges(obligation: Obligation, merges: list[tuple[int, int]]) -> Obligation:
    """The goals read through the merges. The assumptions stay as they were, or they would prove themselves."""
    source = obligation.circuit
    window = Window(source, [literal >> 1 for literal in source.variables], dict(merges))
    goals = window.copy(obligation.goals)
    reduced = Circuit()
    variables = reduced.word(len(source.variables))
    assumptions = reduced.import_cone(source, obligation.assumptions, variables)
    return Obligation(reduced, tuple(assumptions), tuple(reduced.import_cone(window.circuit, goals, variables)))
