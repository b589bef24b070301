"""What is timed: each feature as a command, and as a call of its Python function."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import verify
from benchmarks.speed.inputs import MAKERS

Call = Callable[[], object]


class Job(NamedTuple):
    part: str
    label: str
    command: str
    """Run in the folder of the inputs."""
    prepare: Callable[[], Call]
    """Gives the call to time, after any work that is not the function's own."""
    exit_code: int = 0

    @property
    def files(self) -> list[str]:
        """The last gives the size of the job."""
        return [word for word in self.command.split() if word in MAKERS]


def _read(label: str, file: str) -> Job:
    return Job("read", f"read {label}", f"show {file}", lambda: partial(verify.load, file))


def _convert(label: str, file: str, output: str, part: str = "write") -> Job:
    return Job(part, label, f"convert {file} -o {output}", lambda: partial(verify.convert, verify.load(file), output))


def _compile(label: str, file: str, output: str, flat: bool = False) -> Job:
    command = f"compile {file} -o {output}" + " --flat" * flat
    return Job("compile", f"compile {label}", command, lambda: partial(verify.compile, file, output, flat=flat))


def _export(form: Literal["dimacs", "smt2", "aiger"]) -> Job:
    def prepare() -> Call:
        return partial(verify.export, "net.json", "prog.bnl", "out", format=form, bound=2)

    return Job("export", f"export {form}", f"export net.json prog.bnl --format {form} --bound 2 -o out", prepare)


def _equiv(label: str, first: str, second: str, exit_code: int = 0) -> Job:
    command = f"equiv {first} {second} --jobs 1 --explain 0"
    return Job("equiv", f"equiv, {label}", command, lambda: partial(verify.equiv, first, second, jobs=1), exit_code)


def _report(label: str, options: str, call: Callable[[verify.Result], object]) -> Job:
    def prepare() -> Call:
        return partial(call, verify.equiv("wrong.json", "prog.bnl", jobs=1))

    return Job("reports", label, f"equiv wrong.json prog.bnl --jobs 1 {options}", prepare, exit_code=1)


JOBS = (
    _read(".json", "dense.json"),
    _read(".onnx", "dense.onnx"),
    _read(".bnl", "flat.bnl"),
    _read(".bnet", "genes.bnet"),
    _read(".aig", "circuit.aig"),
    _read(".aag", "circuit.aag"),
    _read(".blif", "circuit.blif"),
    _read(".bench", "circuit.bench"),
    _read(".v", "module.v"),
    _convert("write .json", "dense.json", "out.json"),
    _convert("write .bnl", "flat.bnl", "out.bnl"),
    _convert("write .bnet", "genes.bnet", "out.bnet"),
    _convert("write .aig", "circuit.aig", "out.aig"),
    _convert("write .aag", "circuit.aig", "out.aag"),
    _convert("write .v", "circuit.aig", "out.v"),
    _convert("convert a network to a circuit", "net.json", "out.aig", "convert"),
    Job(
        "run",
        "run a network",
        "run wide.json --input 0.3 -1.2 --rounds 3",
        lambda: partial(verify.run, "wide.json", ["0.3", "-1.2"], 3),
    ),
    Job(
        "run",
        "run a program",
        "run rules.bnl --input 0x1234abcd --rounds 200",
        lambda: partial(verify.run, "rules.bnl", "0x1234abcd", 200),
    ),
    Job(
        "run",
        "run a network on a table",
        "run rnn.json --csv rows.csv --rounds 3",
        lambda: partial(verify.run_many, "rnn.json", "rows.csv", 3),
    ),
    Job(
        "run",
        "run a program on a table",
        "run rnn.bnl --numbers float16 --csv rows.csv --rounds 250",
        lambda: partial(verify.run_many, "rnn.bnl", "rows.csv", 250, numbers="float16"),
    ),
    _compile("to a strict program", "net.json", "out.bnl"),
    _compile("to a flat program", "net.json", "out.bnl", flat=True),
    _compile("to a network", "rules.bnl", "out.json"),
    _export("dimacs"),
    _export("smt2"),
    _export("aiger"),
    _equiv("serial program", "net.json", "prog.bnl"),
    _equiv("compiled network", "few.bnl", "relu.json"),
    _equiv("one wrong weight", "wrong.json", "prog.bnl", exit_code=1),
    Job(
        "delay",
        "delay",
        "delay net.json prog.bnl --jobs 1",
        lambda: partial(verify.least_delay, "net.json", "prog.bnl", jobs=1),
    ),
    Job(
        "check",
        "check",
        "check net.json prog.bnl proof.cert --jobs 1",
        lambda: partial(verify.check, "net.json", "prog.bnl", "proof.cert", jobs=1),
    ),
    _report("explain", "--explain 10", lambda result: verify.explain(result, 10)),
    _report("HTML report", "--explain 0 --report out.html", lambda result: verify.write_report(result, "out.html")),
    _report("VCD", "--explain 0 --vcd out.vcd", lambda result: verify.write_vcd(result, "out.vcd")),
    Job(
        "suite",
        "suite",
        "suite cases --jobs 1 --no-cache",
        lambda: partial(verify.run_suite, "cases", jobs=1, cache=None),
    ),
    Job(
        "nary",
        "n-ary training",
        "nary train facts.csv --targets y -o out.json",
        lambda: partial(verify.nary.train, "facts.csv", ["y"], output="out.json"),
    ),
)
