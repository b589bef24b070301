"""Finding a pathway for each target. Descent on logic often stalls, so each target gets several random starts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from verify.errors import InputError
from verify.learning.arrays import Flags, Floats
from verify.learning.basis import effective_arity, theta_of
from verify.learning.descent import descend, masked
from verify.learning.pathways import Pathways, logits_of
from verify.learning.problem import MOST_PARAMETERS, Problem, Settings
from verify.learning.pruning import pruned, remove_dead_parts, tabulated

_UNITS_AT_ONCE = 128
_FEWEST_STARTS, _MOST_STARTS = 2, 16
_PRUNED_SHARES = (0.05, 0.25, 1)
_TUNING_SHARE = 4
"""Tuning after pruning takes the steps divided by this."""
_TUNING_PENALTY = 0.1
_STEPS_PER_REPORT = 10
_NEVER_REACHED = 64
"""The large entries of the fixed tables of a ReLU and of the identity."""
_START_SPREAD = 0.5
"""The standard deviation of an argument, and of a table entry, at a random start."""


def search(
    problem: Problem, settings: Settings, generator: np.random.Generator, progress: Callable[[float, int], None]
) -> Pathways:
    """One pathway for each target, in order. `progress` gets the share of work done and the targets fitted so far."""
    target_count, input_count = problem.visible.shape
    if (size := target_count * settings.parameters(input_count)) > MOST_PARAMETERS:
        raise InputError(f"the network would have {size:,} parameters, past the limit of {MOST_PARAMETERS:,}")
    tuning = replace(settings, steps=settings.steps // _TUNING_SHARE + 1, sparsity=settings.sparsity * _TUNING_PENALTY)
    judge = _Judge(problem, masked(problem.inputs, settings.mask, generator))
    unfitted, done = np.arange(target_count), 0

    def on_step() -> None:
        nonlocal done
        done += 1
        if done % _STEPS_PER_REPORT == 0:
            progress(done / (settings.attempts * (settings.steps + tuning.steps)), target_count - len(unfitted))

    finished: list[Pathways] = []
    for _ in range(settings.attempts):
        starts = np.clip(_UNITS_AT_ONCE // (len(unfitted) * (sum(settings.layers) + 1)), _FEWEST_STARTS, _MOST_STARTS)
        found = _random_pathways(unfitted.repeat(starts), problem, settings, generator)
        descend(found, problem, settings, generator, on_step)
        found, _ = judge.best(found, simplest=False)
        if settings.sparsity:
            counted = [tabulated(found, problem)] if settings.activation == "nary" and not settings.layers else []
            found = Pathways.join([*(pruned(found, share) for share in _PRUNED_SHARES), *counted])
            remove_dead_parts(found)
            finished += counted
        descend(found, problem, tuning, generator, on_step)
        remove_dead_parts(found)
        best, fitted = judge.best(Pathways.join([*finished, found]), simplest=bool(settings.sparsity))
        finished, unfitted = [best], np.flatnonzero(~fitted)
        if not len(unfitted):
            break
    return best


def _random_pathways(
    targets: NDArray[np.intp], problem: Problem, settings: Settings, generator: np.random.Generator
) -> Pathways:
    weights, thetas = [], []
    for sources, units in settings.shapes(problem.inputs.shape[1]):
        shape = len(targets), units
        weights.append(
            generator.standard_normal((sources + 1, *shape, settings.arity), np.float32) * _START_SPREAD / sources**0.5
        )
        thetas.append(theta_of(generator.standard_normal((*shape, 1 << settings.arity), np.float32)) * _START_SPREAD)
    weights[0][:-1][~problem.visible[targets].T] = 0
    if settings.activation == "relu":
        for theta in thetas:
            theta[...] = theta_of([-_NEVER_REACHED if theta is thetas[-1] else 0, _NEVER_REACHED])
    return Pathways(targets, weights, thetas)


class _Judge:
    """Scores pathways on the training rows. The held-out rows play no part in any choice."""

    def __init__(self, problem: Problem, masked_inputs: Floats) -> None:
        self._problem, self._masked = problem, masked_inputs

    def best(self, pathways: Pathways, *, simplest: bool) -> tuple[Pathways, Flags]:
        """The best for each target, and whether it gets every row right, which counts first."""
        loss, mistakes = self._loss_and_mistakes(pathways, self._problem.inputs)
        if self._masked is not self._problem.inputs:
            loss, _ = self._loss_and_mistakes(pathways, self._masked)
        order = np.lexsort((loss + simplest * self._description(pathways), mistakes > 0, pathways.targets))
        winners = order[np.unique(pathways.targets[order], return_index=True)[1]]
        return pathways.take(winners), mistakes[winners] == 0

    def _loss_and_mistakes(self, pathways: Pathways, inputs: Floats) -> tuple[Floats, NDArray[np.int64]]:
        labels = self._problem.labels[:, pathways.targets]
        margins, known = logits_of(pathways, inputs) * labels, labels != 0
        losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return (losses * known).sum(axis=0, dtype=float), ((margins <= 0) & known).sum(axis=0)

    def _description(self, pathways: Pathways) -> Floats:
        """The length in nats: a weight's source and size, and 1 for a table entry, since tables are easy to read."""
        precision = np.log(len(self._masked) + 1) / 2
        length: Floats = np.zeros(len(pathways))
        for weights, theta in zip(pathways.weights, pathways.thetas, strict=True):
            length += np.count_nonzero(weights, axis=(0, 2, 3)) * (precision + np.log(len(weights)))
            length += (theta.any(axis=-1) << effective_arity(theta)).sum(axis=1)
        return length
