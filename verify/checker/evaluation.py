"""Evaluating gates on many cases at once, one case to each *lane*, or bit, of a row of bytes."""

import ctypes
import operator
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from bitblast.circuit import Circuit
from bitblast.gates import expand

Bytes = NDArray[np.uint8]

VECTOR_LANES = 256
_CASES_WORTH_COMPILING = 1 << 22
_MOST_COMPILED_GATES = 50_000
_MOST_BITS_IN_FLIGHT = 1 << 31
_VECTOR = "<4 x i64>"
_FUNCTIONS = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


class Evaluator:
    """Maps a row for each variable to a row for each root. It uses Python's integers, or else machine code."""

    def __init__(self, circuit: Circuit, roots: Sequence[int], cases: int) -> None:
        self._inputs = len(circuit.variables)
        self._program, self._outputs = _program(*expand(circuit, roots))
        self._kernel = None
        self.most_lanes = min(max(_MOST_BITS_IN_FLIGHT // (len(self._program) + 1), VECTOR_LANES), 1 << 16)
        if cases > _CASES_WORTH_COMPILING and len(self._program) <= _MOST_COMPILED_GATES:
            from bitblast.jit import Kernel

            self._kernel = Kernel(self._assembly(), (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64))
            self.most_lanes = 1 << 19

    def __call__(self, rows: Bytes) -> Bytes:
        """The rows are whole vectors long."""
        width = rows.shape[1]
        if self._kernel:
            rows, results = np.ascontiguousarray(rows), np.empty((len(self._outputs), width), np.uint8)
            self._kernel(rows.ctypes.data, results.ctypes.data, 8 * width // VECTOR_LANES)
            return results
        values = [0, (1 << 8 * width) - 1, *(int.from_bytes(row.tobytes()) for row in rows)]
        for name, a, b in self._program:
            values.append(_FUNCTIONS[name](values[a], values[b]))
        return np.stack([np.frombuffer(values[output].to_bytes(width), np.uint8) for output in self._outputs])

    def _assembly(self) -> str:
        def address(base: str, row: int) -> str:
            return (
                f"%{base}_row{row} = mul i64 %vectors, {row}\n%{base}_place{row} = add i64 %{base}_row{row}, %i\n"
                f"%{base}{row} = getelementptr {_VECTOR}, ptr %{base}, i64 %{base}_place{row}"
            )

        lines = [
            "define i64 @kernel(ptr noalias %in, ptr noalias %out, i64 %vectors) {\nentry:\nbr label %loop",
            "loop:\n%i = phi i64 [0, %entry], [%next, %loop]",
            f"%v0 = and {_VECTOR} zeroinitializer, zeroinitializer\n%v1 = xor {_VECTOR} %v0, splat (i64 -1)",
        ]
        for row in range(self._inputs):
            lines += address("in", row), f"%v{2 + row} = load {_VECTOR}, ptr %in{row}, align 1"
        for value, (name, a, b) in enumerate(self._program, 2 + self._inputs):
            lines.append(f"%v{value} = {name} {_VECTOR} %v{a}, %v{b}")
        for row, value in enumerate(self._outputs):
            lines += address("out", row), f"store {_VECTOR} %v{value}, ptr %out{row}, align 1"
        lines.append("%next = add i64 %i, 1\n%more = icmp ult i64 %next, %vectors")
        return "\n".join([*lines, "br i1 %more, label %loop, label %exit\nexit:\nret i64 0\n}"])


def _program(gates: Circuit, roots: Sequence[int]) -> tuple[list[tuple[str, int, int]], list[int]]:
    """Instructions, and the roots' values. The values are all zeros, all ones, the variables, and then the results."""
    first, needed, steps = len(gates.variables) + 1, {root >> 1 for root in roots}, []
    for node in range(len(gates) - 1, first - 1, -1):
        if node in needed:
            exclusive = gates.xor_operands(node)
            a, b = exclusive or (gates.left[node], gates.right[node])
            needed.update((a >> 1, b >> 1))
            steps.append((node, a, b, exclusive))
    # For each node, twice its value's number, plus one if that value is the node's negation.
    held = {0: 0} | {node: 2 * (node + 1) for node in range(1, first)}
    program: list[tuple[str, int, int]] = []

    @cache
    def emit(name: str, a: int, b: int) -> int:
        program.append((name, a, b))
        return first + len(program)

    def upright(value: int) -> int:
        return emit("xor", value >> 1, 1) if value & 1 else value >> 1

    for node, a, b, exclusive in reversed(steps):
        a, b = held[a >> 1] ^ a & 1, held[b >> 1] ^ b & 1
        if exclusive:
            held[node] = 2 * emit("xor", a >> 1, b >> 1) + ((a ^ b) & 1)
        else:
            held[node] = 2 * emit("or", a >> 1, b >> 1) + 1 if a & b & 1 else 2 * emit("and", upright(a), upright(b))
    return program, [upright(held[root >> 1] ^ root & 1) for root in roots]
