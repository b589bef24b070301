"""Simpler inputs that still show a difference, at the same output or an earlier one."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest

import numpy as np

from verify.diagnose.batch import Batch, Lanes, can_batch, column_of, link_rows
from verify.diagnose.findings import rounds_to_replay
from verify.diagnose.simplicity import simpler
from verify.prove.patterns import code_bits
from verify.prove.simulation import LANES
from verify.prove.task import Task
from verify.simulate.difference import Difference
from verify.simulate.replay import replay
from verify.system.pair import Pair

Change = tuple[int, int]
"""An input link, and its new code."""


def replayed(task: Task, codes: Sequence[int], like: Difference) -> Difference | None:
    """What the exact simulator shows on an input, if that is a difference no later than the given one."""
    try:
        found = replay(task.pair.correspondence, codes, task.bound, rounds_to_replay(like.rounds)).difference
    except ValueError:
        # The input breaks an assumption or the protocol.
        return None
    is_alike = found and (found.output < like.output or (found.output, found.kind) == (like.output, like.kind))
    return found if is_alike else None


def earliest_sample(task: Task, batch: Batch, difference: Difference) -> Difference:
    earlier = np.argwhere(batch.wrong[: difference.output - 1])
    return (len(earlier) and replayed(task, batch.codes(int(earlier[0][1])), difference)) or difference


def shrink(task: Task, difference: Difference, has_time: Callable[[], bool]) -> tuple[Difference, bool]:
    """The simplest difference found, and whether the search came to its end."""
    if task.pair.is_driven:
        return _shrink_cycles(task, difference, has_time)
    if not can_batch(task.pair, difference):
        return _shrink_by_replay(task, difference, has_time)
    codes, is_minimal = list(difference.inputs), False
    while has_time() and not is_minimal:
        is_minimal, waiting = True, _changes(task.pair, codes)
        while changes := list(islice(waiting, LANES - 1)):
            failing = _failing(task.pair, codes, changes, difference, together=False)
            best = dict(reversed([change for change, fails in zip(changes, failing, strict=False) if fails]))
            if kept := sorted(best.items()):
                if len(kept) > 1:
                    kept = kept[: np.flatnonzero(_failing(task.pair, codes, kept, difference, together=True))[-1] + 1]
                for link, code in kept:
                    codes[link] = code
            if kept or not has_time():
                is_minimal = False
                break
    if tuple(codes) == difference.inputs:
        return difference, is_minimal
    found = replayed(task, codes, difference)
    return found or difference, is_minimal and found is not None


def _changes(pair: Pair, codes: Sequence[int]) -> Iterator[Change]:
    """Every input's simplest value first, then every input's second simplest, and so on."""
    options = [simpler(link, code) for link, code in zip(pair.correspondence.inputs, codes, strict=True)]
    return ((link, code) for row in zip_longest(*options) for link, code in enumerate(row) if code is not None)


def _failing(pair: Pair, codes: Sequence[int], changes: Sequence[Change], like: Difference, *, together: bool) -> Lanes:
    """For each change, whether the input still fails with it; if `together`, with it and all before it."""
    inputs, rows = np.tile(column_of(pair, codes), LANES), link_rows(pair)
    for lane, (link, code) in enumerate(changes, 1):
        inputs[rows[link], lane : None if together else lane + 1] = code_bits([code], len(pair.parameters[link].word))
    failing = Batch(pair, inputs, like).fails_by(like)[1 : len(changes) + 1]
    failing[0] |= together
    return failing


def _shrink_by_replay(task: Task, difference: Difference, has_time: Callable[[], bool]) -> tuple[Difference, bool]:
    while True:
        codes = difference.inputs
        for link, code in _changes(task.pair, codes):
            if not has_time():
                return difference, False
            if found := replayed(task, (*codes[:link], code, *codes[link + 1 :]), difference):
                difference = found
                break
        else:
            return difference, True


def _shrink_cycles(task: Task, difference: Difference, has_time: Callable[[], bool]) -> tuple[Difference, bool]:
    """Drops runs of cycles, then clears runs of bits, halving their length until it is 1."""
    while True:
        before = difference
        for variants in (_without_cycles, _without_bits):
            size = 1 << sum(code.bit_length() or 1 for code in difference.inputs).bit_length()
            while size := size // 2:
                position = 0
                while (codes := variants(task.pair, difference.inputs, position, size)) is not None:
                    if not has_time():
                        return difference, False
                    found = replayed(task, codes, difference)
                    if found and _weight(task.pair, found) < _weight(task.pair, difference):
                        difference = found
                    else:
                        position += size
        if difference is before:
            return difference, True


def _first_free(pair: Pair) -> int:
    """Under a protocol the codes of the links only repeat the failing request."""
    return len(pair.correspondence.inputs) if pair.correspondence.protocol else 0


def _weight(pair: Pair, difference: Difference) -> tuple[int, int, int]:
    codes = difference.inputs[_first_free(pair) :]
    return difference.output, len(codes), sum(code.bit_count() for code in codes)


def _without_cycles(pair: Pair, codes: tuple[int, ...], first: int, count: int) -> list[int] | None:
    correspondence = pair.correspondence
    head, per_cycle = len(correspondence.inputs), len(correspondence.streams)
    if protocol := correspondence.protocol:
        head, per_cycle = head + 1 + protocol.reset_cycles, 1
    start, stop = head + first * per_cycle, head + (first + count) * per_cycle
    is_possible = start < stop <= len(codes) and not (protocol and stop - start == len(codes) - head)
    return [*codes[:start], *codes[stop:]] if is_possible else None


def _without_bits(pair: Pair, codes: tuple[int, ...], first: int, count: int) -> list[int] | None:
    indexes = range(_first_free(pair), len(codes))
    ones = (
        (index, place) for index in indexes for place in range(codes[index].bit_length()) if codes[index] >> place & 1
    )
    cleared, chosen = list(codes), list(islice(ones, first, first + count))
    for index, place in chosen:
        cleared[index] ^= 1 << place
    return cleared if 2 * len(chosen) > count else None
