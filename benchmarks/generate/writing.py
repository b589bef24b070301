"""A program as BNL text."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from random import Random
from typing import NamedTuple

from benchmarks.generate.gates import Bits
from benchmarks.generate.programs import Program

_LONGEST_UNNAMED_FORMULA = 60


class _Formula(NamedTuple):
    text: str
    operator: str = ""
    """The outermost one, if it has two operands."""


def program_text(program: Program, description: str, scramble: Random | None = None) -> str:
    """With `scramble`, the names say nothing, and the statements come in any order."""
    numbers = count()
    if scramble:
        shuffled = iter(scramble.sample(range(len(program.gates.nodes)), len(program.gates.nodes)))
        names = {node: f"v{next(shuffled)}" for node in program.predicates}
    else:
        names = {node: predicate.name for node, predicate in program.predicates.items()}
    abbreviations, formulas = _formulas(
        program, names, lambda: f"v{next(shuffled)}" if scramble else f"t{next(numbers)}"
    )
    predicates = program.predicates.items()
    sections = {
        "Ports and output rounds.": list(_ports(program, names)),
        "Values in round 0.": [
            f"{names[node]}(0) := {each.start}" for node, each in predicates if each.start is not None
        ],
        "Each predicate's value in the next round.": [
            f"{names[node]} := {formulas[each.next].text}" for node, each in predicates
        ],
        "The gates of the arithmetic and the control. A `let` takes no round.": abbreviations,
    }
    lines = [
        f"# {line}" for note in (description, *(() if scramble else program.notes)) for line in textwrap.wrap(note, 118)
    ]
    if scramble:
        statements = [statement for section in sections.values() for statement in section]
        lines += scramble.sample(statements, len(statements))
    else:
        lines += (line for title, section in sections.items() if section for line in ("", f"# {title}", *section))
    return "\n".join(lines) + "\n"


def _ports(program: Program, names: dict[int, str]) -> Iterator[str]:
    def listed(bits: Bits) -> str:
        return " ".join(names[bit >> 1] for bit in bits)

    yield f"input {listed(program.inputs)}"
    yield f"print {listed(program.outputs)}"
    if program.flag is not None:
        yield f"attention when {listed([program.flag])}"
    else:
        yield f"attention {'rounds' if program.network.depth else 'every'} {program.pace}"


def _formulas(
    program: Program, names: dict[int, str], new_name: Callable[[], str]
) -> tuple[list[str], dict[int, _Formula]]:
    """The `let` statements, and each signal's formula. A gate is named if it is shared or its formula is long."""
    formulas = {0: _Formula("0"), 1: _Formula("1")}

    def give_name(signal: int, name: str) -> None:
        formulas[signal], formulas[signal ^ 1] = _Formula(name), _Formula(f"!{name}")

    def joined(a: int, operator: str, b: int) -> _Formula:
        operands = (formulas[a], formulas[b])
        texts = (text if inner in ("", operator) else f"({text})" for text, inner in operands)
        return _Formula(f" {operator} ".join(texts), operator)

    for node, predicate in program.predicates.items():
        give_name(predicate.value, names[node])
    roots = [predicate.next for predicate in program.predicates.values()]
    used = program.gates.behind(roots)
    readers = Counter(signal >> 1 for signal in (*roots, *(each for _, gate in used for each in (gate.a, gate.b))))
    abbreviations = []
    for node, (operator, a, b) in used:
        formulas[2 * node] = joined(a, operator, b)
        formulas[2 * node + 1] = joined(a ^ 1, "|", b ^ 1) if operator == "&" else joined(a ^ 1, "^", b)
        shorter = min(2 * node, 2 * node + 1, key=lambda signal: len(formulas[signal].text))
        if not program.is_strict and (readers[node] > 1 or len(formulas[shorter].text) > _LONGEST_UNNAMED_FORMULA):
            name = new_name()
            abbreviations.append(f"let {name} := {formulas[shorter].text}")
            give_name(shorter, name)
    return abbreviations, formulas
