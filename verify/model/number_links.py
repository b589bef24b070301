"""Numbers that a machine holds as bits, and the links that they make."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bitblast.formats import Format
from verify.errors import InputError
from verify.model.buses import Bus, group_bits
from verify.model.correspondence import Link, Reading
from verify.model.machine import Machine
from verify.model.netlist import Netlist
from verify.model.network import Network
from verify.model.port_names import Direction, port_names
from verify.model.wording import counted, did_you_mean, quoted, shortened


class NumberFinder:
    """Finds which bits make which number: a circuit's by their names and the `buses` given, any others in order."""

    def __init__(self, buses: Mapping[str, str], by_position: bool = False) -> None:
        if buses and by_position:
            raise InputError("--bus names the ports, so it cannot go with --pair position")
        self._buses, self._by_position = buses, by_position
        self._bus_names: set[str] = set()
        self._unused = dict(buses)
        self._notes: list[str] = []

    def numbers(
        self,
        machine: Machine,
        direction: Direction,
        number: Format,
        ports: Sequence[int] | None = None,
        wanted: list[str] | None = None,
    ) -> list[Bus]:
        """The numbers among these ports, or among all. They come in the order of the names `wanted`, if any."""
        every_name, width = port_names(machine, direction), number.width
        ports = range(len(every_name)) if ports is None else ports
        if len(ports) % width:
            cause = f"--numbers {number} takes {width} bits for each number, but there is a total of"
            raise InputError(f"{cause} {counted(len(ports), direction)}", machine.source)
        names = [every_name[port] for port in ports]
        if isinstance(machine, Netlist) and not self._by_position:
            buses = group_bits(names, width, numbers=wanted, given=self._buses, what=direction, source=machine.source)
        else:
            buses = _in_order(names, width, wanted)
        if isinstance(machine, Netlist) and buses:
            self._bus_names.update(bus.name for bus in buses)
            for bus in buses:
                if bus.is_given:
                    self._unused.pop(bus.name, None)
            shown = shortened([f"{bus.name} = {bus.text}" for bus in buses])
            self._notes.append(f"{direction} numbers of {machine.source}, sign bit first: {shown}")
        return [bus._replace(ports=tuple(ports[bit] for bit in bus.ports)) for bus in buses]

    def numbers_to_bits(self, machines: tuple[Machine, Machine], side: int, direction: Direction) -> list[Link]:
        """The network on that side has the numbers."""
        network, links = machines[side], []
        assert isinstance(network, Network)
        number, names = network.port_format(direction), port_names(network, direction)
        for position, bus in enumerate(self.numbers(machines[1 - side], direction, number, wanted=names)):
            whole, bits = Reading((position,), number), Reading(bus.ports, number)
            links.append(Link(bus.name, (bits, whole) if side else (whole, bits)))
        return links

    def bits_as_numbers(
        self,
        machines: tuple[Machine, Machine],
        bits: Sequence[Link],
        number: Format,
        direction: Direction,
        by_name: bool,
    ) -> list[Link]:
        """Bits that were paired by name stay paired. Otherwise each side makes its own numbers, which pair in order."""
        lead = int(isinstance(machines[1], Netlist) and not isinstance(machines[0], Netlist))
        ours, theirs = ([bit.sides[side].ports[0] for bit in bits] for side in (lead, 1 - lead))
        buses, partner = self.numbers(machines[lead], direction, number, ours), dict(zip(ours, theirs, strict=True))
        if by_name:
            _require_no_repeats(machines, direction)
            others = [tuple(partner[port] for port in bus.ports) for bus in buses]
        else:
            others = [bus.ports for bus in self.numbers(machines[1 - lead], direction, number, theirs)]
        sides = [(Reading(bus.ports, number), Reading(other, number)) for bus, other in zip(buses, others, strict=True)]
        return [Link(bus.name, (each[lead], each[1 - lead])) for bus, each in zip(buses, sides, strict=True)]

    def finish(self) -> list[str]:
        """Notes on what was inferred. Raises if a bus was given in vain."""
        for name, text in self._unused.items():
            if not self._bus_names:
                raise InputError("--bus is for a circuit whose bits are read as numbers")
            if name not in self._bus_names:
                raise InputError(f"--bus {quoted(name)} fits no number{did_you_mean(name, sorted(self._bus_names))}")
            raise InputError(f"--bus {quoted(f'{name}={text}')} names no port")
        return self._notes


def _require_no_repeats(machines: tuple[Machine, Machine], direction: Direction) -> None:
    """A bit that is listed twice, as in padding, has two places in the numbers, and its name gives neither."""
    ours, theirs = (port_names(machine, direction) for machine in machines)
    for machine, names in zip(machines, (ours, theirs), strict=True):
        if ours != theirs and (repeated := [name for name, times in Counter(names).items() if times > 1]):
            cause = f"the {direction} {quoted(repeated[0])} is listed more than once, so names cannot place the bits"
            raise InputError(f"{cause} of its numbers; use --pair position", machine.source)


def _in_order(names: Sequence[str], width: int, wanted: list[str] | None) -> list[Bus]:
    runs = [range(start, start + width) for start in range(0, len(names), width)]
    texts = [f"{names[run[0]]}..{names[run[-1]]}" for run in runs]
    stems = [_common_stem(names[run.start : run.stop]) for run in runs]
    labels = wanted or (texts if "" in stems or len(set(stems)) < len(stems) else stems)
    return [Bus(label, tuple(run), text) for label, run, text in zip(labels, runs, texts, strict=True)]


def _common_stem(names: Sequence[str]) -> str:
    """The x of x[7] … x[0], or nothing if the bits are not named like that."""
    stems = {name.rpartition("[")[0] for name in names}
    return stems.pop() if len(stems) == 1 else ""
