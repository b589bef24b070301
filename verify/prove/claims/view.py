"""What one simulation forward from a few numbers shows: which gates are the results that later logic reads.

Many gates equal a result's bit: some before the special cases, some inside the next operator. Taking exactly the
boundary between the two operators gives every copy of an operator the same window, so that one proof serves them all.
"""

from collections.abc import Collection, Container, Sequence
from functools import cached_property, reduce
from itertools import pairwise, starmap
from operator import and_
from statistics import median_low
from typing import NamedTuple

from bitblast.aig import FALSE, TRUE, Word
from bitblast.formats import Fixed, Ieee, Radix
from verify.prove.claims.fanout import Fanout
from verify.prove.claims.operands import LANES, NARROW_BITS
from verify.prove.spelling import Speller, Wanted

_MOST_SIGNS = 4
_NEAR = 1000
"""How far, in literals, a sign may lie from the other bits and still be taken on sight."""


class Spelt(NamedTuple):
    word: Word
    twins: list[tuple[int, int]]
    """Other literals that later logic reads, each with the bit of the word that it seems to equal."""
    rivals: list[list[int]]
    """For each bit, other literals that would do. Products of one number share signs, for one."""
    dead: Collection[int] = ()
    """The places of bits that no gate computes. The word says nothing about them."""


class View:
    def __init__(
        self, fanout: Fanout, given: Container[int], values: dict[int, int], wanted: Sequence[Wanted], every_lane: int
    ) -> None:
        """`values` has the given nodes and the gates that were simulated from them."""
        self._fanout, self._given, self._values, self.wanted = fanout, given, values, wanted
        speller = self._speller = Speller(wanted, values, every_lane)
        self._signs: dict[int, list[int]] = {}
        self._candidates: list[list[list[int]]] = []
        self._dead: list[list[int]] = []
        nodes, any_choice, self.has_constant_bits = set[int](), False, False
        for each in wanted:
            found = [speller.candidates(each, bit) for bit in each.signature]
            self._dead.append(_dead_places(each, found))
            for place in self._dead[-1]:
                found[place] = [FALSE]
            rewired = [[literal for literal in bit if literal <= TRUE or literal >> 1 in given] for bit in found]
            if not isinstance(each.number, Fixed) and speller.spell(each, rewired):
                found = rewired
            elif all(found):
                # A bit that only says "NaN" would make the other bits seem to follow from their unfinished forms.
                varied = (bit for bit, lanes in zip(found, each.signature, strict=True) if each.varies(lanes))
                nodes.update(literal >> 1 for bit in varied for literal in bit)
                any_choice |= max(map(len, found)) > 1
                self.has_constant_bits |= min(map(min, found)) <= TRUE
            self._candidates.append(found)
        self._needed = self._read_later(nodes, self._false if self.has_constant_bits else ()) if any_choice else nodes
        self._homes = self._find_homes()

    @cached_property
    def _false(self) -> dict[int, int]:
        """For each node that was constant, its literal that was false."""
        return {literal >> 1: literal for literal in self._speller.equal_to(FALSE, self.wanted[0].valid)}

    def lies_below(self, node: int) -> bool:
        """Whether every bit of every wanted number has candidates, and none of them is past a node."""
        is_near = all(bit and bit[-1] >> 1 <= node for found in self._candidates for bit in found)
        return is_near and not any(self._dead)

    def spell(self, index: int) -> Spelt | None:
        wanted, speller, home = self.wanted[index], self._speller, self._homes[index]
        if isinstance(wanted.number, Fixed):
            return self._spell_integer(index)

        def narrowed(bit: int, literals: list[int]) -> list[int]:
            literals = [each for each in literals if not (speller.value(each) ^ bit) & wanted.valid] or literals
            return [literal for literal in literals if literal in home] or literals

        needed = [[each for each in bit if each >> 1 in self._needed] for bit in self._candidates[index]]
        read = [some or every for some, every in zip(needed, self._candidates[index], strict=True)]
        found = list(map(narrowed, wanted.signature, read, strict=True))
        if not wanted.exact or (word := speller.spell(wanted, found) or speller.spell(wanted, read)) is None:
            return None
        if isinstance(wanted.number, Ieee) and not wanted.varies(wanted.signature[-1]):
            # Only NaN has another sign. Its gate, as a leaf, leaves the operators above in their general shape.
            negative = int(bool(wanted.signature[-1] & wanted.exact))
            needed[-1] = [literal ^ negative for literal in (*self._kept_signs(wanted, word), FALSE)]
            if len(self.wanted) == 1 and min(abs(needed[-1][0] - bit) for bit in word[:-1]) < _NEAR:
                word = (*word[:-1], needed[-1][0])
        twins = {
            literal >> 1: (literal, bit)
            for bit, literals in zip(word, found, strict=True)
            for literal in literals
            if literal >> 1 > bit >> 1 > 0 and literal >> 1 in self._needed and self._is_gate(literal >> 1)
            if not (speller.value(literal) ^ speller.value(bit)) & wanted.valid
        }
        return Spelt(word, list(twins.values()), needed, self._dead[index])

    def _spell_integer(self, index: int) -> Spelt | None:
        """Many bits of such a number equal one another or an operand's, and later logic may read any of the copies."""
        found = self._candidates[index]
        if not all(found):
            return None
        if self.wanted[index].valid.bit_length() >= LANES:
            # Another node's sum may share its low bits with this one, though it reads them from other signals.
            centre = median_low(literals[-1] for literals in found[len(found) // 2 :])
            near = ([each for each in bit if abs(each - centre) < 2 * _NEAR] for bit in found)
            found = [
                sorted({*close, *(each for each in bit if each >> 1 in self._given)}) if close else bit
                for close, bit in zip(near, found, strict=True)
            ]
        word = tuple(literals[0] for literals in found)
        if len(self.wanted) == 1:
            copies = [(literal, literals[0]) for literals in found for literal in literals[1:]]
            copies += ((literal, FALSE) for literal in self._false.values())
            return Spelt(word, self._loose_ends(word, copies), [[] for _ in found], self._dead[index])
        twins = {
            literal >> 1: (literal, literals[0])
            for literals in found
            for literal in literals[1:]
            if self._is_gate(literal >> 1) and (literal >> 1 in self._needed or self._escapes(literal >> 1))
        }
        return Spelt(word, list(twins.values()), [[] for _ in found], self._dead[index])

    def _loose_ends(self, word: Word, copies: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """The copies that later logic needs merged in order to follow from the word.

        A copy that follows from the word already is left alone. It may be one only for the sums that occur.
        """
        left, right = self._fanout.circuit.left, self._fanout.circuit.right
        by_node = {literal >> 1: (literal, bit) for literal, bit in copies}
        known = {bit >> 1 for bit in word} | {node for node in by_node if node in self._given}
        follows, loose = set[int](), list[int]()
        for node in sorted(self._values):
            if node in self._fanout.constants:
                known.add(node)
            elif node not in known and node not in self._given:
                if left[node] >> 1 in known and right[node] >> 1 in known:
                    follows.add(node)
                elif node in by_node:
                    loose.append(node)
                else:
                    continue
                known.add(node)
        read = set(filter(self._escapes, (*follows, *loose)))
        for node in sorted(follows, reverse=True):
            if node in read:
                read.update((left[node] >> 1, right[node] >> 1))
        return [by_node[node] for node in loose if node in read]

    def needed_constants(self, nodes: set[int]) -> list[int]:
        """Literals that were always false, and that later logic reads beside these nodes or on their own."""
        fanout, exact = self._fanout, reduce(and_, (each.exact for each in self.wanted))
        varied = {node for node in nodes if node in self._values and self._values[node] & exact not in (0, exact)}
        beside = {*self._false, *(nodes - varied)}
        later, needed = fanout.determined_by(varied, beside), self._read_later(varied, beside)
        return [
            literal
            for node, literal in self._false.items()
            if self._is_gate(node) and node not in later and node not in fanout.constants
            if node in needed or self._escapes(node)
        ]

    def _kept_signs(self, wanted: Wanted, word: Word) -> list[int]:
        """Literals that are false unless the number is NaN and that later logic reads, nearest to the word first."""
        if wanted.exact not in self._signs:
            found = self._speller.equal_to(FALSE, wanted.exact)
            quiet = {literal >> 1: literal for literal in found if self._is_gate(literal >> 1)}
            nodes = {bit >> 1 for bit in word[:-1] if bit > TRUE} if len(self.wanted) == 1 else set()
            later, readers = self._fanout.determined_by(nodes, quiet), self._fanout.readers
            read = (node for node in quiet if self._escapes(node) or not later.isdisjoint(readers(node)))
            self._signs[wanted.exact] = [quiet[node] for node in read if node not in later]
        middle = sorted(word)[len(word) // 2]
        return sorted(self._signs[wanted.exact], key=lambda literal: abs(literal - middle))[:_MOST_SIGNS]

    def _escapes(self, node: int) -> bool:
        return self._fanout.escapes(node, self._values)

    def _is_gate(self, node: int) -> bool:
        return self._fanout.circuit.left[node] > 0

    def _read_later(self, nodes: set[int], bystanders: Collection[int]) -> set[int]:
        """Those of some nodes and bystanders that the rest of the circuit sees, and that no others determine."""
        later, dead_ends = self._fanout.determined_by(nodes, bystanders), set[int]()
        left, right = self._fanout.circuit.left, self._fanout.circuit.right

        def gets_out(source: int) -> bool:
            stack, seen = [source], {source}
            while stack:
                if self._escapes(node := stack.pop()):
                    return True
                onward = [gate for gate in self._fanout.readers(node) if gate in later and gate not in dead_ends]
                stack += (gate for gate in onward if gate not in seen)
                seen.update(onward)
            dead_ends.update(seen)
            return False

        beside = {node for gate in later for node in (left[gate] >> 1, right[gate] >> 1)} if bystanders else set()
        return set(filter(gets_out, (nodes | beside) - later))

    def _find_homes(self) -> list[range]:
        """For each wanted number, the literals that lie nearer to its low bits than to any other number's.

        Products with similar weights have high bits that differ in too few cases for simulation to tell them apart.
        """
        if self.wanted[0].number.width <= NARROW_BITS:
            # Here simulation has every case, and a product that is computed twice needs both its copies.
            return [range(2 * len(self._fanout.circuit))] * len(self.wanted)
        centres = [max((bit[-1] for bit in found[:3] if bit), default=0) for found in self._candidates]
        ordered = sorted(set(centres))
        borders = [0, *((a + b) // 2 for a, b in pairwise(ordered)), 2 * len(self._fanout.circuit)]
        homes = dict(zip(ordered, starmap(range, pairwise(borders)), strict=True))
        return [homes[centre] for centre in centres]


def _dead_places(wanted: Wanted, candidates: Sequence[list[int]]) -> list[int]:
    """Rounding drops the low bits of a fixed-point sum, so nothing computes those that carry into no higher one."""
    absent = [place for place, literals in enumerate(candidates) if not literals]
    if isinstance(number := wanted.number, Radix):
        # The other bits of a one-hot digit tell its value, so nothing need read the bit for 0.
        return absent if all((place + 1) % number.base == 0 and place < number.width - 2 for place in absent) else []
    return absent if isinstance(wanted.number, Fixed) and max(absent, default=0) < 2 * len(candidates) // 3 else []
