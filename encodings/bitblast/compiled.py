"""Evaluate a circuit on many assignments at once, one to each bit of an array of machine words."""

import ctypes
from array import array
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bitblast.circuit import Circuit
from bitblast.jit import Kernel
from bitblast.operators import Operator

Planes = NDArray[np.uint64]
"""A row for each signal; bit k of a row, counting through its words, belongs to assignment k."""

_Run = tuple[int, int]

WIDE_WORDS = 16
"""Rows whose length is a multiple of this are evaluated faster."""
_LIFETIMES = [1 << power for power in range(2, 17)]
"""Gates share rows with those that are needed for about as many nodes."""

# A run is two numbers: its first gate, and one past its last.
# A gate is two literals over rows, and the row that it writes. A row is `vectors` vectors of `words` words.
_INTERPRETER = """
define i64 @kernel(ptr %values, i64 %vectors, ptr %gates, ptr %runs, i64 %run_count) {
entry:
  br label %run
run:
  %r = phi i64 [0, %entry], [%next_r, %run_done]
  %run_at = getelementptr [2 x i64], ptr %runs, i64 %r
  %stop_at = getelementptr i64, ptr %run_at, i64 1
  %start = load i64, ptr %run_at
  %stop = load i64, ptr %stop_at
  br label %gate
gate:
  %g = phi i64 [%start, %run], [%next_g, %gate_done]
  %written_at = getelementptr [3 x i32], ptr %gates, i64 %g, i64 2
  %short = load i32, ptr %written_at
  %written = zext i32 %short to i64
  %out = mul i64 %written, %vectors
  %out_row = getelementptr <{words} x i64>, ptr %values, i64 %out
  {operands}
  br label %vector
vector:
  %v = phi i64 [0, %gate], [%next_v, %vector]
  {loads}
  %result = and <{words} x i64> %value0, %value1
  %result_at = getelementptr <{words} x i64>, ptr %out_row, i64 %v
  store <{words} x i64> %result, ptr %result_at, align 8
  %next_v = add i64 %v, 1
  %more_v = icmp ult i64 %next_v, %vectors
  br i1 %more_v, label %vector, label %gate_done
gate_done:
  %next_g = add i64 %g, 1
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
  %literal_at# = getelementptr [3 x i32], ptr %gates, i64 %g, i64 #
  %short# = load i32, ptr %literal_at#
  %literal# = zext i32 %short# to i64
  %node# = lshr i64 %literal#, 1
  %offset# = mul i64 %node#, %vectors
  %row# = getelementptr <{words} x i64>, ptr %values, i64 %offset#
  %negated# = and i64 %literal#, 1
  %flip# = sub i64 0, %negated#
  %lane# = insertelement <{words} x i64> poison, i64 %flip#, i64 0
  %mask# = shufflevector <{words} x i64> %lane#, <{words} x i64> poison, <{words} x i32> zeroinitializer
"""
_LOAD = """
  %at# = getelementptr <{words} x i64>, ptr %row#, i64 %v
  %raw# = load <{words} x i64>, ptr %at#, align 8
  %value# = xor <{words} x i64> %raw#, %mask#
"""


@cache
def _interpreter(words: int) -> Kernel:
    assembly = _INTERPRETER
    for gap, text in (("{operands}", _OPERAND), ("{loads}", _LOAD)):
        assembly = assembly.replace(gap, text.replace("#", "0") + text.replace("#", "1"))
    pointer, integer = ctypes.c_void_p, ctypes.c_int64
    return Kernel(assembly.replace("{words}", str(words)), (pointer, integer, pointer, pointer, integer))


class _Gates:
    """A call evaluates these runs of the gates on the values. No run may be empty."""

    def __init__(self, values: Planes, gates: NDArray[np.int32], runs: Sequence[_Run]) -> None:
        self._words = 4 if values.shape[1] % WIDE_WORDS else WIDE_WORDS
        # The addresses are valid for as long as the arrays are kept.
        self._arrays = values, gates, np.array(runs, np.int64)
        values_at, gates_at, runs_at = (each.ctypes.data for each in self._arrays)
        self._arguments = values_at, values.shape[1] // self._words, gates_at, runs_at, len(self._arrays[2])

    def __call__(self) -> None:
        if self._arguments[-1]:
            _interpreter(self._words)(*self._arguments)


def _aligned_planes(rows: int, words: int) -> Planes:
    """A vector that straddles two cache lines costs twice as much."""
    if words <= 0 or words % 4:
        raise ValueError("the number of words must be a positive multiple of 4")
    memory = np.zeros(rows * words + 8, np.uint64)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + rows * words].reshape(rows, words)


def _read(values: Planes, literals: NDArray[np.int64]) -> Planes:
    planes: Planes = values[literals >> 1]
    planes ^= (-(literals & 1)).view(np.uint64)[:, None]
    return planes


class Evaluator:
    """Fill the variables' rows of `values`, `run`, then `read`. Cells are evaluated by their gates."""

    def __init__(self, circuit: Circuit, words: int) -> None:
        self._blocks: list[NDArray[np.int32]] = []
        self._gate_count, self._row_count = 0, len(circuit)
        self._templates: dict[Operator, tuple[int, list[_Run], list[int]]] = {}
        runs = self._gate_runs(circuit, 0)
        if circuit.cells:
            runs = self._with_cells(circuit, runs)
        self.values = _aligned_planes(self._row_count, words)
        self.run = _Gates(self.values, np.concatenate(self._blocks), runs)
        self.cost = sum(stop - start for start, stop in runs)
        """How many gates one run evaluates."""

    def read(self, literals: ArrayLike) -> Planes:
        return _read(self.values, np.asarray(literals, np.int64))

    def _add_gates(self, gates: NDArray[np.int32]) -> int:
        self._blocks.append(gates)
        self._gate_count += len(gates)
        return self._gate_count - len(gates)

    def _gate_runs(self, circuit: Circuit, first_row: int) -> list[_Run]:
        left, right = np.array(circuit.left, np.int32), np.array(circuit.right, np.int32)
        edges = np.flatnonzero(np.diff(left > 0, prepend=False, append=False)).tolist()
        written = np.arange(first_row, first_row + len(left), dtype=np.int32)
        first = self._add_gates(np.column_stack((left + 2 * first_row, right + 2 * first_row, written)))
        return [(first + a, first + b) for a, b in zip(edges[::2], edges[1::2], strict=True)]

    def _with_cells(self, circuit: Circuit, gate_runs: list[_Run]) -> list[_Run]:
        """A cell copies its operands to its operator's own rows, runs the gates there, and copies the result back."""
        # The circuit's own gates came first, so they have the numbers of their nodes.
        steps = [(run[0], [run]) for run in gate_runs]
        copied, written = array("i"), array("i")
        for operator in {cell.operator for cell in circuit.cells}:
            self._add_template(operator)
        for cell in circuit.cells:
            operand_row, body, result = self._templates[cell.operator]
            start, row = self._gate_count + len(copied), cell.result[0] >> 1
            for operand in cell.operands:
                copied.extend(operand)
            middle = self._gate_count + len(copied)
            copied.extend(result)
            written.extend(range(operand_row, operand_row + middle - start))
            written.extend(range(row, row + len(result)))
            steps.append((row, [(start, middle), *body, (middle, middle + len(result))]))
        self._add_gates(np.column_stack((copied, copied, written)))
        return [run for _, runs in sorted(steps) for run in runs]

    def _add_template(self, operator: Operator) -> None:
        # Imported here so that simulating a program does not load the arithmetic.
        from bitblast.gates import template

        gates, result = template(operator)
        first_row = self._row_count
        self._row_count += len(gates)
        shifted = [literal + 2 * first_row for literal in result]
        self._templates[operator] = (first_row + 1, self._gate_runs(gates, first_row), shifted)


class Stepper:
    """Runs a circuit whose variables take the values of the literals `next_values` from round to round.

    Fill `state`, `run`, then `step`. Only those literals and the `observed` ones can be read, since gates share rows.
    """

    def __init__(self, circuit: Circuit, words: int, next_values: Sequence[int], observed: Sequence[int]) -> None:
        count, self._rows = len(next_values), _shared_rows(circuit, [*next_values, *observed])
        operands = (self._over_rows(np.array(each, np.int32)) for each in (circuit.left, circuit.right))
        gates = np.column_stack((*operands, self._rows))[count + 1 :]
        # By way of spare rows, since a variable's new value may be another's old one.
        spare = self._rows.max() + 1 + np.arange(count)
        copied = np.concatenate((self._over_rows(np.array(next_values, np.int64)), 2 * spare))
        copies = np.column_stack((copied, copied, np.concatenate((spare, 1 + np.arange(count)))))
        every = np.concatenate((copies, gates), dtype=np.int32)
        self._values = _aligned_planes(int(self._rows.max()) + 1 + count, words)
        self.state = self._values[1 : count + 1]
        self.run = _Gates(self._values, every, [(len(copies), len(every))] if len(gates) else [])
        self.step = _Gates(self._values, every, [(0, len(every))] if len(every) else [])

    def read(self, literals: ArrayLike) -> Planes:
        return _read(self._values, self._over_rows(np.asarray(literals, np.int64)))

    def _over_rows(self, literals: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(2 * self._rows[literals >> 1] | literals & 1)


def _shared_rows(circuit: Circuit, wanted: Sequence[int]) -> NDArray[np.int32]:
    """A row for each node, such that a run stays in the cache and the `wanted` literals keep their values.

    The circuit has its variables first, and no cells. They keep their rows, and gates take turns in rings of rows.
    """
    first = count = len(circuit.variables) + 1
    left, right = np.array(circuit.left, np.int32), np.array(circuit.right, np.int32)
    if not (left[first:] > 0).all():
        raise ValueError("only gates may follow the variables")
    rows = np.arange(len(circuit), dtype=np.int32)
    gates, last_read = rows[first:].copy(), rows.copy()
    for operands in left, right:
        np.maximum.at(last_read, operands[first:] >> 1, gates)
    last_read[np.array(wanted, np.intp) >> 1] = len(circuit)
    rings = np.digitize(last_read[first:] - gates, _LIFETIMES)
    for ring in range(len(_LIFETIMES) + 1):
        members = gates[rings == ring]
        turns = np.arange(len(members))
        # A gate may overwrite its own operand, since it works a vector at a time.
        size = (np.searchsorted(members, last_read[members]) - turns).max(initial=1)
        rows[members] = count + turns % size
        count += int(size)
    return rows


def to_planes(bits: NDArray[np.uint8]) -> Planes:
    """Pack rows of 0s and 1s, whose length is a multiple of 64."""
    return np.ascontiguousarray(np.packbits(bits, axis=1, bitorder="little")).view(np.uint64)


def to_bits(planes: Planes) -> NDArray[np.uint8]:
    return np.unpackbits(np.ascontiguousarray(planes).view(np.uint8), axis=1, bitorder="little")
