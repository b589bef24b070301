"""One parser under atheris, in a process of its own, since libFuzzer never returns."""

import multiprocessing
import os
import resource
import signal
import tempfile
import time
import traceback
from collections import deque
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import atheris
import psutil

from benchmarks.fuzz.mutation import Mutator

if TYPE_CHECKING:
    from benchmarks.fuzz.targets import Target

_MOST_BYTES = 16384
_POOL = 200
_MOST_MEMORY = 2 << 30
_MOST_SECONDS = 5
"""Of CPU time, for one file."""
_STUCK_SECONDS = 120
"""On the clock, for a hang in a library, which no handler of ours can stop."""


class Tally(NamedTuple):
    executions: int
    accepted: int
    failures: int
    """Distinct by exception and place."""


class Hang(BaseException):
    pass


def fuzz(target: Target, seconds: float, seed: int, keep: Path) -> Tally:
    """Each failure leaves its file in `keep`, and its traceback beside it."""
    context = multiprocessing.get_context("fork")
    counts = context.RawArray("q", len(Tally._fields))
    with tempfile.TemporaryDirectory() as scratch:
        process = context.Process(target=_run, args=(target, seconds, seed, keep, Path(scratch), counts))
        process.start()
        process.join()
        if process.exitcode:
            last = Path(scratch, target.file_name)
            _save(keep, "died", last.read_bytes(), Path(scratch, "log").read_text(errors="replace")[-4000:])
            counts[2] += 1
    return Tally(*counts)


def _run(target: Target, seconds: float, seed: int, keep: Path, scratch: Path, counts: Any) -> None:
    seeds, seen = target.seeds(), set[str]()
    accepted = deque(seeds, _POOL)
    mutator, corpus = Mutator(seeds), scratch / "corpus"
    corpus.mkdir()
    for number, data in enumerate(seeds):
        (corpus / str(number)).write_bytes(data)

    def execute(data: bytes) -> None:
        if time.process_time() > seconds:
            os._exit(0)
        counts[0] += 1
        signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS)
        try:
            if target.accepts(data, scratch):
                counts[1] += 1
                accepted.append(data)
        except (Exception, Hang) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            place = traceback.extract_tb(error.__traceback__)[-2 if isinstance(error, Hang) else -1]
            if (kind := f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}") not in seen:
                seen.add(kind)
                _save(keep, kind, data, traceback.format_exc())
                counts[2] += 1
        signal.setitimer(signal.ITIMER_PROF, 0)

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        chance = Random(seed)
        # The corpus soon fills with ways to be refused, but a wrong reading needs a file that is read.
        if chance.random() < 0.6:
            data = chance.choice(chance.choice((seeds, accepted)))
        return mutator(data, chance)[:most] if chance.random() < 0.6 else bytes(atheris.Mutate(data, most))

    def hang(*_: object) -> NoReturn:
        raise Hang

    signal.signal(signal.SIGPROF, hang)
    room = psutil.Process().memory_info().vms + _MOST_MEMORY
    resource.setrlimit(resource.RLIMIT_AS, (room, room))
    os.dup2(os.open(scratch / "log", os.O_WRONLY | os.O_CREAT), 2)
    flags = {"seed": seed, "max_len": _MOST_BYTES, "timeout": _STUCK_SECONDS, "artifact_prefix": f"{scratch}/"}
    arguments = ["fuzz", str(corpus), *(f"-{name}={value}" for name, value in flags.items())]
    atheris.Setup(arguments, execute, custom_mutator=mutate)
    atheris.Fuzz()


def _save(keep: Path, kind: str, data: bytes, explanation: str) -> None:
    keep.mkdir(parents=True, exist_ok=True)
    (keep / kind).write_bytes(data)
    (keep / f"{kind}.txt").write_text(explanation, encoding="utf-8", errors="backslashreplace")
