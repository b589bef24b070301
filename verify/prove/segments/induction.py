"""The fast path: guess what holds at each output, and prove that one output leads to the next."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bitblast.aig import FALSE, TRUE
from bitblast.compiled import to_bits
from verify.prove.claims.obligation import Claim, Obligation
from verify.prove.claims.screening import counterexamples, random_assignments, simulate
from verify.prove.patterns import Bits
from verify.prove.segments.control import Tangled
from verify.prove.segments.kernel import Branch, Cut, NeedsUnknown, Segment, SegmentProof, start_cut
from verify.prove.segments.mirroring import needs_mirroring, prove_by_mirroring
from verify.prove.segments.relations import Register, can_hold, guess_cut
from verify.prove.segments.search import SAMPLING, Search
from verify.prove.segments.states import States
from verify.prove.segments.walker import Walker
from verify.prove.task import Progress
from verify.system.pair import SIDES

_DEEPER_LOOK = (128, 1 << 27)
_MOST_SAMPLES = 4096
_FEWEST_SAMPLES = 256
_SCREENING_LANES = 2048
_LARGEST_SCREENED = 1 << 21
_MOST_PHASES = 300
_MOST_CORRECTIONS = 200
_MANY_REGISTERS = 1024

Phase = frozenset[tuple[Register, int]]
"""Registers with the constant values that tell one cut from another."""


class Phases(Enum):
    """What tells cuts apart."""

    SCHEDULE = auto()
    CONSTANTS = auto()
    """Every register that is constant, such as a program's own counters."""
    ROUNDS = auto()
    """Those and the round, so that the proof ends at the bound."""


class Style(NamedTuple):
    phases: Phases
    walker: Walker
    lean: bool


class Failed(Exception):
    pass


def prove_by_induction(search: Search) -> SegmentProof | None:
    mirrors_first = needs_mirroring(search)
    if mirrors_first and (proof := prove_by_mirroring(search)):
        return proof
    for style in _styles(search):
        try:
            return _Attempt(search, style).prove()
        except Failed, Tangled, NeedsUnknown:
            continue
    return None if mirrors_first else prove_by_mirroring(search)


def _styles(search: Search) -> Iterator[Style]:
    # Treating scratch registers as free makes garbage that takes size × rounds to flush out.
    is_large = sum(len(system.next) for system in search.task.pair.systems) > _MANY_REGISTERS
    for phases in Phases:
        if phases is Phases.CONSTANTS:
            search.simulation.extend(*_DEEPER_LOOK)
        if search.task.bound is not None if phases is Phases.ROUNDS else not search.simulation.differs_past_bound:
            for walker in search.walkers():
                if is_large and not any(walker.settling):
                    yield Style(phases, walker, lean=True)
                yield Style(phases, walker, lean=False)


@dataclass(eq=False)
class _Relation:
    """The evidence about one phase, and the cuts guessed from it."""

    samples: States
    constants: set[Register] | None
    cuts: dict[tuple[int, ...], Cut] = field(default_factory=dict)
    """The same guess for each pair of rounds. Empty when the evidence has changed."""


class _Walk(NamedTuple):
    segment: Segment
    arrivals: list[tuple[Branch, _Relation]]

    @property
    def is_current(self) -> bool:
        pairs = zip(self.arrivals, self.segment.targets, strict=True)
        return all(relation.cuts.get(cut.rounds) is cut for (_, relation), cut in pairs)


class _Attempt:
    def __init__(self, search: Search, style: Style) -> None:
        self._search, self._style, self._pair = search, style, search.task.pair
        self._start = start_cut(self._pair)
        self._followed = [
            sorted(set(range(len(system.next))).difference(settling.stages if settling else ()))
            for system, settling in zip(self._pair.systems, style.walker.settling, strict=True)
        ]
        """For each side, the registers that a cut may speak of."""
        self._relations: dict[Phase, _Relation] = {}
        self._walks: dict[Cut, _Walk] = {}

    def prove(self) -> SegmentProof:
        prover = self._search.prover
        for _ in range(_MOST_CORRECTIONS):
            walks = self._explore()
            # Hard lemmas wait until every segment has worked without them.
            if walks is not None and all(
                self._stands(each, by) for by in (prover.sketch, prover.decide) for each in walks
            ):
                steps = (segment.finish(prover.decide(segment.obligation())) for segment, _ in walks)
                return SegmentProof(self._pair, tuple(steps))
        raise Failed

    def _stands(self, walk: _Walk, judge: Callable[[Obligation], Claim]) -> bool:
        counterexample = judge(walk.segment.obligation()).counterexample
        if counterexample is not None:
            self._correct(walk, np.array(counterexample, np.uint8)[:, None])
        return counterexample is None

    def _explore(self) -> list[_Walk] | None:
        """Segments from every cut that the start leads to. None if a guess had to be corrected on the way."""
        cuts, walks = {self._start: None}, list[_Walk]()
        queue = [self._start]
        for cut in queue:
            self._search.task.report(Progress(f"unrolling segment {len(walks) + 1}"))
            walk = self._walks.get(cut)
            if walk is None or not walk.is_current:
                walk = self._walk(cut)
                if len(walk.segment.circuit) <= _LARGEST_SCREENED and walk.segment.goals:
                    refuting = counterexamples(walk.segment.obligation(), _SCREENING_LANES, needles=True)
                    if refuting.shape[1]:
                        self._correct(walk, refuting[:, :_FEWEST_SAMPLES])
                        return None
                self._walks[cut] = walk
            walks.append(walk)
            queue += (target for target in dict.fromkeys(walk.segment.targets) if target not in cuts)
            cuts.update(dict.fromkeys(walk.segment.targets))
        self._walks = {walk.segment.cut: walk for walk in walks}
        return walks if all(walk.is_current for walk in walks) else None

    def _walk(self, cut: Cut) -> _Walk:
        style, search = self._style, self._search
        is_bounded = style.phases is Phases.ROUNDS
        segment = Segment(search.unrollers, cut, search.task.bound if is_bounded else None)
        arrivals = []
        for branch in style.walker.compare_next(segment, style.walker.begin(segment)):
            if (relation := self._relation_for(segment, branch)) is None:
                segment.split(branch, 0, (), ())
                continue
            rounds = tuple(segment.round(branch, side) * is_bounded for side in SIDES)
            if rounds not in relation.cuts:
                guess = next(iter(relation.cuts.values()), None)
                guess = guess or guess_cut(self._pair, relation.samples, relation.constants)
                relation.cuts[rounds] = replace(guess, rounds=rounds)
            segment.reach(branch, relation.cuts[rounds])
            arrivals.append((branch, relation))
        segment.circuit.gate_table.clear()
        return _Walk(segment, arrivals)

    def _relation_for(self, segment: Segment, branch: Branch) -> _Relation | None:
        """None if no state takes the branch."""
        constants = {
            (side, register): literal
            for side in SIDES
            for register in self._followed[side]
            if (literal := branch.states[side][register]) in (FALSE, TRUE)
        }
        systems = self._pair.systems
        every = self._style.phases is not Phases.SCHEDULE
        phase = frozenset(item for item in constants.items() if every or item[0][1] in systems[item[0][0]].clocks)
        relation = self._relations.get(phase)
        if relation is None:
            if len(self._relations) > _MOST_PHASES and self._style.phases is not Phases.ROUNDS:
                raise Failed
            relation = _Relation(self._simulated(phase), set(constants) if self._style.lean else None)
            if relation.samples.lanes < _FEWEST_SAMPLES:
                lanes = random_assignments(segment.circuit, segment.cut.assumptions, _SCREENING_LANES // 2, seed=0)
                relation.samples.add_arrivals(segment, branch, lanes)
            if not relation.samples.lanes:
                if (witness := self._search.witness(segment, branch.guard)) is None:
                    return None
                relation.samples.add_arrivals(segment, branch, np.array(witness, np.uint8)[:, None])
            self._relations[phase] = relation
        elif relation.constants is not None:
            lost = {(side, i) for side, i in relation.constants - constants.keys() if not can_hold(systems[side], i)}
            relation.constants -= lost
            if any(cut.registers[side][i] >= 0 for cut in relation.cuts.values() for side, i in lost):
                relation.cuts.clear()
        return relation

    def _simulated(self, phase: Phase) -> States:
        """States at the simulated outputs that lie in the phase."""
        simulation, states, place = self._search.simulation, States(self._followed), 0
        self._search.simulate_once(*SAMPLING)
        fixed = [[(i, bit) for (owner, i), bit in phase if owner == side] for side in SIDES]
        for snapshots, lanes in simulation.joint_outputs():
            for snapshot, pairs in zip(snapshots, fixed, strict=True):
                registers, bits = np.array(pairs, int).reshape(-1, 2).T
                wrong = snapshot.registers[registers] ^ (-bits).astype(np.uint64)[:, None]
                lanes = lanes & (to_bits(np.bitwise_or.reduce(wrong, axis=0, keepdims=True))[0] == 0)
            if lanes.any():
                # Early outputs differ the most from one another, so they get the larger share.
                share, place = max(_MOST_SAMPLES // (8 + 4 * place), 8), place + 1
                states.add_simulated([each.registers for each in snapshots], np.flatnonzero(lanes)[:share])
        return states

    def _correct(self, walk: _Walk, refuting: Bits) -> None:
        """Weaken the cuts that a segment fails to reach. Any other failure ends the attempt."""
        segment = walk.segment
        essential = [goal.literal for goal in segment.goals if not goal.is_relation]
        fatal = ~simulate(segment.circuit, refuting, essential).all(axis=0)
        if fatal.any():
            self._search.try_to_reach(segment, refuting[:, np.argmax(fatal)].tolist())
            raise Failed
        for branch, relation in walk.arrivals:
            if relation.samples.add_arrivals(segment, branch, refuting):
                relation.cuts.clear()
        self._walks.pop(segment.cut, None)
