"""Numbers that are known as plain signals, and the windows that they give onto an operation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from bitblast.aig import TRUE, Word
from bitblast.circuit import Cell
from bitblast.formats import Format
from bitblast.operators import Kind
from verify.prove.claims.derivation import Derivation
from verify.prove.claims.obligation import Join

_MOST_INTERIOR_CELLS = 512


class Anchor(NamedTuple):
    number: Format
    word: Word
    """Signals that hold a form of the number."""


class Frontier(NamedTuple):
    """Anchored numbers from which some cells compute a result."""

    numbers: tuple[Word, ...]
    cells: tuple[Cell, ...]
    """In order."""


class Anchors:
    def __init__(self, derivation: Derivation, cells: Sequence[Cell]) -> None:
        self._derivation = derivation
        self.makers = {cell.result: cell for cell in cells}
        self.known: dict[Word, Anchor] = {}
        self._owners: dict[int, Cell] = {}
        self.factors = {cell.operands[0] for cell in cells if _is_product_by_constant(cell)}
        for cell in cells:
            if cell.operator.kind is Kind.NORMALISE and cell.operator.result:
                self.known[cell.result] = Anchor(cell.operator.result, cell.operands[0])
                continue
            for number, word in zip(cell.operator.operands, cell.operands, strict=True):
                if number is not None and word not in self.makers and max(word) > TRUE:
                    self.known.setdefault(word, Anchor(number, word))

    def frontiers(self, cell: Cell) -> Iterator[Frontier]:
        """The nearest anchors. Then, for logic that reaches across an operator, those before the unary steps that
        lead to them, and those one more step back."""
        seen = set()
        for stops_at in (
            lambda word: True,
            lambda word: not self._has_one_source(word),
            lambda word: word not in cell.operands or self.makers[word].operator.kind in (Kind.NORMALISE, Kind.MUL),
        ):
            if (frontier := self._frontier([cell], stops_at)) is None:
                return
            if frontier.numbers not in seen:
                seen.add(frontier.numbers)
                yield frontier

    def whole_node(self, cells: Sequence[Cell]) -> Frontier | None:
        """The anchors that a network's node starts from, passing over its products and partial sums."""

        def is_factor(word: Word) -> bool:
            return self.makers[word].operator.kind is Kind.NORMALISE or word in self.factors

        return self._frontier(cells, is_factor)

    def leaves(self, frontier: Frontier) -> list[list[int]]:
        """For each number, the nodes of its anchor that no earlier one has."""
        seen, groups = {0}, []
        for word in frontier.numbers:
            nodes = dict.fromkeys(self._derivation.resolve(bit) >> 1 for bit in self.known[word].word)
            groups.append([node for node in nodes if node not in seen])
            seen.update(nodes)
        return groups

    def forms(self, words: Sequence[Word]) -> list[int]:
        """What is known of these numbers' forms."""
        circuit, truths = self._derivation.circuit, self._derivation.truths
        return [form for word in words if (form := circuit.is_canonical(self.known[word].number, word)) in truths]

    def behind(self, nodes: Iterable[int]) -> set[Cell]:
        """The cells whose anchors the nodes belong to."""
        return {self._owners[node] for node in nodes if node in self._owners}

    def add(self, cell: Cell, anchor: Anchor) -> None:
        self.known[cell.result] = anchor
        for bit in anchor.word:
            self._owners.setdefault(bit >> 1, cell)

    def joins(self, frontier: Frontier) -> tuple[Join, ...]:
        """An enumeration of the leaves, in the order in which the cells combine them."""
        steps, first = list[Join](), 0
        for group in self.leaves(frontier):
            steps.append(Join(tuple(range(first, first + len(group)))))
            first += len(group)
        step_of = {word: index for index, word in enumerate(frontier.numbers)}
        absorbed: dict[int, int] = {}

        def combine(words: Sequence[Word]) -> int:
            parts = set()
            for step in (step_of[word] for word in words if word in step_of):
                while step in absorbed:
                    step = absorbed[step]
                parts.add(step)
            if len(parts) == 1:
                return parts.pop()
            absorbed.update(dict.fromkeys(parts, len(steps)))
            steps.append(Join((), tuple(sorted(parts))))
            return len(steps) - 1

        for cell in frontier.cells:
            step_of[cell.result] = combine(cell.operands)
        combine(frontier.numbers)
        return tuple(steps)

    def _has_one_source(self, word: Word) -> bool:
        maker = self.makers.get(word)
        if maker is None or maker.operator.kind is Kind.NORMALISE:
            return False
        return len({operand for operand in maker.operands if max(operand) > TRUE}) == 1

    def _frontier(self, tops: Sequence[Cell], stops_at: Callable[[Word], bool]) -> Frontier | None:
        numbers: dict[Word, None] = {}
        cells = {cell.result: cell for cell in tops}
        stack = [word for cell in reversed(tops) for word in reversed(cell.operands)]
        while stack:
            word = stack.pop()
            if max(word) <= TRUE or word in cells:
                continue
            if word in self.known and (word not in self.makers or stops_at(word)):
                numbers[word] = None
            elif word in self.makers and len(cells) < _MOST_INTERIOR_CELLS:
                cells[word] = self.makers[word]
                stack += reversed(cells[word].operands)
            else:
                return None
        return Frontier(tuple(numbers), tuple(cells[word] for word in sorted(cells)))


def _is_product_by_constant(cell: Cell) -> bool:
    return cell.operator.kind is Kind.MUL and max(cell.operands[1]) <= TRUE
