"""The ranges of a pair's inputs, from its networks and from options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from verify.errors import InputError
from verify.model.correspondence import Correspondence, Link, Reading
from verify.model.domain import domain_size
from verify.model.edits import Bounds
from verify.model.link_names import places_by_name
from verify.model.machine import Machine
from verify.model.network import Network
from verify.model.signals import stem
from verify.model.wording import did_you_mean, quoted

EVERY_INPUT = "*"


def narrowed(link: Link, machines: tuple[Machine, Machine]) -> Link:
    """The input with the range that either side gives it, unless it has one."""
    ranges: list[tuple[Bounds, str, str]] = []
    for machine, reading in zip(machines, link.sides, strict=True):
        if not isinstance(machine, Network):
            continue
        for node in (machine.nodes[machine.inputs[port]] for port in reading.ports):
            if node.range is None:
                continue
            place = f"input {quoted(node.name)}"
            if reading.logits:
                ranges.append((_bits_within(machine, reading, node.range, place), machine.source, place))
            elif len(reading.ports) == 1:
                ranges.append((node.range, machine.source, place))
            elif not node.range[0] <= 0 < 1 <= node.range[1]:
                cause = f"this node is one bit of the number {quoted(link.name)}, so its range must hold both 0 and 1"
                raise InputError(f"{cause}; to narrow the input, put a range on the number", machine.source, place)
    if link.range and not domain_size(link):
        raise InputError(f"--rest gives {quoted(link.name)} a value that {link.number} does not hold")
    if link.range or not ranges:
        return link
    (bounds, source, place), (other_bounds, other_source, other_place) = ranges[0], ranges[-1]
    if bounds != other_bounds:
        cause = f"its range differs from that of {other_place} in {other_source}; make them equal, or keep only one"
        raise InputError(cause, source, place)
    return _within(link, bounds, source, place)


def with_input_ranges(pair: Correspondence, ranges: Mapping[str, Bounds]) -> Correspondence:
    """These ranges replace the files'. One input's own goes before its group's, and that before every number's."""
    links = list(pair.inputs)
    whole = {name: link for name, (link, bit) in places_by_name(pair, "input").items() if bit is None}
    named: dict[int, str] = {}
    for name in sorted(ranges, key=lambda name: (name in whole, name != EVERY_INPUT, len(name))):
        if name in whole:
            chosen = [whole[name]]
            if links[whole[name]].is_pinned:
                raise InputError(f"--range and --rest both give {quoted(name)} its values")
            if ranges[other := named.setdefault(whole[name], name)] != ranges[name]:
                raise InputError(f"--range gives one input two ranges, as {quoted(other)} and as {quoted(name)}")
        else:
            chosen = _group(name, links, whole)
        for index in chosen:
            links[index] = _within(links[index], ranges[name], None, f"input {quoted(links[index].name)}")
    return replace(pair, inputs=tuple(links))


def _group(name: str, links: Sequence[Link], whole: Mapping[str, int]) -> list[int]:
    """The numbers that have this stem, or every number."""
    members = range(len(links)) if name == EVERY_INPUT else [link for each, link in whole.items() if stem(each) == name]
    if not members and name != EVERY_INPUT:
        raise InputError(f"--range: no input is named {quoted(name)}{did_you_mean(name, whole)}")
    if not (numbers := [index for index in members if links[index].number]):
        inputs = "the inputs" if name == EVERY_INPUT else f"the inputs {quoted(name)}"
        raise InputError(f"--range has no effect, since {inputs} are bits; see --assume, --fix and --numbers")
    if not (free := [index for index in numbers if not links[index].is_pinned]):
        raise InputError("--range has no effect, since --rest gives those inputs their value")
    return free


def _bits_within(network: Network, reading: Reading, bounds: Bounds, place: str) -> Bounds:
    logits = map(network.input_format.decode, reading.bit_codes(network.input_format))
    bits = [Fraction(bit) for bit, logit in enumerate(logits) if logit and bounds[0] <= logit <= bounds[1]]
    if not bits:
        raise InputError("its range holds neither of the values of --logits", network.source, place)
    return bits[0], bits[-1]


def _within(link: Link, bounds: Bounds, source: str | None, place: str) -> Link:
    link = replace(link, range=bounds)
    if not domain_size(link):
        raise InputError(f"its range holds {_nothing_of(link)}", source, place)
    return link


def _nothing_of(link: Link) -> str:
    first, second = (side.number for side in link.sides)
    if first is None:
        return "neither 0 nor 1"
    return f"no {first} number" if first == second else f"no number that both {first} and {second} hold"
