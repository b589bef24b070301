"""A graph of AND and XOR gates. A signal is twice a node's index, plus one if negated."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

ZERO, ONE = 0, 1


Bits = list[int]
"""Signals, least significant first."""


class Gate(NamedTuple):
    operator: Literal["&", "^"]
    a: int
    b: int


class Gates:
    def __init__(self) -> None:
        self.nodes: list[Gate | None] = [None]
        """None for the constant and for variables."""
        self._known: dict[Gate, int] = {}

    def variable(self) -> int:
        self.nodes.append(None)
        return 2 * len(self.nodes) - 2

    def both(self, a: int, b: int) -> int:
        a, b = min(a, b), max(a, b)
        if a in (ZERO, b ^ 1):
            return ZERO
        return b if a in (ONE, b) else self._gate(Gate("&", a, b))

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def differ(self, a: int, b: int) -> int:
        a, b, negated = min(a, b) & ~1, max(a, b) & ~1, (a ^ b) & 1
        return (a ^ b if a in (ZERO, b) else self._gate(Gate("^", a, b))) ^ negated

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        if then == otherwise:
            return then
        return self.either(self.both(condition, then), self.both(condition ^ 1, otherwise))

    def every(self, signals: Iterable[int]) -> int:
        return in_pairs(self.both, list(signals) or [ONE])

    def some(self, signals: Iterable[int]) -> int:
        return in_pairs(self.either, list(signals) or [ZERO])

    def behind(self, roots: Iterable[int]) -> list[tuple[int, Gate]]:
        """The gates that the signals depend on, each with its node, operands first."""
        wanted, found = {root >> 1 for root in roots}, []
        for node in reversed(range(len(self.nodes))):
            if node in wanted and (gate := self.nodes[node]):
                wanted.update((gate.a >> 1, gate.b >> 1))
                found.append((node, gate))
        return found[::-1]

    def _gate(self, gate: Gate) -> int:
        if gate not in self._known:
            self._known[gate] = 2 * len(self.nodes)
            self.nodes.append(gate)
        return self._known[gate]


def in_pairs[Item](combine: Callable[[Item, Item], Item], items: Sequence[Item]) -> Item:
    """Combine neighbours, carry an odd last item over, and repeat."""
    while len(items) > 1:
        items = [*map(combine, items[::2], items[1::2], strict=False), *items[len(items) & ~1 :]]
    return items[0]
