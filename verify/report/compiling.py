"""The result of compiling: as data, as text, as JSON, and the frontier as a plot."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from verify.model.machine import Machine
from verify.model.netlist import Netlist
from verify.model.network import Network
from verify.model.program import Program
from verify.model.wording import printable
from verify.report.plots import plot
from verify.report.result import Result
from verify.report.table import table
from verify.report.verdict import verdict_json, verdict_text
from verify.translate.to_program.bounds import LowerBound

if TYPE_CHECKING:
    from matplotlib.axis import Axis

_LONGEST_BAR = 40
_KINDS = {Network: "network", Program: "program", Netlist: "circuit"}


class Point(NamedTuple):
    delay: int
    size: int
    predicates: int


@dataclass(frozen=True, eq=False)
class Compilation:
    source: Machine
    machine: Machine
    size: Mapping[str, int]
    """A program's predicates, abbreviations, size, rule_size and rule_depth; a network's nodes and edges; a
    circuit's gates and latches."""
    delay: int | None
    """None if it is not finite. It is exact if the source ever outputs after round 0."""
    period: int
    offset: int = 0
    """Round n of the source is round period × n + offset of the result."""
    output: str | None = None
    optimal: str | None = None
    """After a search, what the result is the best of."""
    lower_bound: LowerBound | None = None
    frontier: tuple[Point, ...] = ()
    notes: tuple[str, ...] = ()
    check: Result | None = None

    def __bool__(self) -> bool:
        """False if a check was asked for and did not prove the result."""
        return self.check is None or bool(self.check)


def compilation_json(result: Compilation) -> dict[str, object]:
    return {
        "kind": _KINDS[type(result.machine)],
        "output": result.output,
        **result.size,
        "delay": result.delay,
        "period": result.period,
        "offset": result.offset,
        "optimal": result.optimal,
        "lower_bound": result.lower_bound and result.lower_bound._asdict(),
        "frontier": [point._asdict() for point in result.frontier],
        "notes": list(result.notes),
        "verdict": None if result.check is None else result.check.verdict.value,
        "check": None if result.check is None else verdict_json(result.check),
    }


def compilation_text(result: Compilation) -> str:
    """The frontier alone, if that is all that was asked for."""
    parts = [_frontier_text(result.frontier)] if result.frontier else []
    if result.output is not None or result.check is not None or not parts:
        headline = f"{'wrote ' + printable(result.output) if result.output else 'compiled'}: {_kind(result.machine)}"
        parts.insert(0, "\n".join([headline, "", *(f"  {label:<9}{text}" for label, text in _facts(result))]))
    if result.check is not None:
        parts.append(verdict_text(result.check))
    return "\n\n".join(parts)


def plot_frontier(frontier: Sequence[Point], title: str, path: str | os.PathLike[str]) -> None:
    with plot(path, 6, 4) as figure:
        axes = figure.subplots()
        axes.step([point.delay for point in frontier], [point.size for point in frontier], "o-", where="post")
        axes.set(xscale="log", yscale="log", xlabel="delay", ylabel="size (names in the rules)", title=printable(title))
        for axis in (axes.xaxis, axes.yaxis):
            plain_ticks(axis)
        axes.grid(alpha=0.3)


def plain_ticks(axis: Axis) -> None:
    """The usual labels of a logarithmic axis are mathematics, which our plots do not parse."""
    from matplotlib.ticker import LogLocator, NullFormatter

    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_major_formatter("{x:,.0f}")
    axis.set_minor_formatter(NullFormatter())


def _kind(machine: Machine) -> str:
    if isinstance(machine, Network):
        return f"a network in {machine.numbers}"
    if isinstance(machine, Netlist):
        return "a circuit"
    return "a program with let" if machine.abbreviations else "a strict program"


def _facts(result: Compilation) -> Iterator[tuple[str, str]]:
    size = {key: f"{count:,}" for key, count in result.size.items()}
    if isinstance(result.machine, Network):
        yield "size", f"{size['nodes']} nodes, {size['edges']} edges"
    elif isinstance(result.machine, Netlist):
        yield "size", f"{size['gates']} gates, {size['latches']} latches"
    else:
        lets = f" and {size['abbreviations']} lets" * bool(result.size["abbreviations"])
        yield "size", f"{size['size']} names in the rules of {size['predicates']} predicates{lets}"
        yield "rules", f"at most {size['rule_size']} names and depth {size['rule_depth']}"
    rounds = f"{result.period if result.period > 1 else ''}n" + f" + {result.offset}" * bool(result.offset)
    timing = f"round n of the source is round {rounds} here" if result.period else "the output comes at once"
    yield "delay", f"{result.delay or 'not finite'} ({timing})"
    if result.optimal:
        yield "optimal", result.optimal
    if bound := result.lower_bound:
        reason = f"{printable(bound.output)} in round {bound.round} depends on at least {bound.inputs} input bits"
        yield "bound", f"with such rules and fixed output rounds, no program has a delay below {bound.delay}: {reason}"
    yield from (("note", printable(note)) for note in result.notes)


def _frontier_text(frontier: Sequence[Point]) -> str:
    """A bar grows with the logarithm of the size."""
    least, most = (math.log(max(point.size, 1)) for point in (frontier[-1], frontier[0]))
    rows = [["delay", "size", "predicates", "size, on a log scale"]]
    for point in frontier:
        share = (math.log(max(point.size, 1)) - least) / (most - least or 1)
        rows.append([*(f"{figure:,}" for figure in point), "#" * (1 + round(share * (_LONGEST_BAR - 1)))])
    ending = "Each row is the smallest program found for its delay, and --max-delay writes it."
    return f"{table(rows, right=range(3), indent='  ')}\n\n  {ending}"
