"""A pair as a problem for other solvers. Each file says in a comment what its answers mean."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from bitblast.aig import FALSE, TRUE
from bitblast.aiger import Latch, to_aiger
from bitblast.circuit import Circuit
from bitblast.cnf import dimacs
from bitblast.gates import expand
from bitblast.smtlib import name, script
from verify.errors import InputError
from verify.model.wording import counted
from verify.system.miter import Miter, side_by_side, unrolled_product
from verify.system.pair import Pair
from verify.system.product import make_product

FIRST_UNKNOWN = 2
"""In DIMACS and SMT-LIB, the number of a circuit's first variable."""


_LATER_CYCLES = "After the inputs of cycle 0 come the ports' bits in each later cycle, least significant first."


class Problem(NamedTuple):
    data: bytes
    meaning: list[str]
    """Sentences on what a solver's answer shows."""


def bounded_formula(
    pair: Pair, syntax: Literal["dimacs", "smt2"], bound: int, steps: int | None, conditions: Sequence[str] = ()
) -> Problem:
    """The `conditions` are texts that say what narrows the claim."""
    miter = side_by_side(pair, bound) or unrolled_product(pair, bound, _enough(steps, bound))
    if miter.outputs == 0 and not miter.lacks_partner:
        raise InputError(f"neither side gives an output by round {bound}, so the formula would compare nothing")
    circuit, asserted = miter.circuit, list(pair.constraints)
    write, comment, unknown = (dimacs, "c", str) if syntax == "dimacs" else (script, ";", name)
    if miter.outputs is None:
        # A variable of its own, so that a model shows which of the two reasons it has.
        flag = circuit.variable()
        asserted += circuit.xor(flag, miter.differs) ^ 1, circuit.or_(flag, miter.unfinished)
        meaning = _product_meaning(bound, steps, unknown(FIRST_UNKNOWN + len(circuit.variables) - 1))
    else:
        asserted.append(miter.differs)
        meaning = _exact_meaning(miter, bound) + [_LATER_CYCLES] * pair.in_lockstep
    meaning += _caveats(pair, conditions)
    unknowns = [unknown(FIRST_UNKNOWN + place) for place in range(len(pair.setup.variables))]
    header = "".join(f"{comment} {line}\n" for line in _commentary(pair, meaning, unknowns))
    return Problem((header + write(circuit, asserted)).encode(), meaning)


def safety_problem(pair: Pair, bound: int | None, patience: int | None, conditions: Sequence[str] = ()) -> Problem:
    """AIGER has only constant resets, so frame 0 takes the start from the inputs, and later frames ignore them."""
    product, circuit = make_product(pair, bound, patience), Circuit()
    parameters = circuit.word(len(pair.setup.variables))
    given = dict(zip(pair.setup.variables, parameters, strict=True))
    free = [given[bit] for bit in pair.streamed] or circuit.word(len(product.free))
    input_count = len(circuit.variables)
    start = circuit.import_cone(pair.setup, product.start, parameters)
    # One more register remembers whether the input was allowed.
    start.append(circuit.all_(circuit.import_cone(pair.setup, product.constraints, parameters)))
    started, *latches = circuit.word(1 + len(start))
    # Every latch resets to 0, which all tools read alike, so a register that starts at 1 is stored negated.
    *state, valid = (
        latch ^ first if first in (FALSE, TRUE) else circuit.mux(started, latch, first)
        for latch, first in zip(latches, start, strict=True)
    )
    signals = [product.bad, product.overdue, *product.next]
    bad, overdue, *following = circuit.import_cone(product.logic, signals, [*state, *free])
    stored = [value ^ (first == TRUE) for value, first in zip((*following, valid), start, strict=True)]
    gates, (failure, *stored) = expand(circuit, [circuit.and_(valid, circuit.or_(bad, overdue)), TRUE, *stored])
    inputs, held = gates.variables[:input_count], gates.variables[input_count:]
    data = to_aiger(gates, inputs, [Latch(*latch, reset=0) for latch in zip(held, stored, strict=True)], [failure])
    meaning = _safety_meaning(pair, bound, patience) + _caveats(pair, conditions)
    comment = _commentary(pair, meaning, [f"i{place}" for place in range(len(parameters))])
    return Problem(data + "".join(f"{line}\n" for line in ("c", *comment)).encode(), meaning)


def _enough(steps: int | None, bound: int) -> int:
    if steps is None or steps <= bound:
        raise InputError(
            "the output rounds may depend on the input, so say with --steps how far to unroll the two sides together: "
            f"at least {bound + 1}, and about T times that if one side is T times slower"
        )
    return steps


def _claim(bound: int) -> str:
    return f"each output that either side gives by round {bound} equals the other side's output of the same number"


def _exact_meaning(miter: Miter, bound: int) -> list[str]:
    assert miter.outputs is not None
    if miter.lacks_partner:
        return [f"It is SAT, and every input is a counterexample: only one side gives output {miter.outputs + 1}."]
    return [
        f"UNSAT: {_claim(bound)}. That compares {counted(miter.outputs, 'output')}, and says nothing of later ones.",
        "SAT: the model's input is a counterexample.",
    ]


def _product_meaning(bound: int, steps: int | None, flag: str) -> list[str]:
    return [
        f"The output rounds may depend on the input, so the sides wait for each other, for {steps} steps in all.",
        f"UNSAT: {_claim(bound)}. It says nothing of later outputs, and does not show that there is any output.",
        f"SAT with variable {flag} true: the model's input is a counterexample.",
        f"SAT with variable {flag} false: that input needs more steps, or one side waits for ever.",
    ]


def _safety_meaning(pair: Pair, bound: int | None, patience: int | None) -> list[str]:
    scope = "" if bound is None else f" as far as either side gives them by round {bound}"
    if pair.correspondence.protocol:
        late = "" if patience is None else f", within {counted(patience + 1, 'cycle')}"
        return [
            f"Safe: every answer is the model's for its request{late}.",
            *["An answer that never comes is not covered. --patience covers it."] * (patience is None),
            "Frame 0 gives the request that is checked. The further inputs drive the design in each cycle.",
        ]
    if pair.in_lockstep:
        return [
            f"Safe: the two circuits' outputs are equal{scope}.",
            "Unsafe: the inputs are a counterexample, less any frames in which they break a constraint.",
        ]
    if patience is None:
        return [
            f"Safe: the outputs that both sides give are equal{scope}.",
            "Silence is not covered: a side that stops giving outputs is safe too. --patience covers it.",
            "Unsafe: the input of frame 0 is a counterexample.",
        ]
    return [
        f"Safe: the two sides' output sequences are equal{scope}. It does not show that there is any output.",
        f"Unsafe: the input of frame 0 is a counterexample, or makes a side wait over {counted(patience, 'round')}.",
    ]


def _caveats(pair: Pair, conditions: Sequence[str]) -> list[str]:
    caveats = [f"It is subject to {json.dumps(text)}." for text in conditions]
    if pair.is_restricted:
        caveats.insert(0, "It covers the inputs that meet the assumptions, and does not show that there is any.")
    if tolerance := pair.correspondence.tolerance:
        caveats.insert(0, f"This is no claim of equality: outputs pass as equal if they meet {tolerance.text}.")
    return caveats


def _commentary(pair: Pair, meaning: Sequence[str], unknowns: Sequence[str]) -> list[str]:
    """Names are JSON strings in ASCII, so that none can end a comment or upset a parser."""
    first, second = (json.dumps(machine.source) for machine in pair.correspondence.machines)
    lines = [f"verify export of {first} and {second}", *meaning, "The bits of each input, most significant first:"]
    bits = dict(zip(pair.setup.variables, unknowns, strict=True))
    for link, (number, word) in zip(pair.correspondence.inputs, pair.parameters, strict=True):
        lines.append(f"input {json.dumps(link.name)} {number or 'bit'}: {' '.join(bits[bit] for bit in word[::-1])}")
    return lines
