"""The codes that one input of a pair ranges over."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from math import ceil, floor, gcd, lcm

from bitblast.formats import Format, Ieee, Radix, ranks_within
from bitblast.operators import Kind, Operator, evaluate, is_canonical, same_number
from verify.model.correspondence import Link


def contains(link: Link, code: int) -> bool:
    """Whether the code, of the link's format, is one of its inputs."""
    number = link.number
    if number is None:
        return code in (0, 1) and (link.range is None or link.range[0] <= code <= link.range[1])
    if not 0 <= code < 1 << number.width or not is_canonical(number, code):
        return False
    other = _other_format(link)
    if not same_number(number, code, other, evaluate(Operator(Kind.RECODE, (number,), other), (code,))):
        return False
    value = number.decode(code)
    assert value is not None
    return link.range is None or link.range[0] <= value <= link.range[1]


def domain_size(link: Link) -> int:
    """How many codes `contains` accepts. Each IEEE bit pattern counts: both zeros, and every NaN."""
    if link.number is None:
        return contains(link, 0) + contains(link, 1)
    return _size(link.number, _other_format(link), link.range)


def largest_value(number: Format) -> Fraction:
    value = number.decode(number.at_rank(number.top_rank))
    assert isinstance(value, Fraction)
    return value


def _other_format(link: Link) -> Format:
    first, second = (side.number for side in link.sides)
    other = second if first == link.number else first
    assert other is not None
    return other


@lru_cache(maxsize=1024)
def _size(number: Format, other: Format, bounds: tuple[Fraction, Fraction] | None) -> int:
    top = min(largest_value(number), largest_value(other))
    low, high = (max(bounds[0], -top), min(bounds[1], top)) if bounds else (-top, top)
    has_zero = low <= 0 <= high
    if number == other:
        ranks = ranks_within(number, low, high)
        size = max(ranks.stop - ranks.start, 0)
    else:
        size = _shared_positives(number, other, low, high) + _shared_positives(number, other, -high, -low) + has_zero
    if isinstance(number, Radix):
        return size
    size += has_zero
    if bounds is None and isinstance(other, Ieee):
        beyond_finite = number.sign_bit - 1 - number.largest
        size += 2 * (beyond_finite - (number.infinities and not other.infinities))
    return size


def _shared_positives(first: Format, second: Format, low: Fraction, high: Fraction) -> int:
    """How many positive numbers from low to high both formats hold, given that neither overflows at high.

    Between two powers of its base a format holds the multiples of one step, so where two such bands overlap, both
    hold the multiples of the steps' least common multiple.
    """
    first_bands, second_bands = _bands(first), _bands(second)
    (first_step, first_end), (second_step, second_end) = next(first_bands), next(second_bands)
    start, count = max(low, first_step, second_step), 0
    while start <= high:
        while first_end <= start:
            first_step, first_end = next(first_bands)
        while second_end <= start:
            second_step, second_end = next(second_bands)
        end = min(first_end, second_end)
        step = Fraction(
            lcm(first_step.numerator, second_step.numerator), gcd(first_step.denominator, second_step.denominator)
        )
        count += (floor(high / step) + 1 if high < end else ceil(end / step)) - ceil(start / step)
        start = end
    return count


def _bands(number: Format) -> Iterator[tuple[Fraction, Fraction]]:
    """From zero upwards, each spacing of the format's numbers and the value at which it ends."""
    if isinstance(number, Ieee):
        base, digits, lowest = 2, number.fraction_bits + 1, 2 - number.bias
    else:
        base, digits, lowest = number.base, number.p, -number.top_exponent
    step, end = Fraction(base) ** (lowest - digits), Fraction(base) ** lowest
    while True:
        yield step, end
        step, end = step * base, end * base
