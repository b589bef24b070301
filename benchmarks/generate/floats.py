"""Floating-point operators in gates, built unlike the textbook ones that verify uses.

A narrow format's result is computed exactly in one wide fixed-point word and then rounded. That word would have
hundreds of bits for bfloat16 or float32, so those keep an exponent, and differ in carries, product tree and rounder.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from benchmarks.generate import integers
from benchmarks.generate.formats import Format
from benchmarks.generate.gates import ONE, ZERO, Bits, Gates
from benchmarks.generate.integers import choose, constant, resized, running_or, select, subtract

NanStyle = Literal["canonical", "ones", "payload"]
"""How a NaN result is written: the positive quiet NaN, all ones, or the first NaN operand with its sign and payload."""

_MOST_FIXED_POINT_EXPONENT_BITS = 5


class _Operand(NamedTuple):
    bits: Bits
    sign: int
    exponent: Bits
    """Biased, and 1 for a subnormal."""
    significand: Bits
    is_nan: int
    is_infinite: int
    is_zero: int


class _Truncated(NamedTuple):
    fields: Bits
    """The fraction and the exponent of the magnitude, rounded down."""
    guard: int
    sticky: int
    overflows: int


@dataclass(frozen=True)
class Floats:
    gates: Gates
    format: Format
    nan: NanStyle = "canonical"

    def constant(self, value: float) -> Bits:
        return constant(self.format.code(value), self.format.width)

    def is_zero(self, bits: Bits) -> int:
        return self.gates.some(bits[:-1]) ^ 1

    def relu(self, bits: Bits) -> Bits:
        passes = self.gates.either(bits[-1] ^ 1, self._unpack(bits).is_nan)
        return [self.gates.both(passes, bit) for bit in bits]

    def add(self, first: Bits, second: Bits) -> Bits:
        gates, a, b = self.gates, self._unpack(first), self._unpack(second)
        sign, is_zero, truncated = (self._add_fixed if self._is_narrow else self._add_aligned)(a, b)
        sign = gates.choose(is_zero, gates.both(a.sign, b.sign), sign)
        sign = gates.choose(a.is_infinite, a.sign, gates.choose(b.is_infinite, b.sign, sign))
        invalid = gates.every((a.is_infinite, b.is_infinite, gates.differ(a.sign, b.sign)))
        return self._finish(a, b, sign, truncated, invalid)

    def multiply(self, first: Bits, second: Bits) -> Bits:
        gates, number, a, b = self.gates, self.format, self._unpack(first), self._unpack(second)
        product = integers.multiply(gates, a.significand, b.significand)
        exponents = integers.add(gates, a.exponent, b.exponent)
        if self._is_narrow:
            fixed = integers.shift_left(gates, product, exponents)
            truncated = self._truncate_fixed(fixed, number.bias + number.fraction_bits + 1)
        else:
            truncated = self._truncate_scaled(product, exponents, 1 - number.bias)
        invalid = gates.either(gates.both(a.is_infinite, b.is_zero), gates.both(a.is_zero, b.is_infinite))
        return self._finish(a, b, gates.differ(a.sign, b.sign), truncated, invalid)

    @property
    def _is_narrow(self) -> bool:
        return self.format.exponent_bits <= _MOST_FIXED_POINT_EXPONENT_BITS

    def _unpack(self, bits: Bits) -> _Operand:
        gates, split = self.gates, self.format.fraction_bits
        fraction, field = bits[:split], bits[split:-1]
        is_normal, is_special = gates.some(field), self._is_special(bits[:-1])
        is_infinite = gates.both(is_special, gates.some(fraction) ^ 1) if self.format.has_infinity else ZERO
        exponent = [gates.either(field[0], is_normal ^ 1), *field[1:]]
        is_nan = gates.both(is_special, is_infinite ^ 1)
        return _Operand(bits, bits[-1], exponent, [*fraction, is_normal], is_nan, is_infinite, self.is_zero(bits))

    def _is_special(self, fields: Bits) -> int:
        return self.gates.every(fields[self.format.fraction_bits :] if self.format.has_infinity else fields)

    def _add_fixed(self, a: _Operand, b: _Operand) -> tuple[int, int, _Truncated]:
        """The sum's sign, whether it is zero, and its magnitude."""
        gates = self.gates
        x, y = ([*integers.shift_left(gates, each.significand, each.exponent)[1:], ZERO] for each in (a, b))
        subtracts = gates.differ(a.sign, b.sign)
        *total, carry = integers.add(gates, x, [gates.differ(bit, subtracts) for bit in y], subtracts)
        is_below = gates.both(subtracts, carry ^ 1)
        magnitude = integers.negated_if(gates, is_below, total)
        return gates.differ(a.sign, is_below), running_or(gates, total)[-1] ^ 1, self._truncate_fixed(magnitude, 0)

    def _add_aligned(self, a: _Operand, b: _Operand) -> tuple[int, int, _Truncated]:
        gates = self.gates
        ordered = partial(choose, gates, subtract(gates, a.bits[:-1], b.bits[:-1])[-1])
        large, small = self._unpack(ordered(a.bits, b.bits)), self._unpack(ordered(b.bits, a.bits))
        x, y = ([ZERO, ZERO, ZERO, *each.significand, ZERO] for each in (large, small))
        y = integers.shift_right_sticky(gates, y, subtract(gates, large.exponent, small.exponent)[:-1])
        subtracts = gates.differ(a.sign, b.sign)
        total = integers.add(gates, x, [gates.differ(bit, subtracts) for bit in y], subtracts)[:-1]
        return large.sign, gates.some(total) ^ 1, self._truncate_scaled(total, large.exponent, 1)

    def _truncate_fixed(self, magnitude: Bits, unit: int) -> _Truncated:
        """Bit `unit` of the magnitude is worth the least subnormal. Each exponent has its own window of the word."""
        gates, number = self.gates, self.format
        exponents = range(1, (1 << number.exponent_bits) - number.has_infinity)
        magnitude = [ZERO, *magnitude]
        below, above = running_or(gates, magnitude), running_or(gates, magnitude[::-1])[::-1]
        windows = []
        for exponent in exponents:
            low = unit + exponent
            top = low + number.fraction_bits
            leads = gates.both(above[top + 1] ^ 1, ONE if exponent == 1 else magnitude[top])
            field = constant(exponent, number.exponent_bits)
            if exponent == 1:
                field[0] = magnitude[top]
            windows.append((leads, [below[low - 1], *magnitude[low - 1 : top], *field]))
        sticky, guard, *fields = select(gates, windows)
        return _Truncated(fields, guard, sticky, above[top + 1])

    def _truncate_scaled(self, magnitude: Bits, exponent: Bits, offset: int) -> _Truncated:
        """The magnitude's top bit has the biased exponent `exponent + offset`. Normalise, then undo it if subnormal."""
        gates, number = self.gates, self.format
        width = number.exponent_bits + 3
        magnitude, distance = integers.normalise(gates, [ZERO, *magnitude])
        exponent = integers.add(gates, resized(exponent, width), constant(offset, width))[:-1]
        exponent = subtract(gates, exponent, distance)[:-1]
        *shortfall, is_normal = subtract(gates, constant(1, width), exponent)[:-1]
        magnitude = integers.shift_right_sticky(gates, magnitude, [gates.both(is_normal ^ 1, bit) for bit in shortfall])
        *rest, hidden = magnitude
        split = len(rest) - number.fraction_bits
        exponent = [gates.both(hidden, bit) for bit in exponent]
        fields = rest[split:] + exponent[: number.exponent_bits]
        return _Truncated(fields, rest[split - 1], gates.some(rest[: split - 1]), gates.some(exponent[-3:]))

    def _finish(self, a: _Operand, b: _Operand, sign: int, truncated: _Truncated, invalid: int) -> Bits:
        gates, number = self.gates, self.format
        rounds_up = gates.both(truncated.guard, gates.either(truncated.sticky, truncated.fields[0]))
        *fields, carry = integers.add(gates, truncated.fields, [], rounds_up)
        overflows = gates.some((truncated.overflows, carry, self._is_special(fields), a.is_infinite, b.is_infinite))
        infinity = [ZERO] * number.fraction_bits + [ONE] * number.exponent_bits
        if number.has_infinity:
            fields = choose(gates, overflows, infinity, fields)
        else:
            invalid = overflows
        return choose(gates, gates.some((invalid, a.is_nan, b.is_nan)), self._nan(a, b), [*fields, sign])

    def _nan(self, a: _Operand, b: _Operand) -> Bits:
        number = self.format
        if self.nan == "ones":
            return [ONE] * number.width
        clear = number.fraction_bits - 1 if number.has_infinity else 0
        quiet = [ZERO] * clear + [ONE] * (number.width - 1 - clear) + [ZERO]
        if self.nan == "canonical":
            return quiet
        passed = select(self.gates, [(a.is_nan, a.bits), (self.gates.both(a.is_nan ^ 1, b.is_nan), b.bits)])
        return list(map(self.gates.either, quiet, passed, strict=True))
