"""The fast path proves logic that settles, machines that come to rest, and adders that lost their borders."""

import json
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest
from products import holding, programs

from bitblast.aig import FALSE, code_of, constant_word
from bitblast.circuit import Circuit
from bitblast.formats import Ieee
from bitblast.gates import build
from bitblast.operators import Kind, Operator
from verify.api.pairs import load_pair
from verify.checker.judgement import judge
from verify.files import parse_network, parse_program
from verify.files.certificate import pack, unpack
from verify.prove.claims import prover
from verify.prove.claims.derivation import proved_claims
from verify.prove.claims.obligation import Obligation
from verify.prove.claims.prover import Prover
from verify.prove.claims.screening import counterexamples
from verify.prove.engines import run_engine
from verify.prove.segments.kernel import Segment, Unrollers, start_cut
from verify.prove.simulation import Simulation
from verify.prove.task import Engine, Found, Task
from verify.system.pair import make_pair
from verify.translate.to_program import to_program


@pytest.fixture
def no_simulation(monkeypatch):
    """It would find nearly every difference, so the proofs would meet only true claims."""
    monkeypatch.setattr(Simulation, "_compare_values", lambda self: None)


def verdict(engine, pair):
    try:
        return run_engine(engine, Task(pair, None)) and "equivalent"
    except Found:
        return "different"


def certified(engine, pair):
    certificate = run_engine(engine, Task(pair, None, wants_certificate=True)).certificate
    assert judge(pair, certificate)[:2] == (None, None)
    return unpack(certificate)


def recurrent_network():
    """It outputs in every third round, so two loads in three have no cut."""
    nodes = [{"name": "x", "input": True}, {"name": "h", "activation": "relu", "bias": 0.5}, {"name": "y"}]
    links = [("x", "x", 1), ("x", "h", 1.5), ("y", "h", -0.5), ("h", "y", 0.75), ("x", "y", -1)]
    document = {
        "numbers": {"exponent_bits": 3, "fraction_bits": 2},
        "nodes": nodes,
        "edges": [{"from": source, "to": target, "weight": weight} for source, target, weight in links],
        "outputs": ["y"],
        "attention": [{"start": 3, "every": 3}],
    }
    return parse_network(json.dumps(document), "net.json")


def test_settling_logic_is_forgotten_at_each_load_and_the_state_may_not_be():
    network = recurrent_network()
    pair = make_pair(load_pair(network, to_program(network)))
    document = certified(Engine.INDUCTION, pair)
    forgets = [move for move in document["proof"]["segments"][-1]["moves"] if move[0] == "forget"]
    assert len(forgets) >= 2
    forgets[-1][-1].append(0)
    assert "says nothing about" in judge(pair, pack(document)).fault


def test_mutants_of_settling_logic_get_the_verdict_of_enumeration(no_simulation):
    network, random, outcomes = recurrent_network(), Random(0), Counter()
    program = to_program(network)
    for _ in range(5):
        rules, changed = list(program.rules), random.randrange(len(program.rules))
        rules[changed] = random.choice([FALSE, program.logic.variables[changed], rules[changed] ^ 1])
        pair = make_pair(load_pair(network, replace(program, rules=tuple(rules))))
        outcomes[verdict(Engine.INDUCTION, pair), verdict(Engine.ENUMERATION, pair)] += 1
    assert all(found in (None, truth) for found, truth in outcomes)
    assert outcomes["different", "different"]


def pipeline(*rules, start):
    starts = "".join(f"{rule.split()[0]}(0) := 0\n{rule}\n" for rule in rules)
    return f"{holding(24)}print y\nattention every 1 from {start}\n{starts}"


def test_a_state_at_rest_is_a_cut(no_simulation):
    direct = pipeline("y := needle ^ x0", start=1)
    document = certified(Engine.UNROLLING, programs(direct, pipeline("t := needle", "y := t ^ x0", start=2)))
    assert len(document["proof"]["segments"]) == 2
    late = pipeline("a := needle", "b := a", "c := b", "d := c", "y := (needle & !d) ^ x0", start=1)
    assert verdict(Engine.UNROLLING, programs(direct, late)) == "different"


def test_an_assumption_about_held_inputs_is_kept_in_a_cut(tmp_path):
    for name, rule in (("a", "x0 | needle"), ("b", "x0 ^ x1 ^ x2")):
        (tmp_path / f"{name}.bnl").write_text(pipeline(f"y := {rule}", start=1))
    files = tmp_path / "a.bnl", tmp_path / "b.bnl"
    certified(Engine.INDUCTION, make_pair(load_pair(*files, assume="!(x1 & !x2) & !(x2 & !x1)")))
    assert verdict(Engine.INDUCTION, make_pair(load_pair(*files, assume="!(x1 & !x2)"))) == "different"


def test_a_network_is_followed_past_chances_of_an_output_that_come_to_nothing():
    """Its flag reads an input in every round, but a pulse lets that through only in round 3."""
    nodes = [{"name": "x", "input": True}, {"name": "p", "init": 1}, {"name": "q"}, {"name": "r"}]
    nodes.append({"name": "flag", "bias": -1, "activation": "relu"})
    edges = [{"from": a, "to": b, "weight": 1} for a, b in ("xx", "pq", "qr", "rp", ("x", "flag"), ("r", "flag"))]
    attention = [{"node": "flag", "threshold": 1}]
    document = {"numbers": "float8_e4m3", "nodes": nodes, "edges": edges, "outputs": ["x"], "attention": attention}
    program = parse_program("input x\nprint x\nx := x\ndue(0) := 0\ndue := x\nattention when due", "prog.bnl")
    certified(Engine.INDUCTION, make_pair(load_pair(parse_network(json.dumps(document), "net.json"), program)))


def product_of_a_masked_sum(wrong_at, signs):
    """The gates hand the sum on inverted or not, as a bit of an operand says, and only the product undoes that."""
    number, circuit = Ieee(3, 7), Circuit()
    add, multiply = Operator.of(Kind.ADD, number), Operator.of(Kind.MUL, number)
    a, b = ((*circuit.word(number.width - 1), circuit.variable() if sign is None else sign) for sign in signs)
    weight = constant_word(number.round(Fraction(7, 5)), number.width)
    ours = circuit.apply(multiply, circuit.apply(add, *(circuit.normalised(number, each) for each in (a, b))), weight)
    masked = tuple(circuit.xor(bit, a[0]) for bit in build(circuit, add, (a, b)))
    plain, inverted = (build(circuit, multiply, (tuple(bit ^ flip for bit in masked), weight)) for flip in (0, 1))
    theirs = [circuit.mux(a[0], *bits) for bits in zip(inverted, plain, strict=True)]
    if wrong_at is not None:
        theirs[0] = circuit.xor(theirs[0], circuit.equal(a + b, constant_word(wrong_at, 2 * number.width)))
    return circuit, ours, tuple(theirs), number


@pytest.mark.parametrize(
    ("wrong_at", "signs"), [(None, (None, None)), (None, (0, 1)), (None, (1, 0)), (0x2B1 << 11 | 0x5A6, (None, None))]
)
def test_logic_that_reads_the_inside_of_an_adder_becomes_a_function_of_the_sum(wrong_at, signs):
    circuit, ours, theirs, number = product_of_a_masked_sum(wrong_at, signs)
    obligation = Obligation(circuit, (), circuit.apply(Operator.of(Kind.SAME, number), ours, theirs))
    claim = Prover("sat", 1, lambda progress: None).decide(obligation)
    if wrong_at is None:
        lemmas = (each.obligation.circuit for each in proved_claims([claim]))
        products = [each for each in lemmas if any(cell.operator.kind is Kind.MUL for cell in each.cells)]
        assert min(len(each.variables) for each in products) == number.width
    else:
        assert code_of(claim.counterexample) == wrong_at


def test_screening_tries_the_values_that_a_long_conjunction_waits_for():
    circuit = Circuit()
    variables = circuit.word(48)
    needle = circuit.equal(variables[:40], constant_word(0x9A5F03C6E1, 40))
    obligation = Obligation(circuit, (), (circuit.and_(needle, circuit.xor(*variables[-2:])) ^ 1,))
    assert not counterexamples(obligation, 256).size
    assert {code_of(lane[:40]) for lane in counterexamples(obligation, 256, needles=True).T.tolist()} == {0x9A5F03C6E1}


@pytest.mark.parametrize("wrong", [None, 0, 57, 99])
def test_small_goals_that_share_a_lemma_are_each_proved(wrong, monkeypatch):
    monkeypatch.setattr(prover, "_LARGEST_SWEPT_WHOLE", 0)
    circuit, goals = Circuit(), []
    for place in range(100):
        a, b, c = circuit.word(3)
        spread = (circuit.xor if place == wrong else circuit.or_)(circuit.and_(a, b), circuit.and_(a, c))
        goals.append(circuit.xor(spread, circuit.and_(a, circuit.or_(b, c))) ^ 1)
    claim = Prover("sat", 1, lambda progress: None).decide(Obligation(circuit, (), tuple(goals)))
    if wrong is None:
        assert len(claim.method.lemmas) < 5
    else:
        assert claim.counterexample[3 * wrong : 3 * wrong + 3] == [1, 1, 1]


@pytest.mark.parametrize(
    ("activation", "attention"),
    [
        ({"table": [0, 1]}, [{"start": 1, "every": 1}]),
        ("relu", [{"node": "x", "threshold": 1}, {"start": 3, "every": 2}]),
    ],
    ids=["a bit that only NaN sets is no sign", "round 0 has an output for some inputs"],
)
def test_induction_proves_a_flat_program_of_one_node(activation, attention):
    nodes = [{"name": "x", "input": True, "bias": -1, "activation": activation}]
    document = {"numbers": "float8_e5m2", "nodes": nodes, "outputs": ["x"], "attention": attention}
    network = parse_network(json.dumps(document | {"edges": [{"from": "x", "to": "x", "weight": 2}]}), "net.json")
    assert verdict(Engine.INDUCTION, make_pair(load_pair(network, to_program(network, flat=True)))) == "equivalent"


def test_the_first_simulation_has_the_input_that_a_register_waits_for():
    pair = programs(pipeline("y := x0", start=1), pipeline("y := needle ^ x0", start=1))
    with pytest.raises(Found):
        Simulation(Task(pair, None), seed=0).extend(1, 1 << 20)


def test_a_round_is_not_unrolled_for_its_attention_alone():
    pair = programs(*[pipeline("y := needle ^ x0", start=1)] * 2)
    segment = Segment(Unrollers(pair), start_cut(pair), None)
    assert segment.attention(segment.root, 0) == FALSE
    assert len(segment.circuit) == len(pair.setup)
    segment.step(segment.root, 0)
    assert len(segment.circuit) > len(pair.setup)
