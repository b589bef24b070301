"""The words of a program: its text cut into statements and tokens."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from bitblast.aig import FALSE, TRUE
from verify.errors import InputError
from verify.files.names import name_fault
from verify.model.wording import quoted


def _any_case(word: str) -> list[str]:
    return ["".join(letters) for letters in product(*zip(word, word.upper(), strict=True))]


NOT = frozenset(["!", "~", "¬", *_any_case("not")])
AND = frozenset(["&", "&&", "∧", *_any_case("and")])
XOR = frozenset(["^", "⊕", *_any_case("xor")])
OR = frozenset(["|", "||", "∨", *_any_case("or")])
IMPLIES = frozenset(["->", "→"])
IFF = frozenset(["<->", "↔"])
OPERATORS = NOT | AND | XOR | OR | IMPLIES | IFF
ASSIGN = frozenset([":=", ":-", "="])
CONSTANTS = dict.fromkeys(["0", "⊥", *_any_case("false")], FALSE) | dict.fromkeys(["1", "⊤", *_any_case("true")], TRUE)
STATEMENT_KEYWORDS = ("input", "print", "attention", "let")
END = ""
"""The last token of every statement."""

_NAME = re.compile(r"[^\W\d][\w.\[\]]*(?<!\.)")
_TOKEN = re.compile(
    rf"""\ ?+(                             # Taking the usual space here is faster than failing on it.
        [()!] | &&?+ | \|\|?+
      | [a-zA-Z_][a-zA-Z0-9_]*+(?![\w.\[\]])  # Most names, with no Unicode look-ups.
      | {_NAME.pattern}
      | :[=-] | <?-> | \d\w*+
      | "(?:[^"\\]++|\\.)*+"?
      | \#.*
      | \S
    )""",
    re.VERBOSE,
)
_CLOSERS = frozenset(",.;")
KEYWORDS = frozenset(
    filter(
        _NAME.fullmatch,
        [*STATEMENT_KEYWORDS, "rounds", "every", "from", "when", "if", *NOT, *AND, *XOR, *OR, *CONSTANTS],
    )
)


def is_plain_name(word: str) -> bool:
    """Whether the word is a name that needs no quotes."""
    return word not in KEYWORDS and ((word.isascii() and word.isidentifier()) or _NAME.fullmatch(word) is not None)


def spelling(name: str) -> str:
    """The usual token for a name."""
    return name if is_plain_name(name) else json.dumps(name, ensure_ascii=False)


class Statement(NamedTuple):
    line: int
    """Its first line, from 1."""
    tokens: Sequence[str]


class Listing:
    """A program's text. Tokens are bare strings, for speed; an error finds its column by scanning again."""

    def __init__(self, text: str, source: str) -> None:
        self.lines, self.source = text.split("\n"), source

    def statements(self) -> Iterator[Statement]:
        """One a line, except that a statement goes on while a parenthesis is open."""
        scan = _TOKEN.findall
        unfinished: list[str] = []
        first_line = depth = 0
        for number, line in enumerate(self.lines, 1):
            tokens = scan(line)
            if tokens and tokens[-1][0] == "#":
                tokens.pop()
            if not tokens:
                continue
            if depth:
                if not ASSIGN.isdisjoint(tokens):
                    break
                unfinished += tokens
            else:
                first_line, unfinished = number, tokens
            depth = max(depth + tokens.count("(") - tokens.count(")"), 0)
            if not depth:
                if unfinished[-1] in _CLOSERS:
                    unfinished.pop()
                unfinished.append(END)
                yield Statement(first_line, tuple(unfinished))
        if depth:
            raise self._unclosed(Statement(first_line, unfinished))

    def name(self, statement: Statement, position: int, expected: str = "a name") -> str:
        """The name that the token at this position stands for."""
        token = statement.tokens[position]
        if is_plain_name(token):
            return token
        if not token.startswith('"'):
            raise self.unexpected(statement, position, expected)
        try:
            name: str = json.loads(token, strict=False)
        except json.JSONDecodeError as error:
            unclosed = error.msg.startswith("Unterminated")
            cause = "this quote is never closed" if unclosed else "a quoted name takes only JSON's escapes"
            raise self.error(statement, position, cause) from None
        if fault := name_fault(name):
            raise self.error(statement, position, fault)
        return name

    def unexpected(self, statement: Statement, position: int, expected: str) -> InputError:
        token = statement.tokens[position]
        if token == END:
            found = "the end of the line"
        elif token in KEYWORDS and "name" in expected:
            found = f"the keyword {quoted(token)}, which as a name goes in double quotes"
        else:
            found = quoted(token)
        return self.error(statement, position, f"expected {expected}, found {found}")

    def error(self, statement: Statement, position: int, cause: str) -> InputError:
        spans = (
            (number, *match.span(1))
            for number, line in enumerate(islice(self.lines, statement.line - 1, None), statement.line)
            for match in _TOKEN.finditer(line)
            if not match[1].startswith("#")
        )
        past_last = position > 0 and statement.tokens[position] == END
        line, start, end = next(islice(spans, position - past_last, None))
        return InputError(cause, self.source, f"line {line}, column {(end if past_last else start) + 1}")

    def _unclosed(self, statement: Statement) -> InputError:
        opened = []
        for position, token in enumerate(statement.tokens):
            if token == "(":
                opened.append(position)
            elif token == ")" and opened:
                opened.pop()
        return self.error(statement, opened[-1], "this parenthesis is never closed")
