"""Finding the correspondence between two machines from their ports."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from types import MappingProxyType

from bitblast.formats import Format
from verify.errors import InputError
from verify.model.correspondence import Correspondence, Link, Reading, Row
from verify.model.domain import domain_size
from verify.model.machine import Machine
from verify.model.network import Network
from verify.model.port_names import DIRECTIONS, Direction, PairBy, check_renames, match_ports, port_names
from verify.model.wording import counted, quoted


def pair_ports(
    first: Machine,
    second: Machine,
    *,
    numbers: Format | None = None,
    binary: bool = False,
    pair: PairBy | None = None,
    renames: Mapping[str, str] = MappingProxyType({}),
) -> Correspondence:
    """`numbers` reads two programs' bits as numbers, and `binary` gives two networks only 0 and 1.

    `renames` takes names of the first machine's ports to names of the second's.
    """
    machines = first, second
    networks = sum(isinstance(machine, Network) for machine in machines)
    if numbers is not None and networks:
        raise InputError("--numbers is for two programs; a network states its own format")
    if binary and not networks:
        raise InputError("--binary is for networks; the inputs of programs are bits already")
    if pair == "position" and renames:
        raise InputError("--map pairs ports by name, so it cannot go with --pair position")

    if _port_counts(first) != _port_counts(second):
        side = _side_with_numbers(first, second)
        if binary:
            raise InputError("--binary needs equally many ports on both sides, but here numbers pair with their bits")
        if renames or pair == "name":
            raise InputError("numbers pair with their bits by position, so --map and --pair name do not apply")
        row = Row.NUMBERS_TO_BITS
        inputs, outputs = (_numbers_to_bits(machines[side], side, direction) for direction in DIRECTIONS)
    else:
        check_renames(first, second, renames)
        row = (Row.PROGRAMS, Row.BINARY, Row.NETWORKS)[networks]
        inputs = _one_for_one(machines, "input", match_ports(first, second, "input", pair, renames), binary)
        outputs = _one_for_one(machines, "output", match_ports(first, second, "output", pair, renames), False)
        if numbers is not None:
            inputs, outputs = _grouped(inputs, numbers, first, "input"), _grouped(outputs, numbers, first, "output")
    return Correspondence(machines, row, tuple(_narrowed(link, machines) for link in inputs), tuple(outputs))


def _port_counts(machine: Machine, scale: int = 1) -> tuple[int, int]:
    return len(machine.inputs) * scale, len(machine.outputs) * scale


def _side_with_numbers(first: Machine, second: Machine) -> int:
    """Which machine is a network whose bits are the other's ports."""
    remedies = ["both sides need equally many"]
    for side, (machine, other) in enumerate([(first, second), (second, first)]):
        if isinstance(machine, Network):
            bits = _port_counts(machine, machine.numbers.width)
            if bits == _port_counts(other):
                return side
            if not isinstance(other, Network) or sum(_port_counts(machine)) <= sum(_port_counts(other)):
                each = f"{machine.numbers.width} bits for each {machine.numbers} number"
                remedies.append(f"{other.source} needs {_in_words(bits)} ({each})")
    raise InputError(
        f"the ports fit no correspondence: {first.source} has {_in_words(_port_counts(first))}, "
        f"and {second.source} has {_in_words(_port_counts(second))}; {', or '.join(remedies)}"
    )


def _in_words(counts: tuple[int, int]) -> str:
    return " and ".join(map(counted, counts, DIRECTIONS))


def _numbers_to_bits(network: Machine, side: int, direction: Direction) -> list[Link]:
    assert isinstance(network, Network)
    number, links = network.numbers, []
    for position, name in enumerate(port_names(network, direction)):
        whole = Reading((position,), number)
        bits = Reading(tuple(range(position * number.width, (position + 1) * number.width)), number)
        links.append(Link(name, (bits, whole) if side else (whole, bits)))
    return links


def _one_for_one(
    machines: tuple[Machine, Machine], direction: Direction, partners: Sequence[int], as_bits: bool
) -> list[Link]:
    """Links in the order, and with the names, of the first network if there is one, else of the first program."""
    first, second = machines
    formats: tuple[Format | None, Format | None] = None, None
    if isinstance(first, Network) and isinstance(second, Network) and not as_bits:
        formats = first.numbers, second.numbers
    side = int(isinstance(second, Network) and not isinstance(first, Network))
    names = port_names(machines[side], direction)
    return [
        Link(names[positions[side]], (Reading(positions[:1], formats[0]), Reading(positions[1:], formats[1])))
        for positions in sorted(enumerate(partners), key=lambda positions: positions[side])
    ]


def _grouped(bits: Sequence[Link], number: Format, first: Machine, direction: Direction) -> list[Link]:
    """Each run of the first program's bits as one number."""
    width = number.width
    if len(bits) % width:
        cause = f"--numbers {number} takes {width} bits for each number, but there is a total of"
        raise InputError(f"{cause} {counted(len(bits), direction)}", first.source)
    groups = [bits[start : start + width] for start in range(0, len(bits), width)]
    names = [_common_stem(group) for group in groups]
    if "" in names or len(set(names)) < len(names):
        names = [f"{group[0].name}..{group[-1].name}" for group in groups]

    def reading(group: Sequence[Link], side: int) -> Reading:
        return Reading(tuple(bit.sides[side].ports[0] for bit in group), number)

    return [Link(name, (reading(group, 0), reading(group, 1))) for name, group in zip(names, groups, strict=True)]


def _common_stem(bits: Sequence[Link]) -> str:
    """The x of x[7] … x[0], or nothing if the bits are not named like that."""
    stems = {bit.name.rpartition("[")[0] for bit in bits}
    return stems.pop() if len(stems) == 1 else ""


def _narrowed(link: Link, machines: tuple[Machine, Machine]) -> Link:
    """The input with the range that either side gives it."""
    ranges: list[tuple[tuple[Fraction, Fraction], str, str]] = []
    for machine, reading in zip(machines, link.sides, strict=True):
        if not isinstance(machine, Network):
            continue
        for node in (machine.nodes[machine.inputs[port]] for port in reading.ports):
            if node.range is None:
                continue
            place = f"input {quoted(node.name)}"
            if len(reading.ports) == 1:
                ranges.append((node.range, machine.source, place))
            elif not node.range[0] <= 0 < 1 <= node.range[1]:
                cause = f"this node is one bit of the number {quoted(link.name)}, so its range must hold both 0 and 1"
                raise InputError(f"{cause}; to narrow the input, put a range on the number", machine.source, place)
    if not ranges:
        return link
    (bounds, source, place), (other_bounds, other_source, other_place) = ranges[0], ranges[-1]
    if bounds != other_bounds:
        cause = f"its range differs from that of {other_place} in {other_source}; make them equal, or keep only one"
        raise InputError(cause, source, place)
    link = replace(link, range=bounds)
    if not domain_size(link):
        raise InputError(f"its range holds {_nothing_of(link)}", source, place)
    return link


def _nothing_of(link: Link) -> str:
    first, second = (side.number for side in link.sides)
    if first is None:
        return "neither 0 nor 1"
    return f"no {first} number" if first == second else f"no number that both {first} and {second} hold"
