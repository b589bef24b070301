"""Unrolling: a system's rounds, one after another, as literals of another circuit.

Only what changed since the last round is evaluated again, so logic that merely settles and registers that merely hold
cost their size once, not once a round.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat

from bitblast.aig import FALSE, TRUE, Word
from bitblast.circuit import Circuit, neighbourhood
from verify.system.transition import System

UNKNOWN = -2
"""In place of a literal: some value that nothing may rely on. Its negation is -1; every real literal is >= 0."""

_MOST_SHARED_GATES = 10_000_000
"""The table of known gates takes twenty times the memory of the gates, and old entries are rarely met again."""
_LARGEST_SMALL_CONE = 100


class Wiring:
    """Who reads each node of a system, as far as the attention and the chosen registers and signals need it."""

    def __init__(self, system: System, registers: Sequence[int], signals: Iterable[int] = ()) -> None:
        logic = system.logic
        self.system, self.registers = system, registers
        self.left, self.right = left, right = logic.left[:], logic.right[:]
        self.nodes = [literal >> 1 for literal in logic.variables]
        self.logic_nodes = array("i")
        self.operands: dict[int, tuple[slice | Word, ...]] = {}
        """Of each cell. A slice stands for the positive literals of consecutive nodes."""
        readers, compact = defaultdict[int, list[int]](list), cache(_compact)

        def source(literal: int) -> int:
            return (literal >> 1) - (right[literal >> 1] if left[literal >> 1] < 0 else 0)

        sources_of = cache(lambda word: tuple(set(map(source, word))))
        for node in logic.cone([system.attention, *signals, *(system.next[register] for register in registers)]):
            a, b = left[node], right[node]
            if a > 0:
                readers[source(a) if logic.cells else a >> 1].append(node)
                readers[source(b) if logic.cells else b >> 1].append(node)
                self.logic_nodes.append(node)
            elif a < 0 and b == 0:
                operands = logic.cells[~a].operands
                for each in set().union(*map(sources_of, operands)):
                    readers[each].append(node)
                self.operands[node] = tuple(map(compact, operands))
                self.logic_nodes.append(node)
        for register in registers:
            readers[source(system.next[register])].append(len(logic) + register)
        self.readers: list[Sequence[int]] = list(map(readers.get, range(len(logic)), repeat(())))
        """A cell is named by its first node, whether it reads or is read. The next value of register i is named by
        `len(logic) + i`."""
        self._small_cones: dict[int, list[int] | None] = {}

    def small_cone(self, top: int) -> list[int] | None:
        """The gates that a node reads, and itself, in order. None if they are many, or one reads a cell."""
        if top not in self._small_cones:
            gates, border = neighbourhood(self.system.logic, [2 * top], _LARGEST_SMALL_CONE, ())
            self._small_cones[top] = None if any(self.left[node] for node in border) else sorted(gates)
        return self._small_cones[top]


def _compact(word: Word) -> slice | Word:
    first = word[0] >> 1
    is_run = word == tuple(range(2 * first, 2 * (first + len(word)), 2))
    return slice(first, first + len(word)) if is_run else word


class Frame:
    """The values of a system's signals in one round. It follows `state`, a list that `advance` updates in place."""

    def __init__(self, wiring: Wiring, target: Circuit, *, shares_all: bool = False) -> None:
        """With `shares_all` the target never forgets a gate, so that a second unrolling makes the very same logic."""
        self._wiring, self._target, self._shares_all = wiring, target, shares_all
        self._size = len(wiring.left)
        self._values = [FALSE] + [UNKNOWN] * (self._size - 1)
        self._stale = bytearray(self._size + len(wiring.nodes))
        for node in wiring.logic_nodes:
            self._stale[node] = 1
        self.state: list[int] = []

    def follow(self, state: list[int]) -> None:
        if state is self.state:
            return
        self.state = state
        for register in self._wiring.registers:
            self._set(self._wiring.nodes[register], state[register])
            self._stale[self._size + register] = 1

    def feed(self, literals: Sequence[int]) -> None:
        """Give the system's free variables their values. They keep them until the next call."""
        for variable, literal in zip(self._wiring.system.free, literals, strict=True):
            self._set(variable >> 1, literal)

    def value(self, literal: int) -> int:
        # A round that is only asked for its attention and outputs need not be unrolled.
        if (gates := self._wiring.small_cone(literal >> 1)) is None:
            self._settle()
        else:
            for gate in filter(self._stale.__getitem__, gates):
                self._settle(gate, before=gate + 1)
        value = self._values[literal >> 1]
        return value ^ literal & 1 if value >= 0 else UNKNOWN

    def advance(self, assumed: Sequence[int] = ()) -> list[int]:
        """Go to the next round, as if some literals of gates were true now. Returns the registers that changed."""
        for literal in sorted(assumed):
            self._settle(before=(literal >> 1) + 1)
            self._set(literal >> 1, literal & 1 ^ 1)
        self._settle()
        for literal in assumed:
            self._stale[literal >> 1] = 1
        state, values, stale, size = self.state, self._values, self._stale, self._size
        next_values, changed, place = self._wiring.system.next, [], size
        while (place := stale.find(1, place)) >= 0:
            stale[place] = 0
            literal = next_values[place - size]
            value = values[literal >> 1]
            if value >= 0:
                value ^= literal & 1
            if value != state[place - size]:
                state[place - size] = value
                changed.append(place - size)
        for register in changed:
            self._set(self._wiring.nodes[register], state[register])
        if len(self._target.gate_table) > _MOST_SHARED_GATES and not self._shares_all:
            self._target.gate_table.clear()
        return changed

    def _set(self, node: int, value: int) -> None:
        if self._values[node] != value:
            self._values[node] = value
            for reader in self._wiring.readers[node]:
                self._stale[reader] = 1

    def _settle(self, first: int = 0, before: int | None = None) -> None:
        left, right, readers = self._wiring.left, self._wiring.right, self._wiring.readers
        values, stale, size, and_ = self._values, self._stale, before or self._size, self._target.and_
        find, node = stale.find, first
        while (node := find(1, node, size)) >= 0:
            stale[node] = 0
            a, b = left[node], right[node]
            if a < 0:
                self._evaluate_cell(node)
                continue
            a, b = values[a >> 1] ^ a & 1, values[b >> 1] ^ b & 1
            if a > TRUE and b > TRUE:
                value = and_(a, b)
            elif not (a and b):
                value = FALSE
            elif a < 0 or b < 0:
                value = UNKNOWN
            else:
                value = b if a == TRUE else a
            if value != values[node]:
                values[node] = value
                for reader in readers[node]:
                    stale[reader] = 1

    def _evaluate_cell(self, first: int) -> None:
        wiring, values = self._wiring, self._values
        cell = wiring.system.logic.cells[~wiring.left[first]]
        operands = [
            tuple(values[word] if isinstance(word, slice) else [values[bit >> 1] ^ bit & 1 for bit in word])
            for word in wiring.operands[first]
        ]
        known, stop = min(map(min, operands)) >= 0, first + len(cell.result)
        result = list(self._target.apply(cell.operator, *operands)) if known else [UNKNOWN] * len(cell.result)
        if result != values[first:stop]:
            values[first:stop] = result
            for reader in wiring.readers[first]:
                self._stale[reader] = 1
