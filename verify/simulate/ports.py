"""Between the values of a pair and the ports of its machines."""

from collections.abc import Sequence

from bitblast.formats import Format, is_nan
from bitblast.operators import Kind, Operator, evaluate, same_number, width_of
from verify.model.correspondence import Correspondence, Link, Reading
from verify.model.domain import contains, meets_assumption
from verify.model.machine import Machine
from verify.model.network import Network
from verify.simulate.closeness import Coded, too_far


def machine_inputs(correspondence: Correspondence, codes: Sequence[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """What each side's input ports are given: codes for a network, bits for a program."""

    def side_inputs(side: int) -> tuple[int, ...]:
        machine = correspondence.machines[side]
        values: dict[int, int] = {}
        for link, code in zip(correspondence.inputs, codes, strict=True):
            reading = link.sides[side]
            if not reading.ports:
                continue
            if reading.number != link.number:
                code = evaluate(Operator(Kind.RECODE, (link.number,), reading.number), (code,))
            if reading.cast:
                code = evaluate(Operator(Kind.CONVERT, (link.number,), reading.cast), (code,))
            values.update(zip(reading.ports, _spread(machine, reading, code), strict=True))
        return tuple(values[port] for port in range(len(machine.inputs)))

    return side_inputs(0), side_inputs(1)


def checked_inputs(correspondence: Correspondence, codes: Sequence[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """`machine_inputs`, for codes that must be an input of the pair."""
    for link, code in zip(correspondence.inputs, codes, strict=True):
        if not contains(link, code):
            raise ValueError(f"the code {code:#b} is outside the domain of the input {link.name}")
    if not meets_assumption(correspondence, codes):
        raise ValueError("the input breaks the assumption")
    return machine_inputs(correspondence, codes)


def read(machine: Machine, reading: Reading, ports: Sequence[int]) -> int | None:
    """The code or bit that the machine's ports hold, or None if a node that should hold a bit does not."""
    if _is_one_node(reading):
        return ports[reading.ports[0]]
    code = 0
    for port in reading.ports:
        bit = _as_bit(machine.output_format, reading, ports[port]) if isinstance(machine, Network) else ports[port]
        if bit is None:
            return None
        code = code << 1 | bit
    return code


def agree(correspondence: Correspondence, link: Link, outputs: Sequence[Sequence[int]]) -> bool:
    """Whether the two sides' output ports hold the same value of this link."""
    first, second = map(read, correspondence.machines, link.sides, outputs, strict=True)
    first_number, second_number = (side.number for side in link.sides)
    if first is None or second is None:
        return False
    if first_number is None or second_number is None:
        return first == second
    return same_number(first_number, first, second_number, second)


def differing(correspondence: Correspondence, outputs: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """The output links on which the sides disagree, or break the tolerance."""
    if correspondence.tolerance:
        numbers = [
            list(filter(None, map(_number, correspondence.machines, link.sides, outputs, strict=True)))
            for link in correspondence.outputs
        ]
        unreadable = tuple(index for index, sides in enumerate(numbers) if len(sides) < 2)
        return unreadable or too_far(correspondence.tolerance, numbers)
    return tuple(i for i, link in enumerate(correspondence.outputs) if not agree(correspondence, link, outputs))


def _number(machine: Machine, reading: Reading, ports: Sequence[int]) -> Coded | None:
    number, code = reading.number, read(machine, reading, ports)
    return None if number is None or code is None or number.decode(code) is None else (number, code)


def _is_one_node(reading: Reading) -> bool:
    return len(reading.ports) < width_of(reading.number)


def _spread(machine: Machine, reading: Reading, code: int) -> list[int]:
    if _is_one_node(reading):
        return [code]
    bits = [code >> place & 1 for place in reversed(range(len(reading.ports)))]
    return [reading.bit_codes(machine.input_format)[bit] for bit in bits] if isinstance(machine, Network) else bits


def _as_bit(number: Format, reading: Reading, code: int) -> int | None:
    value = number.decode(code)
    if reading.logits:
        return int(value > 0) if value and not is_nan(value) else None
    return int(value == 1) if value in (0, 1) else None
