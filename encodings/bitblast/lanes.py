"""Evaluate gates on Python integers, an assignment to each bit. It has no set-up cost, so it suits small jobs."""

from collections.abc import Iterable, Sequence

from bitblast.aig import Aig


def evaluate_lanes(gates: Aig, inputs: Sequence[int], roots: Iterable[int], every_lane: int) -> list[int]:
    """The roots' values in a graph without cells, given each variable's. `every_lane` has a 1 in each lane."""
    values, given = [0, every_lane], iter(inputs)
    for a, b in zip(gates.left[1:], gates.right[1:], strict=True):
        value = values[a] & values[b] if a else next(given)
        values += value, value ^ every_lane
    return [values[root] for root in roots]


def counting_lanes(count: int) -> list[int]:
    """Values for `count` variables under which lane k holds the bits of k."""
    every_lane = (1 << (1 << count)) - 1
    return [every_lane // ((1 << (1 << place)) + 1) << (1 << place) for place in range(count)]
