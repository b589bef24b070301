"""Random simulation of an obligation, which refutes most false ones at once."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bitblast.aig import TRUE, Word, code_of
from bitblast.circuit import Circuit, is_switched
from bitblast.compiled import Evaluator, to_bits, to_planes
from bitblast.formats import Format
from bitblast.operators import Kind
from verify.prove.claims.extremes import plant_extremes
from verify.prove.claims.needles import needles_in, plant
from verify.prove.claims.obligation import Assignment, Obligation
from verify.prove.patterns import Bits, Patterns

_LANES_A_NEEDLE = 16
_MOST_KEPT_BITS = 1 << 21
_VALUES_BUDGET = 1 << 25
"""The bytes that one simulation may hold, unless 256 lanes already take more."""


def variable_words(circuit: Circuit) -> dict[Word, Format]:
    """The numbers among the variables: the operands of cells that have only variables and constants for bits."""
    words: dict[Word, Format] = {}
    for cell in circuit.cells:
        for number, word in zip(cell.operator.operands, cell.operands, strict=True):
            if number is not None and not any(circuit.left[bit >> 1] for bit in word) and not is_switched(word):
                words.setdefault(word, number)
    return words


def random_assignments(circuit: Circuit, assumptions: Sequence[int], lanes: int, seed: int) -> Bits:
    """Values for the variables. Most lanes meet the assumptions, if those only say which numbers a word holds."""
    row_of = {literal >> 1: row for row, literal in enumerate(circuit.variables)}
    words, ranges = list(variable_words(circuit).items())[::-1], assumed_ranges(circuit, assumptions)
    draw = _draw_once if len(row_of) * lanes <= _MOST_KEPT_BITS else _draw
    plain, numbers = draw(len(row_of), tuple((number, ranges.get(word)) for word, number in words), lanes, seed)
    bits = plain.copy()
    for (word, _), drawn in zip(words, numbers, strict=True):
        for literal, values in zip(word, drawn, strict=True):
            if literal > TRUE:
                bits[row_of[literal >> 1]] = values ^ literal & 1
    for literal in assumptions:
        if literal >> 1 in row_of:
            bits[row_of[literal >> 1]] = literal & 1 ^ 1
    return bits


def _draw(
    count: int, numbers: tuple[tuple[Format, range | None], ...], lanes: int, seed: int
) -> tuple[Bits, list[Bits]]:
    patterns = Patterns(lanes, seed)
    return patterns.bits(count), [patterns.number(*each) for each in numbers]


_draw_once = lru_cache(maxsize=16)(_draw)
"""Lemmas of one shape come by the thousand, and drawing costs more than simulating."""


def assumed_ranges(circuit: Circuit, assumptions: Sequence[int]) -> dict[Word, range]:
    """The ranks that comparisons with constants leave to some words."""
    ranges: dict[Word, range] = {}
    for literal in assumptions:
        if circuit.left[literal >> 1] >= 0:
            continue
        operator, operands, _ = circuit.cells[~circuit.left[literal >> 1]]
        if operator.kind is Kind.AT_LEAST and (number := operator.operands[0]) and min(map(max, operands)) <= TRUE:
            limit, word = sorted(operands, key=max)
            known, rank = ranges.get(word, number.ranks), number.rank(code_of(limit))
            ranges[word] = range(rank, known.stop) if word is operands[0] else range(known.start, rank + 1)
    return ranges


def simulate(circuit: Circuit, assignments: Bits, literals: Sequence[int]) -> Bits:
    lanes = assignments.shape[1]
    padded = np.pad(assignments, ((0, 0), (0, -lanes % 256)))
    evaluator = Evaluator(circuit, padded.shape[1] // 64)
    evaluator.values[np.array(circuit.variables, int) >> 1] = to_planes(padded)
    evaluator.run()
    return to_bits(evaluator.read(literals))[:, :lanes]


def affordable_lanes(circuit: Circuit, wanted: int) -> int:
    return 256 * max(1, min(wanted // 256, _VALUES_BUDGET // (32 * len(circuit))))


def counterexamples(obligation: Obligation, lanes: int, seed: int = 0, *, needles: bool = False) -> Bits:
    """Those of some random assignments that refute the obligation. `needles` adds some that chance never gives."""
    circuit, assumptions = obligation.circuit, obligation.assumptions
    assignments = random_assignments(circuit, assumptions, affordable_lanes(circuit, lanes), seed)
    if needles:
        most = assignments.shape[1] // (4 * _LANES_A_NEEDLE)
        plant(circuit, assignments, needles_in(circuit, most), _LANES_A_NEEDLE)
        plant_extremes(circuit, assignments, assumed_ranges(circuit, assumptions))
    values = simulate(circuit, assignments, [*assumptions, *obligation.goals])
    return assignments[:, values[: len(assumptions)].all(axis=0) & ~values[len(assumptions) :].all(axis=0)]


def refutes(obligation: Obligation, assignment: Assignment) -> bool:
    count = len(obligation.assumptions)
    lane = np.array(assignment, np.uint8)[:, None]
    values = simulate(obligation.circuit, lane, [*obligation.assumptions, *obligation.goals])
    return bool(values[:count].all() and not values[count:].all())
