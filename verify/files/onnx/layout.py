"""Units laid out in rounds, as the nodes of a network."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from verify.files.onnx.exact import Copy, copying
from verify.files.onnx.units import Units, check_size
from verify.model.network import Datapath, Node, Sum, Term


class Layout(NamedTuple):
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]
    round: int
    """The one in which the outputs hold the result."""


class _Carrier(NamedTuple):
    """For the result of some datapath: its zero, and the node that holds it a round longer."""

    zero: int
    copy: Copy
    datapath: Datapath | None


def lay_out(units: Units, names: Sequence[str], outputs: Sequence[int], pairwise: bool) -> Layout:
    """A unit has its value one round after its last source. A chain of copies carries it to later readers.

    Nodes are in the order of their units, so every sum keeps the order of its terms.
    """
    carrying = _carriers(units)
    live = _fuse(units, outputs, pairwise)
    constants = {unit for unit in live[units.input_count :] if _is_constant(units, unit)}
    rounds = [0] * len(units)
    read_in: defaultdict[int, set[int]] = defaultdict(set)
    for unit in live[units.input_count :]:
        if unit not in constants:
            before = max(map(rounds.__getitem__, units.sources[unit]), default=0)
            read_in[before].update(units.sources[unit])
            rounds[unit] = before + 1
    last = max(map(rounds.__getitem__, outputs))
    read_in[last].update(outputs)

    delays = [0] * len(units)
    for round_ in sorted(read_in):
        for unit in read_in[round_] - constants:
            delays[unit] = round_ - rounds[unit]
    sizes = [1 + delays[unit] for unit in live]
    check_size(sum(sizes), sum(len(units.sources[unit]) for unit in live))
    firsts = dict(zip(live, accumulate(sizes, initial=0), strict=False))
    holders = {
        round_: {unit: firsts[unit] + min(round_ - rounds[unit], delays[unit]) for unit in read}
        for round_, read in read_in.items()
    }

    nodes: list[Node] = []
    output_set = set(outputs)
    for unit in live:
        own, bias = rounds[unit], units.biases[unit]
        named = own + delays[unit] if unit in output_set else own
        sources = map(holders.get(own - 1, {}).__getitem__, units.sources[unit])
        total, activation = (
            Sum(tuple(map(Term, sources, units.weights[unit], strict=True)), bias),
            units.activations[unit],
        )
        datapath = units.datapaths[unit]
        zero, copy, copy_datapath = carrying(datapath)
        start = None if unit < units.input_count else bias if unit in constants else zero
        for round_ in range(own, own + delays[unit] + 1):
            name = names[unit] if round_ == named else f"{names[unit]}.round{round_}"
            nodes.append(Node(name, start, (total,), activation, None, datapath))
            total, activation = Sum((Term(len(nodes) - 1, copy.weight),), copy.bias), "identity"
            start, datapath = zero, copy_datapath
    return Layout(tuple(nodes), tuple(holders[last][unit] for unit in outputs), last)


def _carriers(units: Units) -> Callable[[Datapath | None], _Carrier]:
    plain = Datapath.plain(units.datapath.numbers)

    @cache
    def carrier(datapath: Datapath | None) -> _Carrier:
        number = (datapath or plain).numbers
        copy = copying(number)
        return _Carrier(number.at_rank(0), copy, None if copy.datapath == plain else copy.datapath)

    return carrier


def _is_constant(units: Units, unit: int) -> bool:
    return not units.sources[unit] and units.activations[unit] == "identity" and units.datapaths[unit] is None


def _fuse(units: Units, outputs: Sequence[int], pairwise: bool) -> list[int]:
    """Let a unit take over its one source wherever that changes no bit. Gives the units that are still needed."""
    readers, carrying = Counter(outputs), _carriers(units)
    for unit in reversed(range(len(units))):
        if unit in readers:
            readers.update(units.sources[unit])
    for unit in sorted(readers):
        sources = units.sources[unit]
        if len(sources) != 1:
            continue
        [inner] = sources
        _, copy, datapath = carrying(units.datapaths[inner])
        if inner < units.input_count or readers[inner] > 1:
            continue
        if units.weights[unit][0] != copy.weight or units.datapaths[unit] != datapath:
            continue
        adds, activates = units.biases[unit] != copy.bias, units.activations[unit] != "identity"
        # Any other datapath may hold more in its accumulator than in its result.
        if units.datapaths[inner] is not None and (adds or activates):
            continue
        if adds:
            # A pairwise sum adds its bias last only after 1, 2, 4, ... terms.
            comes_last = not pairwise or len(units.sources[inner]).bit_count() <= 1
            if not (comes_last and units.biases[inner] == copy.bias and units.activations[inner] == "identity"):
                continue
        elif not activates or units.activations[inner] == "identity":
            units.biases[unit] = units.biases[inner]
        else:
            continue
        if not activates:
            units.activations[unit] = units.activations[inner]
        units.sources[unit], units.weights[unit] = units.sources[inner], units.weights[inner]
        units.datapaths[unit] = units.datapaths[inner]
        del readers[inner]
    return sorted({*range(units.input_count), *readers})
