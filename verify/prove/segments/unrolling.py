"""One segment from the start that grows output by output: bounded model checking with the operators matched."""

from verify.prove.segments.control import Tangled
from verify.prove.segments.kernel import Segment, SegmentProof, start_cut
from verify.prove.segments.search import Search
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
        except Tangled:
            continue
    return None


def _unroll(search: Search, walker: Walker) -> SegmentProof | None:
    task = search.task
    segment = Segment(search.unrollers, start_cut(task.pair), task.bound)
    branches, outputs = walker.begin(segment), 0
    while len(segment.circuit) < _LARGEST_CIRCUIT:
        # The whole segment is proved anew each time, so it grows by half and not by one output.
        for _ in range(max(outputs // 2, 1)):
            branches = walker.compare_next(segment, branches)
            outputs += 1
        # Most bugs show within a few outputs, so those are searched before any hard lemma is proved.
        is_early = outputs < _EARLY_OUTPUTS and bool(branches)
        claim = (search.prover.sketch if is_early else search.prover.decide)(segment.obligation())
        if claim.counterexample is not None:
            search.try_state(segment, claim.counterexample)
            return None
        if not branches:
            return SegmentProof(task.pair, (segment.finish(claim),))
        if any(premise.method is None for premise in claim.premises()):
            continue
        proved = min(segment.round(branch, side) for branch in branches for side in SIDES)
        task.report(Progress(f"unrolled {outputs} outputs", proved if task.bound is None else min(proved, task.bound)))
    return None
