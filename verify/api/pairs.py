"""From two files or machines to the correspondence of their ports."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, Unpack, cast

from verify.api.loading import (
    ONNX,
    READER_OPTIONS,
    Source,
    changed,
    format_of,
    listed_names,
    machine_and_format,
    machine_of,
    ranges_of,
    read,
    reader_of,
)
from verify.api.options import LoadOptions, PairOptions, as_list, check_keywords, flag, names_protocol
from verify.api.tolerances import is_loose, with_tolerance
from verify.errors import InputError
from verify.files.conditions import blaming
from verify.files.numerals import format_real
from verify.files.values import Given, finite, rounded
from verify.model.correspondence import Correspondence
from verify.model.input_ranges import with_input_ranges
from verify.model.lockstep import constant_zero
from verify.model.machine import Machine
from verify.model.netlist import Netlist
from verify.model.network import Network
from verify.model.pairing import pair_ports
from verify.model.port_names import port_names
from verify.model.signals import Signals
from verify.model.wording import did_you_mean, quoted

__all__ = ["LoadOptions", "PairOptions", "Source", "load_pair", "load_sides", "machine_and_format", "machine_of"]

ZERO = "0"
"""In place of a file: a circuit like the other, whose outputs are always 0."""

_SIDES = ("a", "b")


def load_pair(first: Source, second: Source, **options: Unpack[PairOptions]) -> Correspondence:
    if (file := options.get("protocol")) is not None:
        from verify.api.protocols import with_protocol_file

        options = with_protocol_file(options, file)
    machines, harness, latency = load_sides(first, second, options), None, options.get("latency")
    # A latency between a circuit and another kind of machine is a protocol too.
    is_mixed = isinstance(machines[0], Netlist) != isinstance(machines[1], Netlist)
    if names_protocol(options) or (latency is not None and is_mixed and not options.get("hold_inputs")):
        from verify.api.protocols import handshake_of
        from verify.model.handshake import Harness

        harness = Harness(machines, handshake_of(options))
        machines, latency = harness.machines, None
    logit = logit_of(options.get("logits"))
    casts = ONNX in (reader_of(first), reader_of(second))
    pair = pair_ports(
        *machines,
        numbers=None if casts else format_of(options.get("numbers")),
        binary=options.get("binary", False),
        logits=logit,
        pair=options.get("pair"),
        renames=_port_renames(machines[0], options),
        buses=options.get("bus") or {},
        shared=options.get("shared", False),
        rest=options.get("rest"),
        latency=latency,
        hold_inputs=options.get("hold_inputs", False),
        rounds_inputs=is_loose(options.get("compare")),
    )
    if logit:
        pair = replace(pair, notes=(*pair.notes, *_logit_notes(machines, logit)))
    if (comparison := options.get("compare")) is not None:
        pair = with_tolerance(pair, comparison)
    if ranges := ranges_of(options):
        if logit:
            raise InputError("with --logits the inputs are bits, so narrow them with --assume, not with --range")
        pair = with_input_ranges(pair, ranges)
    if formulas := as_list(options.get("assume")):
        from verify.files.assumptions import input_assumption

        pair = replace(pair, assumption=input_assumption(pair, formulas))
    if (region := options.get("vnnlib")) is not None:
        from verify.api.regions import with_region

        if ranges:
            raise InputError("--vnnlib gives every input its range, so it cannot go with --range")
        pair = with_region(pair, region)
    return harness.applied(pair) if harness else pair


def load_sides(first: Source, second: Source, options: PairOptions) -> tuple[Machine, Machine]:
    """The two machines, each changed by its own options and by those for both, except `range`, which is the pair's."""
    check_keywords(options, PairOptions.__optional_keys__)
    own = [options.get("a") or LoadOptions(), options.get("b") or LoadOptions()]
    for each in own:
        check_keywords(each, LoadOptions.__optional_keys__)
    for label, each in zip(_SIDES, own, strict=True):
        for key in filter(options.get, ("range", "vnnlib") if each.get("range") else ()):
            raise InputError(f"{flag(key)} is for both sides, so it cannot go with {flag(f'{label}_range')}")
    sources = {side: source for side, source in enumerate((first, second)) if source != ZERO}
    if not sources:
        raise InputError("only a circuit can be compared with 0")
    for side in {0, 1} - sources.keys():
        for key in own[side]:
            raise InputError(f"{flag(f'{_SIDES[side]}_{key}')} has no effect on the constant 0")
    for key in filter(options.get, READER_OPTIONS):
        sides = [side for side, source in sources.items() if reader_of(source) == READER_OPTIONS[key]]
        if not sides and key != "numbers":
            raise InputError(f"{flag(key)} has no effect here, since neither side is {READER_OPTIONS[key]}")
        for side in sides:
            own[side] = _joined(own[side], key, options.get(key), side)
    machines = {side: read(source, own[side]) for side, source in sources.items()}
    for side, machine in machines.items():
        view = _Side(machine, machines.get(1 - side), side, options.get("renames", {}))
        for key, value in view.common_options(options).items():
            own[side] = _joined(own[side], key, value, side)
    machines = {side: changed(machine, own[side]) for side, machine in machines.items()}
    return machines.get(0) or constant_zero(machines[1]), machines.get(1) or constant_zero(machines[0])


def _port_renames(first: Machine, options: PairOptions) -> dict[str, str]:
    """The renames, without those that served only to fix or start a variable on both sides."""
    given = {*(options.get("fix") or ()), *(options.get("init") or ())}
    ports = {*port_names(first, "input"), *port_names(first, "output")}
    return {old: new for old, new in options.get("renames", {}).items() if old in ports or given.isdisjoint((old, new))}


def _joined(own: LoadOptions, key: str, common: Any, side: int) -> LoadOptions:
    """A side's own options, with one that is for both sides."""
    options: dict[str, Any] = dict(own)
    if given := options.get(key):
        if not isinstance(common, Mapping) or common.keys() & given.keys():
            raise InputError(f"{flag(key)} is for both sides, so it cannot go with {flag(f'{_SIDES[side]}_{key}')}")
        common = {**common, **given}
    return cast(LoadOptions, options | {key: common})


class _Side:
    """Puts the options for both sides into one side's names."""

    def __init__(self, machine: Machine, other: Machine | None, side: int, renames: Mapping[str, str]) -> None:
        self._machine, self._other, self._side = machine, other, side
        first = other if side else machine
        taken = set(first.names) if first and renames else set()
        self._forward, self._backward = renames, {new: old for old, new in renames.items() if new not in taken}

    def common_options(self, options: PairOptions) -> dict[str, object]:
        common: dict[str, object] = {}
        for key, values in (("fix", options.get("fix")), ("init", options.get("init"))):
            if values and (ours := self._values(key, values)):
                common[key] = ours
        if texts := as_list(options.get("print")):
            signals = Signals.readable(self._machine)
            common["print"] = [self._own_name(name) for text in texts for name in listed_names(text, signals)]
        if clauses := options.get("attention"):
            common["attention"] = clauses
        return common

    def _own_name(self, name: str) -> str:
        """Of two ports that are mapped to each other, either name stands for both. The first side's name goes first."""
        first = self._backward.get(name, name)
        return self._forward.get(first, first) if self._side else first

    def _values(self, key: str, values: Mapping[str, Given]) -> dict[str, Given]:
        """A name must be on both sides, unless it is an input that this side simply lacks."""
        names, ours = set(self._machine.names), dict[str, Given]()
        for name, value in values.items():
            if (own := self._own_name(name)) in names or self._other is None:
                # As text, since a NaN differs from itself, and has an error of its own later.
                if str(ours.setdefault(own, value)) != str(value):
                    raise InputError(f"{flag(key)} gives {quoted(own)} two values, under both its names")
                continue
            is_misspelt = own.casefold() in map(str.casefold, names)
            if is_misspelt or name not in port_names(self._other, "input"):
                one_side = f"; for the other side alone, use {flag(f'{_SIDES[1 - self._side]}_{key}')}"
                hint = did_you_mean(own, self._machine.names) or one_side * (name in self._other.names)
                cause = f"{flag(key)} is for both sides, but this one has no variable {quoted(own)}{hint}"
                raise InputError(cause, self._machine.source)
        return ours


def _logit_notes(machines: tuple[Machine, Machine], logit: Fraction) -> Iterator[str]:
    for label, machine in zip("AB", machines, strict=True):
        if isinstance(machine, Network):
            value = format_real(rounded(logit, machine.input_format).number or 0)
            yield f"{label} is given -{value} for 0 and {value} for 1, and its outputs are read by their signs"


def logit_of(given: Given | None) -> Fraction | None:
    if given is None:
        return None
    with blaming("--logits", str(given)):
        if (value := Fraction(finite(given))) <= 0:
            raise InputError("expected a number above 0")
    return value
