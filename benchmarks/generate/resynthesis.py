"""Having ABC restructure a program's logic, across the boundaries of its operators."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from benchmarks.generate.gates import ZERO, Bits, Gates
from benchmarks.generate.programs import Program

SCRIPTS = {
    "dc2": "dc2; dc2",
    "resyn2": "balance; rewrite; refactor; balance; rewrite; rewrite -z; balance; refactor -z; rewrite -z; balance",
    "mapped": "dch; if -K 4; mfs; strash; dc2",
}


def resynthesise(program: Program, script: str, abc: str) -> None:
    predicates = list(program.predicates.values())
    variables, roots = [each.value for each in predicates], [each.next for each in predicates]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.blif").write_text("\n".join(_blif(program.gates, variables, roots)))
        commands = f"read_blif in.blif; strash; {SCRIPTS[script]}; write_aiger out.aig"
        said = subprocess.run([abc, "-s", "-q", commands], cwd=folder, capture_output=True, text=True, check=False)
        if not Path(folder, "out.aig").exists():
            raise RuntimeError(f"ABC wrote no circuit: {said.stdout}{said.stderr}")
        with Path(folder, "out.aig").open("rb") as file:
            roots = _read_aiger(file, program.gates, variables)
    program.update(variables, roots)


def _blif(gates: Gates, variables: Sequence[int], roots: Sequence[int]) -> Iterator[str]:
    yield ".model step"
    yield ".inputs " + " ".join(f"n{variable >> 1}" for variable in variables)
    yield ".outputs " + " ".join(f"o{index}" for index in range(len(roots)))
    yield ".names n0"
    for node, (operator, a, b) in gates.behind(roots):
        yield f".names n{a >> 1} n{b >> 1} n{node}"
        yield f"{~a & 1}{~b & 1} 1" if operator == "&" else "01 1\n10 1"
    for index, root in enumerate(roots):
        yield f".names n{root >> 1} o{index}\n{~root & 1} 1"
    yield ".end\n"


def _read_aiger(file: BinaryIO, gates: Gates, variables: Sequence[int]) -> Bits:
    """Add the gates of a combinational binary AIGER file, and return its outputs."""
    outputs, count = map(int, file.readline().split()[4:6])
    roots = [int(file.readline()) for _ in range(outputs)]
    signals = [ZERO, *variables]
    for _ in range(count):
        a = 2 * len(signals) - _read_number(file)
        b = a - _read_number(file)
        signals.append(gates.both(signals[a >> 1] ^ a & 1, signals[b >> 1] ^ b & 1))
    return [signals[root >> 1] ^ root & 1 for root in roots]


def _read_number(file: BinaryIO) -> int:
    number = shift = 0
    while (byte := file.read(1)[0]) & 0x80:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
    return number | byte << shift
