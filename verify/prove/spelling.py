"""Finding the signals that spell a number, bit by bit, from their values in simulation.

Implementations disagree on which bits stand for NaN, so lanes where the number is NaN are compared loosely.
"""

from collections.abc import Iterable, Mapping, Sequence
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
_MANY_LANES = 1 << 13


def signature_of(operator: Operator, operands: tuple[Signature, ...], every_lane: int) -> Signature:
    return (_recent if every_lane.bit_length() > _MANY_LANES else _remembered)(operator, operands, every_lane)


def _evaluate(operator: Operator, operands: tuple[Signature, ...], every_lane: int) -> Signature:
    gates, result = template(operator)
    return tuple(evaluate_lanes(gates, [bit for operand in operands for bit in operand], result, every_lane))


_remembered, _recent = lru_cache(maxsize=4096)(_evaluate), lru_cache(maxsize=16)(_evaluate)


class Wanted(NamedTuple):
    number: Format
    signature: Signature
    valid: int
    """The lanes that count."""
    exact: int
    """Those of them in which the number is not NaN."""

    @staticmethod
    def of(number: Format, signature: Signature, valid: int, every_lane: int) -> Wanted:
        if not isinstance(number, Ieee):
            return Wanted(number, signature, valid, valid)
        (ordered,) = signature_of(Operator.of(Kind.AT_LEAST, number), (signature, signature), every_lane)
        return Wanted(number, signature, valid, valid & ordered)

    def varies(self, bit: int) -> bool:
        """Whether one of its bits takes both values where the number is not NaN."""
        return bit & self.exact not in (0, self.exact)


class Speller:
    """Spells numbers with the literals of some nodes."""

    def __init__(self, wanted: Sequence[Wanted], values: Mapping[int, int], every_lane: int) -> None:
        self._values, self._every_lane = values, every_lane
        self._probe = _PROBE_LANES
        for each in wanted:
            self._probe &= each.exact
        probe = self._probe
        buckets: dict[int, list[int]] = {0: [], probe: []}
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

    def equal_to(self, bit: int, lanes: int) -> list[int]:
        """The literals, in order, that have a wanted bit's values in some lanes: at least those where none is NaN."""
        values, found = self._values, []
        for negated, target in enumerate((bit, ~bit)):
            bucket = self._buckets.get(target & self._probe, ())
            found += [2 * node + negated for node in bucket if not (values[node] ^ target) & lanes]
        return sorted(found)

    def candidates(self, wanted: Wanted, bit: int) -> list[int]:
        """The literals that could stand for one of a number's bits."""
        if wanted.varies(bit):
            return self.equal_to(bit, wanted.exact)
        # Too many signals are constant outside the NaN lanes for those lanes to be left out.
        found = [] if bit & wanted.valid in (0, wanted.valid) else self.equal_to(bit, wanted.valid)
        return found[:1] or [TRUE if bit & wanted.exact else FALSE]

    def finished(self, wanted: Wanted, candidates: list[list[int]]) -> list[list[int]]:
        """Signals from before the special cases are arbitrary for NaN. Drop them, if the rest spell the number."""
        nan = wanted.valid & ~wanted.exact
        steady = [
            [each for each in literals if self.value(each) & nan in (0, nan)] or literals for literals in candidates
        ]
        return steady if self.spell(wanted, steady) else candidates

    def spell(self, wanted: Wanted, candidates: Sequence[list[int]]) -> Word | None:
        """A word, from the candidates for each bit, that is a form of the number in every lane."""
        if not all(candidates):
            return None
        nan = wanted.valid & ~wanted.exact
        canonical = tuple(
            next((each for each in literals if not (self.value(each) ^ bit) & nan), literals[-1])
            for bit, literals in zip(wanted.signature, candidates, strict=True)
        )
        for word in (canonical, *(tuple(literals[end] for literals in candidates) for end in (-1, 0))):
            if not nan or self._is_nan(wanted.number, word) & nan == nan:
                return word
        return None

    def _is_nan(self, number: Format, word: Iterable[int]) -> int:
        spelt = tuple(map(self.value, word))
        return ~signature_of(Operator.of(Kind.AT_LEAST, number), (spelt, spelt), self._every_lane)[0]
