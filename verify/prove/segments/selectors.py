"""Simple tests that tell two branches apart."""

from collections.abc import Iterable

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from bitblast.lanes import evaluate_lanes
from verify.prove.claims.window import Window
from verify.solvers import new_solver

_CONFLICTS = 2000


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
