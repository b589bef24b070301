"""Changing one gate in the text of a program."""

import re
from random import Random
from typing import NamedTuple

_RULE = re.compile(r"^(?:let )?[\w.\[\]]+ := ([^#\n]*)", re.MULTILINE)
_SITE = re.compile(r"[&|^]|!?[\w.\[\]]+")
_OPERATORS = "&|^"


class Mutant(NamedTuple):
    text: str
    change: str


class Mutator:
    """For programs written in ASCII with `:=`, as all the cases are."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._sites = [site.span() for rule in _RULE.finditer(text) for site in _SITE.finditer(text, *rule.span(1))]

    def mutant(self, random: Random) -> Mutant:
        """One operator becomes another, or one operand is negated."""
        text, (start, end) = self._text, random.choice(self._sites)
        old = text[start:end]
        if old in _OPERATORS:
            new = random.choice(_OPERATORS.replace(old, ""))
        else:
            new = old[1:] if old.startswith("!") else f"!{old}"
        line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
        return Mutant(text[:start] + new + text[end:], f"line {line}, column {column}: {old} becomes {new}")
