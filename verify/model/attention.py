"""Which rounds are output rounds: those in which any clause holds."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Condition = TypeVar("Condition")


@dataclass(frozen=True)
class Rounds:
    rounds: frozenset[int]


@dataclass(frozen=True)
class Every:
    period: int
    start: int = 0


@dataclass(frozen=True)
class When:
    """The predicate with this index is true, or the node with this index is at least the threshold (a code)."""

    index: int
    threshold: int | None = None


Schedule = Rounds | Every | When


@dataclass(frozen=True)
class Clause(Generic[Condition]):
    schedule: Schedule
    condition: Condition
    """Read in round 0. Unless it holds there, the clause never applies."""
