"""Bit-exact arithmetic on NumPy arrays, by the quickest method that is exact for the format."""

from functools import cache

from bitblast.formats import Format
from verify.simulate.arithmetic.floats import float_arithmetic
from verify.simulate.arithmetic.integers import IntegerArithmetic
from verify.simulate.arithmetic.interface import Arithmetic, Array, code_type
from verify.simulate.arithmetic.tables import TableArithmetic, is_tiny

__all__ = ["Arithmetic", "Array", "arithmetic_of", "code_type"]


@cache
def arithmetic_of(number: Format) -> Arithmetic:
    direct = float_arithmetic(number) or IntegerArithmetic(number)
    return TableArithmetic(number, direct) if is_tiny(number) else direct
