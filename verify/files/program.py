"""The reader of BNL programs. It sorts the statements first, since a formula may use names that are defined later."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count
from operator import itemgetter
from typing import NamedTuple

from bitblast.aig import TRUE
from bitblast.circuit import Circuit
from verify.collector import collector_paused
from verify.errors import InputError
from verify.files.definitions import Definitions
from verify.files.formulas import FormulaBuilder
from verify.files.shapes import Line, shaped_lines
from verify.files.tokens import (
    ASSIGN,
    CONSTANTS,
    END,
    OPERATORS,
    STATEMENT_KEYWORDS,
    Listing,
    Statement,
    is_plain_name,
    spelling,
)
from verify.model.attention import Clause, Every, Rounds, Schedule, When
from verify.model.limits import MOST_ROUND
from verify.model.program import Program
from verify.model.wording import did_you_mean, quoted


@collector_paused()
def parse_program(text: str, source: str) -> Program:
    reader = _Reader(Listing(text, source))
    reader.add_lines(shaped_lines(text, reader.logic))
    return reader.program()


def parse_lets(text: str, source: str) -> tuple[Circuit, list[tuple[str, int, int]]]:
    """The first gates that `parse_program` makes, and each `let` name with its line and its literal among them."""
    reader = _Reader(Listing(text, source))
    reader.add_lines(shaped_lines(text, reader.logic))
    literals = reader.built_lets().literals
    return reader.logic, [(name, line, literals[spelling(name)]) for name, (line, _, _) in reader.lets.entries.items()]


class _Mention(NamedTuple):
    name: str
    line: int
    """The first of its statement."""
    position: int


class _Reader:
    def __init__(self, listing: Listing) -> None:
        self.listing, self.logic = listing, Circuit()
        self.rules, self.lets = Definitions(listing), Definitions(listing)
        self.origins: dict[str, tuple[int, int, int | None]] = {}
        """For each predicate, a line and a position in it, and the start value given there; None for an input."""
        self.inputs: list[str] = []
        self.printed: list[_Mention] = []
        self.attention: list[Statement] = []

    def add_lines(self, lines: Iterator[Line]) -> None:
        """A line of a known shape is entered at once. One that has anything unusual or wrong is read in full."""
        rules, lets, origins = self.rules.entries, self.lets.entries, self.origins
        following = map(itemgetter(1), lines)
        for number, line, shape, words in lines:
            if shape:
                kind = shape.kind
                if kind == "rule":
                    name, rest = words.split(None, 1)
                    if name not in rules and name not in lets and is_plain_name(name):
                        rules[name] = number, shape, rest
                        continue
                elif kind == "let":
                    keyword, name, rest = words.split(None, 2)
                    if keyword == "let" and name not in lets and name not in rules and is_plain_name(name):
                        lets[name] = number, shape, rest
                        continue
                else:
                    name, round_, value = words.split()
                    if round_ == "0" and value in CONSTANTS and name not in origins and is_plain_name(name):
                        origins[name] = number, 0, CONSTANTS[value]
                        continue
            if statement := self.listing.statement(number, line, following):
                self._add(statement)

    def _add(self, statement: Statement) -> None:
        tokens = statement.tokens
        if tokens[0] == END:
            return
        # A keyword before an assignment is meant as a name, and gets that error.
        match None if tokens[1] in ASSIGN else tokens[0]:
            case "let":
                name = self._new_name(statement, 1)
                self._expect_assignment(statement, 2)
                self.lets.entries[name] = statement.line, statement, ""
            case "input":
                for mention in self._names(statement):
                    self._add_origin(mention, None)
                    self.inputs.append(mention.name)
            case "print":
                self.printed += self._names(statement)
            case "attention":
                self.attention.append(statement)
            case _ if tokens[1] in ("(", "^") and not ASSIGN.isdisjoint(tokens):
                self._add_start_value(statement)
            case _:
                self._add_rule(statement)

    def program(self) -> Program:
        rules, origins = self.rules.entries, self.origins
        starts = list(map(origins.get, rules))
        if len(origins) != len(rules) - starts.count(None):
            for name, (line, position, _) in origins.items():
                self._predicate(_Mention(name, line, position))
        outputs = tuple(map(self._predicate, self.printed))
        if not rules:
            raise InputError("the program has no rules", self.listing.source)
        names = tuple(rules)
        if None in starts:
            name = names[starts.index(None)]
            fix = f"list it after input, or add {quoted(f'{spelling(name)}(0) := 0')}"
            raise self.listing.error(self.rules[name], 0, f"{quoted(name)} is no input and has no start value; {fix}")

        formulas = self.built_lets()
        literals = tuple(self.rules.build_rules(formulas))
        attention = tuple(self._clause(statement, formulas) for statement in self.attention)
        return Program(
            source=self.listing.source,
            names=names,
            logic=self.logic,
            rules=literals,
            start=tuple(origin[2] for origin in starts if origin),
            inputs=tuple(map(self._indexes.__getitem__, self.inputs)),
            outputs=outputs,
            attention=attention or (Clause(Every(1), TRUE),),
            lines=tuple(map(itemgetter(0), rules.values())),
            abbreviations=len(self.lets),
        )

    def built_lets(self) -> FormulaBuilder:
        formulas = FormulaBuilder(self.listing, self.logic, tuple(self.rules), self.lets)
        self.lets.build_lets(formulas)
        return formulas

    @cached_property
    def _indexes(self) -> dict[str, int]:
        """Once every rule has been read."""
        return dict(zip(self.rules, count(), strict=False))

    def _add_rule(self, statement: Statement) -> None:
        if statement.tokens[1] not in ASSIGN:
            raise self._no_statement(statement)
        self.rules.entries[self._new_name(statement, 0)] = statement.line, statement, ""

    def _no_statement(self, statement: Statement) -> InputError:
        tokens = statement.tokens
        if hint := did_you_mean(tokens[0], STATEMENT_KEYWORDS):
            return self.listing.error(statement, 0, f"unknown statement {quoted(tokens[0])}{hint}")
        if ASSIGN.isdisjoint(tokens) and not OPERATORS.isdisjoint(tokens):
            cause = 'this formula has no "NAME :=" before it; a formula goes on to a new line only inside parentheses'
            return self.listing.error(statement, 0, cause)
        if not ASSIGN.isdisjoint(tokens):
            self.listing.name(statement, 0)
            return self.listing.unexpected(statement, 1, '":="')
        return self.listing.unexpected(statement, 0, f"{', '.join(STATEMENT_KEYWORDS)}, a rule or a start value")

    def _add_start_value(self, statement: Statement) -> None:
        tokens, mention = statement.tokens, self._mention(statement, 0)
        marker = ("(", "0", ")") if tokens[1] == "(" else ("^", "0")
        for position, token in enumerate(marker, 1):
            if tokens[position] != token:
                raise self.listing.unexpected(statement, position, f'{quoted(token)}, as in "Y(0) := 1"')
        position = len(marker) + 2
        self._expect_assignment(statement, position - 1)
        if tokens[position] not in CONSTANTS:
            raise self.listing.unexpected(statement, position, "a start value, 0 or 1")
        if tokens[position + 1] != END:
            raise self.listing.unexpected(statement, position + 1, "the end of the line after a start value")
        self._add_origin(mention, CONSTANTS[tokens[position]])

    def _add_origin(self, mention: _Mention, value: int | None) -> None:
        if mention.name in self.origins:
            line, _, earlier_value = self.origins[mention.name]
            what = "is already an input" if earlier_value is None else "already has a start value"
            raise self._error(mention, f"{what}, on line {line}")
        self.origins[mention.name] = mention.line, mention.position, value

    def _new_name(self, statement: Statement, position: int) -> str:
        name = self.listing.name(statement, position)
        if earlier := self.rules.entries.get(name) or self.lets.entries.get(name):
            raise self.listing.error(statement, position, f"{quoted(name)} is already defined, on line {earlier[0]}")
        return name

    def _expect_assignment(self, statement: Statement, position: int) -> None:
        if statement.tokens[position] not in ASSIGN:
            raise self.listing.unexpected(statement, position, '":="')

    def _mention(self, statement: Statement, position: int) -> _Mention:
        return _Mention(self.listing.name(statement, position), statement.line, position)

    def _names(self, statement: Statement) -> list[_Mention]:
        return [self._mention(statement, position) for position in _list_positions(statement, 1, END)]

    def _predicate(self, mention: _Mention) -> int:
        if mention.name in self.lets.entries:
            raise self._error(mention, "is a let name, but only a predicate can stand here")
        if mention.name not in self._indexes:
            raise self._error(mention, f"has no rule{did_you_mean(mention.name, self.rules)}")
        return self._indexes[mention.name]

    def _clause(self, statement: Statement, formulas: FormulaBuilder) -> Clause[int]:
        tokens = statement.tokens
        schedule: Schedule
        match tokens[1]:
            case "rounds":
                positions = list(_list_positions(statement, 2, "if")) or [2]
                schedule = Rounds(frozenset(self._round(statement, position, 0) for position in positions))
                end = tokens.index("if") if "if" in tokens else len(tokens) - 1
            case "every":
                period = self._round(statement, 2, 1)
                start, end = (self._round(statement, 4, 0), 5) if tokens[3] == "from" else (0, 3)
                schedule = Every(period, start)
            case "when":
                schedule, end = When(self._predicate(self._mention(statement, 2))), 3
            case _:
                raise self.listing.unexpected(statement, 1, '"rounds", "every" or "when"')
        if tokens[end] not in ("if", END):
            raise self.listing.unexpected(statement, end, '"if" or the end of the line')
        return Clause(schedule, formulas.build(statement, end + 1) if tokens[end] == "if" else TRUE)

    def _round(self, statement: Statement, position: int, least: int) -> int:
        token = statement.tokens[position]
        if not (token.isascii() and token.isdecimal()) or (least and token == "0"):
            raise self.listing.unexpected(statement, position, f"a whole number of at least {least}")
        if token != "0" and token.startswith("0"):
            # Otherwise "rounds 1,000" would be rounds 1 and 0.
            raise self.listing.unexpected(statement, position, "a number with no leading zero or thousands separator")
        if len(token) > len(str(MOST_ROUND)) or int(token) > MOST_ROUND:
            raise self.listing.error(statement, position, f"this number is past the limit of {MOST_ROUND:,}")
        return int(token)

    def _error(self, mention: _Mention, complaint: str) -> InputError:
        statement = self.listing.statement_at(mention.line)
        return self.listing.error(statement, mention.position, f"{quoted(mention.name)} {complaint}")


def _list_positions(statement: Statement, start: int, closer: str) -> Iterator[int]:
    """Where the items of a list are. Commas between them are optional."""
    for position, token in enumerate(statement.tokens[start:], start):
        if token in (closer, END):
            return
        if token != ",":
            yield position
