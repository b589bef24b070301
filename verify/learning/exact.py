"""The marginalisation that the activation approximates, and the closed forms of and, or and xor."""

import numpy as np
from numpy.typing import ArrayLike

from verify.learning.arrays import Floats, antecedents_and_table, floats
from verify.model.nary import marginalise


def exact(y: ArrayLike, table: ArrayLike) -> Floats:
    """The consequents' logits for independent antecedents. Shapes are as for `approximate`; logits may be ±inf."""
    logits, tables = antecedents_and_table(y, table)
    entries = np.moveaxis(tables, -1, 0)
    entries = entries.reshape(len(entries), *[1] * (logits.ndim - tables.ndim), *tables.shape[:-1])
    arguments = np.moveaxis(logits, -1, 0)
    # Both probabilities stay logarithms throughout, since neither can be had from the other when it is near 1.
    for_it, against = (marginalise(_mixture, arguments, _log_probability(sign * entries)) for sign in (1, -1))
    result: Floats = for_it - against
    return result


def probability(logits: ArrayLike) -> Floats:
    return np.exp(_log_probability(floats(logits, "the logits")))


def logit_and(a: ArrayLike, b: ArrayLike) -> Floats:
    """min(a, b, a + b)"""
    return np.minimum(np.minimum(a, b), np.add(a, b))


def logit_or(a: ArrayLike, b: ArrayLike) -> Floats:
    """max(a, b, a + b)"""
    return np.maximum(np.maximum(a, b), np.add(a, b))


def logit_xor(a: ArrayLike, b: ArrayLike) -> Floats:
    """(|a − b| − |a + b|) / 2"""
    x, y = np.asarray(a), np.asarray(b)
    result: Floats = (np.abs(x - y) - np.abs(x + y)) / 2
    return result


def exact_and(a: ArrayLike, b: ArrayLike) -> Floats:
    return -exact_or(-np.asarray(a), -np.asarray(b))


def exact_or(a: ArrayLike, b: ArrayLike) -> Floats:
    x, y = np.asarray(a), np.asarray(b)
    result: Floats = np.logaddexp(np.logaddexp(x, y), x + y)
    return result


def exact_xor(a: ArrayLike, b: ArrayLike) -> Floats:
    x, y = np.asarray(a), np.asarray(b)
    result: Floats = np.logaddexp(x, y) - np.logaddexp(0, x + y)
    return result


def _log_probability(logits: Floats) -> Floats:
    return -np.logaddexp(0, -logits)


def _mixture(y: Floats, if_false: Floats, if_true: Floats) -> Floats:
    return np.logaddexp(if_false + _log_probability(-y), if_true + _log_probability(y))
