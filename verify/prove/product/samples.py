"""Sample runs of the product. They prove nothing: they propose equalities, lemmas, a patience and counterexamples."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitblast.aig import constant_word
from bitblast.compiled import Evaluator, Planes, to_bits, to_planes
from verify.prove.product.inputs import some_codes
from verify.prove.product.reached import Reached
from verify.prove.task import Task
from verify.solvers import new_solver
from verify.system.product import Product

WORDS = 4
LANES = 64 * WORDS
CODES_PER_INPUT = 24
REMEMBERED_STEPS = 256


def sample_inputs(task: Task) -> list[tuple[int, ...]]:
    """One for each lane."""
    pair, random = task.pair, Random(0)
    pools = [some_codes(link, random, CODES_PER_INPUT) for link in pair.correspondence.inputs]
    if not all(pools):
        solver = new_solver(pair.setup, task.backend)
        solver.solve(pair.constraints)
        found = pair.codes(solver.values(pair.setup.variables))
        pools = [pool or [code] for pool, code in zip(pools, found, strict=True)]
    return [tuple(map(random.choice, pools)) for _ in range(LANES)]


class Survey(NamedTuple):
    longest_wait: int
    """The most steps in a row that a run was `waiting`, among the waits that ended."""
    bad: tuple[int, ...] | None = None
    """An input whose run was bad."""
    stuck: tuple[int, ...] | None = None
    """An input whose run, when the simulation ended, had waited longer than that."""


class Sampler:
    def __init__(self, product: Product, inputs: Sequence[tuple[int, ...]], steps: int) -> None:
        self.product, self._inputs, self._steps = product, inputs, steps
        self._logic = Evaluator(product.logic, WORDS)
        self._rows, self._next = np.array(product.logic.variables, np.intp) >> 1, np.array(product.next, np.intp)
        bits = [
            [
                bit
                for port, code in zip(product.inputs, codes, strict=True)
                for bit in constant_word(code, len(port.word))
            ]
            for codes in inputs
        ]
        setup = Evaluator(product.setup, WORDS)
        setup.values[np.array(product.setup.variables, np.intp) >> 1] = to_planes(np.array(bits, np.uint8).T)
        setup.run()
        self._start = setup.read(product.start)

    def from_start(self) -> Iterator[Planes]:
        """The values of all nodes in each step, valid until the next is asked for."""
        return self._run(self._start, self._steps)

    def from_state(self, state: Sequence[int], steps: int) -> Iterator[NDArray[np.uint64]]:
        """The same for one run, with a word of equal bits for each node."""
        planes = np.repeat((-np.array(state, np.int64)).view(np.uint64)[:, None], WORDS, axis=1)
        return (values[:, 0] for values in self._run(planes, steps))

    def survey(self) -> Survey:
        waited, longest = np.zeros(LANES, np.int64), 0
        for _ in self.from_start():
            bad, waiting = to_bits(self._logic.read([self.product.bad, self.product.waiting]))
            if bad.any():
                return Survey(longest, bad=self._inputs[int(bad.argmax())])
            longest = max(longest, int(waited.max(where=waiting == 0, initial=0)))
            waited = (waited + 1) * waiting
        return Survey(longest, stuck=self._inputs[int(waited.argmax())] if waited.max() > longest else None)

    def reached(self) -> Reached:
        """Those of the first word of lanes."""
        early = [values[self._rows, 0] for values in self._run(self._start, min(REMEMBERED_STEPS, self._steps))]
        histories = (int.from_bytes(row.tobytes(), "little") for row in np.column_stack(early))
        return Reached(dict(zip(self.product.logic.variables, histories, strict=True)), 64 * len(early))

    def _run(self, state: Planes, steps: int) -> Iterator[Planes]:
        for _ in range(steps):
            self._logic.values[self._rows] = state
            self._logic.run()
            yield self._logic.values[: len(self.product.logic)]
            state = self._logic.read(self._next)
