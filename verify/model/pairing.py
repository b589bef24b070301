"""Finding the correspondence between two machines from their ports."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from types import MappingProxyType

from bitblast.formats import Format, Radix
from bitblast.operators import width_of
from verify.errors import InputError, InternalError
from verify.model.correspondence import Correspondence, Link, Reading, Row
from verify.model.domain import holding_both
from verify.model.edits import noted, with_ports
from verify.model.input_ranges import narrowed
from verify.model.link_names import distinctly_named
from verify.model.lockstep import idle_ports, timed
from verify.model.machine import Machine
from verify.model.netlist import Netlist
from verify.model.network import Network
from verify.model.number_links import NumberFinder
from verify.model.port_names import DIRECTIONS, Direction, PairBy, PortMatcher, port_names, port_signals
from verify.model.signals import identity
from verify.model.wording import counted, listed

Machines = tuple[Machine, Machine]
_NONE: Mapping[str, str] = MappingProxyType({})
_BIT = Reading((), None)


def pair_ports(
    first: Machine,
    second: Machine,
    *,
    numbers: Format | None = None,
    binary: bool = False,
    logits: Fraction | None = None,
    pair: PairBy | None = None,
    renames: Mapping[str, str] = _NONE,
    buses: Mapping[str, str] = _NONE,
    shared: bool = False,
    rest: int | None = None,
    latency: int | None = None,
    hold_inputs: bool = False,
    rounds_inputs: bool = False,
) -> Correspondence:
    """The options are those of `api.options.PairOptions`. With `rounds_inputs`, each side rounds a wider number."""
    networks = sum(isinstance(machine, Network) for machine in (first, second))
    as_bits = "--binary" if binary else "--logits" if logits else None
    if numbers is not None and networks:
        raise InputError("--numbers is for two programs or circuits, or for ONNX; a network states its own format")
    if as_bits and not networks:
        raise InputError(f"{as_bits} is for networks; the inputs of programs are bits already")
    if binary and logits:
        raise InputError("--binary gives the inputs 0 and 1, so it cannot go with --logits")
    if rest is not None and not (shared and rest in (0, 1)):
        raise InputError("--rest takes 0 or 1, and goes with --shared")

    machines = (first, second) if shared else _without_idle_ports((first, second), renames)
    matcher, finder = PortMatcher(*machines, pair, renames, shared), NumberFinder(buses, pair == "position")
    if shared or _port_counts(machines[0]) == _port_counts(machines[1]):
        row = Row.LOGITS if logits else (Row.PROGRAMS, Row.BINARY, Row.NETWORKS)[networks]
        blanks = {each: _blank_readings(machines, each, binary, logits) for each in DIRECTIONS}
        links, notes = {}, matcher.notes(rest)
        for direction, (partners, by_name) in matcher.matches.items():
            found = _one_for_one(machines, direction, partners, blanks[direction])
            links[direction] = (
                finder.bits_as_numbers(machines, found, numbers, direction, by_name) if numbers else found
            )
        links["input"] += _one_sided(machines, matcher.unmatched("input"), blanks["input"], rest)
    else:
        side = _side_with_numbers(machines, matcher)
        if as_bits:
            raise InputError(f"{as_bits} needs equally many ports on both sides, but here numbers pair with their bits")
        if isinstance(machines[1 - side], Netlist) and renames:
            raise InputError("here numbers pair with their bits, so name a number's ports with --bus, not with --map")
        if not isinstance(machines[1 - side], Netlist) and (renames or pair == "name"):
            raise InputError("numbers pair with their bits by position, so --map and --pair name do not apply")
        row, notes = Row.NUMBERS_TO_BITS, []
        links = {direction: finder.numbers_to_bits(machines, side, direction) for direction in DIRECTIONS}

    if not shared:
        _require_every_output(machines, links["output"])
    for link in links["input"]:
        _require_bits_fit(machines, link)
    if rounds_inputs:
        links["input"] = list(map(_rounded_for_each_side, links["input"]))
    latches = [range(each.port_count, len(each.inputs)) if isinstance(each, Netlist) else () for each in machines]
    unpaired = [range(len(port_signals(each, "input")), len(each.inputs)) for each in machines]
    inputs = [narrowed(link, machines) for link in links["input"]] + _one_sided(machines, unpaired, (_BIT, _BIT), None)
    notes += [
        f"{label} has {len(free)} uninitialised latch{'es' * (len(free) > 1)}, free to start at 0 or 1"
        for label, free in zip("AB", latches, strict=True)
        if free
    ]
    outputs = distinctly_named(links["output"], [_signals(machines, link) for link in links["output"]])
    found_pair = Correspondence(
        machines, row, distinctly_named(inputs, range(len(inputs))), outputs, notes=(*notes, *finder.finish())
    )
    return timed(found_pair, latency, hold_inputs)


def _port_counts(machine: Machine) -> tuple[int, int]:
    return len(port_signals(machine, "input")), len(machine.outputs)


def _bit_counts(network: Network) -> tuple[int, int]:
    return len(network.inputs) * network.input_format.width, len(network.outputs) * network.output_format.width


def _fit(machines: Machines) -> bool:
    counts = list(map(_port_counts, machines))
    bits = [_bit_counts(each) if isinstance(each, Network) else None for each in machines]
    return counts[0] in (counts[1], bits[1]) or counts[1] == bits[0]


def _without_idle_ports(machines: Machines, renames: Mapping[str, str]) -> Machines:
    """Some tools keep the clock as an input that nothing reads. Such ports go, if the others then fit."""
    if _fit(machines):
        return machines
    reduced = list(machines)
    for side, machine in enumerate(machines):
        wanted = {*port_names(machines[1 - side], "input"), *renames, *renames.values()}
        if (idle := idle_ports(machine, wanted)) and isinstance(machine, Netlist):
            note = f"left out, since nothing reads them: the inputs {listed([machine.names[port] for port in idle])}"
            reduced[side] = noted(with_ports(machine, dict.fromkeys(idle, 0)), note)
    choices = (reduced[0], machines[1]), (machines[0], reduced[1]), (reduced[0], reduced[1])
    return next(filter(_fit, choices), machines)


def _side_with_numbers(machines: Machines, matcher: PortMatcher) -> int:
    """Which machine is a network whose bits are the other's ports."""
    (first, second), remedies = machines, ["both sides need equally many"]
    for side, (machine, other) in enumerate([(first, second), (second, first)]):
        if isinstance(machine, Network):
            bits = _bit_counts(machine)
            if bits == _port_counts(other):
                return side
            if not isinstance(other, Network) or sum(_port_counts(machine)) <= sum(_port_counts(other)):
                formats = dict.fromkeys(map(machine.port_format, DIRECTIONS))
                each = ", ".join(f"{number.width} bits for each {number} number" for number in formats)
                remedies.append(f"{other.source} needs {_in_words(bits)} ({each})")
    raise InputError(
        f"the ports fit no correspondence: {first.source} has {_in_words(_port_counts(first))}, "
        f"and {second.source} has {_in_words(_port_counts(second))}; {', or '.join(remedies)}{matcher.misfit()}"
    )


def _in_words(counts: tuple[int, int]) -> str:
    return " and ".join(map(counted, counts, DIRECTIONS, strict=True))


def _blank_readings(
    machines: Machines, direction: Direction, binary: bool, logits: Fraction | None
) -> tuple[Reading, Reading]:
    """How each side holds a value of a pair whose ports go one for one. They have no ports yet."""
    first, second = machines
    if logits:
        return _logit_reading(first, logits), _logit_reading(second, logits)
    if isinstance(first, Network) and isinstance(second, Network) and not (binary and direction == "input"):
        return Reading((), first.port_format(direction)), Reading((), second.port_format(direction))
    return _BIT, _BIT


def _logit_reading(machine: Machine, logit: Fraction) -> Reading:
    if not isinstance(machine, Network):
        return _BIT
    number = machine.input_format
    if number.overflows(logit) or not number.decode(number.round(logit)):
        raise InputError(f"--logits {'overflows' if logit > 1 else 'rounds to 0 in'} {number}", machine.source)
    if number.overflows(-logit):
        raise InputError(f"--logits needs negative inputs, and {number} has none", machine.source)
    return Reading((), None, (number.round(-logit), number.round(logit)))


def _require_bits_fit(machines: Machines, link: Link) -> None:
    """In fixed point, 1 may wrap or saturate to another number."""
    for machine, reading in zip(machines, link.sides, strict=True):
        takes_bits = len(reading.ports) == width_of(reading.number) and not reading.logits
        if takes_bits and isinstance(machine, Network) and machine.input_format.overflows(Fraction(1)):
            cause = f"its inputs stand for bits here, but {machine.input_format} does not hold the number 1"
            raise InputError(cause, machine.source)


def _require_every_output(machines: Machines, links: Sequence[Link]) -> None:
    for side, machine in enumerate(machines):
        signals = [identity(machine, output) for output in machine.outputs]
        if {signals[port] for link in links for port in link.sides[side].ports} != set(signals):
            raise InternalError(f"an output of {machine.source} was left without a partner")


def _rounded_for_each_side(link: Link) -> Link:
    """A quantised model is used on inputs that its format lacks, so the few that both formats hold are not enough."""
    first, second = (side.number for side in link.sides)
    if first is None or second is None or first == second or isinstance(first, Radix) or isinstance(second, Radix):
        return link
    wide = holding_both(first, second)
    a, b = (side if side.number == wide else replace(side, number=wide, cast=side.number) for side in link.sides)
    return replace(link, sides=(a, b))


def _one_for_one(
    machines: Machines, direction: Direction, partners: Sequence[tuple[int, int]], blanks: tuple[Reading, Reading]
) -> list[Link]:
    """Links in the order, and with the names, of the first network if there is one, else of the first program."""
    side = int(isinstance(machines[1], Network) and not isinstance(machines[0], Network))
    names = port_names(machines[side], direction)
    return [
        Link(names[ports[side]], (replace(blanks[0], ports=ports[:1]), replace(blanks[1], ports=ports[1:])))
        for ports in sorted(partners, key=lambda ports: ports[side])
    ]


def _one_sided(
    machines: Machines, ports: Sequence[Sequence[int]], blanks: tuple[Reading, Reading], value: int | None
) -> list[Link]:
    """An input of the pair for each of these inputs of one machine. It is free unless it has a `value`."""
    links, bounds = [], None if value is None else (Fraction(value), Fraction(value))
    for side, (machine, blank) in enumerate(zip(machines, blanks, strict=True)):
        absent = Reading((), blank.number)
        for port in ports[side]:
            reading, name = replace(blank, ports=(port,)), f"{'AB'[side]}.{machine.names[machine.inputs[port]]}"
            links.append(Link(name, (absent, reading) if side else (reading, absent), bounds, bounds is not None))
    return links


def _signals(machines: Machines, output: Link) -> tuple[int, ...]:
    sides = zip(machines, output.sides, strict=True)
    return tuple(identity(machine, machine.outputs[port]) for machine, reading in sides for port in reading.ports)
