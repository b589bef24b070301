"""How large a circuit is once its cells become gates."""

from bitblast.circuit import Circuit
from bitblast.gates import template


class GateCount:
    """An upper bound that follows a growing circuit."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit, self._cells, self._in_cells = circuit, 0, 0

    def __call__(self) -> int:
        cells = self._circuit.cells
        self._in_cells += sum(len(template(cell.operator)[0]) for cell in cells[self._cells :])
        self._cells = len(cells)
        return len(self._circuit) + self._in_cells
