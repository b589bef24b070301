"""Machines whose logic settles over many rounds, while a few registers hold the state and then load it all at once.

Each stage of such logic glitches whenever an earlier one changes, so unrolling it costs size × rounds. If the stages
are forgotten at each load, every one of them changes just once: from unknown to its settled value.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from bitblast.aig import FALSE, TRUE
from verify.prove.segments.kernel import Branch, Segment
from verify.system.frame import UNKNOWN, Wiring
from verify.system.transition import System

_HOLDING_LEVELS = 3
_FEWEST_STAGES = 32


@dataclass(frozen=True)
class Settling:
    holders: list[int]
    stages: list[int]
    """The other registers that depend on the input, but for those that the outputs and the attention read."""

    def step(self, segment: Segment, branch: Branch, side: int, rounds: int) -> None:
        held = set[int]()
        for elapsed in range(rounds):
            state = branch.states[side]
            if not elapsed or not held.issuperset(map(state.__getitem__, self.holders)):
                held = {FALSE, TRUE, *map(state.__getitem__, self.holders)}
                if known := [register for register in self.stages if state[register] != UNKNOWN]:
                    segment.forget(branch, side, known)
            segment.step(branch, side)


def settling_of(wiring: Wiring) -> Settling | None:
    """None unless most of the registers with data look like stages."""
    system = wiring.system
    if system.logic.cells or len(system.next) < _FEWEST_STAGES:
        return None
    holds = _holding(system).tolist()
    held_inputs = sum(start > TRUE for start in compress(system.start, holds))
    if holds.count(False) < max(held_inputs, _FEWEST_STAGES):
        return None
    shown = set(system.registers_behind([system.attention, *system.output_bits], ever=False))
    holders, stages = list[int](), list[int]()
    for register in data_registers(wiring):
        if holds[register]:
            holders.append(register)
        elif register not in shown:
            stages.append(register)
    return Settling(holders, stages) if holders and len(stages) >= max(len(holders), _FEWEST_STAGES) else None


def _holding(system: System) -> NDArray[np.bool_]:
    """Which registers read themselves closely, or else pass their value to and fro with another."""
    logic, own = system.logic, np.arange(len(system.next))
    left, right, near = np.array(logic.left), np.array(logic.right), np.array(system.next)[:, None] >> 1
    for _ in range(_HOLDING_LEVELS):
        near = np.hstack([np.where(left[near] > 0, operands[near] >> 1, near) for operands in (left, right)])
    register_at = np.full(len(logic), -1)
    register_at[np.array(logic.variables)[own] >> 1] = own
    reads = register_at[near]
    holds = (reads == own[:, None]).any(axis=1)
    relays = np.zeros_like(holds)
    for partners in reads.T:
        relays |= (partners >= 0) & ~holds[partners] & (reads[partners] == own[:, None]).any(axis=1)
    return np.asarray(holds | relays)


def data_registers(wiring: Wiring, others: Iterable[int] = ()) -> list[int]:
    """Those that the input, or some other registers, can affect."""
    size, nodes = len(wiring.left), wiring.nodes
    queue = [node for node, start in zip(nodes, wiring.system.start, strict=True) if start > TRUE]
    queue += (nodes[register] for register in others)
    reached = bytearray(size)
    for node in queue:
        if not reached[node]:
            reached[node] = 1
            queue += [nodes[reader - size] if reader >= size else reader for reader in wiring.readers[node]]
    return [register for register, node in enumerate(nodes) if reached[node]]


def is_paced_by_data(system: System) -> bool:
    """Whether the attention reads more than the counters of its schedule."""
    return any(each not in system.clocks or system.start[each] > TRUE for each in system.timing_registers)
