"""Boolean formulas for people to read. They are only a few levels deep, and negation stands only before variables."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from verify.learning.arrays import Flags

Connective = Literal["&", "|", "^"]


class Atom(NamedTuple):
    variable: int
    positive: bool = True


class Junction(NamedTuple):
    connective: Connective
    operands: tuple[Formula, ...]


Formula = Atom | Junction
TRUE, FALSE = Junction("&", ()), Junction("|", ())


def join(connective: Connective, operands: Iterable[Formula]) -> Formula:
    """Flattened, and in the order of the variables."""
    flat: list[Formula] = []
    for operand in operands:
        flat += operand.operands if isinstance(operand, Junction) and operand.connective == connective else [operand]
    flat.sort(key=lambda each: [(atom.variable, not atom.positive) for atom in atoms(each)])
    return flat[0] if len(flat) == 1 else Junction(connective, tuple(flat))


def negated(formula: Formula) -> Formula:
    match formula:
        case Atom(variable, positive):
            return Atom(variable, not positive)
        case Junction("^", (first, *rest)):
            return join("^", [negated(first), *rest])
    return join("|" if formula.connective == "&" else "&", map(negated, formula.operands))


def substituted(formula: Formula, values: Mapping[int, Formula]) -> Formula:
    if isinstance(formula, Junction):
        return join(formula.connective, (substituted(operand, values) for operand in formula.operands))
    if formula.variable not in values:
        return formula
    return values[formula.variable] if formula.positive else negated(values[formula.variable])


def atoms(formula: Formula) -> list[Atom]:
    return [formula] if isinstance(formula, Atom) else [atom for each in formula.operands for atom in atoms(each)]


def variables(formula: Formula) -> set[int]:
    return {atom.variable for atom in atoms(formula)}


def evaluate(formula: Formula, values: Flags) -> Flags:
    """On each row of values, which have a column for each variable."""
    if isinstance(formula, Atom):
        column: Flags = values[:, formula.variable] == formula.positive
        return column
    operation = {"&": np.logical_and, "|": np.logical_or, "^": np.logical_xor}[formula.connective]
    start: Flags = np.full(len(values), formula.connective == "&")
    return reduce(operation, (evaluate(operand, values) for operand in formula.operands), start)


def formula_text(formula: Formula, name: Callable[[int], str], *, nested: bool = False) -> str:
    """In the syntax of programs, with parentheses wherever two connectives meet."""
    if isinstance(formula, Atom):
        return "!" * (not formula.positive) + name(formula.variable)
    if not formula.operands:
        return str(int(formula == TRUE))
    text = f" {formula.connective} ".join(formula_text(operand, name, nested=True) for operand in formula.operands)
    return f"({text})" if nested else text
