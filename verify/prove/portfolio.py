"""Run the engines in worker processes until one has an answer. The fast path goes first, and alone while it can."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from typing import NamedTuple

from verify.prove.task import Engine, Found, Progress, Proved, Task
from verify.workers import Died, Raised, Returned, Send, Team, Worker

_TURN_SECONDS = 0.25
_REPORT_SECONDS = 0.1
_HEAD_START = 150.0
_GATES_A_SECOND = 2000
"""A pair of millions of gates gets a longer head start: other engines would only take gigabytes each."""


class Undecided(NamedTuple):
    out_of_time: bool
    """Otherwise every engine ran out of memory or gave up."""
    proved_round: int | None


Outcome = Proved | Found | Undecided


def run_portfolio(
    task: Task, deadline: float, show: Callable[[str], None], engines: Sequence[Engine] = tuple(Engine)
) -> Outcome:
    """`deadline` is on the clock of `time.monotonic`."""
    return race(task, deadline, show, engines, _run_engine)


def race[Answer](
    task: Task,
    deadline: float,
    show: Callable[[str], None],
    engines: Sequence[Engine],
    run: Callable[[Engine, Task], Answer | None],
) -> Answer | Found | Undecided:
    """The first answer of any engine. `run` gives None for one that gives up."""
    with Team() as team:
        return _Race(task, team, list(filter(task.suits, engines)), run).run(deadline, show)


def _run_engine(engine: Engine, task: Task) -> Proved | None:
    from verify.prove.engines import run_engine

    return run_engine(engine, task)


class _Race[Answer]:
    """At most `jobs` engines run at a time; the rest are paused, and all take turns."""

    def __init__(
        self, task: Task, team: Team, engines: Sequence[Engine], run: Callable[[Engine, Task], Answer | None]
    ) -> None:
        self._task, self._team, self._run = task, team, run
        self._leader, *others = engines
        self._waiting = deque(others)
        self._workers: dict[Engine, Worker] = {}
        self._running: list[Engine] = []
        self._proved_round: int | None = None
        self._texts: dict[Engine, str] = {}
        self._has_help = False

    def run(self, deadline: float, show: Callable[[str], None]) -> Answer | Found | Undecided:
        now = time.monotonic()
        gates = sum(len(system.logic) for system in self._task.pair.systems)
        head_start = min((deadline - now) / 2, max(_HEAD_START, gates / _GATES_A_SECOND))
        self._next_turn = self._head_start_ends = now + head_start
        self._start(self._leader)
        while (self._running or self._waiting) and (now := time.monotonic()) < deadline:
            if now >= self._next_turn:
                self._next_turn = now + _TURN_SECONDS
                self._has_help = True
                self._rotate()
            running = {self._workers[engine]: engine for engine in self._running}
            for worker in self._team.ready(running, min(deadline - now, _REPORT_SECONDS)):
                if (outcome := self._receive(running[worker])) is not None:
                    return outcome
            show(next((f"{engine}: {text}" for engine, text in self._texts.items() if text), "starting"))
        return Undecided(bool(self._running or self._waiting), self._proved_round)

    def _rotate(self) -> None:
        """The leader keeps a core to itself if there are several, and otherwise has every other turn."""
        jobs = self._task.jobs
        if self._waiting and len(self._running) == jobs:
            leaving = next((engine for engine in self._running if engine is not self._leader), self._leader)
            self._running.remove(leaving)
            self._workers[leaving].pause()
            self._waiting.insert(1 if leaving is self._leader else len(self._waiting), leaving)
        while self._waiting and len(self._running) < jobs:
            self._start(self._waiting.popleft())

    def _start(self, engine: Engine) -> None:
        if engine in self._workers:
            self._workers[engine].resume()
        else:
            task = self._task if engine is self._leader else replace(self._task, jobs=1)
            self._workers[engine] = self._team.start(partial(_work, self._run, engine, task))
        self._running.append(engine)

    def _receive(self, engine: Engine) -> Answer | Found | None:
        match self._workers[engine].receive():
            case Progress(text, proved_round, help_after):
                self._texts[engine] = text
                if proved_round is not None:
                    self._proved_round = max(proved_round, self._proved_round or 0)
                if engine is self._leader and not self._has_help:
                    wanted = inf if help_after is None else time.monotonic() + help_after
                    self._next_turn = min(self._head_start_ends, wanted)
                    if help_after == 0:
                        self._head_start_ends = wanted
            case Raised(Found() as found):
                return found
            case Returned(value) if value is not None:
                answer: Answer = value
                return answer
            case Returned() | Died() | Raised(MemoryError()):
                self._running.remove(engine)
                self._texts.pop(engine, None)
                self._team.dismiss(self._workers.pop(engine))
                self._next_turn = 0
            case Raised(error):
                raise error
        return None


def _work[Answer](
    run: Callable[[Engine, Task], Answer | None], engine: Engine, task: Task, send: Send
) -> Answer | None:
    last = 0.0

    def report(progress: Progress) -> None:
        nonlocal last
        is_routine = progress.help_after is None and progress.proved_round is None
        if not is_routine or time.monotonic() > last + _REPORT_SECONDS:
            last = time.monotonic()
            send(progress)

    return run(engine, replace(task, report=report))
