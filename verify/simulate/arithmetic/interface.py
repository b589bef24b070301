"""What every method of array arithmetic offers."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bitblast.formats import Format
from bitblast.operators import Kind, width_of

Array = NDArray[Any]


def code_type(number: Format | None) -> np.dtype[Any]:
    """The narrowest unsigned type that holds the codes, or Python integers beyond 64 bits."""
    return np.min_scalar_type((1 << width_of(number)) - 1)


class Arithmetic(Protocol):
    """Numbers are held in a working form of type `dtype`, and bits as 0 and 1 of that type."""

    dtype: np.dtype[Any]

    def load(self, codes: Array) -> Array:
        """The working form of codes of `code_type`. Those of a `Radix` must be canonical."""

    def store(self, values: Array) -> Array:
        """The canonical codes."""

    def compute(self, kind: Kind, operands: Sequence[Array], out: Array) -> None:
        """Operands broadcast to the shape of `out`, which may be one of them. NumPy may warn of overflow and NaN."""
