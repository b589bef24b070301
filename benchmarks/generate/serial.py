"""Programs that share one multiplier and one adder among all the terms of the network."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from benchmarks.generate.floats import Floats, NanStyle
from benchmarks.generate.gates import ONE, ZERO, Bits
from benchmarks.generate.integers import choose, select
from benchmarks.generate.networks import Network, SumOrder
from benchmarks.generate.programs import Counter, CounterStyle, Program


class _Step(NamedTuple):
    """One addition to an accumulator: of a product or, with no weight, of the next accumulator, which is emptied."""

    accumulator: int
    source: int | None = None
    """None for the number 1, by which a bias is multiplied."""
    weight: float | None = None
    completes: int | None = None
    """The node whose sum this finishes."""


def serial(network: Network, nan: NanStyle, counter: CounterStyle, *, done: bool, skips_zeros: bool) -> Program:
    """An MLP's layers are computed once, in order. An RNN's new values wait in `nN` until all are known."""
    is_recurrent, steps = network.depth is None, _schedule(network)
    program = Program(network, pace=len(steps))
    gates, floats, registers = program.gates, Floats(program.gates, network.format, nan), program.node_registers()
    # Adding to -0 changes no number, so it serves as the empty sum.
    empty = floats.constant(-0.0)
    accumulators = [
        program.register(f"acc{each}", empty) for each in range(max(step.accumulator for step in steps) + 1)
    ]
    pc = Counter(program, "pc", counter, len(steps), repeats=is_recurrent)
    active = _skipping(floats, pc.at, steps, registers) if skips_zeros else pc.at
    pc.go_on_from(active)

    def when[Item](key: Callable[[_Step], Item]) -> dict[Item, int]:
        """For each value of the key, the signal that the active step has it."""
        groups = defaultdict(list)
        for step, signal in zip(steps, active, strict=True):
            groups[key(step)].append(signal)
        return defaultdict(lambda: ZERO, {value: gates.some(signals) for value, signals in groups.items()})

    reads, adds_to = when(lambda step: step.source), when(lambda step: step.accumulator)
    empties = when(lambda step: step.accumulator + 1 if step.weight is None else None)
    completes = when(lambda step: step.completes)
    rectifies = when(lambda step: step.completes is not None and network.nodes[step.completes].relu)[True]
    weights = when(lambda step: step.weight or 0.0)
    weight = select(gates, ((signal, floats.constant(value)) for value, signal in weights.items()))
    operand = select(
        gates, [(reads[None], floats.constant(1)), *((reads[i], each) for i, each in enumerate(registers))]
    )
    term = floats.multiply(operand, weight)
    for index, accumulator in enumerate(accumulators):
        term = choose(gates, empties[index], accumulator, term)
    held = accumulators[0]
    for index, accumulator in enumerate(accumulators):
        held = choose(gates, adds_to[index], accumulator, held)
    total = floats.add(held, term)
    result = choose(gates, rectifies, floats.relu(total), total)

    empties[0] = completes[None] ^ 1
    for index, accumulator in enumerate(accumulators):
        following = choose(gates, adds_to[index], total, accumulator)
        program.update(accumulator, choose(gates, empties[index], empty, following))
    for index, register in enumerate(registers):
        if is_recurrent and index != steps[-1].completes:
            waiting = program.register(f"n{index}", floats.constant(0))
            program.update(waiting, result, when=completes[index])
            program.update(register, waiting, when=active[-1])
        else:
            program.update(register, result, when=completes[index])
    if done:
        program.flag = program.predicate("done", ONE if is_recurrent else ZERO)
        program.update([program.flag], [active[-1]])
    program.notes.append(f"pc goes through {len(steps)} steps, and picks each one's operand and weight.")
    program.notes.append("acc holds the sum so far" + (", and nN a node's next value." if is_recurrent else "."))
    return program


def _schedule(network: Network) -> list[_Step]:
    steps: list[_Step] = []
    for index, node in enumerate(network.nodes):
        if node.terms:
            steps += _sum([*node.terms, (None, node.bias)], network.order, 0)
            steps[-1] = steps[-1]._replace(completes=index)
    return steps


def _sum(terms: Sequence[tuple[int | None, float]], order: SumOrder, accumulator: int) -> Iterator[_Step]:
    """A pairwise sum is that of the longest proper prefix of 2^k terms, plus that of the rest."""
    if order == "sequential" or len(terms) <= 3:
        yield from (_Step(accumulator, source, weight) for source, weight in terms)
        return
    split = 1 << (len(terms) - 1).bit_length() - 1
    yield from _sum(terms[:split], order, accumulator)
    if len(terms) == split + 1:
        yield _Step(accumulator, *terms[split])
    else:
        yield from _sum(terms[split:], order, accumulator + 1)
        yield _Step(accumulator)


def _skipping(floats: Floats, at: Bits, steps: Sequence[_Step], registers: Sequence[Bits]) -> Bits:
    """The first step from `at` on whose operand is not zero.

    Leaving out a zero product can change only the sign of a zero sum, and a bias that is not -0 settles that sign.
    """
    gates, is_zero = floats.gates, [floats.is_zero(register) for register in registers]
    active, passed = [], ZERO
    for step, here in zip(steps, at, strict=True):
        reached, skips = gates.either(here, passed), ZERO if step.source is None else is_zero[step.source]
        active.append(gates.both(reached, skips ^ 1))
        passed = gates.both(reached, skips)
    return active
