"""Two transition systems with shared inputs and a test of whether their outputs agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from bitblast.aig import FALSE, TRUE, Word, code_of, constant_word
from bitblast.circuit import Circuit
from bitblast.formats import Format, Radix
from bitblast.gates import build
from bitblast.operators import Kind, Operator, width_of
from verify.errors import InputError
from verify.model.correspondence import Correspondence, Link, Reading
from verify.model.netlist import Netlist
from verify.model.tolerance import Tolerance
from verify.system import closeness
from verify.system.bounds import between
from verify.system.lowering import to_system
from verify.system.transition import Port, System

SIDES = (0, 1)


@dataclass(frozen=True, eq=False)
class Pair:
    correspondence: Correspondence
    systems: tuple[System, ...]
    setup: Circuit
    """Round 0. Its variables are the bits of `parameters`, in order."""
    parameters: tuple[Port, ...]
    """One for each input link."""
    constraints: tuple[int, ...]
    """Literals of `setup` that are all true exactly for the inputs that the claim is about."""
    starts: tuple[tuple[int, ...], ...]
    """Each side's registers in round 0, as literals of `setup`."""
    comparison: Circuit
    """Its variables are the bits of the first side's outputs, then the second's."""
    agreements: tuple[int, ...]
    """Literals of `comparison` that are all true exactly when the outputs agree, or meet the tolerance."""

    @property
    def in_lockstep(self) -> bool:
        return self.correspondence.latency is not None

    @property
    def is_driven(self) -> bool:
        """Whether inputs arrive in every cycle. Then only the product describes the claim, not the two `systems`."""
        return self.in_lockstep or self.correspondence.protocol is not None

    @property
    def streamed(self) -> list[int]:
        """The variables of `setup` that stand for ports in lockstep."""
        return [bit for link in self.correspondence.streams for bit in self.parameters[link].word]

    @property
    def is_restricted(self) -> bool:
        """Whether the constraints say more than which values each input has, so that there may be no input at all."""
        circuits = (each for each in self.correspondence.machines if isinstance(each, Netlist))
        return self.correspondence.assumption is not None or any(each.constraints for each in circuits)

    def codes(self, bits: Sequence[int]) -> tuple[int, ...]:
        """The input whose parameters have these bits."""
        remaining = iter(bits)
        return tuple(code_of(islice(remaining, len(port.word))) for port in self.parameters)


def make_pair(correspondence: Correspondence) -> Pair:
    in_lockstep = correspondence.latency is not None
    systems = tuple(to_system(machine, in_lockstep=in_lockstep) for machine in correspondence.machines)
    setup = Circuit()
    parameters = tuple(Port(link.number, setup.word(width_of(link.number))) for link in correspondence.inputs)
    constraints: list[int] = []
    given: tuple[dict[int, Word], ...] = ({}, {})
    for link, (number, word) in zip(correspondence.inputs, parameters, strict=True):
        constraints += within_range(setup, link, word)
        if number is not None:
            constraints.append(setup.is_canonical(number, word))
        for reading, system, ports in zip(link.sides, systems, given, strict=True):
            if not reading.ports:
                continue
            held = word
            if number is not None and reading.number != number:
                held = setup.apply(Operator(Kind.RECODE, (number,), reading.number), word)
                constraints += setup.apply(Operator(Kind.SAME, (number, reading.number), None), word, held)
            if reading.cast:
                held = setup.apply(Operator(Kind.CONVERT, (number,), reading.cast), word)
            ports.update(_spread(setup, reading, system.inputs, held))
    starts = tuple(
        tuple(setup.import_cone(system.setup, system.start, [bit for _, word in sorted(ports.items()) for bit in word]))
        for system, ports in zip(systems, given, strict=True)
    )
    if assumption := correspondence.assumption:
        constraints += setup.import_cone(assumption.logic, [assumption.literal], setup.variables)
    for machine, system, start in zip(correspondence.machines, systems, starts, strict=True):
        if isinstance(machine, Netlist) and not in_lockstep:
            constraints += _held_constraints(setup, machine, system, start)

    comparison = Circuit()
    shown = [[Port(number, comparison.word(len(word))) for number, word in system.outputs] for system in systems]
    if tolerance := correspondence.tolerance:
        agreements = _loose_agreements(comparison, tolerance, correspondence.outputs, shown)
    else:
        agreements = tuple(_agreement(comparison, link, shown) for link in correspondence.outputs)
    return Pair(correspondence, systems, setup, parameters, tuple(constraints), starts, comparison, agreements)


def _held_constraints(setup: Circuit, netlist: Netlist, system: System, start: Sequence[int]) -> list[int]:
    """With its inputs held, a constraint that reads no latch is the same in every round."""
    if max(system.registers_behind(list(netlist.constraints), ever=False), default=-1) >= netlist.port_count:
        cause = "a constraint reads a latch, which is honoured only between two circuits in lockstep"
        raise InputError(cause, netlist.source)
    return setup.import_cone(system.logic, netlist.constraints, start)


def within_range(circuit: Circuit, link: Link, word: Word) -> list[int]:
    """Literals that are all true when the word, in the link's format, lies in the link's range."""
    if link.range is None:
        return []
    (low, high), number = link.range, link.number
    if number is None:
        return [word[0] ^ value for value in (0, 1) if not low <= value <= high]
    return between(circuit, number, word, low, high)


def _is_whole(reading: Reading) -> bool:
    """Whether one node holds the number. Every format has more than one bit."""
    return reading.number is not None and len(reading.ports) == 1


def _spread(circuit: Circuit, reading: Reading, ports: Sequence[Port], word: Word) -> dict[int, Word]:
    """What each port of the reading is given."""
    if _is_whole(reading):
        return {reading.ports[0]: word}
    given: dict[int, Word] = {}
    for position, bit in zip(reading.ports, reversed(word), strict=True):
        number = ports[position].number
        if number is None:
            given[position] = (bit,)
        else:
            zero, one = (constant_word(code, number.width) for code in reading.bit_codes(number))
            given[position] = tuple(circuit.mux(bit, a, b) for a, b in zip(one, zero, strict=True))
    return given


def _read(circuit: Circuit, link: Link, shown: Sequence[Sequence[Port]]) -> tuple[list[Word], list[int]]:
    """Each side's word, and literals that are all true when the nodes that should hold bits do."""
    words, conditions = list[Word](), list[int]()
    for reading, ports in zip(link.sides, shown, strict=True):
        if _is_whole(reading):
            words.append(ports[reading.ports[0]].word)
            continue
        bits = [_as_bit(circuit, reading, ports[position]) for position in reversed(reading.ports)]
        words.append(tuple(bit for bit, _ in bits))
        conditions += (is_bit for _, is_bit in bits)
    return words, conditions


def _loose_agreements(
    circuit: Circuit, tolerance: Tolerance, links: Sequence[Link], shown: Sequence[Sequence[Port]]
) -> tuple[int, ...]:
    outputs, are_numbers = list[list[closeness.Number]](), list[int]()
    for link in links:
        words, conditions = _read(circuit, link, shown)
        outputs.append([])
        for reading, word in zip(link.sides, words, strict=True):
            number, operand = reading.number, word
            assert number is not None
            if isinstance(number, Radix) and not _is_whole(reading):
                # Bits may be any form of a number, or none. The cell takes only the canonical form; its gates take all.
                operand = build(circuit, Operator.of(Kind.RECODE, number), [word])
                conditions += circuit.apply(Operator.of(Kind.SAME, number), word, operand)
            outputs[-1].append(closeness.Number(number, operand))
        are_numbers.append(circuit.all_(conditions))
    return tuple(map(circuit.and_, are_numbers, closeness.agreements(circuit, tolerance, outputs), strict=True))


def _agreement(circuit: Circuit, link: Link, shown: Sequence[Sequence[Port]]) -> int:
    words, conditions = _read(circuit, link, shown)
    formats = tuple(reading.number for reading in link.sides)
    same = circuit.equal(*words) if None in formats else circuit.apply(Operator(Kind.SAME, formats, None), *words)[0]
    return circuit.all_([same, *conditions])


def _as_bit(circuit: Circuit, reading: Reading, port: Port) -> tuple[int, int]:
    """The port's bit, and whether it holds one."""
    number, word = port
    if number is None:
        return word[0], TRUE
    if reading.logits:
        at_least = Operator.of(Kind.AT_LEAST, number)
        above, below = (constant_word(number.at_rank(rank), number.width) for rank in (1, -1))
        (positive,), (negative,) = circuit.apply(at_least, word, above), circuit.apply(at_least, below, word)
        return positive, circuit.or_(positive, negative if -1 in number.ranks else FALSE)
    same = Operator.of(Kind.SAME, number)
    one, zero, minus_zero = (
        circuit.apply(same, word, _numeral(number, value))[0] for value in (Fraction(1), Fraction(0), -0.0)
    )
    if number.overflows(Fraction(1)):
        return FALSE, zero
    return one, circuit.any_((one, zero, minus_zero))


def _numeral(number: Format, value: Fraction | float) -> Word:
    return constant_word(number.round(value), number.width)
