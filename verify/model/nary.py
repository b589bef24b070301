"""The n-ary logical activation, written once for any kind of value."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

Value = TypeVar("Value")


class Arithmetic(Protocol[Value]):
    def add(self, a: Value, b: Value, /) -> Value: ...
    def sub(self, a: Value, b: Value, /) -> Value: ...
    def abs(self, a: Value, /) -> Value: ...
    def max(self, a: Value, b: Value, /) -> Value: ...
    def halve(self, a: Value, /) -> Value: ...


def unary(on: Arithmetic[Value], y: Value, if_false: Value, if_true: Value) -> Value:
    """The belief in a claim, from the logit y of its one antecedent and the two logits of its table."""
    total, difference, size = on.add(if_false, if_true), on.sub(if_true, if_false), on.abs(y)
    for_it = on.max(on.add(size, total), on.abs(on.add(difference, y)))
    against = on.max(on.sub(size, total), on.abs(on.sub(difference, y)))
    return on.halve(on.sub(for_it, against))


def nary(on: Arithmetic[Value], arguments: Sequence[Value], table: Sequence[Value]) -> Value:
    """Each argument in turn halves the table; argument i is bit i of an index."""
    for y in arguments:
        table = [unary(on, y, a, b) for a, b in zip(table[::2], table[1::2], strict=True)]
    return table[0]
