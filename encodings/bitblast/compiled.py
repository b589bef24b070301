"""Evaluate a circuit on many assignments at once, one to each bit of an array of machine words."""

import ctypes
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bitblast.circuit import Circuit
from bitblast.jit import Kernel
from bitblast.operators import Operator

Planes = NDArray[np.uint64]
"""A row for each signal; bit k of a row, counting through its words, belongs to assignment k."""

# A run is three numbers: its first gate, one past its last, and the row that the first gate writes.
# A gate is two literals over rows. A row is `vectors` vectors of four words.
_INTERPRETER = """
define i64 @kernel(ptr %values, i64 %vectors, ptr %gates, ptr %runs, i64 %run_count) {
entry:
  br label %run
run:
  %r = phi i64 [0, %entry], [%next_r, %run_done]
  %run_at = getelementptr [3 x i64], ptr %runs, i64 %r
  %stop_at = getelementptr i64, ptr %run_at, i64 1
  %row_at = getelementptr i64, ptr %run_at, i64 2
  %start = load i64, ptr %run_at
  %stop = load i64, ptr %stop_at
  %first_row = load i64, ptr %row_at
  %first_out = mul i64 %first_row, %vectors
  br label %gate
gate:
  %g = phi i64 [%start, %run], [%next_g, %gate_done]
  %out = phi i64 [%first_out, %run], [%next_out, %gate_done]
  %out_row = getelementptr <4 x i64>, ptr %values, i64 %out
  {operands}
  br label %vector
vector:
  %v = phi i64 [0, %gate], [%next_v, %vector]
  {loads}
  %result = and <4 x i64> %value0, %value1
  %result_at = getelementptr <4 x i64>, ptr %out_row, i64 %v
  store <4 x i64> %result, ptr %result_at, align 8
  %next_v = add i64 %v, 1
  %more_v = icmp ult i64 %next_v, %vectors
  br i1 %more_v, label %vector, label %gate_done
gate_done:
  %next_g = add i64 %g, 1
  %next_out = add i64 %out, %vectors
  %more_g = icmp ult i64 %next_g, %stop
  br i1 %more_g, label %gate, label %run_done
run_done:
  %next_r = add i64 %r, 1
  %more_r = icmp ult i64 %next_r, %run_count
  br i1 %more_r, label %run, label %exit
exit:
  ret i64 0
}
"""
_OPERAND = """
  %literal_at# = getelementptr [2 x i32], ptr %gates, i64 %g, i64 #
  %short# = load i32, ptr %literal_at#
  %literal# = zext i32 %short# to i64
  %node# = lshr i64 %literal#, 1
  %offset# = mul i64 %node#, %vectors
  %row# = getelementptr <4 x i64>, ptr %values, i64 %offset#
  %negated# = and i64 %literal#, 1
  %flip# = sub i64 0, %negated#
  %lane# = insertelement <4 x i64> poison, i64 %flip#, i64 0
  %mask# = shufflevector <4 x i64> %lane#, <4 x i64> poison, <4 x i32> zeroinitializer
"""
_LOAD = """
  %at# = getelementptr <4 x i64>, ptr %row#, i64 %v
  %raw# = load <4 x i64>, ptr %at#, align 8
  %value# = xor <4 x i64> %raw#, %mask#
"""


@cache
def _interpreter() -> Kernel:
    assembly = _INTERPRETER
    for gap, text in (("{operands}", _OPERAND), ("{loads}", _LOAD)):
        assembly = assembly.replace(gap, text.replace("#", "0") + text.replace("#", "1"))
    pointer, integer = ctypes.c_void_p, ctypes.c_int64
    return Kernel(assembly, (pointer, integer, pointer, pointer, integer))


class Evaluator:
    """Fill the variables' rows of `values`, `run`, then `read`. Cells are evaluated by their gates."""

    def __init__(self, circuit: Circuit, words: int) -> None:
        if words <= 0 or words % 4:
            raise ValueError("the number of words must be a positive multiple of 4")
        self._blocks: list[NDArray[np.int32]] = []
        self._gate_count, self._row_count = 0, len(circuit)
        self._templates: dict[Operator, tuple[int, list[tuple[int, int, int]], list[int]]] = {}
        runs = self._gate_runs(circuit, 0)
        if circuit.cells:
            runs = self._with_cells(circuit, runs)
        self._gates = np.concatenate(self._blocks)
        self._runs = np.array(runs, np.int64)
        # A vector that straddles two cache lines costs twice as much.
        memory = np.zeros(self._row_count * words + 8, np.uint64)
        skip = -memory.ctypes.data % 64 // 8
        self.values: Planes = memory[skip : skip + self._row_count * words].reshape(self._row_count, words)
        self._arguments = (self.values.ctypes.data, words // 4, self._gates.ctypes.data, self._runs.ctypes.data)
        self.cost = sum(stop - start for start, stop, _ in runs)
        """How many gates one run evaluates."""

    def run(self) -> None:
        if self.cost:
            _interpreter()(*self._arguments, len(self._runs))

    def read(self, literals: ArrayLike) -> Planes:
        wanted = np.asarray(literals, np.int64)
        planes: Planes = self.values[wanted >> 1]
        planes ^= (-(wanted & 1)).view(np.uint64)[:, None]
        return planes

    def _add_gates(self, gates: NDArray[np.int32]) -> int:
        self._blocks.append(gates)
        self._gate_count += len(gates)
        return self._gate_count - len(gates)

    def _gate_runs(self, circuit: Circuit, first_row: int) -> list[tuple[int, int, int]]:
        gates = np.column_stack((np.array(circuit.left, np.int32), np.array(circuit.right, np.int32)))
        edges = np.flatnonzero(np.diff(gates[:, 0] > 0, prepend=False, append=False)).tolist()
        first = self._add_gates(gates + np.int32(2 * first_row))
        return [(first + a, first + b, first_row + a) for a, b in zip(edges[::2], edges[1::2], strict=True)]

    def _with_cells(self, circuit: Circuit, gate_runs: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
        """A cell copies its operands to its operator's own rows, runs the gates there, and copies the result back."""
        steps = [(run[2], [run]) for run in gate_runs]
        copied: list[int] = []
        for operator in {cell.operator for cell in circuit.cells}:
            self._add_template(operator)
        for cell in circuit.cells:
            operand_row, body, result = self._templates[cell.operator]
            start = self._gate_count + len(copied)
            copied += (literal for operand in cell.operands for literal in operand)
            middle = self._gate_count + len(copied)
            copied += result
            row = cell.result[0] >> 1
            steps.append((row, [(start, middle, operand_row), *body, (middle, middle + len(result), row)]))
        self._add_gates(np.repeat(np.array(copied, np.int32)[:, None], 2, axis=1))
        return [run for _, runs in sorted(steps) for run in runs]

    def _add_template(self, operator: Operator) -> None:
        # Imported here so that simulating a program does not load the arithmetic.
        from bitblast.gates import template

        gates, result = template(operator)
        first_row = self._row_count
        self._row_count += len(gates)
        shifted = [literal + 2 * first_row for literal in result]
        self._templates[operator] = (first_row + 1, self._gate_runs(gates, first_row), shifted)


def to_planes(bits: NDArray[np.uint8]) -> Planes:
    """Pack rows of 0s and 1s, whose length is a multiple of 64."""
    return np.ascontiguousarray(np.packbits(bits, axis=1, bitorder="little")).view(np.uint64)


def to_bits(planes: Planes) -> NDArray[np.uint8]:
    return np.unpackbits(np.ascontiguousarray(planes).view(np.uint8), axis=1, bitorder="little")
