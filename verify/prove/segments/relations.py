"""Guess a cut from samples: which registers are constant, equal, inverted, or the bits of the other side's numbers.

Nothing here is trusted. A wrong guess fails in the kernel, and the state that shows it becomes one more sample.
"""

from collections import Counter
from collections.abc import Collection
from functools import cache
from itertools import product

import numpy as np

from bitblast.aig import FALSE, TRUE, Word
from bitblast.circuit import Circuit, neighbourhood
from bitblast.formats import Format, Ieee
from verify.prove.claims.screening import simulate
from verify.prove.patterns import as_integers, code_bits
from verify.prove.segments.kernel import Cut
from verify.prove.segments.states import States
from verify.prove.spelling import Speller, Wanted
from verify.system.frame import UNKNOWN
from verify.system.pair import SIDES, Pair, within_range
from verify.system.transition import System

Register = tuple[int, int]
"""A side and one of its registers."""

_MOST_GATE_SAMPLES = 1 << 28
_HOLDING_GATES = 8
_HISTORY_NODES = 16


def guess_cut(pair: Pair, samples: States, lean_constants: Collection[Register] | None) -> Cut:
    """With `lean_constants` the cut keeps only those constants and what the two sides share; the rest is unknown."""
    return _Guess(pair, samples, lean_constants).cut()


def can_hold(system: System, register: int) -> bool:
    """Whether a register reads itself closely, as state does and as the stages of settling logic do not."""
    border = neighbourhood(system.logic, [system.next[register]], _HOLDING_GATES, ())[1]
    return system.logic.variables[register] >> 1 in border


def _history(system: System, register: int) -> list[int]:
    """The nodes nearest behind a register, in this round and earlier ones."""
    logic, nodes = system.logic, [system.next[register] >> 1]
    for node in nodes:
        if len(nodes) > _HISTORY_NODES:
            break
        if logic.left[node] > 0:
            sources = [logic.left[node] >> 1, logic.right[node] >> 1]
        else:
            sources = [system.next[system.register_at[node]] >> 1] if node in system.register_at else []
        nodes += (source for source in sources if source not in nodes)
    return nodes


def input_bit(setup: Circuit, start: int) -> int:
    """A register's start, or the input's bit behind it if that is only normalised or recoded."""
    if (cell := setup.left[start >> 1]) < 0 and len(setup.cells[~cell].result) > 1:
        operand = setup.cells[~cell].operands[0]
        return operand[min(setup.right[start >> 1], len(operand) - 1)]
    return start


class _Guess:
    def __init__(self, pair: Pair, samples: States, lean_constants: Collection[Register] | None) -> None:
        self.pair, self.samples, self.lean_constants = pair, samples, lean_constants
        self.every_lane = (1 << samples.lanes) - 1
        self.values = samples.values
        self.gate_values = cache(self._gate_values)
        self.words = [(side, *word) for side in SIDES for word in pair.systems[side].numbers]
        # A node that only ever holds two values is no more than a bit.
        self.rich = [word for word in self.words if len({self.shape((word[0], i)) for i in word[2]} - {0}) > 1]
        self.spelt: dict[Register, tuple[Format, range, Word]] = {}
        """For the first register of a number, the other side's signals that spell it."""
        self.computed: dict[int, tuple[int, int]] = {}
        """For the shape of a class, the side and gate that it equals."""
        self.read: set[int] = set()
        """The shapes of the classes that those signals and gates read."""
        self.logic, self.witnesses = Circuit(), list[Register]()
        self.literals = {0: FALSE}
        """For each shape, the literal that has just those values."""

    def shape(self, register: Register) -> int:
        """The register's values, negated if need be so that lane 0 is false. A class is the registers of one shape."""
        return self._upright(self.values[register[0]][register[1]])

    def cut(self) -> Cut:
        self._spell_numbers()
        loose = {(side, i) for (side, _), (_, registers, _) in self.spelt.items() for i in registers}
        # Numbers come first, so that they witness their classes: their form is then known.
        in_words = [(side, i) for side, _, registers in self.words for i in registers]
        every = [(side, i) for side in SIDES for i in self.values[side]]
        classes: dict[int, list[Register]] = {}
        for register in dict.fromkeys([*in_words, *every]):
            if register not in loose:
                classes.setdefault(self.shape(register), []).append(register)
        shared = {shape for shape, members in classes.items() if len({side for side, _ in members}) > 1}
        if self.lean_constants is None:
            self._find_gates({shape: members for shape, members in classes.items() if shape and shape not in shared})
        else:
            constants = {*self.lean_constants, *in_words}
            classes = {shape: members for shape, members in classes.items() if shape in shared or shape in self.read}
            classes[0] = [register for register in constants - loose if not self.shape(register)]

        for shape, members in classes.items():
            if shape and shape not in self.computed:
                self.witnesses.append(members[0])
                self.literals[shape] = self.logic.variable() ^ self._phase(members[0])
        for shape, (side, gate) in self.computed.items():
            self.literals[shape] = self._import(side, (gate,))[0]
        registers = [[UNKNOWN] * len(system.next) for system in self.pair.systems]
        for shape, members in classes.items():
            for side, i in members:
                registers[side][i] = self.literals[shape] ^ self._phase((side, i))
        raw = {}
        for (side, first), (number, held, signals) in self.spelt.items():
            raw[side, first] = self._import(1 - side, signals)
            registers[side][held.start : held.stop] = self.logic.normalised(number, raw[side, first])
        for side, _, held in self.words:
            raw.setdefault((side, held.start), tuple(registers[side][held.start : held.stop]))
        assumptions = self._assumptions(registers, {first: word for first, word in raw.items() if min(word) >= 0})
        return Cut(self.logic, assumptions, tuple(map(tuple, registers)), tuple(self.witnesses))

    def _upright(self, values: int) -> int:
        return values ^ self.every_lane if values & 1 else values

    def _phase(self, register: Register) -> int:
        return self.values[register[0]][register[1]] & 1

    def _spell_numbers(self) -> None:
        """IEEE numbers need more than classes, since the other side may write NaN in any way."""
        in_rich = {(side, i) for side, _, registers in self.rich for i in registers}
        for side in SIDES:
            other = self.pair.systems[1 - side]
            wanted = {
                registers: Wanted.of(number, tuple(self.values[side][i] for i in registers), *lanes)
                for owner, number, registers in self.rich
                for lanes in [(self.every_lane, self.every_lane)]
                if owner == side and isinstance(number, Ieee)
            }
            plain = {
                other.logic.variables[i] >> 1: values
                for i, values in self.values[1 - side].items()
                if wanted and (1 - side, i) not in in_rich
            }
            self._spell_from(side, wanted, plain)
            if wanted and self.lean_constants is None and not other.logic.cells:
                self._spell_from(side, wanted, self.gate_values(1 - side))

    def _spell_from(self, side: int, wanted: dict[range, Wanted], values: dict[int, int]) -> None:
        """Spell what can be spelt with these nodes of the other side, and take it out of `wanted`."""
        if not wanted:
            return
        speller, logic = Speller(list(wanted.values()), values, self.every_lane), self.pair.systems[1 - side].logic
        readers = np.bincount(np.concatenate((logic.left, logic.right)).clip(0) >> 1, minlength=len(logic))
        for registers, each in list(wanted.items()):
            found = speller.finished(each, [speller.candidates(each, bit) for bit in each.signature])
            # Reachable states cannot tell all candidates apart, and the one that matters is the one most read.
            busiest = [sorted(literals, key=lambda literal: readers[literal >> 1])[-1:] for literals in found]
            if word := speller.spell(each, busiest) or speller.spell(each, found):
                if word[-1] == FALSE:
                    word = (*word[:-1], self._sign_of_nan(1 - side, word, speller, each))
                self.spelt[side, registers.start] = (each.number, registers, word)
                self.read.update(self._shapes_behind(1 - side, word))
                del wanted[registers]

    def _sign_of_nan(self, side: int, word: Word, speller: Speller, wanted: Wanted) -> int:
        """After a ReLU our sign is constant, but the other side may keep that of a NaN in a register.

        Nodes are mostly NaN together, so samples cannot tell whose sign is whose. The logic that writes them can.
        """
        system = self.pair.systems[side]
        signs = [each for each in speller.equal_to(FALSE, wanted.exact) if each >> 1 in system.register_at]
        # A node with few values has other bits that only NaN sets.
        own = set(map(speller.value, word)) - {0}
        signs = [each for each in signs if speller.value(each) not in own]
        held = [system.register_at[bit >> 1] for bit in word if bit >> 1 in system.register_at]
        if not held or not any(map(speller.value, signs)):
            return FALSE
        signs = [sign for sign in signs if can_hold(system, system.register_at[sign >> 1]) == can_hold(system, held[0])]
        common = Counter(node for register in held for node in _history(system, register))
        return max(
            signs,
            key=lambda sign: sum(common[node] for node in _history(system, system.register_at[sign >> 1])),
            default=FALSE,
        )

    def _gate_values(self, side: int) -> dict[int, int]:
        logic, registers = self.pair.systems[side].logic, self.values[side]
        if len(logic) * self.samples.lanes > _MOST_GATE_SAMPLES or len(registers) < len(logic.variables):
            return {}
        samples = code_bits(list(registers.values()), self.samples.lanes).T
        return dict(enumerate(as_integers(simulate(logic, samples, range(2, 2 * len(logic), 2))), 1))

    def _find_gates(self, one_sided: dict[int, list[Register]]) -> None:
        """Registers that hold what the other side computes afresh, as retiming leaves them."""
        for side in SIDES:
            mine = {shape for shape, members in one_sided.items() if members[0][0] != side and shape not in self.read}
            if not mine or any(owner == side for owner, _ in self.spelt):
                continue
            for node, values in self.gate_values(side).items():
                shape = self._upright(values)
                if shape in mine and shape not in self.read and shape not in self.computed:
                    behind = self._shapes_behind(side, (2 * node,))
                    if behind.isdisjoint(self.computed) and shape not in behind:
                        self.computed[shape] = (side, 2 * node ^ values & 1)
                        self.read |= behind

    def _shapes_behind(self, side: int, literals: Word) -> set[int]:
        return {self.shape((side, i)) for i in self.pair.systems[side].registers_behind(list(literals), ever=False)}

    def _import(self, side: int, literals: Word) -> Word:
        """Signals of one side, over the literals of the classes that they read."""
        system = self.pair.systems[side]
        if all(literal <= TRUE or literal >> 1 in system.register_at for literal in literals):
            return tuple(
                literal if literal <= TRUE else self._held((side, system.register_at[literal >> 1])) ^ literal & 1
                for literal in literals
            )
        inputs = [self._held((side, i)) for i in range(len(system.next))]
        return tuple(self.logic.import_cone(system.logic, literals, inputs))

    def _held(self, register: Register) -> int:
        return self.literals.get(self.shape(register), FALSE) ^ self._phase(register)

    def _assumptions(self, registers: list[list[int]], known: dict[Register, Word]) -> tuple[int, ...]:
        """Numbers are in canonical form, and inputs that are held go on meeting their ranges and the assumption."""
        logic, correspondence = self.logic, self.pair.correspondence
        guesses = [
            logic.is_canonical(number, known[side, registers.start])
            for side, number, registers in self.words
            if (side, registers.start) in known
        ]
        for link in correspondence.inputs:
            for side, reading in enumerate(link.sides):
                own = reading.cast or reading.number
                if link.range and own == link.number is not None and len(reading.ports) == 1:
                    node = correspondence.machines[side].inputs[reading.ports[0]]
                    word = known.get((side, self.pair.systems[side].numbers[node][1].start))
                    guesses += within_range(logic, link, word) if word else ()
        guesses += self._equal_conditions(registers)
        if correspondence.assumption is not None:
            guesses += self._assumed_of_held_inputs(registers)
        guesses = [literal for literal in dict.fromkeys(guesses) if literal != TRUE]
        if not guesses:
            return ()
        given = code_bits([self.values[side][i] for side, i in self.witnesses], self.samples.lanes).T
        holds = simulate(logic, given, guesses).min(axis=1)
        return tuple(literal for literal, always in zip(guesses, holds, strict=True) if always)

    def _equal_conditions(self, registers: list[list[int]]) -> list[int]:
        """One side may need several clauses for a condition that the other states in one."""
        unions = [
            [self.logic.any_(held) for group in system.conditions if min(held := [literals[i] for i in group]) >= FALSE]
            for system, literals in zip(self.pair.systems, registers, strict=True)
        ]
        return [self.logic.xor(first, second) ^ 1 for first, second in product(*unions)]

    def _assumed_of_held_inputs(self, registers: list[list[int]]) -> list[int]:
        """The assumption, about the registers of either side that start as the input's bits."""
        setup, assumption, guesses = self.pair.setup, self.pair.correspondence.assumption, []
        assert assumption is not None
        for starts, literals in zip(self.pair.starts, registers, strict=True):
            held = {
                input_bit(setup, start): literal
                for start, literal in zip(starts, literals, strict=True)
                if literal != UNKNOWN
            }
            bits = [held.get(variable, FALSE) for variable in setup.variables]
            guesses += self.logic.import_cone(assumption.logic, [assumption.literal], bits)
        return guesses
