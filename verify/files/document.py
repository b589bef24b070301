"""JSON read strictly: exact numbers, no repeated or unknown keys, and a path in every error."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bitblast.formats import Real
from verify.errors import InputError
from verify.files.numerals import parse_numeral
from verify.model.wording import quoted, unknown

COMMENT_KEY = "description"


class _Number(str):
    """A JSON number as it was written."""

    __slots__ = ()


class Value(NamedTuple):
    """A part of a document. An object is a tuple of its pairs, so that repeated keys survive to be reported."""

    data: object
    source: str
    path: str

    def error(self, cause: str) -> InputError:
        return InputError(cause, self.source, self.path or "top level")

    def mismatch(self, expected: str) -> InputError:
        match self.data:
            case tuple():
                found = "an object"
            case list():
                found = "a list"
            case _Number():
                found = quoted(self.data).strip('"')
            case str():
                found = quoted(self.data)
            case _:
                found = json.dumps(self.data)
        return self.error(f"expected {expected}, found {found}")

    def blame[**Arguments, Result](
        self, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """Call the function, and give any input error of its this place."""
        try:
            return function(*args, **kwargs)
        except InputError as error:
            raise self.error(error.cause) from None

    @property
    def is_object(self) -> bool:
        return type(self.data) is tuple

    @property
    def is_list(self) -> bool:
        return type(self.data) is list

    def members(self) -> dict[str, Value]:
        """An object with any keys."""
        if type(self.data) is not tuple:
            raise self.mismatch("an object")
        source, prefix = self.source, self.path and f"{self.path}."
        members = {
            key: Value(data, source, prefix + (key if key.isidentifier() else quoted(key))) for key, data in self.data
        }
        if len(members) < len(self.data):
            [(repeated, _)] = Counter(key for key, _ in self.data).most_common(1)
            raise self.error(f"the key {quoted(repeated)} is repeated")
        return members

    def fields(self, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Value]:
        """An object with fixed keys."""
        members = self.members()
        members.pop(COMMENT_KEY, None)
        for key in members:
            if key not in required and key not in optional:
                raise self.error(unknown("key", key, [*required, *optional, COMMENT_KEY]))
        for key in required:
            if key not in members:
                raise self.error(f"the key {quoted(key)} is missing")
        return members

    def variant(self, *shapes: Sequence[str], optional: Sequence[str] = ()) -> str:
        """The first key of the one shape whose keys this object uses."""
        members = self.fields((), [key for shape in (*shapes, optional) for key in shape])
        used = [shape for shape in shapes if not members.keys().isdisjoint(shape)]
        if len(used) != 1:
            choices = "; ".join(" with ".join(map(quoted, shape)) for shape in shapes)
            raise self.error(f"expected exactly one of: {choices}")
        return used[0][0]

    def raw_items(self) -> list[object]:
        if type(self.data) is not list:
            raise self.mismatch("a list")
        return self.data

    def item(self, index: int) -> Value:
        return Value(self.raw_items()[index], self.source, f"{self.path}[{index}]")

    def items(self) -> list[Value]:
        return list(map(self.item, range(len(self.raw_items()))))

    def text(self, expected: str = "a string") -> str:
        if type(self.data) is not str:
            raise self.mismatch(expected)
        return self.data

    def choice[Choice: str](self, what: str, choices: Sequence[Choice]) -> Choice:
        word = self.text(" or ".join(map(quoted, choices)))
        if word not in choices:
            raise self.error(unknown(what, word, choices))
        return choices[choices.index(word)]

    def flag(self) -> bool:
        if type(self.data) is not bool:
            raise self.mismatch("true or false")
        return self.data

    def numeral(self) -> str:
        """The text of a JSON number, or of a string that stands for one."""
        if not isinstance(self.data, str):
            raise self.mismatch("a number")
        return self.data

    def finite(self) -> Real:
        value = self.blame(parse_numeral, self.numeral())
        if isinstance(value, float) and value != 0:
            raise self.mismatch("a finite number")
        return value

    def integer(self, least: int, most: int) -> int:
        value = self.finite()
        if value != int(value) or value < least:
            raise self.mismatch(f"a whole number of at least {least}")
        if value > most:
            raise self.error(f"this number is past the limit of {most:,}")
        return int(value)


def parse_document(text: str, source: str) -> Value:
    if not text or text.isspace():
        raise InputError("the file is empty", source)
    try:
        data = json.loads(text, parse_int=_Number, parse_float=_Number, parse_constant=_Number, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {_syntax_fault(error)}"
        raise InputError(cause, source, f"line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise InputError("lists and objects are nested far more deeply than in any valid file", source) from None
    return Value(data, source, "")


def _syntax_fault(error: json.JSONDecodeError) -> str:
    """Python's message, or a plainer one for the slips people make when they type JSON."""
    rest = error.doc[error.pos :]
    if not rest:
        return "the file ends too early"
    if "trailing comma" in error.msg:
        return "a comma cannot follow the last item"
    if rest.startswith(("//", "/*", "#")):
        return f"it has no comments; use a {quoted(COMMENT_KEY)} key"
    if rest.startswith(("'", "‘", "“", "”")):
        return "strings go in straight double quotes"
    message = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"{message[0].lower()}{message[1:]} at {quoted(rest[:20].splitlines()[0] or rest[0])}"
