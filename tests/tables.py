"""Operands, and the reference's results on them, for everything that must agree with `operators.evaluate`."""

import random
from functools import cache
from itertools import product

from bitblast.formats import NAMED_FORMATS, Format, Ieee, Radix
from bitblast.operators import Kind, Operator, evaluate

EIGHT_BIT_FORMATS = [
    Ieee(number.exponent_bits, number.fraction_bits, number.infinities, saturate)
    for number in NAMED_FORMATS.values()
    if number.width <= 8
    for saturate in (False, True)
]


@cache
def canonical_codes(number: Format) -> tuple[int, ...]:
    """Every valid operand: all bit patterns of an IEEE format, the canonical forms of a radix one."""
    if isinstance(number, Ieee):
        return tuple(range(1 << number.width))
    return tuple(map(number.at_rank, range(-number.top_rank, number.top_rank + 1)))


@cache
def operand_pairs(number: Format) -> tuple[tuple[int, int], ...]:
    return tuple(product(canonical_codes(number), repeat=2))


@cache
def reference(kind: Kind, number: Format) -> tuple[int, ...]:
    """The result of a binary operator on each of `operand_pairs`."""
    operator = Operator.of(kind, number)
    return tuple(evaluate(operator, pair) for pair in operand_pairs(number))


def edge_pairs(number: Format, count: int, seed: int = 0) -> list[tuple[int, int]]:
    """Valid operands rich in ties, carries, cancellation, underflow, overflow and special values."""
    generator = random.Random(seed)
    if isinstance(number, Ieee):
        base, precision, one, top = 2, number.fraction_bits, number.bias, (1 << number.exponent_bits) - 1
    else:
        base, precision, one, top = number.base, number.p, number.top_exponent + 1, 2 * number.top_exponent

    def significand() -> int:
        """Runs of equal digits, which are what carries and ties need."""
        change, digit, value = generator.choice((0, 0.1, 0.3, 1)), generator.choice((0, base - 1)), 0
        for _ in range(precision):
            if generator.random() < change:
                digit = generator.choice((0, base // 2, base - 1, generator.randrange(base)))
            value = value * base + digit
        return value

    def code(exponent: int, digits: int) -> int:
        negative, exponent = generator.random() < 0.5, min(max(exponent, 0), top)
        if isinstance(number, Radix):
            return number.round(number.decode(number.pack(negative, exponent - number.top_exponent, digits)))
        return negative * number.sign_bit | exponent << precision | digits

    pairs = []
    for _ in range(count):
        exponent = generator.choice((0, 1, one, top - 1, top, *(generator.randint(0, top) for _ in range(5))))
        # Near the first operand's, or such that the product is near either end of the range.
        other = generator.choice((exponent, exponent, one - exponent, top + one - exponent, generator.randint(0, top)))
        other += generator.choice((0, generator.randint(-2, 2), generator.randint(-precision - 4, precision + 4)))
        digits = significand()
        nearby = (digits + generator.randint(-2, 2)) % base**precision
        pair = code(exponent, digits), code(other, generator.choice((nearby, significand(), significand())))
        pairs.append(pair if generator.random() < 0.5 else pair[::-1])
    return pairs
