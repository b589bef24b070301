"""Operators on codes whose numbers each have a binary format of their own, by exact integer arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from bitblast.formats import Fixed, Format, Ieee, Mode
from bitblast.operators import Kind, Operator
from verify.simulate.arithmetic.interface import Array, code_type

_MULTIPLYING = (Kind.PRODUCT, Kind.MUL, Kind.FUSED)
_SUBTRACTING = (Kind.DIFFERENCE, Kind.SUB)


class _Exact(NamedTuple):
    """If finite, ±significand × 2^exponent."""

    negative: Array
    exponent: Array
    significand: Array
    infinite: Array
    nan: Array


class MixedOperator:
    """One operator of the `MIXED` kinds, or any arithmetic in fixed point."""

    def __init__(self, operator: Operator) -> None:
        self._operator, result = operator, operator.result
        sizes = [_precision(number) for number in operator.operands]
        if operator.kind in _MULTIPLYING:
            sizes[:2] = [sizes[0] + sizes[1]]
        # Wrapping needs every bit of a sum, however far apart the operands are.
        self._keeps_all = isinstance(result, Fixed)
        points = sum(number.fraction_bits for number in operator.operands if isinstance(number, Fixed))
        self._precision = _precision(result)
        short, long = sorted([0, *sizes])[-2:]
        # A sum spans one term or the result's precision, and below that the other term.
        bits = short + long + self._precision + points if self._keeps_all else max(short, self._precision) + long
        self._most_shift = bits + 6
        widest = max(self._most_shift, *(number.width + 3 for number in (*operator.operands, result) if number))
        self._dtype: np.dtype[Any] = np.dtype(np.int64 if widest < 62 else object)
        self._powers = np.array([1 << exponent for exponent in range(self._most_shift + 1)], self._dtype)

    def __call__(self, operands: Sequence[Array]) -> Array:
        kind, numbers, result, rounding = self._operator
        first, *others = map(self._unpack, numbers, np.broadcast_arrays(*operands), strict=True)
        if kind in _MULTIPLYING:
            first = _product(first, others.pop(0))
        for other in others:
            first = self._sum(first, other._replace(negative=other.negative ^ (kind in _SUBTRACTING)))
        if isinstance(result, Fixed):
            return self._to_fixed(first._replace(negative=first.negative & (kind is not Kind.ABS)), result)
        assert isinstance(result, Ieee)
        steps = np.maximum(first.exponent + self._length(first) - self._precision, lowest := _lowest(result))
        ranks = self._in_units(first, steps) + (
            (steps - lowest).clip(0, 2 * result.bias + 3).astype(self._dtype) << result.fraction_bits
        )
        ranks[first.significand == 0] = 0
        if rounding.flush:
            ranks[ranks >> result.fraction_bits == 0] = 0
        clamps = result.saturate or rounding.mode is Mode.TOWARD_ZERO
        ranks[ranks > result.largest] = result.largest + (not clamps)
        ranks[first.infinite] = result.largest + (result.infinities or not result.saturate)
        is_nan = first.nan | (ranks > result.largest + result.infinities)
        codes = ranks | first.negative.astype(np.uint8).astype(self._dtype) << result.width - 1
        codes[is_nan] = result.nan
        return np.asarray(codes.astype(code_type(result)))

    def _unpack(self, number: Format | None, codes: Array) -> _Exact:
        codes, never = codes.astype(self._dtype), np.zeros(codes.shape, bool)
        if isinstance(number, Fixed):
            ranks = fixed_ranks(number, codes)
            return _Exact(ranks < 0, np.full(codes.shape, -number.fraction_bits), np.abs(ranks), never, never)
        assert isinstance(number, Ieee)
        magnitude = codes & number.sign_bit - 1
        field = (magnitude >> number.fraction_bits).astype(np.int64)
        steps = np.maximum(field - 1, 0)
        significand = magnitude - (steps.astype(self._dtype) << number.fraction_bits)
        if self._operator.rounding.flush:
            significand[field == 0] = 0
        nan = magnitude > number.largest + number.infinities
        return _Exact(
            codes != magnitude, steps + _lowest(number), significand, (magnitude > number.largest) & ~nan, nan
        )

    def _sum(self, x: _Exact, y: _Exact) -> _Exact:
        a, b = self._near(x, y), self._near(y, x)
        exponent = np.minimum(a.exponent, b.exponent)
        first, second = (each.significand * self._power(each.exponent - exponent) for each in (a, b))
        total = np.where(x.negative, -first, first) + np.where(y.negative, -second, second)
        negative = np.where(total == 0, x.negative & y.negative, total < 0)
        negative = np.where(x.infinite, x.negative, np.where(y.infinite, y.negative, negative))
        nan = x.nan | y.nan | (x.infinite & y.infinite & (x.negative != y.negative))
        return _Exact(negative, exponent, np.abs(total), x.infinite | y.infinite, nan)

    def _near(self, x: _Exact, other: _Exact) -> _Exact:
        """A term far below every bit that matters of the other becomes one bit just below them."""
        if self._keeps_all:
            return x
        floor = np.minimum(other.exponent, other.exponent + self._length(other) - self._precision - 2)
        is_far = (x.exponent + self._length(x) < floor) & (other.significand != 0) & (x.significand != 0)
        exponent = np.where(x.significand == 0, other.exponent, np.where(is_far, floor - 1, x.exponent))
        return x._replace(exponent=exponent, significand=np.where(is_far, 1, x.significand))

    def _to_fixed(self, x: _Exact, number: Fixed) -> Array:
        # From here up every bit of the result is zero, and the value overflows.
        x = x._replace(exponent=np.minimum(x.exponent, number.width - number.fraction_bits))
        magnitudes = self._in_units(x, np.full(x.exponent.shape, -number.fraction_bits))
        ranks = np.where(x.negative, -magnitudes, magnitudes)
        least, greatest = number.ranks[0], number.top_rank
        if number.saturate:
            ranks[ranks < least], ranks[ranks > greatest] = least, greatest
        ranks[x.infinite & x.negative], ranks[x.infinite & ~x.negative], ranks[x.nan] = least, greatest, 0
        return np.asarray((ranks & (1 << number.width) - 1).astype(code_type(number)))

    def _in_units(self, x: _Exact, exponents: Array) -> Array:
        """The magnitude, rounded to a multiple of 2^exponents."""
        scaled, divisor = x.significand * self._power(x.exponent - exponents), self._power(exponents - x.exponent)
        below = scaled // divisor
        twice_rest = 2 * (scaled - below * divisor)
        match self._operator.rounding.mode:
            case Mode.NEAREST:
                away = twice_rest + (below & 1) > divisor
            case Mode.HALF_UP:
                away = np.where(x.negative, twice_rest > divisor, twice_rest >= divisor)
            case mode:
                away = (twice_rest > 0) & x.negative & (mode is Mode.DOWN)
        return np.asarray(np.where(away, below + 1, below))

    def _length(self, x: _Exact) -> Array:
        return np.searchsorted(self._powers, x.significand, side="right")

    def _power(self, exponents: Array) -> Array:
        """Negative exponents count as 0. The highest power is a divisor that leaves nothing but a remainder."""
        return np.asarray(self._powers[exponents.clip(0, self._most_shift)])


def fixed_ranks(number: Fixed, codes: Array) -> Array:
    """Of codes in a type that holds the ranks."""
    return np.asarray(codes - (codes >> number.width - 1 << number.width)) if number.signed else codes


def compare_fixed(kind: Kind, number: Fixed, operands: Sequence[Array]) -> Array:
    """The kinds that need no arithmetic. Flipping the sign bit puts the codes in order."""
    a, b, offset = operands[0], operands[-1], -number.ranks[0]
    match kind:
        case Kind.SELECT:
            return np.where(a != 0, operands[1], b)
        case Kind.AT_LEAST:
            return np.asarray(a ^ offset >= b ^ offset).astype(code_type(None))
        case Kind.MAX:
            return np.where(a ^ offset < b ^ offset, b, a)
    positive = np.array(number.round(Fraction(1)), a.dtype) if kind is Kind.HEAVISIDE else a
    return np.where(a ^ offset > offset, positive, np.zeros_like(a))


def _product(x: _Exact, y: _Exact) -> _Exact:
    infinite, significand = x.infinite | y.infinite, x.significand * y.significand
    nan = x.nan | y.nan | (infinite & (significand == 0))
    return _Exact(x.negative ^ y.negative, x.exponent + y.exponent, significand, infinite, nan)


def _precision(number: Format | None) -> int:
    assert isinstance(number, Ieee | Fixed)
    return number.width if isinstance(number, Fixed) else number.fraction_bits + 1


def _lowest(number: Ieee) -> int:
    """The exponent of the last place of a subnormal number."""
    return 1 - number.bias - number.fraction_bits
