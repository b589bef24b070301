"""One machine's nodes or predicates as the named values that people type and read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from bitblast.formats import Format, Real
from verify.errors import InputError
from verify.model.machine import Machine
from verify.model.network import Network
from verify.model.pairing import pair_ports
from verify.model.wording import did_you_mean, quoted


@dataclass(frozen=True)
class Value:
    """A number, or plain bits if it has no format."""

    code: int
    width: int
    format: Format | None
    rounded_from: Real | None = None
    """What was given, if the format does not hold it."""

    @property
    def bits(self) -> str:
        return f"{self.code:0{self.width}b}"

    @property
    def number(self) -> Real | None:
        """Exact: a `Fraction`, or a float for nan, inf, -inf and -0.0. None for bits that are no number."""
        return None if self.format is None else self.format.decode(self.code)


class Field(NamedTuple):
    """One node, or some predicates with the most significant first. *Registers* are their indexes."""

    name: str
    registers: tuple[int, ...]
    format: Format | None

    @property
    def width(self) -> int:
        return len(self.registers) if self.format is None else self.format.width

    def value(self, held: Sequence[int]) -> Value:
        """From what its registers hold."""
        code = 0
        for each in held:
            code = code << 1 | each
        return Value(code, self.width, self.format)

    def held(self, value: Value) -> list[int]:
        """The inverse of `value`."""
        return [value.code] if len(self.registers) == 1 else list(map(int, value.bits))


class Fields:
    """Predicates named like x[7] … x[0] make one field x. With `numbers`, a program's ports make numbers."""

    def __init__(self, machine: Machine, numbers: Format | None = None) -> None:
        self.machine = machine
        self._numbers = numbers
        if numbers is None:
            inputs, outputs = self._grouped(machine.inputs), self._grouped(machine.outputs)
        elif isinstance(machine, Network):
            raise InputError("--numbers is for a program; a network states its own format", machine.source)
        else:
            pair = pair_ports(machine, machine, numbers=numbers, pair="position")
            inputs, outputs = (
                [Field(link.name, tuple(ports[port] for port in link.sides[0].ports), numbers) for link in links]
                for links, ports in ((pair.inputs, machine.inputs), (pair.outputs, machine.outputs))
            )
        owners: dict[str, tuple[int, ...]] = {name: (register,) for register, name in enumerate(machine.names)}

        def distinct(field: Field) -> Field:
            if owners.setdefault(field.name, field.registers) == field.registers:
                return field
            return field._replace(name=f"{machine.names[field.registers[0]]}..{machine.names[field.registers[-1]]}")

        self.inputs, self.outputs = list(map(distinct, inputs)), list(map(distinct, outputs))

    @cached_property
    def ports(self) -> list[Field]:
        """The inputs, then the outputs that are not inputs too."""
        return list(dict.fromkeys(self.inputs + self.outputs))

    @cached_property
    def all(self) -> list[Field]:
        in_ports = {*self.machine.inputs, *self.machine.outputs}
        return self.ports + self._grouped([each for each in range(len(self.machine.names)) if each not in in_ports])

    @cached_property
    def input_names(self) -> dict[str, Field]:
        """Whatever an input may be given by: its field, or a single predicate."""
        return {field.name: field for field in (*map(self._single, self.machine.inputs), *self.inputs)}

    def named(self, names: Sequence[str]) -> list[Field]:
        known = {field.name: field for field in (*map(self._single, range(len(self.machine.names))), *self.all)}
        for name in names:
            if name not in known:
                raise InputError(f"nothing is named {quoted(name)}{did_you_mean(name, known)}", self.machine.source)
        return [known[name] for name in dict.fromkeys(names)]

    def _single(self, register: int) -> Field:
        machine = self.machine
        return Field(machine.names[register], (register,), machine.numbers if isinstance(machine, Network) else None)

    def _grouped(self, registers: Sequence[int]) -> list[Field]:
        if isinstance(self.machine, Network):
            return list(map(self._single, registers))
        fields = []
        for stem, run in groupby(registers, key=self._stems.__getitem__):
            group = tuple(run)
            if stem and 1 < len(set(group)) == len(group) == self._stem_sizes[stem]:
                is_number = self._numbers is not None and self._numbers.width == len(group)
                fields.append(Field(stem, group, self._numbers if is_number else None))
            else:
                fields += map(self._single, group)
        return fields

    @cached_property
    def _stems(self) -> list[str]:
        """The x of x[7], unless a predicate is named x."""
        names = set(self.machine.names)
        stems = (name.rpartition("[")[0] if name.endswith("]") else "" for name in self.machine.names)
        return ["" if stem in names else stem for stem in stems]

    @cached_property
    def _stem_sizes(self) -> Counter[str]:
        return Counter(self._stems)
