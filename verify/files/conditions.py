"""The text of an option as one BNL statement, in which a comparison such as `x <= 0.5` may stand for a name."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from verify.errors import InputError
from verify.files.tokens import END, Listing, Statement, is_plain_name
from verify.model.wording import quoted

_OPERAND = r"""(?:"(?:[^"\\]|\\.)*+"|[-+−]?(?:\.?\d[\d.]*+(?:[eE][-+]?\d++|\ *+/\ *+\d++)?+|∞)|[-+−]?\w[\w.\[\]]*+)"""
_RELATION = r"<=|>=|==|!=|<(?!->)|[>=≤≥≠]"
_CHAIN = re.compile(rf"{_OPERAND}(?:\s*+(?:{_RELATION})\s*+{_OPERAND})*+")
_PART = re.compile(f"{_OPERAND}|{_RELATION}")
_USUAL_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}


class Comparison(NamedTuple):
    left: str
    """A name or a numeral, as it was written."""
    relation: str
    """One of <, <=, =, !=, >= and >."""
    right: str


class Condition:
    """Each run of comparisons, such as `0 < x <= y`, has been put in quotes, which makes it a name."""

    def __init__(self, text: str) -> None:
        self.comparisons: dict[str, list[Comparison]] = {}
        self.text = _CHAIN.sub(self._as_name, text.replace("\n", " "))
        self.listing = Listing(self.text, "")
        self.statement = next(self.listing.statements(), Statement(1, (END,)))
        if self.statement.tokens == (END,):
            raise InputError("it is empty")
        self.names = list(
            dict.fromkeys(
                self.listing.name(self.statement, position)
                for position, token in enumerate(self.statement.tokens)
                if is_plain_name(token) or token.startswith('"')
            )
        )

    def _as_name(self, chain: re.Match[str]) -> str:
        parts = _PART.findall(chain[0])
        if len(parts) == 1:
            return chain[0]
        operands = parts[::2]
        relations = [_USUAL_SIGNS.get(sign, sign) for sign in parts[1::2]]
        self.comparisons[chain[0]] = list(map(Comparison, operands, relations, operands[1:], strict=False))
        return json.dumps(chain[0], ensure_ascii=False)


def operand_name(operand: str) -> str | None:
    """None for a numeral. Words such as `inf` are left for the caller to decide."""
    if operand[0] == '"':
        return Listing(operand, "").name(Statement(1, (operand,)), 0)
    return operand if operand[0].isalpha() or operand[0] == "_" else None


@contextmanager
def blaming(option: str, text: str, source: str | None = None) -> Iterator[None]:
    """Errors inside name the option and its text, in place of a line and column."""
    try:
        yield
    except InputError as error:
        cause = error.cause.removeprefix(f"{option}: ")
        raise InputError(f"{option} {quoted(text)}: {cause}", source) from None
