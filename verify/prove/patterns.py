"""Random numbers for simulation: ordinary values, edge values and raw bit patterns.

A *lane* is one assignment. All numbers of a lane share its style, since one NaN among ordinary values hides them all.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from random import Random

import numpy as np
from numpy.typing import NDArray

from bitblast.formats import Format, Ieee, ranks_within

Bits = NDArray[np.uint8]
"""0s and 1s: a row for each signal and a column for each lane."""

_ORDINARY, _SPRINKLED, _SCALED, _WILD = range(4)
_POOL = 256


def style_of(lane: int) -> int:
    """The lower, the more ordinary."""
    return lane % 4


class Patterns:
    def __init__(self, lanes: int, seed: int) -> None:
        self.lanes, self.rng = lanes, np.random.default_rng(seed)
        self._style = np.resize([style_of(lane) for lane in range(4)], lanes)
        # Weighted to the ends, where underflow and overflow happen.
        self._scale = np.clip(self.rng.uniform(-0.15, 1.15, lanes), 0, 1)
        self._ones_in_256 = self.rng.choice(np.array([128, 128, 128, 128, 26, 230, 5, 251], np.uint8), lanes)

    def bits(self, count: int) -> Bits:
        # Several times as fast as drawing numbers.
        raw = self.rng.bit_generator.random_raw((count, self.lanes // 8 + 1)).view(np.uint8)
        return (raw[:, : self.lanes] < self._ones_in_256).view(np.uint8)

    def magnitudes(self, width: int) -> Bits:
        """Unsigned integers, half of them with a run of leading zeros, as subnormal numbers have."""
        length = self.rng.integers(1, 2 * width + 1, self.lanes)
        return self.bits(width) & (np.arange(width)[:, None] < length)

    def number(self, number: Format, ranks: range | None = None) -> Bits:
        """A valid operand in each lane, least significant bit first; with `ranks`, one of those."""
        if isinstance(number, Ieee) and ranks is None:
            return self._ieee(number)
        ordinary, edges, anywhere = _pools(number, ranks or number.ranks)
        pick = self.rng.integers(0, _POOL, self.lanes)
        near = np.clip(self._scale * _POOL + self.rng.integers(-8, 8, self.lanes), 0, _POOL - 1).astype(int)
        is_edge = self._is_edge()
        return np.select(
            [is_edge, self._style == _SCALED, self._style == _WILD],
            [edges[:, pick], anywhere[:, near], anywhere[:, pick]],
            ordinary[:, pick],
        )

    def _is_edge(self) -> NDArray[np.bool_]:
        chance: NDArray[np.float64] = np.array([0, 0.3, 0.05, 0.1])[self._style]
        return chance > self.rng.random(self.lanes)

    def _ieee(self, number: Ieee) -> Bits:
        rng, lanes, top = self.rng, self.lanes, (1 << number.exponent_bits) - 1
        spread = rng.integers(-1, 2, lanes) * rng.choice([1, 1, 2, number.fraction_bits + 3], lanes)
        exponent = np.select(
            [self._style == _SCALED, self._style == _WILD],
            [np.round(self._scale * top) + np.round(spread * rng.random(lanes)), rng.integers(0, top + 1, lanes)],
            np.minimum(number.bias + rng.integers(-3, 2, lanes), top - 1),
        )
        density = rng.choice([0.5, 0.5, 0.5, 0.5, 0.5, 0.15, 0.85, 0, 1], lanes)
        is_edge = self._is_edge()
        exponent = np.where(is_edge, rng.choice([0, 0, 0, 0, 1, number.bias, top - 1, top], lanes), exponent)
        density = np.where(is_edge, rng.choice([0, 0, 0, 0.2, 1], lanes), density)
        fraction = rng.random((number.fraction_bits, lanes), np.float32) < density
        fraction &= np.arange(number.fraction_bits)[:, None] < rng.integers(1, 5 * number.fraction_bits + 1, lanes)
        field = np.clip(exponent, 0, top).astype(np.int64) >> np.arange(number.exponent_bits)[:, None] & 1
        return np.vstack((fraction, field, rng.integers(0, 2, lanes))).astype(np.uint8)


@cache
def _pools(number: Format, ranks: range) -> tuple[Bits, ...]:
    """Ordinary numbers, edge values, and numbers from the whole range in order."""
    random, first, last = Random(0), ranks[0], ranks[-1]
    moderate = ranks_within(number, Fraction(1, 16), Fraction(4)) or range(number.top_rank + 1)
    signed = [random.choice((-1, 1)) * random.randint(moderate[0], moderate[-1]) for _ in range(_POOL)]
    # Outside the range, take ranks near its ends, which hold most of its length.
    ordinary = [
        rank if rank in ranks else random.choice((first + step, last - step))
        for rank in signed
        for step in [random.randint(0, moderate[-1] - moderate[0])]
    ]
    one = number.rank(number.round(Fraction(1)))
    edges = [random.choice((0, 0, 1, -1, one, -one, first, last, first + 1, last - 1)) for _ in range(_POOL)]
    anywhere = sorted(random.randint(first, last) for _ in range(_POOL))
    return tuple(
        code_bits([number.at_rank(min(max(rank, first), last)) for rank in pool], number.width)
        for pool in (ordinary, edges, anywhere)
    )


def code_bits(codes: Sequence[int], width: int) -> Bits:
    """A lane for each code."""
    size = (width + 7) // 8
    raw = np.frombuffer(b"".join(code.to_bytes(size, "little") for code in codes), np.uint8)
    return np.unpackbits(raw.reshape(len(codes), size), axis=1, count=width, bitorder="little").T


def as_integers(bits: Bits) -> list[int]:
    """Each row as an integer, with lane k in bit k."""
    return [int.from_bytes(row, "little") for row in map(bytes, np.packbits(bits, axis=1, bitorder="little"))]
