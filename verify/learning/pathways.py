"""Many small networks side by side. Each *pathway* predicts one target and shares only its inputs with the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.learning import kernel
from verify.learning.arrays import Floats
from verify.learning.basis import table_of, times_transpose

_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Pathways:
    targets: NDArray[np.intp]
    """The target of each."""
    weights: list[Floats]
    """For each layer, M with the axes (source, pathway, unit, argument). The last source is 1, for the bias."""
    thetas: list[Floats]
    """For each layer, Θ with the axes (pathway, unit, entry). The last layer has one unit."""

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def parameters(self) -> list[Floats]:
        return [*self.weights, *self.thetas]

    def take(self, chosen: ArrayLike) -> Pathways:
        """A copy of those at these positions."""
        at = np.asarray(chosen, np.intp)
        return Pathways(
            self.targets[at], [each.take(at, 1) for each in self.weights], [each[at] for each in self.thetas]
        )

    @staticmethod
    def join(parts: Sequence[Pathways]) -> Pathways:
        return Pathways(
            np.concatenate([part.targets for part in parts]),
            [np.concatenate(layer, axis=1) for layer in zip(*(part.weights for part in parts), strict=True)],
            [np.concatenate(layer) for layer in zip(*(part.thetas for part in parts), strict=True)],
        )


class Evaluation:
    """The pathways' logits for rows of input logits, and then their gradients."""

    def __init__(self, pathways: Pathways, inputs: Floats) -> None:
        self._layers: list[tuple[Floats, Floats, Floats, Floats]] = []
        x = inputs
        for weights, theta in zip(pathways.weights, pathways.thetas, strict=True):
            x = np.concatenate((x, np.ones((*x.shape[:-1], 1), x.dtype)), axis=-1)
            if x.ndim == 2:
                y = x @ weights.reshape(len(weights), -1)
            else:
                y = np.ascontiguousarray(_swapped(_swapped(x) @ _by_pathway(weights)))
            y, table = y.reshape(len(x), *weights.shape[1:]), table_of(theta)
            self._layers.append((x, weights, y, table))
            x = kernel.forward(y, table)
        self.logits = x[..., 0]
        """With the axes (row, pathway)."""

    def gradients(self, by_logits: Floats) -> list[Floats]:
        """In the order of `Pathways.parameters`."""
        by_weights, by_thetas, upstream = list[Floats](), list[Floats](), by_logits[..., None]
        for x, weights, y, table in reversed(self._layers):
            by_y, by_table = kernel.backward(y, table, upstream)
            by_thetas.append(times_transpose(by_table))
            if x.ndim == 2:
                by_weights.append((x.T @ by_y.reshape(len(x), -1)).reshape(weights.shape))
            else:
                by_y = _swapped(by_y.reshape(*x.shape[:2], -1))
                by_weights.append(_swapped(x.transpose(1, 2, 0) @ by_y).reshape(weights.shape))
                upstream = _swapped(by_y @ _by_pathway(weights[:-1]).mT)
        return [*reversed(by_weights), *reversed(by_thetas)]


def logits_of(pathways: Pathways, inputs: NDArray[Any]) -> Floats:
    """For any number of rows."""
    parts = np.split(inputs, range(_ROWS_AT_ONCE, len(inputs), _ROWS_AT_ONCE))
    return np.concatenate([Evaluation(pathways, part.astype(np.float32)).logits for part in parts])


def _swapped(array: Floats) -> Floats:
    return array.swapaxes(0, 1)


def _by_pathway(weights: Floats) -> Floats:
    return _swapped(weights.reshape(*weights.shape[:2], -1))
