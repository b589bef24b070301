"""Find, for each cell, the gates that compute the same number, and merge the two by a lemma about that operator alone.

The operands are given fresh random values and only the gates that they determine are simulated. So the search depends
neither on names nor on what values the whole machine happens to reach.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from bitblast.aig import TRUE, Word
from bitblast.circuit import Cell, neighbourhood
from bitblast.formats import Fixed, Format, Ieee, Radix
from bitblast.gates import template
from bitblast.lanes import evaluate_lanes
from bitblast.operators import Kind, Operator
from verify.prove.claims.anchors import Anchor, Anchors, Frontier
from verify.prove.claims.derivation import Derivation
from verify.prove.claims.fanout import Fanout
from verify.prove.claims.obligation import Claim, Join
from verify.prove.claims.operands import LANES, NARROW_BITS, OperandSamples, every_code
from verify.prove.claims.rerooting import Seam, copy_seam, neutral_operands, seam_nodes
from verify.prove.claims.view import Spelt, View
from verify.prove.claims.window import Window
from verify.prove.patterns import Patterns, as_integers
from verify.prove.spelling import Signature, Wanted, signature_of

_HORIZON = 10
"""How many times larger than ours another implementation of an operator is expected to be, at most."""
_MOST_JOINT_BITS = 36
_MATCHES_A_MISS = 16
_MOST_LISTED_BITS = 16
_RESPELT_GATES = 2000
_MOST_LESSONS = 24
"""How often one search may be corrected by a counterexample."""

Attempt = Callable[[Claim, Sequence[Join]], None]


class _Mistaken(Exception):
    """A lemma was false, and the samples now show it."""


class Matcher:
    def __init__(self, derivation: Derivation, samples: OperandSamples, attempt: Attempt) -> None:
        self._derivation, self._samples, self._attempt = derivation, samples, attempt
        circuit = derivation.circuit
        self._cone = circuit.cone(derivation.open_goals())
        left, right = circuit.left, circuit.right
        cells = [circuit.cells[~left[node]] for node in self._cone if left[node] < 0 and not right[node]]
        self.anchors = Anchors(derivation, cells)
        self._twins: dict[int, list[int]] = {}
        """For a node of an anchor, the literals that were merged with it."""
        self._origins: dict[Word, tuple[Frontier, list[list[int]]]] = {}
        """For a number whose spelling was in doubt, what it was matched from, and the rivals for each bit."""
        self._seams: dict[Word, Seam] = {}
        self._rerooted: set[Word] = set()
        self._tried: set[tuple[Word, tuple[Word, ...]]] = set()
        self._misses = 0

    def match_all(self, progress: Callable[[int, int], None]) -> None:
        anchors = self.anchors
        wanted = anchors.worth_matching()
        if not wanted:
            return
        self._fanout = Fanout(self._derivation.circuit, self._cone, anchors.makers.values())
        for cell in anchors.makers.values():
            if cell.operator.kind is Kind.NORMALISE and cell.operator.result:
                self._respell(cell, cell.operator.result)
        # One simulation from a number serves all the cells that read it alone, such as its products with weights.
        siblings: dict[Word, list[Cell]] = {}
        for cell in wanted:
            if len(sources := {word for word in cell.operands if max(word) > TRUE}) == 1:
                siblings.setdefault(sources.pop(), []).append(cell)
        for done, cell in enumerate(wanted):
            progress(done, len(wanted))
            if cell.result not in anchors.known:
                sources = {word for word in cell.operands if max(word) > TRUE}
                self._find(cell, siblings[sources.pop()] if len(sources) == 1 else [cell])
                self._misses += cell.result not in anchors.known

    def _find(self, cell: Cell, siblings: list[Cell]) -> None:
        known = self.anchors.known

        def match(frontier: Frontier, group: list[Cell]) -> bool:
            unmatched = [each for each in group if each.result not in known]
            self._match([frontier._replace(cells=(*frontier.cells[:-1], each)) for each in unmatched])
            return cell.result in known

        for frontier in self._frontiers(cell):
            is_direct = len(frontier.numbers) == len(frontier.cells) == 1
            group = (
                siblings if is_direct or (len(frontier.numbers) == 1 and frontier.numbers[0] in self._seams) else [cell]
            )
            if (key := (group[0].result, frontier.numbers)) in self._tried:
                continue
            self._tried.add(key)
            if match(frontier, group) or (self._rebind(frontier) and match(frontier, group)):
                return
            if len(frontier.numbers) == 1 and self._reroot(frontier.numbers[0]) and match(frontier, siblings):
                return

    def _frontiers(self, cell: Cell) -> Iterator[Frontier]:
        if (root := self.anchors.root(cell)) is not None and root not in self.anchors.known:
            self._reroot(root)
        # Where nearly all operators match, the odd one has lost its border with a neighbour.
        most = 2 + (len(self.anchors.known) > _MATCHES_A_MISS * (self._misses + 1))
        for frontier in self.anchors.frontiers(cell):
            if len(frontier.numbers) <= most or sum(map(len, frontier.numbers)) <= _MOST_JOINT_BITS:
                yield frontier
        # The next layer needs this number, and narrow sums can be enumerated term by term.
        is_worthwhile = cell.result in self.anchors.factors and len(cell.result) <= NARROW_BITS
        if is_worthwhile and (whole := self.anchors.whole_node([cell])) and len(whole.numbers) > 2:
            yield whole

    def _respell(self, cell: Cell, number: Format) -> None:
        """A number that a cut spells with gates was guessed from reachable states. Free operands show more."""
        derivation, (word,) = self._derivation, cell.operands
        if not any(derivation.circuit.left[bit >> 1] > 0 for bit in word):
            return
        gates, leaves = neighbourhood(derivation.circuit, word, _RESPELT_GATES, ())
        if len(gates) == _RESPELT_GATES or any(derivation.circuit.left[leaf] for leaf in leaves):
            return
        every_lane = (1 << LANES) - 1
        given = dict(zip(leaves, as_integers(Patterns(LANES, seed=0).bits(len(leaves))), strict=True))
        values = dict(given)
        self._fanout.propagate(values, every_lane)
        raw = tuple(values.get(bit >> 1, 0) ^ every_lane * (bit & 1) for bit in word)
        wanted = Wanted.of(number, signature_of(cell.operator, (raw,), every_lane), every_lane, every_lane)
        if (spelt := View(self._fanout, given, values, [wanted], every_lane).spell(0)) is None:
            return
        better = (*spelt.word[:-1], spelt.rivals[-1][0]) if spelt.word[-1] <= TRUE and spelt.rivals[-1] else spelt.word
        if merges := self._renaming(number, word, better):
            lemma = derivation.propose(leaves, merges=merges)
            self._attempt(lemma.claim, ())
            if lemma.claim.method is not None:
                derivation.add(lemma)
                self.anchors.add(cell, Anchor(number, better))

    def _match(self, frontiers: list[Frontier]) -> None:
        """Look for the last cell of each frontier. They all start from the same numbers."""
        view, words = self._look(frontiers), list[Word]()
        for index, frontier in enumerate(frontiers):
            for _ in range(_MOST_LESSONS):
                try:
                    words += self._merge_number(frontier, view.wanted[index], view.spell(index))
                    break
                except _Mistaken:
                    view = self._look(frontiers)
        if len(frontiers) == 1 and isinstance(view.wanted[0].number, Fixed):
            return None
        if not (words and view.has_constant_bits and len(frontiers[0].numbers) <= 2):
            return None
        for _ in range(_MOST_LESSONS):
            try:
                return self._merge_constants(frontiers[0], words, view)
            except _Mistaken:
                view = self._look(frontiers)
        return None

    def _rebind(self, frontier: Frontier) -> bool:
        """Where an operand's bit had rivals, switch to the one that the logic above the operands reads most."""
        origins = {word: self._origins.pop(word) for word in frontier.numbers if word in self._origins}
        if not origins:
            return False
        values, signatures, _, every_lane = self._given(frontier.numbers)
        for word, (_, rivals) in origins.items():
            for lanes, literals in zip(signatures[word], rivals, strict=True):
                for literal in literals:
                    values.setdefault(literal >> 1, lanes ^ every_lane * (literal & 1))
        self._fanout.propagate(values, every_lane)

        def use(literal: int) -> float:
            """A constant beats a signal that nothing here reads."""
            return sum(map(values.__contains__, self._fanout.readers(literal >> 1))) if literal > TRUE else 0.5

        changed = False
        for word, (source, rivals) in origins.items():
            number, old = self.anchors.known[word]
            new = tuple(max([bit, *others], key=use) for bit, others in zip(old, rivals, strict=True))
            with suppress(_Mistaken):
                if self._add_lemma(source, self._renaming(number, old, new), []):
                    self.anchors.add(source.cells[-1], Anchor(number, new))
                    changed = True
        return changed

    def _reroot(self, total: Word) -> bool:
        """Make the logic after a wide sum a function of that sum, if it is not yet."""
        anchors, cell = self.anchors, self.anchors.makers.get(total)
        if cell is None or cell.operator.kind is not Kind.ADD or not isinstance(number := cell.operator.result, Ieee):
            return False
        if len(total) <= NARROW_BITS or total in self._rerooted or not all(map(anchors.known.get, cell.operands)):
            return False
        self._rerooted.add(total)
        derivation, frontier = self._derivation, Frontier(cell.operands, (cell,))
        word = tuple(map(derivation.resolve, anchors.known[total].word if total in anchors.known else total))
        for _ in range(_MOST_LESSONS):
            real, signatures, valid, every_lane = self._given(cell.operands)
            operands = [tuple(map(derivation.resolve, anchors.known[each].word)) for each in cell.operands]
            sums, (logic, parts) = _wanted(frontier, signatures, valid, every_lane), neutral_operands(operands[0])
            chosen = [tuple(evaluate_lanes(logic, sums.signature, each, every_lane)) for each in parts]
            neutral = self._given(cell.operands, chosen)[0]
            for values in (real, neutral):
                self._fanout.propagate(values, every_lane)
            nodes = seam_nodes(self._fanout, real, neutral, {bit >> 1 for bit in word})
            if (
                seam := copy_seam(derivation, [each for each in nodes if each not in derivation.merges], operands)
            ) is None:
                return False
            with suppress(_Mistaken):
                if not self._add_lemma(frontier, merges := seam.merges(derivation.circuit, word), []):
                    return False
                self._note_twins([(2 * node, literal) for node, literal in merges])
                self._seams[total] = seam
                anchors.add(cell, Anchor(number, word))
                return True
        return False

    def _note_twins(self, twins: list[tuple[int, int]]) -> None:
        for twin, bit in twins:
            self._note_twins([(each ^ twin & 1, bit) for each in self._twins.pop(twin >> 1, ())])
            if (leader := self._derivation.resolve(bit)) > TRUE:
                self._twins.setdefault(leader >> 1, []).append(twin ^ leader & 1)
            else:
                self._fanout.fix(twin >> 1, leader ^ twin & 1)

    def _renaming(self, number: Format, old: Word, new: Word) -> list[tuple[int, int]]:
        """The merges that let a new spelling of a number stand for an old one."""
        before, after = (self._derivation.circuit.normalised(number, word) for word in (old, new))
        is_fresh = min(after) > max(before) and self._derivation.circuit.left[before[0] >> 1] < 0
        return [(a >> 1, b) for a, b in zip(before, after, strict=True)] if is_fresh else []

    def _given(
        self, words: Sequence[Word], chosen: Sequence[Signature] = ()
    ) -> tuple[dict[int, int], dict[Word, Signature], int, int]:
        """Samples for some numbers: by node and by number, with the lanes that are valid and a mask of all."""
        anchors = [self.anchors.known[word] for word in words]
        samples, every_lane = self._samples.get(tuple(anchor.number for anchor in anchors))
        if len(words) == 1 and words[0] in self._seams and len(words[0]) <= _MOST_LISTED_BITS:
            # After a bias and an activation, few random sums give the small numbers that tell gates apart.
            samples, every_lane = every_code(len(words[0]))
        values, signatures, valid = {0: 0}, {}, every_lane

        def assign(literal: int, lanes: int) -> int:
            flip = every_lane * (literal & 1)
            return values.setdefault(literal >> 1, lanes ^ flip) ^ flip

        for word, anchor, sample in zip(words, anchors, chosen or samples, strict=True):
            signatures[word] = tuple(map(assign, map(self._derivation.resolve, anchor.word), sample, strict=True))
            if isinstance(anchor.number, Radix):
                valid &= signature_of(Operator.of(Kind.IS_CANONICAL, anchor.number), (signatures[word],), every_lane)[0]
            if word in self._seams:
                values.update(self._seams[word].values(signatures[word], every_lane))
        for node, lanes in list(values.items()):
            for twin in self._twins.get(node, ()):
                assign(twin, lanes)
        values = {node: lanes for node, lanes in values.items() if 0 < node <= self._cone[-1]}
        return values, signatures, valid, every_lane

    def _look(self, frontiers: Sequence[Frontier]) -> View:
        given, signatures, valid, every_lane = self._given(frontiers[0].numbers)
        wanted = [_wanted(frontier, signatures, valid, every_lane) for frontier in frontiers]
        values = dict(given)
        if len(frontiers) == 1 and given:
            # A result mostly comes soon after its operands, whereas all the next layer's products follow from it.
            size = sum(len(template(cell.operator)[0]) for cell in frontiers[0].cells)
            last = max(given) + _HORIZON * size + 1000
            self._fanout.propagate(values, every_lane, last)
            view = View(self._fanout, given, values, wanted, every_lane)
            if view.lies_below(last - size) and view.spell(0):
                return view
        self._fanout.propagate(values, every_lane)
        return View(self._fanout, given, values, wanted, every_lane)

    def _merge_number(self, frontier: Frontier, wanted: Wanted, spelt: Spelt | None) -> list[Word]:
        """Merge a cell with the gates that seem to equal it. Returns their word, if there is one."""
        derivation, circuit, cell = self._derivation, self._derivation.circuit, frontier.cells[-1]
        if spelt is None:
            return []
        # Twins get a lemma of their own, so that the operator's is the same with and without them.
        twins = [(twin, bit) for twin, bit in spelt.twins if twin >> 1 not in derivation.merges]
        if self._add_lemma(frontier, [(twin >> 1, bit ^ twin & 1) for twin, bit in twins], []):
            self._note_twins(twins)
        bits = (cell.result[place] if place in spelt.dead else bit for place, bit in enumerate(spelt.word))
        word = tuple(map(derivation.resolve, bits))
        normalised = circuit.normalised(wanted.number, word)
        merges = [(own >> 1, bit) for own, bit in zip(cell.result, normalised, strict=True) if own != bit]
        is_canonical = circuit.is_canonical(wanted.number, cell.result)
        if not self._add_lemma(frontier, merges, [is_canonical] * (is_canonical != TRUE)):
            return []
        self.anchors.add(cell, Anchor(wanted.number, word))
        if isinstance(wanted.number, Ieee) and any(
            set(others) - {bit} for bit, others in zip(word, spelt.rivals, strict=True)
        ):
            self._origins[cell.result] = frontier, spelt.rivals
        return [word]

    def _merge_constants(self, frontier: Frontier, words: Sequence[Word], view: View) -> None:
        """Merge the gates that later logic reads in place of the words' constant bits."""
        fanout = self._fanout
        nodes = {bit >> 1 for word in words for bit in word if bit > TRUE}
        nodes |= {twin >> 1 for node in nodes for twin in self._twins.get(node, ())}
        merges = [(literal >> 1, literal & 1) for literal in view.needed_constants(nodes)]
        if self._add_lemma(frontier, merges, []):
            for node, value in merges:
                fanout.fix(node, value)

    def _add_lemma(self, frontier: Frontier, merges: list[tuple[int, int]], truths: list[int]) -> bool:
        """False if the frontier does not bear it out. A lemma that is hard to prove is added on trust."""
        if not merges:
            return False
        derivation, anchors = self._derivation, self.anchors
        leaves = [node for group in anchors.leaves(frontier) for node in group]
        if not (merges := without_cycles(derivation, leaves, merges)):
            return False
        lemma = derivation.propose(leaves, assumed=anchors.forms(frontier.numbers), merges=merges, truths=truths)
        if len(lemma.leaves) > len(leaves):
            return False
        self._attempt(lemma.claim, anchors.joins(frontier))
        if lemma.claim.counterexample is not None:
            given = {0: 0, **dict(zip(leaves, lemma.claim.counterexample, strict=True))}
            operands = [anchors.known[number] for number in frontier.numbers]
            bits = (tuple(given[bit >> 1] ^ bit & 1 for bit in map(derivation.resolve, word)) for _, word in operands)
            if self._samples.learn(tuple(number for number, _ in operands), tuple(bits)):
                raise _Mistaken
            return False
        derivation.add(lemma)
        return True


def without_cycles(derivation: Derivation, leaves: list[int], merges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A gate may be merged with a later literal, unless that literal reads it."""
    left = derivation.circuit.left
    if not (later := [bit for node, bit in merges if left[node] > 0 and derivation.resolve(bit) >> 1 > node]):
        return merges
    window = Window(derivation.circuit, leaves, derivation.merges)
    window.copy(later)
    read = set(window.copied_nodes())
    return [(node, bit) for node, bit in merges if node not in read]


def _wanted(frontier: Frontier, given: dict[Word, Signature], valid: int, every_lane: int) -> Wanted:
    signatures = dict(given)
    for cell in frontier.cells:
        operands = tuple(signatures.get(word) or tuple(bit * every_lane for bit in word) for word in cell.operands)
        signatures[cell.result] = signature_of(cell.operator, operands, every_lane)
    top = frontier.cells[-1]
    assert top.operator.result is not None
    return Wanted.of(top.operator.result, signatures[top.result], valid, every_lane)
