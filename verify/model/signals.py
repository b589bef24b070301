"""Finding a machine's nodes, predicates or signals by the names that options give."""

from collections import defaultdict
from collections.abc import Iterable

from verify.errors import InputError
from verify.model.machine import Machine
from verify.model.netlist import Netlist
from verify.model.wording import did_you_mean, quoted


class Signals:
    """Some of a machine's signals, by name. Those `preferred` hide others of the same name, which circuits can have."""

    def __init__(self, machine: Machine, noun: str, among: Iterable[int], preferred: Iterable[int] = ()) -> None:
        self._machine, self._noun = machine, noun
        self._by_name, self._by_stem = _index(machine, among)
        for table, overrides in zip((self._by_name, self._by_stem), _index(machine, preferred), strict=True):
            table.update(overrides)

    @staticmethod
    def readable(machine: Machine) -> Signals:
        noun = "input, latch or output" if isinstance(machine, Netlist) else "variable"
        return Signals(machine, noun, range(len(machine.names)), machine.outputs)

    @staticmethod
    def settable(machine: Machine) -> Signals:
        if isinstance(machine, Netlist):
            return Signals(machine, "input or latch", range(len(machine.rules)))
        return Signals(machine, "variable", range(len(machine.names)))

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def one(self, name: str, option: str) -> int:
        machine, found = self._machine, self._by_name.get(name)
        if found is None:
            cause = f"{option}: no {self._noun} is named {quoted(name)}{did_you_mean(name, self._by_name)}"
            raise InputError(cause, machine.source)
        if len({identity(machine, signal) for signal in found}) > 1:
            raise InputError(f"{option}: several signals are named {quoted(name)}", machine.source)
        return found[0]

    def some(self, name: str, option: str) -> list[int]:
        """The signal of that name, or else all that are named like `name[3]`."""
        return self._by_stem[name] if name not in self and name in self._by_stem else [self.one(name, option)]


def identity(machine: Machine, signal: int) -> int:
    """Signals of one machine with the same identity always have the same value."""
    return machine.literal(signal) if isinstance(machine, Netlist) else signal


def stem(name: str) -> str:
    """The x of x[7], or nothing if the name is not like that."""
    return name.rpartition("[")[0] if name.endswith("]") else ""


def _index(machine: Machine, signals: Iterable[int]) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    by_name, by_stem = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for signal in dict.fromkeys(signals):
        name = machine.names[signal]
        by_name[name].append(signal)
        if group := stem(name):
            by_stem[group].append(signal)
    return dict(by_name), dict(by_stem)
