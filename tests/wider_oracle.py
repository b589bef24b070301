"""The oracle, widened to mixed arithmetic, assumptions and looser claims. It too shares no code with the product."""

import math
import operator
import re
from copy import copy
from fractions import Fraction
from functools import cache, partial
from itertools import chain, count
from types import SimpleNamespace

import oracle
from oracle import INF, MINUS_INF, MINUS_ZERO, NAN, ZERO, exact, is_minus, negated, size

TO_INTEGER = {
    "nearest": round,
    "toward_zero": math.trunc,
    "down": math.floor,
    "half_up": lambda value: math.floor(value + Fraction(1, 2)),
}


class Fixed(oracle.Numbers):
    def __init__(self, signed, width, fraction_bits, saturate):
        super().__init__()
        self.width, self.unit, self.saturate = width, Fraction(1, 2**fraction_bits), saturate
        self.least = -(2 ** (width - 1)) * signed
        self.most = self.least + 2**width - 1

    def _wrapped(self, integer):
        return ((integer - self.least) % 2**self.width + self.least) * self.unit

    def decode(self, bits):
        return self._wrapped(oracle.as_integer(bits, 2))

    def round(self, value, mode="nearest"):
        if isinstance(value, str):
            return {INF: self.most, MINUS_INF: self.least}.get(value, 0) * self.unit
        integer = TO_INTEGER[mode](value / self.unit)
        return self._wrapped(max(self.least, min(integer, self.most)) if self.saturate else integer)

    def input_forms(self, value):
        return self.forms[value]


_fixed = cache(Fixed)


def numbers_of(written, saturate):
    if match := re.fullmatch(r"(u?)fixed\((\d+),(\d+)\)", str(written)):
        return _fixed(not match[1], int(match[2]), int(match[3]), saturate)
    return oracle.numbers_of(written, saturate)


@cache
def finite_values(numbers):
    return sorted(value for value in numbers.forms if not isinstance(value, str))


def flushed(numbers, value):
    if isinstance(numbers, oracle.Ieee) and abs(size(value)) < Fraction(2) ** (1 - numbers.bias):
        return MINUS_ZERO if is_minus(value) else ZERO
    return value


@cache
def rounded(numbers, mode, value):
    if isinstance(numbers, Fixed):
        return numbers.round(value, mode)
    if mode == "nearest" or isinstance(value, str) or not value:
        return numbers.round(value)
    magnitude = max(each for each in finite_values(numbers) if each <= abs(value))
    return negated(magnitude) if value < 0 else magnitude


class Network(oracle.Network):
    """Each node has its own datapath, but all hold values of one format."""

    def __init__(self, document):
        super().__init__(document | {"numbers": "float16"})
        self.document, self._saturates = document, document.get("overflow") == "saturate"
        self.numbers = self._held = numbers_of(document["numbers"], self._saturates)
        self.read = cache(self.numbers.read)
        self._units = {name: self._unit(node) for name, node in self.nodes.items()}

    def _unit(self, node):
        """This network as the node's activation sees it: in the accumulator's format."""
        unit = copy(self)
        unit.keys = self.document | node
        unit.accumulator = unit.format_of("accumulator", self._held)
        unit.read = cache(unit.accumulator.read)
        add, mul = (partial(unit.accumulate, operation) for operation in (operator.add, operator.mul))
        unit.numbers = SimpleNamespace(add=cache(add), mul=cache(mul))
        return unit

    def format_of(self, key, default):
        return default if self.keys.get(key, "fused") == "fused" else numbers_of(self.keys[key], self._saturates)

    def operand(self, numbers, value):
        return flushed(numbers, value) if self.keys.get("flush_to_zero") else value

    def result(self, numbers, value):
        return self.operand(numbers, rounded(numbers, self.keys.get("rounding", "nearest"), value))

    def accumulate(self, operation, a, b):
        return self.result(self.accumulator, exact(operation, *(self.operand(self.accumulator, x) for x in (a, b))))

    def next_value(self, name, state):
        unit = self._units[name]
        value = oracle.Network.next_value(unit, name, state)
        if unit.accumulator is self._held:
            return value
        return unit.result(self._held, unit.operand(unit.accumulator, value))

    def _sum(self, name, argument, state):
        weights, products = self.format_of("weights", self._held), self.format_of("products", self.accumulator)
        is_fused, bias_first = self.keys.get("products") == "fused", self.keys.get("bias_first")
        terms = []
        for edge in self.edges[name]:
            factors = self.operand(self._held, state[edge["from"]]), self.operand(weights, weights.read(edge["weight"]))
            is_rounded = not is_fused or not (terms or bias_first)
            terms.append((partial(self.result, products) if is_rounded else _itself)(exact(operator.mul, *factors)))
        bias = self.read(str(self.nodes[name].get("bias", 0)))
        if terms:
            bias = self.operand(self.accumulator, bias)
        terms.insert(0 if bias_first else len(terms), bias)
        return self.total(terms, lambda a, b: self.result(self.accumulator, exact(operator.add, a, b)))


def _itself(value):
    return value


class Pair(oracle.Pair):
    """`admits` takes the first side's inputs by name. `compare` is as on the command line."""

    def __init__(self, first, second, admits=None, compare=None, **options):
        super().__init__(first, second, **options)
        self.admits, self.compare = admits, compare
        if compare:
            self.narrow = int(self.formats[1].width <= self.formats[0].width)

    def _inputs(self):
        for inputs in super()._inputs():
            if not self.admits or self.admits(dict(zip(self.machines[0].inputs, inputs[0], strict=True))):
                yield inputs

    def _shared_values(self):
        if not self.compare:
            yield from super()._shared_values()
            return
        for value in _holding_both(*self.formats).forms:
            yield value, [numbers.round(value) for numbers in self.formats]

    def _agree(self, first, second):
        if not self.compare or None in (*first, *second):
            return super()._agree(first, second)
        if self.compare == "argmax":
            return _argmax(first) == _argmax(second)
        return all(map(self._is_near, first, second, strict=True))

    def _is_near(self, *sides):
        if {*sides} & {NAN, INF, MINUS_INF}:
            return sides[0] == sides[1]
        kind, amount = self.compare.split(":")
        own, other = Fraction(sides[self.narrow]), Fraction(sides[1 - self.narrow])
        numbers = self.formats[self.narrow]
        if kind == "abs" or isinstance(numbers, Fixed):
            return abs(own - other) <= Fraction(amount) * (1 if kind == "abs" else numbers.unit)
        grid = finite_values(numbers)
        near = grid[max(grid.index(own) - int(amount), 0) : grid.index(own) + int(amount) + 1]
        return near[0] <= other <= near[-1]


@cache
def _holding_both(first, second):
    if isinstance(first, Fixed) and isinstance(second, Fixed):
        others = (_fixed(True, width, point, False) for width in count(2) for point in range(width))
    else:
        others = (numbers_of({"exponent_bits": e, "fraction_bits": m}, False) for m in count(1) for e in range(2, 6))
    return next(each for each in chain((first, second), others) if {*first.forms, *second.forms} <= {*each.forms})


def _argmax(values):
    return values.index(NAN) if NAN in values else max(range(len(values)), key=lambda at: size(values[at]))
