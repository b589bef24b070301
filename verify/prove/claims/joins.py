"""Enumeration along a tree: combine a few words at a time, and keep only the distinct values that are needed later.

A sum of ten 8-bit terms has 2^80 cases, but after each term only a few hundred partial results. No gate has to match
anything on the other side, so this works on logic that was restructured across the operators' boundaries.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitblast.circuit import Circuit
from bitblast.compiled import Evaluator, Planes, to_bits, to_planes
from verify.prove.claims.obligation import Assignment, Join, Obligation
from verify.prove.claims.window import Window
from verify.prove.patterns import Bits

CASE_OVERHEAD = 600
"""What a case costs besides its gates, counted in gates."""

_FACTOR_VARIABLES = 14
_BLOCK_WORDS = 256
_MOST_ROWS = 1 << 18

Indexes = NDArray[np.int64]


class TooManyCases(Exception):
    pass


@dataclass(frozen=True)
class _Table:
    nodes: list[int]
    rows: Bits
    """A column for each row of the table."""
    sources: tuple[_Table, ...] = ()
    choices: tuple[Indexes, ...] = ()
    """For each source, the row of it that gave each of these rows. With no source, the nodes are variables."""

    def __len__(self) -> int:
        return int(self.rows.shape[1])


class _Logic(NamedTuple):
    """What one step evaluates."""

    circuit: Circuit
    inputs: list[int]
    """All its variables' nodes, in the order of the factors' signals."""
    selected: int
    kept: Sequence[int]


def enumerate_joins(obligation: Obligation, steps: Sequence[Join], most_work: float) -> Assignment | None:
    """A counterexample to an obligation without cells, or None. No step may cost more than so many gates × cases."""
    circuit = obligation.circuit
    owner, needed = schedule(obligation, steps)
    tables: list[_Table] = []
    for index, step in enumerate(steps):
        free = [circuit.variables[position] >> 1 for position in step.variables]
        chunks = [free[first : first + _FACTOR_VARIABLES] for first in range(0, len(free), _FACTOR_VARIABLES)]
        factors = [*(_Table(nodes, _all_values(len(nodes))) for nodes in chunks), *(tables[i] for i in step.steps)]
        factors = sorted(factors, key=len, reverse=True) or [_Table([], _all_values(0))]
        leaves, is_last = [node for factor in factors for node in factor.nodes], index == len(steps) - 1
        assumed = [literal for literal in obligation.assumptions if owner[literal >> 1] == index]
        roots = [assumed, obligation.goals if is_last else (), [2 * node for node in needed[index]]]
        if len(steps) == 1:
            logic = circuit.clone()
        else:
            window = Window(circuit, leaves, {})
            logic, roots = window.circuit, list(map(window.copy, roots))
            leaves = [literal >> 1 for literal in logic.variables]
        conditions, goals, kept = roots
        selected = logic.all_([*conditions, logic.all_(goals) ^ 1] if is_last else conditions)
        if prod(map(len, factors)) * (len(logic) + CASE_OVERHEAD) > most_work:
            raise TooManyCases
        tables.append(_project(_Logic(logic, leaves, selected, kept), factors, needed[index], just_one=is_last))
        if not len(tables[-1]):
            return None
    return _trace(circuit, tables[-1])


def schedule(obligation: Obligation, steps: Sequence[Join]) -> tuple[list[int], list[list[int]]]:
    """The step that evaluates each node, and the nodes that each step hands on."""
    circuit, last = obligation.circuit, len(steps) - 1
    owner, needed = [last] * len(circuit), [list[int]() for _ in steps]
    parent = {child: index for index, step in enumerate(steps) for child in step.steps}
    variables = sorted(position for step in steps for position in step.variables)
    children = sorted(child for step in steps for child in step.steps)
    if variables != list(range(len(circuit.variables))) or children != list(range(last)):
        raise ValueError("the steps of an enumeration must use each variable and each step once")
    if not last:
        return owner, needed

    @cache
    def meeting(a: int, b: int) -> int:
        while a != b:
            a, b = (parent[a], b) if a < b else (a, parent[b])
        return a

    for index, step in enumerate(steps):
        for position in step.variables:
            owner[circuit.variables[position] >> 1] = index
    last_use: dict[int, int] = {}
    for node in circuit.cone([*obligation.assumptions, *obligation.goals]):
        if circuit.left[node]:
            a, b = circuit.left[node] >> 1, circuit.right[node] >> 1
            place = owner[node] = meeting(owner[a], owner[b])
            last_use[a], last_use[b] = max(last_use.get(a, 0), place), max(last_use.get(b, 0), place)
    last_use.update((goal >> 1, last) for goal in obligation.goals)
    for node, until in last_use.items():
        place = owner[node]
        while place != until:
            needed[place].append(node)
            place = parent[place]
    return owner, needed


@cache
def _all_values(count: int) -> Bits:
    return (np.arange(1 << count) >> np.arange(count)[:, None] & 1).astype(np.uint8)


def _blocks(logic: _Logic, factors: Sequence[_Table]) -> Iterator[tuple[Evaluator, Indexes, list[Indexes]]]:
    """Evaluate every combination of rows. The first factor varies within a word, and the others from word to word.

    Yields, for each word of a block, the first factor's row in its lane 0 and the other factors' rows. Indexes wrap
    round, so that padding only repeats real cases.
    """
    inner = factors[0]
    planes = to_planes(inner.rows[:, np.arange(len(inner) + -len(inner) % 64) % len(inner)])
    masks = [(-factor.rows.astype(np.int64)).view(np.uint64) for factor in factors[1:]]
    shape = (*map(len, factors[1:]), planes.shape[1])
    total = prod(shape)
    words = min(total + -total % 4, _BLOCK_WORDS)
    evaluator, variables = Evaluator(logic.circuit, words), np.array(logic.inputs, int)
    for first in range(0, total, words):
        *outer, word = np.unravel_index(np.arange(first, first + words) % total, shape)
        parts = [planes[:, word], *(mask[:, rows] for mask, rows in zip(masks, outer, strict=True))]
        evaluator.values[variables] = np.vstack(parts)
        evaluator.run()
        yield evaluator, 64 * word, outer


def _project(logic: _Logic, factors: Sequence[_Table], nodes: list[int], *, just_one: bool) -> _Table:
    """The distinct values of the kept literals over the combinations of rows in which `selected` is true."""
    kept = logic.kept
    packed = np.zeros((len(kept) // 64 + 1, 0), np.uint64)
    choices = np.zeros((len(factors), 0), np.int64)
    for evaluator, first_rows, outer in _blocks(logic, factors):
        mask = evaluator.read([logic.selected])
        if not mask.any():
            continue
        lanes = np.flatnonzero(to_bits(mask)[0])
        candidates = np.hstack((packed, _transposed(evaluator.read(kept))[:, lanes]))
        distinct = _distinct_columns(candidates)
        old, new = distinct[distinct < packed.shape[1]], distinct[distinct >= packed.shape[1]]
        word, lane = np.divmod(lanes[new - packed.shape[1]], 64)
        chosen = np.vstack([(first_rows[word] + lane) % len(factors[0]), *(rows[word] for rows in outer)])
        packed, choices = candidates[:, np.concatenate((old, new))], np.hstack((choices[:, old], chosen))
        if just_one:
            break
        if packed.shape[1] > _MOST_ROWS:
            raise TooManyCases
    return _Table(nodes, to_bits(packed.T).T[: len(kept)], tuple(factors), tuple(choices))


def _transposed(planes: Planes) -> Planes:
    """A column for each lane, holding its bits of 64 signals to a word."""
    groups, words = len(planes) // 64 + 1, planes.shape[1]
    square = np.zeros((64 * groups, words), np.uint64)
    square[: len(planes)] = planes
    for shift in (32, 16, 8, 4, 2, 1):
        halves = square.reshape(-1, 2, shift, words)
        low, high = halves[:, 0], halves[:, 1]
        swapped = (low >> np.uint64(shift) ^ high) & np.uint64((2**64 - 1) // (2**shift + 1))
        high ^= swapped
        low ^= swapped << np.uint64(shift)
    return square.reshape(groups, 64, words).transpose(0, 2, 1).reshape(groups, -1)


def _distinct_columns(columns: Planes) -> Indexes:
    """Indexes that include one of each distinct column. A hash only brings equal ones together; it drops none."""
    digest = np.zeros(columns.shape[1], np.uint64)
    for row in columns:
        digest = (digest ^ digest >> np.uint64(29) ^ row) * np.uint64(0x9E3779B97F4A7C15)
    order = np.argsort(digest)
    ordered = columns[:, order]
    return order[np.concatenate(([True], (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)))]


def _trace(circuit: Circuit, table: _Table) -> Assignment:
    """The values of the variables that gave a table's first row."""
    values: dict[int, int] = {}
    stack = [(table, 0)]
    while stack:
        table, row = stack.pop()
        if not table.sources:
            values.update(zip(table.nodes, table.rows[:, row].tolist(), strict=True))
        stack += ((source, int(rows[row])) for source, rows in zip(table.sources, table.choices, strict=True))
    return [values[literal >> 1] for literal in circuit.variables]
