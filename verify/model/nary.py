"""The n-ary logical activation, written once for any kind of value."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol


class Arithmetic[Value](Protocol):
    def add(self, a: Value, b: Value, /) -> Value: ...
    def sub(self, a: Value, b: Value, /) -> Value: ...
    def abs(self, a: Value, /) -> Value: ...
    def max(self, a: Value, b: Value, /) -> Value: ...
    def halve(self, a: Value, /) -> Value: ...


def unary[Value](on: Arithmetic[Value], y: Value, if_false: Value, if_true: Value) -> Value:
    """The belief in a claim, from the logit y of its one antecedent and the two logits of its table."""
    total, difference, size = on.add(if_false, if_true), on.sub(if_true, if_false), on.abs(y)
    for_it = on.max(on.add(size, total), on.abs(on.add(difference, y)))
    against = on.max(on.sub(size, total), on.abs(on.sub(difference, y)))
    return on.halve(on.sub(for_it, against))


def marginalise[Value](merge: Callable[[Value, Any, Any], Any], arguments: Iterable[Value], table: Any) -> Value:
    """Each argument in turn halves the table, which is a list or an array. Argument i is bit i of an index.

    `merge` gets the argument, the entries in which it is false, and those in which it is true.
    """
    for y in arguments:
        table = merge(y, table[::2], table[1::2])
    result: Value = table[0]
    return result


def nary[Value](on: Arithmetic[Value], arguments: Sequence[Value], table: Sequence[Value]) -> Value:
    def merge(y: Value, if_false: Sequence[Value], if_true: Sequence[Value]) -> list[Value]:
        return [unary(on, y, a, b) for a, b in zip(if_false, if_true, strict=True)]

    return marginalise(merge, arguments, table)
