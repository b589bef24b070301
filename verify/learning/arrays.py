"""Users' arrays, checked."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.errors import InputError
from verify.model.limits import MOST_NARY_ARGUMENTS
from verify.model.wording import counted

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def floats(values: ArrayLike, what: str) -> Floats:
    """float32 stays as it is, and any other real type becomes float64."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except TypeError, ValueError, OverflowError:
        pass
    raise InputError(f"{what} must be a rectangular array of real numbers")


def require_finite(array: Floats, what: str) -> None:
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite")


def check_arity(arity: int) -> None:
    if not 1 <= arity <= MOST_NARY_ARGUMENTS:
        raise InputError(f"the arity must be from 1 to the limit of {MOST_NARY_ARGUMENTS}, not {arity}")


def arity_of(table: Floats) -> int:
    """Of tables, or of their parameters, which lie along the last axis."""
    return _arity(table.shape)


def check_shapes(y: tuple[int, ...], table: tuple[int, ...]) -> None:
    """They must be (..., channels, n) and (channels, 2^n), or else (..., n) and (2^n,)."""
    arity = _arity(table)
    if y[-len(table) :] != (wanted := (*table[:-1], arity)):
        raise InputError(
            f"tables of shape {table} have {counted(arity, 'argument')}, "
            f"so the antecedents' shape must end in {wanted}, but it is {y}"
        )


def antecedents_and_table(y: ArrayLike, table: ArrayLike) -> tuple[Floats, Floats]:
    """Both in the type of y."""
    logits, tables = floats(y, "the antecedents"), floats(table, "a table")
    check_shapes(logits.shape, tables.shape)
    return logits, tables.astype(logits.dtype, copy=False)


def _arity(shape: tuple[int, ...]) -> int:
    length = shape[-1] if shape else 1
    if length < 2 or length.bit_count() != 1:
        raise InputError(f"a table's length must be a power of two (2^n for n arguments, n ≥ 1), not {length}")
    check_arity(length.bit_length() - 1)
    return length.bit_length() - 1
