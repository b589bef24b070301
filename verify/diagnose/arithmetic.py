"""Experiments on a network's arithmetic: which change makes it behave as the other side does?"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bitblast.formats import NAMED_FORMATS, Format, Ieee, Mode, Radix
from bitblast.operators import MIXED, Kind, Operator, Rounding
from verify.diagnose.flow import Flow, Step
from verify.diagnose.laboratory import Laboratory
from verify.model.graph import Operation
from verify.model.network import Datapath, Network
from verify.simulate.arithmetic import Array, code_type
from verify.simulate.batched import apply

_AS_MIXED = {Kind.ADD: Kind.SUM, Kind.SUB: Kind.DIFFERENCE, Kind.MUL: Kind.PRODUCT} | {kind: kind for kind in MIXED}
_PRODUCTS = (Kind.MUL, Kind.PRODUCT)
_MOST_SINGLE = 4
_MODES = {
    Mode.TOWARD_ZERO: ("truncation", "truncated toward zero"),
    Mode.NEAREST: ("rounding", "rounded to nearest"),
    Mode.DOWN: ("truncation", "rounded down, by dropping their low bits"),
    Mode.HALF_UP: ("rounding", "rounded with ties going up"),
}


class Experiment(NamedTuple):
    name: str
    condition: str
    """It completes "equal if"."""
    flow: Flow
    network: Network | None
    """The changed network, if a network can express the change."""
    is_one_operation: bool = False


class _Tweak(NamedTuple):
    name: str
    condition: str
    result: Callable[[Operator, list[Array]], Array | None]
    datapath: Callable[[Datapath], Datapath] | None = None


def everywhere(lab: Laboratory) -> Iterator[Experiment]:
    network, nodes = lab.network, range(len(lab.network.nodes))
    other = replace(network, order="pairwise" if network.order == "sequential" else "sequential")
    yield Experiment("sum order", f"the sums are {other.order}", lab.run(other), other)
    for tweak in _tweaks(network):
        if _altered(lab, tweak):
            yield _tweaked(lab, tweak, "", lambda slot, operation: True, nodes)
    first = not network.datapath_of(len(nodes) - 1).bias_first
    other = _with_datapaths(network, nodes, lambda path: replace(path, bias_first=first))
    yield Experiment("sum order", f"the bias is added {'first' if first else 'last'}", lab.run(other), other)
    if all(isinstance(each, Ieee) for each in network.formats):
        wide = NAMED_FORMATS["float32"]
        for condition, edit in (
            ("each product is added unrounded (fused)", lambda path: replace(path, products=None)),
            ("the sums are kept in float32", lambda path: replace(path, products=wide, accumulator=wide)),
        ):
            other = _with_datapaths(network, nodes, edit)
            yield Experiment("precision", condition, lab.run(other), other)


def in_part(lab: Laboratory, suspects: Sequence[Step]) -> Iterator[Experiment]:
    """In the products or the additions alone, or in one operation."""
    suspected = {slot for _, slot in suspects}
    for tweak in _tweaks(lab.network):
        if altered := _altered(lab, tweak):
            yield _tweaked(lab, tweak, " in the products", lambda _, each: each.operator.kind in _PRODUCTS)
            yield _tweaked(lab, tweak, " in the additions", lambda _, each: each.role == "sum")
        for slot in sorted(altered, key=lambda slot: slot not in suspected)[:_MOST_SINGLE]:
            where = f" in {lab.base.labels[slot]} of {lab.network.names[altered[slot].node]}"
            yield _tweaked(lab, tweak, where, _at_slot(slot))._replace(is_one_operation=True)


def in_nodes(lab: Laboratory, nodes: Sequence[int]) -> Iterator[Experiment]:
    network = lab.network
    reached = [(tweak, {each.node for each in _altered(lab, tweak).values()}) for tweak in _tweaks(network)]
    for node in nodes:
        name, activation = network.names[node], network.nodes[node].activation
        yield from (_tweaked(lab, tweak, f" in {name}", _in_node(node), [node]) for tweak, at in reached if node in at)
        for replacement in ("identity", "relu"):
            if replacement != activation and len(network.nodes[node].sums) == 1:
                changed = list(network.nodes)
                changed[node] = replace(changed[node], activation=replacement)
                other = replace(network, nodes=tuple(changed))
                yield Experiment("activation", f"the activation of {name} is {replacement}", lab.run(other), other)


_Scope = Callable[[int, Operation], bool]


def _at_slot(wanted: int) -> _Scope:
    return lambda slot, operation: slot == wanted


def _in_node(node: int) -> _Scope:
    return lambda slot, operation: operation.node == node


def _tweaked(lab: Laboratory, tweak: _Tweak, where: str, scope: _Scope, nodes: Sequence[int] = ()) -> Experiment:
    def change(step: Step, operation: Operation, operands: list[Array]) -> Array | None:
        return tweak.result(operation.operator, operands) if scope(step[1], operation) else None

    network = _with_datapaths(lab.network, nodes, tweak.datapath) if nodes and tweak.datapath else None
    return Experiment(tweak.name, tweak.condition + where, lab.run(lab.network, change), network)


def _altered(lab: Laboratory, tweak: _Tweak) -> dict[int, Operation]:
    """The operations whose results it changes on the counterexample."""
    flow, groups = lab.base, defaultdict(list)
    for round_, slot in lab.steps(flow):
        if isinstance(operation := flow.graph.values[slot], Operation):
            groups[operation.operator].append((round_, slot, operation))
    altered = {}
    for operator, group in groups.items():
        rows = ([flow.values[round_, each][0] for each in operation.operands] for round_, _, operation in group)
        columns = zip(zip(*rows, strict=True), operator.operands, strict=True)
        results = tweak.result(operator, [np.array(column, code_type(number)) for column, number in columns])
        for (round_, slot, operation), result in zip(group, () if results is None else results, strict=False):
            if result != flow.values[round_, slot][0]:
                altered[slot] = operation
    return dict(sorted(altered.items()))


def _with_datapaths(network: Network, nodes: Sequence[int], edit: Callable[[Datapath], Datapath]) -> Network:
    changed = list(network.nodes)
    for node in nodes:
        changed[node] = replace(changed[node], datapath=edit(network.datapath_of(node)))
    return replace(network, nodes=tuple(changed))


def _tweaks(network: Network) -> Iterator[_Tweak]:
    formats, path = network.formats, network.datapath_of(len(network.nodes) - 1)
    if any(isinstance(each, Radix) for each in formats):
        return
    has_floats = any(isinstance(each, Ieee) for each in formats)
    for mode, (name, how) in _MODES.items():
        if mode != path.rounding.mode and not (has_floats and mode in (Mode.DOWN, Mode.HALF_UP)):
            yield _rounding(name, f"results are {how}", mode=mode)
    assert not isinstance(path.accumulator, Radix)
    yield _overflow(not path.accumulator.saturate)
    if has_floats:
        flush = not path.rounding.flush
        yield _rounding("subnormals", f"subnormal numbers are {'flushed to zero' if flush else 'kept'}", flush=flush)
        yield _Tweak("subnormals", "subnormal results are flushed to zero", _after(_flushed))
        yield _Tweak("signed zero", "a result of -0 becomes +0", _after(_unsigned_zero))
        yield _Tweak("signed zero", "relu keeps the sign of -0", _relu(lambda number, x: x == number.sign_bit, None))
        yield _Tweak("NaN", "relu turns NaN into 0", _relu(is_nan, 0))


def _rounding(name: str, condition: str, mode: Mode | None = None, flush: bool | None = None) -> _Tweak:
    def changed(rounding: Rounding) -> Rounding:
        return Rounding(mode or rounding.mode, rounding.flush if flush is None else flush)

    def result(operator: Operator, operands: list[Array]) -> Array | None:
        if operator.kind not in _AS_MIXED:
            return None
        return apply(operator._replace(kind=_AS_MIXED[operator.kind], rounding=changed(operator.rounding)), *operands)

    return _Tweak(name, condition, result, lambda path: replace(path, rounding=changed(path.rounding)))


def _overflow(saturate: bool) -> _Tweak:
    def changed(number: Format) -> Format:
        return number if isinstance(number, Radix) else replace(number, saturate=saturate)

    def result(operator: Operator, operands: list[Array]) -> Array | None:
        if operator.kind not in _AS_MIXED or operator.result is None:
            return None
        return apply(operator._replace(kind=_AS_MIXED[operator.kind], result=changed(operator.result)), *operands)

    def datapath(path: Datapath) -> Datapath:
        return replace(path, products=path.products and changed(path.products), accumulator=changed(path.accumulator))

    return _Tweak("overflow", "overflow saturates" if saturate else "overflow does not saturate", result, datapath)


def is_nan(number: Format | None, codes: Array) -> Array:
    if not isinstance(number, Ieee):
        return np.zeros(codes.shape, bool)
    return np.asarray(codes & number.sign_bit - 1 > number.largest + number.infinities)


def _flushed(number: Ieee, codes: Array) -> Array:
    return np.where(codes & number.sign_bit - 1 < 1 << number.fraction_bits, codes & number.sign_bit, codes)


def _unsigned_zero(number: Ieee, codes: Array) -> Array:
    return np.where(codes == number.sign_bit, number.round(Fraction(0)), codes)


def _after(mend: Callable[[Ieee, Array], Array]) -> Callable[[Operator, list[Array]], Array | None]:
    def result(operator: Operator, operands: list[Array]) -> Array | None:
        is_rounded = operator.kind in _AS_MIXED
        return (
            mend(number, apply(operator, *operands))
            if is_rounded and isinstance(number := operator.result, Ieee)
            else None
        )

    return result


def _relu(when: Callable[[Ieee, Array], Array], code: int | None) -> Callable[[Operator, list[Array]], Array | None]:
    """A relu that gives the code, or else its operand, for some operands."""

    def result(operator: Operator, operands: list[Array]) -> Array | None:
        if operator.kind is not Kind.RELU or not isinstance(operator.result, Ieee):
            return None
        (x,) = operands
        return np.where(when(operator.result, x), x if code is None else code, apply(operator, x))

    return result
