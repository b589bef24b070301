"""Trying every case. A *table* has a row of 0s and 1s for each of some signals, and a column for each case."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import prod
from typing import Any

import numpy as np

from bitblast.circuit import Circuit
from verify.checker import fields
from verify.checker.evaluation import VECTOR_LANES, Bytes, Evaluator
from verify.checker.fields import field, require
from verify.checker.logic import Window

MOST_CASES = 1 << 48
MOST_TABLE_ENTRIES = 1 << 30
_BLOCKS_IN_FLIGHT = 32

EITHER = np.array([[0, 1]], np.uint8)
"""The table of one free variable."""


def count_cases(tables: Sequence[Bytes]) -> int:
    count = 1
    for table in tables:
        count *= table.shape[1]
        require(count <= MOST_CASES, "an enumeration has too many cases")
    return count


def map_cases[Answer](
    function: Callable[[Bytes], Answer], tables: Sequence[Bytes], most_lanes: int, threads: int
) -> Iterator[Answer]:
    """Apply a function to blocks of lanes that together hold every combination of one column from each table."""
    if not count_cases(tables):
        return
    inner, outer, lanes, height = [], [], 1, sum(map(len, tables))
    ends = np.cumsum([0, *map(len, tables)])
    for place in sorted(range(len(tables)), key=lambda place: -tables[place].shape[1]):
        rows, table = slice(ends[place], ends[place + 1]), tables[place]
        if lanes == 1 or lanes * table.shape[1] <= most_lanes:
            inner.append((rows, np.repeat(table, lanes, axis=1)))
            lanes *= table.shape[1]
        else:
            outer.append((rows, table * np.uint8(0xFF)))
    width = -(-min(lanes, most_lanes) // VECTOR_LANES) * VECTOR_LANES
    slices = -(-lanes // width)
    planes = np.zeros((height, slices * width // 8), np.uint8)
    for rows, table in inner:
        # Lanes past the last combination start again, so they too hold real cases.
        planes[rows] = np.packbits(np.tile(table, -(-slices * width // table.shape[1]))[:, : slices * width], axis=1)

    def answer(number: int) -> Answer:
        number, part = divmod(number, slices)
        block = planes[:, part * width // 8 : (part + 1) * width // 8].copy()
        for rows, table in outer:
            number, column = divmod(number, table.shape[1])
            block[rows] = table[:, column, None]
        return function(block)

    blocks = range(slices * prod(table.shape[1] for _, table in outer))
    with ThreadPoolExecutor(threads) as pool:
        for first in blocks[::_BLOCKS_IN_FLIGHT]:
            yield from (pool.map if threads > 1 else map)(answer, blocks[first : first + _BLOCKS_IN_FLIGHT])


def project(circuit: Circuit, condition: int, kept: Sequence[int], tables: Sequence[Bytes], threads: int) -> Bytes:
    """The distinct values of the kept literals where the condition is true, as the variables range over the tables."""
    evaluate, size = Evaluator(circuit, [condition, *kept], count_cases(tables)), len(kept) // 8 + 1

    def select(block: Bytes) -> list[bytes]:
        results = evaluate(block)
        if not results[0].any():
            return []
        columns = np.unpackbits(results, axis=1).T
        return list(np.packbits(columns[columns[:, 0] == 1].copy(), axis=1).view(f"V{size}").ravel().tolist())

    seen = set[bytes]()
    for columns in map_cases(select, tables, evaluate.most_lanes, threads):
        seen.update(columns)
        require(len(seen) * max(len(kept), 32) <= MOST_TABLE_ENTRIES, "a table of an enumeration is too large")
        if seen and not kept:
            break
    return np.unpackbits(np.frombuffer(b"".join(seen), np.uint8).reshape(-1, size), axis=1).T[1 : 1 + len(kept)]


def check_joins(circuit: Circuit, assumptions: list[int], goals: list[int], joins: list[Any], threads: int) -> None:
    """Whatever values satisfy the assumptions, each join's table has a column with the values of its kept nodes.

    That follows from the same fact about earlier joins, and for the last join it means that no goal can be false.
    """
    require(joins, "an enumeration has no join")
    done: list[tuple[list[int], Bytes]] = []
    for join in joins:
        parts = [([node], EITHER) for node in fields.nodes(join, "variables", circuit)]
        parts += (done[earlier] for earlier in fields.indexes(field(join, "joins"), len(done), "earlier join"))
        leaves, tables = [node for nodes, _ in parts for node in nodes], [table for _, table in parts]
        assumed, kept = fields.literals(join, "assumed", circuit), fields.nodes(join, "kept", circuit)
        require(set(assumed) <= set(assumptions), "a join assumes what is not known")
        target = Circuit()
        copy = Window(circuit, target, dict(zip(leaves, target.word(len(leaves)), strict=True)), {}).copy
        condition = target.all_(copy(assumed))
        if len(done) == len(joins) - 1:
            broken = target.and_(condition, target.all_(copy(goals)) ^ 1)
            require(not project(target, broken, (), tables, threads).shape[1], "a goal is false")
        else:
            done.append((kept, project(target, condition, copy([2 * node for node in kept]), tables, threads)))
