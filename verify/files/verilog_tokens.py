"""Preprocessed Verilog as tokens, nested by their brackets."""

import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""((?: \s | `file_\w+[^\n]*
           | /\*\s*(?:synopsys|synthesis)\s*translate_off\s*\*/ .*? translate_on\s*\*/
           | /\*.*?\*/ | //[^\n]* )*+)
        ( "(?:\\.|[^"\\])*" | \\\S+ | '[sS]?[bodhBODH]\s*[\w?]+ | [\w$]+ | :: | [-+]:
        | \+\+ | -- | && | \|\| | [=!]==? | [<>]+= | . | \Z )""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass
class Token:
    before: str
    """Space, comments and marks of files. Yosys reads pragmas and places from them."""
    text: str
    inside: list[Token] = field(default_factory=list)
    """What follows an opening bracket, up to and including the closing one."""

    @property
    def name(self) -> str:
        """The identifier or keyword, or nothing for any other token."""
        return self.text.removeprefix("\\") if re.match(r"[A-Za-z_\\]", self.text) else ""


def tokens_of(text: str) -> list[Token]:
    levels = [Token("", "")]
    for before, word in _TOKEN.findall(text):
        token = Token(before, word)
        levels[-1].inside.append(token)
        if word in _CLOSERS:
            levels.append(token)
        elif word == _CLOSERS.get(levels[-1].text):
            levels.pop()
    return levels[0].inside


def text_of(tokens: list[Token]) -> str:
    return "".join(token.before + token.text + text_of(token.inside) for token in tokens)


def line_of(tokens: list[Token]) -> str:
    """With no line breaks, so that a copy moves no later line. The last space ends an escaped identifier."""
    return _joined(tokens) + " "


def _joined(tokens: list[Token]) -> str:
    return "".join(" " * bool(token.before) + token.text + _joined(token.inside) for token in tokens)
