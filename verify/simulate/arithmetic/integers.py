"""Any format, by exact integer arithmetic: on machine words where they suffice, else on Python's integers."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from bitblast.formats import Ieee, Radix
from bitblast.operators import Kind
from verify.simulate.arithmetic.interface import Array, code_type


class IntegerArithmetic:
    """A number is held as the rank of its magnitude, complemented if its sign is minus, so that -0 is -1.

    A magnitude is significand × base^(steps + lowest), and its rank is steps × per_step + significand.
    Infinity and NaN take the two ranks above the largest number.
    """

    def __init__(self, number: Ieee | Radix) -> None:
        self._number = number
        if isinstance(number, Ieee):
            base, self._digits, self._lowest = 2, number.fraction_bits + 1, 1 - number.bias - number.fraction_bits
        else:
            base, self._digits, self._lowest = number.base, number.p, -number.top_exponent - number.p
        self._first_normal = base ** (self._digits - 1)
        self._per_step = self._first_normal * (base - 1)
        self._infinity, self._nan = number.top_rank + 1, number.top_rank + 2
        # An aligned sum has at most 2p + 3 digits. The rank of an overflowing product is under four times the top.
        powers = [base**exponent for exponent in range(2 * self._digits + 5)]
        self.dtype: np.dtype[Any] = np.dtype(np.int64 if max(powers[-1], 4 * self._nan) < 1 << 62 else object)
        self._powers = np.array(powers, self.dtype)
        self._one = self._constant(number.rank(number.round(Fraction(1))))

    def load(self, codes: Array) -> Array:
        number = self._number
        if isinstance(number, Ieee):
            ranks = (codes & number.sign_bit - 1).astype(self.dtype)
            ranks[ranks > number.largest + number.infinities] = self._nan
        else:
            ranks = self._radix_ranks(number, codes)
        return self._signed(codes >> number.width - 1 != 0, ranks)

    def store(self, values: Array) -> Array:
        number, dtype = self._number, code_type(self._number)
        ranks, signs = _ranks(values), (values < 0).astype(np.uint8).astype(dtype) << number.width - 1
        if isinstance(number, Radix):
            return np.asarray(signs | self._radix_codes(number, ranks))
        codes: Array = signs | ranks.astype(dtype)
        codes[ranks == self._nan] = number.nan
        return codes

    def compute(self, kind: Kind, operands: Sequence[Array], out: Array) -> None:
        a, b = operands[0], operands[-1]
        if kind is Kind.SELECT:
            out[...] = np.where(a != 0, operands[1], b)
            return
        has_nan = isinstance(self._number, Ieee) and (_ranks(a) == self._nan) | (_ranks(b) == self._nan)
        match kind:
            case Kind.ADD:
                out[...] = self._sum(a, b)
            case Kind.SUB:
                out[...] = self._sum(a, ~b)
            case Kind.MUL:
                out[...] = self._product(a, b)
            case Kind.ABS:
                out[...] = _ranks(a)
            case Kind.MAX:
                out[...] = np.where(_is_less(a, b), b, a)
            case Kind.RELU:
                out[...] = np.maximum(a, 0)
            case Kind.HEAVISIDE:
                out[...] = np.where(a > 0, self._one, 0)
            case Kind.AT_LEAST:
                out[...] = ~_is_less(a, b)
            case _:
                raise ValueError(f"{kind} is not an operation of a network")
        np.copyto(out, self._constant(0 if kind is Kind.AT_LEAST else self._nan), where=has_nan)

    def _sum(self, a: Array, b: Array) -> Array:
        swap = _ranks(a) < _ranks(b)
        large, small = np.where(swap, b, a), np.where(swap, a, b)
        opposed = (a < 0) != (b < 0)
        (steps, significand), (small_steps, addend) = self._split(_ranks(large)), self._split(_ranks(small))
        # From p + 2 places down the addend is under half a unit of any result, and how far under makes no difference.
        gap = np.minimum(steps - small_steps, self._digits + 2)
        exact = significand * self._power(gap) + np.where(opposed, -addend, addend)
        ranks = self._rounded(exact, steps - gap)
        if isinstance(self._number, Ieee):
            ranks[_ranks(large) == self._infinity] = self._infinity
            ranks[opposed & (_ranks(small) == self._infinity)] = self._nan
        return self._signed((large < 0) & ~(opposed & (ranks == 0)), ranks)

    def _product(self, a: Array, b: Array) -> Array:
        first, second = _ranks(a), _ranks(b)
        (first_steps, first_digits), (second_steps, second_digits) = self._split(first), self._split(second)
        ranks = self._rounded(first_digits * second_digits, first_steps + second_steps + self._lowest)
        if isinstance(self._number, Ieee):
            infinite = (first == self._infinity) | (second == self._infinity)
            ranks[infinite] = self._infinity
            ranks[infinite & ((first == 0) | (second == 0))] = self._nan
        return self._signed((a < 0) != (b < 0), ranks)

    def _rounded(self, exact: Array, exact_steps: Array) -> Array:
        """The rank nearest to exact × base^(exact_steps + lowest), ties to an even significand."""
        length = np.searchsorted(self._powers, exact, side="right").astype(self.dtype)
        steps = np.where(exact == 0, 0, np.maximum(exact_steps + length - self._digits, 0))
        scaled, divisor = exact * self._power(exact_steps - steps), self._power(steps - exact_steps)
        significand = scaled // divisor
        significand += 2 * (scaled - significand * divisor) + (significand & 1) > divisor
        ranks: Array = steps * self._per_step + significand
        number = self._number
        if isinstance(number, Ieee) and not number.saturate:
            ranks[ranks > number.top_rank] = self._infinity if number.infinities else self._nan
        else:
            ranks[ranks > number.top_rank] = number.top_rank
        return ranks

    def _split(self, ranks: Array) -> tuple[Array, Array]:
        steps = np.maximum(ranks - self._first_normal, 0) // self._per_step
        return steps, ranks - steps * self._per_step

    def _power(self, exponents: Array) -> Array:
        """Negative exponents count as 0. The highest power is a divisor that rounds everything to zero."""
        return np.asarray(self._powers[exponents.clip(0, len(self._powers) - 1).astype(np.intp)])

    def _signed(self, negative: Array, ranks: Array) -> Array:
        return np.where(negative if isinstance(self._number, Ieee) else negative & (ranks != 0), ~ranks, ranks)

    def _constant(self, value: int) -> Array:
        return np.array(value, self.dtype)

    def _radix_ranks(self, number: Radix, codes: Array) -> Array:
        one_hot = np.array([1 << place for place in range(number.base)], codes.dtype)
        digits = np.zeros(codes.shape, self.dtype)
        for place in reversed(range(number.p + number.q)):
            hot = np.searchsorted(one_hot, codes >> place * number.base & (1 << number.base) - 1)
            digits = digits * number.base + (number.base - 1 - hot).astype(self.dtype)
        exponent, significand = digits // number.significand_limit, digits % number.significand_limit
        steps = np.where(codes >> number.width - 2 & 1 != 0, -exponent, exponent) + number.top_exponent
        return np.asarray(np.where(significand == 0, 0, steps * self._per_step + significand))

    def _radix_codes(self, number: Radix, ranks: Array) -> Array:
        dtype = code_type(number)
        one_hot = np.array([1 << place for place in reversed(range(number.base))], dtype)
        steps, significand = self._split(ranks)
        exponent = np.where(ranks == 0, 0, steps - number.top_exponent)
        digits = np.abs(exponent) * number.significand_limit + significand
        codes: Array = (exponent < 0).astype(np.uint8).astype(dtype) << number.width - 2
        for place in range(number.p + number.q):
            codes |= one_hot[(digits % number.base).astype(np.intp)] << place * number.base
            digits //= number.base
        return codes


def _ranks(values: Array) -> Array:
    return np.asarray(np.maximum(values, ~values))


def _is_less(a: Array, b: Array) -> Array:
    """Adding 1 to the negative ones makes the two zeros equal."""
    return np.asarray(a + (a < 0) < b + (b < 0))
