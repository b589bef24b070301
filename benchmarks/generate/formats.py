"""IEEE-style number formats, as far as choosing constants needs them."""

import math
import re
from dataclasses import dataclass

_NAMED = {
    "float8_e4m3": (4, 3, True),
    "float8_e5m2": (5, 2, True),
    "float8_e4m3fn": (4, 3, False),
    "float16": (5, 10, True),
    "bfloat16": (8, 7, True),
    "float32": (8, 23, True),
}


@dataclass(frozen=True)
class Format:
    exponent_bits: int
    fraction_bits: int
    has_infinity: bool = True

    @staticmethod
    def named(name: str) -> Format:
        """A standard name, with or without "float8_", or the widths of the fields as in "e3m2"."""
        if fields := _NAMED.get(name) or _NAMED.get(f"float8_{name}"):
            return Format(*fields)
        if (widths := re.fullmatch(r"e([2-8])m([1-9]|1\d|2[0-3])", name)) is None:
            raise ValueError(f"{name!r} is no format; use {', '.join(_NAMED)}, or e2m1 to e8m23")
        return Format(int(widths[1]), int(widths[2]))

    @property
    def in_json(self) -> str | dict[str, int]:
        names = (name for name, fields in _NAMED.items() if Format(*fields) == self)
        return next(names, None) or {"exponent_bits": self.exponent_bits, "fraction_bits": self.fraction_bits}

    @property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    def nearby(self, value: float) -> float:
        """A finite number of the format near the value, and not zero."""
        size = min(abs(value), 2.0**self.bias)
        spacing = 2.0 ** (self._exponent(size) - self.fraction_bits)
        return math.copysign(max(round(size / spacing), 1) * spacing, value)

    def code(self, value: float) -> int:
        """The bits of a finite number that the format holds."""
        exponent = self._exponent(abs(value))
        significand = int(math.ldexp(abs(value), self.fraction_bits - exponent))
        sign = math.copysign(1, value) < 0
        return (sign << self.width - 1) + (exponent + self.bias - 1 << self.fraction_bits) + significand

    def _exponent(self, size: float) -> int:
        return math.frexp(max(size, 2.0 ** (1 - self.bias)))[1] - 1
