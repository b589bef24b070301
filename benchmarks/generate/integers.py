"""Unsigned arithmetic in gates, with prefix carries and no ripple."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise

from benchmarks.generate.gates import ONE, ZERO, Bits, Gates


def constant(value: int, width: int) -> Bits:
    return [value >> place & 1 for place in range(width)]


def resized(bits: Bits, width: int) -> Bits:
    return (bits + [ZERO] * width)[:width]


def equals(gates: Gates, bits: Bits, value: int) -> int:
    return gates.every(bit ^ wanted ^ 1 for bit, wanted in zip(bits, constant(value, len(bits)), strict=True))


def choose(gates: Gates, condition: int, then: Bits, otherwise: Bits) -> Bits:
    return [gates.choose(condition, a, b) for a, b in zip(then, otherwise, strict=True)]


def select(gates: Gates, options: Iterable[tuple[int, Bits]]) -> Bits:
    """The bits whose condition holds, or zeros if none does. At most one may."""
    masked = ([gates.both(condition, bit) for bit in bits] for condition, bits in options)
    return [gates.some(column) for column in zip(*masked, strict=True)]


def add(gates: Gates, a: Bits, b: Bits, carry: int = ZERO) -> Bits:
    """Sklansky's adder. The sum is one bit wider than `a`; `b` is cut or padded to fit."""
    pairs = list(zip(a, resized(b, len(a)), strict=True))
    halves = [gates.differ(x, y) for x, y in pairs]
    carries, passes = [carry, *(gates.both(x, y) for x, y in pairs)], [ZERO, *halves]
    for level in range(len(a).bit_length()):
        for place in range(len(carries)):
            if place >> level & 1:
                below = (place >> level << level) - 1
                carries[place] = gates.either(carries[place], gates.both(passes[place], carries[below]))
                passes[place] = gates.both(passes[place], passes[below])
    return [*map(gates.differ, halves, carries, strict=False), carries[-1]]


def subtract(gates: Gates, a: Bits, b: Bits) -> Bits:
    """The difference modulo the width of `a`, and then a bit that says a >= b."""
    return add(gates, a, [bit ^ 1 for bit in resized(b, len(a))], ONE)


def running_or(gates: Gates, bits: Sequence[int]) -> Bits:
    """Item i says whether any of the first i bits is set."""
    seen = [ZERO]
    for bit in bits:
        seen.append(gates.either(seen[-1], bit))
    return seen


def negated_if(gates: Gates, condition: int, bits: Bits) -> Bits:
    """Two's complement: the bits above the lowest one flip."""
    lower = running_or(gates, bits)
    return [gates.differ(bit, gates.both(condition, lower[place])) for place, bit in enumerate(bits)]


def multiply(gates: Gates, a: Bits, b: Bits) -> Bits:
    """Compress each column of partial products to two bits, highest row first, and add once."""
    columns = [deque[int]() for _ in range(len(a) + len(b) + 1)]
    for row in reversed(range(len(b))):
        for place, bit in enumerate(a, row):
            if (product := gates.both(bit, b[row])) != ZERO:
                columns[place].append(product)
    rows: tuple[Bits, Bits] = [], []
    for column, above in pairwise(columns):
        while len(column) > 2:
            x, y, z = column.popleft(), column.popleft(), column.popleft()
            half = gates.differ(x, y)
            column.append(gates.differ(half, z))
            above.append(gates.choose(half, z, x))
        for bits in rows:
            bits.append(column.popleft() if column else ZERO)
    return add(gates, *rows)[:-1]


def shift_left(gates: Gates, bits: Bits, amount: Bits) -> Bits:
    """The result is wide enough to lose nothing."""
    for level, shifts in enumerate(amount):
        padding = [ZERO] * (1 << level)
        bits = choose(gates, shifts, padding + bits, bits + padding)
    return bits


def shift_right_sticky(gates: Gates, bits: Bits, amount: Bits) -> Bits:
    """Whatever is shifted out is kept, as an OR, in the lowest bit."""
    levels = len(bits).bit_length()
    for level, shifts in enumerate([*amount[:levels], gates.some(amount[levels:])]):
        kept = (1 << level) + 1
        bits = choose(gates, shifts, resized([gates.some(bits[:kept]), *bits[kept:]], len(bits)), bits)
    return bits


def normalise(gates: Gates, bits: Bits) -> tuple[Bits, Bits]:
    """Shift left until the top bit is set. Also returns how far."""
    distance = []
    for level in reversed(range((len(bits) - 1).bit_length())):
        distance.append(gates.some(bits[-(1 << level) :]) ^ 1)
        bits = choose(gates, distance[-1], resized([ZERO] * (1 << level) + bits, len(bits)), bits)
    return bits, distance[::-1]
