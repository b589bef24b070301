"""Seeded pairs of circuits whose inputs are free in every cycle, settled by a search of all their states."""

from itertools import product
from random import Random
from typing import NamedTuple

from oracle import Truth

from bitblast.circuit import Circuit
from verify.api.pairs import load_pair
from verify.model.netlist import Latch, Netlist


class CircuitPair(NamedTuple):
    """It serves as a `TinyPair` does."""

    sides: tuple
    latency: int

    @property
    def options(self):
        return {"latency": self.latency}

    def text(self):
        return "\n".join(map(text_of, self.sides))

    def truth(self, bound):
        within, ever = (truth(self.sides, self.latency, each) for each in (bound, None))
        return Truth(within.replace("proved", "equivalent" if bound is None else "bounded"), ever == "proved")

    def machines(self):
        return self.sides

    def correspondence(self):
        return load_pair(*self.sides, **self.options)


def text_of(netlist):
    gates = list(zip(netlist.logic.left, netlist.logic.right, strict=True))
    return f"{gates=} " + " ".join(
        f"{key}={getattr(netlist, key)}" for key in ("start", "rules", "wires", "constraints")
    )


def circuit(ports, starts, describe):
    """`describe` takes the gates, the ports and the latches to next values, outputs and constraints."""
    logic = Circuit()
    inputs, state = logic.word(ports), logic.word(len(starts))
    following, outputs, *constraints = describe(logic, inputs, state)
    latches = [Latch(f"l{i}", *each) for i, each in enumerate(zip(following, starts, strict=True))]
    named = [(f"o{i}", literal) for i, literal in enumerate(outputs)]
    return Netlist.of("circuit", logic, [f"i{i}" for i in range(ports)], latches, named, constraints)


def random_pair(seed):
    """A circuit, and a copy with later outputs, inverted latches and perhaps a fault."""
    random = Random(seed)
    ports, latches, delay = random.choice((0, 1, 2, 2)), random.randint(1, 3), random.choice((0, 0, 1, 2))
    starts = [random.choice((0, 0, 0, 0, 1, 1, 1, None)) for _ in range(latches)]
    count, size = ports + latches, random.randint(2, 9)
    gates = [
        (random.choice(("and_", "or_", "xor")), random.randrange(count + i), random.randrange(count + i))
        for i in range(size)
    ]
    signs = [random.getrandbits(1) for _ in gates]
    picks = [random.randrange(count + size) for _ in range(latches + 2)]
    faults = [sign ^ (seed % 2 and i == seed % size) for i, sign in enumerate(signs)]
    flips, is_constrained = [random.getrandbits(1) for _ in starts], random.random() < 0.4

    def first(logic, inputs, state, signs=signs):
        signals = [*inputs, *state]
        for (kind, a, b), sign in zip(gates, signs, strict=True):
            signals.append(getattr(logic, kind)(signals[a], signals[b]) ^ sign)
        *following, output, constraint = (signals[pick] for pick in picks)
        return following, [output], *[constraint] * is_constrained

    def second(logic, inputs, state):
        own = [bit ^ flip for bit, flip in zip(state, flips, strict=False)]
        following, outputs, *_ = first(logic, inputs, own, faults)
        *line, last = [*outputs, *state[latches:]]
        return [*(bit ^ flip for bit, flip in zip(following, flips, strict=True)), *line], [last]

    flipped = [None if start is None else start ^ flip for start, flip in zip(starts, flips, strict=True)]
    sides = circuit(ports, starts, first), circuit(ports, flipped + [random.choice((0, None))] * delay, second)
    return CircuitPair(sides, delay) if random.getrandbits(1) else CircuitPair(sides[::-1], -delay)


def cycle(netlist, inputs, state):
    values = [0, *inputs, *state]

    def value(literal):
        return values[literal >> 1] ^ literal & 1

    for node in range(len(values), len(netlist.logic)):
        values.append(value(netlist.logic.left[node]) & value(netlist.logic.right[node]))
    following = tuple(map(value, netlist.rules[netlist.port_count :]))
    return following, tuple(map(value, netlist.wires)), all(map(value, netlist.constraints))


def truth(sides, latency, bound):
    choices = [[(0, 1) if bit is None else (bit,) for bit in side.start[side.port_count :]] for side in sides]
    frontier = {(a, b, ()) for a in product(*choices[0]) for b in product(*choices[1])}
    seen, compares, step, early = set(frontier), False, 0, int(latency < 0)
    while frontier and (bound is None or step <= bound + abs(latency)):
        reached = set()
        for (*states, queue), inputs in product(frontier, product((0, 1), repeat=sides[0].port_count)):
            following, shown, allowed = zip(*map(cycle, sides, (inputs, inputs), states, strict=True), strict=True)
            if all(allowed):
                queue = (*queue, shown[early])
                if len(queue) > abs(latency):
                    if queue[0] != shown[1 - early]:
                        return "different"
                    compares, queue = True, queue[1:]
                reached.add((*following, queue))
        frontier, step = reached - seen, step + 1
        seen |= reached
    return "proved" if compares else "vacuous"
