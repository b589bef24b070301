"""`--compare` and `--vnnlib` from end to end."""

import json
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path
from random import Random

import numpy as np
import pytest
from commands import Shell

from bitblast.formats import Radix
from verify.api.pairs import load_pair
from verify.errors import InputError
from verify.files.certificate import unpack
from verify.model.domain import contains, meets_assumption
from verify.prove.claims.screening import simulate
from verify.prove.climbing import climb
from verify.prove.patterns import code_bits
from verify.prove.simulation import Simulation
from verify.prove.task import Found, Task
from verify.simulate.ports import differing
from verify.system.pair import make_pair

DECLARED = "(declare-const X_0 Real) (declare-const X_1 Real)\n(declare-const Y_0 Real)\n"


def network(numbers, layers):
    """Each unit is a list of weights, and then its bias."""
    names = [f"x{index}" for index in range(len(layers[0][0]) - 1)]
    nodes, edges = [{"name": name, "input": True} for name in names], []
    for depth, layer in enumerate(layers, 1):
        activation = "relu" if depth < len(layers) else "identity"
        sources, names = names, [f"n{depth}_{index}" for index in range(len(layer))]
        for name, (*weights, bias) in zip(names, layer, strict=True):
            nodes.append({"name": name, "activation": activation, "bias": bias})
            edges += ({"from": a, "to": name, "weight": weight} for a, weight in zip(sources, weights, strict=True))
    attention = [{"rounds": [len(layers)]}]
    return {"numbers": numbers, "nodes": nodes, "edges": edges, "outputs": names, "attention": attention}


def dense(*sizes):
    random = Random(1)
    return [
        [[round(random.uniform(-1, 1), 3) for _ in range(before + 1)] for _ in range(after)]
        for before, after in pairwise(sizes)
    ]


FILES = {
    "model.json": network("float32", dense(6, 4, 2)),
    "half.json": network("float16", dense(6, 4, 2)),
    "fixed.json": network("fixed(16,10)", dense(6, 4, 2)),
    "small.json": network("float16", dense(2, 2)),
    "eight.json": network("float8_e4m3", dense(2, 2)),
    "single.json": network("float32", dense(2, 1)),
}


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    return Shell(FILES, tmp_path, monkeypatch, capsys)


@pytest.mark.parametrize(
    ("other", "options", "claim"),
    [
        ("half.json", "--compare abs:0.03 --range -1:1", "the outputs differ by at most 0.03"),
        ("fixed.json", "--compare argmax --range 0.5:0.75", "both sides have the same argmax"),
        ("half.json", "--compare ulp:200 --range 0.5:0.6", "the outputs differ by at most 200 ulps of float16"),
    ],
)
def test_a_claim_on_too_many_inputs_to_try_is_proved_and_certified(shell, other, options, claim):
    shown = shell(f"equiv model.json {other} {options} --certificate proof --timeout 100")
    assert shown.startswith(f"equivalent: {claim}, for every input") and "B is given them rounded to" in shown
    assert "intervals" in {each["by"] for each in unpack(Path("proof").read_bytes())["proof"]["claims"]}
    assert shell(f"check model.json {other} proof {options}").startswith(f"accepted: {claim}, for every input")
    for stricter in ("exact", "abs:1e-6"):
        assert shell(f"check model.json {other} proof {options} --compare {stricter}", 1).startswith("rejected")


def test_an_output_that_pruning_leaves_alone_needs_no_range(shell):
    shell("equiv model.json model.json --compare abs:0 --certificate proof --timeout 100")
    shell("check model.json model.json proof --compare abs:0")


def test_a_counterexample_may_be_an_input_that_the_narrow_format_lacks(shell):
    options = "--compare abs:0.001 --range 0.57:0.6"
    found = shell.json(f"equiv small.json eight.json {options}", 1)
    assert found["compare"] == "abs:0.001"
    assert all(0.57 <= float(each["value"]) <= 0.6 for each in found["counterexample"]["inputs"].values())


def test_climbing_finds_a_corner_that_sampling_misses(shell):
    layers = [[[1, -1] * 16 + [-30], [1, -1] * 16 + [40]], [[1, 0.001, 0]]]
    pruned = [layers[0], [[0, 0, 0.04]]]
    for name, each in (("a.json", layers), ("b.json", pruned)):
        Path(name).write_text(json.dumps(network("float32", each)))
    task = Task(make_pair(load_pair("a.json", "b.json", compare="abs:1", range="-1:1")), None)
    Simulation(task, seed=0).extend(1, 1 << 30)
    with pytest.raises(Found):
        climb(task, at_length=False)


@pytest.mark.parametrize("compare", ["abs:1/4", "argmax"])
def test_bits_may_be_any_form_of_a_number_or_none(shell, compare):
    number = Radix(1, 1, 2)
    names = [f"p{index}" for index in range(2 * number.width)]
    Path("wires.bench").write_text("".join(f"INPUT({name})\nOUTPUT({name})\n" for name in names))
    correspondence = load_pair("wires.bench", "wires.bench", numbers="S(1,1,2)", pair="position", compare=compare)
    pair, random = make_pair(correspondence), Random(0)
    forms = [code for code in range(64) if number.decode(code) is not None]
    cases = [[*each, *random.choices(forms, k=2)] for each in product(range(64), forms)]
    bits = np.vstack([code_bits(list(codes), 6)[::-1] for codes in zip(*cases, strict=True)])
    expected = [not differing(correspondence, (lane[:12], lane[12:])) for lane in bits.T.tolist()]
    assert simulate(pair.comparison, bits, pair.agreements).all(axis=0).tolist() == expected
    assert 0 < sum(expected) < len(expected)


@pytest.mark.parametrize(("distance", "answer"), [("0.01", True), ("1", False)])
def test_an_exported_formula_has_the_tolerance(shell, distance, answer):
    from pysat.formula import CNF
    from pysat.solvers import Cadical195

    shell(f"export small.json eight.json --compare abs:{distance} --range 0.57:0.58 --format dimacs --bound 1 -o f.cnf")
    assert Cadical195(bootstrap_with=CNF("f.cnf").clauses).solve() is answer


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("equiv small.json eight.json --compare abs", "expected exact, argmax, abs:E"),
        ("equiv small.json eight.json --compare argmax:2", "expected exact, argmax, abs:E"),
        ("equiv small.json eight.json --compare abs:-1", "cannot be negative"),
        ("equiv small.json eight.json --compare abs:inf", "expected a finite number"),
        ("equiv small.json eight.json --compare ulp:1.5", "a whole number of steps"),
        ("equiv single.json single.json --compare argmax", "there is one output"),
        ("equiv small.json small.json --logits 1 --compare argmax", "the outputs are bits"),
        ("delay small.json eight.json --compare argmax", "--compare is for equiv, check and export"),
        ("equiv small.json eight.json --steady-states --compare argmax", "--compare has no effect on steady states"),
        ("equiv small.json eight.json --vnnlib p.vnnlib --range 0:1", "cannot go with --range"),
    ],
)
def test_refusals(shell, command, cause):
    assert cause in shell(command, 2)


def region(text, **options):
    Path("p.vnnlib").write_text(text)
    return load_pair("small.json", "small.json", vnnlib="p.vnnlib", **options)


def test_bounds_are_read_exactly_and_what_is_left_out_is_said(shell):
    pair = region(
        f"; property 1\n{DECLARED}(assert (and (<= X_0 0.679857769) (<= (- (/ 1 3)) X_0))) ; (\n(assert (<= X_0 1))"
        "(assert (> X_1 1e0)) (assert (>= 2 X_1)) (assert (or (>= Y_0 3.99) (<= Y_0 X_0)))"
    )
    assert [link.range for link in pair.inputs] == [(Fraction(-1, 3), Fraction("0.679857769")), (1 + 2**-10, 2)]
    assert "p.vnnlib has 2 constraints on outputs, neither checked nor assumed" in pair.notes
    assert pair.assumption is None
    pair = region(f"{DECLARED}(assert (= X_1 0.1))")
    assert [link.range for link in pair.inputs] == [(-65504, 65504), (float(np.float16(0.1)), Fraction("0.1"))]
    assert any("X_1 reach out" in note for note in pair.notes)


def test_a_disjunction_is_the_union_of_its_boxes(shell):
    pair = region(
        f"{DECLARED}(assert (>= X_1 0)) (assert (<= X_1 3)) (assert (or (and (>= X_0 0) (<= X_0 1) (<= Y_0 0))"
        " (and (>= X_0 3) (<= X_0 4) (< X_1 1)) (and (>= X_0 9) (<= X_0 8))))",
        assume="x1 != 2",
    )
    for x, y in product(range(-1, 10), repeat=2):
        codes = [pair.inputs[0].number.round(Fraction(each)) for each in (x, y)]
        is_inside = all(map(contains, pair.inputs, codes, strict=True)) and meets_assumption(pair, codes)
        assert is_inside == ((x in (0, 1) and y in (0, 1, 3)) or (x in (3, 4) and y == 0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "X_0 is not declared"),
        ("(declare-const X_0 Real)", "it declares 1 input, but the pair has 2 input numbers"),
        (DECLARED + "(assert (<= X_2 1))", 'line 3: "X_2" is not declared'),
        (DECLARED + "(assert (<= X_0 X_1))", "line 3: only a bound on one input"),
        (DECLARED + "(assert (<= (* 2 X_0) 1))", "only a bound on one input"),
        (DECLARED + "(assert (not (<= X_0 1)))", 'not "not"'),
        (DECLARED + "(assert (<= X_0 0,5))", "is not a number"),
        (DECLARED + "(assert (<= X_0 (/ 1 0)))", "expected a number"),
        (DECLARED + "(assert (<= X_0 0)) (assert (> X_0 0))", "no input meets its bounds"),
        (DECLARED + "(assert (<= X_0 1)", "line 3: this ( is never closed"),
        (DECLARED + "(assert (or (<= X_0 1) (>= X_0 2)))" * 11, "more boxes than the limit"),
        (DECLARED + "(" * 10**5, "nested past the limit"),
        ("(vnnlib-version <2.0>)", "only version 1"),
        (DECLARED + "(assert (<= X_1 70000))", "the bound 70000 of X_1 overflows float16"),
    ],
    ids=range(14),
)
def test_a_bad_property_is_refused(shell, text, cause):
    with pytest.raises(InputError) as error:
        region(text)
    assert cause in str(error.value) and "p.vnnlib" in str(error.value)


@pytest.mark.parametrize(
    ("numbers", "box", "reached"),
    [
        ("fixed(8,4) (saturating)", "(>= X_0 8) (<= X_0 9)", "7.9375"),
        ("fixed(8,4) (saturating)", "(> X_0 -20) (< X_0 -8)", "-8"),
        ("float8_e4m3", "(>= X_0 241) (<= X_0 245)", "240"),
        ("float8_e4m3", "(> X_0 4) (< X_0 4.1)", "4"),
    ],
)
def test_a_box_that_holds_no_number_is_not_dropped(shell, numbers, box, reached):
    Path("n.json").write_text(json.dumps(network(numbers, [[[1, 0]]])))
    Path("p.vnnlib").write_text(f"(declare-const X_0 Real) (assert (or (and (>= X_0 0) (<= X_0 1)) (and {box})))")
    pair = load_pair("n.json", "n.json", vnnlib="p.vnnlib")
    (link,) = pair.inputs
    for value, is_inside in ((reached, True), ("1", True), ("2", False)):
        code = link.number.round(Fraction(value))
        assert (contains(link, code) and meets_assumption(pair, [code])) == is_inside


@pytest.mark.parametrize("files", [("small.json", "eight.json"), ("eight.json", "small.json")])
def test_bounds_are_rounded_for_both_sides(shell, files):
    Path("p.vnnlib").write_text(f"{DECLARED}(assert (>= X_0 0.7)) (assert (<= X_0 1))")
    assert load_pair(*files, vnnlib="p.vnnlib").inputs[0].range == (Fraction("0.6875"), 1)


def test_a_region_does_not_replace_the_value_of_the_rest(shell):
    Path("p.vnnlib").write_text(DECLARED)
    Path("n.json").write_text(json.dumps(network("float16", dense(1, 2))))
    assert "cannot go with --rest" in shell("equiv n.json small.json --shared --rest 0 --vnnlib p.vnnlib", 2)


def test_a_range_need_hold_no_number_of_the_narrow_side(shell):
    ranged = network("float16", dense(2, 2))
    ranged["nodes"][0]["range"] = [1.01, 1.02]
    Path("n.json").write_text(json.dumps(ranged))
    assert "holds no number that both" in shell("equiv n.json eight.json", 2)
    shell("equiv n.json eight.json --compare abs:1 --range x1=0:1")


@pytest.mark.parametrize("form", ["dimacs --bound 1", "smt2 --bound 1", "aiger"])
def test_an_export_states_what_narrows_its_claim(shell, form):
    options = "--compare abs:0.5 --range 0:1 --assume 'x0 > x1'"
    printed = shell(f"export small.json eight.json {options} --format {form} -o problem")
    for text in (printed, Path("problem").read_text("latin-1")):
        assert all(
            each in text for each in ("no claim of equality", "x0, x1 in [0, 1]", "x0 > x1", "that there is any.")
        )
