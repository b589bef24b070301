"""A unit of one or two arguments, exact beside approximate."""

import os
from typing import TYPE_CHECKING

import numpy as np

from verify.learning.activation import approximate
from verify.learning.arrays import Floats
from verify.learning.exact import exact
from verify.report.plots import plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS = 121
_NARROWEST, _WIDEST = 4, 12
"""Limits on how far the axes reach."""


def draw_unit(table: Floats, labels: list[str], title: str, path: str | os.PathLike[str]) -> None:
    """There is a label for each argument."""
    reach = np.clip(1.5 * np.abs(table).max(), _NARROWEST, _WIDEST)
    with plot(path, *((5.5, 3.6) if len(labels) == 1 else (10, 3.3))) as figure:
        figure.suptitle(title)
        (_curves if len(labels) == 1 else _surfaces)(figure, table, np.linspace(-reach, reach, _POINTS), labels)


def _curves(figure: Figure, table: Floats, y: Floats, labels: list[str]) -> None:
    axes = figure.add_subplot(xlabel=labels[0], ylabel="z")
    axes.plot(y, exact(y[:, None], table), label="exact")
    axes.plot(y, approximate(y[:, None], table), "--", label="approximate")
    axes.grid(alpha=0.3)
    axes.legend()


def _surfaces(figure: Figure, table: Floats, y: Floats, labels: list[str]) -> None:
    grid = np.stack(np.meshgrid(y, y), axis=-1)
    truth, estimate = exact(grid, table), approximate(grid, table)
    error = estimate - truth
    top, worst = (max(float(np.abs(each).max()), 0.01) for each in (np.stack((truth, estimate)), error))
    panels = [
        ("exact", truth, top, "RdBu_r"),
        ("approximate", estimate, top, "RdBu_r"),
        ("error", error, worst, "PuOr_r"),
    ]
    for position, (title, z, limit, colours) in enumerate(panels, 1):
        axes = figure.add_subplot(1, 3, position, title=title, xlabel=labels[0], ylabel=labels[1])
        extent = y[0], y[-1], y[0], y[-1]
        image = axes.imshow(z, colours, vmin=-limit, vmax=limit, origin="lower", extent=extent, interpolation="none")
        figure.colorbar(image, shrink=0.85)
