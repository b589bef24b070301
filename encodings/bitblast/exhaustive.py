"""Try every assignment of a few dozen variables, by compiling the gates to straight-line vector code.

Compiling takes up to half a second for thousands of gates, after which a gate costs a fraction of a cycle a vector.
"""

import ctypes
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, stack_size

from bitblast.aig import constant_word
from bitblast.circuit import Circuit
from bitblast.jit import Kernel, vector_words
from bitblast.lanes import counting_lanes, evaluate_lanes

FEWEST_VARIABLES = 24
"""So many vary in one call: the first variables across a vector, and the last in the compiled loop."""

_MOST_UNOPTIMISED_CALLS = 8
"""Optimised code takes five times as long to make, and a third as long to run."""
_BLOCK_LINES = 300
"""The time that LLVM takes over a basic block grows faster than its length."""


def find_satisfying(gates: Circuit, target: int, threads: int) -> list[int] | None:
    """Values of the variables, at least `FEWEST_VARIABLES` of them, that make a literal of a cell-free circuit true."""
    lanes, outer_count = 64 * vector_words(), len(gates.variables) - FEWEST_VARIABLES
    lane_count = lanes.bit_length() - 1
    optimises = 1 << outer_count > _MOST_UNOPTIMISED_CALLS
    assembly = _assembly(gates, target, lane_count, is_one_block=optimises)
    kernel, found = Kernel(assembly, (ctypes.c_int64,), optimises=optimises), Event()

    def search(share: range) -> tuple[int, ...] | None:
        for outer in share:
            if found.is_set():
                break
            if (inner := kernel(outer)) >= 0:
                found.set()
                return constant_word(outer, outer_count) + constant_word(inner, FEWEST_VARIABLES - lane_count)
        return None

    # A gate is up to two vectors, and each may get a place of its own on the stack.
    with _stacks_of(len(gates) * 2 * lanes // 8), ThreadPoolExecutor(threads) as pool:
        shares = [range(first, 1 << outer_count, threads) for first in range(threads)]
        fixed = next(filter(None, pool.map(search, shares)), None)
    if fixed is None:
        return None
    every_lane = (1 << lanes) - 1
    inputs = [*counting_lanes(lane_count), *(bit * every_lane for bit in fixed)]
    (hits,) = evaluate_lanes(gates, inputs, [target], every_lane)
    return [*constant_word(hits.bit_length() - 1, lane_count), *fixed]


@contextmanager
def _stacks_of(size: int) -> Iterator[None]:
    """Threads that start meanwhile get so many bytes of stack, and a megabyte or two to spare."""
    usual = stack_size((size >> 20) + 2 << 20)
    try:
        yield
    finally:
        stack_size(usual)


def _assembly(gates: Circuit, target: int, lane_count: int, *, is_one_block: bool) -> str:
    """`kernel(outer)` gives the first value of the loop's variables that satisfies the target in some lane, or -1."""
    words, loop_count = (1 << lane_count) // 64, FEWEST_VARIABLES - lane_count
    vector = f"<{words} x i64>"
    before, inside = [f"%n0 = and {vector} zeroinitializer, zeroinitializer"], list[str]()
    nodes = [literal >> 1 for literal in gates.variables]
    for node, lanes in zip(nodes, counting_lanes(lane_count), strict=False):
        values = ", ".join(f"i64 {ctypes.c_int64(lanes >> 64 * word).value}" for word in range(words))
        before.append(f"%n{node} = or {vector} <{values}>, zeroinitializer")
    for lines, counter, part in (
        (before, "%outer", nodes[lane_count:-loop_count]),
        (inside, "%inner", nodes[-loop_count:]),
    ):
        for place, node in enumerate(part):
            lines += (
                f"%top{node} = shl i64 {counter}, {63 - place}",
                f"%all{node} = ashr i64 %top{node}, 63",
                f"%one{node} = insertelement {vector} poison, i64 %all{node}, i64 0",
                f"%n{node} = shufflevector {vector} %one{node}, {vector} poison, <{words} x i32> zeroinitializer",
            )
    # A node's register may hold its negation, which turns most inverters into a choice of instruction.
    negated, varies = bytearray(len(gates)), set(nodes[-loop_count:])
    for node, exclusive, operands in _operations(gates, target):
        a, b = (literal ^ negated[literal >> 1] for literal in operands)
        lines = before
        if a >> 1 in varies or b >> 1 in varies:
            varies.add(node)
            lines = inside
        if exclusive or a & 1 == b & 1:
            instruction = "xor" if exclusive else "or" if a & 1 else "and"
            negated[node] = (a ^ b) & 1 if exclusive else a & 1
            lines.append(f"%n{node} = {instruction} {vector} %n{a >> 1}, %n{b >> 1}")
        else:
            plain, inverted = (b, a) if a & 1 else (a, b)
            lines.append(f"%not{node} = xor {vector} %n{inverted >> 1}, splat (i64 -1)")
            lines.append(f"%n{node} = and {vector} %not{node}, %n{plain >> 1}")
        if not is_one_block and len(lines) % _BLOCK_LINES < 2:
            lines.append(f"br label %after{node}\nafter{node}:")
    return "\n".join(
        [
            "define i64 @kernel(i64 %outer) {\nentry:",
            *before,
            "br label %ready\nready:\nbr label %loop\nloop:\n%inner = phi i64 [0, %ready], [%next, %again]",
            *inside,
            f"%lanes = icmp ne {vector} %n{target >> 1}, splat (i64 {-(target & 1 ^ negated[target >> 1])})",
            f"%mask = bitcast <{words} x i1> %lanes to i{words}\n%hit = icmp ne i{words} %mask, 0",
            "br i1 %hit, label %found, label %again\nagain:\n%next = add i64 %inner, 1",
            f"%more = icmp ult i64 %next, {1 << loop_count}",
            "br i1 %more, label %loop, label %none\nfound:\nret i64 %inner\nnone:\nret i64 -1\n}",
        ]
    )


def _operations(gates: Circuit, target: int) -> list[tuple[int, bool, tuple[int, int]]]:
    """The gates to compute, in order, each with whether it is taken as an exclusive or, and its operands."""
    operations, needed = [], {target >> 1}
    for node in range(target >> 1, 0, -1):
        if node in needed and gates.left[node]:
            exclusive = gates.xor_operands(node)
            a, b = exclusive or (gates.left[node], gates.right[node])
            needed.update((a >> 1, b >> 1))
            operations.append((node, exclusive is not None, (a, b)))
    return operations[::-1]
