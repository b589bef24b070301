"""Gates together with *cells*: operators on whole words, which stay whole until someone needs their gates."""

from array import array
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

from bitblast.aig import FALSE, TRUE, Aig, Word, code_of, constant_word
from bitblast.formats import Format, Ieee, Radix
from bitblast.operators import Kind, Operator, evaluate, is_defined, width_of

MOST_CASES = 32
"""Operands that together take at most this many values are tabulated instead of becoming a cell."""

Cases = dict[int, int]
"""The codes a word can take, each with a literal that says when. Exactly one of the literals is true."""


class Cell(NamedTuple):
    operator: Operator
    operands: tuple[Word, ...]
    result: Word
    """Positive literals of consecutive nodes."""


class Circuit(Aig):
    """A node n with `left[n]` < 0 is bit `right[n]` of the result of `cells[~left[n]]`."""

    def __init__(self) -> None:
        super().__init__()
        self.cells: list[Cell] = []
        self._results: dict[tuple[Operator, tuple[Word, ...]], Word] = {}
        self._cases: dict[Word, Cases] = {}

    def clone(self) -> Circuit:
        """A copy in which every literal keeps its meaning."""
        other = Circuit()
        other.left, other.right = array("i", self.left), array("i", self.right)
        other.variables, other.cells = list(self.variables), list(self.cells)
        other.gate_table, other._results, other._cases = dict(self.gate_table), dict(self._results), dict(self._cases)
        return other

    def apply(self, operator: Operator, *operands: Word) -> Word:
        """The result of an operator: constants or a few gates if the operands take few values, else a cell."""
        result = self._results.get((operator, operands))
        if result is None:
            result = self._tabulate(operator, operands) or self.add_cell(operator, operands)
            self._results[operator, operands] = result
        return result

    def normalised(self, number: Format, word: Word) -> Word:
        """A valid operand as operators give it. Only a NaN has valid forms to choose from."""
        return self.apply(Operator.of(Kind.NORMALISE, number), word) if isinstance(number, Ieee) else word

    def is_canonical(self, number: Format, word: Word) -> int:
        return self.apply(Operator.of(Kind.IS_CANONICAL, number), word)[0] if isinstance(number, Radix) else TRUE

    def add_cell(self, operator: Operator, operands: tuple[Word, ...]) -> Word:
        """A new cell, with no folding or sharing."""
        width, first = width_of(operator.result), 2 * len(self)
        result = tuple(range(first, first + 2 * width, 2))
        self.left.extend([~len(self.cells)] * width)
        self.right.extend(range(width))
        self.cells.append(Cell(operator, operands, result))
        return result

    def tabulated(self) -> dict[Word, Cell]:
        """The words of several gates that `apply` gave, each as the cell that it could have been."""
        origins: dict[Word, Cell] = {}
        for (operator, operands), result in self._results.items():
            if self.left[result[0] >> 1] >= 0 and result not in operands and not is_switched(result):
                origins.setdefault(result, Cell(operator, operands, result))
        return origins

    def cone(self, roots: Iterable[int]) -> array[int]:
        """The nodes that the literals depend on, in order, without the constant. Cells come whole."""
        left, right, reached = self.left, self.right, bytearray(len(self))
        for literal in roots:
            reached[literal >> 1] = 1
        nodes, node = array("i"), len(self)
        while (node := reached.rfind(1, 1, node)) > 0:
            if left[node] >= 0:
                nodes.append(node)
                reached[left[node] >> 1] = reached[right[node] >> 1] = 1
                continue
            cell = self.cells[~left[node]]
            nodes.extend(literal >> 1 for literal in reversed(cell.result))
            node = nodes[-1]
            for operand in cell.operands:
                for literal in operand:
                    reached[literal >> 1] = 1
        nodes.reverse()
        return nodes

    def import_cone(self, source: Circuit, roots: Sequence[int], inputs: Iterable[int]) -> list[int]:
        """Copy the roots' logic into this circuit, with `inputs` for the source's variables in order."""
        image = {0: 0, **dict(zip((literal >> 1 for literal in source.variables), inputs, strict=True))}
        left, right, and_ = source.left, source.right, self.and_
        for node in source.cone(roots):
            a, b = left[node], right[node]
            if a > 0:
                image[node] = and_(image[a >> 1] ^ a & 1, image[b >> 1] ^ b & 1)
            elif a < 0 and b == 0:
                cell = source.cells[~a]
                operands = (tuple(image[bit >> 1] ^ bit & 1 for bit in word) for word in cell.operands)
                image.update(enumerate(self.apply(cell.operator, *operands), node))
        return [image[literal >> 1] ^ literal & 1 for literal in roots]

    def _cases_of(self, word: Word) -> Cases | None:
        if max(word) <= TRUE:
            return {_code_of(word): TRUE}
        if not is_switched(word):
            return self._cases.get(word)
        switch = max(word) & ~1
        off, on = _switched_codes(tuple([bit if bit <= TRUE else 2 | bit & 1 for bit in word]))
        return {off: switch ^ 1, on: switch}

    def _tabulate(self, operator: Operator, operands: tuple[Word, ...]) -> Word | None:
        """Evaluate case by case. This folds constants, and turns arithmetic on 0 and 1 back into plain logic."""
        tables = []
        for word in operands:
            if (table := self._cases_of(word)) is None:
                return None
            tables.append(table)
        if prod(map(len, tables)) > MOST_CASES:
            return None
        terms: dict[int, list[int]] = {}
        for code, guards in zip(
            _outcomes(operator, tuple(map(tuple, tables))), product(*map(dict.values, tables)), strict=True
        ):
            if code is None:
                return None
            if guard := self.and_(*guards) if len(guards) == 2 else self.all_(guards):
                terms.setdefault(code, []).append(guard)
        width = width_of(operator.result)
        if len(terms) == 1:
            return constant_word(next(iter(terms)), width)
        if len(terms) == 2:
            rare, usual = sorted(terms, key=lambda code: len(terms[code]))
            when_rare = self.any_(terms[rare])
            bits = (FALSE, when_rare ^ 1, when_rare, TRUE)
            return tuple([bits[2 * (rare >> place & 1) | usual >> place & 1] for place in range(width)])
        cases = {code: self.any_(guards) for code, guards in terms.items()}
        whens, (groups, places) = list(cases.values()), _columns(tuple(cases), width)
        unions = [self.any_([whens[case] for case in group]) for group in groups]
        result = tuple([unions[group] for group in places])
        self._cases[result] = cases
        return result


def neighbourhood(
    circuit: Circuit, literals: Iterable[int], size: int, stops: Container[int]
) -> tuple[list[int], list[int]]:
    """Up to `size` gates nearest below some literals, and the nodes just below those."""
    queue = list(dict.fromkeys(literal >> 1 for literal in literals if literal > 1))
    gates, border, seen = list[int](), list[int](), {0, *queue}
    for node in queue:
        if circuit.left[node] <= 0 or len(gates) == size or node in stops:
            border.append(node)
            continue
        gates.append(node)
        for operand in (circuit.left[node] >> 1, circuit.right[node] >> 1):
            if operand not in seen:
                seen.add(operand)
                queue.append(operand)
    return gates, border


def is_switched(word: Word) -> bool:
    """Whether it is a constant, or follows from one node."""
    switch = max(word) & ~1
    return {FALSE, TRUE, switch, switch ^ 1}.issuperset(word)


_code_of = lru_cache(maxsize=1 << 16)(code_of)


@lru_cache(maxsize=1 << 16)
def _switched_codes(word: Word) -> list[int]:
    """Where node 1 is false, and where it is true."""
    return [code_of(bit if bit <= TRUE else bit & 1 ^ on for bit in word) for on in (0, 1)]


@lru_cache(maxsize=1 << 12)
def _outcomes(operator: Operator, codes: tuple[tuple[int, ...], ...]) -> list[int | None]:
    return [_evaluate_if_defined(operator, case) for case in product(*codes)]


@lru_cache(maxsize=1 << 12)
def _columns(codes: tuple[int, ...], width: int) -> tuple[list[tuple[int, ...]], list[int]]:
    """The distinct sets of codes in which a bit is 1, and for each bit which of those it has."""
    columns = [tuple(case for case, code in enumerate(codes) if code >> place & 1) for place in range(width)]
    groups = list(dict.fromkeys(columns))
    return groups, list(map(groups.index, columns))


@lru_cache(maxsize=1 << 16)
def _evaluate_if_defined(operator: Operator, codes: tuple[int, ...]) -> int | None:
    return evaluate(operator, codes) if is_defined(operator, codes) else None
