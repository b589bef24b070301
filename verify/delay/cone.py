"""A pair with only the logic that decides when it outputs."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from bitblast.aig import FALSE, constant_word
from bitblast.circuit import Circuit
from verify.system.pair import Pair
from verify.system.transition import System


def timing_pair(pair: Pair) -> Pair:
    """It has the same output rounds, and no output ports. Registers keep their places; the idle ones hold zero."""
    systems = tuple(map(_timing_system, pair.systems))
    starts = tuple(map(_zero_if_idle, pair.systems, pair.starts, strict=True))
    return replace(pair, systems=systems, starts=starts, comparison=Circuit(), agreements=())


def _timing_system(system: System) -> System:
    logic, roots = Circuit(), [system.attention, *_zero_if_idle(system, system.next)]
    attention, *following = logic.import_cone(system.logic, roots, logic.word(len(system.next)))
    return replace(system, logic=logic, next=tuple(following), attention=attention, outputs=())


def _zero_if_idle(system: System, literals: Sequence[int]) -> tuple[int, ...]:
    values = [FALSE] * len(literals)
    # In S(p, q, β), bits that are all 0 are no number.
    for number, registers in system.numbers:
        values[registers.start : registers.stop] = constant_word(number.round(Fraction(0)), number.width)
    for register in system.timing_registers:
        values[register] = literals[register]
    return tuple(values)
