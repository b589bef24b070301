"""Refuses Verilog that Yosys accepts and gives another meaning."""

import re
from collections.abc import Iterator
from itertools import pairwise

from verify.errors import InputError
from verify.files.verilog_selections import Declaration, Outline, Routine
from verify.files.verilog_tokens import Token, line_of
from verify.model.wording import printable

_STEPS = {"++", "--"}
_ASSIGNMENTS = {"=", "<<=", ">>=", "<<<=", ">>>=", *_STEPS}
_SIGNED = {"signed", "byte", "shortint", "int", "integer", "longint"}
_ADVICE = "do that in a statement of its own"


def refuse_misread(tokens: list[Token], outline: Outline, source: str, is_recent: bool) -> None:
    for place, cause in _faults(tokens, outline, is_recent):
        raise InputError(cause, source, printable(place.strip()))


def _faults(tokens: list[Token], outline: Outline, is_recent: bool) -> Iterator[tuple[str, str]]:
    """Each has a place and a cause."""
    yield from _misread_declarations(outline.declarations, is_recent)
    writers = _writers(outline.routines)
    for variable, shape, brackets, *_ in outline.selections:
        # The check of its bounds repeats an array's index.
        is_array = shape.unpacked or shape.packed > 1
        if is_array and any(_assigns(*each, writers) for each in pairwise(_all(brackets))):
            yield variable.strip() + line_of(brackets).strip(), f"an index assigns to a variable; {_ADVICE}"
    for place in _conditional_effects(tokens, writers, False):
        yield place, f"an operand of ?:, && or || assigns to a variable, even where Yosys should skip it; {_ADVICE}"


def _misread_declarations(declarations: list[Declaration], is_recent: bool) -> Iterator[tuple[str, str]]:
    types, structs, unusual = set[str](), {"struct", "union"}, set(_SIGNED)
    for name, type_, brackets, kind, in_interface in declarations:
        words, ranges = {token.name for token in type_}, [token for token in type_ if token.text == "["]
        if words & structs and (ranges or brackets):
            yield name, "Yosys misreads an array of structs; use an array of vectors, and copy a word to a struct"
        if words & types and ranges and not is_recent:
            yield name, "this Yosys misreads a packed array of a named type; use Yosys 0.69 or later"
        is_plain = not (words & unusual or brackets or len(ranges) + bool(words & types) > 1)
        is_plain &= all(re.search(r": ?0 ?] $", line_of(each.inside)) for each in ranges)
        if in_interface and not kind and not is_plain:
            yield name, "Yosys takes a signal of an interface for an unsigned vector [N:0]; declare it as one"
        if kind == "typedef":
            types.add(name)
            structs.update([name] * bool(words & structs))
            unusual.update([name] * (not is_plain))


def _writers(routines: list[Routine]) -> set[str]:
    """The functions and tasks that may assign to something outside themselves."""
    writers = {
        name
        for name, body, _, outer in routines
        if (outer - {name}).intersection(_targets(body, True))
        or any(token.text in ("output", "inout", "ref") for token in _all(body))
    }
    while callers := {routine.name for routine in routines if routine.outer & writers} - writers:
        writers |= callers
    return writers


def _targets(tokens: list[Token], are_statements: bool) -> Iterator[str]:
    """The names that are assigned to, and perhaps more."""
    last, may_assign = list[str](), are_statements
    for at, token in enumerate(tokens):
        previous = tokens[at - 1].text if at else ""
        yield from _targets(token.inside, False)
        if token.text == "{":
            last = [each.name for each in token.inside]
        elif token.name and previous != ".":
            last = [token.name]
        # After the first assignment of a statement, <= compares.
        if token.text in _ASSIGNMENTS or previous in _STEPS or (token.text == "<=" and may_assign):
            yield from last
        if token.text in (";", "=", "<=", "return"):
            may_assign = are_statements and token.text == ";"


def _conditional_effects(tokens: list[Token], writers: set[str], is_conditional: bool) -> Iterator[str]:
    """The side effects in operands that a simulator may skip. `is_conditional` says that the tokens are in one."""
    may_skip, open_choices = is_conditional, 0
    for at, token in enumerate(tokens):
        if token.text in ("?", "&&", "||"):
            may_skip, open_choices = True, open_choices + (token.text == "?")
        elif token.text == ":" and open_choices:
            open_choices -= 1
        elif token.text in (";", ":", ","):
            may_skip, open_choices = is_conditional, 0
        elif may_skip and at + 1 < len(tokens) and _assigns(token, tokens[at + 1], writers):
            yield line_of(tokens[max(at - 2, 0) : at + 2])
        yield from _conditional_effects(token.inside, writers, may_skip)


def _assigns(token: Token, following: Token, writers: set[str]) -> bool:
    return token.text in _ASSIGNMENTS or (token.name in writers and following.text == "(")


def _all(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _all(token.inside)
