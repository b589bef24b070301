"""Where the sides part and why, from the experiments in order of their cost."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from bitblast.formats import Ieee
from verify.diagnose.arithmetic import Experiment, everywhere, in_nodes, in_part, is_nan
from verify.diagnose.batch import RANDOM_LANES, Batch
from verify.diagnose.constants import other_constants
from verify.diagnose.findings import Basis, Cause, Place, Signal
from verify.diagnose.flow import Flow
from verify.diagnose.laboratory import Laboratory, node_of
from verify.diagnose.names import flags_of
from verify.diagnose.tracing import Tracer
from verify.diagnose.wiring import rewirings, shifted
from verify.model.correspondence import Correspondence, Row
from verify.model.machine import Machine
from verify.model.network import Network
from verify.simulate.difference import Difference
from verify.simulate.replay import replay
from verify.system.pair import Pair, make_pair

_MOST_CHANGES = 16
_FEWEST_FAILURES = 3
"""A wrong constant shows on many samples, and a pattern needs several."""


class Lead(NamedTuple):
    """A finding that replaces earlier ones."""

    place: Place | None = None
    cause: Cause | None = None
    repaired: Correspondence | None = None
    """The pair after the change that the cause names, which a proof may show to be equivalent."""


def silence(correspondence: Correspondence, difference: Difference) -> Cause | None:
    if difference.kind != "missing" or correspondence.protocol:
        return None
    side = difference.rounds.index(None)
    when = f"after output {difference.output - 1}" if difference.output > 1 else "from the start"
    flags = " and ".join(flags_of(correspondence.machines[side]))
    return Cause("silence", f"{'AB'[side]} falls silent {when}" + (f": {flags} stays off" if flags else ""), "replay")


def mended_by_rewiring(pair: Pair, difference: Difference, batch: Batch | None) -> Iterator[Lead]:
    """With no batch of samples, these only mend the counterexample, and need a proof."""
    wrong = difference.links if batch is None else np.flatnonzero(batch.wrong_links.any(axis=(1, 2))).tolist()
    for name, condition, changed in rewirings(pair.correspondence, wrong):
        cause = Cause(name, f"equal if {condition}", "samples")
        if batch is None:
            if _is_mended(changed, difference):
                yield Lead(None, cause, changed)
            continue
        again = Batch(make_pair(changed), batch.inputs, difference, batch.outputs - difference.output)
        if again.compared[difference.output - 1, 0] and not again.wrong.any():
            yield Lead(None, cause._replace(samples=again.distinct(again.compared)), changed)


def _is_mended(correspondence: Correspondence, difference: Difference) -> bool:
    try:
        return not replay(
            correspondence, difference.inputs, None, max(each or 0 for each in difference.rounds)
        ).difference
    except ValueError:
        return False


def leads(batch: Batch, difference: Difference, output: Place | None) -> Iterator[Lead]:
    """For outputs that differ in value. The last lead has the cause, if one is found."""
    pair, failures = batch.pair, int(batch.wrong[:, 1:RANDOM_LANES].any(axis=0).sum())
    side = next((side for side, each in enumerate(pair.correspondence.machines) if isinstance(each, Network)), None)
    if cause := shifted(batch):
        yield Lead(None, cause)
        return
    is_gross = 4 * failures > RANDOM_LANES or side is None
    if is_gross and (lead := next(mended_by_rewiring(pair, difference, batch), None)):
        yield lead
        return
    if side is None:
        return
    lab = Laboratory(batch, difference, side)
    other = pair.correspondence.machines[1 - side]
    has_words = pair.correspondence.row is Row.NUMBERS_TO_BITS and not isinstance(other, Network)
    tracer = Tracer(lab) if has_words else None
    place = tracer.first_wrong() if tracer else _between_networks(lab)
    if tracer and output and not place:
        place = replace(
            output, held_right=_unprinted(tracer.holders(lab.base, (lab.round, lab.wrong_nodes[0])), output, other)
        )
    yield Lead(place)
    suspects = tracer.suspects[:3] if tracer else []
    first = [lab.network.names.index(place.node)] if place and place.operation else []
    behind = (node_of(lab.base, step) for step in (*suspects, *lab.steps(lab.base)))
    nodes = list(dict.fromkeys(node for node in (*first, *behind) if node is not None))
    if place and place.explains_output and not place.may_be_earlier:
        nodes = nodes[:1]
    experiments = chain(everywhere(lab), in_part(lab, suspects), in_nodes(lab, nodes[:1]))
    if failures >= _FEWEST_FAILURES:
        experiments = chain(experiments, other_constants(lab, nodes[:1]), in_nodes(lab, nodes[1:]))
        experiments = chain(experiments, other_constants(lab, nodes[1:]))
    if found := _likeliest(lab, tracer, (each for each in experiments if lab.matches(each.flow))):
        yield _confirmed(lab, tracer, found, place)
    elif cause := _pattern(lab, failures):
        yield Lead(None, cause)


def _likeliest(lab: Laboratory, tracer: Tracer | None, matching: Iterator[Experiment]) -> Experiment | None:
    """The first, but one that blames an operation goes last if the program has only that operation's right result.

    Samples may not tell a fault in one operation from the same fault in the one before it.
    """
    doubtful = None
    for experiment in matching:
        if not (tracer and experiment.is_one_operation):
            return experiment
        first = islice(lab.differences(experiment.flow, range(len(lab.network.nodes)), Basis.EXPERIMENT), 1)
        if any(tracer.holds(experiment.flow, new) or not tracer.holds(lab.base, old) for old, new, _ in first):
            return experiment
        doubtful = doubtful or experiment
    return doubtful


def _unprinted(right: tuple[Signal, ...], output: Place, program: Machine) -> tuple[Signal, ...]:
    """The signals, if they are predicates that have the right output when it is due, in place of the wrong ones."""
    printed, predicates = {signal.name for signal in output.signals}, set(program.names)
    is_due = all(signal.name in predicates and signal.round == output.signals[0].round for signal in right)
    replacing = sum(signal.name not in printed for signal in right)
    return right if is_due and replacing >= sum(signal.is_wrong for signal in output.signals) > 0 else ()


def _confirmed(lab: Laboratory, tracer: Tracer | None, experiment: Experiment, seen: Place | None) -> Lead:
    batch, label = lab.batch, "AB"[lab.side]
    text = f"equal if, in {label}, {experiment.condition}"
    cause = Cause(experiment.name, text, "samples", batch.distinct(batch.compared))
    place = None if seen and seen.basis is Basis.NAMES else _first_change(lab, tracer, experiment.flow, seen)
    if experiment.network is None:
        return Lead(place, cause)
    first, second = batch.pair.correspondence.machines
    machines = (first, experiment.network) if lab.side else (experiment.network, second)
    return Lead(place, cause, replace(batch.pair.correspondence, machines=machines))


def _first_change(lab: Laboratory, tracer: Tracer | None, flow: Flow, seen: Place | None) -> Place | None:
    """A change may reach further than the bug where that does no harm, so the program's signals can overrule it."""
    changes = list(islice(lab.differences(flow, range(len(lab.network.nodes)), Basis.EXPERIMENT), _MOST_CHANGES))
    if tracer is None:
        return changes[0][2] if changes else None
    for index, (_, _, place) in enumerate(changes):
        is_seen = seen and _identity(seen) == _identity(place)
        if is_seen and index and all(tracer.holds(lab.base, step) for step, _, _ in changes[:index]):
            return seen
    for step, changed, place in changes:
        is_right = tracer.holds(lab.base, step)
        place = replace(place, may_be_later=is_right and not (seen and _identity(seen) == _identity(place)))
        if signals := tracer.holders(flow, changed):
            return replace(place, signals=signals)
        if tracer.holds(flow, changed) or not is_right:
            node = place.round, lab.network.names.index(place.node)
            signals = tracer.holders(flow, node) if node in flow.values else ()
            return replace(place, signals=signals, signals_hold_node=bool(signals))
    return None


def _identity(place: Place) -> object:
    return place.round, place.node, place.operation, place.values


def _between_networks(lab: Laboratory) -> Place | None:
    """Nodes correspond by name, if the networks keep pace."""
    batch, difference = lab.batch, lab.difference
    other = batch.pair.correspondence.machines[1 - lab.side]
    if not isinstance(other, Network) or difference.rounds[0] != difference.rounds[1]:
        return None
    indexes = {name: index for index, name in enumerate(other.names)}
    nodes = [indexes.get(name, -1) for name in lab.network.names]
    if 2 * nodes.count(-1) > len(nodes):
        return None
    found = lab.differences(Laboratory(batch, difference, 1 - lab.side).base, nodes, Basis.NAMES)
    return next((place for *_, place in found), None)


def _pattern(lab: Laboratory, failures: int) -> Cause | None:
    """What all the failing samples have in common, when no change of the network mends them."""
    batch, flow, number = lab.batch, lab.base, lab.network.output_format
    compared, failing = np.asarray(batch.compared.any(axis=0)), batch.wrong.any(axis=0)
    if isinstance(number, Ieee):
        outputs = lab.outputs(flow)
        flipped = np.where(outputs & number.sign_bit - 1, outputs, outputs ^ number.sign_bit)
        if (lab.agreements(outputs) | lab.agreements(flipped)).all():
            return Cause(
                "signed zero", "equal if the sign of a zero output is ignored", "samples", batch.distinct(compared)
            )
    nan, infinite = np.zeros_like(compared), np.zeros_like(compared)
    for (_, slot), codes in flow.values.items():
        if isinstance(each := flow.format_of(slot), Ieee):
            nan |= is_nan(each, codes)
            infinite |= (codes & each.sign_bit - 1 == each.largest + 1) & each.infinities
    for name, what, lanes in (("NaN", "a NaN", nan), ("overflow", "an infinity", infinite)):
        if (
            failures >= _FEWEST_FAILURES
            and not (failing & ~lanes).any()
            and 2 * (compared & ~lanes).sum() > compared.sum()
        ):
            text = f"equal unless {'AB'[lab.side]} meets {what}"
            return Cause(name, text, "samples", batch.distinct(compared))
    return None
