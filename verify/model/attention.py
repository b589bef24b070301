"""Which rounds are output rounds: those in which any clause holds."""

from collections.abc import Callable
from dataclasses import dataclass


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


def a_round_later(schedule: Schedule, late_copy: Callable[[int], int]) -> Schedule:
    """`late_copy` gives the predicate that holds a flag's value of the round before."""
    match schedule:
        case Rounds(rounds):
            return Rounds(frozenset(each + 1 for each in rounds))
        case Every(period, start):
            return Every(period, start + 1)
        case When(index):
            return When(late_copy(index))


@dataclass(frozen=True)
class Clause[Condition]:
    schedule: Schedule
    condition: Condition
    """Read in round 0. Unless it holds there, the clause never applies."""
