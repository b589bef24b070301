"""One step of a pair, cut out as an expert would: `python -m benchmarks.peers.cut CASE FOLDER`.

The step is one round of the network against the `delay` rounds that the program takes for it. The expert knows that
rN[b] is bit b of node N, and which control predicates are back at their start values after a step. Both sides become
combinational circuits over the nodes' bits, with NaNs normalised. Nothing is written if the pair has no such step.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random

from benchmarks.bitwise import Simulator, transposed
from benchmarks.cases import Case
from benchmarks.samples import sample
from bitblast.aig import Word
from bitblast.aiger import to_aiger
from bitblast.circuit import Circuit
from bitblast.gates import expand
from bitblast.operators import Kind, Operator
from verify.files import load
from verify.model.network import Network
from verify.model.program import Program
from verify.system.frame import Frame, Wiring
from verify.system.lowering import to_system
from verify.system.transition import System

_SAMPLES = 256


def cut(case: Case) -> list[bytes] | None:
    """The network's side and the program's, as AIGER."""
    network, program = load(case.network), load(case.program)
    assert isinstance(network, Network) and isinstance(program, Program)
    index = {name: place for place, name in enumerate(program.names)}
    names = [f"r{node}[{bit}]" for node in range(len(network.nodes)) for bit in range(network.numbers.width)]
    if "delay" not in case.expected or not index.keys() >= set(names):
        return None
    for before_relu in (False, True):
        circuit, sides = _step(network, program, [index[name] for name in names], case.expected["delay"], before_relu)
        if _agree_on_samples(network, circuit, sides):
            return [to_aiger(circuit, circuit.variables, (), side) for side in sides]
    return None


def _step(
    network: Network, program: Program, registers: Sequence[int], delay: int, before_relu: bool
) -> tuple[Circuit, list[list[int]]]:
    """With `before_relu`, the program's registers hold the sums, and the nodes are their ReLUs."""
    number, circuit = network.numbers, Circuit()

    def words(bits: Sequence[int]) -> list[Word]:
        return [tuple(bits[first : first + number.width]) for first in range(0, len(bits), number.width)]

    def nodes(bits: Sequence[int]) -> list[int]:
        relu = Operator.of(Kind.RELU, number)
        return [
            bit
            for node, word in zip(network.nodes, words(bits), strict=True)
            for bit in (circuit.apply(relu, word) if before_relu and node.activation == "relu" else word)
        ]

    held = circuit.word(len(registers))
    system = to_system(network)
    first = _after(system, circuit, [*nodes(held), *circuit.word(len(system.clocks))], 1)[: len(held)]

    system = to_system(program)
    state = [circuit.variable() if value is None else value for value in program.start]
    state += circuit.word(len(system.clocks))
    for register, bit in zip(registers, held, strict=True):
        state[register] = bit
    while True:
        following = _after(system, circuit, state, delay)
        if not (changing := [index for index, value in enumerate(state) if value < 2 and following[index] != value]):
            break
        for index in changing:
            state[index] = circuit.variable()
    second = [
        bit
        for word in words(nodes([following[each] for each in registers]))
        for bit in circuit.normalised(number, word)
    ]

    is_valid = circuit.all_(circuit.is_canonical(number, word) for word in words(held))
    gates, roots = expand(circuit, [circuit.and_(is_valid, bit) for bit in (*first, *second)])
    return gates, [roots[: len(first)], roots[len(first) :]]


def _after(system: System, circuit: Circuit, state: list[int], rounds: int) -> list[int]:
    frame = Frame(Wiring(system, range(len(state))), circuit)
    frame.follow(list(state))
    for _ in range(rounds):
        frame.advance()
    return frame.state


def _agree_on_samples(network: Network, circuit: Circuit, sides: Sequence[Sequence[int]]) -> bool:
    random, number = Random(0), network.numbers
    values: list[int] = []
    for _ in network.nodes:
        values += transposed([sample(number, random, wildness=0.1) for _ in range(_SAMPLES)], number.width)
    values += [random.getrandbits(_SAMPLES) for _ in circuit.variables[len(values) :]]
    first, second = (Simulator(circuit, side, _SAMPLES)(values) for side in sides)
    return first == second


if __name__ == "__main__":
    for name, side in zip(("network.aig", "program.aig"), cut(Case(Path(sys.argv[1]))) or (), strict=False):
        Path(sys.argv[2], name).write_bytes(side)
