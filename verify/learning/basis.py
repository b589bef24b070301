"""The change of basis A = ΘB between parameters and belief tables, where B is a Kronecker power of [[1, 1], [−1, 1]].

Tables lie along the last axis. Each transform takes n·2^n additions a table.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.learning.arrays import Flags, Floats, arity_of, floats


def table_of(theta: ArrayLike) -> Floats:
    """The belief table's logits, A = ΘB."""
    return _transform(floats(theta, "theta"), transposed=False)


def theta_of(table: ArrayLike) -> Floats:
    """The parameters Θ = AB⁻¹."""
    logits = floats(table, "a table")
    return np.asarray(np.divide(times_transpose(logits), logits.shape[-1]))


def times_transpose(table: Floats) -> Floats:
    """The product with Bᵀ, which takes a gradient by the table to the gradient by Θ."""
    return _transform(table, transposed=True)


def irrelevant_antecedents(theta: ArrayLike, tolerance: float = 0) -> Flags:
    """For each antecedent, whether the table ignores it: by Theorem 1, whether Θ is zero wherever its bit is set."""
    parameters = floats(theta, "theta")
    irrelevant: Flags = ~(~(np.abs(parameters) <= tolerance) @ vertices(arity_of(parameters)))
    return irrelevant


def effective_arity(theta: ArrayLike, tolerance: float = 0) -> NDArray[np.intp]:
    """How many antecedents are relevant."""
    count: NDArray[np.intp] = (~irrelevant_antecedents(theta, tolerance)).sum(axis=-1)
    return count


def vertices(arity: int) -> Flags:
    """Row j has the bits of j, lowest first: the antecedents' truth values at entry j of a table."""
    return (np.arange(1 << arity)[:, None] >> np.arange(arity) & 1).astype(bool)


def _transform(rows: Floats, *, transposed: bool) -> Floats:
    """Each pass applies one factor and rotates the index. The tables run down columns, where NumPy is faster."""
    arity = arity_of(rows)
    columns, half = rows.T.copy(), 1 << arity - 1
    spare = np.empty_like(columns)
    for _ in range(arity):
        even, odd, low, high = columns[::2], columns[1::2], spare[:half], spare[half:]
        if transposed:
            np.add(even, odd, out=low)
            np.subtract(odd, even, out=high)
        else:
            np.subtract(even, odd, out=low)
            np.add(even, odd, out=high)
        columns, spare = spare, columns
    return columns.T
