"""A program while it is being built: predicates, the gates between them, and a schedule."""

from dataclasses import dataclass, field
from typing import Literal

from benchmarks.generate import integers
from benchmarks.generate.gates import ONE, ZERO, Bits, Gates
from benchmarks.generate.networks import Network

CounterStyle = Literal["one-hot", "binary"]


@dataclass(eq=False)
class Predicate:
    name: str
    value: int
    """A variable of the gates, or its negation."""
    start: int | None
    """None for an input."""
    next: int


@dataclass
class Program:
    network: Network
    gates: Gates = field(default_factory=Gates)
    predicates: dict[int, Predicate] = field(default_factory=dict)
    """By the node of their variable."""
    inputs: Bits = field(default_factory=list)
    outputs: Bits = field(default_factory=list)
    """In the order printed: each number from its sign down."""
    pace: int = 1
    """The rounds from the start to an MLP's output, or between an RNN's. With zero skipping, the most they can be."""
    flag: int | None = None
    """The predicate that marks the output rounds, if `pace` does not."""
    is_strict: bool = False
    notes: list[str] = field(default_factory=list)
    """What a reader should know about the predicates."""

    def predicate(self, name: str, start: int | None) -> int:
        """A new predicate, which keeps its value until `update` gives it another rule."""
        value = self.gates.variable()
        self.predicates[value >> 1] = Predicate(name, value, start, value)
        return value

    def register(self, name: str, start: Bits) -> Bits:
        return [self.predicate(f"{name}[{place}]", bit) for place, bit in enumerate(start)]

    def update(self, register: Bits, following: Bits, when: int = ONE) -> None:
        for bit, value in zip(register, integers.choose(self.gates, when, following, register), strict=True):
            self.predicates[bit >> 1].next = value

    def node_registers(self) -> list[Bits]:
        """A register for each node of the network, which also gives the program its ports."""
        number, registers = self.network.format, []
        for index, node in enumerate(self.network.nodes):
            if node.start is None:
                registers.append([self.predicate(f"r{index}[{place}]", None) for place in range(number.width)])
                self.inputs += registers[-1][::-1]
            else:
                registers.append(self.register(f"r{index}", integers.constant(number.code(node.start), number.width)))
        self.outputs = [bit for index in self.network.outputs for bit in registers[index][::-1]]
        self.notes.append(f"rN holds the network's node N, counted from 0; rN[{number.width - 1}] is its sign.")
        return registers


class Counter:
    """Goes through `steps` states from the first, and then either starts again or stays in none of them."""

    def __init__(self, program: Program, name: str, style: CounterStyle, steps: int, repeats: bool) -> None:
        self._program, self._style, self._repeats = program, style, repeats
        if style == "one-hot":
            self._bits = self.at = program.register(name, integers.resized([ONE], steps))
        else:
            self._bits = program.register(name, [ZERO] * (steps - repeats).bit_length())
            self.at = [integers.equals(program.gates, self._bits, step) for step in range(steps)]

    def go_on_from(self, current: Bits) -> None:
        """The next state is the one after `current`, which is one-hot like `at`."""
        gates, count = self._program.gates, self._bits
        if self._style == "one-hot":
            self._program.update(count, [current[-1] if self._repeats else ZERO, *current[:-1]])
            return
        running = ONE if self._repeats else integers.equals(gates, count, len(current)) ^ 1
        if current != self.at:
            states = ((here, integers.constant(step, len(count))) for step, here in enumerate(current))
            count = integers.select(gates, states)
        continues = current[-1] ^ 1 if self._repeats else ONE
        following = integers.add(gates, count, [], ONE)[:-1]
        self._program.update(self._bits, [gates.both(continues, bit) for bit in following], running)
