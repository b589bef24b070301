"""An and-inverter graph with structural hashing.

A *literal* is twice a node's index, plus one if negated. Node 0 is the constant. A node's operands come before it.
"""

from array import array
from collections.abc import Iterable, Sequence

FALSE = 0
TRUE = 1

Word = tuple[int, ...]
"""Literals, least significant first: literal i is bit i of a code."""


def constant_word(code: int, width: int) -> Word:
    return tuple(code >> place & 1 for place in range(width))


def code_of(bits: Iterable[int]) -> int:
    """The inverse of `constant_word`."""
    return sum(bit << place for place, bit in enumerate(bits))


class Aig:
    """Node n is the AND of the literals `left[n]` < `right[n]`, or a variable if both are 0."""

    def __init__(self) -> None:
        self.left = array("i", [0])
        self.right = array("i", [0])
        self.variables: list[int] = []
        """The variables' literals, in order of creation."""
        self.gate_table: dict[int, int] = {}
        """The literal of each known gate, under `left << 32 | right`. Clearing it only loses sharing."""

    def __len__(self) -> int:
        return len(self.left)

    def variable(self) -> int:
        literal = 2 * len(self.left)
        self.left.append(0)
        self.right.append(0)
        self.variables.append(literal)
        return literal

    def word(self, width: int) -> Word:
        return tuple(self.variable() for _ in range(width))

    def and_(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a < 2:
            return b if a else FALSE
        if a ^ b < 2:
            return a if a == b else FALSE
        key = a << 32 | b
        literal = self.gate_table.get(key)
        if literal is None:
            literal = self.gate_table[key] = 2 * len(self.left)
            self.left.append(a)
            self.right.append(b)
        return literal

    def or_(self, a: int, b: int) -> int:
        return self.and_(a ^ 1, b ^ 1) ^ 1

    def xor(self, a: int, b: int) -> int:
        negated = (a ^ b) & 1
        a, b = a & ~1, b & ~1
        return self.or_(self.and_(a, b ^ 1), self.and_(a ^ 1, b)) ^ negated

    def xor_operands(self, node: int) -> tuple[int, int] | None:
        """Two literals whose exclusive or a gate is, if it has that shape."""
        left, right = self.left, self.right
        a, b = left[node], right[node]
        if not a & b & 1 or left[a >> 1] <= 0 or left[b >> 1] <= 0:
            return None
        opposed = left[a >> 1] ^ left[b >> 1] == 1 and right[a >> 1] ^ right[b >> 1] == 1
        return (left[a >> 1], right[a >> 1]) if opposed else None

    def mux(self, condition: int, then: int, otherwise: int) -> int:
        if then == otherwise:
            return then
        return self.or_(self.and_(condition, then), self.and_(condition ^ 1, otherwise))

    def all_(self, literals: Iterable[int]) -> int:
        """The conjunction, as a balanced tree."""
        layer = list(literals) or [TRUE]
        while len(layer) > 1:
            layer = [*map(self.and_, layer[::2], layer[1::2], strict=False), *layer[len(layer) & ~1 :]]
        return layer[0]

    def any_(self, literals: Iterable[int]) -> int:
        return self.all_(literal ^ 1 for literal in literals) ^ 1

    def equal(self, first: Sequence[int], second: Sequence[int]) -> int:
        return self.all_(self.xor(a, b) ^ 1 for a, b in zip(first, second, strict=True))
