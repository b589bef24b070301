"""A counterexample as a Verilog test bench, which prints FAIL if the design shows the failure."""

import re
from collections.abc import Iterator, Sequence

from bitblast.aig import TRUE
from bitblast.formats import Ieee
from verify.model.correspondence import Correspondence
from verify.model.protocol import Pin, Protocol
from verify.model.signals import stem
from verify.model.values import Value
from verify.report.cycles import transaction_headline
from verify.report.result import Counterexample
from verify.simulate.listener import Silence

_LONG_WAIT = 1000
_REGISTER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*|\[[0-9]+\])*")


def testbench_text(correspondence: Correspondence, example: Counterexample) -> str:
    protocol = correspondence.protocol
    assert protocol is not None
    design, bench = protocol.design, _Signals(protocol)
    clock = [f".{_escaped(protocol.clock)}(clock)"] if protocol.clock else []
    latches = [(name, value) for name, value in example.power_up.items() if _REGISTER.fullmatch(name)]
    is_answer = f"{bench.is_active(protocol.valid)} && !({bench.is_active(protocol.reset)})"
    lines = [
        f"// {transaction_headline(protocol, example)}",
        "module counterexample;",
        "  reg clock = 0;",
        f"  reg [{max(design.port_count, 1) - 1}:0] in;",
        f"  wire [{len(design.names) - len(design.rules) - 1}:0] out;",
        "  integer answers = 0;",
        f"  {_escaped(design.module or 'top')} dut (",
        ",\n".join(f"    {each}" for each in (*clock, *bench.connections())),
        "  );",
        "  task tick; begin",
        f"    if ({is_answer}) answers = answers + 1;",
        "    clock = 1; #1 clock = 0; #1;",
        "  end endtask",
        "  initial begin",
        *(
            ["`ifdef POWER_UP", *(f"    dut.{name} = {value.code};" for name, value in latches), "`endif"]
            if latches
            else []
        ),
    ]
    for number, cycle in enumerate(example.cycles, example.first_cycle):
        bits = "".join(value.bits for value in reversed(cycle.values())) or "0"
        is_last = number - example.first_cycle == len(example.cycles) - 1
        lines.append(f"    in = {len(bits)}'h{int(bits, 2):x}; #1{';' if is_last else ' tick;'}  // cycle {number}")
    lines += (f"    {line}" for line in _check(correspondence, example, bench))
    return "\n".join(
        [*lines, '    else $display("PASS: the failure does not show");', "    $finish;", "  end", "endmodule", ""]
    )


def _check(correspondence: Correspondence, example: Counterexample, bench: _Signals) -> Iterator[str]:
    protocol, message = bench.protocol, f'$display("FAIL: {transaction_headline(bench.protocol, example)}");'
    is_answer = f"{bench.is_active(protocol.valid)} && answers == {example.output - 1}" if protocol.valid else "1"
    if example.kind == "value":
        wrong = []
        for link, shown in zip(correspondence.outputs, example.outputs, strict=True):
            expected = shown.sides[1 - protocol.side]
            if shown.differs:
                wrong.append(
                    bench.differs([protocol.answer[port] for port in link.sides[protocol.side].ports], expected)
                )
        yield f"if ({is_answer} && ({' || '.join(wrong)})) {message}"
    elif example.silence == Silence.UNASKED:
        yield f"if ({is_answer}) {message}"
    elif example.silence == Silence.NEVER_READY:
        yield f"repeat ({_LONG_WAIT}) if (!({bench.is_active(protocol.ready)})) begin tick; #1; end"
        yield f"if (!({bench.is_active(protocol.ready)})) {message}"
    else:
        yield f"repeat ({_LONG_WAIT}) begin tick; #1; end"
        yield f"if (answers < {example.output}) {message}"


class _Signals:
    """The bench keeps all the design's input ports in one vector and all its outputs in another."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self._design = protocol, protocol.design

    def connections(self) -> Iterator[str]:
        design, buses = self._design, dict[str, list[int]]()
        for signal in (*range(design.unknowns.start), *range(len(design.rules), len(design.names))):
            if (name := design.names[signal]) != self.protocol.clock:
                buses.setdefault(stem(name) or name, []).append(signal)
        # Yosys lists the bits of a bus from its right end.
        return (f".{_escaped(bus)}({self._vector(signals[::-1])})" for bus, signals in buses.items())

    def is_active(self, pin: Pin | None) -> str:
        return "0" if pin is None else f"{self._vector([pin.signal])} === 1'b{pin.active}"

    def differs(self, signals: Sequence[int], expected: object) -> str:
        """Whether some signals, most significant first, fail to hold a value. Any NaN will do for a NaN."""
        if not isinstance(expected, Value):
            return "1"
        if (
            isinstance(number := expected.format, Ieee)
            and expected.code & ~number.sign_bit > number.largest + number.infinities
        ):
            return f"({self._vector(signals[1:])} > {len(signals)}'d{number.largest + number.infinities}) !== 1'b1"
        return f"{self._vector(signals)} !== {expected.width}'b{expected.bits}"

    def _vector(self, signals: Sequence[int]) -> str:
        bits = list(map(self._bit, signals))
        (name, top), (_, bottom) = bits[0], bits[-1]
        if name and bits == [(name, place) for place in range(top, bottom - 1, -1)]:
            return f"{name}[{top}:{bottom}]" if bits[1:] else f"{name}[{top}]"
        return "{" + ", ".join(f"{name}[{place}]" if name else f"1'b{place}" for name, place in bits) + "}"

    def _bit(self, signal: int) -> tuple[str, int]:
        """A vector and a place in it; or no name and a value, for an input that `--fix` has made a constant wire."""
        design = self._design
        if signal < len(design.rules):
            return "in", signal
        if design.literal(signal) <= TRUE and signal not in design.outputs:
            return "", design.literal(signal)
        return "out", signal - len(design.rules)


def _escaped(name: str) -> str:
    """An escaped identifier is the same as the plain one, and is never a keyword."""
    return "\\" + re.sub(r"[^!-~]", "_", name) + " "
