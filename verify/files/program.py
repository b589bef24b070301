"""The reader of BNL programs. It sorts the statements first, since a formula may use names that are defined later."""

from collections.abc import Iterator
from typing import NamedTuple

from bitblast.aig import TRUE
from bitblast.circuit import Circuit
from verify.errors import InputError
from verify.files.formulas import FormulaBuilder
from verify.files.tokens import ASSIGN, CONSTANTS, END, OPERATORS, STATEMENT_KEYWORDS, Listing, Statement, spelling
from verify.model.attention import Clause, Every, Rounds, Schedule, When
from verify.model.limits import MOST_ROUND
from verify.model.program import Program
from verify.model.wording import did_you_mean, quoted

_RULE_BODY = 2
"""Where the formula starts in `name := formula`."""


def parse_program(text: str, source: str) -> Program:
    reader = _Reader(Listing(text, source))
    for statement in reader.listing.statements():
        reader.add(statement)
    return reader.program()


class _Mention(NamedTuple):
    name: str
    statement: Statement
    position: int


class _Reader:
    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.rules: dict[str, Statement] = {}
        self.lets: dict[str, Statement] = {}
        self.indexes: dict[str, int] = {}
        self.origins: dict[str, tuple[_Mention, int | None]] = {}
        """Each predicate's start value, None for an input, and where it was given."""
        self.printed: list[_Mention] = []
        self.attention: list[Statement] = []

    def add(self, statement: Statement) -> None:
        tokens = statement.tokens
        if tokens[0] == END:
            return
        # A keyword before an assignment is meant as a name, and gets that error.
        match None if tokens[1] in ASSIGN else tokens[0]:
            case "let":
                name = self._new_name(statement, 1)
                self._expect_assignment(statement, 2)
                self.lets[name] = statement
            case "input":
                for mention in self._names(statement):
                    self._add_origin(mention, None)
            case "print":
                self.printed += self._names(statement)
            case "attention":
                self.attention.append(statement)
            case _ if tokens[1] in ("(", "^") and not ASSIGN.isdisjoint(tokens):
                self._add_start_value(statement)
            case _:
                self._add_rule(statement)

    def program(self) -> Program:
        starts = {self._predicate(mention): value for mention, value in self.origins.values()}
        outputs = tuple(map(self._predicate, self.printed))
        if not self.rules:
            raise InputError("the program has no rules", self.listing.source)
        for name, statement in self.rules.items():
            if name not in self.origins:
                fix = f"list it after input, or add {quoted(f'{spelling(name)}(0) := 0')}"
                raise self.listing.error(statement, 0, f"{quoted(name)} is no input and has no start value; {fix}")

        logic, names = Circuit(), tuple(self.rules)
        formulas = FormulaBuilder(self.listing, logic, names, self.lets)
        formulas.build_lets()
        rules = tuple(formulas.build(statement, _RULE_BODY) for statement in self.rules.values())
        attention = tuple(self._clause(statement, formulas) for statement in self.attention)
        return Program(
            source=self.listing.source,
            names=names,
            logic=logic,
            rules=rules,
            start=tuple(starts[index] for index in range(len(names))),
            inputs=tuple(index for index, value in starts.items() if value is None),
            outputs=outputs,
            attention=attention or (Clause(Every(1), TRUE),),
            lines=tuple(statement.line for statement in self.rules.values()),
            abbreviations=len(self.lets),
        )

    def _add_rule(self, statement: Statement) -> None:
        if statement.tokens[1] not in ASSIGN:
            raise self._no_statement(statement)
        name = self._new_name(statement, 0)
        self.indexes[name] = len(self.rules)
        self.rules[name] = statement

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
            earlier, earlier_value = self.origins[mention.name]
            what = "is already an input" if earlier_value is None else "already has a start value"
            raise self._error(mention, f"{what}, on line {earlier.statement.line}")
        self.origins[mention.name] = mention, value

    def _new_name(self, statement: Statement, position: int) -> str:
        name = self.listing.name(statement, position)
        if earlier := self.rules.get(name) or self.lets.get(name):
            raise self.listing.error(statement, position, f"{quoted(name)} is already defined, on line {earlier.line}")
        return name

    def _expect_assignment(self, statement: Statement, position: int) -> None:
        if statement.tokens[position] not in ASSIGN:
            raise self.listing.unexpected(statement, position, '":="')

    def _mention(self, statement: Statement, position: int) -> _Mention:
        return _Mention(self.listing.name(statement, position), statement, position)

    def _names(self, statement: Statement) -> list[_Mention]:
        return [self._mention(statement, position) for position in _list_positions(statement, 1, END)]

    def _predicate(self, mention: _Mention) -> int:
        if mention.name in self.lets:
            raise self._error(mention, "is a let name, but only a predicate can stand here")
        if mention.name not in self.indexes:
            raise self._error(mention, f"has no rule{did_you_mean(mention.name, self.rules)}")
        return self.indexes[mention.name]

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
        return self.listing.error(mention.statement, mention.position, f"{quoted(mention.name)} {complaint}")


def _list_positions(statement: Statement, start: int, closer: str) -> Iterator[int]:
    """Where the items of a list are. Commas between them are optional."""
    for position, token in enumerate(statement.tokens[start:], start):
        if token in (closer, END):
            return
        if token != ",":
            yield position
