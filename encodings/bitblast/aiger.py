"""Sequential circuits as binary AIGER 1.9."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bitblast.circuit import Circuit


class Latch(NamedTuple):
    variable: int
    next: int
    reset: int
    """0 or 1."""


def to_aiger(
    circuit: Circuit,
    inputs: Sequence[int],
    latches: Sequence[Latch],
    bad: Sequence[int],
    names: Mapping[int, str] | None = None,
) -> bytes:
    """The file's bytes. The cones of the latches and bad states may hold no cell, and no variable left unlisted.

    `names` gives symbols to any of the inputs, latches and bad states, by literal.
    """
    state = [variable for variable, _, _ in latches]
    image = {0: 0} | {literal >> 1: 2 * index for index, literal in enumerate((*inputs, *state), 1)}
    if len(image) != 1 + len(inputs) + len(state) or not {*inputs, *state} <= set(circuit.variables):
        raise ValueError("inputs and latches must be distinct variables")

    def renamed(literal: int) -> int:
        return image[literal >> 1] ^ literal & 1

    gates = bytearray()
    for node in circuit.cone((*(following for _, following, _ in latches), *bad)):
        if node in image:
            continue
        if circuit.left[node] <= 0:
            raise ValueError(f"node {node} is no gate, input or latch")
        low, high = sorted((renamed(circuit.left[node]), renamed(circuit.right[node])))
        image[node] = 2 * len(image)
        gates += _varint(image[node] - high) + _varint(high - low)
    count = len(image) - 1
    header = [
        f"aig {count} {len(inputs)} {len(state)} 0 {count - len(inputs) - len(state)} {len(bad)}",
        *(f"{renamed(following)} {reset}" for _, following, reset in latches),
        *(str(renamed(literal)) for literal in bad),
    ]
    symbols = [
        f"{section}{index} {_one_line(names[literal])}"
        for section, literals in (("i", inputs), ("l", state), ("b", bad))
        for index, literal in enumerate(literals)
        if names and literal in names
    ]
    return _lines(header) + gates + _lines(symbols)


def _varint(number: int) -> bytearray:
    """Seven bits a byte, lowest first; the top bit says that more follow."""
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return encoded


def _one_line(symbol: str) -> str:
    """A symbol ends at the line's end, so unprintable characters are written as escapes."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in symbol)


def _lines(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
