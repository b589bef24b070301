"""Control that depends on data: the graph of control states, and what is decided in each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bitblast.aig import FALSE, TRUE, code_of
from bitblast.circuit import Circuit
from verify.solvers import new_solver
from verify.system.frame import Frame, Wiring

_MOST_STATES = 20_000
_MOST_SUCCESSORS = 100
_CONFLICTS = 2000


class Tangled(Exception):
    """The runs cannot be followed as a manageable number of branches."""


class NotControl(Tangled):
    """These registers take too many values: they hold data, such as an accumulator that is cleared at each output."""

    def __init__(self, registers: set[int]) -> None:
        super().__init__(registers)
        self.registers = registers


class Orders(NamedTuple):
    """All that the rest of the machine sees of the control in one round."""

    literals: tuple[int, ...]
    """Of the steering gates; all true."""
    registers: int
    """The control state, as far as other logic reads it directly."""


class Choice(NamedTuple):
    """What the control decides in one state."""

    gates: list[int]
    """The gates that depend on data and that steer: the control registers' next values, and its orders to the rest."""
    cases: dict[int, tuple[int, Orders]]
    """Each possible combination of the gates' values, with the state that follows and what happens on the way."""


class ControlGraph:
    """A state is the values of the control registers, as one integer. The other registers may hold anything."""

    def __init__(self, wiring: Wiring, registers: Sequence[int]) -> None:
        system = wiring.system
        self.registers, self._attention = registers, system.attention
        self._next = [system.next[register] for register in registers]
        inside = {node for node in system.logic.cone(self._next) if system.logic.left[node] > 0}
        deciding = sorted(inside.intersection(literal >> 1 for literal in self._next))
        steered = _readers_of(wiring, {wiring.nodes[register] for register in registers}, inside)
        outside = (node for node in steered if not inside.issuperset(wiring.readers[node]))
        self._steering = sorted({*deciding, *outside})
        self._read_directly = code_of(not inside.issuperset(wiring.readers[wiring.nodes[each]]) for each in registers)
        self._circuit = Circuit()
        self._free = self._circuit.word(len(wiring.nodes))
        self._frame, self._solver = Frame(wiring, self._circuit), new_solver(self._circuit, "sat")
        self._choices: dict[int, Choice] = {}
        self._may_output: set[int] = set()

    def choice(self, state: int) -> Choice:
        if state not in self._choices:
            if len(self._choices) > _MOST_STATES:
                raise Tangled
            values, value = list(self._free), self._frame.value
            for place, register in enumerate(self.registers):
                values[register] = state >> place & 1
            self._frame.follow(values)
            if value(self._attention) != FALSE:
                self._may_output.add(state)
            following = list(map(value, self._next))
            gates = [gate for gate in self._steering if value(2 * gate) > TRUE]
            found = self._possible_values([*following, *(value(2 * gate) for gate in gates)], following)
            cases = dict(divmod(each, 1 << len(following)) for each in found)
            if len(cases) < len(found):
                # A register that copies data directly has no gate to decide it.
                pairs = zip(self.registers, following, strict=True)
                raise NotControl({register for register, each in pairs if each & ~1 in self._free})
            fixed = [2 * gate ^ value(2 * gate) ^ 1 for gate in self._steering if value(2 * gate) <= TRUE]
            self._choices[state] = Choice(gates, {})
            for case, successor in cases.items():
                literals = sorted([*fixed, *(2 * gate ^ 1 ^ case >> place & 1 for place, gate in enumerate(gates))])
                self._choices[state].cases[case] = successor, Orders(tuple(literals), state & self._read_directly)
        return self._choices[state]

    def may_output(self, state: int) -> bool:
        self.choice(state)
        return state in self._may_output

    def successors(self, state: int) -> Iterable[int]:
        return [successor for successor, _ in self.choice(state).cases.values()]

    def order_from(self, first: int) -> dict[int, int]:
        """A rank for each state up to the next possible output. It falls along every edge that closes no loop."""
        ranks, seen, stack = dict[int, int](), {first}, [(first, iter(self.successors(first)))]
        while stack:
            remaining = stack[-1][1]
            if (following := next((each for each in remaining if each not in seen), None)) is None:
                ranks[stack.pop()[0]] = len(ranks)
                continue
            seen.add(following)
            onward = self.successors(following)
            stack.append((following, iter(() if following in self._may_output else onward)))
        return ranks

    def _possible_values(self, literals: list[int], following: list[int]) -> list[int]:
        if max(literals, default=FALSE) <= TRUE:
            return [code_of(literals)]
        solver, searching, found = self._solver, self._circuit.variable(), list[int]()
        for literal in literals:
            solver.add_clause([literal, literal ^ 1])
        while answer := solver.solve([searching], _CONFLICTS):
            bits = solver.values(literals)
            found.append(code_of(bits))
            solver.add_clause([searching ^ 1, *(literal ^ bit for literal, bit in zip(literals, bits, strict=True))])
            if len(found) > _MOST_SUCCESSORS:
                break
        if answer is False:
            return found
        sizes = [len(self._circuit.cone([literal])) + 1 for literal in following]
        raise NotControl({each for each, size in zip(self.registers, sizes, strict=True) if 2 * size > max(sizes)})


def _readers_of(wiring: Wiring, sources: set[int], among: set[int]) -> set[int]:
    """Those of some gates that depend on the sources."""
    found, queue = set[int](), list(sources)
    for node in queue:
        fresh = among.intersection(wiring.readers[node]) - found
        found |= fresh
        queue += fresh
    return found
