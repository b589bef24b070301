"""A plain simulator of gates, apart from the product's. A value is an integer with a bit for each of many runs."""

from collections.abc import Sequence

from bitblast.circuit import Circuit


class Simulator:
    """For a circuit without cells."""

    def __init__(self, circuit: Circuit, roots: Sequence[int], lanes: int) -> None:
        self.ones = (1 << lanes) - 1
        self.gates = [
            (node, circuit.left[node], circuit.right[node]) for node in circuit.cone(roots) if circuit.left[node]
        ]
        self._circuit, self._roots, self._values = circuit, roots, [0] * len(circuit)

    def __call__(self, variables: Sequence[int]) -> list[int]:
        """The values of the roots."""
        values, ones = self._values, self.ones
        for literal, value in zip(self._circuit.variables, variables, strict=True):
            values[literal >> 1] = value
        for node, a, b in self.gates:
            x, y = values[a >> 1], values[b >> 1]
            values[node] = (x ^ ones if a & 1 else x) & (y ^ ones if b & 1 else y)
        return [values[root >> 1] ^ (ones if root & 1 else 0) for root in self._roots]


def transposed(codes: Sequence[int], width: int) -> list[int]:
    """For each bit of the codes, least significant first, the value that holds it for all of them."""
    digits = "".join(f"{code:0{width}b}" for code in reversed(codes))
    return [int(digits[width - 1 - place :: width], 2) for place in range(width)]
