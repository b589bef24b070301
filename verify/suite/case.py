"""A case, and what became of it."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal

from verify.api.options import as_list
from verify.api.pairs import ZERO
from verify.report.result import Verdict

Delay = int | Literal["undefined"]


@dataclass(frozen=True)
class Case:
    name: str
    first: str
    second: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `equiv`, and `steady_states`."""
    verdict: Verdict = Verdict.EQUIVALENT
    delay: Delay | None = None
    timeout: float | None = None
    memory: int | None = None
    """In bytes."""
    tags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name

    def moved(self, move: Callable[[str], str]) -> Case:
        """With every path changed."""
        first, second = (path if path == ZERO else move(path) for path in (self.first, self.second))
        return replace(self, first=first, second=second, options=_moved(self.options, move))

    @property
    def paths(self) -> list[str]:
        """The files that it names."""
        paths = list[str]()

        def noted(path: str) -> str:
            paths.append(path)
            return path

        self.moved(noted)
        return paths


def _moved(options: Mapping[str, Any], move: Callable[[str], str]) -> dict[str, Any]:
    moved = dict(options)
    for key, value in options.items():
        if key in ("a", "b"):
            moved[key] = _moved(value, move)
        elif key == "sources":
            moved[key] = list(map(move, as_list(value)))
        elif key in ("protocol", "vnnlib"):
            moved[key] = move(os.fspath(value))
    return moved


class Status(StrEnum):
    """The gravest first."""

    FAILED = "failed"
    CRASHED = "crashed"
    ERROR = "error"
    UNKNOWN = "unknown"
    PASSED = "passed"


@dataclass(frozen=True)
class Outcome:
    case: Case
    status: Status
    message: str = ""
    """Why it did not pass."""
    seconds: float = 0.0
    result: dict[str, Any] | None = field(default=None, repr=False)
    """What `verify equiv --json` prints."""
    text: str = field(default="", repr=False)
    """What `verify equiv` prints, or a traceback."""
    page: str | None = field(default=None, repr=False)
    cached: bool = False

    @property
    def verdict(self) -> Verdict | None:
        return Verdict(self.result["verdict"]) if self.result else None

    @property
    def delay(self) -> int | None:
        return self.result.get("delay") if self.result else None

    def __bool__(self) -> bool:
        return self.status is Status.PASSED


@dataclass(frozen=True)
class SuiteResult:
    outcomes: tuple[Outcome, ...]
    seconds: float

    @property
    def counts(self) -> Counter[Status]:
        return Counter(outcome.status for outcome in self.outcomes)

    @property
    def status(self) -> Status:
        """The gravest of any case."""
        return next(filter(self.counts.get, Status))

    def __bool__(self) -> bool:
        return all(self.outcomes)
