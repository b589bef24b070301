"""How large a circuit is once its cells become gates."""

from collections.abc import Iterable

from bitblast.circuit import Cell, Circuit
from bitblast.gates import template


class GateCount:
    """An upper bound that follows a growing circuit."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit, self._cells, self._in_cells = circuit, 0, 0

    def __call__(self) -> int:
        cells = self._circuit.cells
        self._in_cells += _gates_in(cells[self._cells :])
        self._cells = len(cells)
        return len(self._circuit) + self._in_cells


def gates_behind(circuit: Circuit, roots: Iterable[int]) -> int:
    """The same bound for the cone of some literals."""
    nodes = circuit.cone(roots)
    cells = {~left for node in nodes if (left := circuit.left[node]) < 0}
    return len(nodes) + _gates_in(circuit.cells[index] for index in cells)


def _gates_in(cells: Iterable[Cell]) -> int:
    return sum(len(template(cell.operator)[0]) for cell in cells)
