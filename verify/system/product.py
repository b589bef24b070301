"""Both machines of a pair as one, in which a side that has an output waits for the other.

In a *step* of the product each side that does not wait runs one round. The pair's claim holds exactly if no run is ever
`bad` and no run is `waiting` for ever. The latter is no safety property, but it follows if no run is ever `overdue`.
"""

from dataclasses import dataclass
from functools import cached_property

from bitblast.aig import FALSE, TRUE, constant_word
from bitblast.circuit import Circuit
from bitblast.words import add
from verify.system.pair import SIDES, Pair
from verify.system.transition import System


@dataclass(frozen=True, eq=False)
class Product(System):
    """Its `setup` and `inputs` are the pair's, and its `attention` says that the sides meet at a claimed output.

    The registers are the first side's, the second's, and then the `clocks` for the bound and the watchdog.
    """

    bound: int | None
    patience: int | None
    constraints: tuple[int, ...]
    """Literals of `setup`. The runs start from the inputs that make them all true."""
    stalls: tuple[int, ...]
    """For each side: it has an output and the other has none, so it stays in its round."""
    bad: int
    """The sides meet at a claimed output, and disagree."""
    waiting: int
    """A side stalls with an output of a round within the bound."""
    overdue: int
    """It is `waiting`, as it was in the `patience` steps before. FALSE with no patience given."""
    done: int
    """Both sides are past the bound, so nothing more is claimed. FALSE with no bound."""

    @cached_property
    def timing_registers(self) -> list[int]:
        return self.registers_behind([self.attention, self.waiting], ever=True)


def make_product(pair: Pair, bound: int | None = None, patience: int | None = None) -> Product:
    """The same arguments always give the same literals, so a proof may name them."""
    logic, start, next_values = Circuit(), list[int](), list[int]()
    signals = [[system.attention, *(bit for port in system.outputs for bit in port.word)] for system in pair.systems]
    kept = [system.registers_behind(roots, ever=True) for system, roots in zip(pair.systems, signals, strict=True)]
    registers = [dict(zip(each, logic.word(len(each)), strict=True)) for each in kept]
    has_output, shown, updates = [], [], []
    for side, system in enumerate(pair.systems):
        state = [registers[side].get(register, FALSE) for register in range(len(system.next))]
        attention, *outputs = logic.import_cone(system.logic, signals[side], state)
        has_output.append(attention)
        shown += outputs
        updates.append(logic.import_cone(system.logic, [system.next[register] for register in kept[side]], state))

    stalls = tuple(logic.and_(has_output[side], has_output[1 - side] ^ 1) for side in SIDES)
    for side in SIDES:
        for (register, held), updated in zip(registers[side].items(), updates[side], strict=True):
            start.append(pair.starts[side][register])
            next_values.append(logic.mux(stalls[side], held, updated))
    first_clock = len(start)

    def has_counted(top: int, counts: int, restarts: int = FALSE) -> int:
        """Whether a new counter is at `top`, where it stops."""
        count = logic.word(top.bit_length())
        at_top = logic.equal(count, constant_word(top, len(count)))
        start.extend([FALSE] * len(count))
        following = add(logic, count, (), logic.and_(counts, at_top ^ 1))[:-1]
        next_values.extend(logic.and_(bit, restarts ^ 1) for bit in following)
        return at_top

    past = [FALSE if bound is None else has_counted(bound + 1, stall ^ 1) for stall in stalls]
    done = logic.all_(past)
    meeting = logic.all_((*has_output, done ^ 1))
    waiting = logic.any_(logic.and_(stalls[side], past[side] ^ 1) for side in SIDES)
    bad = logic.and_(meeting, logic.all_(logic.import_cone(pair.comparison, pair.agreements, shown)) ^ 1)
    overdue = FALSE if patience is None else logic.and_(waiting, has_counted(patience, TRUE, waiting ^ 1))
    return Product(
        setup=pair.setup,
        inputs=pair.parameters,
        start=tuple(start),
        logic=logic,
        next=tuple(next_values),
        attention=meeting,
        outputs=(),
        numbers=(),
        clocks=range(first_clock, len(start)),
        bound=bound,
        patience=patience,
        constraints=pair.constraints,
        stalls=stalls,
        bad=bad,
        waiting=waiting,
        overdue=overdue,
        done=done,
    )
