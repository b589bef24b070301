"""The operation graph: one round of a network as typed operations. Simulators and gates all interpret it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from itertools import count
from typing import NamedTuple

from bitblast.formats import Fixed, Format, Ieee
from bitblast.operators import PLAIN_ROUNDING, Kind, Operator, Rounding
from verify.model.nary import nary
from verify.model.network import Activation, Datapath, Nary, Network, Node, Piecewise, Sum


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


_PLAIN_KINDS = {Kind.SUM: Kind.ADD, Kind.DIFFERENCE: Kind.SUB, Kind.PRODUCT: Kind.MUL}


@cache
def _rounded_operator(kind: Kind, operands: tuple[Format, ...], result: Format, rounding: Rounding) -> Operator:
    """The plain operator where that does the same, since far more is known about those."""
    if (
        kind in _PLAIN_KINDS
        and {*operands} == {result}
        and rounding == PLAIN_ROUNDING
        and not isinstance(result, Fixed)
    ):
        return Operator.of(_PLAIN_KINDS[kind], result)
    return Operator(kind, operands, result, rounding)


class _Builder:
    def __init__(self, network: Network) -> None:
        self.network, self.pairwise = network, network.order == "pairwise"
        self.formats = list(map(network.format_of, range(len(network.nodes))))
        """Of each value. A bit has that of the numbers that were compared."""
        self.values: list[State | Constant | Operation] = list(map(State, count(), self.formats))
        self._constants = cache(self._new_constant)
        self._operators = cache(Operator.of)
        self.node, self.role, self.datapath = 0, "", Datapath.plain(network.numbers)

    @property
    def number(self) -> Format:
        return self.datapath.accumulator

    def node_value(self, index: int, node: Node) -> int:
        self.node, self.datapath = index, self.network.datapath_of(index)
        sums = [self._total(each) for each in node.sums]
        self.role = "activation"
        value = self._activated(sums, node.activation)
        self.role = "conversion"
        return (
            value if self.number == self.datapath.numbers else self._rounded(Kind.CONVERT, self.datapath.numbers, value)
        )

    def _activated(self, sums: list[int], activation: Activation) -> int:
        match activation:
            case Nary(table):
                return nary(self, sums, [self.constant(code) for code in table])
            case Piecewise():
                return self._piecewise(sums[0], activation)
            case "identity":
                return sums[0]
            case name:
                return self._operation(Kind(name), sums[0])

    def constant(self, code: int) -> int:
        return self._constants(code, self.number)

    def add(self, a: int, b: int) -> int:
        return self._rounded(Kind.SUM, self.number, a, b)

    def sub(self, a: int, b: int) -> int:
        return self._rounded(Kind.DIFFERENCE, self.number, a, b)

    def abs(self, a: int) -> int:
        return self._operation(Kind.ABS, a)

    def max(self, a: int, b: int) -> int:
        return self._operation(Kind.MAX, a, b)

    def halve(self, a: int) -> int:
        return self._rounded(Kind.PRODUCT, self.number, a, self.constant(self.number.round(Fraction(1, 2))))

    def _total(self, total: Sum) -> int:
        datapath = self.datapath
        terms = [self.constant(total.bias)] if datapath.bias_first else []
        for position, (source, code) in enumerate(total.terms, 1):
            self.role, weight = f"term {position}", self._constants(code, datapath.weights)
            if datapath.products is None and terms:
                terms[0] = self._rounded(Kind.FUSED, self.number, source, weight, terms[0])
            else:
                terms.append(self._rounded(Kind.PRODUCT, datapath.products or self.number, source, weight))
        terms += [] if datapath.bias_first else [self.constant(total.bias)]
        self.role = "sum"
        while self.pairwise and len(terms) > 1:
            terms = [*map(self.add, terms[::2], terms[1::2], strict=False), *terms[len(terms) & ~1 :]]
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
            result = self.add(self._rounded(Kind.PRODUCT, self.number, result, x), self.constant(coefficient))
        return result

    def _new_constant(self, code: int, number: Format) -> int:
        return self._append(Constant(code, number), number)

    def _rounded(self, kind: Kind, result: Format, *operands: int) -> int:
        formats = tuple([self.formats[operand] for operand in operands])
        operator = _rounded_operator(kind, formats, result, self.datapath.rounding)
        return self._append(Operation(operator, operands, self.node, self.role), result)

    def _operation(self, kind: Kind, *operands: int) -> int:
        return self._append(Operation(self._operators(kind, self.number), operands, self.node, self.role), self.number)

    def _append(self, value: Constant | Operation, number: Format) -> int:
        self.values.append(value)
        self.formats.append(number)
        return len(self.values) - 1
