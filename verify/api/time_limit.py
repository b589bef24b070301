"""Work under a time limit. Only another process can be stopped in the middle of a solver's call."""

import time
from collections.abc import Callable

from verify.workers import Died, Raised, Returned, Send, Team

_REPORT_SECONDS = 0.1


def in_time[Answer](
    work: Callable[[Send], Answer], who: str, deadline: float, progress: Callable[[str], None] | None, text: str
) -> Answer | str:
    """The answer, or the limit that ran out. The work sends lines of progress, which replace the first `text`."""
    with Team() as team:
        worker, next_report = team.start(work), 0.0
        while (now := time.monotonic()) < deadline:
            if progress and now >= next_report:
                progress(text)
                next_report = now + _REPORT_SECONDS
            if team.ready([worker], min(deadline - now, _REPORT_SECONDS)):
                match worker.receive():
                    case str(news):
                        text = news
                    case Returned(value):
                        answer: Answer = value
                        return answer
                    case Died() | Raised(MemoryError()):
                        return f"{who} ran out of memory or was stopped"
                    case Raised(error):
                        raise error
    return "the time limit ran out"
