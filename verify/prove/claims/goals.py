"""Close the goals that remain once the operators are matched, each from the smallest window that will do."""

from collections.abc import Iterable, Iterator, Sequence

from bitblast.aig import TRUE
from bitblast.circuit import Cell, neighbourhood
from bitblast.operators import Kind
from verify.prove.claims.anchors import Anchors, Frontier
from verify.prove.claims.derivation import Derivation
from verify.prove.claims.matching import Attempt
from verify.prove.claims.obligation import Join, Lemma
from verify.prove.claims.window import Window

_NEIGHBOURHOODS = (40, 600, 20_000)
"""The last is only for finding the numbers."""
_MANY_GOALS = 64
_SMALL_GOAL = 300
_BATCH_NODES = 1000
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

    def close_small(self) -> None:
        """Goals with only a few gates down to the variables go many to a lemma, since each lemma has its overhead."""
        derivation, circuit = self._derivation, self._derivation.circuit
        if len(goals := derivation.open_goals()) < _MANY_GOALS:
            return
        batches, size = [list[int]()], 0
        for goal in goals:
            gates, border = neighbourhood(circuit, [goal], _SMALL_GOAL, self._stops)
            if not any(circuit.left[node] or node in self._stops for node in border):
                if (size := size + len(gates) + len(border)) > _BATCH_NODES:
                    batches.append([])
                    size = len(gates) + len(border)
                batches[-1].append(goal)
        _while_it_pays(self._accept(derivation.propose(truths=batch), on_trust=True) for batch in batches if batch)

    def close_by_windows(self, *, is_patient: bool = False) -> None:
        """If `is_patient`, every number gets its try, however many have failed before."""
        by_cells: dict[tuple[Cell, ...], list[int]] = {}
        for goal in self._derivation.open_goals():
            by_cells.setdefault(self._compared_cells(goal), []).append(goal)
        plain = by_cells.pop((), [])
        _while_it_pays(self._close_locally(goal, by_cells) for goal in plain)
        filed = {goal for goals in by_cells.values() for goal in goals} | self._derivation.truths
        self._file_with_neighbours([goal for goal in plain if goal not in filed], by_cells)
        patience = len(by_cells) + 1 if is_patient else _PATIENCE
        _while_it_pays((self._close_from_anchors(cells, goals) for cells, goals in by_cells.items()), patience)

    def close_from_nearest(self, assumptions: Sequence[int]) -> None:
        """Goals that read control as well as numbers, each from the nearest anchors and what is known of those."""
        derivation, facts = self._derivation, dict[int, list[int]]()
        if not (goals := derivation.open_goals()):
            return
        for fact in dict.fromkeys([*assumptions, *self._anchors.forms(list(self._anchors.known))]):
            for leaf in self._nearest_leaves(fact):
                facts.setdefault(leaf, []).append(fact)
        groups: dict[frozenset[int], list[int]] = {}
        for goal in goals:
            groups.setdefault(frozenset(self._nearest_leaves(goal)), []).append(goal)
        for leaves, group in groups.items():
            assumed = sorted({fact for leaf in leaves for fact in facts.get(leaf, ())})
            self._accept(derivation.propose(stops=self._stops, assumed=assumed, truths=group), on_trust=True)

    def _nearest_leaves(self, literal: int) -> list[int]:
        window = Window(self._derivation.circuit, (), self._derivation.merges, self._stops)
        window.copy([literal])
        return window.leaves

    def _file_with_neighbours(self, goals: list[int], by_cells: dict[tuple[Cell, ...], list[int]]) -> None:
        """A goal that shares its gates with those about an unmatched number is proved with them."""
        circuit, known = self._derivation.circuit, self._anchors.known
        owners = {
            gate: group
            for cells, group in by_cells.items()
            if goals and any(cell.result not in known for cell in cells)
            for gate in neighbourhood(circuit, self._operands_near(group), _NEIGHBOURHOODS[1], ())[0]
        }
        for goal in goals:
            near = neighbourhood(circuit, [goal], _NEIGHBOURHOODS[0], ())[0]
            if group := next((owners[gate] for gate in near if gate in owners), None):
                group.append(goal)

    def _operands_near(self, goals: list[int]) -> list[int]:
        """The goals, and what the cells right below them read."""
        circuit = self._derivation.circuit
        border = neighbourhood(circuit, goals, 3 * len(goals), self._stops)[1]
        cells = {circuit.left[node] for node in border if circuit.left[node] < 0}
        return [*goals, *(bit for index in cells for word in circuit.cells[~index].operands for bit in word)]

    def _close_locally(self, goal: int, by_cells: dict[tuple[Cell, ...], list[int]]) -> bool:
        """Close a goal among plain gates, or file it under the numbers that it turns out to be about.

        Facts about control, such as that some case of a split holds, follow from a few nearby gates.
        """
        derivation = self._derivation
        for size in _NEIGHBOURHOODS:
            gates, border = neighbourhood(derivation.circuit, [goal], size, self._stops)
            is_whole = len(gates) < size
            cells = tuple(sorted(self._anchors.behind(border), key=lambda cell: cell.result)) if is_whole else ()
            if 0 < len(cells) <= 2:
                by_cells.setdefault(cells, []).append(goal)
                return True
            if size != _NEIGHBOURHOODS[-1] and self._accept(derivation.propose(border, truths=[goal])):
                return True
            if is_whole:
                break
        return False

    def _close_from_anchors(self, cells: Sequence[Cell], goals: list[int]) -> bool:
        derivation, anchors = self._derivation, self._anchors
        for frontier in self._frontiers(cells):
            leaves = [node for group in anchors.leaves(frontier) for node in group]
            lemma = derivation.propose(leaves, assumed=anchors.forms(frontier.numbers), truths=goals)
            is_one_operator = len(frontier.numbers) <= 2
            if len(lemma.leaves) == len(leaves) and self._accept(lemma, anchors.joins(frontier), is_one_operator):
                return True
        return False

    def _frontiers(self, cells: Sequence[Cell]) -> Iterator[Frontier]:
        anchors = self._anchors
        if all(cell.result in anchors.known for cell in cells):
            yield Frontier(tuple(cell.result for cell in cells), ())
        operations = [cell for cell in cells if cell.operator.kind is not Kind.NORMALISE]
        if operations:
            yield from (frontier for frontier in anchors.frontiers(operations[-1]) if len(frontier.numbers) <= 2)
        if operations and (frontier := anchors.whole_node(operations)):
            yield frontier

    def _compared_cells(self, goal: int) -> tuple[Cell, ...]:
        """The numbers that a goal is about: those it reads directly, or through a predicate."""
        circuit = self._derivation.circuit

        def cells_of(nodes: Iterable[int]) -> set[Cell]:
            return {circuit.cells[~index] for index in {circuit.left[node] for node in nodes} if index < 0}

        cells = cells_of(neighbourhood(circuit, [goal], _NEIGHBOURHOODS[0], self._stops)[1])
        predicates = {cell for cell in cells if cell.operator.result is None}
        cells |= cells_of(bit >> 1 for cell in predicates for word in cell.operands for bit in word)
        cells = {cell for cell in cells if cell.operator.result is not None}
        operations = [cell for cell in cells if cell.operator.kind is not Kind.NORMALISE]
        return tuple(sorted(operations or cells, key=lambda cell: cell.result))

    def _accept(self, lemma: Lemma, joins: Sequence[Join] = (), on_trust: bool = False) -> bool:
        self._attempt(lemma.claim, joins)
        accepted = lemma.claim.method is not None or (on_trust and lemma.claim.is_open)
        if accepted:
            self._derivation.add(lemma)
        return accepted


def _while_it_pays(outcomes: Iterable[bool], credit: int = _PATIENCE) -> None:
    for succeeded in outcomes:
        credit += 1 if succeeded else -1
        if not credit:
            return
