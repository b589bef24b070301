"""Cases side by side on this machine. Each runs in a fork, so it starts with everything imported and can be killed."""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module

from verify.errors import InputError
from verify.files import ONNX_SUFFIX, suffix_of
from verify.suite.case import Case, Outcome, Status
from verify.suite.judging import judge
from verify.workers import Died, Raised, Returned, Send, Team, Worker

_LOOK_SECONDS = 0.1
_GRACE_SECONDS = 2.0
"""A case that runs out of time says how far it got, unless it is stuck, as in reading a file."""
_SHARED_MODULES = (
    "verify.prove.engines",
    "verify.prove.product.bmc",
    "verify.prove.product.driven",
    "verify.prove.product.enumeration",
    "verify.prove.product.pdr",
    "verify.report.page",
    "pysat.solvers",
)


@dataclass
class _Run:
    case: Case
    began: float
    outcome: Outcome | None = None

    def ended(self, status: Status, message: str, text: str = "") -> Outcome:
        """A verdict stands, whatever happens while it is explained."""
        outcome = Outcome(self.case, status, message, text=text) if self.outcome is None else self.outcome
        return replace(outcome, seconds=time.monotonic() - self.began)


def run_locally(
    cases: Sequence[Case], jobs: int, wants_pages: bool, tick: Callable[[], None] = lambda: None
) -> Generator[Outcome]:
    """The outcomes as they come."""
    if not cases:
        return
    _import_once(cases)
    waiting, running, next_look = deque(cases), dict[Worker, _Run](), 0.0
    jobs_each = max(jobs // len(cases), 1)
    with Team() as team:
        ended = dict[Worker, Outcome]()
        while waiting or running or ended:
            while waiting and len(running) < jobs:
                case = waiting.popleft()
                running[team.start(partial(_work, case, jobs_each, wants_pages))] = _Run(case, time.monotonic())
            yield from ended.values()
            ended = {}
            for worker in team.ready(running, _LOOK_SECONDS * bool(running)):
                if (outcome := _receive(worker, running[worker])) is not None:
                    ended[worker] = outcome
            if time.monotonic() >= next_look:
                next_look = time.monotonic() + _LOOK_SECONDS
                tick()
                for worker, run in running.items():
                    if worker not in ended and (limit := _broken_limit(worker, run)):
                        ended[worker] = run.ended(Status.UNKNOWN, limit)
            for worker in ended:
                team.dismiss(worker)
                del running[worker]


def _import_once(cases: Sequence[Case]) -> None:
    for module in _SHARED_MODULES:
        import_module(module)
    if any(suffix_of(path) == ONNX_SUFFIX for case in cases for path in (case.first, case.second)):
        # Without the extra, each such case says how to get it.
        with suppress(ImportError):
            import_module("verify.files.onnx.translation")
    if any(case.options.get("solver") == "z3" for case in cases):
        import_module("verify.solvers.smt")


def _work(case: Case, jobs: int, wants_page: bool, send: Send) -> None:
    for outcome in judge(case, jobs, wants_page):
        send(outcome)


def _receive(worker: Worker, run: _Run) -> Outcome | None:
    match worker.receive():
        case Outcome() as outcome:
            run.outcome = outcome
        case Raised(InputError() as error):
            return run.ended(Status.ERROR, str(error))
        case Raised(MemoryError()):
            return run.ended(Status.UNKNOWN, "it ran out of memory")
        case Raised(error):
            return run.ended(Status.CRASHED, f"internal error: {error!r}", "\n".join(getattr(error, "__notes__", ())))
        case Returned() | Died():
            return run.ended(Status.CRASHED, "its process crashed or was killed")
    return None


def _broken_limit(worker: Worker, run: _Run) -> str | None:
    case = run.case
    if time.monotonic() > run.began + (case.timeout or math.inf) + _GRACE_SECONDS and not worker.connection.poll():
        return "the time limit ran out"
    if case.memory is not None and worker.memory() > case.memory:
        return f"it took more than its {case.memory / (1 << 20):g} MiB of memory"
    return None
