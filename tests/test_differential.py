"""Verdicts agree with brute force: those of the whole tool, and those of each segment engine on its own."""

import time
from collections import Counter
from itertools import count

import pytest
import tiny_pairs
from products import SMALL_SEEDS, bound_for, counter, holding, programs, prompt, tiny

from verify.api.equivalence import decide
from verify.checker.judgement import judge
from verify.prove.engines import run_engine
from verify.prove.segments.kernel import Segment
from verify.prove.simulation import Simulation
from verify.prove.task import Engine, Found, Task

_MOST_UNROLLED_ROUNDS = 60
_MOST_REPORTS = 400

SEEDS = {"sat": range(36), "z3": SMALL_SEEDS[:12]}


class GaveUp(Exception):
    pass


def patience():
    """A reporter that ends an engine which would otherwise go on for ever."""
    reports = count()

    def report(progress):
        if next(reports) > _MOST_REPORTS or (progress.proved_round or 0) > _MOST_UNROLLED_ROUNDS:
            raise GaveUp

    return report


def hide_differences(monkeypatch):
    """Simulation finds nearly every difference of a tiny pair, so the proofs would meet only true claims."""
    monkeypatch.setattr(Simulation, "_compare_values", lambda self: None)
    monkeypatch.setattr(Simulation, "_suspect_silence", lambda self: None)


def check_engine(engine, seed, bound, backend, certify=False):
    """What the engine says, which must be true. None if it gives up."""
    pair, wait = tiny_pairs.make_pair(seed), patience()
    truth = pair.truth(bound)

    def report(progress):
        if progress.proved_round is not None:
            assert pair.truth(progress.proved_round).verdict != "different", seed
        wait(progress)

    try:
        proved = run_engine(engine, Task(tiny(seed), bound, backend, report=report, wants_certificate=certify))
    except GaveUp:
        return None
    except Found:
        assert truth.verdict == "different", seed
        return "different"
    if proved is None:
        return None
    assert pair.truth(None if proved.for_ever else bound).verdict != "different", seed
    if proved.compares:
        assert truth.accepts("equivalent" if proved.for_ever else "bounded"), seed
        assert not certify or judge(tiny(seed), proved.certificate).fault is None, seed
    return "proved"


def check_verdict(seed, bound, backend):
    result, _ = decide(Task(tiny(seed), bound, backend), time.monotonic() + 120)
    assert tiny_pairs.make_pair(seed).truth(bound).accepts(result.verdict), (seed, bound, result.verdict)
    return str(result.verdict)


@pytest.mark.parametrize("backend", SEEDS)
@pytest.mark.parametrize("engine", [Engine.INDUCTION, Engine.UNROLLING])
def test_an_engine_alone_never_disagrees_with_brute_force(engine, backend, monkeypatch):
    hide_differences(monkeypatch)
    seeds = SEEDS[backend]
    bounds = [None if engine is Engine.INDUCTION and seed % 5 < 3 else bound_for(seed) for seed in seeds]
    cases = zip(seeds, bounds, strict=True)
    answers = Counter(check_engine(engine, *case, backend, certify=backend == "sat") for case in cases)
    assert answers[None] <= len(seeds) // 4
    assert answers["proved"] and answers["different"]


@pytest.mark.parametrize("backend", SEEDS)
def test_unrolling_with_no_bound_proves_only_what_holds_for_ever(backend, monkeypatch):
    hide_differences(monkeypatch)
    assert {check_engine(Engine.UNROLLING, seed, None, backend) for seed in SMALL_SEEDS} >= {"proved", "different"}


@pytest.mark.parametrize(("backend", "seeds"), [("sat", range(36, 60)), ("z3", SMALL_SEEDS[12:])])
def test_the_verdict_is_that_of_brute_force(backend, seeds):
    verdicts = {check_verdict(seed, bound_for(seed) if seed % 5 < 2 else None, backend) for seed in seeds}
    assert verdicts >= {"equivalent", "different"}


@pytest.mark.parametrize("engine", [Engine.INDUCTION, Engine.UNROLLING])
def test_a_bounded_proof_does_not_wait_for_an_output_far_past_the_bound(engine):
    pair = programs(*[prompt(1) + f"attention rounds {10**15}"] * 2)
    proved = run_engine(engine, Task(pair, 20, wants_certificate=True))
    assert (proved.for_ever, proved.compares) == (False, True)
    assert judge(pair, proved.certificate).fault is None


@pytest.mark.parametrize(("seed", "bound"), [(124, 5), (149, 0), (317, None)])
def test_control_that_could_output_but_never_does_is_not_followed_for_ever(seed, bound, monkeypatch):
    hide_differences(monkeypatch)
    force, moves = Segment.force, count()

    def counted_force(*arguments):
        assert next(moves) < 5000
        force(*arguments)

    monkeypatch.setattr(Segment, "force", counted_force)
    check_engine(Engine.INDUCTION, seed, bound, "sat", certify=True)


@pytest.mark.parametrize(("seed", "bound"), [(330, 3), (714, 9)])
def test_an_operand_may_be_merged_into_a_cell_that_matching_made(seed, bound, monkeypatch):
    hide_differences(monkeypatch)
    assert check_engine(Engine.UNROLLING, seed, bound, "sat", certify=True)


def test_a_last_output_at_the_bound_is_still_proved_for_ever():
    assert run_engine(Engine.UNROLLING, Task(programs(prompt(1), prompt(1)), 1)).for_ever


def test_simulation_does_not_wait_for_inputs_that_never_output():
    pair = programs(*[f"{holding(1)}{counter(3)}print x0\nattention when z\nz(0) := 0\nz := x0 & c0 & c1 & c2"] * 2)
    simulation = Simulation(Task(pair, None), seed=0)
    simulation.extend(4, 1 << 24)
    for run in simulation.runs:
        assert run.round == 33
        assert (run.silent == (simulation.inputs[0] == 0)).all()
