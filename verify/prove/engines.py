"""The engines of the portfolio. Importing this module loads NumPy and LLVM, so it is put off until needed."""

from typing import TYPE_CHECKING

from verify.prove.segments.induction import prove_by_induction
from verify.prove.segments.kernel import SegmentProof
from verify.prove.segments.search import Search
from verify.prove.segments.unrolling import prove_by_unrolling
from verify.prove.simulation import count_outputs, has_outputs, simulate_at_length
from verify.prove.task import Engine, OutputCount, Proved, Task

if TYPE_CHECKING:
    from verify.prove.product.proof import ProductProof


def run_engine(engine: Engine, task: Task) -> Proved | None:
    """None if the engine gives up. A counterexample comes as the exception `Found`."""
    proof = _find_proof(engine, task)
    if proof is None:
        return None
    outputs = None
    if not proof.for_ever:
        assert task.bound is not None
        in_lockstep = OutputCount(task.bound + 1, task.bound + 1, only_round_0=task.bound == 0)
        outputs = in_lockstep if task.pair.in_lockstep else count_outputs(task, task.bound)
    proved = Proved(proof.method, proof.for_ever, False, outputs, None)
    if isinstance(proof, SegmentProof):
        proved = proved._replace(cut_graph=proof.cut_graph)
    else:
        proved = proved._replace(latencies=proof.latencies)
    if task.wants_certificate:
        from verify.prove.certificate import encode

        witness = _witness(task, proof)
        return proved._replace(compares=witness is not None, certificate=encode(task, proof, witness))
    if task.pair.is_driven:
        compares = _witness(task, proof) is not None
    elif outputs is not None:
        compares = outputs.most > 0
    else:
        is_sure = isinstance(proof, SegmentProof) and proof.steps[0].always_compares and not task.pair.is_restricted
        compares = is_sure or has_outputs(task)
    return proved._replace(compares=compares)


def _witness(task: Task, proof: SegmentProof | ProductProof) -> tuple[int, ...] | None:
    if task.pair.is_driven:
        from verify.prove.product.driven import driven_witness

        return driven_witness(task)
    from verify.prove.certificate import find_witness

    return find_witness(task, proof)


def _find_proof(engine: Engine, task: Task) -> SegmentProof | ProductProof | None:
    if task.pair.correspondence.tolerance and engine in (Engine.INDUCTION, Engine.SIMULATION):
        from verify.prove.climbing import climb

        climb(task, at_length=engine is Engine.SIMULATION)
    match engine:
        case Engine.INDUCTION if task.pair.correspondence.protocol:
            from verify.prove.product.trajectories import follow_trajectories

            return follow_trajectories(task)
        case Engine.INDUCTION:
            return prove_by_induction(Search(task))
        case Engine.UNROLLING:
            return prove_by_unrolling(Search(task))
        case Engine.SIMULATION if task.pair.is_driven:
            from verify.prove.product.driven import simulate_driven

            simulate_driven(task)
            return None
        case Engine.SIMULATION:
            simulate_at_length(task)
            return None
        case Engine.ENUMERATION:
            from verify.prove.product.enumeration import enumerate_inputs

            return enumerate_inputs(task)
        case Engine.BMC:
            from verify.prove.product.bmc import bounded_model_check

            return bounded_model_check(task)
        case Engine.PDR:
            from verify.prove.product.pdr import property_directed_reachability

            return property_directed_reachability(task)
