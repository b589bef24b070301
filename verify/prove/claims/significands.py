"""A wide number times a constant: the two multiplier arrays are too unlike for a solver, and too wide to enumerate.

But the arrays see the exponent only through the hidden bit. With that as a leaf, a float32 array has 2^24 cases, and
once the products are merged only the rounding is left.
"""

from collections.abc import Callable
from math import inf
from random import Random

import numpy as np

from bitblast import words
from bitblast.aig import TRUE, Aig, Word, code_of
from bitblast.formats import Ieee
from bitblast.operators import Kind
from verify.prove.claims.derivation import Derivation, Ledger
from verify.prove.claims.fanout import Fanout
from verify.prove.claims.joins import enumerate_joins
from verify.prove.claims.obligation import Assignment, Claim, Join, Obligation
from verify.prove.claims.screening import variable_words
from verify.prove.patterns import Bits, Patterns, as_integers, code_bits

_MOST_FRACTION_BITS = 28
_LANES = 1 << 14
_MOST_LESSONS = 12
_SMALL_BITS = 19


def merge_significand_products(
    obligation: Obligation, gates: Obligation, exhaust: Callable[[Claim], None]
) -> Derivation | None:
    """Lemmas for `gates`, which is the obligation without cells. None unless it is about one such product."""
    numbers = variable_words(obligation.circuit)
    products = [cell for cell in obligation.circuit.cells if cell.operator.kind is Kind.MUL]
    if len(numbers) != 1 or len(products) != 1 or max(weight := products[0].operands[1]) > TRUE:
        return None
    ((word, number),) = numbers.items()
    if not isinstance(number, Ieee) or number.fraction_bits > _MOST_FRACTION_BITS:
        return None
    renamed = dict(zip(obligation.circuit.variables, gates.circuit.variables, strict=True))
    word = tuple(renamed.get(bit & ~1, 0) ^ bit & 1 for bit in word)
    derivation = Derivation(gates, Ledger())
    circuit = derivation.circuit
    significand, factor = _significand(circuit, number, word), _significand(circuit, number, weight)
    product = words.multiply(circuit, significand, factor)
    fanout = Fanout(circuit, circuit.cone([*product, *gates.goals]), ())
    exponent, patterns = word[number.fraction_bits : -1], Patterns(_LANES, seed=0)
    _merge_copies(derivation, fanout, exponent, patterns.bits(len(exponent)), significand[-1:], exhaust)
    samples = np.hstack((patterns.magnitudes(len(factor)), _long_carries(code_of(factor), len(factor))))
    _merge_copies(derivation, fanout, tuple(map(derivation.resolve, significand)), samples, product, exhaust)
    return derivation


def _significand(gates: Aig, number: Ieee, word: Word) -> Word:
    return (*word[: number.fraction_bits], gates.any_(word[number.fraction_bits : -1]))


def _long_carries(factor: int, width: int) -> Bits:
    """Numbers whose product with the factor is just above or below a round one. Only they expose unfinished sums."""
    random = Random(0)
    rounds = [random.getrandbits(length) << place for place in range(2 * width) for length in range(1, width + 1)]
    rounds += (1 << place for place in range(2 * width))
    near = {each // max(factor, 1) + step for each in rounds for step in (0, 1)}
    return code_bits([each for each in near if not each >> width], width)


def _merge_copies(
    derivation: Derivation, fanout: Fanout, given: Word, samples: Bits, wanted: Word, exhaust: Callable[[Claim], None]
) -> None:
    """Merge the wanted signals with their equals among the gates that a word, with these samples, determines."""
    places = {literal >> 1: place for place, literal in enumerate(given) if literal > TRUE}
    leaves = list(places)
    samples = (samples ^ (np.array(given) & 1).astype(np.uint8)[:, None])[list(places.values())]
    for _ in range(_MOST_LESSONS):
        every_lane = (1 << samples.shape[1]) - 1
        values = dict(zip(leaves, as_integers(samples), strict=True))
        for node in derivation.merges:
            if (leader := derivation.resolve(2 * node)) >> 1 in values:
                values[node] = values[leader >> 1] ^ every_lane * (leader & 1)
        fanout.propagate(values, every_lane)
        copies = _copies(derivation.circuit, values, wanted, every_lane)
        merges = [merge for merge in copies if merge[0] not in leaves and merge[0] not in derivation.merges]
        lemma = derivation.propose(leaves, merges=merges)
        if not merges or len(lemma.leaves) > len(leaves):
            return
        if (counterexample := _among_small_values(lemma.claim.obligation)) is None:
            exhaust(lemma.claim)
            if (counterexample := lemma.claim.counterexample) is None:
                derivation.add(lemma)
                return
        lane = np.array(counterexample, np.uint8)[:, None]
        samples = np.hstack((samples, lane, lane ^ np.eye(len(leaves), dtype=np.uint8)))


def _among_small_values(obligation: Obligation) -> Assignment | None:
    """A counterexample whose high bits are 0. Most are, and these cases take no time."""
    variables = obligation.circuit.variables
    places, high = tuple(range(len(variables))), tuple(literal ^ 1 for literal in variables[_SMALL_BITS:])
    steps = [Join(places[_SMALL_BITS:]), Join(places[:_SMALL_BITS], (0,))]
    return enumerate_joins(Obligation(obligation.circuit, high, obligation.goals), steps, inf)


def _copies(gates: Aig, values: dict[int, int], wanted: Word, every_lane: int) -> list[tuple[int, int]]:
    """Each node that first computes a wanted signal's values, with the earliest literal that does.

    Later copies are passed over: those inside a shifter only seem equal, since it rarely shifts far.
    """
    shapes = {node: value ^ every_lane * (value & 1) for node, value in sorted(values.items())}
    flags = {shapes[bit >> 1]: 1 << place for place, bit in enumerate(wanted) if shapes.get(bit >> 1)}
    behind, leaders, merges = dict[int, int](), dict[int, int](), []
    for node, shape in shapes.items():
        inherited = behind.get(gates.left[node] >> 1, 0) | behind.get(gates.right[node] >> 1, 0)
        behind[node] = inherited | flags.get(shape, 0)
        if behind[node] != inherited:
            leader = leaders.setdefault(shape, 2 * node ^ values[node] & 1)
            if leader >> 1 != node:
                merges.append((node, leader ^ values[node] & 1))
    return merges
