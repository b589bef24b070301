"""Programs with an operator of their own for every operation of the network."""

from functools import reduce

from benchmarks.generate.floats import Floats, NanStyle
from benchmarks.generate.gates import ZERO, in_pairs
from benchmarks.generate.networks import Network
from benchmarks.generate.programs import Counter, CounterStyle, Program


def flat(network: Network, nan: NanStyle) -> Program:
    """One round for each of the network's."""
    program = Program(network, pace=network.depth or 1)
    floats, registers = Floats(program.gates, network.format, nan), program.node_registers()
    for node, register in zip(network.nodes, registers, strict=True):
        terms = [floats.multiply(registers[source], floats.constant(weight)) for source, weight in node.terms]
        terms.append(floats.constant(node.bias))
        total = reduce(floats.add, terms) if network.order == "sequential" else in_pairs(floats.add, terms)
        program.update(register, floats.relu(total) if node.relu else total)
    return program


def stage(program: Program, counter: CounterStyle) -> None:
    """Make a flat program strict: every gate becomes a predicate, and the registers wait until all have settled."""
    gates, registers = program.gates, list(program.predicates.values())
    held = {0: ZERO} | {node: predicate.value for node, predicate in program.predicates.items()}
    depth = dict.fromkeys(held, 0)
    for index, (node, gate) in enumerate(gates.behind(register.next for register in registers)):
        a, b = (held[signal >> 1] ^ signal & 1 for signal in (gate.a, gate.b))
        held[node] = program.predicate(f"g{index}", ZERO)
        depth[node] = 1 + max(depth[gate.a >> 1], depth[gate.b >> 1])
        program.update([held[node]], [gates.both(a, b) if gate.operator == "&" else gates.differ(a, b)])
    period = max(depth.values()) + 1
    clock = Counter(program, "clock", counter, period, repeats=True)
    clock.go_on_from(clock.at)
    settled = [held[register.next >> 1] ^ register.next & 1 for register in registers]
    program.update([register.value for register in registers], settled, when=clock.at[-1])
    program.pace *= period
    program.is_strict = True
    program.notes.append(f"Each gN is one gate. They settle in {period - 1} rounds, and then clock lets rN change.")
