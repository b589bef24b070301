"""Exported files, read back by other software, against brute force."""

import json
import re
from itertools import count, product

import pytest
import tiny_pairs
import z3
from products import SMALL_SEEDS, bound_for, holding, is_different, prompt, tardy, tiny
from pysat.formula import CNF
from pysat.solvers import Minisat22

from verify.api.exporting import export
from verify.cli import main
from verify.errors import InputError
from verify.simulate.replay import replay


def solve_dimacs(text):
    """None, or the set of true variables by name."""
    with Minisat22(bootstrap_with=CNF(from_string=text).clauses) as solver:
        return {str(term) for term in solver.get_model() if term > 0} if solver.solve() else None


def solve_smt2(text):
    solver = z3.Then("simplify", "fpa2bv", "simplify", "bit-blast", "sat").solver()
    solver.from_string(text)
    if (answer := solver.check()) == z3.unsat:
        return None
    assert answer == z3.sat
    model = solver.model()
    return {unknown.name() for unknown in model if z3.is_true(model[unknown])}


SOLVERS = {"dimacs": solve_dimacs, "smt2": solve_smt2}


def codes_in(text, true):
    """The input that the file's comments say these variables stand for."""
    words = re.findall(r'^(?:[c;] )?input ".*" .*: (.*)$', text, re.MULTILINE)
    return [int("".join(str(int(bit in true)) for bit in word.split()), 2) for word in words]


def is_counterexample(text, true):
    flag = re.search(r"variable (\w+) true", text)
    return flag is None or flag[1] in true


class Aiger:
    """A binary AIGER file, run on all inputs at once: lane k has bit i of k as input i."""

    def __init__(self, data):
        header, data = data.split(b"\n", 1)
        kind, *counts = header.split()
        top, self.inputs, latches, outputs, gates, bads = map(int, counts)
        assert (kind, outputs, bads, top) == (b"aig", 0, 1, self.inputs + latches + gates)
        *lines, bad, data = data.split(b"\n", latches + 1)
        self.next, self.bad, self.gates = [int(line.split()[0]) for line in lines], int(bad), []
        assert all(line.split()[1] == b"0" for line in lines)
        stream = iter(data)
        for node in range(top - gates + 1, top + 1):
            first = 2 * node - self._number(stream)
            self.gates.append((first, first - self._number(stream)))
        self.comment = bytes(stream).decode()
        assert self.comment.startswith("c\n")

    @staticmethod
    def _number(stream):
        number = 0
        for shift in count(0, 7):
            byte = next(stream)
            number |= (byte & 127) << shift
            if byte < 128:
                break
        return number

    def failing_inputs(self, frames):
        """Each as its true inputs. Later frames get other inputs, which must not matter."""
        lanes = range(1 << self.inputs)
        everywhere, failed, state = (1 << len(lanes)) - 1, 0, [0] * len(self.next)
        inputs = [sum((lane >> place & 1) << lane for lane in lanes) for place in range(self.inputs)]
        for _ in range(frames):
            values = [each for value in (0, *inputs, *state) for each in (value, value ^ everywhere)]
            for first, second in self.gates:
                values += (both := values[first] & values[second]), both ^ everywhere
            failed |= values[self.bad]
            state, inputs = [values[literal] for literal in self.next], [~each & everywhere for each in inputs[::-1]]
        return [{f"i{i}" for i in range(self.inputs) if lane >> i & 1} for lane in lanes if failed >> lane & 1]


def export_tiny(seed, path, **arguments):
    pair = tiny_pairs.make_pair(seed)
    return export(*pair.machines(), path, **arguments, **pair.options)


@pytest.mark.parametrize(("syntax", "how_many"), [("dimacs", None), ("smt2", 8)])
def test_bounded_formulas(syntax, how_many, tmp_path):
    path, seen = tmp_path / "formula", set()
    for seed in SMALL_SEEDS[:how_many]:
        bound = bound_for(seed)
        verdict = tiny_pairs.make_pair(seed).truth(bound).verdict
        try:
            export_tiny(seed, path, format=syntax, bound=bound, steps=60)
        except InputError as error:
            assert verdict == "vacuous" and "compare" in str(error), seed
            continue
        true = SOLVERS[syntax](text := path.read_text())
        assert (true is not None) == (verdict == "different"), seed
        if true is not None:
            found = replay(tiny(seed).correspondence, codes_in(text, true), bound, None).difference
            assert found and (is_counterexample(text, true) or found.kind == "missing"), seed
        seen.add(("steps" in text, true is None))
    assert seen == set(product([False, True], repeat=2))


@pytest.mark.parametrize("bounded", [False, True])
def test_aiger_fails_on_exactly_the_counterexamples(bounded, tmp_path):
    path, seen = tmp_path / "product.aig", set()
    for seed in SMALL_SEEDS:
        bound = bound_for(seed) if bounded else None
        export_tiny(seed, path, format="aiger", bound=bound, patience=40)
        aiger = Aiger(path.read_bytes())
        failing = aiger.failing_inputs(150)
        assert bool(failing) == is_different(seed, bound), seed
        for true in failing[:4]:
            assert replay(tiny(seed).correspondence, codes_in(aiger.comment, true), bound, None).difference, seed
        seen.add(bool(failing))
    assert seen == {False, True}


@pytest.fixture
def run(tmp_path, capsys):
    """Runs the command on two programs. Gives its exit code, its message and the file."""

    def run(first, second, options):
        paths = [tmp_path / name for name in ("a.bnl", "b.bnl", "out")]
        paths[0].write_text(first, encoding="utf-8")
        paths[1].write_text(second, encoding="utf-8")
        paths[2].unlink(missing_ok=True)
        code = main(["export", str(paths[0]), str(paths[1]), "-o", str(paths[2]), *options.split()])
        return code, capsys.readouterr().err, paths[2].read_bytes() if paths[2].exists() else None

    return run


def test_the_watchdog_counts_rounds_exactly(run):
    def failing(second, options):
        code, message, data = run(prompt(2), second, f"--format aiger {options}")
        assert code == 0 and ("Silence is not covered" in message) == (not options)
        return Aiger(data).failing_inputs(30)

    assert failing(tardy(2, 8), "--patience 7") == failing(tardy(2, None), "") == []
    assert failing(tardy(2, 8), "--patience 6") == failing(tardy(2, None), "--patience 20") == [{"i0", "i1"}]


@pytest.mark.parametrize("syntax", SOLVERS)
def test_a_short_unrolling_is_satisfiable_and_says_why(syntax, run):
    def solved(steps):
        text = run(prompt(2), tardy(2, 8), f"--format {syntax} --bound 1 --steps {steps}")[2].decode()
        return text, SOLVERS[syntax](text)

    text, true = solved(8)
    assert codes_in(text, true) == [1, 1] and not is_counterexample(text, true)
    assert solved(9)[1] is None


def test_fixed_schedules_run_the_slower_side_to_its_partner(run):
    fast, slow = (f"{holding(2)}print x0\nattention every {period}\n" for period in (1, 50))
    _, message, data = run(fast, slow, "--format dimacs --bound 20")
    assert "compares 21 outputs" in message and solve_dimacs(data.decode()) is None
    _, message, data = run(fast, prompt(2), "--format dimacs --bound 20")
    assert "only one side gives output 2" in message and solve_dimacs(data.decode()) is not None


@pytest.mark.parametrize("syntax", SOLVERS)
def test_names_stay_inside_their_comment(syntax, run):
    name = json.dumps("é\n(assert false)\r\n0")
    first, second = (f"input {name}\nprint {name}\n{name} := {value}\n" for value in (name, 0))
    text = run(first, second, f"--format {syntax} --bound 1")[2].decode("ascii")
    assert codes_in(text, SOLVERS[syntax](text)) == [1]


@pytest.mark.parametrize(
    ("second", "options", "cause"),
    [
        (prompt(2), "--format dimacs", "needs --bound"),
        (prompt(2), "--format smt2 --bound 0", "would compare nothing"),
        (prompt(2), "--format smt2 --bound -1", "--bound must be from 0"),
        (prompt(2), "--format dimacs --bound 1 --patience 3", "--patience is for aiger"),
        (prompt(2), "--format aiger --steps 3", "--steps is for dimacs"),
        (tardy(2, 8), "--format dimacs --bound 5", "--steps how far to unroll the two sides together: at least 6"),
        (tardy(2, 8), "--format dimacs --bound 5 --steps 5", "at least 6"),
        (f"{holding(2)}print x0\nattention rounds {10**15}\n", "--format dimacs --bound 1", "past the limit"),
    ],
)
def test_refusals(second, options, cause, run, monkeypatch):
    monkeypatch.setattr("verify.system.miter.MOST_ROUNDS", 100)
    code, message, data = run(prompt(2), second, options)
    assert (code, data) == (2, None) and cause in message


@pytest.mark.parametrize("limit", ["MOST_GATES", "MOST_UNROLLED_GATES"])
def test_too_many_gates_are_refused(limit, run, monkeypatch):
    monkeypatch.setattr(f"verify.system.miter.{limit}", 3)
    code, message, data = run(prompt(4), tardy(4, 8), "--format dimacs --bound 1 --steps 4")
    assert (code, data) == (2, None) and "past the limit of 3 gates" in message


def test_a_machine_is_not_overwritten(tmp_path):
    path = tmp_path / "a.bnl"
    path.write_text(prompt(1))
    with pytest.raises(InputError, match="replace one of the two machines"):
        export(path, path, path, format="aiger")
    assert path.read_text() == prompt(1)
