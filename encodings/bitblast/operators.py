"""The typed operators of number formats, and their exact meaning on codes.

`evaluate` is the reference: slow, obvious, and independent of the gates.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from bitblast.formats import Format, Ieee, Mode, Radix, Real, is_finite, is_nan, is_negative


class Kind(StrEnum):
    """Numeric results are canonical. Except where noted, a `Radix` operand must be canonical too."""

    ADD = "add"
    SUB = "sub"
    MUL = "mul"
    ABS = "abs"
    MAX = "max"
    """NaN if either is, b if a < b, else a."""
    RELU = "relu"
    HEAVISIDE = "heaviside"
    SELECT = "select"
    """(bit, a, b): a if the bit is 1, else b."""
    AT_LEAST = "at_least"
    """The bit a >= b, which is 0 if either is NaN."""
    NORMALISE = "normalise"
    """The same number. All it changes is that every NaN becomes the canonical one."""
    IS_CANONICAL = "is_canonical"
    """Whether any bits are a valid operand: always for `Ieee`, the canonical forms for `Radix`."""
    SAME = "same"
    """Whether any two bit strings, of any two formats, are forms of one number."""
    RECODE = "recode"
    """The same number in the result's format, or +0 if that format does not hold it."""
    SUM = "sum"
    """This and the kinds below are `MIXED`."""
    DIFFERENCE = "difference"
    PRODUCT = "product"
    FUSED = "fused"
    """(a, b, c): a × b + c."""
    CONVERT = "convert"


MIXED = frozenset((Kind.SUM, Kind.DIFFERENCE, Kind.PRODUCT, Kind.FUSED, Kind.CONVERT))
"""Each number has a binary format of its own, and the exact result is rounded once, as the operator's `rounding` says.

Except in a conversion, a `Fixed` result has `Fixed` operands.
"""


class Rounding(NamedTuple):
    mode: Mode = Mode.NEAREST
    flush: bool = False
    """Subnormal operands are read as zeros, and a result that is subnormal after rounding becomes one."""


PLAIN_ROUNDING = Rounding()


class Operator(NamedTuple):
    """An operator with the formats of its operands and result; None is a single bit."""

    kind: Kind
    operands: tuple[Format | None, ...]
    result: Format | None
    rounding: Rounding = PLAIN_ROUNDING
    """Only for the `MIXED` kinds."""

    @staticmethod
    def of(kind: Kind, number: Format) -> Operator:
        """The operator whose numbers all have one format."""
        operands = (None, number, number) if kind is Kind.SELECT else (number,) * arity(kind)
        return Operator(kind, operands, None if kind in (Kind.AT_LEAST, Kind.IS_CANONICAL, Kind.SAME) else number)


def arity(kind: Kind) -> int:
    if kind in (Kind.SELECT, Kind.FUSED):
        return 3
    return 1 + (kind in _BINARY)


_BINARY = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.MAX, Kind.AT_LEAST, Kind.SAME, Kind.SUM, Kind.DIFFERENCE, Kind.PRODUCT)


def width_of(number: Format | None) -> int:
    return 1 if number is None else number.width


def is_canonical(number: Format | None, code: int) -> bool:
    if not isinstance(number, Radix):
        return True
    value = number.decode(code)
    return value is not None and number.round(value) == code


def is_defined(operator: Operator, codes: Sequence[int]) -> bool:
    """Whether the operator has a meaning on these operands, so that `evaluate` and the gates agree."""
    return operator.kind in (Kind.IS_CANONICAL, Kind.SAME) or all(
        map(is_canonical, operator.operands, codes, strict=True)
    )


def same_number(first: Format, first_code: int, second: Format, second_code: int) -> bool:
    """All NaNs are one value; +0 and -0 differ, but the one zero of a `Radix` equals both."""
    a, b = first.decode(first_code), second.decode(second_code)
    if a is None or b is None:
        return False
    if is_nan(a) or is_nan(b):
        return is_nan(a) and is_nan(b)
    signed_zeros = isinstance(first, Ieee) and isinstance(second, Ieee)
    return a == b and (not signed_zeros or is_negative(a) == is_negative(b))


def evaluate(operator: Operator, codes: Sequence[int]) -> int:
    """The code of the result, for operands on which the operator `is_defined`."""
    kind, formats, result, rounding = operator
    if kind is Kind.IS_CANONICAL:
        return int(is_canonical(formats[0], codes[0]))
    if kind is Kind.SAME:
        assert formats[0] is not None and formats[1] is not None
        return int(same_number(formats[0], codes[0], formats[1], codes[1]))
    if rounding.flush:
        codes = list(map(_flushed, formats, codes, strict=True))
    values = list(map(_value, formats, codes, strict=True))
    if result is None:
        return int(values[0] >= values[1])
    if kind is Kind.RECODE:
        assert formats[0] is not None
        code = result.round(values[0] if isinstance(result, Ieee) or is_finite(values[0]) else Fraction(0))
        return code if same_number(formats[0], codes[0], result, code) else result.round(Fraction(0))
    exact = _exact_result(kind, values)
    code = result.round(exact) if isinstance(result, Radix) else result.round(exact, rounding.mode)
    return _flushed(result, code) if rounding.flush else code


def _flushed(number: Format | None, code: int) -> int:
    return number.flushed(code) if isinstance(number, Ieee) else code


@lru_cache(maxsize=1 << 12)
def _value(number: Format | None, code: int) -> Real:
    value = Fraction(code) if number is None else number.decode(code)
    if value is None:
        raise ValueError(f"{code:b} is no number of {number}")
    return value


def _exact_result(kind: Kind, values: list[Real]) -> Real:
    if kind is Kind.SELECT:
        return values[1] if values[0] else values[2]
    if any(map(is_nan, values)):
        return math.nan
    a, b = values[0], values[-1]
    match kind:
        case Kind.ADD | Kind.SUM:
            return _sum(a, b)
        case Kind.SUB | Kind.DIFFERENCE:
            return _sum(a, _negated(b))
        case Kind.MUL | Kind.PRODUCT:
            return _product(a, b)
        case Kind.FUSED:
            return _sum(_product(a, values[1]), b)
        case Kind.ABS:
            return _negated(a) if is_negative(a) else a
        case Kind.MAX:
            return b if a < b else a
        case Kind.RELU:
            return a if a > 0 else Fraction(0)
        case Kind.HEAVISIDE:
            return Fraction(a > 0)
        case Kind.NORMALISE | Kind.CONVERT:
            return a
    raise ValueError(f"{kind} gives no number")


def _negated(value: Real) -> Real:
    if not value:
        return Fraction(0) if is_negative(value) else -0.0
    return -value


def _sum(a: Real, b: Real) -> Real:
    if not (is_finite(a) and is_finite(b)):
        return sum(value for value in (a, b) if not is_finite(value))
    if a and b:
        return a + b
    return a or b or (-0.0 if is_negative(a) and is_negative(b) else Fraction(0))


def _product(a: Real, b: Real) -> Real:
    if not (is_finite(a) and is_finite(b)):
        magnitude: Real = math.inf if a and b else math.nan
    elif a and b:
        return a * b
    else:
        magnitude = Fraction(0)
    return _negated(magnitude) if is_negative(a) != is_negative(b) else magnitude
