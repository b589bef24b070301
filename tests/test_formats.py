"""The formats and the reference evaluator, against sources that are not ours."""

import decimal
import math
import random
from fractions import Fraction
from itertools import pairwise

import fpgen
import ml_dtypes
import numpy as np
import pytest
from tables import EIGHT_BIT_FORMATS, canonical_codes, edge_pairs, operand_pairs, reference

from bitblast.formats import NAMED_FORMATS, Ieee, Radix, ranks_within
from bitblast.operators import Kind, Operator, evaluate, is_canonical, is_defined

UFUNCS = {Kind.ADD: np.add, Kind.SUB: np.subtract, Kind.MUL: np.multiply}
E4M3, E4M3FN, FLOAT16 = (NAMED_FORMATS[name] for name in ("float8_e4m3", "float8_e4m3fn", "float16"))
S2110 = Radix(2, 1, 10)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def dtype_of(number):
    name = str(number).split()[0]
    return np.dtype(getattr(ml_dtypes, name, name))


def floats(number, codes):
    return np.array(codes, f"uint{number.width}").view(dtype_of(number))


def codes_of(number, values):
    """With every NaN made the canonical one."""
    codes = values.view(f"uint{number.width}").copy()
    codes[np.isnan(values)] = number.nan
    return codes.tolist()


def evaluate_all(kind, number, cases):
    operator = Operator.of(kind, number)
    return [evaluate(operator, case) for case in cases]


@pytest.mark.parametrize("number", NAMED_FORMATS.values(), ids=str)
def test_decoding_agrees_with_numpy_and_rounding_undoes_it(number):
    codes = canonical_codes(number) if number.width == 8 else [a for a, _ in edge_pairs(number, 1000)]
    values = [number.decode(code) for code in codes]
    assert [repr(float(value)) for value in values] == list(map(repr, floats(number, codes).astype(float).tolist()))
    assert list(map(number.round, values)) == codes_of(number, floats(number, codes))
    assert number.decode(number.largest) == float(ml_dtypes.finfo(dtype_of(number)).max)


@pytest.mark.parametrize("number", EIGHT_BIT_FORMATS, ids=str)
@pytest.mark.parametrize("kind", [Kind.ADD, Kind.MUL, Kind.AT_LEAST])
def test_all_eight_bit_pairs_agree_with_ml_dtypes(kind, number):
    a, b = floats(number, operand_pairs(number)).T
    if kind is Kind.AT_LEAST:
        assert list(reference(kind, number)) == (a >= b).tolist()
        return
    expected = UFUNCS[kind](a, b)
    if number.saturate:
        overflow = np.isfinite(a) & np.isfinite(b) & ~np.isfinite(expected)
        exact = UFUNCS[kind](a.astype(float), b.astype(float))
        expected[overflow] = np.copysign(float(ml_dtypes.finfo(dtype_of(number)).max), exact[overflow])
    assert list(reference(kind, number)) == codes_of(number, expected)


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32", "float64"])
def test_wide_formats_agree_with_numpy(name):
    number = NAMED_FORMATS[name]
    pairs = edge_pairs(number, 1500)
    a, b = floats(number, pairs).T
    for kind, ufunc in UFUNCS.items():
        assert evaluate_all(kind, number, pairs) == codes_of(number, ufunc(a, b))
    assert evaluate_all(Kind.AT_LEAST, number, pairs) == (a >= b).tolist()


@pytest.mark.parametrize("kind", fpgen.OPERATIONS)
def test_float32_agrees_with_fpgen(kind):
    pairs, results = fpgen.vectors(kind)
    assert evaluate_all(kind, NAMED_FORMATS["float32"], pairs) == results


def test_the_other_operators_agree_with_their_definitions_in_numpy():
    pairs = edge_pairs(FLOAT16, 1500)
    singles = [pair[:1] for pair in pairs]
    a, b = floats(FLOAT16, pairs).T
    zero, one = np.float16(0), np.float16(1)
    for kind, cases, expected in [
        (Kind.ABS, singles, np.abs(a)),
        (Kind.NORMALISE, singles, a),
        (Kind.RELU, singles, np.where(a <= 0, zero, a)),
        (Kind.HEAVISIDE, singles, np.where(a <= 0, zero, np.where(a > 0, one, a))),
        (Kind.MAX, pairs, np.where(np.isnan(b) | (a < b), b, a)),
        (Kind.SELECT, [(1, *pair) for pair in pairs], a),
        (Kind.SELECT, [(0, *pair) for pair in pairs], b),
    ]:
        assert evaluate_all(kind, FLOAT16, cases) == codes_of(FLOAT16, expected), kind


@pytest.mark.parametrize("number", [Radix(1, 1, 10), S2110, Radix(7, 2, 10)], ids=str)
def test_base_ten_agrees_with_decimal(number):
    # `decimal` puts the point after the first digit, so its exponents are one less.
    context = decimal.Context(number.p, decimal.ROUND_HALF_EVEN, -number.top_exponent - 1, number.top_exponent - 1)
    context.clear_traps()
    largest = context.next_minus(decimal.Decimal("inf"))
    assert number.decode(number.at_rank(number.top_rank)) == largest
    pairs = edge_pairs(number, 1500)
    decimals = [[context.divide(*number.decode(code).as_integer_ratio()) for code in pair] for pair in pairs]
    for kind, operation in {Kind.ADD: context.add, Kind.SUB: context.subtract, Kind.MUL: context.multiply}.items():
        expected = [min(max(operation(a, b), -largest), largest) for a, b in decimals]
        assert list(map(number.decode, evaluate_all(kind, number, pairs))) == expected
    assert evaluate_all(Kind.AT_LEAST, number, pairs) == [a >= b for a, b in decimals]


@pytest.mark.parametrize("number", [Radix(1, 1, 2), Radix(3, 2, 2), Radix(1, 1, 3), Radix(2, 1, 3)], ids=str)
def test_radix_rounding_agrees_with_a_search_for_the_nearest(number):
    """A tie goes to the even multiple of the gap between the two neighbours."""
    values = sorted({number.decode(code) for code in range(1 << number.width)} - {None})
    assert [number.decode(code) for code in canonical_codes(number)] == values
    assert [number.rank(code) for code in canonical_codes(number)] == [*range(-number.top_rank, number.top_rank + 1)]
    for low, high in pairwise(values):
        gap = high - low
        assert number.decode(number.round(low + gap * Fraction(49, 100))) == low
        assert number.decode(number.round(low + gap * Fraction(51, 100))) == high
        assert number.decode(number.round(low + gap / 2)) == (high if low / gap % 2 else low)
    assert number.decode(number.round(values[0] * 9)) == values[0]


def test_radix_bits_are_the_signs_then_one_hot_digits():
    number = Radix(2, 1, 3)
    assert f"{number.round(Fraction(-7, 27)):011b}" == "1" + "1" + "010" + "001" + "010"
    assert f"{number.round(Fraction(0)):011b}" == "0" + "0" + "100" + "100" + "100"
    assert {code for code in range(1 << 11) if is_canonical(number, code)} == set(canonical_codes(number))
    assert not is_defined(Operator.of(Kind.ABS, number), [number.pack(False, 1, 1)])
    assert is_defined(Operator.of(Kind.SAME, number), [0, 0])


def test_a_numeral_is_rounded_once():
    just_above_a_tie = 1 + Fraction(1, 2**11) + Fraction(1, 10**30)
    assert FLOAT16.decode(FLOAT16.round(just_above_a_tie)) == 1 + Fraction(1, 2**10)
    assert not FLOAT16.overflows(Fraction(65519)) and FLOAT16.overflows(Fraction(-65520))
    assert not E4M3FN.overflows(Fraction(464)) and E4M3FN.overflows(Fraction(465))
    assert not S2110.overflows(Fraction(994_999_999)) and S2110.overflows(Fraction(995_000_000))


@pytest.mark.parametrize(
    ("source", "value", "target", "held"),
    [
        (FLOAT16, Fraction(1, 4), S2110, True),
        (FLOAT16, Fraction(1, 8), S2110, False),
        (S2110, Fraction(1, 10), FLOAT16, False),
        (FLOAT16, Fraction(448), E4M3, False),
        (FLOAT16, Fraction(448), E4M3FN, True),
        (FLOAT16, -math.inf, E4M3, True),
        (FLOAT16, math.inf, E4M3FN, False),
        (FLOAT16, math.inf, Ieee(4, 3, infinities=False, saturate=True), False),
        (FLOAT16, math.nan, E4M3FN, True),
        (FLOAT16, math.nan, S2110, False),
        (FLOAT16, -0.0, E4M3, True),
        (FLOAT16, -0.0, S2110, True),
    ],
)
def test_recoding_keeps_a_number_or_gives_zero(source, value, target, held):
    code = source.round(value)
    recoded = evaluate(Operator(Kind.RECODE, (source,), target), [code])
    assert recoded == target.round(value if held else Fraction(0))
    assert evaluate(Operator(Kind.SAME, (source, target), None), [code, recoded]) == held


def test_same_tells_zeros_apart_but_not_nans_or_forms():
    assert evaluate_all(Kind.SAME, E4M3, [(0x00, 0x80), (0x79, 0xFF), (0x78, 0x79), (0x78, 0x78)]) == [0, 1, 0, 1]
    pack = S2110.pack
    forms = [(pack(False, 1, 5), pack(False, 0, 50)), (pack(True, -3, 0), pack(False, 0, 0)), (0, 0)]
    assert evaluate_all(Kind.SAME, S2110, forms) == [1, 1, 0]


@pytest.mark.parametrize("number", [Ieee(3, 2), Ieee(2, 2, infinities=False), Radix(2, 1, 3)], ids=str)
def test_ranks_within_agree_with_a_scan(number):
    values = {rank: number.decode(number.at_rank(rank)) for rank in range(-number.top_rank, number.top_rank + 1)}
    nudge = Fraction(1, 1000)
    bounds = [value + offset for value in values.values() for offset in (-nudge, 0, nudge)]
    generator = random.Random(0)
    for _ in range(300):
        low, high = (generator.choice(bounds) * generator.choice((1, 1, 2)) for _ in range(2))
        assert list(ranks_within(number, low, high)) == [rank for rank, value in values.items() if low <= value <= high]
