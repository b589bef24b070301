"""Close the goals that remain once the operators are matched, each from the smallest window that will do."""

from collections.abc import Iterable, Iterator, Sequence

from bitblast.aig import TRUE
from bitblast.circuit import Cell
from bitblast.operators import Kind
from verify.prove.claims.anchors import Anchors, Frontier
from verify.prove.claims.derivation import Derivation
from verify.prove.claims.matching import Attempt
from verify.prove.claims.obligation import Join, Lemma
from verify.prove.claims.window import Window, neighbourhood

_NEIGHBOURHOODS = (40, 600)
_PATIENCE = 4
"""How many more failures than successes a tactic may have before it is dropped."""


class Closer:
    def __init__(self, derivation: Derivation, anchors: Anchors, attempt: Attempt) -> None:
        self._derivation, self._anchors, self._attempt = derivation, anchors, attempt
        self._stops = {derivation.resolve(bit) >> 1 for anchor in anchors.known.values() for bit in anchor.word}

    def close_trivial(self) -> None:
        """Goals that the merges alone make true."""
        derivation = self._derivation
        goals = derivation.open_goals()
        copies = Window(derivation.circuit, (), derivation.merges, self._stops).copy(goals)
        trivial = [goal for goal, copy in zip(goals, copies, strict=True) if copy == TRUE]
        if trivial:
            self._accept(derivation.propose(stops=self._stops, truths=trivial))

    def close_by_windows(self) -> None:
        by_cells: dict[tuple[Cell, ...], list[int]] = {}
        for goal in self._derivation.open_goals():
            by_cells.setdefault(self._compared_cells(goal), []).append(goal)
        self._close_locally(by_cells.pop((), []))
        credit = _PATIENCE
        for cells, goals in by_cells.items():
            credit += 1 if self._close_from_anchors(cells, goals) else -1
            if not credit:
                return

    def _close_locally(self, goals: Sequence[int]) -> None:
        """Facts about control, such as that some case of a split holds, follow from a few nearby gates."""
        derivation, credit = self._derivation, _PATIENCE
        for goal in goals:
            borders = (neighbourhood(derivation.circuit, goal, size)[1] for size in _NEIGHBOURHOODS)
            credit += 1 if any(self._accept(derivation.propose(each, truths=[goal])) for each in borders) else -1
            if not credit:
                return

    def _close_from_anchors(self, cells: Sequence[Cell], goals: list[int]) -> bool:
        derivation, anchors = self._derivation, self._anchors
        for frontier in self._frontiers(cells):
            leaves = [node for group in anchors.leaves(frontier) for node in group]
            assumed = anchors.assumed(frontier.numbers)
            lemma = derivation.propose(leaves, assumed=assumed, truths=goals)
            if len(lemma.leaves) == len(leaves) and self._accept(lemma, anchors.joins(frontier)):
                return True
        return False

    def _frontiers(self, cells: Sequence[Cell]) -> Iterator[Frontier]:
        anchors = self._anchors
        if all(cell.result in anchors.known for cell in cells):
            yield Frontier(tuple(cell.result for cell in cells), ())
        operations = [cell for cell in cells if cell.operator.kind is not Kind.NORMALISE]
        if len(operations) == 1:
            yield from (frontier for frontier in anchors.frontiers(operations[0]) if len(frontier.numbers) <= 2)
        if operations and (frontier := anchors.whole_node(operations)):
            yield frontier

    def _compared_cells(self, goal: int) -> tuple[Cell, ...]:
        """The numbers that a goal is about: those it reads directly, or through a predicate."""
        circuit = self._derivation.circuit

        def cells_of(nodes: Iterable[int]) -> set[Cell]:
            return {circuit.cells[~index] for index in {circuit.left[node] for node in nodes} if index < 0}

        cells = cells_of(neighbourhood(circuit, goal, _NEIGHBOURHOODS[0])[1])
        predicates = {cell for cell in cells if cell.operator.result is None}
        cells |= cells_of(bit >> 1 for cell in predicates for word in cell.operands for bit in word)
        cells = {cell for cell in cells if cell.operator.result is not None}
        operations = [cell for cell in cells if cell.operator.kind is not Kind.NORMALISE]
        return tuple(sorted(operations or cells, key=lambda cell: cell.result))

    def _accept(self, lemma: Lemma, joins: Sequence[Join] = ()) -> bool:
        if lemma.claim.is_open:
            self._attempt(lemma.claim, joins)
        if lemma.claim.method is not None:
            self._derivation.add(lemma)
        return lemma.claim.method is not None
