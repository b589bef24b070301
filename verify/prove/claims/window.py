"""Cutting a part out of a circuit, with free variables where it was cut."""

from collections.abc import Container, Iterable, Mapping, Sequence

from bitblast.circuit import Circuit
from verify.errors import InternalError


class Window:
    """A copy of the logic above some leaves, read through merges.

    Each leaf becomes a variable. So does each variable, and each node of `stops`, that the logic runs into. If the
    merges are true, giving every variable its leaf's value gives every copy its original's value.
    """

    def __init__(
        self, source: Circuit, leaves: Iterable[int], merges: Mapping[int, int], stops: Container[int] = ()
    ) -> None:
        self._source, self._merges, self._stops = source, merges, stops
        self.circuit = Circuit()
        self.leaves: list[int] = []
        self._image = {0: 0}
        for node in leaves:
            if node not in self._image:
                self._add_leaf(node)

    def copy(self, literals: Sequence[int]) -> list[int]:
        left, right, image, merges, stops = (
            self._source.left,
            self._source.right,
            self._image,
            self._merges,
            self._stops,
        )
        known, and_ = image.get, self.circuit.and_
        stack = [literal >> 1 for literal in reversed(literals)]
        deepest = len(stack) + 64 * len(left)
        while stack:
            node = stack[-1]
            if node in image:
                stack.pop()
            elif node in merges:
                if (target := known(merges[node] >> 1)) is not None:
                    image[stack.pop()] = target ^ merges[node] & 1
                elif len(stack) > deepest:
                    raise InternalError("the merges of a proof form a cycle")
                else:
                    stack.append(merges[node] >> 1)
            elif not (a := left[node]) or node in stops:
                self._add_leaf(stack.pop())
            elif a < 0:
                stack += self._copy_cell(node)
            elif (first := known(a >> 1)) is None:
                stack.append(a >> 1)
            elif (second := known((b := right[node]) >> 1)) is None:
                stack.append(b >> 1)
            else:
                image[stack.pop()] = and_(first ^ a & 1, second ^ b & 1)
        return [image[literal >> 1] ^ literal & 1 for literal in literals]

    def copied_nodes(self) -> Iterable[int]:
        return self._image.keys()

    def _add_leaf(self, node: int) -> None:
        self.leaves.append(node)
        self._image[node] = self.circuit.variable()

    def _copy_cell(self, node: int) -> list[int]:
        """Copy a bit of a cell, or return the nodes that must be copied first."""
        image, cell = self._image, self._source.cells[~self._source.left[node]]
        missing = [bit >> 1 for operand in cell.operands for bit in operand if bit >> 1 not in image]
        if not missing:
            operands = (tuple([image[bit >> 1] ^ bit & 1 for bit in operand]) for operand in cell.operands)
            for bit, copied in zip(cell.result, self.circuit.apply(cell.operator, *operands), strict=True):
                if bit >> 1 not in self._merges and bit >> 1 not in self._stops:
                    image.setdefault(bit >> 1, copied)
        return missing[::-1]
