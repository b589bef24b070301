"""From measurements to speed-ups, tables and means."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.cases import Case
from benchmarks.markdown import figure, table
from benchmarks.measurements import VERDICTS, Measurement
from benchmarks.peers.results import Results
from benchmarks.peers.tools import BOUND, HAND_CUT, OURS, PUSH_BUTTON, Tool

_SLOW_SECONDS = 2
_WANTED_SPEED_UP = 2


class Match(NamedTuple):
    """A peer against our run with the same bound."""

    speed_up: float
    peer: Tool
    peer_seconds: float


def is_right(case: Case, tool: Tool, measurement: Measurement) -> bool:
    return measurement.answer in case.right_verdicts(tool.bound)


def charged_seconds(case: Case, tool: Tool, measurement: Measurement) -> float:
    """Anything but the right verdict counts as the limit."""
    return measurement.seconds if is_right(case, tool, measurement) else measurement.limit


def closest_match(results: Results, case: Case, peers: Iterable[Tool]) -> Match | None:
    """The peer that we beat by least, or lose to by most."""
    matches = []
    for peer in peers:
        theirs, ours = results.get(case, peer), results.get(case, OURS[peer.bound])
        if theirs and ours and theirs.answer not in ("n/a", "error"):
            seconds = charged_seconds(case, peer, theirs)
            matches.append(Match(seconds / charged_seconds(case, OURS[peer.bound], ours), peer, seconds))
    return min(matches, key=lambda match: match.speed_up, default=None)


def report(results: Results, cases: Sequence[Case]) -> str:
    def row(case: Case, tools: Sequence[Tool]) -> list[str]:
        ours = results.get(case, tools[0])
        cells = [_cell(case, tool, results.get(case, tool)) for tool in tools]
        return [case.name, cells[0], f"{ours.megabytes:,}" if ours else "", *cells[1:]]

    def times(bound: int | None, *extra: Tool) -> str:
        peers = [*(peer for peer in PUSH_BUTTON if peer.bound == bound), *extra]
        header = ["case", "verify", "its MB", *(peer.title for peer in peers)]
        return table(header, (row(case, [OURS[bound], *peers]) for case in cases))

    best, cut = ([closest_match(results, case, peers) for case in cases] for peers in (PUSH_BUTTON, [HAND_CUT]))
    rows = (
        [case.name, match.peer.title if match else "", _speed_up(match), _speed_up(step)]
        for case, match, step in zip(cases, best, cut, strict=True)
    )
    parts = [
        "Seconds for all rounds:",
        times(None, HAND_CUT),
        f"Seconds for `--bound {BOUND}`:",
        times(BOUND),
        "Speed-ups, each against our time for the same bound. Anything but the right verdict counts as the limit.",
        table(["case", "best push-button peer", "against it", "against the step cut by hand"], rows),
        "\n".join([*_summary("the best push-button peer", cases, best), *_summary("the step cut by hand", cases, cut)]),
    ]
    return "\n\n".join(parts)


def _cell(case: Case, tool: Tool, measurement: Measurement | None) -> str:
    if measurement is None:
        return "not run"
    if is_right(case, tool, measurement):
        return figure(measurement.seconds)
    if measurement.answer in VERDICTS:
        return f"wrong: {measurement.answer}"
    return {"time-out": f"> {measurement.limit:g}", "unknown": "gave up"}.get(measurement.answer, measurement.answer)


def _speed_up(match: Match | None) -> str:
    if match is None:
        return ""
    return f"**{figure(match.speed_up)}×**" if match.speed_up < 1 else f"{figure(match.speed_up)}×"


def _summary(rival: str, cases: Sequence[Case], matches: Sequence[Match | None]) -> Iterator[str]:
    played = [(case, match) for case, match in zip(cases, matches, strict=True) if match]
    if not played:
        return
    mean = geometric_mean(match.speed_up for _, match in played)
    losses = [case.name for case, match in played if match.speed_up < 1]
    narrow = [
        case.name for case, match in played if match.peer_seconds > _SLOW_SECONDS and match.speed_up < _WANTED_SPEED_UP
    ]
    yield f"- Against {rival}, the geometric mean is {figure(mean)}× on {len(played)} of {len(cases)} cases."
    yield f"  - Losses: {', '.join(losses) or 'none'}."
    yield f"  - Under {_WANTED_SPEED_UP}× where the peer needs over {_SLOW_SECONDS} s: {', '.join(narrow) or 'none'}."
