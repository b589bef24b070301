"""Worker processes that can be paused and killed at any moment, even inside a solver that holds the GIL."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Self

from verify.collector import collect_rarely
from verify.errors import InternalError, is_out_of_memory

Send = Callable[[object], None]

_PR_SET_PDEATHSIG = 1
_is_worker = False


@dataclass(frozen=True)
class Returned:
    value: Any


@dataclass(frozen=True)
class Raised:
    error: Exception


@dataclass(frozen=True)
class Died:
    """The process ended with no answer, as it does when the system runs out of memory."""


class WorkerLost(MemoryError):
    """A worker died with no answer. The system does that to one that takes too much memory."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Reporter:
    """Another process, which runs a job."""

    connection: Connection[Any, Any]

    def receive(self) -> object:
        """What the job sent, or how it ended: `Returned`, `Raised` or `Died`."""
        try:
            return self.connection.recv()
        except EOFError, OSError:
            return Died()


class Worker(Reporter):
    """Runs `job(send)` in a fork of this process, so the job needs no pickling. Only its messages do."""

    def __init__(self, job: Callable[[Send], object]) -> None:
        self.connection, theirs = multiprocessing.Pipe(duplex=False)
        # A worker of a worker stays in its parent's process group, so that one signal reaches both.
        self._leads_group = not _is_worker
        parent = os.getpid()
        sys.stdout.flush()
        # Python warns of any other thread, and NumPy always has idle ones. The docs say which threads matter.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pid = os.fork()
        if self._leads_group:
            # Both processes do this, since either may run first.
            with suppress(OSError):
                os.setpgid(self._pid, self._pid)
        if not self._pid:
            try:
                _serve(job, theirs, parent)
            finally:
                os._exit(0)
        theirs.close()

    def answer(self) -> Any:
        """What a job that sends nothing returned. Raises what it raised."""
        ending = self.receive()
        if isinstance(ending, Raised):
            raise ending.error
        if not isinstance(ending, Returned):
            raise WorkerLost
        return ending.value

    def memory(self) -> int:
        """The bytes that it and its own workers hold. On Linux, each process counts its share of a shared page."""
        import psutil

        total = 0
        with suppress(psutil.Error):
            process = psutil.Process(self._pid)
            for each in process, *process.children(recursive=True):
                with suppress(psutil.Error):
                    total += each.memory_full_info().pss if sys.platform == "linux" else each.memory_info().rss
        return total

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        self.connection.close()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            (os.killpg if self._leads_group else os.kill)(self._pid, number)


def _serve(job: Callable[[Send], object], connection: Connection[Any, Any], parent: int) -> None:
    global _is_worker
    _is_worker = True
    # A collection would write to every inherited object, and so copy all the parent's pages.
    gc.freeze()
    collect_rarely()
    end_with(parent)
    perform(job, connection)


def end_with(parent: int) -> None:
    """Have the system kill this process when its parent ends."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(0)


def perform(job: Callable[[Send], object], connection: Connection[Any, Any]) -> None:
    """Run a job, and send how it ended."""
    try:
        connection.send(Returned(job(connection.send)))
    except Exception as error:
        if is_out_of_memory(error):
            connection.send(Raised(MemoryError()))
            return
        error.add_note(traceback.format_exc())
        try:
            connection.send(Raised(error))
        except Exception:
            connection.send(Raised(InternalError(error.__notes__[-1])))


class Team:
    """Workers that are all killed when the `with` block is left, however it is left."""

    def __init__(self) -> None:
        self.workers: list[Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in list(self.workers):
            self.dismiss(worker)

    def start(self, job: Callable[[Send], object]) -> Worker:
        self.workers.append(Worker(job))
        return self.workers[-1]

    def dismiss(self, worker: Worker) -> None:
        self.workers.remove(worker)
        worker.kill()

    def ready(self, among: Iterable[Worker], seconds: float | None) -> list[Worker]:
        """The workers that have a message, after waiting at most so long for one."""
        by_connection = {worker.connection: worker for worker in among}
        waiting = wait(list(by_connection), seconds)
        return [worker for connection, worker in by_connection.items() if connection in waiting]


def map_unordered[Item, Answer](
    function: Callable[[Item], Answer], items: Sequence[Item], jobs: int
) -> Generator[tuple[Item, Answer]]:
    """Each item with its answer, as they come. Closing the iterator kills the work in progress."""
    if jobs == 1 or len(items) == 1:
        yield from ((item, function(item)) for item in items)
        return
    waiting, running = list(reversed(items)), dict[Worker, Item]()
    with Team() as team:
        while waiting or running:
            while waiting and len(running) < jobs:
                running[team.start(lambda _: function(waiting[-1]))] = waiting[-1]
                waiting.pop()
            for worker in team.ready(running, None):
                answer = worker.answer()
                team.dismiss(worker)
                yield running.pop(worker), answer


def meanwhile[Answer](job: Callable[[], Answer], chore: Callable[[], object]) -> Answer:
    """The answer of a job that a worker does while this process does a chore."""
    with Team() as team:
        worker = team.start(lambda _: job())
        chore()
        answer: Answer = worker.answer()
        return answer
