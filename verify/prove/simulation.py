"""Run both sides on many random inputs at once. It finds most bugs, and the states that relations are guessed from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from bitblast.aig import code_of
from bitblast.compiled import Evaluator, Planes, to_bits, to_planes
from bitblast.formats import ranks_within
from bitblast.operators import Kind, Operator, evaluate
from verify.model.correspondence import Link
from verify.model.domain import contains
from verify.prove.admissible import admissible
from verify.prove.claims.needles import needles_in, plant
from verify.prove.claims.screening import simulate
from verify.prove.patterns import Bits, Patterns, code_bits, style_of
from verify.prove.task import OutputCount, Progress, Task
from verify.solvers import new_solver
from verify.system.pair import SIDES, Pair
from verify.system.transition import System

LANES = 512
_MOST_OUTPUTS = 128
_PLANTED_LANES = 128
_LANES_A_NEEDLE = 4
_NEEDLES_A_SIDE = 8
_CONFLICTS = 2000
_LOOKS_FOR_OUTPUT = 8
_ROUND_OVERHEAD = 5000
"""What a round costs besides its gates, counted in gates."""


@dataclass
class Snapshot:
    """One side's output of some number, in each lane."""

    registers: Planes
    outputs: Planes
    rounds: NDArray[np.int64]
    """-1 where it has not come."""


class Run:
    """One side."""

    def __init__(self, system: System, start: Bits) -> None:
        self._system, self._state = system, to_planes(start)
        self._evaluator = Evaluator(system.logic, LANES // 64)
        self._rows, self._next = np.array(system.logic.variables, int) >> 1, np.array(system.next, int)
        self._outputs = np.array(system.output_bits, int)
        self._timing = np.array(system.timing_registers, int)
        self._marked = self._state[self._timing]
        self._unheard = np.zeros(LANES // 64, np.uint64)
        """The lanes with no output since the timing registers were marked."""
        self.counts = np.zeros(LANES, int)
        """How many outputs each lane has had."""
        self.round, self.snapshots = 0, list[Snapshot]()
        self.toggled = np.zeros(len(self._timing), bool)
        """For each of the timing registers, whether it has ever changed."""
        self.silent = np.zeros(LANES, bool)
        """The lanes that will never output again."""

    @property
    def is_silent(self) -> bool:
        return bool(self.silent.all())

    def extend(self, outputs: int, work: int) -> None:
        """Go on until every lane has so many outputs or is silent, or about so many gates were evaluated."""
        for _ in range(work // (self._evaluator.cost + 8 * len(self._rows) + _ROUND_OVERHEAD) + 1):
            if (self.silent | (self.counts >= outputs)).all():
                return
            self.step()

    def step(self) -> None:
        evaluator = self._evaluator
        evaluator.values[self._rows] = self._state
        evaluator.run()
        if (attention := evaluator.read([self._system.attention])).any():
            self._record(to_bits(attention)[0].astype(bool))
            self._unheard &= ~attention[0]
        before, self._state = self._state[self._timing], evaluator.read(self._next)
        timing = self._state[self._timing]
        self.toggled |= (before != timing).any(axis=1)
        self.round += 1
        if (repeating := self._unheard & ~np.bitwise_or.reduce(timing ^ self._marked, axis=0)).any():
            self.silent |= to_bits(repeating[None])[0].view(bool)
        if self.round.bit_count() == 1:
            self._marked, self._unheard = timing, ~np.zeros_like(self._unheard)

    def _record(self, attending: NDArray[np.bool_]) -> None:
        shown = self._evaluator.read(self._outputs)
        for number in np.flatnonzero(np.bincount(self.counts[attending])[:_MOST_OUTPUTS]):
            if number == len(self.snapshots):
                self.snapshots.append(Snapshot(np.zeros_like(self._state), np.zeros_like(shown), np.full(LANES, -1)))
            lanes, snapshot = attending & (self.counts == number), self.snapshots[number]
            mask = to_planes(lanes.view(np.uint8)[None])
            snapshot.registers |= self._state & mask
            snapshot.outputs |= shown & mask
            snapshot.rounds[lanes] = self.round
        self.counts += attending


class Simulation:
    def __init__(self, task: Task, seed: int) -> None:
        self._task, pair, patterns = task, task.pair, Patterns(LANES, seed)
        drawn = np.vstack([patterns.bits(0), *(_draw(patterns, link) for link in pair.correspondence.inputs)])
        plant(pair.setup, drawn, _needles(pair), _LANES_A_NEEDLE)
        self.inputs = _meeting_conditions(pair, admissible(task, drawn))
        first, second = pair.starts
        values = simulate(pair.setup, self.inputs, [*first, *second, *pair.constraints])
        *starts, constraints = np.split(values, [len(first), len(first) + len(second)])
        self.valid = constraints.all(axis=0)
        self.runs = [Run(system, start) for system, start in zip(pair.systems, starts, strict=True)]
        self.differs_past_bound = False

    def extend(self, outputs: int, work: int) -> None:
        """Simulate further, and raise `Found` if some input refutes the claim."""
        for run in self.runs:
            run.extend(outputs, work)
        self._compare_values()
        self._suspect_silence()

    def joint_outputs(self) -> Iterator[tuple[tuple[Snapshot, ...], NDArray[np.bool_]]]:
        """Both sides' outputs of each number, with the lanes in which both have come."""
        for pair in zip(*(run.snapshots for run in self.runs), strict=False):
            yield pair, self.valid & (pair[0].rounds >= 0) & (pair[1].rounds >= 0)

    def _input(self, lane: int) -> tuple[int, ...]:
        return self._task.pair.codes(self.inputs[:, lane].tolist())

    def _claimed(self, snapshots: tuple[Snapshot, ...]) -> NDArray[np.bool_]:
        bound = np.inf if self._task.bound is None else self._task.bound
        return np.asarray(np.any([(each.rounds >= 0) & (each.rounds <= bound) for each in snapshots], axis=0))

    def _compare_values(self) -> None:
        pair, outputs = self._task.pair, list(self.joint_outputs())
        if not outputs:
            return
        shown = [np.hstack([snapshots[side].outputs for snapshots, _ in outputs]) for side in SIDES]
        agree = simulate(pair.comparison, to_bits(np.vstack(shown)), pair.agreements).all(axis=0).reshape(-1, LANES)
        for (snapshots, lanes), agreeing in zip(outputs, agree, strict=True):
            differing = lanes & ~agreeing
            self.differs_past_bound |= bool(differing.any())
            if (refuting := np.flatnonzero(differing & self._claimed(snapshots))).size:
                # The lanes with ordinary values make the most readable counterexamples.
                lane = min(refuting.tolist(), key=style_of)
                self._task.confirm(self._input(lane), max(int(each.rounds[lane]) for each in snapshots))

    def _suspect_silence(self) -> None:
        """Replay the lane whose output is most overdue, if one side has stopped or lags far behind other lanes."""
        for ahead, behind in (self.runs, self.runs[::-1]):
            for number, snapshot in enumerate(ahead.snapshots):
                partner = behind.snapshots[number].rounds if number < len(behind.snapshots) else np.full(LANES, -1)
                if (waiting := np.flatnonzero(self.valid & self._claimed((snapshot,)) & (partner < 0))).size:
                    lane = int(waiting[behind.silent[waiting].argmax()])
                    if behind.silent[lane] or 0 <= 4 * partner.max() < behind.round:
                        self._task.try_suspect(self._input(lane), 2 * max(ahead.round, behind.round) + 64)
                    break


def _draw(patterns: Patterns, link: Link) -> Bits:
    number = link.number
    if number is None:
        allowed = [bit for bit in (0, 1) if contains(link, bit)]
        return patterns.bits(1).clip(allowed[0], allowed[-1])
    formats = dict.fromkeys(side.number or number for side in link.sides)
    drawn = {each: patterns.number(each, link.range and ranks_within(each, *link.range)) for each in formats}
    if len(drawn) == 1:
        return drawn[number]
    # Few numbers of a wide format are in a narrow one too, so draw from both.
    codes = [
        evaluate(Operator(Kind.RECODE, (each,), number), [code_of(lane)])
        for each, bits in drawn.items()
        for lane in bits[:, :64].T.tolist()
    ]
    shared = code_bits([code for code in codes if contains(link, code)] or codes, number.width)
    return shared[:, patterns.rng.integers(0, shared.shape[1], LANES)]


def _needles(pair: Pair) -> Iterator[list[int]]:
    """Long conjunctions of either side's registers, each as the literals of `setup` that those start from."""
    for system, start in zip(pair.systems, pair.starts, strict=True):
        register_at = system.register_at
        for needle in needles_in(system.logic, _NEEDLES_A_SIDE):
            yield [start[register_at[bit >> 1]] ^ bit & 1 for bit in needle if bit >> 1 in register_at]


def _meeting_conditions(pair: Pair, inputs: Bits) -> Bits:
    """Random numbers hardly ever meet a condition such as x = 1, so the last lanes get values from a solver."""
    sides = zip(pair.systems, pair.starts, strict=True)
    conditions = [start[register] for system, start in sides for group in system.conditions for register in group]
    if not conditions:
        return inputs
    is_met = np.asarray(simulate(pair.setup, inputs, conditions).any(axis=1))
    if not (unmet := list(dict.fromkeys(compress(conditions, ~is_met)))[:_PLANTED_LANES]):
        return inputs
    solver, variables, inputs = new_solver(pair.setup, "sat"), np.array(pair.setup.variables), inputs.copy()
    for place, condition in enumerate(unmet):
        if solver.solve([condition, *pair.constraints], _CONFLICTS):
            rows = np.isin(variables >> 1, pair.setup.cone([condition]))
            lanes = slice(LANES - _PLANTED_LANES + place, None, len(unmet))
            inputs[rows, lanes] = np.array(solver.values(variables[rows].tolist()))[:, None]
    return inputs


def count_outputs(task: Task, bound: int) -> OutputCount:
    simulation, later = Simulation(task, seed=0), False
    for run in simulation.runs:
        run.step()
        first = run.counts.copy()
        while run.round <= bound and not run.is_silent:
            run.step()
        later |= bool((run.counts > first)[simulation.valid].any())
    counts = np.maximum(*(run.counts for run in simulation.runs))[simulation.valid].tolist() or [0]
    return OutputCount(min(counts), max(counts), max(counts) > 0 and not later)


def has_outputs(task: Task) -> bool:
    """Whether a short simulation sees any, on either side. One side may need far fewer rounds than the other."""
    simulation = Simulation(task, seed=0)
    for run in simulation.runs * _LOOKS_FOR_OUTPUT:
        run.extend(1, 1 << 24)
        if run.counts[simulation.valid].any():
            return True
    return False


def simulate_at_length(task: Task) -> None:
    """An engine that only refutes: ever more inputs, for ever more rounds."""
    for seed in count(1):
        task.report(Progress(f"simulating {seed * LANES} inputs"))
        Simulation(task, seed).extend(_MOST_OUTPUTS if seed % 4 == 1 else 8, (seed & -seed) << 28)
