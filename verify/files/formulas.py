"""Formulas to gates, in one pass over the tokens with no syntax tree and no recursion."""

from collections.abc import Iterator, Mapping, Sequence
from operator import length_hint

from bitblast.aig import Aig
from verify.errors import InputError
from verify.files.tokens import AND, CONSTANTS, END, IFF, IMPLIES, NOT, OR, XOR, Listing, Statement, spelling, spellings
from verify.model.wording import did_you_mean, listed, quoted

# How tightly each token binds. The two that end a group bind least, so they finish every chain inside it.
_END, _CLOSE, _IFF, _IMPLIES, _OR, _XOR, _AND = range(7)
_LEVELS = {token: level for level, tokens in enumerate([[END], [")"], IFF, IMPLIES, OR, XOR, AND]) for token in tokens}

RULE_BODY, LET_BODY = 2, 3
"""Where the formula starts in `name := formula` and in `let name := formula`."""


class FormulaBuilder:
    """Builds each `let` when it is first used, so they may come in any order."""

    def __init__(self, listing: Listing, logic: Aig, predicates: Sequence[str], lets: Mapping[str, Statement]) -> None:
        self._listing, self._logic, self._predicates, self._lets = listing, logic, predicates, lets
        self.literals = dict(CONSTANTS)
        """What each token stands for, as far as is known."""
        self.literals.update(zip(spellings(predicates), logic.word(len(predicates)), strict=True))

    def build(self, statement: Statement, start: int) -> int:
        """The literal of the formula that runs from this position to the end of the statement.

        A *chain* is the operands seen so far of a run of one operator, whose level is `level`. A tighter operator
        or a group sets the chain aside on `outer`. A `let` that is not built yet is a group whose tokens lie elsewhere.
        """
        known, and_ = self.literals.get, self._logic.and_
        tokens = iter(statement.tokens[start:])
        outer: list[tuple[int, list[int], int]] = []
        suspended: dict[str, tuple[Statement, Iterator[str]]] = {}
        chain: list[int] = []
        level, negated = _END, 0
        while True:
            token = next(tokens)
            value = known(token)
            if value is None:
                if token in NOT:
                    negated ^= 1
                    continue
                if token == "(":
                    outer.append((level, chain, negated))
                    level, negated = _CLOSE, 0
                    continue
                name = self._operand_name(statement, tokens)
                value = known(spelling(name))
                if value is None:
                    definition = self._definition(name, statement, tokens, suspended)
                    suspended[name] = statement, tokens
                    outer.append((level, chain, negated))
                    statement, tokens = definition, iter(definition.tokens[LET_BODY:])
                    level, negated = _END, 0
                    continue
            value ^= negated
            while True:
                following = _LEVELS.get(next(tokens))
                if following is None:
                    raise self._listing.unexpected(statement, _position(statement, tokens), "an operator")
                while level > following and level > _CLOSE:
                    if level == _AND and len(chain) == 1:
                        value = and_(chain[0], value)
                    elif level == _OR and len(chain) == 1:
                        value = and_(chain[0] ^ 1, value ^ 1) ^ 1
                    else:
                        value = self._join(level, [*chain, value])
                    level, chain, _ = outer.pop()
                if following > _CLOSE:
                    break
                if following != level:
                    raise self._error(statement, tokens, "this parenthesis closes nothing")
                if following == _END:
                    if not suspended:
                        return value
                    name, (statement, tokens) = suspended.popitem()
                    self.literals[spelling(name)] = value
                level, chain, negated = outer.pop()
                value ^= negated
            if following == level:
                chain.append(value)
            else:
                outer.append((level, chain, 0))
                level, chain = following, [value]
            negated = 0

    def _join(self, level: int, operands: list[int]) -> int:
        """A whole chain as a balanced tree."""
        logic = self._logic
        if level == _AND:
            return logic.all_(operands)
        if level == _OR:
            return logic.any_(operands)
        if level == _IMPLIES:
            return logic.all_([*operands[:-1], operands[-1] ^ 1]) ^ 1
        negations = len(operands) - 1 if level == _IFF else 0
        while len(operands) > 1:
            operands = [*map(logic.xor, operands[::2], operands[1::2], strict=False), *operands[len(operands) & ~1 :]]
        return operands[0] ^ negations & 1

    def _operand_name(self, statement: Statement, tokens: Iterator[str]) -> str:
        return self._listing.name(statement, _position(statement, tokens), 'a name, 0, 1, "!" or "("')

    def _definition(
        self, name: str, user: Statement, tokens: Iterator[str], suspended: dict[str, tuple[Statement, Iterator[str]]]
    ) -> Statement:
        if (definition := self._lets.get(name)) is None:
            hint = did_you_mean(name, [*self._predicates, *self._lets])
            raise self._error(user, tokens, f"{quoted(name)} is not defined{hint}")
        if name in suspended:
            open_names = list(suspended)
            others = open_names[open_names.index(name) + 1 :]
            route = f", through {listed(others)}" if others else ""
            raise self._error(user, tokens, f"the let name {quoted(name)} is defined in terms of itself{route}")
        return definition

    def _error(self, statement: Statement, tokens: Iterator[str], cause: str) -> InputError:
        return self._listing.error(statement, _position(statement, tokens), cause)


def _position(statement: Statement, tokens: Iterator[str]) -> int:
    """The position of the token just taken."""
    return len(statement.tokens) - length_hint(tokens) - 1
