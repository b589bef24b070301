"""Verilog designs of small networks, as Yosys synthesises them: right ones are proved, and planted bugs are shown."""

import shutil

import pytest
from netlists import reads_verilog, said_by_bench

from benchmarks.hardware.designs import PIPELINED_PROTOCOL, SERIAL_PROTOCOL, Bug, pipelined, serial
from benchmarks.hardware.models import random_model
from bitblast.aig import FALSE, TRUE, code_of, constant_word
from bitblast.circuit import Circuit
from bitblast.formats import Fixed
from bitblast.operators import Kind, Operator
from verify import Verdict, equiv, parse_network
from verify.prove.claims.derivation import Derivation, Ledger
from verify.prove.claims.fanout import Fanout
from verify.prove.claims.matching import without_cycles
from verify.prove.claims.obligation import Obligation
from verify.prove.claims.rerooting import seam_nodes
from verify.prove.claims.screening import counterexamples


def compare(model, text, folder, **options):
    (folder / "design.v").write_text(text)
    network = parse_network(model.network_text(), "model")
    return equiv(network, folder / "design.v", jobs=1, timeout=120, **options)


@reads_verilog
@pytest.mark.parametrize(
    ("kind", "sizes", "design", "protocol", "latency"),
    [
        ("fixed", (3, 6, 1), serial, SERIAL_PROTOCOL, 25),
        ("fixed", (5, 2, 1), pipelined, PIPELINED_PROTOCOL, 5),
        ("float", (2, 1, 1), serial, SERIAL_PROTOCOL, 4),
    ],
)
def test_a_design_is_proved_with_its_latency(kind, sizes, design, protocol, latency, tmp_path):
    model = random_model(kind, sizes, seed=0)
    result = compare(model, design(model), tmp_path, **protocol)
    assert (result.verdict, result.latencies) == (Verdict.EQUIVALENT, (latency, latency))


@reads_verilog
@pytest.mark.parametrize("bug", Bug, ids=lambda bug: bug.name)
def test_a_planted_bug_is_refuted_and_its_bench_fails(bug, tmp_path):
    model = random_model("fixed", (3, 2, 1), seed=0)
    result = compare(model, serial(model, bug), tmp_path, testbench=tmp_path / "bench.v", **SERIAL_PROTOCOL)
    assert result.verdict is Verdict.DIFFERENT
    if not shutil.which("iverilog"):
        pytest.skip("Icarus Verilog is not installed")
    (tmp_path / "right.v").write_text(serial(model))
    assert (said_by_bench("design.v", tmp_path), said_by_bench("right.v", tmp_path)) == ("FAIL", "PASS")


def test_screening_reaches_the_end_of_a_long_sum():
    number, wide, circuit = Fixed(8, 0), Fixed(16, 0), Circuit()
    weights = [3, -2, 1, -1, -3] * 8
    inputs, total = [circuit.word(8) for _ in weights], (FALSE,) * 16
    for word, weight in zip(inputs, weights, strict=True):
        factor = constant_word(number.at_rank(weight), 8)
        term = circuit.apply(Operator(Kind.PRODUCT, (number, number), wide), word, factor)
        total = circuit.apply(Operator.of(Kind.SUM, wide), total, term)
    best = [127 if weight > 0 else -128 for weight in weights]
    highest = constant_word(sum(map(int.__mul__, best, weights, strict=True)), 16)
    (reaches,) = circuit.apply(Operator.of(Kind.AT_LEAST, wide), total, highest)
    obligation = Obligation(circuit, (), (reaches ^ TRUE,))
    assert counterexamples(obligation, 256).shape[1] == 0
    (found,) = counterexamples(obligation, 256, needles=True).T.tolist()
    assert [number.rank(code_of(found[first : first + 8])) for first in range(0, len(found), 8)] == best


def test_no_gate_is_merged_with_logic_that_reads_it():
    circuit = Circuit()
    a, b = circuit.word(2)
    read, unread = circuit.and_(a, b), circuit.and_(a, b ^ 1)
    later = circuit.and_(read, a)
    derivation = Derivation(Obligation(circuit, (), (later,)), Ledger())
    merges = [(read >> 1, later), (unread >> 1, later)]
    assert without_cycles(derivation, [a >> 1, b >> 1], merges) == merges[1:]


@reads_verilog
@pytest.mark.skipif(not shutil.which("iverilog"), reason="Icarus Verilog is not installed")
def test_a_bench_drives_an_input_that_is_fixed(tmp_path):
    (tmp_path / "model.bench").write_text("INPUT(a)\nOUTPUT(y)\ny = BUF(a)")
    design = "module top(input clk, a, flip, output reg y); always @(posedge clk) y <= flip === 1 ? !a : a; endmodule"
    (tmp_path / "design.v").write_text(design)
    options = {"clock": "clk", "latency": 1, "fix": {"flip": 1}, "testbench": tmp_path / "bench.v"}
    assert equiv(tmp_path / "model.bench", tmp_path / "design.v", jobs=1, **options).verdict is Verdict.DIFFERENT
    assert said_by_bench("design.v", tmp_path) == "FAIL"


def test_a_seam_lies_above_a_gate_that_the_sum_reads():
    circuit = Circuit()
    a, b = circuit.word(2)
    inside = circuit.or_(a, b)
    total = circuit.and_(inside, a)
    later = circuit.and_(inside, total ^ 1)
    fanout = Fanout(circuit, circuit.cone([total, later]), ())
    real, neutral = {a >> 1: 0b0011, b >> 1: 0b0101}, {a >> 1: 0b0011, b >> 1: 0b0100}
    for values in real, neutral:
        fanout.propagate(values, 0b1111)
    assert seam_nodes(fanout, real, neutral, {total >> 1}) == [later >> 1]
