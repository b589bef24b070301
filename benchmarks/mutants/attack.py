"""Attempts to refute a mutant without verify's engines or simulators.

The case's own program is known to match the network, so the mutant is compared with it. That also gives ABC two
circuits that are nearly the same, which is where it is strongest.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.abc_tool import abc_verdict
from benchmarks.bitwise import Simulator, transposed
from benchmarks.cases import Case
from benchmarks.measurements import bound_option, export
from benchmarks.processes import run
from benchmarks.samples import sample
from bitblast.operators import same_number, width_of
from verify.api.pairs import load_pair
from verify.files import load
from verify.model.attention import Every, Rounds, When
from verify.model.correspondence import Link
from verify.model.domain import contains
from verify.model.program import Program

_MOST_OUTPUTS = 100
_MOST_EXPORT_SECONDS = 60


class _Outputs(NamedTuple):
    bits: NDArray[np.uint8]
    """By run, output number and port."""
    counts: NDArray[np.int64]
    early_counts: NDArray[np.int64]
    """How many came in the first half of the rounds."""


class Attack:
    def __init__(self, case: Case, runs: int, effort: int, seed: int) -> None:
        """Each of the `runs` inputs is followed for about `effort` gate evaluations, and through several outputs."""
        self._case, self._runs, self._random = case, runs, Random(seed)
        self._pair = load_pair(case.network, case.program)
        self._original = _program(case.program)
        delay = case.expected.get("delay", len(self._original.names))
        schedules = [clause.schedule for clause in self._original.attention]
        listed = [each + 1 for schedule in schedules if isinstance(schedule, Rounds) for each in schedule.rounds]
        self._rounds = max(min(effort // len(self._original.logic), _MOST_OUTPUTS * delay), 4 * delay, *listed)

    def by_simulation(self, mutant: Path, outputs: int | None = None) -> str | None:
        """How the mutant differs, within so many outputs."""
        wanted, got = self._wanted, self._simulate(_program(mutant))
        claimed = _MOST_OUTPUTS if outputs is None else outputs
        fewest = np.minimum(wanted.counts, got.counts)
        if (np.minimum(np.maximum(wanted.early_counts, got.early_counts), claimed) > fewest).any():
            return f"an output has no partner after {self._rounds // 2} more rounds"
        compared = np.arange(_MOST_OUTPUTS) < np.minimum(fewest, claimed)[:, None]
        for link in self._pair.outputs:
            ports, number = list(link.sides[1].ports), link.sides[1].number
            both = np.stack([wanted.bits[..., ports], got.bits[..., ports]], axis=2)
            for rows in np.unique(both[compared & (both[:, :, 0] != both[:, :, 1]).any(axis=2)], axis=0):
                a, b = (int("".join(map(str, row)), 2) for row in rows)
                if number is None or not same_number(number, a, number, b):
                    return f"{link.name} is {b:#b} in place of {a:#b}"
        return None

    def by_abc(self, mutant: Path, bound: int | None, abc: str, limit: float) -> str:
        """ABC's verdict. A bound or a range belongs to the network, so then the mutant is compared with that."""
        first, options = self._case.program, []
        if bound is not None or any(link.range for link in self._pair.inputs):
            first, options = self._case.network, bound_option(bound)
        elif number := self._pair.outputs[0].sides[1].number:
            options = ["--numbers", str(number)]
        product = mutant.with_name("product.aig")
        if (writing := export(first, mutant, product, options, _MOST_EXPORT_SECONDS)).exit_code:
            raise RuntimeError(f"the product was not exported ({writing.ending}): {writing.errors}")
        done = run([abc, "-s", "-q", f"read {product.name}; dprove"], limit, product.parent)
        return abc_verdict(done.output) if done.ending == "exit" else "unknown"

    @cached_property
    def _wanted(self) -> _Outputs:
        return self._simulate(self._original)

    @cached_property
    def _inputs(self) -> dict[int, int]:
        """By port."""
        values: dict[int, int] = {}
        for link in self._pair.inputs:
            codes = [self._sample(link, wildness=index % 4 / 3) for index in range(self._runs)]
            values.update(zip(reversed(link.sides[1].ports), transposed(codes, width_of(link.number)), strict=True))
        return values

    def _sample(self, link: Link, wildness: float) -> int:
        while not contains(link, code := sample(link.number, self._random, wildness)):
            wildness = max(wildness, 0.5)
        return code

    def _simulate(self, program: Program) -> _Outputs:
        step = Simulator(program.logic, program.rules, self._runs)
        state = [step.ones if value else 0 for value in program.start]
        for port, index in enumerate(program.inputs):
            state[index] = self._inputs[port]
        conditions = Simulator(program.logic, [clause.condition for clause in program.attention], self._runs)(state)
        bits = np.zeros((self._runs, _MOST_OUTPUTS, len(program.outputs)), np.uint8)
        counts = early_counts = np.zeros(self._runs, np.int64)
        for now in range(self._rounds):
            attention = 0
            for clause, condition in zip(program.attention, conditions, strict=True):
                attention |= condition & _is_due(clause.schedule, now, state)
            if attention:
                runs = np.flatnonzero(self._unpacked([attention])[:, 0] & (counts < _MOST_OUTPUTS))
                bits[runs, counts[runs]] = self._unpacked([state[index] for index in program.outputs])[runs]
                counts[runs] += 1
            if now == self._rounds // 2:
                early_counts = counts.copy()
            state = step(state)
        return _Outputs(bits, counts, early_counts)

    def _unpacked(self, values: Sequence[int]) -> NDArray[np.uint8]:
        """A row for each run."""
        packed = [np.frombuffer(value.to_bytes(-(-self._runs // 8), "little"), np.uint8) for value in values]
        return np.unpackbits(np.stack(packed, axis=1), axis=0, count=self._runs, bitorder="little")


def _is_due(schedule: Rounds | Every | When, now: int, state: Sequence[int]) -> int:
    """A bit for each run; -1 has them all."""
    match schedule:
        case Rounds(rounds):
            return -(now in rounds)
        case Every(period, start):
            return -(now >= start and (now - start) % period == 0)
        case When(index):
            return state[index]


def _program(path: Path) -> Program:
    program = load(path)
    assert isinstance(program, Program)
    return program
