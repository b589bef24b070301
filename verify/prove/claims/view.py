"""What one simulation forward from a few numbers shows: which gates are the results that later logic reads.

Many gates equal a result's bit: some before the special cases, some inside the next operator. Taking exactly the
boundary between the two operators gives every copy of an operator the same window, so that one proof serves them all.
"""

from collections.abc import Container, Sequence
from itertools import pairwise, starmap
from typing import NamedTuple

from bitblast.aig import FALSE, TRUE, Word
from verify.prove.claims.fanout import Fanout
from verify.prove.spelling import Speller, Wanted


class Spelt(NamedTuple):
    word: Word
    twins: list[tuple[int, int]]
    """Other literals that later logic reads, each with the bit of the word that it seems to equal."""
    is_canonical: bool
    """It seems to write NaN as we do."""


class View:
    def __init__(self, fanout: Fanout, given: dict[int, int], wanted: Sequence[Wanted], every_lane: int) -> None:
        self._fanout, self.wanted = fanout, wanted
        self._values = dict(given)
        fanout.propagate(self._values, every_lane)
        speller = self._speller = Speller(wanted, self._values, every_lane)
        self._false = {literal >> 1: literal for literal in speller.equal_to(FALSE, wanted[0].valid)}
        self._candidates: list[list[list[int]]] = []
        nodes, any_choice, any_constant = set[int](), False, False
        for each in wanted:
            found = [speller.candidates(each, bit) for bit in each.signature]
            rewired = [[literal for literal in bit if literal <= TRUE or literal >> 1 in given] for bit in found]
            if speller.spell(each, rewired):
                found = rewired
            elif all(found):
                found = speller.finished(each, found)
                # A bit that only says "NaN" would make the other bits seem to follow from their unfinished forms.
                varied = (bit for bit, lanes in zip(found, each.signature, strict=True) if each.varies(lanes))
                nodes.update(literal >> 1 for bit in varied for literal in bit)
                any_choice |= max(map(len, found)) > 1
                any_constant |= min(map(min, found)) <= TRUE
            self._candidates.append(found)
        self._needed = self._read_later(nodes, self._false if any_constant else ()) if any_choice else nodes
        self._homes = self._find_homes()

    def spell(self, index: int) -> Spelt | None:
        wanted, speller, home = self.wanted[index], self._speller, self._homes[index]

        def narrowed(literals: list[int]) -> list[int]:
            literals = [literal for literal in literals if literal >> 1 in self._needed] or literals
            return [literal for literal in literals if literal in home] or literals

        found = list(map(narrowed, self._candidates[index]))
        if not wanted.exact or (word := speller.spell(wanted, found)) is None:
            return None
        if word[-1] <= TRUE and len(self.wanted) == 1:
            word = (*word[:-1], self._sign_of_nan(wanted, word) ^ word[-1])
        twins = {
            literal >> 1: (literal, bit)
            for bit, literals in zip(word, found, strict=True)
            for literal in literals
            if literal >> 1 > bit >> 1 > 0 and literal >> 1 in self._needed and self._is_gate(literal >> 1)
            if not (speller.value(literal) ^ speller.value(bit)) & wanted.valid
        }
        spelt = zip(map(speller.value, word), wanted.signature, strict=True)
        return Spelt(word, list(twins.values()), not any((a ^ b) & wanted.valid for a, b in spelt))

    def needed_constants(self, nodes: set[int]) -> list[int]:
        """Literals that were always false, and that later logic reads beside these nodes or on their own."""
        fanout = self._fanout
        later, needed = fanout.determined_by(nodes, self._false), self._read_later(nodes, self._false)
        return [
            literal
            for node, literal in self._false.items()
            if self._is_gate(node) and node not in later and node not in fanout.constants
            if node in needed or fanout.escapes(node, self._values)
        ]

    def _sign_of_nan(self, wanted: Wanted, word: Word) -> int:
        """A literal that later logic reads as a sign which is constant except for NaN, as after a ReLU. Else FALSE."""
        speller = self._speller
        quiet = {literal >> 1: literal for literal in speller.equal_to(FALSE, wanted.exact)}
        nan = wanted.valid & ~wanted.exact
        signs = [literal for literal in quiet.values() if speller.value(literal) & nan not in (0, nan)]
        if not signs:
            return FALSE
        nodes = {bit >> 1 for bit in word if bit > TRUE}
        later, needed = self._fanout.determined_by(nodes, quiet), self._read_later(nodes, quiet)
        read = (each for each in signs if each >> 1 in needed or self._fanout.escapes(each >> 1, self._values))
        return next((literal for literal in read if literal >> 1 not in later), FALSE)

    def _is_gate(self, node: int) -> bool:
        return self._fanout.circuit.left[node] > 0

    def _read_later(self, nodes: set[int], bystanders: Container[int]) -> set[int]:
        """Those of some nodes and bystanders through which the rest of the circuit sees them, and that no others fix."""
        fanout, circuit = self._fanout, self._fanout.circuit
        later = fanout.determined_by(nodes, bystanders)
        stack = [node for node in nodes | later if fanout.escapes(node, self._values)]
        seen = set(stack)
        while stack:
            if (node := stack.pop()) in later:
                operands = {circuit.left[node] >> 1, circuit.right[node] >> 1} - seen
                seen |= operands
                stack += operands
        return seen - later

    def _find_homes(self) -> list[range]:
        """For each wanted number, the literals that lie nearer to its low bits than to any other number's.

        Products with similar weights have high bits that differ in too few cases for simulation to tell them apart.
        """
        centres = [max((bit[-1] for bit in found[:3] if bit), default=0) for found in self._candidates]
        ordered = sorted(set(centres))
        borders = [0, *((a + b) // 2 for a, b in pairwise(ordered)), 2 * len(self._fanout.circuit)]
        homes = dict(zip(ordered, starmap(range, pairwise(borders)), strict=True))
        return [homes[centre] for centre in centres]
