"""A clocked circuit. Its cycle t is round t."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bitblast.aig import TRUE
from bitblast.circuit import Circuit
from verify.model.attention import Clause, Every, Rounds
from verify.model.logic import Logic


class Latch(NamedTuple):
    name: str
    next: int
    start: int | None
    """None if it is uninitialised."""


@dataclass(frozen=True, eq=False)
class Netlist(Logic):
    """Its signals are its input ports and latches, which are the registers, and then its `wires`.

    `inputs` has the input ports and, after them, the uninitialised latches. The rule of a port keeps its value, and
    only a pair in lockstep gives it a new one in each round. Two signals may have the same name.
    """

    port_count: int
    """How many registers are input ports."""
    wires: tuple[int, ...]
    """The literals of the signals that are no registers. They have their values in the round in which they are read."""
    constraints: tuple[int, ...] = ()
    """A run counts only as long as these literals have been true in every round."""
    module: str = ""
    """The name of the top module, if the file gives one."""
    clock: str | None = None
    """The port that clocks the latches, if the file names one. It is not among the signals."""
    edge: Literal["rising", "falling"] | None = None
    """Of that clock."""
    unknown_count: int = 0
    """So many of the ports, the last, stand for undefined bits (x). They pair with nothing, and may hold anything."""

    @staticmethod
    def of(
        source: str,
        logic: Circuit,
        ports: Sequence[str],
        latches: Sequence[Latch],
        outputs: Sequence[tuple[str, int]],
        constraints: Sequence[int] = (),
    ) -> Netlist:
        """The first nodes of `logic` are its variables: the input ports, then the latches."""
        start = (*[None] * len(ports), *(latch.start for latch in latches))
        return Netlist(
            source,
            names=(*ports, *(latch.name for latch in latches), *(name for name, _ in outputs)),
            logic=logic,
            rules=(*logic.variables[: len(ports)], *(latch.next for latch in latches)),
            start=start,
            inputs=tuple(register for register, value in enumerate(start) if value is None),
            outputs=tuple(range(len(start), len(start) + len(outputs))),
            attention=(Clause(Every(1) if latches else Rounds(frozenset({0})), TRUE),),
            port_count=len(ports),
            wires=tuple(literal for _, literal in outputs),
            constraints=tuple(constraints),
        )

    @property
    def latch_count(self) -> int:
        return len(self.rules) - self.port_count

    @property
    def unknowns(self) -> range:
        return range(self.port_count - self.unknown_count, self.port_count)

    def literal(self, signal: int) -> int:
        return super().literal(signal) if signal < len(self.rules) else self.wires[signal - len(self.rules)]


def unknown_names(count: int) -> list[str]:
    return [f"$undef[{index}]" for index in range(count)]
