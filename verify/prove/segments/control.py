"""Control that depends on data: the graph of control states, and simple tests that tell its paths apart."""

from collections.abc import Iterable, Sequence

from bitblast.aig import FALSE, TRUE, code_of
from bitblast.circuit import Circuit
from bitblast.lanes import evaluate_lanes
from verify.prove.claims.window import Window
from verify.solvers import new_solver
from verify.system.frame import Frame, Wiring

_MOST_STATES = 20_000
_MOST_SUCCESSORS = 256
_CONFLICTS = 2000


class Tangled(Exception):
    """The runs cannot be followed as a manageable number of branches."""


class ControlGraph:
    """A state is the values of the control registers, as one integer. The other registers may hold anything."""

    def __init__(self, wiring: Wiring, registers: Sequence[int]) -> None:
        self.registers, self._attention = registers, wiring.system.attention
        self._circuit = Circuit()
        self._free = self._circuit.word(len(wiring.nodes))
        self._frame, self._solver = Frame(wiring, self._circuit), new_solver(self._circuit, "sat")
        self._successors: dict[int, list[int]] = {}
        self._may_output: set[int] = set()

    def successors(self, state: int) -> list[int]:
        if state not in self._successors:
            if len(self._successors) > _MOST_STATES:
                raise Tangled
            values = list(self._free)
            for place, register in enumerate(self.registers):
                values[register] = state >> place & 1
            self._frame.follow(values)
            if self._frame.value(self._attention) != FALSE:
                self._may_output.add(state)
            self._frame.advance()
            self._successors[state] = self._possible_values([values[register] for register in self.registers])
        return self._successors[state]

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

    def _possible_values(self, literals: list[int]) -> list[int]:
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
                raise Tangled
        if answer is None:
            raise Tangled
        return found


class Selectors:
    """Finds the earliest literal that tells two guards apart.

    Merging on the guards themselves would make each value depend on the whole path, and even on later decisions.
    """

    def __init__(self, circuit: Circuit) -> None:
        self._circuit, self._data = circuit, set[int]()
        self._window = Window(circuit, (), {}, self._data)
        self._solver = new_solver(self._window.circuit, "sat")
        self._last = FALSE

    def treat_as_data(self, literals: Iterable[int]) -> None:
        self._data.update(literal >> 1 for literal in literals if literal > TRUE)

    def separating(self, false_under: int, true_under: int) -> int:
        window, solver = self._window, self._solver
        guards = window.copy([false_under, true_under])
        if window.circuit.cells:
            return true_under
        candidates = [self._last, *(2 * node + sign for node in sorted(window.copied_nodes()) for sign in (0, 1))]
        while candidates:
            (copy,) = window.copy(candidates[:1])
            for wanted, guard in enumerate(guards):
                if (answer := solver.solve([guard, copy ^ wanted], _CONFLICTS)) is None:
                    return true_under
                if answer:
                    model = solver.values(window.circuit.variables)
                    values = evaluate_lanes(window.circuit, model, window.copy(candidates), 1)
                    candidates = [literal for literal, value in zip(candidates, values, strict=True) if value == wanted]
                    break
            else:
                self._last = candidates[0]
                return self._last
        return true_under
