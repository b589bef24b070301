"""Finding the signals that spell a number, bit by bit, from their values in simulation.

Implementations disagree on which bits stand for NaN, so lanes where the number is NaN are compared loosely.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from bitblast.aig import FALSE, TRUE, Word
from bitblast.formats import Format, Ieee
from bitblast.gates import template
from bitblast.lanes import evaluate_lanes
from bitblast.operators import Kind, Operator

Signature = tuple[int, ...]
"""For each bit of a word, an integer with its value in every lane."""

_PROBE_LANES = (1 << 240) - 1


@lru_cache(maxsize=4096)
def signature_of(operator: Operator, operands: tuple[Signature, ...], every_lane: int) -> Signature:
    gates, result = template(operator)
    return tuple(evaluate_lanes(gates, [bit for operand in operands for bit in operand], result, every_lane))


class Wanted(NamedTuple):
    number: Format
    signature: Signature
    valid: int
    """The lanes that count."""
    exact: int
    """Those of them in which the number is not NaN."""

    @staticmethod
    def of(number: Format, signature: Signature, valid: int, every_lane: int) -> "Wanted":
        if not isinstance(number, Ieee):
            return Wanted(number, signature, valid, valid)
        (ordered,) = signature_of(Operator.of(Kind.AT_LEAST, number), (signature, signature), every_lane)
        return Wanted(number, signature, valid, valid & ordered)


class Speller:
    """Spells numbers with the literals of some nodes."""

    def __init__(self, wanted: Sequence[Wanted], values: Mapping[int, int], every_lane: int) -> None:
        self._values, self._every_lane = values, every_lane
        self._probe = _PROBE_LANES
        for each in wanted:
            self._probe &= each.exact
        probe = self._probe
        buckets: dict[int, list[int]] = {}
        for bit in (bit for each in wanted for bit in each.signature):
            buckets[bit & probe], buckets[~bit & probe] = [], []
        bucket_of = buckets.get
        for node, value in values.items():
            if (bucket := bucket_of(value & probe)) is not None:
                bucket.append(node)
        self._buckets = buckets

    def value(self, literal: int) -> int:
        value = self._values[literal >> 1] if literal > TRUE else 0
        return value ^ self._every_lane if literal & 1 else value

    def candidates(self, wanted: Wanted, place: int) -> list[int]:
        """The literals that equal a bit wherever the number is not NaN, in order."""
        bit, values, found = wanted.signature[place], self._values, []
        for negated, target in enumerate((bit, ~bit)):
            bucket = self._buckets[target & self._probe]
            found += [2 * node + negated for node in bucket if not (values[node] ^ target) & wanted.exact]
        return sorted(found)

    def spell(self, wanted: Wanted, choose: Callable[[list[int]], int]) -> Word | None:
        """A word that is a form of the number in every lane. `choose` picks among equally good literals."""
        word, nan = [], wanted.valid & ~wanted.exact
        for place, bit in enumerate(wanted.signature):
            if bit & wanted.exact in (0, wanted.exact) and bit & wanted.valid in (0, wanted.valid):
                word.append(TRUE if bit & wanted.valid else FALSE)
                continue
            if not (found := self.candidates(wanted, place)):
                return None
            # A signal from before the special cases is arbitrary for NaN; the finished bit usually is not.
            word.append(choose([literal for literal in found if self.value(literal) & nan in (0, nan)] or found))
        return tuple(word) if not nan or self._is_nan(wanted.number, word) & nan == nan else None

    def _is_nan(self, number: Format, word: Iterable[int]) -> int:
        spelt = tuple(map(self.value, word))
        return ~signature_of(Operator.of(Kind.AT_LEAST, number), (spelt, spelt), self._every_lane)[0]
