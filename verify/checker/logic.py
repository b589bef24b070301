"""Copying logic through equations, and asking the SAT solver about it."""

from collections.abc import Iterable, Mapping, Sequence

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from verify.checker.fields import Rejected, require
from verify.solvers.sat import SatSolver


class Window:
    """Copies the logic above some leaves into `target`, reading each merged node, unless a leaf, as its literal.

    Where the merges are true and each leaf's stand-in has the leaf's value, every copy has its original's value.
    """

    def __init__(self, source: Circuit, target: Circuit, leaves: Mapping[int, int], merges: Mapping[int, int]) -> None:
        self._source, self._target, self._merges = source, target, merges
        self._image = {**leaves, 0: FALSE}

    def copy(self, literals: Sequence[int]) -> list[int]:
        left, right, image, merges = self._source.left, self._source.right, self._image, self._merges
        stack, entered = [literal >> 1 for literal in literals], set[int]()
        while stack:
            if (node := stack.pop()) in image:
                continue
            a, b = left[node], right[node]
            if node in merges:
                a, b = merges[node], TRUE
            elif a == 0:
                raise Rejected("some logic depends on a variable that is left out")
            if a < 0:
                operator, operands, _ = self._source.cells[~a]
                if not (missing := [bit >> 1 for word in operands for bit in word if bit >> 1 not in image]):
                    words = (tuple([image[bit >> 1] ^ bit & 1 for bit in word]) for word in operands)
                    image[node] = self._target.apply(operator, *words)[b]
                    continue
            elif a >> 1 in image and b >> 1 in image:
                image[node] = self._target.and_(image[a >> 1] ^ a & 1, image[b >> 1] ^ b & 1)
                continue
            else:
                missing = [b >> 1, a >> 1]
            require(node not in entered, "the merges form a cycle")
            entered.add(node)
            stack += node, *missing
        return [image[literal >> 1] ^ literal & 1 for literal in literals]


def leaves_of(source: Circuit, values: Iterable[int]) -> dict[int, int]:
    """Stand-ins for all the variables."""
    return dict(zip((literal >> 1 for literal in source.variables), values, strict=True))


def merged_copy(
    source: Circuit, target: Circuit, values: Sequence[int], merges: Mapping[int, int]
) -> tuple[Window, list[int]]:
    """A copy through merges with earlier nodes, and an equation for each merge, from the first node to the last.

    An equation sets a node, computed from merged operands, against its literal. By induction over the nodes, the
    equations are all true exactly where the merges are.
    """
    require(all(literal >> 1 < node for node, literal in merges.items()), "a node is merged with a later one")
    given = leaves_of(source, values)
    window = Window(source, target, {node: value for node, value in given.items() if node not in merges}, merges)
    equations = []
    for node in sorted(merges):
        a, b = source.left[node], source.right[node]
        if a < 0:
            operator, operands, _ = source.cells[~a]
            own = target.apply(operator, *(tuple(window.copy(word)) for word in operands))[b]
        else:
            own = target.and_(*window.copy((a, b))) if a else given[node]
        equations.append(target.xor(own, *window.copy([merges[node]])) ^ 1)
    return window, equations


class Facts:
    """What is known of a circuit, which may grow."""

    def __init__(self, circuit: Circuit, assumptions: Iterable[int]) -> None:
        self._solver, self._known = SatSolver(circuit), {TRUE}
        for literal in assumptions:
            self._add(literal)

    def prove(self, goals: Iterable[int], fault: str) -> None:
        for goal in goals:
            require(goal in self._known or self._solver.solve([goal ^ 1]) is False, fault)
            self._add(goal)

    def _add(self, literal: int) -> None:
        if literal not in self._known:
            self._known.add(literal)
            self._solver.add_clause([literal])
