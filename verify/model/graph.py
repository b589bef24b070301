"""The operation graph: one round of a network as typed operations. Simulators and gates all interpret it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from typing import NamedTuple

from bitblast.formats import Format, Ieee
from bitblast.operators import Kind, Operator
from verify.model.nary import nary
from verify.model.network import Nary, Network, Node, Piecewise, Sum


class State(NamedTuple):
    """A node's value in the previous round."""

    node: int
    number: Format


class Constant(NamedTuple):
    code: int
    number: Format


class Operation(NamedTuple):
    operator: Operator
    operands: tuple[int, ...]
    """Indexes of earlier values."""
    node: int
    """The node whose next value it helps to compute."""
    role: str
    """Which part of that, such as "term 2" or "activation"."""


@dataclass(frozen=True)
class Graph:
    values: tuple[State | Constant | Operation, ...]
    """Value i, for each node i, is that node's `State`."""
    next: tuple[int, ...]
    """The value that each node takes."""


def lower(network: Network) -> Graph:
    builder = _Builder(network)
    results = tuple(builder.node_value(index, node) for index, node in enumerate(network.nodes))
    return Graph(tuple(builder.values), results)


class _Builder:
    def __init__(self, network: Network) -> None:
        self.number, self.pairwise = network.numbers, network.order == "pairwise"
        self.values: list[State | Constant | Operation] = [State(i, self.number) for i in range(len(network.nodes))]
        self.constant = cache(self._new_constant)
        self.operators = {kind: Operator.of(kind, self.number) for kind in Kind}
        self.node, self.role = 0, ""

    def node_value(self, index: int, node: Node) -> int:
        self.node = index
        sums = [self._total(each) for each in node.sums]
        self.role = "activation"
        match node.activation:
            case Nary(table):
                return nary(self, sums, [self.constant(code) for code in table])
            case Piecewise() as activation:
                return self._piecewise(sums[0], activation)
            case "identity":
                return sums[0]
            case name:
                return self._operation(Kind(name), sums[0])

    def add(self, a: int, b: int) -> int:
        return self._operation(Kind.ADD, a, b)

    def sub(self, a: int, b: int) -> int:
        return self._operation(Kind.SUB, a, b)

    def abs(self, a: int) -> int:
        return self._operation(Kind.ABS, a)

    def max(self, a: int, b: int) -> int:
        return self._operation(Kind.MAX, a, b)

    def halve(self, a: int) -> int:
        return self._operation(Kind.MUL, a, self.constant(self.number.round(Fraction(1, 2))))

    def _total(self, total: Sum) -> int:
        terms = []
        for position, (source, weight) in enumerate(total.terms, 1):
            self.role = f"term {position}"
            terms.append(self._operation(Kind.MUL, source, self.constant(weight)))
        terms.append(self.constant(total.bias))
        self.role = "sum"
        while self.pairwise and len(terms) > 1:
            terms = [*map(self.add, terms[::2], terms[1::2]), *terms[len(terms) & ~1 :]]
        return reduce(self.add, terms)

    def _piecewise(self, x: int, activation: Piecewise) -> int:
        result = self._polynomial(x, activation.pieces[0])
        for start, piece in zip(activation.breaks, activation.pieces[1:], strict=True):
            reached = self._operation(Kind.AT_LEAST, x, self.constant(start))
            result = self._operation(Kind.SELECT, reached, self._polynomial(x, piece), result)
        if isinstance(self.number, Ieee) and len(activation.pieces[0]) == 1:
            # NaN reaches no break, and a constant first piece would swallow it.
            result = self._operation(Kind.SELECT, self._operation(Kind.AT_LEAST, x, x), result, x)
        return result

    def _polynomial(self, x: int, coefficients: tuple[int, ...]) -> int:
        result = self.constant(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            result = self.add(self._operation(Kind.MUL, result, x), self.constant(coefficient))
        return result

    def _new_constant(self, code: int) -> int:
        self.values.append(Constant(code, self.number))
        return len(self.values) - 1

    def _operation(self, kind: Kind, *operands: int) -> int:
        self.values.append(Operation(self.operators[kind], operands, self.node, self.role))
        return len(self.values) - 1
