"""IEEE-style formats on the processor's floats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bitblast.formats import NAMED_FORMATS, Format, Ieee
from bitblast.operators import Kind
from verify.simulate.arithmetic.interface import Array, code_type

_ROUNDED = {Kind.ADD: np.add, Kind.SUB: np.subtract, Kind.MUL: np.multiply}


def float_arithmetic(number: Format) -> NativeArithmetic | None:
    """None unless a hardware format gives exactly the right results.

    A carrier with twice the precision and four times the exponents holds every product exactly. Sums are rounded
    twice, which is harmless with 2p + 2 bits (Figueroa, "When is double rounding innocuous?").
    """
    if not isinstance(number, Ieee):
        return None
    for name in ("float32", "float64"):
        carrier = NAMED_FORMATS[name]
        if number == carrier:
            return NativeArithmetic(number, np.dtype(name))
        precise = 2 * (number.fraction_bits + 1) + 2 <= carrier.fraction_bits + 1
        if precise and number.exponent_bits + 2 <= carrier.exponent_bits:
            return CarriedArithmetic(number, carrier, np.dtype(name))
    return None


def _relu(values: Array, out: Array) -> Array:
    """`maximum` passes NaN on, but may give either zero. It is three times as fast with a row as with a scalar."""
    np.maximum(values, np.zeros(out.shape[-1], out.dtype), out=out)
    return np.abs(out, out=out)


class NativeArithmetic:
    def __init__(self, number: Ieee, dtype: np.dtype[Any]) -> None:
        self.number, self.dtype = number, dtype

    def load(self, codes: Array) -> Array:
        return codes.view(self.dtype)

    def store(self, values: Array) -> Array:
        codes = values.view(code_type(self.number)).copy()
        codes[np.isnan(values)] = self.number.nan
        return codes

    def compute(self, kind: Kind, operands: Sequence[Array], out: Array) -> None:
        a, b = operands[0], operands[-1]
        if (operation := _ROUNDED.get(kind)) is not None:
            operation(a, b, out=out)
            self._round(out)
            return
        match kind:
            case Kind.RELU:
                _relu(a, out)
            case Kind.HEAVISIDE:
                np.sign(_relu(a, out), out=out)
            case Kind.ABS:
                np.abs(a, out=out)
            case Kind.MAX:
                out[...] = np.where((a < b) | np.isnan(b), b, a)
            case Kind.AT_LEAST:
                out[...] = a >= b
            case Kind.SELECT:
                out[...] = np.where(a, operands[1], b)
            case _:
                raise ValueError(f"{kind} is not an operation of a network")

    def _round(self, values: Array) -> None:
        """The processor has rounded already."""


class CarriedArithmetic(NativeArithmetic):
    """Numbers are held in a wider format, the carrier, and each result is rounded to the narrow one."""

    def __init__(self, number: Ieee, carrier: Ieee, dtype: np.dtype[Any]) -> None:
        super().__init__(number, dtype)
        self._carrier, self._bits = carrier, code_type(carrier)
        self._spare = carrier.fraction_bits - number.fraction_bits
        self._rebias = dtype.type(2.0 ** (carrier.bias - number.bias))
        self._largest = dtype.type(number.decode(number.largest))
        unsigned, one = self._bits.type, 1 << carrier.fraction_bits
        self._sign_mask, self._exponent_mask = unsigned(carrier.sign_bit), unsigned(carrier.sign_bit - one)
        self._binades = (
            unsigned((carrier.bias + 1 - number.bias) * one),
            unsigned((carrier.bias + 2 + number.bias) * one),
        )
        self._to_shifter = unsigned(self._spare * one + one // 2)

    def load(self, codes: Array) -> Array:
        number, wide = self.number, codes.astype(self._bits)
        magnitudes = wide & number.sign_bit - 1
        values: Array = (magnitudes << self._spare).view(self.dtype) * self._rebias
        values[magnitudes > number.largest] = np.nan
        if number.infinities:
            values[magnitudes == number.largest + 1] = np.inf
        values.view(self._bits)[...] |= wide >> number.width - 1 << self._carrier.width - 1
        return values

    def store(self, values: Array) -> Array:
        number = self.number
        codes: Array = np.minimum((np.abs(values) / self._rebias).view(self._bits) >> self._spare, number.largest + 1)
        codes |= values.view(self._bits) >> self._carrier.width - 1 << number.width - 1
        codes[np.isnan(values)] = number.nan
        return codes.astype(code_type(number))

    def _round(self, values: Array) -> None:
        """Add and subtract a number whose last place is the result's, so that the processor rounds there."""
        bits = values.view(self._bits)
        signs, shifter = bits & self._sign_mask, bits & self._exponent_mask
        shifter.clip(*self._binades, out=shifter)
        shifter += self._to_shifter
        values += shifter.view(self.dtype)
        values -= shifter.view(self.dtype)
        bits |= signs
        if self.number.saturate:
            np.copyto(values, values.clip(-self._largest, self._largest), where=np.isfinite(values))
        elif self.number.infinities:
            # Scaled like this, a number overflows the carrier just when it overflows the format.
            values *= self._rebias
            values *= 1 / self._rebias
        else:
            values[np.abs(values) > self._largest] = np.nan
