"""Who reads each node of a cone, and simulation forward from a few nodes."""

from array import array
from collections.abc import Container, Iterable

import numpy as np

from bitblast.circuit import Cell, Circuit


class Fanout:
    def __init__(self, circuit: Circuit, cone: array[int], cells: Iterable[Cell]) -> None:
        self.circuit = circuit
        self._read_by_cells = {bit >> 1 for cell in cells for operand in cell.operands for bit in operand}
        nodes, left = np.frombuffer(cone, np.int32), np.array(circuit.left, np.int32)
        gates = nodes[left[nodes] > 0]
        sources = np.concatenate((left[gates], np.array(circuit.right, np.int32)[gates])) >> 1
        # Memoryviews hand out plain integers several times faster than arrays do.
        self._readers = np.tile(gates, 2)[np.argsort(sources, kind="stable")].data
        counts = np.bincount(sources + 1, minlength=len(circuit) + 1)
        self._starts = np.cumsum(counts, dtype=np.int32).data
        self.constants: dict[int, int] = {}
        """Nodes with a known value, 0 or 1, which every simulation may read."""

    def escapes(self, node: int, region: Container[int]) -> bool:
        """Whether a node is a root of the cone, or is read from outside a region."""
        readers = self.readers(node)
        return not len(readers) or node in self._read_by_cells or not all(map(region.__contains__, readers))

    def fix(self, node: int, value: int) -> None:
        left, right, constants = self.circuit.left, self.circuit.right, self.constants
        constants[node], queue = value, [node]
        for source in queue:
            for gate in self.readers(source):
                a, b = left[gate], right[gate]
                if gate not in constants and a >> 1 in constants and b >> 1 in constants:
                    constants[gate] = (constants[a >> 1] ^ a) & (constants[b >> 1] ^ b) & 1
                    queue.append(gate)

    def determined_by(self, nodes: Iterable[int], bystanders: Container[int]) -> set[int]:
        """The gates that some nodes determine. A gate may read one bystander too."""
        left, right, readers, starts = self.circuit.left, self.circuit.right, self._readers, self._starts
        queue, found = list(nodes), set[int]()
        known = set(queue)
        for node in queue:
            for gate in readers[starts[node] : starts[node + 1]]:
                other = (left[gate] >> 1) + (right[gate] >> 1) - node
                if other in known or other in bystanders:
                    found.add(gate)
                    if gate not in known:
                        known.add(gate)
                        queue.append(gate)
        return found

    def readers(self, node: int) -> memoryview:
        """The gates that read a node."""
        return self._readers[self._starts[node] : self._starts[node + 1]]

    def propagate(self, values: dict[int, int], every_lane: int, last: int = 1 << 31) -> None:
        """Add the value of every gate up to `last` that the given nodes determine, operands first."""
        left, right, readers, starts = self.circuit.left, self.circuit.right, self._readers, self._starts
        known, queue, constants = values.get, list(values), self.constants
        for node in queue:
            for gate in readers[starts[node] : starts[node + 1]]:
                if gate in values or gate > last:
                    continue
                a, b = left[gate], right[gate]
                first, second = known(a >> 1), known(b >> 1)
                if first is None or second is None:
                    if (other := (a >> 1) + (b >> 1) - node) not in constants:
                        continue
                    values[other] = constants[other] * every_lane
                    first, second = values[a >> 1], values[b >> 1]
                if a & 1:
                    values[gate] = (first | second) ^ every_lane if b & 1 else (first ^ every_lane) & second
                else:
                    values[gate] = first & (second ^ every_lane) if b & 1 else first & second
                queue.append(gate)
