"""Each complete engine alone, against brute force."""

import pickle
from dataclasses import replace
from fractions import Fraction

import pytest
from products import SMALL_SEEDS, bound_for, counter, holding, is_different, programs, prompt, tardy, tiny

from bitblast.aig import FALSE, TRUE
from bitblast.formats import Ieee, Radix
from verify.errors import InternalError
from verify.model.correspondence import Link, Reading
from verify.model.domain import contains
from verify.prove.product import bmc, equivalences, limits, pdr, samples
from verify.prove.product.bmc import bounded_model_check
from verify.prove.product.enumeration import enumerate_inputs
from verify.prove.product.inputs import every_code
from verify.prove.product.pdr import property_directed_reachability
from verify.prove.product.proof import Invariant, ProductProof, accept
from verify.prove.task import Found, Task
from verify.system.product import make_product

SOLVING = [
    pytest.param(engine, backend, id=f"{name}-{backend}")
    for name, engine in (("bmc", bounded_model_check), ("pdr", property_directed_reachability))
    for backend in ("sat", "z3")
]
ENGINES = [pytest.param(enumerate_inputs, "sat", id="enumeration"), *SOLVING]


def outcome(engine, task):
    """A proof, or the replay that settled the task."""
    try:
        proof = engine(task)
    except Found as found:
        return found.run
    assert proof is not None
    return proof


def difference(engine, task):
    with pytest.raises(Found) as found:
        engine(task)
    return found.value.run.difference


def check_against_brute_force(engine, backend, seeds):
    for seed in seeds:
        for bound in (None, bound_for(seed)):
            reports = []
            result = outcome(engine, Task(tiny(seed), bound, backend, report=reports.append))
            claimed = {report.proved_round for report in reports} - {None}
            if isinstance(result, ProductProof):
                claimed |= {bound, None if result.for_ever else bound}
            else:
                assert is_different(seed, bound), (seed, bound)
            assert not any(is_different(seed, each) for each in claimed), (seed, bound)


@pytest.mark.parametrize(("engine", "backend"), ENGINES)
def test_tiny_pairs(engine, backend):
    seeds = SMALL_SEEDS if backend == "sat" else SMALL_SEEDS[:8]
    if engine is enumerate_inputs:
        seeds += tuple(range(24))
    check_against_brute_force(engine, backend, seeds)


@pytest.fixture
def blind(monkeypatch):
    """Leaves PDR one sample state, so that its solver has to refute the guesses and find every lemma and trace."""
    monkeypatch.setattr(pdr, "MOST_SAMPLED_STEPS", 1)
    monkeypatch.setattr(pdr, "sample_inputs", lambda task: samples.sample_inputs(task)[:1] * samples.LANES)


@pytest.mark.usefixtures("blind")
def test_pdr_without_simulation():
    check_against_brute_force(property_directed_reachability, "sat", SMALL_SEEDS)


@pytest.mark.usefixtures("blind")
@pytest.mark.parametrize("engine", [bounded_model_check, property_directed_reachability])
def test_budgets_of_one_conflict(engine, monkeypatch):
    for module, name in [
        (equivalences, "CONFLICTS"),
        (pdr, "SPARE_CONFLICTS"),
        (bmc, "PROGRESS_CONFLICTS"),
        (bmc, "CONFLICTS_PER_STEP"),
    ]:
        monkeypatch.setattr(module, name, 1)
    check_against_brute_force(engine, "sat", SMALL_SEEDS[:8])


@pytest.mark.parametrize(("engine", "backend"), ENGINES)
def test_any_output(engine, backend):
    def search(first, second, bound):
        pair = replace(programs(first, second), agreements=(FALSE,))
        return outcome(engine, Task(pair, bound, backend, any_output=True))

    rare = f"{holding(12)}print x0\nattention rounds 4 if needle\n"
    silent = f"{holding(2)}print x0\noff(0) := 0\noff := off & x1\nattention when off\n"
    assert search(rare, rare, None).compared == search(rare, rare, 4).compared == 1
    assert not search(rare, rare, 3).for_ever
    assert search(silent, silent, None).for_ever


@pytest.mark.parametrize(("engine", "backend"), ENGINES)
def test_bad_literals_that_fold(engine, backend):
    pair = programs(f"{holding(1)}print x0\n", f"{holding(1)}print x0\n")
    ours, _ = pair.comparison.variables
    never, always, single = (replace(pair, agreements=(literal,)) for literal in (TRUE, FALSE, ours))
    assert (make_product(never).bad, make_product(always).bad) == (FALSE, TRUE)
    assert make_product(single).bad == make_product(single).logic.variables[0] ^ 1
    assert engine(Task(never, None, backend)).for_ever
    for folded, inputs in ((always, {(0,), (1,)}), (single, {(0,)})):
        with pytest.raises(Found) as found:
            engine(Task(folded, None, backend, any_output=True))
        assert found.value.inputs in inputs
        # The machines do agree, so this counterexample does not replay.
        with pytest.raises(InternalError):
            engine(Task(folded, None, backend))


@pytest.mark.parametrize(("engine", "backend"), ENGINES)
def test_no_inputs_and_no_registers(engine, backend):
    zero, one = (f"print y\ny(0) := 0\ny := {value}\n" for value in (0, 1))
    assert engine(Task(programs(zero, zero), None, backend)).for_ever
    assert difference(engine, Task(programs(zero, one), 1, backend)).output == 2
    assert not engine(Task(programs(zero, one), 0, backend)).for_ever
    assert engine(Task(programs(holding(1), holding(1)), None, backend)).for_ever


@pytest.mark.parametrize(("engine", "backend"), ENGINES)
def test_a_long_wait_on_one_input_is_no_difference(engine, backend):
    proof = engine(Task(programs(prompt(14), tardy(14, 40)), None, backend))
    assert proof.for_ever
    assert proof.patience is None or proof.patience >= 39


@pytest.mark.parametrize(("engine", "backend"), ENGINES)
@pytest.mark.parametrize("bound", [None, 1])
def test_a_partner_that_never_comes(engine, backend, bound):
    found = difference(engine, Task(programs(tardy(14, None), prompt(14)), bound, backend))
    assert (found.inputs, found.kind, found.rounds) == ((1,) * 14, "missing", (None, 1))


@pytest.mark.parametrize(("engine", "backend"), ENGINES)
def test_the_bound_covers_either_side_and_no_more(engine, backend):
    early = f"{holding(3)}print x0\nattention rounds 2\n"
    wrong = f"{holding(3)}print x1\nattention rounds 11\n"
    never = f"{holding(3)}print x0\nattention rounds 2 if !needle\n"
    for sides in ((early, wrong), (wrong, early), (never, early)):
        pair = programs(*sides)
        assert not engine(Task(pair, 1, backend)).for_ever
        assert difference(engine, Task(pair, 2, backend)).output == 1


@pytest.mark.parametrize(("engine", "backend"), ENGINES)
def test_silence_needs_no_cycle_of_the_data(engine, backend):
    once = f"{holding(1)}{counter(24)}print c23\nattention rounds 2\n"
    never = f"{holding(1)}{counter(24)}print c23\nattention rounds 2 if x0\n"
    assert engine(Task(programs(once, once), None, backend)).for_ever
    assert difference(engine, Task(programs(once, never), None, backend)).kind == "missing"


def test_pdr_proves_what_never_repeats_in_time():
    machine = f"{holding(30)}{counter(40)}y(0) := 0\ny := y ^ (c39 & needle)\nprint y\n"
    proof = property_directed_reachability(Task(programs(machine, machine), 5))
    assert proof.for_ever
    assert pickle.loads(pickle.dumps(proof)) == proof


def test_enumeration_reaches_the_last_input_of_the_last_batch():
    pair = programs(f"{holding(17)}y(0) := 0\ny := needle\nprint y\n", f"{holding(17)}y(0) := 0\ny := 0\nprint y\n")
    assert difference(enumerate_inputs, Task(pair, None)).inputs == (1,) * 17


def test_engines_decline_what_is_too_large(monkeypatch):
    assert enumerate_inputs(Task(programs(prompt(25), prompt(25)), None)) is None
    pair = programs(prompt(8), tardy(8, 30))
    assert enumerate_inputs(Task(pair, None, "z3")) is None
    monkeypatch.setitem(limits.MOST_GATES, "sat", 10)
    assert bounded_model_check(Task(pair, None)) is None
    assert property_directed_reachability(Task(pair, None)) is None


@pytest.mark.parametrize("bounds", [None, (Fraction(-1, 3), Fraction(2)), (Fraction(1, 2), Fraction(1000))])
def test_every_code_lists_the_domain(bounds):
    formats = [Ieee(2, 1), Ieee(3, 2), Ieee(4, 3, infinities=False), Radix(2, 1, 2), Radix(1, 1, 3)]
    for first in formats:
        for second in formats:
            link = Link("x", (Reading((0,), first), Reading((0,), second)), bounds)
            assert sorted(every_code(link)) == [code for code in range(1 << link.number.width) if contains(link, code)]


@pytest.mark.parametrize("backend", ["sat", "z3"])
def test_accept_rejects_each_kind_of_flaw(backend):
    task = Task(programs(prompt(2), tardy(2, 5)), None, backend)
    proof = property_directed_reachability(task)
    merges, clauses = proof.evidence.merges, proof.evidence.clauses
    product = make_product(task.pair, None, proof.patience)
    x0, clock = product.logic.variables[0], product.logic.variables[product.clocks[0]]
    flaws = [
        ("another bound", replace(proof, bound=3)),
        ("wait for ever", replace(proof, patience=None)),
        ("start state", replace(proof, evidence=Invariant(merges, (*clauses, (x0,))))),
        ("start state", replace(proof, evidence=Invariant(((x0 >> 1, FALSE), *merges), clauses))),
        ("later one", replace(proof, evidence=Invariant(((x0 >> 1, x0), *merges), clauses))),
        ("inductive and safe", replace(proof, evidence=Invariant((), ()))),
        ("inductive and safe", replace(proof, evidence=Invariant(merges, (*clauses, (clock ^ 1,))))),
    ]
    for message, flawed in flaws:
        with pytest.raises(InternalError, match=message):
            accept(task, flawed)


def test_accept_requires_the_watchdog_to_stay_quiet():
    """The invariant of a partner that never comes is inductive and never bad."""
    first, second = (f"print y\ny(0) := 0\ny := 0\nattention rounds 0 if {gives}\n" for gives in (1, 0))
    proof = property_directed_reachability(Task(programs(first, first), None))
    task = Task(programs(first, second), None)
    assert make_product(task.pair).bad == FALSE
    with pytest.raises(InternalError, match="inductive and safe"):
        accept(task, replace(proof, evidence=Invariant((), ())))
