"""Find, for each cell, the gates that compute the same number, and merge the two by a lemma about that operator alone.

The operands are given fresh random values and only the gates that they determine are simulated. So the search depends
neither on names nor on what values the whole machine happens to reach.
"""

from collections.abc import Callable, Sequence

from bitblast.aig import TRUE, Word
from bitblast.circuit import Cell
from bitblast.formats import Format, Radix
from bitblast.operators import Kind, Operator
from verify.prove.claims.anchors import Anchor, Anchors, Frontier
from verify.prove.claims.derivation import Derivation
from verify.prove.claims.fanout import Fanout
from verify.prove.claims.obligation import Claim, Join
from verify.prove.patterns import Patterns, as_integers
from verify.prove.spelling import Signature, Speller, Wanted, signature_of

_LANES = 1024
_MOST_NUMBERS = 3
_MOST_LESSONS = 24
"""How often one search may be corrected by a counterexample."""

Attempt = Callable[[Claim, Sequence[Join]], None]


class OperandSamples:
    """Values for the operands of each shape of window. Counterexamples join them, so a mistake is made once."""

    def __init__(self) -> None:
        self._samples: dict[tuple[Format, ...], tuple[list[Signature], int]] = {}

    def get(self, numbers: tuple[Format, ...]) -> tuple[list[Signature], int]:
        """A signature for each number, and a mask of every lane."""
        if numbers not in self._samples:
            patterns = Patterns(_LANES, seed=0)
            signatures = [tuple(as_integers(patterns.number(number))) for number in numbers]
            self._samples[numbers] = signatures, (1 << _LANES) - 1
        return self._samples[numbers]

    def learn(self, numbers: tuple[Format, ...], words: Sequence[Sequence[int]]) -> None:
        signatures, every_lane = self.get(numbers)
        longer = [
            tuple(2 * lanes + bit for lanes, bit in zip(signature, word, strict=True))
            for signature, word in zip(signatures, words, strict=True)
        ]
        self._samples[numbers] = longer, 2 * every_lane + 1


class Matcher:
    def __init__(self, derivation: Derivation, samples: OperandSamples, attempt: Attempt) -> None:
        self._derivation, self._samples, self._attempt = derivation, samples, attempt
        circuit = derivation.circuit
        self._cone = circuit.cone(derivation.open_goals())
        left, right = circuit.left, circuit.right
        cells = [circuit.cells[~left[node]] for node in self._cone if left[node] < 0 and not right[node]]
        self.anchors = Anchors(derivation, cells)
        self._read_by_cells = {bit >> 1 for cell in cells for operand in cell.operands for bit in operand}
        self._twins: dict[int, list[int]] = {}
        """For a node of an anchor, the literals that were merged with it."""

    def match_all(self, progress: Callable[[int, int], None]) -> None:
        anchors = self.anchors
        wanted = [cell for cell in anchors.makers.values() if cell.operator.result and cell.result not in anchors.known]
        if not wanted:
            return
        self._fanout = Fanout(self._derivation.circuit, self._cone)
        # One simulation from a number serves all the cells that read it alone, such as its products with weights.
        siblings: dict[Word, list[Cell]] = {}
        for cell in wanted:
            if len(sources := {word for word in cell.operands if max(word) > TRUE}) == 1:
                siblings.setdefault(sources.pop(), []).append(cell)
        for done, cell in enumerate(wanted):
            progress(done, len(wanted))
            if cell.result in anchors.known:
                continue
            for frontier in anchors.frontiers(cell):
                if len(frontier.numbers) > _MOST_NUMBERS:
                    break
                is_direct = len(frontier.numbers) == len(frontier.cells) == 1
                group = siblings.pop(frontier.numbers[0], []) if is_direct else [cell]
                self._match([frontier._replace(cells=(each,)) for each in group] if is_direct else [frontier])
                if cell.result in anchors.known:
                    break

    def _match(self, frontiers: list[Frontier]) -> None:
        """Look for the last cell of each frontier. They all start from the same numbers."""
        lessons = 0
        while frontiers:
            values, signatures, valid, every_lane = self._simulate(frontiers[0].numbers)
            wanted = [self._wanted(frontier, signatures, valid, every_lane) for frontier in frontiers]
            speller = Speller(wanted, values, every_lane)
            while frontiers and (lessons > _MOST_LESSONS or self._try(frontiers[-1], wanted.pop(), speller, values)):
                frontiers.pop()
                del wanted[len(frontiers) :]
                lessons = 0
            lessons += 1

    def _simulate(self, words: Sequence[Word]) -> tuple[dict[int, int], dict[Word, Signature], int, int]:
        anchors = [self.anchors.known[word] for word in words]
        samples, every_lane = self._samples.get(tuple(anchor.number for anchor in anchors))
        values, signatures, valid = {0: 0}, {}, every_lane

        def assign(literal: int, lanes: int) -> int:
            flip = every_lane * (literal & 1)
            return values.setdefault(literal >> 1, lanes ^ flip) ^ flip

        for word, anchor, sample in zip(words, anchors, samples, strict=True):
            signatures[word] = tuple(map(assign, map(self._derivation.resolve, anchor.word), sample))
            if isinstance(anchor.number, Radix):
                valid &= signature_of(Operator.of(Kind.IS_CANONICAL, anchor.number), (signatures[word],), every_lane)[0]
            for literal in anchor.constants:
                assign(literal, 0)
        del values[0]
        for node, lanes in list(values.items()):
            for twin in self._twins.get(node, ()):
                assign(twin, lanes)
        self._fanout.propagate(values, every_lane)
        return values, signatures, valid, every_lane

    def _wanted(self, frontier: Frontier, given: dict[Word, Signature], valid: int, every_lane: int) -> Wanted:
        signatures = dict(given)
        for cell in frontier.cells:
            operands = tuple(signatures.get(word) or tuple(bit * every_lane for bit in word) for word in cell.operands)
            signatures[cell.result] = signature_of(cell.operator, operands, every_lane)
        top = frontier.cells[-1]
        assert top.operator.result is not None
        return Wanted.of(top.operator.result, signatures[top.result], valid, every_lane)

    def _try(self, frontier: Frontier, wanted: Wanted, speller: Speller, values: dict[int, int]) -> bool:
        """Merge the cell with the gates that seem to equal it. False if that taught us better samples."""
        derivation, anchors, result = self._derivation, self.anchors, frontier.cells[-1].result
        word = speller.spell(wanted, self._finished_bit) if wanted.exact else None
        if word is None:
            return True
        twins = self._needed_twins(word, wanted, speller, values)
        word = tuple(map(derivation.resolve, word))
        merges = [(twin >> 1, bit ^ twin & 1) for twin, bit in twins]
        merges += zip((bit >> 1 for bit in result), derivation.circuit.normalised(wanted.number, word), strict=True)
        is_canonical = derivation.circuit.is_canonical(wanted.number, result)
        leaves = [node for group in anchors.leaves(frontier) for node in group]
        lemma = derivation.propose(
            leaves,
            assumed=anchors.assumed(frontier.numbers),
            merges=merges,
            truths=[is_canonical] * (is_canonical != TRUE),
        )
        if len(lemma.leaves) > len(leaves):
            return True
        if lemma.claim.is_open:
            self._attempt(lemma.claim, anchors.joins(frontier))
        if lemma.claim.counterexample is not None:
            given = {0: 0, **dict(zip(leaves, lemma.claim.counterexample, strict=True))}
            operands = [anchors.known[number] for number in frontier.numbers]
            bits = [[given[bit >> 1] ^ bit & 1 for bit in map(derivation.resolve, each.word)] for each in operands]
            self._samples.learn(tuple(each.number for each in operands), bits)
            return False
        derivation.add(lemma)
        anchors.known[result] = Anchor(wanted.number, word, tuple(twin ^ bit for twin, bit in twins if bit <= TRUE))
        for twin, bit in twins:
            self._twins.setdefault(derivation.resolve(bit) >> 1, []).append(twin ^ derivation.resolve(bit) & 1)
        return True

    def _finished_bit(self, literals: list[int]) -> int:
        """The first candidate that is read by anything but the other candidates."""
        nodes = {literal >> 1 for literal in literals}
        for literal in literals[:-1]:
            readers = self._fanout.readers(literal >> 1)
            if literal >> 1 in self._read_by_cells or not len(readers) or not nodes.issuperset(readers):
                return literal
        return literals[-1]

    def _needed_twins(
        self, word: Word, wanted: Wanted, speller: Speller, values: dict[int, int]
    ) -> list[tuple[int, int]]:
        """Other gates that seem to equal a bit of the word, and that later logic reads instead. Each with that bit."""
        circuit, merges = self._derivation.circuit, self._derivation.merges
        twins = {
            literal >> 1: (literal, bit)
            for place, bit in enumerate(word)
            for literal in speller.candidates(wanted, place)
            if literal > bit ^ 1 and literal > bit and circuit.left[literal >> 1] > 0 and literal >> 1 not in merges
            if not (speller.value(literal) ^ speller.value(bit)) & wanted.valid
        }
        if not twins:
            return []
        derived = {bit >> 1 for bit in word}
        reached = derived | twins.keys()
        for node in values:
            a, b = circuit.left[node] >> 1, circuit.right[node] >> 1
            if a in reached and b in reached and a > 0:
                reached.add(node)
                if a in derived and b in derived:
                    derived.add(node)

        def is_needed(node: int) -> bool:
            readers = self._fanout.readers(node)
            is_read_later = any(reader in reached or reader not in values for reader in readers)
            return node not in derived and (is_read_later or not len(readers) or node in self._read_by_cells)

        return [twin for node, twin in sorted(twins.items()) if is_needed(node)]
