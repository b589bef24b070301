"""A system's rounds, as literals of another circuit. None stands for a value that is not known."""

from collections.abc import Iterable, Sequence
from itertools import compress, count
from operator import ne

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from verify.system.transition import System

Value = int | None
State = tuple[Value, ...]


class Rounds:
    """Follows some registers, which with the attention and `signals` must read no others. A state has their values.

    The system's free variables may be listed too, as if they were further registers. They have no next value.
    """

    def __init__(self, system: System, registers: Sequence[int], signals: Iterable[int] = ()) -> None:
        self._logic = logic = system.logic
        self._nodes = [logic.variables[register] >> 1 for register in registers]
        self._next = [system.next[register] for register in registers if register < len(system.next)]
        self._readers: list[list[int]] = [[] for _ in range(len(logic))]
        for node in logic.cone([system.attention, *signals, *self._next]):
            a, b = logic.left[node], logic.right[node]
            if a > 0 or (a < 0 and b == 0):
                for bit in (a, b) if a > 0 else (bit for word in logic.cells[~a].operands for bit in word):
                    self._readers[bit >> 1].append(node)
        self._forced: dict[int, int] = {}
        self.restart(Circuit())

    def restart(self, target: Circuit) -> None:
        """With every register unknown, so is every node."""
        self._target, self._stale = target, bytearray(len(self._logic))
        self._state: State = (None,) * len(self._nodes)
        self._values: list[Value] = [FALSE, TRUE, *[None] * (2 * len(self._logic) - 2)]

    def read(self, state: State, literals: Iterable[int]) -> State:
        if state is not self._state:
            for place in compress(count(), map(ne, state, self._state, strict=False)):
                self._set(self._nodes[place], state[place])
            self._state = state
            self._update()
        return tuple(map(self._values.__getitem__, literals))

    def after(self, state: State, forced: Iterable[tuple[int, int]] = ()) -> State:
        """The next state, if some gates have the given values in this one."""
        self.read(state, ())
        self._forced = dict(forced)
        gates = list(self._forced)
        following = self._read_again(gates, self._next)
        self._forced = {}
        self._read_again(gates, ())
        return following

    def _read_again(self, gates: Sequence[int], literals: Iterable[int]) -> State:
        for gate in gates:
            self._stale[gate] = 1
        self._update()
        return self.read(self._state, literals)

    def _set(self, node: int, value: Value) -> None:
        values = self._values
        if values[2 * node] != value:
            values[2 * node], values[2 * node + 1] = value, None if value is None else value ^ 1
            for reader in self._readers[node]:
                self._stale[reader] = 1

    def _update(self) -> None:
        """Only the nodes with an operand that changed, in order."""
        left, right, values, stale, node = self._logic.left, self._logic.right, self._values, self._stale, 0
        while (node := stale.find(1, node)) >= 0:
            stale[node] = 0
            if left[node] < 0:
                operator, operands, result = self._logic.cells[~left[node]]
                words = [tuple([value for bit in word if (value := values[bit]) is not None]) for word in operands]
                is_known = sum(map(len, words)) == sum(map(len, operands))
                bits = self._target.apply(operator, *words) if is_known else [None] * len(result)
                for place, value in enumerate(bits, node):
                    self._set(place, value)
                continue
            a, b = values[left[node]], values[right[node]]
            if node in self._forced:
                self._set(node, self._forced[node])
            elif a is None or b is None:
                self._set(node, FALSE if FALSE in (a, b) else None)
            else:
                self._set(node, self._target.and_(a, b))


class Timing:
    """When a system may output, judging only by the registers that are constant."""

    def __init__(self, system: System) -> None:
        self._system, self._rounds = system, Rounds(system, system.timing_registers)

    def first_chance(self, registers: State, first: int, last: int | None) -> Value:
        """The first attention other than FALSE, from `first` to `last` rounds on. FALSE if there is none."""
        timing = map(registers.__getitem__, self._system.timing_registers)
        state, marked = tuple(value if value in (FALSE, TRUE) else None for value in timing), None
        for elapsed in count() if last is None else range(last + 1):
            if elapsed >= first:
                if state == marked:
                    break
                (attention,) = self._rounds.read(state, [self._system.attention])
                if attention != FALSE:
                    return attention if attention == TRUE else None
                if elapsed.bit_count() == 1:
                    marked = state
            state = self._rounds.after(state)
        return FALSE
