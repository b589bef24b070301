"""Check a certificate of equivalence, with none of the engines that made it."""

import gc
import math
import os
import time
from collections.abc import Callable
from typing import Unpack

from verify.api.equivalence import DEFAULT_TIMEOUT, check_limits
from verify.api.pairs import PairOptions, Source, load_pair
from verify.checker import Judgement
from verify.files.certificate import read_certificate
from verify.report.checking import OTHER_PAIRING, CheckResult
from verify.system.pair import Pair, make_pair
from verify.workers import Died, Raised, Returned, Send, Team, available_cores

_REPORT_SECONDS = 0.1


def check(
    first: Source,
    second: Source,
    certificate: str | os.PathLike[str],
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
    jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
    **options: Unpack[PairOptions],
) -> CheckResult:
    """Whether the certificate in a file proves two machines equivalent, and for which rounds.

    The other arguments are as for `equiv`. Raises `InputError` for a bad machine or option, and if the certificate's
    file cannot be read. Whatever is wrong inside that file is a rejection.
    """
    began = time.monotonic()
    check_limits(timeout, jobs)
    data, correspondence = read_certificate(certificate), load_pair(first, second, **options)
    deadline = began + (math.inf if timeout is None else timeout)
    outcome = _judge_in_worker(make_pair(correspondence), data, jobs or available_cores(), deadline, progress)
    seconds = time.monotonic() - began
    if isinstance(outcome, str):
        return CheckResult("unknown", correspondence, seconds, reason=outcome)
    if outcome.fault is not None:
        hint = OTHER_PAIRING if outcome.other_pairing else None
        return CheckResult("rejected", correspondence, seconds, reason=outcome.fault, hint=hint)
    return CheckResult("equivalent" if outcome.bound is None else "bounded", correspondence, seconds, outcome.bound)


def _judge_in_worker(
    pair: Pair, data: bytes, jobs: int, deadline: float, progress: Callable[[str], None] | None
) -> Judgement | str:
    """Or the limit that ran out. Only another process can be stopped in the middle of a solver's call."""

    def work(send: Send) -> Judgement:
        # Checking allocates millions of objects and hardly any cycles.
        gc.set_threshold(200_000, 100, 1000)
        from verify.checker.judgement import judge

        return judge(pair, data, jobs, send)

    with Team() as team:
        worker, text, next_report = team.start(work), "reading the certificate", 0.0
        while (now := time.monotonic()) < deadline:
            if progress and now >= next_report:
                progress(f"checking: {text}")
                next_report = now + _REPORT_SECONDS
            if team.ready([worker], min(deadline - now, _REPORT_SECONDS)):
                match worker.receive():
                    case str(news):
                        text = news
                    case Returned(value):
                        judgement: Judgement = value
                        return judgement
                    case Died() | Raised(MemoryError()):
                        return "the checker ran out of memory or was stopped"
                    case Raised(error):
                        raise error
    return "the time limit ran out"
