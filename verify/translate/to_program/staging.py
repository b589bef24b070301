"""A strict program from the blocks of its steps. They are copied as arrays, so the work for each gate is tiny."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from verify.model.attention import Clause
from verify.model.formulas import formula_sizes, unused_stem
from verify.model.program import Program
from verify.translate.rounds import stretched
from verify.translate.to_program.cover import Block
from verify.translate.to_program.dataflow import Dataflow, Step
from verify.translate.to_program.limits import require_small_enough
from verify.translate.to_program.outline import flags_of
from verify.translate.to_program.registers import Multiplexed


@dataclass(frozen=True)
class Staging:
    dataflow: Dataflow
    blocks: Sequence[Block]
    registers: Multiplexed
    period: int

    def measure(self) -> tuple[int, int]:
        """The predicates and the size of the program, without building it."""
        frame = _Frame(self, 0)
        signals = {signal: frame.logic.variable() for signal in {bit & ~1 for bit in self.dataflow.next}}
        rules, sizes = frame.rules(signals | frame.signals), formula_sizes(frame.logic)[0]
        size = sum(sizes[rule >> 1] for rule in rules) + sum(block.size for block in self.blocks)
        return len(rules) + sum(len(block.rules) for block in self.blocks), size

    def program(self) -> Program:
        outline = self.dataflow.outline
        require_small_enough(self.measure()[1], "the program", outline.source)
        frame = _Frame(self, sum(len(block.rules) for block in self.blocks))
        logic, names, signals, settling = frame.logic, frame.names(), frame.signals, list[int]()
        taken, stem, first = set(names), unused_stem("g", names), len(names)
        for step, block in zip(self.dataflow.steps, self.blocks, strict=True):
            own = len(names)
            settling += _copy(logic, block, [signals[bit] for word in step.arguments for bit in word], own)
            signals.update(zip(step.result, (logic.variables[own + place] for place in block.result), strict=True))
            names += (f"{stem}{number}" for number in range(own - first, own - first + len(block.rules)))
            for place, name in zip(block.result, _result_names(step), strict=False):
                if name not in taken:
                    names[own + place] = name
        conditions = [clause.condition for clause in outline.attention]
        conditions = logic.import_cone(outline.logic, conditions, logic.variables[: len(outline.names)])
        schedules = (stretched(clause.schedule, self.period, outline.source) for clause in outline.attention)
        start = [*outline.start, *[0] * (len(names) - len(outline.start))]
        if frame.clock:
            start[len(outline.start)] = 1
        return replace(
            outline,
            names=tuple(names),
            logic=logic,
            rules=(*frame.rules(signals), *settling),
            start=tuple(start),
            attention=tuple(map(Clause, schedules, conditions, strict=True)),
            abbreviations=0,
        )


class _Frame:
    """The predicates around the steps: the outline's, a one-hot clock, and the helpers of each bit of the state."""

    def __init__(self, staging: Staging, more_predicates: int) -> None:
        self._dataflow, self._registers, outline = staging.dataflow, staging.registers, staging.dataflow.outline
        self.logic, flags = Circuit(), flags_of(outline)
        self._bits = self.logic.word(len(outline.names))
        self.clock = self.logic.word(staging.period if staging.period > 1 else 0)
        count = len(staging.registers.helpers)
        self._helpers = {index: self.logic.word(count) for index in range(len(self._bits)) if index not in flags}
        self.logic.word(more_predicates)
        self.signals = {bit: bit for bit in (FALSE, *self._bits)}
        """The predicate that has each signal of the dataflow."""
        for index, helpers in self._helpers.items():
            self.signals[self._bits[index]] = staging.registers.steady(self._bits[index], helpers)

    def names(self) -> list[str]:
        names = list(self._dataflow.outline.names)
        stem = unused_stem("clock", names)
        clock = [f"{stem}{phase}" for phase in range(len(self.clock))]
        stems = [unused_stem(each, names) for each in self._registers.helpers]
        return [*names, *clock, *(f"{stem}{index}" for index in self._helpers for stem in stems)]

    def rules(self, signals: dict[int, int]) -> list[int]:
        logic, clock, state, others = self.logic, self.clock, list[int](), list[int]()
        for index, (bit, signal) in enumerate(zip(self._bits, self._dataflow.next, strict=True)):
            new = signals[signal & ~1] ^ signal & 1
            if index in self._helpers:
                rules = self._registers.rules(logic, clock, bit, self._helpers[index], new)
                state.append(rules.state)
                others += rules.helpers
            else:
                state.append(logic.and_(new, clock[-1] if clock else TRUE))
        return [*state, *clock[-1:], *clock[:-1], *others]


def _result_names(step: Step) -> list[str]:
    return [f"{step.name}[{bit}]" for bit in range(len(step.result))] if step.name else []


def _copy(logic: Circuit, block: Block, inputs: list[int], first_predicate: int) -> list[int]:
    """Append the block's gates, and give its rules. The inputs are distinct, so no gate folds."""
    first_gate = len(block.logic.variables) + 1
    predicates = np.arange(len(block.rules)) + first_predicate + 1
    gates = np.arange(len(block.logic) - first_gate) + len(logic)
    image = np.concatenate(([FALSE], inputs, 2 * predicates, 2 * gates)).astype(np.intc)
    left, right, rules = (
        image[literals >> 1] ^ literals & 1
        for source in (block.logic.left[first_gate:], block.logic.right[first_gate:], block.rules)
        for literals in [np.frombuffer(source, np.intc)]
    )
    logic.left.frombytes(np.minimum(left, right).tobytes())
    logic.right.frombytes(np.maximum(left, right).tobytes())
    result: list[int] = rules.tolist()
    return result
