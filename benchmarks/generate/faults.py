"""Bugs planted in a correct program, each with an input that shows it."""

from random import Random
from typing import Literal

from benchmarks.generate.gates import ONE, ZERO
from benchmarks.generate.integers import equals
from benchmarks.generate.networks import numeral
from benchmarks.generate.programs import Counter, Program

Fault = Literal["needle", "late", "silent"]

GOOD_ROUNDS = 30
"""How many of the network's rounds a program with the late fault gets right."""


def plant(program: Program, fault: Fault, random: Random) -> dict[str, object]:
    """Returns the witness's entries for expected.json."""
    network, gates, number = program.network, program.gates, program.network.format
    witness = [number.nearby(random.choice((-1, 1)) * random.uniform(0.25, 2)) for _ in network.inputs]
    output = 1 if network.depth else 2
    if fault == "late":
        age = Counter(program, "age", "binary", GOOD_ROUNDS * program.pace, repeats=False)
        age.go_on_from(age.at)
        trigger, output = age.at[-1], GOOD_ROUNDS + 1
        cause = f"from the network's round {GOOD_ROUNDS} on"
    else:
        code = sum(number.code(value) << number.width * place for place, value in enumerate(reversed(witness)))
        trigger = equals(gates, program.inputs[::-1], code)
        cause = f"on the input {', '.join(map(numeral, witness))}"
    tripped = program.predicate("tripped", ZERO)
    is_wrong = gates.either(tripped, trigger)
    program.update([tripped], [is_wrong])

    if fault == "silent":
        assert program.flag is not None
        flag = program.predicates[program.flag >> 1]
        flag.next = gates.both(flag.next, is_wrong ^ ONE)
        program.notes.append(f"The bug: {cause}, tripped keeps done false for ever.")
    else:
        last = program.predicates[program.outputs[-1] >> 1]
        program.outputs[-1] = program.predicate("last_bit", last.start)
        program.update(program.outputs[-1:], [gates.differ(last.next, is_wrong)])
        program.notes.append(f"The bug: {cause}, tripped flips the last bit printed.")
    return {"witness": list(map(numeral, witness)), "witness_differs_at_output": output}
