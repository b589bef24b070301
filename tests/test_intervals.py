"""Proofs by intervals agree with brute force, in the prover and in the checker, and reach what enumeration cannot."""

import json
from collections import Counter
from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest
from circuits import simulate, transpose

import verify
from bitblast.aig import code_of, constant_word
from bitblast.circuit import Circuit
from bitblast.formats import NAMED_FORMATS, Ieee, Radix
from bitblast.operators import Kind, Operator, evaluate
from verify.checker import spans
from verify.checker.fields import Rejected
from verify.checker.intervals import check_intervals
from verify.errors import InternalError
from verify.files.certificate import unpack
from verify.prove.claims.intervals.boxes import Cover, Space
from verify.prove.claims.intervals.plan import NotNumeric, Plan
from verify.prove.claims.intervals.scale import Interval, scale_of
from verify.prove.claims.intervals.search import IntervalSearch
from verify.prove.claims.obligation import Claim, Obligation

TINY = [Ieee(2, 1), Ieee(2, 1, infinities=False), Ieee(2, 1, saturate=True), Radix(1, 1, 2), Radix(1, 1, 3)]
UNARY = (Kind.ABS, Kind.RELU, Kind.HEAVISIDE, Kind.NORMALISE)
BINARY = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.MAX)


def every_place(number):
    scale = scale_of(number)
    return range(scale.least, scale.greatest + 1)


def pairs_of_intervals(number):
    """Two arrays, each with a row of low ends and one of high ends."""
    intervals = [(low, high) for low, high in product(every_place(number), repeat=2) if low <= high]
    return np.array(list(product(intervals, repeat=2))).transpose(1, 2, 0)


def extremes(kind, number, a, b):
    """The least and the greatest result, by the reference, for each pair of intervals."""
    scale, operator, places = scale_of(number), Operator.of(kind, number), every_place(number)
    codes = [evaluate(operator, pair[: len(operator.operands)]) for pair in product(map(scale.code, places), repeat=2)]
    table = np.array(codes if operator.result is None else list(map(scale.place, codes))).reshape(len(places), -1)
    rows, columns = ((low[:, None] <= places) & (places <= high[:, None]) for low, high in (a, b))
    inside, table = rows[:, :, None] & columns[:, None, :], np.broadcast_to(table, (len(rows), *table.shape))
    return table.min((1, 2), where=inside, initial=99), table.max((1, 2), where=inside, initial=-99)


@pytest.mark.parametrize("number", TINY, ids=str)
def test_an_interval_holds_every_result_and_is_exact_at_a_point(number):
    (a, b), scale = pairs_of_intervals(number), scale_of(number)
    is_point = (a[0] == a[1]) & (b[0] == b[1])
    for kind in (*UNARY, *BINARY):
        operands, exact = (a, b)[: 1 + (kind in BINARY)], np.stack(extremes(kind, number, a, b))
        found = np.stack(scale.image(kind, [Interval(*each) for each in operands]))
        assert (found[0] <= exact[0]).all()
        assert (found[1] >= exact[1]).all()
        assert (found == exact)[:, is_point].all()
        assert (found == spans.result_span(kind, number, operands)).all()
    for kind in (Kind.SAME, Kind.AT_LEAST):
        always, ever = extremes(kind, number, a, b)
        for true, false in (scale.decide(kind, Interval(*a), Interval(*b)), spans.comparison(kind, number, a, b)):
            assert (true == always).all()
            assert (false == 1 - ever).all()


@pytest.mark.parametrize("number", TINY, ids=str)
def test_the_known_bits_are_those_of_every_form_in_the_interval(number):
    scale, ends = scale_of(number), np.unique(pairs_of_intervals(number)[0], axis=1)
    codes = range(1 << number.width) if isinstance(number, Ieee) else list(map(scale.code, every_place(number)))
    ones, zeros = scale.bits(Interval(*ends))
    assert np.array_equal((ones, zeros), spans.known_bits(number, ends))
    for code in codes:
        inside, bits = (
            (ends[0] <= scale.place(code)) & (scale.place(code) <= ends[1]),
            constant_word(code, number.width),
        )
        assert not np.where(np.array(bits)[:, None], zeros, ones)[:, inside].any()
    assert (ones | zeros)[:, (ends[0] == ends[1]) & (ends[1] < scale.nan)].all()


@pytest.mark.parametrize("number", [*NAMED_FORMATS.values(), Ieee(9, 40), Radix(4, 2, 10), Radix(9, 1, 10)], ids=str)
def test_wide_formats_compute_like_the_reference(number):
    random, scale = Random(0), scale_of(number)
    ends = [0, -1, 1, scale.least, scale.greatest, scale.greatest - 1]
    a = np.array([*ends, *(random.randint(scale.least, scale.greatest) for _ in range(40))])
    b = np.array([*ends[::-1], *(max(each - random.randrange(99), scale.least) for each in a[len(ends) :].tolist())])
    for kind in BINARY:
        codes = (evaluate(Operator.of(kind, number), [*map(scale.code, pair)]) for pair in np.c_[a, b].tolist())
        wanted = list(map(scale.place, codes))
        assert scale.image(kind, [Interval(a, a), Interval(b, b)]).low.tolist() == wanted


def random_question(seed):
    """An obligation about some bits and a number, and the assignments in which the number is valid."""
    random, circuit, number = Random(seed), Circuit(), TINY[seed % len(TINY)]
    scale, bits, given = scale_of(number), list(circuit.word(4)), circuit.word(number.width)

    def constant():
        return constant_word(scale.code(random.randint(-number.top_rank, number.top_rank)), number.width)

    def cell(kind, *operands):
        return circuit.add_cell(Operator.of(kind, number), operands)

    assumptions = [] if isinstance(number, Ieee) else [*cell(Kind.IS_CANONICAL, given)]
    if seed % 4:
        assumptions += *cell(Kind.AT_LEAST, given, constant()), *cell(Kind.AT_LEAST, constant(), given)
    words = [
        given,
        *(tuple(map(circuit.mux, [bit] * number.width, constant(), constant(), strict=True)) for bit in bits),
    ]
    for _ in range(random.randrange(1, 14)):
        a, b = random.choice(words[-3:]), random.choice([*words, constant()])
        match random.choice((*UNARY, *BINARY, Kind.ADD, Kind.ADD, Kind.SELECT, Kind.AT_LEAST, Kind.SAME)):
            case Kind.SELECT:
                words.append(cell(Kind.SELECT, (random.choice(bits),), a, b))
            case Kind.AT_LEAST | Kind.SAME as kind:
                bits += cell(kind, a, b)
            case kind:
                words.append(cell(kind, a) if kind in UNARY else cell(kind, a, b))
    bits += *cell(Kind.AT_LEAST, words[-1], constant()), random.choice(words[-1])
    goal = circuit.any_(random.choice(bits[-3:]) ^ random.getrandbits(1) for _ in range(2))
    codes = range(1 << number.width) if isinstance(number, Ieee) else map(scale.code, every_place(number))
    return Obligation(circuit, tuple(assumptions), (goal,)), [code << 4 | low for code in codes for low in range(16)]


def refuting(obligation, cases):
    columns = simulate(obligation.circuit, transpose(cases, len(obligation.circuit.variables)), len(cases))
    wanted = [*obligation.assumptions, obligation.goals[0] ^ 1]
    return [case for lane, case in enumerate(cases) if all(columns[literal] >> lane & 1 for literal in wanted)]


def is_accepted(obligation, numbers, splits):
    record = {
        "numbers": [{"format": str(number), "bits": list(word)} for number, word in numbers],
        "splits": [each for split in splits for each in split],
    }
    try:
        check_intervals(obligation.circuit, list(obligation.assumptions), list(obligation.goals), record)
    except Rejected:
        return False
    return True


def test_the_search_agrees_with_brute_force_and_the_checker_accepts_its_proofs():
    outcomes = Counter()
    for seed in range(120):
        obligation, cases = random_question(seed)
        claim, failing = Claim(obligation), refuting(obligation, cases)
        IntervalSearch(claim).advance(1 << 30)
        if claim.method is not None:
            assert not failing
            assert is_accepted(obligation, claim.method.numbers, claim.method.splits)
        elif claim.counterexample is not None:
            assert code_of(claim.counterexample) in failing
        outcomes[claim.method is not None, claim.counterexample is not None] += 1
    assert min(outcomes[True, False], outcomes[False, True]) > 20 > 3 * outcomes[False, False]


def test_no_choice_of_splits_closes_a_case_that_holds_a_counterexample():
    for seed in range(120):
        (obligation, cases), rng = random_question(seed), np.random.default_rng(seed)
        plan = Plan(obligation)
        space = Space(plan, list(plan.slots))
        cover = Cover(space)

        def at_random(outlook, rng=rng):
            low, high = outlook.boxes
            subjects, lanes = (rng.random(low.shape) * (low < high)).argmax(axis=0), np.arange(low.shape[1])
            return subjects, rng.integers(low[subjects, lanes], high[subjects, lanes])

        for _ in range(7):
            if len(cover):
                cover.refine(at_random)
        if refuting(obligation, cases):
            with pytest.raises(InternalError, match="leaves a case open"):
                cover.conclude()
            assert not is_accepted(obligation, space.numbers, cover._splits)
        elif not len(cover):
            assert is_accepted(obligation, *vars(cover.conclude()).values())


@pytest.mark.parametrize(
    "splits",
    [[(0, 0, 1)], [(0, 0, -1)], [(1, 0, 0)], [(0, 1, 0)], [(0, -1, 0)], [(0, 0, 0)] * 2, [(0, 0)], [(0, 0, 0.5)]],
)
def test_a_malformed_split_is_rejected(splits):
    circuit = Circuit()
    bit = circuit.variable()
    assert is_accepted(Obligation(circuit, (bit,), (bit,)), [], [(0, 0, 0)])
    assert not is_accepted(Obligation(circuit, (bit,), (bit,)), [], splits)


@pytest.mark.parametrize("is_switched", [False, True])
def test_bits_that_may_be_no_number_have_no_interval(is_switched):
    circuit, number = Circuit(), Radix(1, 1, 2)
    word = (circuit.variable(),) * number.width if is_switched else circuit.word(number.width)
    obligation = Obligation(circuit, (), circuit.add_cell(Operator.of(Kind.IS_CANONICAL, number), (word,)))
    with pytest.raises(NotNumeric):
        Plan(obligation)
    assert not is_accepted(obligation, [], [])


INPUTS = [f"x{index}" for index in range(40)]


def dense_unit(tmp_path, numbers, stray):
    """A ternary unit for x0 ^ (x1 & x2), whose arguments also hear the other inputs, each with about ±`stray`."""
    random = Random(1)
    table = [4 if (case & 1) ^ (case >> 1 == 3) else -4 for case in range(8)]
    edges = [{"from": "unit", "to": "y", "weight": 1}]
    for argument, (place, name) in product(range(3), enumerate(INPUTS)):
        weight = 8 if place == argument else round((-1) ** place * stray * random.uniform(0.9, 1.1), 3)
        edges.append({"from": name, "to": "unit", "argument": argument + 1, "weight": weight})
    nodes = [{"name": name, "input": True} for name in INPUTS]
    nodes += {"name": "unit", "bias": -4, "activation": {"table": table}}, {"name": "y", "activation": "heaviside"}
    network = {"numbers": numbers, "nodes": nodes, "edges": edges, "outputs": ["y"], "attention": [{"rounds": [2]}]}
    rules = "".join(f"{name} := 0\n" for name in INPUTS)
    (tmp_path / "net.json").write_text(json.dumps(network))
    (tmp_path / "prog.bnl").write_text(
        f"input {' '.join(INPUTS)}\nprint y\nattention rounds 1\n{rules}y(0) := 0\ny := x0 ^ (x1 & x2)\n"
    )
    return tmp_path / "net.json", tmp_path / "prog.bnl"


def assert_certified_by_intervals(files, tmp_path):
    assert verify.equiv(*files, jobs=1, timeout=60, certificate=tmp_path / "proof").verdict == "equivalent"
    assert "intervals" in {claim["by"] for claim in unpack((tmp_path / "proof").read_bytes())["proof"]["claims"]}
    assert verify.check(*files, tmp_path / "proof", jobs=1)


@pytest.mark.parametrize("numbers", ["float16", "float32", {"p": 3, "q": 1, "base": 4}], ids=str)
def test_a_dense_unit_is_proved_on_all_its_inputs(numbers, tmp_path):
    assert_certified_by_intervals(dense_unit(tmp_path, numbers, 0.1), tmp_path)


def test_small_weights_that_outvote_a_large_one_only_all_together_are_found(tmp_path):
    assert verify.equiv(*dense_unit(tmp_path, "float16", 0.23), jobs=1, timeout=60).verdict == "different"


@pytest.mark.parametrize(("bias", "verdict"), [("0.01", "equivalent"), ("-0.01", "different")])
def test_ranges_can_settle_a_threshold(bias, verdict, tmp_path):
    names, files = INPUTS[:12], [tmp_path / "sum.json", tmp_path / "one.json"]
    edges = [{"from": name, "to": "y", "weight": (-1) ** place * 0.75} for place, name in enumerate(names)]
    for path, offset, links in zip(files, (9 + Fraction(bias), 1), (edges, []), strict=True):
        nodes = [{"name": name, "input": True, "range": [-1, 1]} for name in names]
        nodes.append({"name": "y", "bias": str(offset), "activation": "heaviside"})
        network = {"nodes": nodes, "edges": links, "outputs": ["y"], "attention": [{"rounds": [1]}]}
        path.write_text(json.dumps(network | {"numbers": "float32"}))
    if verdict == "equivalent":
        assert_certified_by_intervals(files, tmp_path)
    else:
        assert verify.equiv(*files, jobs=1, timeout=60).verdict == verdict
