"""Try every assignment of a few dozen variables, by compiling the gates to straight-line vector code.

Compiling takes about a second for thousands of gates, after which a gate costs a fraction of a cycle for 256 cases.
"""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from bitblast.aig import constant_word
from bitblast.circuit import Circuit
from bitblast.jit import Kernel
from bitblast.lanes import counting_lanes, evaluate_lanes

_LANE_VARIABLES = 8
_LOOP_VARIABLES = 16
"""The first variables vary across a vector, the last in the compiled loop, and the rest from call to call."""
FEWEST_VARIABLES = _LANE_VARIABLES + _LOOP_VARIABLES

_VECTOR = "<4 x i64>"


def find_satisfying(gates: Circuit, target: int, threads: int) -> list[int] | None:
    """Values of the variables, at least `FEWEST_VARIABLES` of them, that make a literal of a cell-free circuit true."""
    outer_count = len(gates.variables) - FEWEST_VARIABLES
    kernel, found = Kernel(_assembly(gates, target), (ctypes.c_int64,)), Event()

    def search(share: range) -> tuple[int, ...] | None:
        for outer in share:
            if found.is_set():
                break
            if (inner := kernel(outer)) >= 0:
                found.set()
                return constant_word(outer, outer_count) + constant_word(inner, _LOOP_VARIABLES)
        return None

    with ThreadPoolExecutor(threads) as pool:
        shares = [range(first, 1 << outer_count, threads) for first in range(threads)]
        fixed = next(filter(None, pool.map(search, shares)), None)
    if fixed is None:
        return None
    every_lane = (1 << (1 << _LANE_VARIABLES)) - 1
    inputs = [*counting_lanes(_LANE_VARIABLES), *(bit * every_lane for bit in fixed)]
    (lanes,) = evaluate_lanes(gates, inputs, [target], every_lane)
    return [*constant_word(lanes.bit_length() - 1, _LANE_VARIABLES), *fixed]


def _assembly(gates: Circuit, target: int) -> str:
    """`kernel(outer)` gives the first value of the loop's variables that satisfies the target in some lane, or -1."""
    before, inside = [f"%n0 = and {_VECTOR} zeroinitializer, zeroinitializer"], list[str]()
    nodes = [literal >> 1 for literal in gates.variables]
    for node, lanes in zip(nodes, counting_lanes(_LANE_VARIABLES), strict=False):
        words = ", ".join(f"i64 {ctypes.c_int64(lanes >> shift).value}" for shift in range(0, 256, 64))
        before.append(f"%n{node} = or {_VECTOR} <{words}>, zeroinitializer")
    for lines, counter, part in (
        (before, "%outer", nodes[_LANE_VARIABLES:-_LOOP_VARIABLES]),
        (inside, "%inner", nodes[-_LOOP_VARIABLES:]),
    ):
        for place, node in enumerate(part):
            lines += (
                f"%top{node} = shl i64 {counter}, {63 - place}",
                f"%all{node} = ashr i64 %top{node}, 63",
                f"%one{node} = insertelement {_VECTOR} poison, i64 %all{node}, i64 0",
                f"%n{node} = shufflevector {_VECTOR} %one{node}, {_VECTOR} poison, <4 x i32> zeroinitializer",
            )
    # A node's register may hold its negation, which turns most inverters into a choice of instruction.
    negated, varies = bytearray(len(gates)), set(nodes[-_LOOP_VARIABLES:])
    for node in gates.cone([target]):
        if not gates.left[node]:
            continue
        exclusive = gates.xor_operands(node)
        a, b = (literal ^ negated[literal >> 1] for literal in exclusive or (gates.left[node], gates.right[node]))
        lines = before
        if a >> 1 in varies or b >> 1 in varies:
            varies.add(node)
            lines = inside
        if exclusive or a & 1 == b & 1:
            instruction = "xor" if exclusive else "or" if a & 1 else "and"
            negated[node] = (a ^ b) & 1 if exclusive else a & 1
            lines.append(f"%n{node} = {instruction} {_VECTOR} %n{a >> 1}, %n{b >> 1}")
        else:
            plain, inverted = (b, a) if a & 1 else (a, b)
            lines.append(f"%not{node} = xor {_VECTOR} %n{inverted >> 1}, splat (i64 -1)")
            lines.append(f"%n{node} = and {_VECTOR} %not{node}, %n{plain >> 1}")
    return "\n".join(
        [
            "define i64 @kernel(i64 %outer) {\nentry:",
            *before,
            "br label %loop\nloop:\n%inner = phi i64 [0, %entry], [%next, %again]",
            *inside,
            f"%lanes = icmp ne {_VECTOR} %n{target >> 1}, splat (i64 {-(target & 1 ^ negated[target >> 1])})",
            "%mask = bitcast <4 x i1> %lanes to i4\n%hit = icmp ne i4 %mask, 0",
            "br i1 %hit, label %found, label %again\nagain:\n%next = add i64 %inner, 1",
            f"%more = icmp ult i64 %next, {1 << _LOOP_VARIABLES}",
            "br i1 %more, label %loop, label %none\nfound:\nret i64 %inner\nnone:\nret i64 -1\n}",
        ]
    )
