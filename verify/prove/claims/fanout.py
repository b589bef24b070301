"""Who reads each node of a cone, and simulation forward from a few nodes."""

from array import array

import numpy as np

from bitblast.circuit import Circuit


class Fanout:
    def __init__(self, circuit: Circuit, cone: "array[int]") -> None:
        self._circuit = circuit
        nodes, left = np.frombuffer(cone, np.int32), np.array(circuit.left, np.int32)
        gates = nodes[left[nodes] > 0]
        sources = np.concatenate((left[gates], np.array(circuit.right, np.int32)[gates])) >> 1
        # Memoryviews hand out plain integers several times faster than arrays do.
        self._readers = np.tile(gates, 2)[np.argsort(sources, kind="stable")].data
        counts = np.bincount(sources + 1, minlength=len(circuit) + 1)
        self._starts = np.cumsum(counts, dtype=np.int32).data

    def readers(self, node: int) -> memoryview:
        """The gates that read a node."""
        return self._readers[self._starts[node] : self._starts[node + 1]]

    def propagate(self, values: dict[int, int], every_lane: int) -> None:
        """Add the value of every gate that the given nodes determine, operands first."""
        left, right, readers, starts = self._circuit.left, self._circuit.right, self._readers, self._starts
        known, queue = values.get, list(values)
        for node in queue:
            for gate in readers[starts[node] : starts[node + 1]]:
                if gate in values:
                    continue
                a, b = left[gate], right[gate]
                if (first := known(a >> 1)) is None or (second := known(b >> 1)) is None:
                    continue
                if a & 1:
                    values[gate] = (first | second) ^ every_lane if b & 1 else (first ^ every_lane) & second
                else:
                    values[gate] = first & (second ^ every_lane) if b & 1 else first & second
                queue.append(gate)
