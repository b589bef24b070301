"""The least delay of a pair: as plain data, as text for people and as JSON for programs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf

from bitblast.operators import width_of
from verify.delay.bounds import Bounds
from verify.model.correspondence import Correspondence
from verify.model.values import Value
from verify.report.result import Result, Verdict
from verify.report.table import table
from verify.report.values import value_json, value_text
from verify.report.verdict import fact_lines, verdict_json, verdict_text


@dataclass(frozen=True)
class TimedOutput:
    """An input, and one of its outputs as the exact simulator timed it."""

    inputs: dict[str, Value]
    output: int
    """Its number, from 1."""
    rounds: tuple[int, int]
    """A's, then B's."""


@dataclass(frozen=True)
class Direction:
    """What is proved of the delay of one side behind the other."""

    at_least: int | None = 1
    """None if no delay is enough."""
    at_most: int | None = None
    """None if no delay is known to be enough."""
    witness: TimedOutput | None = None
    """An output that is late for every delay below `at_least`. None if that is 1."""
    method: str | None = None
    """How `at_most` was proved."""

    @staticmethod
    def of(correspondence: Correspondence, bounds: Bounds) -> Direction:
        witness = None
        if bounds.witness is not None:
            links = zip(correspondence.inputs, bounds.witness.inputs, strict=True)
            inputs = {link.name: Value(code, width_of(link.number), link.number) for link, code in links}
            witness = TimedOutput(inputs, bounds.witness.output, bounds.witness.rounds)
        at_least, at_most = (None if each == inf else int(each) for each in (bounds.lower, bounds.upper))
        return Direction(at_least, at_most, witness, None if at_most is None else bounds.method)

    @property
    def is_settled(self) -> bool:
        return self.at_least == self.at_most

    @property
    def delay(self) -> int | None:
        return self.at_least if self.is_settled else None


@dataclass(frozen=True, eq=False)
class DelayResult:
    verdict: Verdict
    """`equivalent` and `bounded` say that both directions are settled, for all rounds or within the bound."""
    equivalence: Result = field(repr=False)
    """Unless it is proved, nothing is known of the delay, and the verdict is its own."""
    seconds: float
    forward: Direction = Direction()
    """B behind A."""
    reverse: Direction = Direction()
    covers: int | None = None
    """The bound that the directions are about. None for all rounds."""
    reason: str | None = None

    @property
    def delay(self) -> int | None:
        """None if no delay is enough, or if it is not settled."""
        return self.forward.delay

    @property
    def reverse_delay(self) -> int | None:
        return self.reverse.delay

    def __bool__(self) -> bool:
        return self.verdict in (Verdict.EQUIVALENT, Verdict.BOUNDED)


def delay_json(result: DelayResult) -> dict[str, object]:
    members = verdict_json(replace(result.equivalence, seconds=result.seconds))
    members |= {"verdict": result.verdict.value, "reason": result.reason, "equivalence": members["verdict"]}
    for prefix, direction in (("", result.forward), ("reverse_", result.reverse)):
        example, exists = direction.witness and _output_json(direction.witness), direction.at_least is not None
        members |= {
            f"{prefix}delay": direction.delay,
            f"{prefix}witness": example if exists else None,
            f"{prefix}obstacle": None if exists else example,
            f"{prefix}at_least": direction.at_least if result.equivalence else None,
            f"{prefix}at_most": direction.at_most,
            f"{prefix}delay_method": direction.method,
        }
    return members


def _output_json(example: TimedOutput) -> dict[str, object]:
    inputs = {name: value_json(value) for name, value in example.inputs.items()}
    return {"inputs": inputs, "output": example.output, "rounds": list(example.rounds)}


def delay_text(result: DelayResult) -> str:
    equivalence = replace(result.equivalence, seconds=result.seconds)
    if not equivalence:
        return f"{verdict_text(equivalence)}\n\n  A delay is defined only for machines that are proved equivalent."
    lines = [f"{result.verdict}: {_headline(result)}", ""]
    for base, direction in enumerate((result.forward, result.reverse)):
        lines += [*_direction_lines(direction, base), ""]
    return "\n".join([*lines, *fact_lines(equivalence)])


def _headline(result: DelayResult) -> str:
    delays = f"the delay is {_amount(result.forward)}, and the reverse delay is {_amount(result.reverse)}"
    if result.covers is not None:
        delays += f", for the outputs that either side gives by round {result.covers}; later rounds are not proved"
    return delays if result.reason is None else f"{result.reason}; the outputs agree, {delays}"


def _amount(direction: Direction) -> str:
    if direction.is_settled:
        return str(direction.delay or "undefined")
    return f"{direction.at_least} to {direction.at_most}" if direction.at_most else f"at least {direction.at_least}"


def _direction_lines(direction: Direction, base: int) -> Iterator[str]:
    own, other = "BA" if base else "AB"
    if direction.at_most is not None:
        limit = f"{direction.at_most} times {own}'s round" if direction.at_most > 1 else f"{own} does"
        yield f"  {other} gives every output no later than {limit}. Proof: {direction.method}."
    elif direction.at_least is not None:
        yield f"  No delay of {other} behind {own} is proved to be enough."
    if (example := direction.witness) is None:
        return
    early, late = example.rounds[base], example.rounds[1 - base]
    event = f"{own} gives output {example.output} in round {early} and {other} in round {late}"
    if direction.at_least is None:
        yield f"  No delay of {other} behind {own} is enough: {event}, which is more than any multiple of 0."
    else:
        less = direction.at_least - 1
        yield f"  {less} is too little: {event}, and {late} > {less} × {early}."
    if example.inputs:
        rows = ([name, value_text(value), value.bits] for name, value in example.inputs.items())
        yield from ("  The exact simulator confirmed that on this input:", "")
        yield table([["input", "value", "bits"], *rows], indent="    ")
