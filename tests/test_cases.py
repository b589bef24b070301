"""The example pairs, and pairs from the generator, get the verdicts that they were built to get."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from benchmarks.abc_tool import find_abc
from benchmarks.cases import EXAMPLES, Case, find_cases
from benchmarks.generate import Recipe, generate
from verify.api.equivalence import equiv
from verify.api.pairs import load_pair
from verify.simulate.replay import replay

CASES = find_cases([EXAMPLES])
TIMEOUT = 60

RECIPES = {
    "flat": Recipe("rnn", (3, 2, 1), "e5m2", style="flat", nan="ones"),
    "flat-mlp": Recipe("mlp", (4, 2, 1), "e4m3fn", "pairwise", style="flat", nan="payload"),
    "serial": Recipe("rnn", (4, 3, 2), nan="ones"),
    "serial-binary": Recipe("rnn", (3, 3, 1), "e4m3fn", counter="binary", done=True, nan="payload"),
    "serial-pairwise": Recipe("rnn", (3, 3, 1), order="pairwise", done=True),
    "serial-mlp": Recipe("mlp", (5, 4, 3, 2), "e5m2", counter="binary", done=True),
    "zero-skip": Recipe("rnn", (3, 2, 1), style="zero-skip", counter="binary"),
    "zero-skip-mlp": Recipe("mlp", (4, 3, 1), style="zero-skip"),
    "staged": Recipe("rnn", (4, 1, 1), "e3m2", style="staged", counter="binary"),
    "resynthesised": Recipe("rnn", (3, 2, 1), done=True, resynthesis="dc2"),
    "resynthesised-layers": Recipe("mlp", (5, 4, 2), style="flat", resynthesis="resyn2"),
    "bfloat16": Recipe("rnn", (2, 2, 1), "bfloat16", style="flat"),
    "float32": Recipe("mlp", (2, 1), "float32"),
    "needle": Recipe("mlp", (4, 3, 1), fault="needle"),
}


def check_verdict(case, bound):
    result = equiv(case.network, case.program, bound=bound, timeout=TIMEOUT)
    assert result.verdict in case.right_verdicts(bound), result.reason


@pytest.mark.parametrize("bound", [None, 20])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_example_gets_its_verdict(case, bound):
    check_verdict(case, bound)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_example_has_its_stated_delay_or_witness(case):
    expected = case.expected
    if expected["verdict"] == "different":
        assert case.replay_witness().output == expected["witness_differs_at_output"]
    else:
        pair = load_pair(case.network, case.program)
        codes = [link.number.round(Fraction(1)) if link.number else 1 for link in pair.inputs]
        rounds = [replay(pair, codes, bound, 10_000).last_rounds for bound in range(5)]
        assert max(-(-second // first) for first, second in filter(None, rounds) if first) == expected["delay"]


@pytest.mark.parametrize(("seed", "name"), list(enumerate(RECIPES)), ids=list(RECIPES))
def test_disguised_program_gets_its_verdict(seed, name, tmp_path):
    if RECIPES[name].resynthesis and not find_abc():
        pytest.skip("ABC is not on the PATH")
    generate(replace(RECIPES[name], scramble=True, invert=True, seed=seed)).write(tmp_path)
    check_verdict(Case(tmp_path), None)


SHARED = Path(__file__).parents[2] / "shared" / "cases"
SLOW = ("fp16-rnn", "fp16-mlp-serial", "fp32-rnn-serial", "fp8-mlp-serial")


@pytest.mark.skipif(not SHARED.is_dir(), reason="there is no folder of further cases beside the repository")
@pytest.mark.parametrize(
    "folder",
    [each for each in sorted(SHARED.glob("*")) if each.is_dir() and each.name not in SLOW],
    ids=lambda folder: folder.name,
)
def test_further_case_gets_its_verdict(folder):
    check_verdict(Case(folder), None)
