"""One segment from the start that grows output by output: bounded model checking with the operators matched."""

from verify.prove.segments.control import Tangled
from verify.prove.segments.kernel import Cut, NeedsUnknown, Segment, SegmentProof, start_cut
from verify.prove.segments.search import Search
from verify.prove.segments.steady import resting_cut
from verify.prove.segments.walker import Walker
from verify.prove.task import Progress
from verify.system.pair import SIDES

_LARGEST_CIRCUIT = 1 << 22
_EARLY_OUTPUTS = 6


def prove_by_unrolling(search: Search) -> SegmentProof | None:
    for walker in search.walkers():
        try:
            if proof := _unroll(search, walker):
                return proof
        except Tangled, NeedsUnknown:
            continue
    return None


def _unroll(search: Search, walker: Walker) -> SegmentProof | None:
    task = search.task
    segment = Segment(search.unrollers, start_cut(task.pair), task.bound)
    branches, outputs = walker.begin(segment), 0
    while len(segment.circuit) < _LARGEST_CIRCUIT:
        # The whole segment is proved anew each time, so it grows by half and not by one output.
        for _ in range(max(outputs // 2, 1)):
            before = [list(map(list, branch.states)) for branch in branches]
            branches = walker.compare_next(segment, branches)
            outputs += 1
            is_at_rest = outputs > 1 and len(branches) == 1 and before == [branches[0].states]
            if is_at_rest and (cut := resting_cut(segment, branches[0])) and (rest := _stay(search, walker, cut)):
                segment.reach(branches[0], cut)
                return _conclude(search, [segment, rest])
        if not branches:
            return _conclude(search, [segment])
        # Most bugs show within a few outputs, so those are searched before any hard lemma is proved.
        is_early = outputs < _EARLY_OUTPUTS
        claim = (search.prover.sketch if is_early else search.prover.decide)(segment.obligation())
        if claim.counterexample is not None:
            search.try_state(segment, claim.counterexample)
            return None
        if any(premise.method is None for premise in claim.premises()):
            continue
        proved = min(segment.round(branch, side) for branch in branches for side in SIDES)
        task.report(Progress(f"unrolled {outputs} outputs", proved if task.bound is None else min(proved, task.bound)))
    return None


def _stay(search: Search, walker: Walker, cut: Cut) -> Segment | None:
    """A segment from the cut back to it, if the next output leaves every register as it is."""
    segment = Segment(search.unrollers, cut, None)
    branches = walker.compare_next(segment, [segment.root])
    if [tuple(map(tuple, branch.states)) for branch in branches] != [cut.registers]:
        return None
    segment.reach(branches[0], cut)
    return segment


def _conclude(search: Search, segments: list[Segment]) -> SegmentProof | None:
    steps = []
    for segment in segments:
        claim = search.prover.decide(segment.obligation())
        if claim.counterexample is not None:
            search.try_state(segment, claim.counterexample)
            return None
        steps.append(segment.finish(claim))
    return SegmentProof(search.task.pair, tuple(steps))
