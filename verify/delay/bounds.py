"""What is known of a delay.

The delay *from* a side, its `base`, is the least T ≥ 1 such that the other side gives each output no later than T times
the base's round. It is infinite if there is no such T.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from verify.errors import InternalError


def delay_of(rounds: Sequence[int], base: int) -> float:
    """The least delay that one output allows."""
    own, other = rounds[base], rounds[1 - base]
    if other <= own:
        return 1
    return -(-other // own) if own else inf


class Witness(NamedTuple):
    """An output that the exact simulator has timed."""

    inputs: tuple[int, ...]
    output: int
    """Its number, from 1."""
    rounds: tuple[int, int]


class Bounds(NamedTuple):
    lower: float = 1
    witness: Witness | None = None
    """It needs the `lower` bound. None if that is 1."""
    upper: float = inf
    method: str | None = None
    """How the `upper` bound was proved."""

    @property
    def is_exact(self) -> bool:
        return self.lower == self.upper

    def narrowed(self, other: Bounds) -> Bounds:
        below, above = max(self, other, key=lambda each: each.lower), min(self, other, key=lambda each: each.upper)
        if below.lower > above.upper:
            raise InternalError(f"a delay of {above.upper} was proved by {above.method}, but {below.witness} breaks it")
        return Bounds(below.lower, below.witness, above.upper, above.method)


class Known(NamedTuple):
    """Indexed by the base."""

    forward: Bounds = Bounds()
    reverse: Bounds = Bounds()

    @property
    def is_exact(self) -> bool:
        return self.forward.is_exact and self.reverse.is_exact

    def narrowed(self, other: Known) -> Known:
        return Known(*map(Bounds.narrowed, self, other, strict=True))

    def at_most(self, base: int, upper: float, method: str) -> Known:
        proved = Bounds(upper=upper, method=method)
        return self.narrowed(Known(reverse=proved) if base else Known(forward=proved))


class Question(NamedTuple):
    """Is this delay from the base enough?"""

    base: int
    delay: int
    known: Known
