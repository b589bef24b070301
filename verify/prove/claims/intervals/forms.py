"""Decide comparisons by affine forms, which keep what two numbers have in common. Intervals forget that.

A *form* is a constant plus multiples of *symbols*, unknowns from -1 to 1. For every input in a box the symbols have
values at which each number is within its *error* of its form. NaN marks a number that may overflow or be none.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from bitblast.formats import Fixed, Format, Ieee, Mode
from bitblast.operators import Kind, Operator
from verify.model.domain import largest_value, least_value
from verify.prove.claims.intervals.linear import BENDS, Linear, Matrix, Sums, sums_of
from verify.prove.claims.intervals.plan import Indexes
from verify.prove.claims.intervals.scale import Flags, Interval, Reals, scale_of

MOST_SYMBOLS = 1 << 12
_SLACK = 2.0**-26
"""Every term adds this share of its size to the error, which far outweighs the rounding of our own float64 sums."""
_TINY, _HUGE = 2.0**-380, 2.0**160
"""Every operator adds the first, and none may pass the second, so that underflow here does no harm."""
_BLOCK_ENTRIES = 1 << 22


class _Bends(NamedTuple):
    kind: Kind
    rows: Indexes
    symbols: Indexes
    operands: list[tuple[Indexes, Matrix]]


class _Bounded(NamedTuple):
    """Each array has a line for each number, and then an axis for the boxes."""

    form: Reals
    error: Reals
    low: Reals
    high: Reals


class Forms:
    def __init__(self, linear: Linear) -> None:
        self.linear = linear
        self._stages = [
            (sums_of(stage), [self._bends(kind, stage.bends[kind]) for kind in BENDS if kind in stage.bends])
            for stage in linear.stages
        ]
        self.literals, self._left, self._right = np.array(linear.comparisons, np.intp).reshape(-1, 3).T
        self._margins = linear.matrix([[(a, 1), (b, -1)] for _, a, b in linear.comparisons])

    def _bends(self, kind: Kind, items: list[list[int]]) -> _Bends:
        rows, *operands = np.array(items, np.intp).T
        matrices = [self.linear.matrix([[(row, 1)] for row in each.tolist()]) for each in operands]
        symbols = np.array([self.linear.symbols[row] for row in rows.tolist()])
        return _Bends(kind, rows, symbols, list(zip(operands, matrices, strict=True)))

    def decide(self, sources: Interval) -> tuple[Flags, Flags]:
        """Where each of the `literals` is surely true, and where surely false. The boxes have a row for each source."""
        size = max(_BLOCK_ENTRIES // ((len(self.linear.symbols) + 1) ** 2 + len(self.linear.rows)), 1)
        with np.errstate(all="ignore"):
            blocks = (slice(first, first + size) for first in range(0, sources.low.shape[1], size))
            low, high = np.concatenate([self.margins(Interval(*(end[:, at] for end in sources))) for at in blocks], 2)
        return low >= 0, high < 0

    def margins(self, sources: Interval) -> Reals:
        """The least and the greatest amount by which each comparison is passed."""
        state = _State(self.linear, sources)
        for sums, bends in self._stages:
            for each in sums:
                state.add(each)
            for kind, rows, symbols, operands in bends:
                a, b = state.bounded(*operands[0]), state.bounded(*operands[-1]) if kind is Kind.MAX else None
                if b is not None:
                    state.define(rows, symbols, np.maximum(a.low, b.low), np.maximum(a.high, b.high))
                elif kind is Kind.ABS:
                    state.define(rows, symbols, np.maximum(a.low, -a.high).clip(0), np.maximum(-a.low, a.high))
                else:
                    state.define(rows, symbols, a.low.clip(0), a.high.clip(0), _rectified(a, symbols))
        error = state.error[self._left] + state.error[self._right]
        low, high = _extent(state.form_of(self._margins), error)
        return np.stack((np.where((self._left == self._right)[:, None], 0 * error, low), high))


class _State:
    def __init__(self, linear: Linear, sources: Interval) -> None:
        lanes, count = sources.low.shape[1], len(linear.symbols) + 1
        self.low, self.high, self.error = np.empty((3, len(linear.rows), lanes))
        self._forms = np.zeros((count, lanes, count))
        self._forms[0, :, 0] = 1
        rows, values = list(linear.constants), np.array(list(linear.constants.values()))[:, None]
        self.low[rows], self.high[rows], self.error[rows] = values, values, _SLACK * abs(values)
        ends = [[_values(each.format, at) for each, at in zip(linear.sources, end, strict=True)] for end in sources]
        first = np.arange(len(linear.sources))
        self.define(first, first + 1, *np.array(ends).reshape(2, len(first), lanes))

    def define(self, rows: Indexes, symbols: Indexes, low: Reals, high: Reals, forms: Reals | None = None) -> None:
        """Without forms, each number is its own symbol spread over its interval."""
        if forms is None:
            forms = np.zeros((len(rows), *self._forms.shape[1:]))
            forms[:, :, 0], forms[np.arange(len(rows)), :, symbols] = (low + high) / 2, (high - low) / 2
        size = abs(forms).sum(axis=2) + 0 * (low + high)
        is_tame = size < _HUGE
        self._forms[symbols] = np.where(is_tame[..., None], forms, 0)
        self.low[rows], self.high[rows], self.error[rows] = np.where(
            is_tame, (low, high, _SLACK * size + _TINY), np.nan
        )

    def add(self, sums: Sums) -> None:
        operator, rows, operands, factors = sums
        assert operator.result is not None
        ends = factors * self.low[operands], factors * self.high[operands]
        sizes = np.maximum(*map(abs, ends))
        slack = (_SLACK * sizes.sum(axis=0) + _TINY) * (operator.kind not in (Kind.CONVERT, Kind.NORMALISE))
        low, high = np.minimum(*ends).sum(axis=0) - slack, np.maximum(*ends).sum(axis=0) + slack
        rounding = _rounding_error(operator, np.maximum(-low, high), sizes.min(axis=0)) * (1 + _SLACK)
        error = (abs(factors) * self.error[operands]).sum(axis=0) + rounding + _TINY
        least, greatest = _limits(operator.result)
        is_tame = (least <= low) & (high <= greatest) & (error < _HUGE)
        found = np.maximum(low - rounding, least), np.minimum(high + rounding, greatest), error
        self.low[rows], self.high[rows], self.error[rows] = np.where(is_tame, found, np.nan)

    def form_of(self, matrix: Matrix) -> Reals:
        return np.tensordot(matrix.weights, self._forms[matrix.symbols], 1)

    def bounded(self, rows: Indexes, matrix: Matrix) -> _Bounded:
        form, error = self.form_of(matrix), self.error[rows]
        low, high = _extent(form, error)
        return _Bounded(form, error, np.maximum(low, self.low[rows]), np.minimum(high, self.high[rows]))


def _extent(form: Reals, error: Reals) -> tuple[Reals, Reals]:
    radius = (abs(form[..., 1:]).sum(axis=-1) + error) * (1 + _SLACK)
    radius = np.where(radius + abs(form[..., 0]) < _HUGE, radius, np.nan)
    return form[..., 0] - radius, form[..., 0] + radius


def _rectified(x: _Bounded, symbols: Indexes) -> Reals:
    """The forms of some ReLUs. Each has a new symbol for its operand's error and for the bend, if that is in range.

    One whose operand is close to an earlier one's follows that *twin*, so the doubt about the bend cancels in their
    difference: relu(b) = relu(a) + (b - a)/2 + (|b| - |a|)/2, and the last term is at most |b - a|/2.
    """
    form, error, low, high = x
    is_bent = (low < 0) & (high > 0)
    slope = np.where(is_bent, high / (high - low), low >= 0)
    lift = np.maximum(-slope * low, (1 - slope) * high).clip(0) / 2
    result, noise = slope[..., None] * form, (lift + slope * error) * (1 + _SLACK)
    result[:, :, 0] += lift
    result[np.arange(len(symbols)), :, symbols] = noise
    by_lane = form.transpose(1, 0, 2)
    squares = np.where(np.isnan(low.T), np.inf, (by_lane**2).sum(axis=2))
    distances, lanes = squares[:, None] - 2 * by_lane @ by_lane.transpose(0, 2, 1), np.arange(form.shape[1])
    for own in np.flatnonzero(is_bent[1:].any(axis=1)) + 1:
        twin = distances[:, own, :own].argmin(axis=1), lanes
        gap = form[own] - form[twin]
        doubt = (abs(gap).sum(axis=1) / 2 + error[own] + error[twin]) * (1 + _SLACK)
        followed = result[twin] + gap / 2
        followed[:, symbols[own]] = doubt
        result[own] = np.where((is_bent[own] & (doubt < noise[own]))[:, None], followed, result[own])
    return result


def _rounding_error(operator: Operator, size: Reals, least_term: Reals) -> Reals:
    """For an exact result that is in range, and no greater in magnitude than `size`."""
    kind, formats, number, (mode, _) = operator
    share = 0.0 if kind is Kind.NORMALISE else 0.5 if mode in (Mode.NEAREST, Mode.HALF_UP) else 1.0
    if isinstance(number, Fixed):
        points = [each.fraction_bits if isinstance(each, Fixed) else np.inf for each in formats]
        if kind in (Kind.MUL, Kind.PRODUCT, Kind.FUSED):
            points[:2] = [points[0] + points[1]]
        return np.full(size.shape, share * 2.0**-number.fraction_bits * (max(points) > number.fraction_bits))
    assert isinstance(number, Ieee)
    exponents = np.maximum(np.frexp(size)[1] - 1, 1 - number.bias) - number.fraction_bits
    # Zero is a number of the format, and so is either term of a plain sum.
    return np.asarray(np.minimum(np.ldexp(share, exponents), least_term if kind in (Kind.ADD, Kind.SUB) else size))


@cache
def _limits(number: Format) -> tuple[float, float]:
    return max(float(least_value(number)), -_HUGE), min(float(largest_value(number)), _HUGE)


def _values(number: Format, places: Indexes) -> Reals:
    distinct, inverse = np.unique(places, return_inverse=True)
    values = [number.decode(scale_of(number).code(place)) for place in distinct.tolist()]
    return np.asarray(np.array(values, float)[inverse])
