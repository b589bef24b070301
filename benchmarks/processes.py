"""Running a command within limits, and measuring it together with all that it starts. Linux only."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import Literal

MOST_BYTES = 8 << 30

_SAMPLING_SECONDS = 0.1
_interrupted = Event()


@dataclass(frozen=True)
class Run:
    ending: Literal["exit", "time-out", "out of memory"]
    exit_code: int
    seconds: float
    peak_bytes: int
    output: str
    errors: str
    processor_seconds: float
    """Of the command and the processes that it waited for."""
    largest_bytes: int
    """The peak of the largest of those. It is exact even for a short run, but never below the caller's own."""


def stop_on_signals() -> None:
    """Make Ctrl-C and SIGTERM end this process, after they have ended the commands of all its threads."""

    def stop(number: int, _: object) -> None:
        _interrupted.set()
        raise SystemExit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


def run(command: Sequence[str | Path], limit: float, folder: Path | None = None, *, alone: bool = True) -> Run:
    """The command gets a session of its own, which also holds any process groups that it makes.

    A single-threaded command that is not `alone` is timed by the processor time it used, which others cannot inflate.
    """
    with tempfile.TemporaryFile("w+", errors="replace") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.monotonic()
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, start_new_session=True
        )
        ending: Literal["exit", "time-out", "out of memory"] = "exit"
        # It leaves the process to be reaped below, which gives what it used.
        waiter, peak = Thread(target=os.waitid, args=(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)), 0
        waiter.start()

        def has_exited() -> bool:
            waiter.join(_SAMPLING_SECONDS)
            return not waiter.is_alive()

        def elapsed() -> float:
            return time.monotonic() - began if alone else _processor_seconds(process.pid)

        try:
            while not has_exited():
                if _interrupted.is_set():
                    raise KeyboardInterrupt
                peak = max(peak, sum(map(_memory, _members(process.pid))))
                if peak > MOST_BYTES or elapsed() > limit:
                    ending = "out of memory" if peak > MOST_BYTES else "time-out"
                    break
            seconds = elapsed()
        finally:
            _kill_session(process.pid)
            waiter.join()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        used = usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10
        return Run(ending, process.returncode, seconds, peak, output.read(), errors.read(), *used)


def seconds_of(command: Sequence[str | Path], limit: float, folder: Path) -> float:
    """Of a command that must succeed."""
    done = run(command, limit, folder)
    if done.ending != "exit" or done.exit_code:
        raise SystemExit(f"{' '.join(map(str, command))} failed ({done.ending}): {done.errors}")
    return done.seconds


def _members(session: int) -> Iterator[int]:
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(ProcessLookupError):
            if os.getsid(pid) == session:
                yield pid


def _processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return max(int(user) + int(system), 1) / os.sysconf("SC_CLK_TCK")


def _memory(pid: int) -> int:
    """The proportional set size, so that pages shared by forked workers count once."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
            if line.startswith("Pss:"):
                return int(line.split()[1]) << 10
    return 0


def _kill_session(session: int) -> None:
    killed: set[int] = set()
    while members := set(_members(session)) - killed:
        for pid in members:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        killed |= members
