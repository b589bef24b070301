"""Circuits whose inputs are free in every cycle, against a search of all their states."""

import time
from dataclasses import replace

import pytest
from tiny_circuits import circuit, random_pair, truth

from verify import equiv
from verify.api.equivalence import decide
from verify.api.pairs import load_pair
from verify.checker.judgement import judge
from verify.files.certificate import pack, unpack
from verify.prove.engines import run_engine
from verify.prove.task import Engine, Found, Task
from verify.report.verdict import verdict_json, verdict_text
from verify.solvers import new_solver
from verify.system.miter import side_by_side
from verify.system.pair import make_pair


def check_engine(seed, engine, bound):
    sides, latency = random_pair(seed)
    pair, expected = make_pair(load_pair(*sides, latency=latency)), truth(sides, latency, bound)
    try:
        proved = run_engine(engine, Task(pair, bound, wants_certificate=True))
    except Found as found:
        assert expected == "different"
        assert bound is None or min(found.run.difference.rounds) <= bound
        return expected
    assert expected != "different"
    assert not proved.for_ever or truth(sides, latency, None) != "different"
    if proved.compares:
        assert expected == "proved"
        assert judge(pair, proved.certificate).fault is None
    return expected


@pytest.mark.parametrize(("engine", "bound"), [(Engine.PDR, None), (Engine.PDR, 2), (Engine.BMC, 0), (Engine.BMC, 3)])
def test_each_engine_agrees_with_a_search_of_the_states(engine, bound):
    assert {check_engine(seed, engine, bound) for seed in range(60)} == {"proved", "different", "vacuous"}


@pytest.mark.parametrize("seed", range(100, 112))
def test_the_verdict_agrees_with_a_search_of_the_states(seed):
    sides, latency = random_pair(seed)
    expected = truth(sides, latency, None).replace("proved", "equivalent")
    assert equiv(*sides, latency=latency, jobs=1).verdict == expected


def test_the_exported_formula_is_satisfiable_just_for_a_difference():
    for seed in range(80):
        sides, latency = random_pair(seed)
        pair = make_pair(load_pair(*sides, latency=latency))
        miter = side_by_side(pair, 2)
        found = new_solver(miter.circuit, "sat").solve([*pair.constraints, miter.differs])
        assert found == (truth(sides, latency, 2) == "different")


WIRE = circuit(1, [0], lambda logic, inputs, state: (state, inputs))
FIRST_CYCLE_ONLY = circuit(
    1, [0, 0], lambda logic, inputs, state: ([1, held := logic.mux(state[0], state[1], inputs[0])], [held])
)


def test_a_circuit_that_reads_its_input_once_differs_unless_the_input_is_held():
    assert equiv(WIRE, FIRST_CYCLE_ONLY, hold_inputs=True).verdict == "equivalent"
    result = equiv(WIRE, FIRST_CYCLE_ONLY)
    first, *_, last = (each["i0"].code for each in result.counterexample.cycles)
    assert first != last
    assert len(verdict_json(result)["counterexample"]["cycles"]) == result.counterexample.output
    assert "cycle  i0" in verdict_text(result)


@pytest.mark.parametrize("engine", [Engine.INDUCTION, Engine.UNROLLING, Engine.ENUMERATION])
def test_an_engine_for_held_inputs_is_never_given_free_ones(engine):
    task = Task(make_pair(load_pair(WIRE, FIRST_CYCLE_ONLY)), None)
    assert decide(task, time.monotonic() + 60, engines=[engine, Engine.BMC])[0].verdict == "different"


def test_a_proof_for_held_inputs_is_no_certificate_for_free_ones():
    held, free = (make_pair(load_pair(WIRE, FIRST_CYCLE_ONLY, hold_inputs=hold)) for hold in (True, False))
    for engine in (Engine.INDUCTION, Engine.ENUMERATION, Engine.BMC, Engine.PDR):
        certificate = run_engine(engine, Task(held, None, wants_certificate=True)).certificate
        assert judge(held, certificate).fault is None
        assert judge(free, certificate).fault is not None


def lock(code):
    """It opens on one sequence of words."""

    def describe(logic, inputs, state):
        fits = [logic.equal(inputs, [word >> place & 1 for place in range(len(inputs))]) for word in code]
        return list(map(logic.and_, (1, *state), fits, strict=False)), [state[-1]]

    return circuit(12, [0] * len(code), describe)


@pytest.mark.parametrize("engine", [Engine.PDR, Engine.BMC])
def test_a_sequence_that_simulation_cannot_find_is_found(engine):
    code = [3001, 17, 2222, 1234, 17]
    never = circuit(12, [], lambda logic, inputs, state: ([], [0]))
    with pytest.raises(Found) as found:
        run_engine(engine, Task(make_pair(load_pair(lock(code), never)), None))
    bits = found.value.run.difference.inputs
    words = [sum(bit << i for i, bit in enumerate(bits[first : first + 12])) for first in range(0, len(bits), 12)]
    assert words[-6:-1] == code


def parity(pipelined):
    """The parity of 24 inputs, three cycles late, with the latches before or within the tree."""

    def describe(logic, inputs, state):
        following, signals = [], list(inputs)
        for stage in range(6):
            if stage % 2 if pipelined else stage < 3:
                signals, following = list(state[len(following) :][: len(signals)]), following + signals
            else:
                signals = list(map(logic.xor, signals[::2], signals[1::2], strict=False))
        return following, [logic.xor(logic.xor(*signals[:2]), signals[2])]

    return circuit(24, [0] * (21 if pipelined else 72), describe)


def test_retiming_is_proved_by_induction_over_several_cycles():
    pair = make_pair(load_pair(parity(False), parity(True)))
    document = unpack(run_engine(Engine.PDR, Task(pair, None, wants_certificate=True)).certificate)
    assert document["proof"]["depth"] > 1
    assert judge(pair, pack(document)).fault is None
    for depth in (0, 1):
        assert judge(pair, pack(document | {"proof": document["proof"] | {"depth": depth}})).fault is not None


def test_a_constraint_narrows_a_circuit_with_no_latches():
    either = circuit(2, [], lambda logic, inputs, state: ([], [logic.or_(*inputs)]))
    one = circuit(2, [], lambda logic, inputs, state: ([], [logic.xor(*inputs)], logic.and_(*inputs) ^ 1))
    assert equiv(either, one).verdict == "equivalent"
    assert equiv(either, replace(one, constraints=())).verdict == "different"
    assert equiv(either, replace(one, constraints=(2, 3))).verdict == "vacuous"
