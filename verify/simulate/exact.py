"""One machine on one input, round by round. This is the simulator that counterexamples are replayed on.

Networks run on the reference arithmetic, never on gates. A round costs only what changes in it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from math import prod

from bitblast.aig import FALSE
from bitblast.circuit import Circuit
from bitblast.operators import Kind, Operator, evaluate, same_number
from verify.model.attention import When
from verify.model.graph import Constant, Operation
from verify.model.machine import Machine
from verify.model.netlist import Netlist
from verify.model.network import Network
from verify.model.program import Program
from verify.simulate.timetable import Timetable
from verify.simulate.wiring import graph_of, readers_of, wiring_of

MOST_CASES = 64
"""An invariant follows a network's value through at most this many codes, or combinations of operands."""

_evaluate = lru_cache(maxsize=1 << 16)(evaluate)


def start(machine: Machine, inputs: Sequence[int], observed: Iterable[int] = ()) -> Run:
    """Round 0, from a code (for a network) or a bit (for a program) for each input port.

    Only the outputs, the attention, the `observed` signals and what those depend on are kept up to date.
    """
    if isinstance(machine, Network):
        return _NetworkRun(machine, inputs, observed)
    return LogicRun(machine, inputs, observed)


class Run(ABC):
    timetable: Timetable
    """The attention clauses that apply to this input."""

    def __init__(self, machine: Machine, state: list[int], observed: Iterable[int]) -> None:
        self.machine = machine
        self.round = 0
        self.state = state
        """The code of each node, or the bit of each predicate."""
        self.wiring = wiring_of(machine)
        flags = (clause.schedule.index for clause in machine.attention if isinstance(clause.schedule, When))
        self._readers = readers_of(self.wiring, frozenset((*machine.outputs, *flags, *observed)))
        self._size = len(self._readers)
        self._stale = bytearray(self._size + len(state))
        for readers in self._readers:
            for reader in readers:
                self._stale[reader] = 1

    def value(self, signal: int) -> int:
        return self.state[signal]

    def outputs(self) -> tuple[int, ...]:
        return tuple(map(self.value, self.machine.outputs))

    def is_output_round(self) -> bool:
        return self.timetable.lists(self.round) or any(
            self._raises(flag, self.value(flag.index)) for flag in self.timetable.flags
        )

    def breaks_constraint(self) -> bool:
        circuit = self.machine
        if not isinstance(circuit, Netlist) or not circuit.constraints:
            return False
        return FALSE in Circuit().import_cone(circuit.logic, circuit.constraints, self.state)

    def step(self) -> list[tuple[int, int]]:
        """Go to the next round. Returns the registers that changed, each with its value before."""
        changes = self._coming_changes()
        self._stale[self._size :] = bytes(len(self.state))
        before = [(register, self.state[register]) for register, _ in changes]
        self._assign(changes)
        self.round += 1
        return before

    def _assign(self, changes: Iterable[tuple[int, int]]) -> None:
        for register, value in changes:
            self.state[register] = value
            self._store(register, value)
            for reader in self._readers[self.wiring.first_register + register]:
                self._stale[reader] = 1

    def _coming_changes(self) -> list[tuple[int, int]]:
        self._settle()
        changes, reader = [], self._size - 1
        while (reader := self._stale.find(1, reader + 1)) >= 0:
            register = reader - self._size
            if (value := self._next_value(register)) != self.state[register]:
                changes.append((register, value))
        return changes

    @abstractmethod
    def flags_stay_down(self) -> bool:
        """Whether an invariant shows that no `When` clause holds in any later round. False proves nothing."""

    @abstractmethod
    def _raises(self, flag: When, value: int) -> bool: ...

    @abstractmethod
    def _settle(self) -> None:
        """Compute the stale slots again, in order, marking the readers of those that change."""

    @abstractmethod
    def _next_value(self, register: int) -> int: ...

    @abstractmethod
    def _store(self, register: int, value: int) -> None: ...


class LogicRun(Run):
    def __init__(self, program: Program | Netlist, inputs: Sequence[int], observed: Iterable[int]) -> None:
        state = [bit or 0 for bit in program.start]
        for register, bit in zip(program.inputs, inputs, strict=True):
            state[register] = bit
        # A constraint may read any register.
        is_constrained = isinstance(program, Netlist) and program.constraints
        super().__init__(program, state, [*observed, *range(len(state))] if is_constrained else observed)
        self._rules, self._left, self._right = program.rules, program.logic.left, program.logic.right
        self._literal = program.literal
        # Indexed by literal. Round 0 evaluates every gate, since a condition may lie outside the observed cone.
        truth = self._truth = [0, 1]
        for bit in state:
            truth += bit, bit ^ 1
        for a, b in zip(self._left[len(state) + 1 :], self._right[len(state) + 1 :], strict=True):
            bit = truth[a] & truth[b]
            truth += bit, bit ^ 1
        self._stale[: self._size] = bytes(self._size)
        self.timetable = Timetable.of(clause.schedule for clause in program.attention if truth[clause.condition])

    def value(self, signal: int) -> int:
        if signal < len(self.state):
            return self.state[signal]
        self._settle()
        return self._truth[self._literal(signal)]

    def feed(self, ports: Sequence[int]) -> None:
        """Give a circuit's input ports other values in this round."""
        self._assign((port, bit) for port, bit in enumerate(ports) if bit != self.state[port])

    def flags_stay_down(self) -> bool:
        """Three-valued: whatever changes next is unknown from then on, and so is whatever that may change."""
        truth, left, right, size = self._truth, self._left, self._right, self._size
        literals = [self._literal(flag.index) for flag in self.timetable.flags]
        flags = {literal >> 1 for literal in literals}
        spreading = [register + 1 for register, _ in self._coming_changes()]
        unknown = set(spreading)
        for node in spreading:
            if node in flags:
                return False
            for reader in self._readers[node]:
                if reader >= size:
                    reader += 1 - size
                else:
                    other = right[reader] if left[reader] >> 1 == node else left[reader]
                    if not truth[other] and other >> 1 not in unknown:
                        continue
                if reader not in unknown:
                    unknown.add(reader)
                    spreading.append(reader)
        return not any(truth[literal] for literal in literals)

    def _raises(self, flag: When, value: int) -> bool:
        return bool(value)

    def _settle(self) -> None:
        truth, left, right, readers = self._truth, self._left, self._right, self._readers
        stale, find, size, node = self._stale, self._stale.find, self._size, 0
        while (node := find(1, node, size)) > 0:
            stale[node] = 0
            bit = truth[left[node]] & truth[right[node]]
            if bit != truth[2 * node]:
                truth[2 * node], truth[2 * node + 1] = bit, bit ^ 1
                for reader in readers[node]:
                    stale[reader] = 1

    def _next_value(self, register: int) -> int:
        return self._truth[self._rules[register]]

    def _store(self, register: int, value: int) -> None:
        self._truth[2 * register + 2], self._truth[2 * register + 3] = value, value ^ 1


class _NetworkRun(Run):
    def __init__(self, network: Network, inputs: Sequence[int], observed: Iterable[int]) -> None:
        number = network.input_format
        state = [node.start or 0 for node in network.nodes]
        for register, code in zip(network.inputs, inputs, strict=True):
            state[register] = _evaluate(Operator.of(Kind.NORMALISE, number), (code,))
        super().__init__(network, state, observed)
        self._graph, self._format_of = graph_of(network), network.format_of
        # Every operation starts stale, so the -1 is never read.
        self._codes = [value.code if isinstance(value, Constant) else -1 for value in self._graph.values]
        self._codes[: len(state)] = state
        self.timetable = Timetable.of(
            clause.schedule
            for clause in network.attention
            if all(same_number(number, state[node], number, code) for node, code in clause.condition)
        )

    def flags_stay_down(self) -> bool:
        """Grow a set of codes for each slot until no round can add to any. None stands for every code."""
        self._settle()
        possible: list[set[int] | None] = [{code} for code in self._codes]
        stale, size, reader = bytearray(self._stale), self._size, 0
        while (reader := stale.find(1, reader)) >= 0 or (reader := stale.find(1)) >= 0:
            stale[reader] = 0
            slot = reader - size if reader >= size else reader
            if (old := possible[slot]) is None:
                continue
            new = possible[self._graph.next[slot]] if reader >= size else self._possible_results(slot, possible)
            if new is None or not new <= old:
                possible[slot] = None if new is None or len(old | new) > MOST_CASES else old | new
                for follower in self._readers[slot]:
                    stale[follower] = 1
        return all(
            (codes := possible[flag.index]) is not None and not any(self._raises(flag, code) for code in codes)
            for flag in self.timetable.flags
        )

    def _possible_results(self, slot: int, possible: Sequence[set[int] | None]) -> set[int] | None:
        operation = self._graph.values[slot]
        assert isinstance(operation, Operation)
        operands = [codes for operand in operation.operands if (codes := possible[operand]) is not None]
        if len(operands) < len(operation.operands) or prod(map(len, operands)) > MOST_CASES:
            return None
        return {_evaluate(operation.operator, codes) for codes in product(*operands)}

    def _raises(self, flag: When, value: int) -> bool:
        return bool(_evaluate(Operator.of(Kind.AT_LEAST, self._format_of(flag.index)), (value, flag.threshold)))

    def _settle(self) -> None:
        codes, stale, slot = self._codes, self._stale, 0
        while (slot := stale.find(1, slot, self._size)) >= 0:
            stale[slot] = 0
            operation = self._graph.values[slot]
            assert isinstance(operation, Operation)
            code = _evaluate(operation.operator, tuple([codes[operand] for operand in operation.operands]))
            if code != codes[slot]:
                codes[slot] = code
                for reader in self._readers[slot]:
                    stale[reader] = 1

    def _next_value(self, register: int) -> int:
        return self._codes[self._graph.next[register]]

    def _store(self, register: int, value: int) -> None:
        self._codes[register] = value
