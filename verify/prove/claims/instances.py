"""Reuse the proof of an operator for a copy whose operands are inverted, swapped, repeated or partly constant."""

from collections.abc import Iterable
from itertools import islice

from bitblast.aig import TRUE, Word
from bitblast.circuit import Circuit
from bitblast.operators import Kind, Operator
from verify.prove.claims.obligation import ByInstance, Claim, Obligation

_MOST_TRIES = 12


def find_instance(special: Obligation, claims: Iterable[Claim]) -> ByInstance | None:
    """Only the first few claims about the same operator are tried."""
    if (mine := _operation(special.circuit)) is None:
        return None
    alike = (each for each in claims if (theirs := _operation(each.obligation.circuit)) and theirs[0] == mine[0])
    return next(filter(None, (as_instance(special, each) for each in islice(alike, _MOST_TRIES))), None)


def as_instance(special: Obligation, general: Claim) -> ByInstance | None:
    mine, theirs = _operation(special.circuit), _operation(general.obligation.circuit)
    if mine is None or theirs is None or mine[0] != theirs[0]:
        return None
    for operands in (mine[1], mine[1][::-1]):
        pairs = [pair for words in zip(theirs[1], operands, strict=True) for pair in zip(*words, strict=False)]
        if any(their_bit <= TRUE and their_bit != bit for their_bit, bit in pairs):
            continue
        given = {their_bit & ~1: bit ^ their_bit & 1 for their_bit, bit in pairs}
        inputs = tuple(given.get(variable, TRUE) for variable in general.obligation.circuit.variables)
        if follows(special, general.obligation, inputs):
            return ByInstance(general, inputs)
    return None


def follows(special: Obligation, general: Obligation, inputs: tuple[int, ...]) -> bool:
    """The rule itself. Equal literals are equal functions, so comparing them after hashing is enough."""
    circuit = Circuit()
    variables = circuit.word(len(special.circuit.variables))
    given = circuit.import_cone(special.circuit, inputs, variables)
    known = {TRUE, *circuit.import_cone(special.circuit, special.assumptions, variables)}
    if not known.issuperset(circuit.import_cone(general.circuit, general.assumptions, given)):
        return False
    known.update(circuit.import_cone(general.circuit, general.goals, given))
    return known.issuperset(circuit.import_cone(special.circuit, special.goals, variables))


def _operation(circuit: Circuit) -> tuple[Operator, list[Word]] | None:
    """The one operator of a lemma, with its operands as they are before any NaN is made canonical."""
    cells = [cell for cell in circuit.cells if cell.operator.result and cell.operator.kind is not Kind.NORMALISE]
    if len(cells) != 1:
        return None
    raw = {cell.result: cell.operands[0] for cell in circuit.cells if cell.operator.kind is Kind.NORMALISE}
    return cells[0].operator, [raw.get(word, word) for word in cells[0].operands]
