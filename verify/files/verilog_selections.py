"""Finds the declarations, functions and selections in Verilog source, and the dimensions of what is selected from."""

from collections import ChainMap, defaultdict
from itertools import pairwise, takewhile
from typing import NamedTuple

from verify.files.verilog_tokens import Token, line_of

_VECTOR_TYPES = {"byte", "shortint", "int", "integer", "longint", "time"}
_KINDS = {"parameter", "localparam", "typedef"}
_DECLARERS = {
    *_VECTOR_TYPES,
    *_KINDS,
    *("input", "output", "inout", "wire", "wand", "wor", "tri", "reg", "logic", "bit", "var", "genvar"),
    *("struct", "union", "enum", "function"),
}
_QUALIFIERS = {"signed", "unsigned", "packed", "automatic", "static", "::", "#", "("}
_OPENERS = {"module", "interface", "package", "function", "task", "begin"}
_CLOSERS = {"endmodule", "endinterface", "endpackage", "endfunction", "endtask", "end"}


class Shape(NamedTuple):
    unpacked: int = 0
    packed: int = 0


class Selection(NamedTuple):
    variable: str
    shape: Shape
    brackets: list[Token]
    is_member: bool
    """Of a struct or a union."""
    is_parameter: bool


class Declaration(NamedTuple):
    name: str
    type: list[Token]
    """From its last keyword or named type, with the packed dimensions."""
    brackets: list[Token]
    kind: str
    """`parameter`, `localparam`, `typedef`, or nothing for a variable."""
    in_interface: bool


class Routine(NamedTuple):
    """A function or a task."""

    name: str
    body: list[Token]
    depth: int
    """How many scopes lie around it."""
    outer: set[str]
    """The names that it uses and does not declare."""


class Outline(NamedTuple):
    declarations: list[Declaration]
    routines: list[Routine]
    selections: list[Selection]
    """One that is within the index of another comes before it."""


def outline_of(tokens: list[Token]) -> Outline:
    finder = _Finder()
    finder.walk(tokens, ChainMap())
    # Only now, since a use may come before its declaration.
    return Outline(finder.declarations, finder.routines, [finder.selection(*use) for use in finder.uses])


class _Finder:
    def __init__(self) -> None:
        self.types: dict[str, Shape] = {}
        self.declarations: list[Declaration] = []
        self.routines: list[Routine] = []
        self._routine: Routine | None = None
        self._interface: ChainMap[str, Shape] | None = None
        self.blocks = defaultdict[str, list[ChainMap[str, Shape]]](list)
        """The scopes that have each label."""
        # For names from a scope that is not known: the most dimensions that any such declaration has.
        self.arrays: dict[str, int] = {}
        self.members: dict[str, int] = {}
        self.parameters: set[str] = set()
        """Those with several packed dimensions."""
        self.uses: list[tuple[list[Token], ChainMap[str, Shape], list[Token]]] = []

    def selection(self, path: list[Token], scope: ChainMap[str, Shape], brackets: list[Token]) -> Selection:
        name = path[-1].name
        if len(path) == 1 and name in scope:
            return Selection(line_of(path), scope[name], brackets, False, name in self.parameters)
        if len(path) > 1 and path[0].name not in scope:
            label = next((token.name for token in path[-2::-1] if token.name), "")
            if len(shapes := {block.maps[0][name] for block in self.blocks[label] if name in block.maps[0]}) == 1:
                return Selection(line_of(path), shapes.pop(), brackets, False, name in self.parameters)
        is_member = len(path) > 1 and name in self.members and (path[0].name in scope or name not in self.arrays)
        dimensions = (self.members if is_member else self.arrays).get(name, 0)
        is_parameter = name in self.parameters and not is_member
        return Selection(line_of(path), Shape(0, dimensions), brackets, is_member, is_parameter)

    def _enter(self, tokens: list[Token], at: int, scope: ChainMap[str, Shape]) -> None:
        """The scope that the token before `at` opens."""
        word = tokens[at - 1].text
        if word == "interface":
            self._interface = scope
        elif word == "begin" and at + 1 < len(tokens) and tokens[at].text == ":":
            self.blocks[tokens[at + 1].name].append(scope)
        elif word in ("function", "task"):
            body = list(takewhile(lambda token: token.text != f"end{word}", tokens[at:]))
            name = next((token.name for token, after in pairwise(body) if after.text in ("(", ";")), "")
            self._routine = Routine(name, body, len(scope.maps) - 1, set())
            self.routines.append(self._routine)

    def walk(self, tokens: list[Token], scope: ChainMap[str, Shape], in_struct: bool = False) -> None:
        declared: Shape | None = None
        awaits_name, kind = False, ""
        at = path = start = 0
        type_: list[Token] = []
        while at < len(tokens):
            token, previous = tokens[at], tokens[at - 1].text if at else ""
            word, name = token.text, token.name
            at += 1
            following = tokens[at].text if at < len(tokens) else ""
            self.walk(token.inside, scope.new_child() if word == "{" else scope, word == "{")
            if word in _OPENERS:
                scope = scope.new_child()
                self._enter(tokens, at, scope)
            elif word in _CLOSERS:
                scope = scope.parents
                self._routine = self._routine if word == "end" else None

            if word in _DECLARERS and following != "'":
                declared, awaits_name = Shape(0, int(word in _VECTOR_TYPES)), True
                kind, start, type_ = word if word in _KINDS else kind, at - 1, []
            elif name in self.types and previous != "." and _name_follows(tokens, at):
                declared, awaits_name = scope.get(name, self.types[name]), True
                start, type_ = at - 1, []
            elif word == ";":
                declared, awaits_name, kind = None, False, ""
            elif word == ",":
                awaits_name = declared is not None
            elif declared and awaits_name and word in ("[", "{"):
                declared = Shape(declared.unpacked, declared.packed + 1 if word == "[" else 1)
            elif awaits_name and (word in _QUALIFIERS or following == "::" or previous == "#"):
                pass
            elif name:
                path = path if previous in (".", "::") else at - 1
                end, brackets = at, _brackets(tokens, at)
                at += len(brackets)
                for bracket in brackets:
                    self.walk(bracket.inside, scope)
                if declared and awaits_name:
                    shape = scope[name] = Shape(declared.unpacked + len(brackets), declared.packed)
                    type_ = type_ or tokens[start : end - 1]
                    self.declarations.append(Declaration(name, type_, brackets, kind, scope is self._interface))
                    if kind in ("parameter", "localparam") and shape.packed > 1:
                        self.parameters.add(name)
                    if kind == "typedef":
                        self.types[name] = max(shape, self.types.get(name, shape))
                    elif in_struct:
                        self.members[name] = max(sum(shape), self.members.get(name, 0))
                    elif shape.unpacked or shape.packed > 1:
                        self.arrays[name] = max(sum(shape), 2, self.arrays.get(name, 0))
                elif brackets:
                    self.uses.append((tokens[path:end], scope, brackets))
                if self._routine and not any(name in names for names in scope.maps[: -self._routine.depth]):
                    self._routine.outer.add(name)
                awaits_name = False
            else:
                awaits_name = False


def _brackets(tokens: list[Token], start: int) -> list[Token]:
    return list(takewhile(lambda token: token.text == "[", (tokens[at] for at in range(start, len(tokens)))))


def _name_follows(tokens: list[Token], start: int) -> bool:
    after = start + len(_brackets(tokens, start))
    return after < len(tokens) and bool(tokens[after].name)
