"""Which ports of a circuit form which number, and in what order: from names such as `x[7]`, or as the user says."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple

from verify.errors import InputError
from verify.model.naming import OUTPUT_PREFIX, distinct
from verify.model.wording import counted, did_you_mean, listed, quoted

_INDEXED = re.compile(
    r"(.+)\[([0-9]{1,9})\]|(.+)<([0-9]{1,9})>|(.+)\(([0-9]{1,9})\)|(.*[^\W\d_]|.*[^_](?=_))_?([0-9]{1,9})_?", re.DOTALL
)
_NUMBERED_BY_ABC = re.compile(r"p[io][0-9]+")
_SLICE = re.compile(r"(.+)\[([0-9]{1,9})(?::([0-9]{1,9}))?\]", re.DOTALL)
_REMEDY = "Say which ports form each number, as in --bus x0=data[7:0], or take them in order with --pair position."


class Bus(NamedTuple):
    name: str
    ports: tuple[int, ...]
    """Positions among the ports, most significant first."""
    text: str
    """The ports as `--bus` would spell them."""
    is_given: bool = False
    """The user spelt it out."""


def split_index(name: str) -> tuple[str, int] | None:
    """The x and 7 of `x[7]`, `x<7>`, `x(7)`, `x_7`, `x_7_` or `x7`."""
    match = None if _NUMBERED_BY_ABC.fullmatch(name) else _INDEXED.fullmatch(name)
    if match is None:
        return None
    stem, index = filter(None, match.groups())
    return stem, int(index)


def group_bits(
    names: Sequence[str],
    width: int,
    *,
    numbers: Sequence[str] | None = None,
    given: Mapping[str, str] = MappingProxyType({}),
    what: str = "input",
    source: str | None = None,
) -> list[Bus]:
    """The ports with these names as numbers of `width` bits, in the order and with the names of `numbers` if given.

    The highest index is the most significant bit, and a bus that holds several numbers has the first at its low end.
    Ports with no indexes are taken in order, most significant first. `given` spells out the ports of some numbers;
    entries that are about other numbers or ports are skipped.
    """
    ports = _Ports(names, width, what, source)
    if len(names) % width or (numbers is not None and len(names) != width * len(numbers)):
        wanted = "whole numbers" if numbers is None else counted(len(numbers), "number")
        raise InputError(f"{counted(len(names), what)} cannot be {wanted} of {width} bits", source)
    if repeated := [name for name in given if numbers is not None and numbers.count(name) > 1]:
        raise InputError(f"--bus cannot tell apart the several {what}s named {quoted(repeated[0])}", source)
    chosen = {
        name: ports.take(name, text)
        for name, text in given.items()
        if (ports.has_any(text) if numbers is None else name in numbers)
    }
    inferred = ports.infer()
    if numbers is None:
        labels = distinct([bus.name for bus in inferred], chosen)
        renamed = [bus._replace(name=label) for bus, label in zip(inferred, labels, strict=True)]
        return _in_port_order([*chosen.values(), *renamed]) if chosen else renamed
    rest = iter(ports.assign(inferred, [name for name in numbers if name not in chosen]))
    return [chosen.get(name) or next(rest)._replace(name=name) for name in numbers]


def _in_port_order(buses: list[Bus]) -> list[Bus]:
    return sorted(buses, key=lambda bus: min(bus.ports))


def _bare(name: str) -> tuple[str, ...]:
    """The same for `x[2]`, `x_2` and `x2`."""
    return tuple(re.findall(r"[0-9]+|[^\W\d_]+", name)) or (name,)


class _Ports:
    def __init__(self, names: Sequence[str], width: int, what: str, source: str | None) -> None:
        self.names, self.width, self.what, self.source = names, width, what, source
        self.parts = [split_index(name) for name in names]
        self.owners: dict[int, str] = {}
        """The number that the user gave each port to."""
        self.positions: dict[str | tuple[str, int], list[int]] = {}
        """Under a port's name, and under its stem and index."""
        self.indexes: dict[str, set[int]] = {}
        for position, (name, part) in enumerate(zip(names, self.parts, strict=True)):
            self.positions.setdefault(name, []).append(position)
            if part:
                self.positions.setdefault(part, []).append(position)
                self.indexes.setdefault(part[0], set()).add(part[1])

    def has_any(self, text: str) -> bool:
        items = [item.strip() for item in text.split(",")]
        stems = [match[1] for item in items if (match := _SLICE.fullmatch(item))]
        return any(word in self.positions or word in self.indexes for word in items + stems)

    def take(self, name: str, text: str) -> Bus:
        option = f"--bus {quoted(f'{name}={text}')}"
        ports = [port for item in text.split(",") for port in self._look_up(item.strip(), option)]
        if len(ports) != self.width:
            raise InputError(f"{option} has {counted(len(ports), 'bit')}, but a number has {self.width}", self.source)
        for port in ports:
            if port in self.owners:
                cause = f"{quoted(self.names[port])} is already a bit of {quoted(self.owners[port])}"
                raise InputError(f"{option}: {cause}", self.source)
            self.owners[port] = name
        return self._bus(name, ports)._replace(is_given=True)

    def infer(self) -> list[Bus]:
        """The numbers among the ports that were not taken."""
        width = self.width
        free = [port for port in range(len(self.names)) if port not in self.owners]
        stems: dict[str, list[tuple[int, int]]] = {}
        for port in free:
            if part := self.parts[port]:
                stems.setdefault(part[0], []).append((part[1], port))
        if all(len(bits) == 1 for bits in stems.values()):
            groups = [free[start : start + width] for start in range(0, len(free), width)]
            return [self._bus(f"{self.names[group[0]]}..{self.names[group[-1]]}", group) for group in groups]
        if loose := [self.names[port] for port in free if not self.parts[port]]:
            raise self._ambiguous(f"some {self.what}s form buses, but {listed(loose)} cannot be placed in one")
        return [bus for stem in self._ordered(list(stems)) for bus in self._cut(stem, sorted(stems[stem]))]

    def assign(self, buses: list[Bus], numbers: list[str]) -> list[Bus]:
        """The bus of each number: by name if the names agree, and in order if they have nothing in common."""
        ours, theirs = [bus.name for bus in buses], numbers
        if self.what == "output" and all(name.startswith(OUTPUT_PREFIX) for name in ours):
            stripped = [name.removeprefix(OUTPUT_PREFIX) for name in ours]
            ours = stripped if set(map(_bare, stripped)) == set(map(_bare, theirs)) else ours
        for key in (str, _bare):
            by_name = dict(zip(map(key, ours), buses, strict=True))
            if len(by_name) == len(buses) and by_name.keys() == set(map(key, theirs)):
                return [by_name[key(name)] for name in theirs]
        places = {_bare(name.casefold()): place for place, name in enumerate(theirs)}
        if moved := [name for place, name in enumerate(ours) if places.get(_bare(name.casefold()), place) != place]:
            raise self._ambiguous(
                f"the {self.what} buses ({listed(ours)}) do not all have the names of the numbers ({listed(theirs)}), "
                f"and in order {quoted(moved[0])} would not go with its namesake"
            )
        return buses

    def _ordered(self, stems: list[str]) -> list[str]:
        """As they come, except that the rows of one array, `x[0]`, `x[1]` and so on, go by their index."""
        parts = {stem: split_index(stem) or (stem, -1) for stem in stems}
        ranks = {array: rank for rank, array in enumerate(dict.fromkeys(array for array, _ in parts.values()))}
        return sorted(stems, key=lambda stem: (ranks[parts[stem][0]], parts[stem][1]))

    def _cut(self, stem: str, bits: list[tuple[int, int]]) -> list[Bus]:
        width, buses = self.width, []
        if len(set(dict(bits))) < len(bits):
            twins = next(group for _, each in groupby(bits, key=lambda bit: bit[0]) if len(group := list(each)) > 1)
            raise self._ambiguous(f"{listed([self.names[port] for _, port in twins])} are the same bit of one bus")
        if len(bits) % width:
            size = counted(len(bits), "bit")
            raise self._ambiguous(f"the {self.what} bus {quoted(stem)} has {size}, but a number has {width}")
        for start in range(0, len(bits), width):
            indexes, ports = zip(*bits[start : start + width], strict=True)
            if indexes[-1] - indexes[0] != width - 1:
                gap = next(index + 1 for index in indexes if index + 1 not in indexes)
                raise self._ambiguous(f"the {self.what} bus {quoted(stem)} has no bit {gap}")
            is_whole = len(bits) == width == len(self.indexes[stem])
            buses.append(self._bus(stem if is_whole else f"{stem}[{indexes[-1]}:{indexes[0]}]", ports[::-1]))
        return buses

    def _look_up(self, item: str, option: str) -> list[int]:
        """The ports of a name, a whole bus or a slice."""
        keys: list[str | tuple[str, int]] = [item]
        if item not in self.positions and item in self.indexes:
            keys = [(item, index) for index in sorted(self.indexes[item], reverse=True)]
        elif item not in self.positions and (match := _SLICE.fullmatch(item)):
            first, last = int(match[2]), int(match[3] or match[2])
            if abs(first - last) >= self.width:
                cause = f"{quoted(item)} has {abs(first - last) + 1} bits, but a number has {self.width}"
                raise InputError(f"{option}: {cause}", self.source)
            step = -1 if first > last else 1
            keys = [(match[1], index) for index in range(first, last + step, step)]
        for key in keys:
            if len(found := self.positions.get(key, [])) != 1:
                name = key if isinstance(key, str) else f"{key[0]}[{key[1]}]"
                cause = f"no {self.what} is named {quoted(name)}{did_you_mean(name, self.names)}"
                twice = f"{quoted(name)} could be any of {listed([self.names[port] for port in found])}"
                raise InputError(f"{option}: {twice if found else cause}", self.source)
        return [self.positions[key][0] for key in keys]

    def _bus(self, name: str, ports: Sequence[int]) -> Bus:
        """Its text has a slice for each run of falling indexes."""

        def run_of(entry: tuple[int, int]) -> tuple[str | None, int]:
            place, port = entry
            part = self.parts[port]
            return (part[0], part[1] + place) if part else (None, place)

        items = []
        for _, entries in groupby(enumerate(ports), key=run_of):
            run = [port for _, port in entries]
            high, low = self.parts[run[0]], self.parts[run[-1]]
            items.append(f"{high[0]}[{high[1]}:{low[1]}]" if high and low and run[1:] else self.names[run[0]])
        return Bus(name, tuple(ports), ",".join(items))

    def _ambiguous(self, cause: str) -> InputError:
        return InputError(f"{cause}. {_REMEDY}", self.source)
