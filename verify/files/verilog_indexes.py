"""Checks the bounds of array indexes in the source, since Yosys's front end drops their signs and merges dimensions."""

import re

from verify.errors import InputError
from verify.files.verilog_refusals import refuse_misread
from verify.files.verilog_selections import outline_of
from verify.files.verilog_tokens import Token, line_of, text_of, tokens_of
from verify.model.wording import printable

UNCHECKED_PART = "\\$global_clock"
"""A wire that stays in use only where a part-select is not constant and within its bounds.

Under `default_nettype none, Yosys refuses any other undeclared name even where it is not used.
"""
PART_REFUSAL = (
    "a part-select of a multidimensional array must be constant and in range; "
    "copy the row to a plain vector, and select from that"
)


def with_checked_indexes(text: str, source: str, is_recent: bool) -> str:
    """Each index that is out of range now selects just past the whole array. A constant index stays constant.

    `is_recent` says whether this is Yosys 0.69 or later, which keeps a selection within the member of a struct.
    """
    tokens = tokens_of(text)
    outline = outline_of(tokens)
    refuse_misread(tokens, outline, source, is_recent)
    for variable, shape, brackets, is_member, is_parameter in outline.selections:
        written = line_of(brackets).strip()
        place = printable(variable.strip() + written)
        if is_parameter and shape.packed > 1:
            cause = "Yosys loses the dimensions of a parameter; select from a wire that is declared with them"
            raise InputError(cause, source, place)
        if is_member and not is_recent:
            if not re.fullmatch(r"[][\d\s:+-]*", written):
                cause = "this Yosys lets an index run past a struct's member; copy the member to a variable of its own"
                raise InputError(f"{cause}, or use Yosys 0.69 or later", source, place)
            continue
        numbered = list(enumerate(brackets, 1))
        # Yosys selects the word and the bits within it separately, and gets a plain vector right.
        for group in numbered[: shape.unpacked], numbered[shape.unpacked :] if shape.packed > 1 else []:
            is_packed = bool(group) and group[0][0] > shape.unpacked
            _check(variable, group, sum(shape) if is_packed and not is_member else 0)
    return text_of(tokens)


def _check(variable: str, group: list[tuple[int, Token]], dimensions: int) -> None:
    """Rewrites the brackets of dimensions that Yosys merges into one offset."""
    # Yosys can lose the dimensions of a typedef and select a single bit. Asking for the last makes that an error.
    conditions = [f"$size({variable}, {dimensions}) > 0"] if dimensions else []
    for dimension, bracket in reversed(group):
        low, high = (f"$signed(${end}({variable}, {dimension}))" for end in ("low", "high"))
        first, colon, second = _split(bracket.inside[:-1])
        ends = [_exact(first)]
        if colon:
            ends.append(_exact(second) if colon == ":" else f"{ends[0]} {colon[0]} ({_exact(second)} - 1)")
        bounds = " && ".join(f"{end} >= {low} && {end} <= {high}" for end in ends)
        is_inside = f"({bounds}) === 1'b1"  # A constant with an x is outside.
        if is_outermost := bracket is group[0][1]:
            is_inside = " && ".join([is_inside, *conditions])
        if colon:
            # It may be partly inside, which no single offset can express.
            start, stop = (f"32'({is_inside} ? {end} : $signed({UNCHECKED_PART} ))" for end in ends)
            index = f"{start} {colon} {stop if colon == ':' else second}"
        elif is_outermost:
            index = f"32'({is_inside} ? {ends[0]} : {high} + 1)"
        else:
            index = f"32'({is_inside} ? {ends[0]} : {low})"
            conditions.append(is_inside)
        bracket.inside = [Token("", index), Token("\n" * text_of(bracket.inside).count("\n"), "]")]


def _exact(expression: str) -> str:
    """Its value as a signed number, whatever its own sign, and worked out at its own width."""
    return f"$signed({{({expression}) < 1'sb0, {expression}}})"


def _split(tokens: list[Token]) -> tuple[str, str, str]:
    """At the colon of a part-select, if there is one."""
    open_choices = 0
    for at, token in enumerate(tokens):
        open_choices += (token.text == "?") - (token.text in (":", "+:", "-:"))
        if open_choices < 0:
            return line_of(tokens[:at]), token.text, line_of(tokens[at + 1 :])
    return line_of(tokens), "", ""
