"""Each way to decide an obligation agrees with truth tables, and the rules of a proof refuse what breaks them."""

import threading
from collections import Counter
from dataclasses import replace
from functools import reduce
from math import inf
from operator import and_
from random import Random

import numpy as np
import pytest
from circuits import grow, simulate, truth_tables
from products import holding, programs

from bitblast.aig import FALSE, TRUE, code_of, constant_word
from bitblast.circuit import Circuit
from bitblast.exhaustive import FEWEST_VARIABLES, find_satisfying
from bitblast.formats import Ieee
from bitblast.gates import build
from bitblast.operators import Kind, Operator
from verify.errors import InternalError
from verify.prove.claims import direct, prover
from verify.prove.claims.derivation import Derivation, Ledger, proved_claims
from verify.prove.claims.direct import without_cells
from verify.prove.claims.instances import as_instance
from verify.prove.claims.joins import enumerate_joins
from verify.prove.claims.obligation import ByGates, BySolver, Claim, Join, Obligation
from verify.prove.claims.prover import Prover
from verify.prove.claims.sweeping import Classes, after_merges, sweep
from verify.prove.segments.kernel import Cut, NeedsUnknown, Segment, SegmentProof, Unrollers, start_cut
from verify.system.frame import UNKNOWN
from verify.workers import Team

NUMBER = Ieee(2, 1)
OPERATORS = [
    Operator.of(kind, NUMBER) for kind in (Kind.ADD, Kind.MUL, Kind.RELU, Kind.NORMALISE, Kind.AT_LEAST, Kind.SAME)
]


def refuting(obligation):
    """Bit i is set if assignment i is a counterexample."""
    tables = truth_tables(obligation.circuit)
    assumed, wanted = (
        reduce(and_, (tables[literal] for literal in literals), tables[TRUE])
        for literals in (obligation.assumptions, obligation.goals)
    )
    return assumed & ~wanted


def random_obligation(seed):
    """True, or false in one assignment, or false in many."""
    random, circuit = Random(seed), Circuit()
    variables = circuit.word(random.choice([0, 1, 3, 6, 7, 8, 8, 9]))
    literals = [FALSE, *variables, *grow(circuit, random, random.randrange(40), OPERATORS if seed % 2 else ())]
    assumptions, goals = (
        [random.choice(literals) ^ random.getrandbits(1) for _ in range(random.randrange(most))] for most in (3, 4)
    )
    if seed % 3:
        failing = refuting(Obligation(circuit, tuple(assumptions), tuple(goals)))
        cases = [case for case in range(1 << len(variables)) if failing >> case & 1]
        random.shuffle(cases)
        excused = circuit.any_(
            circuit.equal(variables, constant_word(c, len(variables))) for c in cases[seed % 3 - 1 :]
        )
        if random.getrandbits(1):
            assumptions.append(excused ^ 1)
        else:
            goals = [circuit.or_(goal, excused) for goal in goals]
    return Obligation(circuit, tuple(assumptions), tuple(goals))


def check_answer(obligation, counterexample):
    """Whether the obligation holds."""
    failing = refuting(obligation)
    assert not failing if counterexample is None else failing >> code_of(counterexample) & 1
    return not failing


def random_tree(random, variables):
    steps, unused, free = [], [], random.sample(range(variables), variables)
    while free:
        taken, below = random.randrange(4), random.sample(unused, random.randint(0, len(unused)))
        unused = [*(step for step in unused if step not in below), len(steps)]
        steps.append(Join(tuple(free[:taken]), tuple(below)))
        del free[:taken]
    return [*steps, Join((), tuple(unused))]


def check_joins(seed):
    obligation = random_obligation(seed)
    steps = random_tree(Random(seed), len(obligation.circuit.variables))
    return check_answer(obligation, enumerate_joins(without_cells(obligation), steps, inf))


def test_joins_along_any_tree_agree_with_truth_tables():
    assert min(Counter(map(check_joins, range(150)))[holds] for holds in (False, True)) > 30


@pytest.mark.parametrize("steps", [[Join((0,))], [Join((0, 1)), Join(())], [Join((0, 1)), Join((1,), (0,))]])
def test_joins_must_use_everything_once(steps):
    circuit = Circuit()
    with pytest.raises(ValueError, match="each variable and each step once"):
        enumerate_joins(Obligation(circuit, (), circuit.word(2)), steps, inf)


def check_compiled(seed, extra_variables):
    """A random function is held to its own value at one assignment, and to the opposite."""
    random, circuit = Random(seed), Circuit()
    variables = circuit.word(FEWEST_VARIABLES + extra_variables)
    signals = grow(circuit, random, 300)[-100:]
    ends = [[0] * len(variables), [1] * len(variables)]
    planted = ends[seed] if seed < 2 else [random.getrandbits(1) for _ in variables]
    values = simulate(circuit, planted, 1)
    # A chain of exclusive ors is one to one, so only the planted assignment gives all these values.
    chain = [variables[0], *map(circuit.xor, variables, variables[1:], strict=False)]
    chained = simulate(circuit, planted, 1)
    needle = circuit.all_([*(bit ^ chained[bit] ^ 1 for bit in chain), *(bit ^ values[bit] ^ 1 for bit in signals)])
    never = circuit.and_(needle, signals[-1] ^ values[signals[-1]])
    target = circuit.or_(never, needle) if seed % 2 else needle
    assert find_satisfying(circuit, target, threads=1 + seed % 2) == planted
    assert find_satisfying(circuit, circuit.xor(never, needle) if seed % 2 else needle, threads=1) == planted
    assert find_satisfying(circuit, never, threads=2) is None


@pytest.mark.parametrize("words", [4, 8])
@pytest.mark.parametrize("extra_variables", [0, 1, 2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_the_compiled_search_finds_a_lone_assignment_and_invents_none(seed, extra_variables, words, monkeypatch):
    monkeypatch.setattr("bitblast.exhaustive.vector_words", lambda: words)
    check_compiled(seed, extra_variables)


def test_the_compiled_search_has_a_stack_that_fits_its_circuit(monkeypatch):
    monkeypatch.setattr("bitblast.exhaustive.vector_words", lambda: 8)
    circuit = Circuit()
    variables, chain = circuit.word(FEWEST_VARIABLES), [TRUE]
    for place in range(40_000):
        chain.append(circuit.and_(chain[-1], variables[~place % FEWEST_VARIABLES] ^ 1))
    # Every link is kept until the chain is done.
    target = circuit.all_(chain)

    def search(_):
        threading.stack_size(1 << 19)
        return find_satisfying(circuit, target, 1), threading.stack_size()

    with Team() as team:
        assert team.start(search).answer() == ([0] * FEWEST_VARIABLES, 1 << 19)


def test_the_compiled_search_takes_any_literal_as_its_target():
    circuit = Circuit()
    variables = circuit.word(FEWEST_VARIABLES + 1)
    assert find_satisfying(circuit, FALSE, 1) is None
    for target in (TRUE, variables[0], variables[8], variables[-1] ^ 1, circuit.all_(variables) ^ 1):
        assert simulate(circuit, find_satisfying(circuit, target, 1), 1)[target]


def check_sweep(seed):
    """Gives the number of merges. A single sample leaves most of the proposed ones false."""
    obligation = without_cells(random_obligation(seed))
    samples = np.zeros((len(obligation.circuit.variables), 1), np.uint8)
    merges = sweep(obligation, Classes(obligation, samples), 1, inf).merges
    tables, assumed = truth_tables(obligation.circuit), refuting(replace(obligation, goals=(FALSE,)))
    assert not any((tables[2 * node] ^ tables[literal]) & assumed for node, literal in merges)
    assert refuting(after_merges(obligation, merges)) == refuting(obligation)
    return len(merges)


def test_a_sweep_that_runs_out_of_conflicts_merges_only_equals():
    assert sum(map(check_sweep, range(60))) > 100


def check_prover(seed, deciding):
    obligation = random_obligation(seed)
    claim = deciding.decide(obligation)
    if holds := check_answer(obligation, claim.counterexample):
        small = (each for each in proved_claims([claim]) if len(each.obligation.circuit.variables) <= 10)
        assert not any(refuting(each.obligation) for each in small)
    return holds


@pytest.mark.parametrize(("backend", "seeds"), [("sat", 90), ("z3", 30)])
def test_one_prover_decides_many_obligations(backend, seeds):
    deciding = Prover(backend, 1, lambda progress: None)
    assert {check_prover(seed, deciding) for seed in range(seeds)} == {False, True}


def operator_lemma(word_of, wrong_at=None):
    """That a cell equals its gates, for operands made from eight variables."""
    circuit, operator = Circuit(), Operator.of(Kind.MUL, NUMBER)
    variables = circuit.word(8)
    operands = word_of(variables[:4], variables[4:])
    result, gates = circuit.add_cell(operator, operands), build(circuit, operator, operands)
    wrong = FALSE if wrong_at is None else circuit.equal(variables, constant_word(wrong_at, 8))
    return Obligation(circuit, (), (circuit.equal(result, (circuit.xor(gates[0], wrong), *gates[1:])),))


@pytest.mark.parametrize(
    "word_of",
    [lambda a, b: (b, a), lambda a, b: (a, a), lambda a, b: (tuple(bit ^ 1 for bit in a), (*b[:3], FALSE))],
)
def test_an_instance_follows_only_if_it_is_true(word_of):
    general = operator_lemma(lambda a, b: (a, b))
    assert as_instance(operator_lemma(word_of), Claim(general))
    assert not as_instance(operator_lemma(word_of, wrong_at=77), Claim(general))
    assert not as_instance(operator_lemma(word_of), Claim(replace(general, assumptions=(2,))))


def take_lemmas_on_trust(monkeypatch):
    """Every claim counts as hard, and goes to the solver only after a sweep."""
    monkeypatch.setattr(prover, "answer_quickly", lambda claim, joins, backend: None)
    monkeypatch.setattr(direct, "_FIRST_CONFLICTS", 1)
    monkeypatch.setattr(direct, "_COMPILED_WORK_A_SECOND", 1e-3)


@pytest.mark.parametrize("jobs", [1, 2])
def test_lemmas_taken_on_trust_are_proved_in_the_end(jobs, monkeypatch):
    take_lemmas_on_trust(monkeypatch)
    deciding = Prover("sat", jobs, lambda progress: None)
    assert {check_prover(seed, deciding) for seed in range(25)} == {False, True}
    for wrong_at in (None, 0, 77, 255):
        obligation = operator_lemma(lambda a, b: (a, b), wrong_at)
        assert check_answer(obligation, deciding.decide(obligation).counterexample) == (wrong_at is None)


def test_the_ledger_shares_a_claim_only_between_equal_obligations():
    def lemma(order=1, number=NUMBER, assumed=0, negated=0):
        circuit = Circuit()
        variables = circuit.word(24)
        gates = [circuit.and_(*variables[place : place + 2]) for place in (0, 2)[::order]][::order]
        cell = circuit.apply(Operator.of(Kind.ADD, number), variables[4:8], variables[8:12])
        literals = (gates[0], gates[1] ^ negated, cell[0])
        return Obligation(circuit, literals[:assumed], literals[assumed:])

    ledger = Ledger()
    assert ledger.claim(lemma()) is ledger.claim(lemma(order=-1))
    others = [lemma(), lemma(number=replace(NUMBER, saturate=True)), lemma(assumed=1), lemma(negated=1)]
    assert len(set(map(ledger.claim, others))) == len(others)


# Refusals.


def test_a_derivation_refuses_gaps():
    circuit = Circuit()
    a, b = circuit.word(2)
    obligation = Obligation(circuit, (a,), (b,))
    derivation = Derivation(obligation, Ledger())
    with pytest.raises(InternalError, match="assumes what is not known"):
        derivation.propose(assumed=[b], truths=[b])
    with pytest.raises(InternalError, match="leave a goal open"):
        derivation.conclude()
    derivation.add(derivation.propose(assumed=[a], truths=[b]))
    circular = Claim(obligation)
    circular.method = ByGates(circular)
    for claim in (Claim(obligation, derivation.conclude()), circular, Claim(obligation, BySolver(), [1, 0])):
        with pytest.raises(InternalError, match="not proved"):
            proved_claims([claim])


@pytest.fixture
def segment():
    pair = programs(*[f"{holding(2)}print y\ny(0) := 0\ny := needle\nattention every 1"] * 2)
    return Segment(Unrollers(pair), start_cut(pair), None)


def anything(segment, rounds=(0, 0)):
    return Cut(Circuit(), (), tuple((UNKNOWN,) * len(side) for side in segment.cut.registers), (), rounds)


def proved(segment):
    return segment.finish(Claim(segment.obligation(), BySolver()))


def after_first_output(segment, cut):
    segment.compare(segment.root)
    segment.reach(segment.root, cut)
    return proved(segment)


def stand_still(segment):
    later = Segment(segment.unrollers, anything(segment), None)
    later.step(later.root, 0)
    later.root.pending = [False, False]
    later.reach(later.root, later.cut)


def merge_unlike(segment):
    kept, other = segment.split(segment.root, 0, [0], [0, 1])
    segment.compare(kept)
    segment.merge(kept, other, other.guard)


def move_closed_branch(segment):
    segment.split(segment.root, 0, [0], [0, 1])
    segment.compare(segment.root)


def finish_with_other_claim(segment):
    claim = Claim(segment.obligation(), BySolver())
    segment.split(segment.root, 0, (), ())
    segment.finish(claim)


def start_from_nothing(segment):
    empty = Segment(segment.unrollers, replace(segment.cut, assumptions=(FALSE,)), None)
    empty.split(empty.root, 0, (), ())
    SegmentProof(segment.unrollers.pair, (proved(empty),))


@pytest.mark.parametrize(
    ("move", "attempt"),
    [
        ("stop", lambda segment: segment.stop(segment.root)),
        ("reach", lambda segment: segment.reach(segment.root, anything(segment))),
        ("reach", lambda segment: after_first_output(segment, anything(segment, (0, 1)))),
        ("reach", lambda each: SegmentProof(each.unrollers.pair, (after_first_output(each, anything(each)),))),
        ("reach", stand_still),
        ("merge", lambda segment: segment.merge(segment.root, segment.root, TRUE)),
        ("merge", merge_unlike),
        ("compare", move_closed_branch),
        ("force", lambda segment: segment.force(segment.root, 0, [2])),
        ("force", lambda segment: segment.force(segment.root, 0, [-1])),
        ("finish", proved),
        ("finish", finish_with_other_claim),
        ("start", start_from_nothing),
    ],
)
def test_the_kernel_refuses_a_move_against_its_rules(move, attempt, segment):
    with pytest.raises(InternalError, match=f"the move {move} "):
        attempt(segment)


def test_the_kernel_compares_no_unknown_register(segment):
    later = Segment(segment.unrollers, anything(segment), None)
    for side in (0, 1):
        later.step(later.root, side)
    with pytest.raises(NeedsUnknown):
        later.compare(later.root)


def test_forcing_a_gate_needs_its_case_and_lasts_one_round(segment):
    needle = segment.unrollers.pair.systems[0].next[2]
    segment.compare(segment.root)
    without, within = segment.fork(segment.root, 0, [needle >> 1], [0, 1])
    segment.force(within, 0, [needle])
    assert within.states[0][2] == TRUE
    assert not refuting(segment.obligation())
    segment.step(without, 0)
    assert without.states[0][2] == within.guard
    without.pending = [False, False]
    segment.force(without, 0, [needle])
    assert refuting(segment.obligation()) == 0b0111
