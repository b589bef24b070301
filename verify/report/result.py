"""The result of comparing two machines, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

from bitblast.formats import Format
from bitblast.operators import width_of
from verify.delay.free import Delays, free_delays
from verify.diagnose.findings import Diagnosis
from verify.model.correspondence import Correspondence, Reading
from verify.model.network import Network
from verify.model.values import Value
from verify.prove.segments.timing import CutGraph
from verify.prove.task import OutputCount
from verify.simulate.ports import read
from verify.simulate.replay import Difference


class Verdict(StrEnum):
    EQUIVALENT = "equivalent"
    BOUNDED = "bounded"
    DIFFERENT = "different"
    UNKNOWN = "unknown"
    VACUOUS = "vacuous"


Shown = Value | str | None
"""None for a missing output. Text is the bits of a number, with ? for each node that holds neither 0 nor 1."""


class ShownOutput(NamedTuple):
    name: str
    sides: tuple[Shown, ...]
    differs: bool


@dataclass(frozen=True)
class Counterexample:
    """An input on which the exact simulator shows the two sides to differ."""

    inputs: dict[str, Value]
    output: int
    """The number of the first output that differs, from 1."""
    kind: Literal["value", "missing"]
    rounds: tuple[int | None, int | None]
    outputs: tuple[ShownOutput, ...]
    silence: str | None
    """Why a missing output never comes."""
    cycles: tuple[dict[str, Value], ...] = ()
    """If inputs arrive in every cycle, what the ports are given. In lockstep, `inputs` has cycle 0 and the latches."""
    first_cycle: int = 0
    """Negative if the cycles begin with a reset."""
    power_up: dict[str, Value] = field(default_factory=dict)
    """Under a protocol, the uninitialised latches. `inputs` is then the request that fails, and `rounds` has the cycles
    of its last word and of its answer."""

    @staticmethod
    def of(correspondence: Correspondence, difference: Difference) -> Counterexample:
        links, protocol = correspondence.inputs, correspondence.protocol
        inputs, *later = (
            {link.name: _value(link.number, code) for link, code in zip(links, codes, strict=True)}
            for codes in correspondence.by_round(difference.inputs[: len(links) if protocol else None])
        )
        ports = [links[link].name for link in correspondence.streams]
        cycles = tuple({name: each[name] for name in ports} for each in (inputs, *later) if ports)
        outputs = tuple(
            ShownOutput(
                link.name,
                tuple(_shown(correspondence, index, side, ports) for side, ports in enumerate(difference.codes)),
                index in difference.links,
            )
            for index, link in enumerate(correspondence.outputs)
        )
        silence = difference.silence and difference.silence.value
        example = Counterexample(
            inputs, difference.output, difference.kind, difference.rounds, outputs, silence, cycles
        )
        if protocol is None:
            return example
        design, (latches, *codes) = protocol.design, difference.inputs[len(links) :]
        return replace(
            example,
            cycles=tuple(_bits(design.names[: design.port_count], code) for code in codes),
            first_cycle=-protocol.reset_cycles,
            power_up=_bits([design.names[latch] for latch in protocol.uninitialised], latches),
        )


def _bits(names: Sequence[str], code: int) -> dict[str, Value]:
    return {name: _value(None, code >> place & 1) for place, name in enumerate(names)}


def _value(number: Format | None, code: int) -> Value:
    return Value(code, width_of(number), number)


def _shown(correspondence: Correspondence, output: int, side: int, ports: tuple[int, ...] | None) -> Shown:
    if ports is None:
        return None
    machine, reading = correspondence.machines[side], correspondence.outputs[output].sides[side]
    if (code := read(machine, reading, ports)) is not None:
        return _value(reading.number, code)
    # Some node that should hold a bit holds another number.
    assert isinstance(machine, Network)
    if reading.number is None:
        return _value(machine.output_format, ports[reading.ports[0]])
    bits = (read(machine, Reading((port,), None), ports) for port in reading.ports)
    return "".join("?" if bit is None else str(bit) for bit in bits)


@dataclass(frozen=True, eq=False)
class Result:
    verdict: Verdict
    bound: int | None
    correspondence: Correspondence = field(repr=False)
    seconds: float
    method: str | None = None
    """How a proof was made."""
    outputs: OutputCount | None = None
    """For `bounded`: how many outputs the bound covers."""
    counterexample: Counterexample | None = None
    reason: str | None = None
    """For `unknown`, the limit that ran out; for `vacuous`, why nothing was compared."""
    proved_round: int | None = None
    """For `unknown`: the largest bound whose claim is proved."""
    latencies: tuple[int, int] | None = None
    """Under a protocol, if known: the fewest and most cycles from a request's last word to its answer."""
    cut_graph: CutGraph | None = field(default=None, repr=False)
    """The lengths of the segments, if the proof has any."""
    diagnosis: Diagnosis | None = None
    """For `different`, after `explain`: where and why."""

    @cached_property
    def delays(self) -> Delays | None:
        """For `equivalent`: the exact delay and its reverse, if the schedules or the proof give them with no search."""
        is_timed = self.verdict is Verdict.EQUIVALENT and self.correspondence.protocol is None
        return free_delays(self.correspondence, self.cut_graph) if is_timed else None

    def __bool__(self) -> bool:
        """Whether the claim is proved, so that `assert equiv(a, b)` means what it seems to."""
        return self.verdict in (Verdict.EQUIVALENT, Verdict.BOUNDED)
