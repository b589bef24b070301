"""The attention clauses that apply to one input, merged."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from verify.model.attention import Every, Rounds, Schedule, When


@dataclass(frozen=True)
class Timetable:
    rounds: tuple[int, ...]
    """Sorted, and without those that `periodic` has anyway."""
    periodic: tuple[Every, ...]
    flags: tuple[When, ...]

    @staticmethod
    def of(schedules: Iterable[Schedule]) -> Timetable:
        distinct = dict.fromkeys(schedules)
        periodic = tuple(schedule for schedule in distinct if isinstance(schedule, Every))
        listed = {each for schedule in distinct if isinstance(schedule, Rounds) for each in schedule.rounds}
        rounds = sorted(each for each in listed if all(_first_from(every, each) != each for every in periodic))
        return Timetable(tuple(rounds), periodic, tuple(each for each in distinct if isinstance(each, When)))

    def first_from(self, round_: int) -> int | None:
        """The first output round, from this one on, that comes whatever the state is."""
        position = bisect_left(self.rounds, round_)
        periodic = (_first_from(every, round_) for every in self.periodic)
        return min((*self.rounds[position : position + 1], *periodic), default=None)

    def lists(self, round_: int) -> bool:
        return self.first_from(round_) == round_

    def phase(self, round_: int) -> tuple[int, ...]:
        """Two rounds of equal phase have the same timetable ahead of them."""
        to_last = max(self.rounds[-1] - round_, 0) if self.rounds else 0
        return (to_last, *(_first_from(every, round_ + 1) - round_ for every in self.periodic))


def _first_from(every: Every, round_: int) -> int:
    return max(every.start, round_ + (every.start - round_) % every.period)
