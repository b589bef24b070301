"""The input region of a VNN-LIB property, as a union of boxes with exact bounds."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from verify.errors import InputError
from verify.files.values import finite
from verify.model.wording import quoted

MOST_BOXES = 1024
_MOST_DEPTH = 64
_TOKEN = re.compile(r";.*|[()\n]|[^\s();]+")
_VARIABLE = re.compile(r"([XY])_(0|[1-9]\d{0,8})", re.ASCII)
_RELATIONS = ("<=", "<", ">=", ">", "=")
_IDLE_COMMANDS = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "exit")


class Bound(NamedTuple):
    input: int
    is_upper: bool
    value: Fraction
    is_strict: bool


Box = list[Bound]


class Region(NamedTuple):
    inputs: int
    """How many are declared."""
    common: Box
    """These bounds hold in every box."""
    boxes: list[Box]
    output_constraints: int
    """They count as true, so the region has every input that the property can be about."""


class _Term(NamedTuple):
    line: int
    word: str
    """An atom, or the operator of a list."""
    operands: list[_Term] | None = None


def parse_vnnlib(text: str, source: str) -> Region:
    reader = _Reader(source)
    common, boxes = Box(), [Box()]
    for command in reader.commands(text):
        match command:
            case _Term(_, "declare-const", [name, _Term(_, "Real", None)]):
                reader.declare(name)
            case _Term(_, "declare-fun", [name, _Term(_, "", []), _Term(_, "Real", None)]):
                reader.declare(name)
            case _Term(_, "assert", [formula]):
                if len(cases := reader.boxes(formula)) == 1:
                    common += cases[0]
                else:
                    boxes = reader.intersection([boxes, cases], formula)
            case _Term(_, "vnnlib-version" | "declare-network"):
                raise reader.error("this is VNN-LIB 2; only version 1, with X_0, X_1, …, is read", command)
            case _Term(_, word, operands) if word not in _IDLE_COMMANDS or operands is None:
                raise reader.error("expected (declare-const NAME Real) or (assert FORMULA)", command)
    count = sum(name[0] == "X" for name in reader.declared)
    if missing := [f"X_{index}" for index in range(max(count, 1)) if f"X_{index}" not in reader.declared]:
        raise InputError(f"{missing[0]} is not declared; the inputs are X_0, X_1, … with no gap", source)
    return Region(count, common, boxes, reader.output_constraints)


class _Reader:
    def __init__(self, source: str) -> None:
        self._source, self.declared, self.output_constraints = source, set[str](), 0

    def error(self, cause: str, term: _Term) -> InputError:
        return InputError(cause, self._source, f"line {term.line}")

    def commands(self, text: str) -> list[_Term]:
        line, stack = 1, [(1, list[_Term]())]
        for token in map(re.Match.group, _TOKEN.finditer(text)):
            if token == "\n":
                line += 1
            elif token == "(":
                if len(stack) > _MOST_DEPTH:
                    raise self.error(f"brackets are nested past the limit of {_MOST_DEPTH}", _Term(line, token))
                stack.append((line, []))
            elif token == ")":
                if len(stack) == 1:
                    raise self.error("this ) closes nothing", _Term(line, token))
                began, items = stack.pop()
                has_head = bool(items) and items[0].operands is None
                stack[-1][1].append(_Term(began, items[0].word if has_head else "", items[has_head:]))
            elif token[0] != ";":
                stack[-1][1].append(_Term(line, token))
        if len(stack) > 1:
            raise self.error("this ( is never closed", _Term(stack[1][0], "("))
        return stack[0][1]

    def declare(self, name: _Term) -> None:
        if name.operands is not None or not _VARIABLE.fullmatch(name.word):
            raise self.error(f"{quoted(name.word)} is neither an input X_i nor an output Y_j", name)
        if name.word in self.declared:
            raise self.error(f"{name.word} is declared twice", name)
        self.declared.add(name.word)

    def boxes(self, formula: _Term) -> list[Box]:
        _, word, operands = formula
        if operands and word == "and":
            return self.intersection(map(self.boxes, operands), formula)
        if operands and word == "or":
            union = [box for each in operands for box in self.boxes(each)]
            return self._limited(union, len(union), formula) if all(union) else [[]]
        if operands is None or len(operands) != 2 or word not in _RELATIONS:
            raise self.error(f"expected and, or, or a comparison of two terms, not {quoted(word)}", formula)
        names = self._variables(formula)
        if any(name[0] == "Y" for name in names):
            self.output_constraints += 1
            return [[]]
        is_flipped = operands[0].word not in names
        variable, constant = operands[::-1] if is_flipped else operands
        if len(names) != 1 or variable.word not in names or variable.operands is not None:
            raise self.error("only a bound on one input is read; state other conditions with --assume", formula)
        ends = (False, True) if word == "=" else ((word[0] == "<") != is_flipped,)
        return [[Bound(int(variable.word[2:]), end, self._constant(constant), "=" not in word) for end in ends]]

    def intersection(self, unions: Iterable[list[Box]], formula: _Term) -> list[Box]:
        boxes = [Box()]
        for union in unions:
            if len(union) == 1:
                for box in boxes:
                    box += union[0]
            else:
                self._limited(boxes, len(boxes) * len(union), formula)
                boxes = [box + other for box in boxes for other in union]
        return boxes

    def _limited(self, boxes: list[Box], count: int, formula: _Term) -> list[Box]:
        if count > MOST_BOXES:
            raise self.error(f"the inputs make more boxes than the limit of {MOST_BOXES:,}", formula)
        return boxes

    def _variables(self, term: _Term) -> list[str]:
        if term.operands is not None:
            return [name for each in term.operands for name in self._variables(each)]
        if term.word[0].isalpha() and term.word not in self.declared:
            raise self.error(f"{quoted(term.word)} is not declared", term)
        return [term.word] * (term.word in self.declared)

    def _constant(self, term: _Term) -> Fraction:
        match term:
            case _Term(_, "-", [operand]):
                return -self._constant(operand)
            case _Term(_, "/", [above, below]) if divisor := self._constant(below):
                return self._constant(above) / divisor
            case _Term(_, word, None):
                try:
                    return Fraction(finite(word))
                except InputError as error:
                    raise self.error(error.cause, term) from None
        raise self.error("expected a number, as in -0.5, (- 0.5) or (/ 1 3)", term)
