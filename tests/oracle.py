"""What the files mean and what the verdicts claim, written to be obvious rather than quick.

It shares no code with the product, because replaying a counterexample cannot catch a mistake in lowering a file.
A value is a `Fraction`, or one of the four strings below, so that `==` tells whether two values are the same.
"""

import math
import operator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

NAN, INF, MINUS_INF, MINUS_ZERO = "nan", "inf", "-inf", "-0.0"
ZERO, ONE = Fraction(0), Fraction(1)
RELATIONS = {"^": operator.ne, "->": operator.le, "<->": operator.eq}


def size(value):
    """Something that Python compares as IEEE 754 does."""
    return float(value) if isinstance(value, str) else value


def negated(value):
    if isinstance(value, str):
        return {NAN: NAN, INF: MINUS_INF, MINUS_INF: INF, MINUS_ZERO: ZERO}[value]
    return -value or MINUS_ZERO


def is_minus(value):
    return value == MINUS_ZERO or size(value) < 0


def exact(operation, a, b):
    """The unrounded sum or product. Python's floats settle infinities, NaN and the sign of a zero."""
    if not {a, b} & {NAN, INF, MINUS_INF} and (result := operation(Fraction(a), Fraction(b))):
        return result
    signs = (float(x) if isinstance(x, str) else float((x > 0) - (x < 0)) for x in (a, b))
    result = str(operation(*signs))
    return ZERO if result == "0.0" else result


def as_integer(digits, base):
    return sum(digit * base**place for place, digit in enumerate(reversed(digits)))


class Numbers:
    """Bits are tuples of 0 and 1, in written order."""

    def __init__(self):
        self.add = cache(lambda a, b: self.round(exact(operator.add, a, b)))
        self.mul = cache(lambda a, b: self.round(exact(operator.mul, a, b)))

    def read(self, numeral):
        text = str(numeral)
        value = Fraction(text)
        return self.round(MINUS_ZERO if text.startswith("-") and not value else value)

    @cached_property
    def forms(self):
        """For each value, all the bits that mean it."""
        forms = {}
        for bits in product((0, 1), repeat=self.width):
            if (value := self.decode(bits)) is not None:
                forms.setdefault(value, []).append(bits)
        return forms


class Ieee(Numbers):
    def __init__(self, exponent_bits, fraction_bits, infinities, saturate):
        super().__init__()
        self.exponent_bits, self.fraction_bits = exponent_bits, fraction_bits
        self.infinities, self.saturate = infinities, saturate
        self.width, self.bias = 1 + exponent_bits + fraction_bits, 2 ** (exponent_bits - 1) - 1
        ones = (1,) * (exponent_bits + fraction_bits)
        zero_at = exponent_bits - 1 if infinities else len(ones) - 1
        self.largest = self.decode((0, *ones[:zero_at], 0, *ones[zero_at + 1 :]))

    def decode(self, bits):
        exponent, fraction = bits[1 : 1 + self.exponent_bits], bits[1 + self.exponent_bits :]
        if all(exponent) and (any(fraction) if self.infinities else all(fraction)):
            return NAN
        if all(exponent) and self.infinities:
            return MINUS_INF if bits[0] else INF
        significand = any(exponent) + Fraction(as_integer(fraction, 2), 2**self.fraction_bits)
        magnitude = significand * Fraction(2) ** (max(as_integer(exponent, 2), 1) - self.bias)
        return negated(magnitude) if bits[0] else magnitude

    def round(self, value):
        if isinstance(value, str) or not value:
            return value
        exponent = value.numerator.bit_length() - value.denominator.bit_length()
        if Fraction(2) ** exponent > abs(value):
            exponent -= 1
        unit = Fraction(2) ** (max(exponent, 1 - self.bias) - self.fraction_bits)
        magnitude = round(abs(value) / unit) * unit
        if magnitude > self.largest:
            magnitude = self.largest if self.saturate else INF if self.infinities else NAN
        return negated(magnitude) if value < 0 else magnitude

    def input_forms(self, value):
        return self.forms[value]


class Radix(Numbers):
    def __init__(self, p, q, base):
        super().__init__()
        self.p, self.q, self.base = p, q, base
        self.width, self.top = 2 + (p + q) * base, base**q - 1

    def _fields(self, bits):
        groups = [bits[start : start + self.base] for start in range(2, self.width, self.base)]
        if any(sum(group) != 1 for group in groups):
            return None
        digits = [group.index(1) for group in groups]
        return as_integer(digits[: self.q], self.base) * (-1) ** bits[1], digits[self.q :]

    def decode(self, bits):
        if (fields := self._fields(bits)) is None:
            return None
        exponent, digits = fields
        return (-1) ** bits[0] * as_integer(digits, self.base) * Fraction(self.base) ** (exponent - self.p)

    def round(self, value):
        value, base = Fraction(value), Fraction(self.base)
        exponent = -self.top
        while abs(value) >= base**exponent:
            exponent += 1
        unit = base ** (exponent - self.p)
        largest = base**self.top - base ** (self.top - self.p)
        return max(-largest, min(round(value / unit) * unit, largest))

    def input_forms(self, value):
        return [bits for bits in self.forms[value] if self._is_canonical(bits)]

    def _is_canonical(self, bits):
        exponent, digits = self._fields(bits)
        if not any(digits):
            return exponent == 0 and bits[:2] == (0, 0)
        return (digits[0] != 0 or exponent == -self.top) and not (exponent == 0 and bits[1])


NAMED = {
    "float16": (5, 10, True),
    "bfloat16": (8, 7, True),
    "float32": (8, 23, True),
    "float64": (11, 52, True),
    "float8_e5m2": (5, 2, True),
    "float8_e4m3": (4, 3, True),
    "float8_e4m3fn": (4, 3, False),
}
_ieee, _radix = cache(Ieee), cache(Radix)


def numbers_of(written, saturate=False):
    """The format that a network's `"numbers"` names."""
    if isinstance(written, str):
        return _ieee(*NAMED[written], saturate)
    if "base" in written:
        return _radix(written["p"], written["q"], written["base"])
    return _ieee(written["exponent_bits"], written["fraction_bits"], True, saturate)


class Network:
    """Made from the JSON document. A state is a dict from names to values.

    Like a `Program`, it gives its attention as ("rounds", list), ("every", period, start) and ("when", test).
    """

    def __init__(self, document):
        self.document = document
        self.numbers = numbers_of(document["numbers"], document.get("overflow") == "saturate")
        self.read = cache(self.numbers.read)
        self.nodes = {node["name"]: node for node in document["nodes"]}
        self.inputs = [name for name, node in self.nodes.items() if node.get("input")]
        self.outputs = document["outputs"]
        self.edges = {name: [] for name in self.nodes}
        for edge in sorted(document.get("edges", []), key=lambda edge: list(self.nodes).index(edge["from"])):
            self.edges[edge["to"]].append(edge)

    def first_state(self, inputs):
        state = {name: self.read(str(node.get("init", 0))) for name, node in self.nodes.items()}
        return state | dict(zip(self.inputs, inputs, strict=True))

    def step(self, state):
        return {name: self.next_value(name, state) for name in self.nodes}

    def next_value(self, name, state):
        activation = self.nodes[name].get("activation", "identity")
        if isinstance(activation, dict) and "breaks" not in activation:
            table = self._table(activation)
            for argument in range(1, len(table).bit_length()):
                y = self._sum(name, argument, state)
                table = [self._belief(y, table[i], table[i + 1]) for i in range(0, len(table), 2)]
            return table[0]
        x = self._sum(name, 1, state)
        if x == NAN or activation == "identity":
            return x
        if activation == "relu":
            return x if size(x) > 0 else ZERO
        if activation == "heaviside":
            return ONE if size(x) > 0 else ZERO
        piece = sum(size(self.read(str(start))) <= size(x) for start in activation["breaks"])
        *lower, result = (self.read(str(coefficient)) for coefficient in activation["pieces"][piece])
        for coefficient in reversed(lower):
            result = self.numbers.add(self.numbers.mul(result, x), coefficient)
        return result

    def reaches(self, value, threshold):
        return size(value) >= size(self.read(str(threshold)))

    def schedules(self, first_state):
        for clause in self.document.get("attention", [{"start": 0, "every": 1}]):
            if any(first_state[name] != self.read(str(value)) for name, value in clause.get("if", {}).items()):
                continue
            if "rounds" in clause:
                yield "rounds", clause["rounds"]
            elif "every" in clause:
                yield "every", clause["every"], clause["start"]
            else:
                yield "when", lambda state, clause=clause: self.reaches(state[clause["node"]], clause["threshold"])

    def _sum(self, name, argument, state):
        add, mul = self.numbers.add, self.numbers.mul
        edges = [edge for edge in self.edges[name] if edge.get("argument", 1) == argument]
        bias = self.nodes[name].get("bias", 0)
        terms = [mul(state[edge["from"]], self.read(str(edge["weight"]))) for edge in edges]
        terms.append(self.read(str(bias[argument - 1] if isinstance(bias, list) else bias)))
        return self.total(terms, add)

    def total(self, terms, add):
        while len(terms) > 1:
            if self.document.get("sum") == "pairwise":
                pairs = [terms[i : i + 2] for i in range(0, len(terms), 2)]
                terms = [add(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
            else:
                terms = [add(terms[0], terms[1]), *terms[2:]]
        return terms[0]

    def _table(self, activation):
        if "table" in activation:
            return [self.read(str(entry)) for entry in activation["table"]]
        theta = [Fraction(str(entry)) for entry in activation["theta"]]
        # In the Kronecker power, entry (row, column) has a factor -1 for each bit set in the row alone.
        return [
            self.numbers.round(sum(entry * (-1) ** (row & ~column).bit_count() for row, entry in enumerate(theta)))
            for column in range(len(theta))
        ]

    def _belief(self, y, a0, a1):
        add = self.numbers.add

        def sub(a, b):
            return add(a, negated(b))

        def magnitude(a):
            return negated(a) if is_minus(a) else a

        def larger(a, b):
            return NAN if NAN in (a, b) else b if size(a) < size(b) else a

        s, d = add(a0, a1), sub(a1, a0)
        first = larger(add(magnitude(y), s), magnitude(add(d, y)))
        second = larger(sub(magnitude(y), s), magnitude(sub(d, y)))
        return self.numbers.mul(sub(first, second), self.read("1/2"))


@dataclass
class Program:
    """A formula is 0, 1, a name, ("!", a), or (operator, a, b). A state is a dict from names to bits."""

    inputs: list
    outputs: list
    start: dict
    rules: dict
    attention: list
    """Pairs of a condition and ("rounds", list), ("every", period, start) or ("when", name)."""
    lets: dict = field(default_factory=dict)

    def holds(self, formula, state):
        if isinstance(formula, str):
            return state[formula] if formula in self.rules else self.holds(self.lets[formula], state)
        if isinstance(formula, int):
            return formula
        symbol, a = formula[0], self.holds(formula[1], state)
        if symbol == "&":
            return a and self.holds(formula[2], state)
        if symbol == "|":
            return a or self.holds(formula[2], state)
        if symbol == "!":
            return 1 - a
        return int(RELATIONS[symbol](a, self.holds(formula[2], state)))

    def first_state(self, inputs):
        given = self.start | dict(zip(self.inputs, map(int, inputs), strict=True))
        return {name: given[name] for name in self.rules}

    def step(self, state):
        return {name: self.holds(rule, state) for name, rule in self.rules.items()}

    def schedules(self, first_state):
        for condition, schedule in self.attention or [(1, ("every", 1, 0))]:
            if self.holds(condition, first_state):
                yield ("when", operator.itemgetter(schedule[1])) if schedule[0] == "when" else schedule


def rounds_of(machine, inputs):
    """For ever: each round's number, its state, and whether it is an output round."""
    state, number = machine.first_state(inputs), 0
    schedules = list(machine.schedules(state))
    while True:
        yield number, state, any(_attends(schedule, number, state) for schedule in schedules)
        state, number = machine.step(state), number + 1


def _attends(schedule, number, state):
    match schedule:
        case ("rounds", listed):
            return number in listed
        case ("every", period, start):
            return number >= start and (number - start) % period == 0
        case ("when", test):
            return bool(test(state))


class Output(NamedTuple):
    round: int
    values: tuple


class Lasso:
    """A whole run: the outputs of a `stem`, then those of a `loop` that comes again every `period` rounds."""

    def __init__(self, machine, inputs):
        schedules = list(machine.schedules(machine.first_state(inputs)))
        periodic = [schedule for schedule in schedules if schedule[0] == "every"]
        listed = [number for schedule in schedules if schedule[0] == "rounds" for number in schedule[1]]
        settled = 1 + max([0, *listed, *(start for _, _, start in periodic)])
        beat = math.lcm(*(period for _, period, _ in periodic))
        self.states, outputs, seen = [], [], {}
        for number, state, attends in rounds_of(machine, inputs):
            situation = tuple(state.values()), min(number, settled), number % beat
            if (before := seen.setdefault(situation, number)) < number:
                break
            self.states.append(state)
            if attends:
                outputs.append(Output(number, tuple(state[name] for name in machine.outputs)))
        self.stem = [output for output in outputs if output.round < before]
        self.loop, self.period = outputs[len(self.stem) :], number - before

    def output(self, number):
        """Numbered from 1; None if there is none."""
        if number <= len(self.stem):
            return self.stem[number - 1]
        if not self.loop:
            return None
        laps, position = divmod(number - 1 - len(self.stem), len(self.loop))
        return Output(self.loop[position].round + laps * self.period, self.loop[position].values)


class Mismatch(NamedTuple):
    output: int
    rounds: tuple
    """None for a side that lacks the output."""

    def within(self, bound):
        return bound is None or any(number is not None and number <= bound for number in self.rounds)


class Case(NamedTuple):
    """What a pair does on one input."""

    runs: tuple
    mismatch: Mismatch | None
    """The first one."""


class Truth(NamedTuple):
    verdict: str
    """Under a bound it is "bounded", "different" or "vacuous"; with none, "equivalent" takes the place of the first."""
    for_all_rounds: bool
    """Whether the verdict with no bound is "equivalent", which a prover may then also give under a bound."""

    def accepts(self, verdict):
        return verdict == self.verdict or (verdict == "equivalent" and self.for_all_rounds)


class Pair:
    """Two machines with the options of the command line. `numbers` is a `Numbers`."""

    def __init__(self, first, second, numbers=None, binary=False, pair=None, renames=None):
        self.machines, self.binary, self.by, self.renames = (first, second), binary, pair, renames or {}
        networks = [isinstance(machine, Network) for machine in self.machines]
        self.one_for_one = len(first.inputs + first.outputs) == len(second.inputs + second.outputs)
        if self.one_for_one:
            self.whole = [all(networks)] * 2
            self.formats = [first.numbers, second.numbers] if all(networks) else [numbers] * 2
        else:
            side = int(len(second.inputs + second.outputs) < len(first.inputs + first.outputs))
            self.whole, self.formats = [side == 0, side == 1], [self.machines[side].numbers] * 2

    @cached_property
    def cases(self):
        """By the values of both sides' input ports."""
        cases = {}
        for inputs in self._inputs():
            runs = tuple(map(Lasso, self.machines, inputs, strict=True))
            cases[inputs] = Case(runs, self._mismatch(runs))
        return cases

    def truth(self, bound):
        cases = self.cases.values()
        firsts = [output for case in cases for run in case.runs if (output := run.output(1))]
        if not firsts or not self.machines[0].outputs:
            return Truth("vacuous", False)
        mismatches = [case.mismatch for case in cases if case.mismatch]
        if any(mismatch.within(bound) for mismatch in mismatches):
            return Truth("different", False)
        if bound is None:
            return Truth("equivalent", True)
        return Truth("bounded" if any(output.round <= bound for output in firsts) else "vacuous", not mismatches)

    def _order(self, direction):
        """Each side's ports, as positions, in an order in which they correspond."""
        first, second = (getattr(machine, direction) for machine in self.machines)
        renamed = [self.renames.get(name, name) for name in first]
        by_name = self.one_for_one and self.by != "position" and set(renamed) == set(second)
        return range(len(first)), [second.index(name) for name in renamed] if by_name else range(len(second))

    def _groups(self, side, direction, as_bits=False):
        """The positions of the ports that hold each value."""
        order = self._order(direction)[side]
        width = 1 if self.whole[side] or as_bits or self.formats[side] is None else self.formats[side].width
        return [order[start : start + width] for start in range(0, len(order), width)]

    def _inputs(self):
        as_bits = self.binary or self.formats[0] is None
        groups = [self._groups(side, "inputs", as_bits) for side in (0, 1)]
        choices = [list(self._choices(ports, as_bits)) for ports in zip(*groups, strict=True)]
        for choice in product(*choices):
            inputs = []
            for side in (0, 1):
                given = {}
                for ports, values in zip(groups[side], choice, strict=True):
                    given.update(zip(ports, values[side], strict=True))
                inputs.append(tuple(given[port] for port in sorted(given)))
            yield tuple(inputs)

    def _choices(self, ports, as_bits):
        """For one input of the pair, everything that the two sides' ports may be given."""
        ranges = [
            [Fraction(str(end)) for end in machine.nodes[machine.inputs[group[0]]]["range"]]
            for machine, group in zip(self.machines, ports, strict=True)
            if isinstance(machine, Network) and len(group) == 1 and "range" in machine.nodes[machine.inputs[group[0]]]
        ]

        def allowed(value):
            return all(low <= size(value) <= high for low, high in ranges)

        if as_bits:
            yield from (((bit,), (bit,)) for bit in (ZERO, ONE) if allowed(bit))
        elif all(self.whole):
            yield from (((a,), (b,)) for value, (a, b) in self._shared_values() if allowed(value))
        else:
            for value in filter(allowed, self.formats[0].forms):
                for bits in self.formats[0].input_forms(value):
                    yield tuple((value,) if whole else tuple(map(Fraction, bits)) for whole in self.whole)

    def _shared_values(self):
        """Each value of an input of two networks, with what each of them is given."""
        return ((a, (a, b)) for a, b in product(self.formats[0].forms, self.formats[1].forms) if self._same(a, b))

    def _agree(self, first, second):
        return all(map(self._same, first, second, strict=True))

    def _same(self, a, b):
        if not all(isinstance(numbers, Ieee) for numbers in self.formats):
            a, b = (ZERO if value == MINUS_ZERO else value for value in (a, b))
        return a is not None and a == b

    def _values(self, side, output):
        for ports in self._groups(side, "outputs"):
            held = [output.values[port] for port in ports]
            if self.whole[side]:
                yield held[0]
            elif any(size(value) not in (0, 1) for value in held):
                yield None
            else:
                bits = tuple(int(size(value)) for value in held)
                yield bits[0] if self.formats[side] is None else self.formats[side].decode(bits)

    def _mismatch(self, runs):
        enough = max(len(run.stem) for run in runs) + math.lcm(*(len(run.loop) or 1 for run in runs))
        for number in range(1, enough + 1):
            first, second = (run.output(number) for run in runs)
            if first is None and second is None:
                break
            if not (first and second and self._agree([*self._values(0, first)], [*self._values(1, second)])):
                return Mismatch(number, (first and first.round, second and second.round))
        return None
