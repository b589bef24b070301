"""The benchmarks' own parts: a mistake in one would misreport the product."""

import shutil
import sys
import time
from contextlib import suppress
from itertools import product
from random import Random

import psutil
import pytest

from benchmarks.cases import EXAMPLES, Case
from benchmarks.generate import Recipe, generate
from benchmarks.measurements import Measurement
from benchmarks.mutants.attack import Attack
from benchmarks.mutants.mutation import Mutator
from benchmarks.peers.comparison import closest_match, report
from benchmarks.peers.cut import cut
from benchmarks.peers.results import Results
from benchmarks.peers.tools import BOUND, OURS, PEERS, PUSH_BUTTON, measure_peers
from benchmarks.processes import run
from benchmarks.samples import sample
from verify.api.pairs import load_pair
from verify.files import load
from verify.simulate.replay import replay

RNN = Case(EXAMPLES / "fp8-rnn")
PEER = {peer.name: peer for peer in PEERS}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="processes are measured through /proc")


@pytest.mark.parametrize(
    ("numbers", "nan"),
    list(
        zip(
            ("e4m3", "e5m2", "e4m3fn", "float16", "bfloat16", "float32"),
            ("canonical", "ones", "payload") * 2,
            strict=True,
        )
    ),
)
def test_generated_arithmetic_matches_the_exact_simulator(numbers, nan, tmp_path):
    pair = load_pair(*generate(Recipe("mlp", (4, 1, 1), numbers, "pairwise", nan=nan)).write(tmp_path))
    random = Random(numbers)
    for wildness, _ in product((0, 0.4), range(4)):
        replayed = replay(pair, [sample(link.number, random, wildness) for link in pair.inputs], None, 100)
        assert (replayed.difference, replayed.compared) == (None, 1)


def test_impossible_recipe_names_the_rule():
    with pytest.raises(ValueError, match="needs a done flag"):
        Recipe("rnn", (1, 1, 1), fault="silent")


@linux_only
def test_time_out_kills_workers_in_other_process_groups():
    script = "import os, time\nif not os.fork(): os.setpgid(0, 0); print(os.getpid(), flush=True)\ntime.sleep(60)"
    done = run([sys.executable, "-S", "-c", script], limit=1)
    assert done.ending == "time-out"
    deadline = time.monotonic() + 10
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(int(done.output)).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@linux_only
@pytest.mark.parametrize("peer", ["cadical", "z3"])
def test_solver_peer_tells_right_from_wrong(peer, tmp_path):
    shutil.copytree(EXAMPLES / "xor", tmp_path, dirs_exist_ok=True)
    case = Case(tmp_path)
    assert [each.answer for _, each in measure_peers(case, [PEER[peer]], 60, None)] == ["bounded"]
    case.program.write_text(case.program.read_text().replace("!(a & b)", "!(a | b)"))
    assert [each.answer for _, each in measure_peers(case, [PEER[peer]], 60, None)] == ["different"]


def test_step_is_cut_only_where_the_schedule_is_fixed():
    assert len(cut(RNN)) == 2
    assert cut(Case(EXAMPLES / "fp8-zero-skip")) is None


def test_peers_are_matched_with_our_run_of_the_same_bound(tmp_path):
    file = tmp_path / "results.json"
    for tool, answer, seconds in (
        (OURS[None], "equivalent", 2),
        (OURS[BOUND], "equivalent", 4),
        (PEER["dprove"], "time-out", 60.1),
        (PEER["pdr"], "different", 0.1),
        (PEER["bitwuzla"], "n/a", 0.1),
    ):
        Results(file).add(RNN, tool, Measurement(answer, seconds, 50, 60))
    results = Results(file)
    assert closest_match(results, RNN, PUSH_BUTTON).speed_up == 30
    assert results.lacks(RNN, PEER["dprove"], 600)
    assert not results.lacks(RNN, PEER["dprove"], 60) and not results.lacks(RNN, OURS[None], 600)
    results.add(RNN, PEER["z3"], Measurement("bounded", 3, 50, 60))
    assert "| fp8-rnn | z3 | **0.75×** |" in report(results, [RNN])


def test_mutant_is_a_program_with_one_line_changed(tmp_path):
    text, random = RNN.program.read_text(), Random(0)
    mutator = Mutator(text)
    for _ in range(5):
        mutant = mutator.mutant(random).text
        assert sum(a != b for a, b in zip(text.splitlines(), mutant.splitlines(), strict=True)) == 1
        (tmp_path / "mutant.bnl").write_text(mutant)
        load(tmp_path / "mutant.bnl")


def test_attack_sees_values_and_silence_but_not_spelling_or_timing(tmp_path):
    attack = Attack(RNN, runs=64, effort=0, seed=0)
    text, mutant = RNN.program.read_text(), tmp_path / "mutant.bnl"
    for old, new, objection in (
        ("\nr6[0] := ", "\nr6[0] := 1 | ", "in place of"),
        ("\ndone := ", "\ndone := 0 & ", "no partner"),
    ):
        mutant.write_text(text.replace(old, new))
        assert objection in attack.by_simulation(mutant)
        assert attack.by_simulation(mutant, outputs=1) is None
    mutant.write_text(generate(Recipe("rnn", (3, 3, 1), style="zero-skip", nan="ones")).program)
    assert attack.by_simulation(mutant) is None
