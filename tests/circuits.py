"""A plain evaluator of circuits, and random circuits to use it on."""

import random
from collections.abc import Sequence

from bitblast.aig import FALSE, TRUE, Word
from bitblast.circuit import Circuit
from bitblast.operators import Operator, evaluate, width_of


def transpose(codes: Sequence[int], width: int) -> list[int]:
    """Codes to columns and back: bit j of column i is bit i of code j."""
    text = "".join([f"{code:0{width}b}" for code in reversed(codes)])
    return [int(text[width - 1 - place :: width], 2) for place in range(width)]


def simulate(circuit: Circuit, inputs: Sequence[int], count: int) -> list[int]:
    """Every literal's column, from the variables' columns over `count` cases. Cells use the reference, not gates."""
    ones, variables = (1 << count) - 1, iter(inputs)
    columns = [0, ones]
    for a, b in zip(circuit.left[1:], circuit.right[1:], strict=True):
        if a > 0:
            column = columns[a] & columns[b]
        elif a == 0:
            column = next(variables)
        else:
            if b == 0:
                operator, operands, result = circuit.cells[~a]
                cases = zip(*(transpose([columns[bit] for bit in word], count) for word in operands), strict=True)
                bits = transpose([evaluate(operator, case) for case in cases], len(result))
            column = bits[b]
        columns += (column, column ^ ones)
    return columns


def truth_tables(circuit: Circuit) -> list[int]:
    """Every literal's column over all assignments. Variable i is bit i of the assignment's number."""
    count = 1 << len(circuit.variables)
    return simulate(circuit, transpose(range(count), len(circuit.variables)), count)


def grow(circuit: Circuit, generator: random.Random, steps: int, operators: Sequence[Operator] = ()) -> list[int]:
    """Add random gates, and cells of operators that are defined everywhere. Gives the literals made."""
    made = []

    def pick() -> int:
        return generator.choice([*circuit.variables, *made[-12:], FALSE]) ^ generator.choice((FALSE, TRUE))

    def word(width: int) -> Word:
        return tuple(pick() for _ in range(width))

    for _ in range(steps):
        if operators and generator.random() < 0.1:
            operator = generator.choice(operators)
            made += circuit.add_cell(operator, tuple(word(width_of(number)) for number in operator.operands))
        else:
            gate, arity = generator.choice([(circuit.and_, 2), (circuit.xor, 2), (circuit.mux, 3)])
            made.append(gate(*word(arity)))
    return made
