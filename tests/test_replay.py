"""Replay against brute force, and on runs too long for brute force."""

import json
import pickle
from itertools import product
from random import Random

import oracle
import pytest
from tiny_pairs import make_pair

from bitblast.operators import width_of
from verify.files import parse_network, parse_program
from verify.files.numerals import format_real
from verify.model.domain import contains
from verify.model.network import Network
from verify.model.pairing import pair_ports
from verify.simulate.replay import Replay, Silence, machine_inputs, replay


def oracle_values(machine, codes):
    if not isinstance(machine, Network):
        return tuple(codes)
    return tuple(
        format_real(value) if isinstance(value, float) else value for value in map(machine.numbers.decode, codes)
    )


@pytest.mark.parametrize("seed", range(72))
def test_replay_agrees_with_brute_force(seed):
    pair, random = make_pair(seed), Random(seed)
    correspondence = pair.correspondence()
    domains = [[c for c in range(1 << width_of(link.number)) if contains(link, c)] for link in correspondence.inputs]
    inputs = {
        codes: tuple(map(oracle_values, correspondence.machines, machine_inputs(correspondence, codes), strict=True))
        for codes in product(*domains)
    }
    assert set(inputs.values()) == set(pair.meaning.cases)
    for codes in random.sample(list(inputs), min(len(inputs), 12)):
        runs, mismatch = pair.meaning.cases[inputs[codes]]
        for bound, cap in (None, None), (random.randrange(9), None), (random.choice([None, 5]), random.randrange(12)):
            result = replay(correspondence, codes, bound, cap)
            if result.compared:
                assert result.last_rounds == tuple(run.output(result.compared).round for run in runs)
                assert cap is None or max(result.last_rounds) <= cap
            if not result.conclusive:
                assert cap is not None and result.difference is None
            elif mismatch and mismatch.within(bound):
                check_difference(correspondence, result, runs, mismatch)
                assert result.difference.inputs == codes
            else:
                assert result.difference is None


def check_difference(correspondence, result, runs, mismatch):
    difference = result.difference
    assert (difference.output, difference.rounds) == mismatch
    assert result.compared == mismatch.output - 1
    missing = None in mismatch.rounds
    assert difference.kind == ("missing" if missing else "value")
    assert (difference.silence is not None, not difference.links) == (missing, missing)
    for machine, codes, run in zip(correspondence.machines, difference.codes, runs, strict=True):
        output = run.output(difference.output)
        assert (codes and oracle_values(machine, codes)) == (output and output.values)
    assert pickle.loads(pickle.dumps(result)) == result


def test_the_tiny_pairs_are_varied():
    pairs = [make_pair(seed) for seed in range(72)]
    truths = [pair.truth(None).verdict for pair in pairs]
    assert truths.count("equivalent") > 20 and truths.count("different") > 20
    assert oracle.Truth("bounded", for_all_rounds=False) in {pair.truth(3) for pair in pairs}
    assert len({pair.correspondence().row for pair in pairs}) == 4
    mismatches = [case.mismatch for pair in pairs for case in pair.meaning.cases.values() if case.mismatch]
    assert {mismatch.rounds.index(None) for mismatch in mismatches if None in mismatch.rounds} == {0, 1}


def programs(*bodies):
    """Programs that hold and print their one input."""
    return pair_ports(*(parse_program(f"input a\nprint a\na := a\n{body}", "test.bnl") for body in bodies))


def counter(width):
    lines = ["let carry0 := 1"]
    for i in range(width):
        lines += f"c{i}(0) := 0", f"c{i} := c{i} ^ carry{i}", f"let carry{i + 1} := carry{i} & c{i}"
    return "\n".join(lines) + "\n"


def done_when(formula):
    return f"attention when done\ndone(0) := 0\ndone := {formula}\n"


@pytest.mark.parametrize(
    ("silent", "reason"),
    [
        (counter(60) + "attention rounds 5 if a", Silence.SCHEDULE_OVER),
        (counter(60) + done_when("c0 & c1 & was") + "was(0) := 0\nwas := c0", Silence.STATE_REPEATS),
        (counter(60) + done_when("carry60 & a"), Silence.INVARIANT),
    ],
    ids=["schedule", "cycle", "invariant"],
)
def test_silence_is_proved_while_a_long_counter_runs(silent, reason):
    difference = replay(programs("attention rounds 3", silent), [0], None, None).difference
    assert (difference.kind, difference.rounds, difference.silence) == ("missing", (3, None), reason)


def test_a_partner_that_may_still_come_is_not_missing():
    pair = programs("attention rounds 3", counter(60) + done_when("carry60 & a"))
    assert replay(pair, [1], 3, 1000) == Replay(None, 0, None, conclusive=False)


def test_a_network_is_proved_silent_by_the_values_that_its_nodes_can_take():
    def network(attention):
        nodes = [
            {"name": "x", "input": True},
            {"name": "clock", "bias": 1},
            {"name": "tick", "bias": 1},
            {"name": "done", "bias": -1},
        ]
        weights = [("x", "x", 1), ("clock", "clock", 1), ("tick", "tick", -1), ("x", "done", 1), ("tick", "done", 1)]
        edges = [{"from": source, "to": target, "weight": weight} for source, target, weight in weights]
        document = {"numbers": "float64", "nodes": nodes, "edges": edges, "outputs": ["x"], "attention": [attention]}
        return parse_network(json.dumps(document), "test.json")

    pair = pair_ports(network({"rounds": [0]}), network({"node": "done", "threshold": 1}), binary=True)
    assert replay(pair, [0], 0, 0).difference.silence == Silence.INVARIANT
    assert replay(pair, [1], 0, 0) == Replay(None, 0, None, conclusive=False)
    assert replay(pair, [1], 0, None) == Replay(None, 1, (0, 2), conclusive=True)


@pytest.mark.parametrize("attention", ["rounds {}", "every 7 from {}"])
@pytest.mark.parametrize("late", [10**15, 10**15 + 1, 10**15 + 2])
def test_a_far_scheduled_round_is_reached_by_skipping_cycles(attention, late):
    ring = "input a\nprint x\na := a\nx(0) := 1\ny(0) := 0\nz(0) := 0\nx := z\ny := x\nz := y\nattention "
    pair = pair_ports(*(parse_program(ring + clause, "test.bnl") for clause in ("rounds 0", attention.format(late))))
    assert replay(pair, [0], 0, 10**6) == Replay(None, 0, None, conclusive=False)
    result = replay(pair, [0], 0, None)
    assert (result.last_rounds if late % 3 == 0 else result.difference.rounds) == (0, late)


def test_a_repeated_state_does_not_end_the_replay_before_the_schedule_repeats():
    pair = programs("attention every 1", f"attention rounds {' '.join(map(str, range(40)))}")
    assert replay(pair, [0], 39, None) == Replay(None, 40, (39, 39), conclusive=True)
    assert replay(pair, [0], 40, None).difference.rounds == (40, None)


def test_the_bound_counts_either_sides_rounds():
    pair = programs("attention every 50 from 50", "attention every 1 from 1\n" + counter(60))
    assert replay(pair, [0], 0, None) == Replay(None, 0, None, conclusive=True)
    assert replay(pair, [0], 2, 99) == Replay(None, 1, (50, 1), conclusive=False)


def test_an_input_outside_the_domain_is_refused():
    with pytest.raises(ValueError, match="outside the domain of the input a"):
        replay(programs("", ""), [2], None, None)
