"""What operators make of intervals. Their gates give the results at the ends, and monotony does the rest.

A value's *place* is its position among its format's values: 0 for zero, -1 for an IEEE -0, and last of all for NaN.
A *span* is an array of two rows, the least and the greatest place, with a column for each case.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from bitblast.aig import code_of, constant_word
from bitblast.formats import Fixed, Format, Ieee
from bitblast.gates import template
from bitblast.operators import Kind, Operator
from verify.checker.evaluation import VECTOR_LANES, Evaluator

Span = NDArray[np.int64]
Flags = NDArray[np.bool_]

_MOST_RANK = (1 << 63) - 3
_WIDEST_FIXED = 58
_MANY_CASES = 1 << 32


def has_places(number: Format) -> bool:
    return number.top_rank <= _MOST_RANK and not (isinstance(number, Fixed) and number.width > _WIDEST_FIXED)


def all_places(number: Format) -> tuple[int, int]:
    top = number.top_rank + (isinstance(number, Ieee) and number.infinities)
    return (-top - 1, top + 1) if isinstance(number, Ieee) else (number.ranks.start, top)


def to_bits(number: Format, places: NDArray[np.int64]) -> Flags:
    """A row for each bit. NaN comes out in one of its forms."""
    if isinstance(number, Ieee):
        magnitudes = np.where(places < 0, -1 - places, places)
        return np.vstack((magnitudes >> np.arange(number.width - 1)[:, None] & 1 == 1, places < 0))
    if isinstance(number, Fixed):
        return np.asarray(places >> np.arange(number.width)[:, None] & 1 == 1)
    distinct, inverse = np.unique(places, return_inverse=True)
    words = [constant_word(number.at_rank(rank), number.width) for rank in distinct.tolist()]
    return np.asarray(np.array(words, bool)[inverse].T)


def to_places(number: Format, bits: Flags) -> NDArray[np.int64]:
    """Of valid operands."""
    if isinstance(number, Ieee):
        magnitudes, nan = (bits[:-1] << np.arange(number.width - 1)[:, None]).sum(axis=0), all_places(number)[1]
        return np.where(magnitudes >= nan, nan, np.where(bits[-1], -1 - magnitudes, magnitudes))
    if isinstance(number, Fixed):
        codes = (bits << np.arange(number.width)[:, None]).sum(axis=0)
        return np.asarray(np.where(codes > number.top_rank, codes - (1 << number.width), codes))
    distinct, inverse = np.unique(bits, axis=1, return_inverse=True)
    return np.array([number.rank(code_of(word)) for word in distinct.T.tolist()], np.int64)[inverse.ravel()]


def known_bits(number: Format, span: Span) -> tuple[Flags, Flags]:
    """Where each bit is surely 1, and where surely 0."""
    low, high = to_bits(number, span[0]), to_bits(number, span[1])
    if isinstance(number, Ieee):
        is_known = np.logical_and.accumulate((low == high)[::-1])[::-1] & ~_has_nan(number, span)
    else:
        is_known = span[0] == span[1]
    return low & is_known, ~low & is_known


def comparison(kind: Kind, number: Format, a: Span, b: Span) -> tuple[Flags, Flags]:
    """Where SAME or AT_LEAST is surely true, and where surely false."""
    if kind is Kind.SAME:
        return (a[0] == a[1]) & (a == b).all(axis=0), (a[1] < b[0]) | (b[1] < a[0])
    a_nan, b_nan = _is_nan(number, a), _is_nan(number, b)
    if isinstance(number, Ieee):
        a, b = np.where(a == -1, 0, a), np.where(b == -1, 0, b)
    return (a[0] >= b[1]) & ~a_nan[1] & ~b_nan[1], (a[1] < b[0]) | a_nan[0] | b_nan[0]


def result_span(kind: Kind, number: Format, operands: Sequence[Span]) -> Span:
    """With the other operand fixed and all of them finite, each operator is monotone, but for the two cases below."""
    if kind is Kind.NORMALISE:
        return operands[0]
    results = _at_corners(Operator.of(kind, number), operands)
    span = np.stack((results.min(axis=0), results.max(axis=0)))
    if kind is Kind.ABS:
        span[0, (operands[0][0] < 0) & (operands[0][1] >= 0)] = 0
    varies = np.any([each[0] < each[1] for each in operands], axis=0)
    if kind is Kind.ABS:
        span[:, varies & (results < 0).any(axis=0)] = np.array(all_places(number))[:, None]
    if not isinstance(number, Ieee):
        return span
    if kind is Kind.MAX:
        span[0, varies & (span[0] == 0)] = -1
        span[1, varies & (span[1] == -1)] = 0
    is_finite = np.all([_is_finite(number, each) for each in operands], axis=0)
    span[:, varies & (~is_finite | _has_nan(number, span))] = np.array(all_places(number))[:, None]
    return span


def mixed_span(operator: Operator, operands: Sequence[Span]) -> Span:
    """The `MIXED` kinds are monotone in each operand too, as long as nothing wraps."""
    number, results = operator.result, _at_corners(operator, operands)
    assert number is not None
    span = np.stack((results.min(axis=0), results.max(axis=0)))
    is_sure = np.all(list(map(_is_finite, operator.operands, operands, strict=True)), axis=0) & ~_has_nan(number, span)
    if isinstance(number, Fixed) and not number.saturate:
        roomy = _at_corners(
            operator._replace(result=Fixed(number.width + 2, number.fraction_bits, True, True)), operands
        )
        is_sure &= ((number.ranks.start <= roomy) & (roomy <= number.top_rank)).all(axis=0)
    is_sure |= np.all([each[0] == each[1] for each in operands], axis=0)
    return np.where(is_sure, span, np.array(all_places(number))[:, None])


def _is_finite(number: Format | None, span: Span) -> Flags:
    assert number is not None
    return np.asarray((-1 - number.top_rank <= span[0]) & (span[1] <= number.top_rank))


def _is_nan(number: Format, places: NDArray[np.int64]) -> Flags:
    return np.asarray((places == all_places(number)[1]) & isinstance(number, Ieee))


def _has_nan(number: Format, span: Span) -> Flags:
    return _is_nan(number, span[1])


def _at_corners(operator: Operator, operands: Sequence[Span]) -> NDArray[np.int64]:
    """A row for each choice of the operands' ends."""
    assert operator.result is not None
    corners = [np.concatenate(ends) for ends in zip(*product(*operands), strict=True)]
    bits, lanes = np.vstack(list(map(to_bits, filter(None, operator.operands), corners, strict=True))), len(corners[0])
    rows = np.zeros((len(bits), (lanes + -lanes % VECTOR_LANES) // 8), np.uint8)
    rows[:, : -(-lanes // 8)] = np.packbits(bits, axis=1)
    results = np.unpackbits(_evaluator(operator)(rows), axis=1, count=lanes).view(bool)
    return to_places(operator.result, results).reshape(-1, operands[0].shape[1])


@cache
def _evaluator(operator: Operator) -> Evaluator:
    return Evaluator(*template(operator), _MANY_CASES)
