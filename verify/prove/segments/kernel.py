"""The rules of a proof by cut points. Heuristics choose the moves; whatever they choose, the result is sound.

A *cut* is a set of joint states in which both sides have given equally many outputs. A *segment* follows all the states
of a cut symbolically, as *branches* that cover them, until every branch is closed. Each move leaves goals, and the
segment stands if they are all proved.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from verify.errors import InternalError
from verify.prove.claims.derivation import proved_claims
from verify.prove.claims.obligation import Claim, Obligation
from verify.prove.segments.timing import NO_SPREAD, CutGraph, Moment, SegmentLogic, Timing
from verify.system.frame import UNKNOWN, Frame, Wiring
from verify.system.lookahead import Lookahead
from verify.system.pair import SIDES, Pair

_ROUNDS_PAST_BOUND = 1 << 10
"""How far past the bound to look for a sign that a side is silent for ever."""


@dataclass(frozen=True, eq=False)
class Cut:
    """The joint states in which the registers have the given values, for some values of `logic`'s variables."""

    logic: Circuit
    assumptions: tuple[int, ...]
    registers: tuple[tuple[int, ...], ...]
    """For each side and register a literal of `logic`, or UNKNOWN if it may hold anything."""
    witnesses: tuple[tuple[int, int], ...] | None
    """For each variable, the side and register that gives its value. None for the start, which nothing may reach."""
    rounds: tuple[int, ...] = (0, 0)
    """Each side has run at least so many rounds. Its outputs up to the present round are dealt with."""


def start_cut(pair: Pair) -> Cut:
    return Cut(pair.setup, pair.constraints, pair.starts, None)


class Unrollers:
    """What unrolling a pair needs, built once for all its segments."""

    def __init__(self, pair: Pair, *, for_certificate: bool = False) -> None:
        self.pair, self.for_certificate = pair, for_certificate
        self.wirings = [
            Wiring(system, range(len(system.next)), (bit for port in system.outputs for bit in port.word))
            for system in pair.systems
        ]
        self.lookaheads = [Lookahead(system) for system in pair.systems]


@dataclass(eq=False)
class Branch:
    name: int
    guard: int
    states: list[list[int]]
    elapsed: list[int]
    """Each side has run at least so many rounds in this segment."""
    pending: list[bool]
    """The side's present round may be an output round that is not dealt with yet."""
    spreads: tuple[int, ...]
    """For each side, the spread in the segment's `Timing` that says how many more rounds than `elapsed` it has run."""

    def moment(self, *conditions: int, handed_on: Sequence[int] = ()) -> Moment:
        return Moment((self.guard, *conditions), tuple(self.elapsed), self.spreads, tuple(handed_on))


Move = tuple[object, ...]
"""The name of a method of `Segment` and its arguments, with branches by name."""


class Goal(NamedTuple):
    literal: int
    is_relation: bool = False
    """It only says that the next cut is reached, so a weaker cut may do without it."""


class NeedsUnknown(Exception):
    """A goal depends on a register that the cut says nothing about."""


@dataclass(eq=False)
class Segment:
    unrollers: Unrollers
    cut: Cut
    bound: int | None
    moves: list[Move] = field(default_factory=list)
    goals: list[Goal] = field(default_factory=list)
    targets: list[Cut] = field(default_factory=list)
    timing: Timing = field(default_factory=Timing)
    rounds_run: int = 0
    """By both sides and all branches together."""
    uses_bound: bool = False
    always_compares: bool = False
    """Outputs were compared whatever the state."""

    def __post_init__(self) -> None:
        self.circuit = self.cut.logic.clone()
        shares_all = self.unrollers.for_certificate
        self._frames = [Frame(wiring, self.circuit, shares_all=shares_all) for wiring in self.unrollers.wirings]
        self._open: list[Branch] = []
        self._names, self._any_closed = 0, False
        at_start = self.cut.witnesses is None
        self.root = self._branch(TRUE, self.cut.registers, (0, 0), (at_start, at_start), (NO_SPREAD, NO_SPREAD))

    def attention(self, branch: Branch, side: int) -> int:
        """Whether the side has an output to deal with in its present round."""
        return self.signal(branch, side, self.unrollers.pair.systems[side].attention) if branch.pending[side] else FALSE

    def step(self, branch: Branch, side: int, rounds: int = 1) -> None:
        """Run one side, which must have no output in the rounds that it leaves."""
        self._record("step", branch, side, rounds)
        for _ in range(rounds):
            self._advance(branch, side, ())

    def force(self, branch: Branch, side: int, literals: Sequence[int]) -> None:
        """Run one side for one round in which some literals of its gates are true, so that logic behind them folds."""
        self._record("force", branch, side, tuple(literals))
        logic = self.unrollers.pair.systems[side].logic
        _check(all(literal > TRUE and logic.left[literal >> 1] > 0 for literal in literals), "force")
        for literal in literals:
            self._require(branch, self.signal(branch, side, literal))
        self._advance(branch, side, literals)

    def forget(self, branch: Branch, side: int, registers: Sequence[int]) -> None:
        """Let some registers hold anything, so that logic which settles is unrolled once and not at each glitch."""
        self._record("forget", branch, side, tuple(registers))
        # A new list, or the frame that follows the old one would not notice.
        state = branch.states[side] = list(branch.states[side])
        for register in registers:
            state[register] = UNKNOWN

    def fork(self, branch: Branch, side: int, gates: Sequence[int], cases: Sequence[int]) -> list[Branch]:
        """Like `split`, on nodes of a side's logic in its present round."""
        self._record("fork", branch, side, tuple(gates), tuple(cases))
        return self._parts(branch, [self.signal(branch, side, 2 * gate) for gate in gates], cases)

    def compare(self, branch: Branch) -> None:
        """Deal with the present round of both sides: neither has an output, or both have the same one."""
        self._record("compare", branch)
        circuit, pair = self.circuit, self.unrollers.pair
        first, second = (_known(self.attention(branch, side)) for side in SIDES)
        self._require(branch, circuit.xor(first, second) ^ 1)
        self.always_compares |= branch.guard == first == TRUE
        if first != FALSE and second != FALSE:
            self.timing.outputs.append(branch.moment(first))
            shown = [
                _known(self.signal(branch, side, bit))
                for side in SIDES
                for port in pair.systems[side].outputs
                for bit in port.word
            ]
            for agreement in circuit.import_cone(pair.comparison, pair.agreements, shown):
                self._require(branch, circuit.or_(first ^ 1, agreement))
        branch.pending = [False, False]

    def split(self, branch: Branch, side: int, registers: Sequence[int], cases: Sequence[int]) -> list[Branch]:
        """A branch for each case, in which register i of the list is bit i of the case. No other may be possible."""
        self._record("split", branch, side, tuple(registers), tuple(cases))
        parts = self._parts(branch, [branch.states[side][register] for register in registers], cases)
        for case, part in zip(cases, parts, strict=True):
            for place, register in enumerate(registers):
                part.states[side][register] = case >> place & 1
        return parts

    def merge(self, kept: Branch, other: Branch, selector: int) -> None:
        """Let one branch stand for both. The selector is a literal that is true in the other and false in the kept."""
        self._record("merge", kept, other.name, selector)
        _check(other is not kept and other in self._open and kept.pending == other.pending, "merge")
        self._open.remove(other)
        self._require(other, selector)
        self._require(kept, selector ^ 1)
        mux = self.circuit.mux
        kept.states = [
            [UNKNOWN if a < 0 or b < 0 else mux(selector, b, a) for a, b in zip(mine, theirs, strict=True)]
            for mine, theirs in zip(kept.states, other.states, strict=True)
        ]
        kept.spreads = tuple(
            self.timing.merged(selector, (kept.elapsed[side], other.elapsed[side]), spreads)
            for side, spreads in enumerate(zip(kept.spreads, other.spreads, strict=True))
        )
        kept.elapsed = list(map(min, kept.elapsed, other.elapsed, strict=True))
        is_alone = len(self._open) == 1 and not self._any_closed
        kept.guard = TRUE if is_alone else self.circuit.or_(kept.guard, other.guard)

    def reach(self, branch: Branch, cut: Cut) -> None:
        """Close a branch whose states all lie in a cut."""
        self._close("reach", branch, len(self.targets))
        self.targets.append(cut)
        # Were a side allowed to stand still, an endless chain of segments could hide its later outputs.
        _check(not any(branch.pending) and (all(branch.elapsed) or self.cut.witnesses is None), "reach")
        _check(all(cut.rounds[side] <= self.round(branch, side) for side in SIDES), "reach")
        assert cut.witnesses is not None
        bound = [_known(branch.states[side][register]) for side, register in cut.witnesses]
        self.timing.arrivals.append(branch.moment(handed_on=bound))
        kept = [(side, i) for side in SIDES for i, literal in enumerate(cut.registers[side]) if literal != UNKNOWN]
        roots = [*(cut.registers[side][register] for side, register in kept), *cut.assumptions]
        wanted = self.circuit.import_cone(cut.logic, roots, bound)
        for (side, register), literal in zip(kept, wanted, strict=False):
            differs = self.circuit.xor(_known(branch.states[side][register]), literal)
            self._require(branch, differs ^ 1, is_relation=True)
        for literal in wanted[len(kept) :]:
            self._require(branch, literal, is_relation=True)

    def stop(self, branch: Branch) -> None:
        """Close a branch in which neither side outputs again: for ever, or else up to the bound."""
        self._close("stop", branch)
        for side in SIDES:
            self._require(branch, self.attention(branch, side) ^ 1)
            if (wait := self.wait(branch, side)) is not None:
                _check(self.bound is not None and self.round(branch, side) + wait > self.bound, "stop")
                self.uses_bound = True

    def wait(self, branch: Branch, side: int) -> int | None:
        """The side's next output is at least so many rounds away. None if there is none."""
        most = None if self.bound is None else max(self.bound - self.round(branch, side), 0) + _ROUNDS_PAST_BOUND
        return self.unrollers.lookaheads[side].next_chance(branch.states[side], most)

    def round(self, branch: Branch, side: int) -> int:
        """The least round that the side can be in."""
        return self.cut.rounds[side] + branch.elapsed[side]

    def obligation(self) -> Obligation:
        """What remains to be proved of the moves so far."""
        return Obligation(self.circuit, self.cut.assumptions, tuple(dict.fromkeys(goal.literal for goal in self.goals)))

    def finish(self, claim: Claim) -> Step:
        """The record of a segment with no open branch, whose obligation is the claim's."""
        _check(not self._open and claim.obligation.key == self.obligation().key, "finish")
        moves, targets = tuple(self.moves), tuple(self.targets)
        return Step(self.cut, moves, targets, self.uses_bound, self.always_compares, claim, self.timing)

    def _advance(self, branch: Branch, side: int, assumed: Sequence[int]) -> None:
        self._require(branch, self.attention(branch, side) ^ 1)
        self._frames[side].follow(branch.states[side])
        self._frames[side].advance(assumed)
        branch.pending[side] = True
        branch.elapsed[side] += 1
        self.rounds_run += 1

    def _parts(self, branch: Branch, literals: Sequence[int], cases: Sequence[int]) -> list[Branch]:
        """Replace a branch by a copy for each case of some literals."""
        circuit = self.circuit
        cubes = [circuit.all_(_known(bit) ^ 1 ^ case >> i & 1 for i, bit in enumerate(literals)) for case in cases]
        self._require(branch, circuit.any_(cubes))
        self._open.remove(branch)
        guards = [branch.guard] if len(cases) == 1 else [circuit.and_(branch.guard, cube) for cube in cubes]
        return [self._branch(guard, branch.states, branch.elapsed, branch.pending, branch.spreads) for guard in guards]

    def signal(self, branch: Branch, side: int, literal: int) -> int:
        """The value of a literal of the side's logic in its present round."""
        frame = self._frames[side]
        frame.follow(branch.states[side])
        return frame.value(literal)

    def _branch(
        self,
        guard: int,
        states: Sequence[Sequence[int]],
        elapsed: Sequence[int],
        pending: Sequence[bool],
        spreads: tuple[int, ...],
    ) -> Branch:
        self._open.append(Branch(self._names, guard, list(map(list, states)), list(elapsed), list(pending), spreads))
        self._names += 1
        return self._open[-1]

    def _record(self, name: str, branch: Branch, *arguments: object) -> None:
        _check(branch in self._open, name)
        self.moves.append((name, branch.name, *arguments))

    def _close(self, name: str, branch: Branch, *arguments: object) -> None:
        self._record(name, branch, *arguments)
        self._open.remove(branch)
        self._any_closed = True

    def _require(self, branch: Branch, literal: int, *, is_relation: bool = False) -> None:
        if literal != TRUE:
            self.goals.append(Goal(self.circuit.or_(branch.guard ^ 1, _known(literal)), is_relation))


class Step(NamedTuple):
    """A finished segment."""

    cut: Cut
    moves: tuple[Move, ...]
    targets: tuple[Cut, ...]
    uses_bound: bool
    always_compares: bool
    claim: Claim
    timing: Timing


@dataclass(frozen=True)
class SegmentProof:
    """Proved segments from the start, and from every cut that one of them reaches. Nothing less can be built."""

    pair: Pair
    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        first, covered = self.steps[0].cut, {step.cut for step in self.steps}
        _check(vars(first) == vars(start_cut(self.pair)), "start")
        _check(all(cut in covered for step in self.steps for cut in step.targets), "reach")
        proved_claims(step.claim for step in self.steps)

    @property
    def for_ever(self) -> bool:
        return not any(step.uses_bound for step in self.steps)

    @property
    def cut_graph(self) -> CutGraph:
        index = {step.cut: place for place, step in enumerate(self.steps)}
        targets = tuple(tuple(index[cut] for cut in step.targets) for step in self.steps)
        graph = CutGraph(tuple(step.timing for step in self.steps), targets)
        if graph.has_one_path:
            return graph
        logic = (SegmentLogic.of(step.claim.obligation.circuit, step.cut.assumptions) for step in self.steps)
        return graph._replace(logic=tuple(logic))

    @property
    def method(self) -> str:
        if len(self.steps) == 1:
            return "unrolling"
        return "induction over the outputs" if self.for_ever else "a segment for each output"


def _known(literal: int) -> int:
    if literal < 0:
        raise NeedsUnknown
    return literal


def _check(allowed: bool, move: str) -> None:
    if not allowed:
        raise InternalError(f"a proof tried the move {move} against its rules")
