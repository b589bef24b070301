"""Matching two machines' ports, one for one, by name or by position."""

from collections.abc import Mapping, Sequence
from typing import Literal

from verify.errors import InputError
from verify.model.machine import Machine
from verify.model.wording import did_you_mean, nearest, quoted

PairBy = Literal["name", "position"]
Direction = Literal["input", "output"]
DIRECTIONS: tuple[Direction, ...] = ("input", "output")

_MOST_SHOWN = 8


def port_names(machine: Machine, direction: Direction) -> list[str]:
    return [machine.names[index] for index in (machine.inputs if direction == "input" else machine.outputs)]


def check_renames(first: Machine, second: Machine, renames: Mapping[str, str]) -> None:
    """Each must take a port of the first machine to a port of the same direction, and no two to the same one."""
    inputs, outputs = ([set(port_names(machine, each)) for machine in (first, second)] for each in DIRECTIONS)
    for old, new in renames.items():
        if any(old in ours and new in theirs for ours, theirs in (inputs, outputs)):
            continue
        option = f"--map {quoted(f'{old}={new}')}"
        if any(new in ours and old in theirs for ours, theirs in (inputs, outputs)):
            raise InputError(f"{option} is the wrong way round: the name in {first.source} comes first")
        for machine, name in ((first, old), (second, new)):
            names = port_names(machine, "input") + port_names(machine, "output")
            if name not in names:
                cause = f"{option}: no input or output is named {quoted(name)}{did_you_mean(name, names)}"
                raise InputError(cause, machine.source)
        raise InputError(f"{option} pairs an input with an output")


def match_ports(
    first: Machine, second: Machine, direction: Direction, pair: PairBy | None, renames: Mapping[str, str]
) -> list[int]:
    """For each port of the first machine, the position of its partner. Both have equally many."""
    ours, theirs = port_names(first, direction), port_names(second, direction)
    positions = {name: position for position, name in enumerate(theirs)}
    partners = {name: renames[name] for name in ours if renames.get(name) in positions}
    unrelated = not partners and {name.casefold() for name in ours}.isdisjoint(name.casefold() for name in theirs)
    if pair == "position" or (pair is None and unrelated) or (ours == theirs and not partners):
        return list(range(len(ours)))

    taken: dict[str, str] = {}
    for old, new in partners.items():
        if taken.setdefault(new, old) != old:
            raise InputError(f"--map pairs both {quoted(taken[new])} and {quoted(old)} with {quoted(new)}")
    partners = {name: name for name in ours if name in positions and name not in taken} | partners
    matched = set(partners.values())
    our_rest = [name for name in dict.fromkeys(ours) if name not in partners]
    their_rest = [name for name in positions if name not in matched]
    if our_rest or their_rest:
        raise InputError(
            f"the names of the {direction}s do not all match\n"
            f"  unmatched in {first.source}: {_with_near_matches(our_rest, their_rest)}\n"
            f"  unmatched in {second.source}: {_with_near_matches(their_rest, our_rest)}\n"
            "Pair them with --map FIRST=SECOND, or ignore the names with --pair position."
        )
    return [positions[partners[name]] for name in ours]


def _with_near_matches(names: Sequence[str], candidates: Sequence[str]) -> str:
    shown = [
        quoted(name) + ("" if (match := nearest(name, candidates)) is None else f" (near {quoted(match)})")
        for name in names[:_MOST_SHOWN]
    ]
    more = f" and {len(names) - _MOST_SHOWN} more" if len(names) > _MOST_SHOWN else ""
    return (", ".join(shown) or "none") + more
