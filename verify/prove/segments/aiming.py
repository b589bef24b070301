"""From a state that breaks a segment to an input that reaches it, by numerical search.

A solver has to invert sums of wide products bit by bit. But a network is piecewise linear, so differential evolution
gets within rounding error of the wanted values quickly, and among those inputs many hit them exactly.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bitblast.aig import FALSE
from bitblast.compiled import Evaluator, to_bits, to_planes
from bitblast.formats import Ieee
from verify.prove.claims.obligation import Assignment
from verify.prove.claims.screening import simulate
from verify.prove.patterns import Bits, Patterns
from verify.prove.segments.kernel import Segment
from verify.prove.simulation import LANES
from verify.system.pair import Pair

Reals = NDArray[np.float64]

_MOST_NODES = 256
_TRIES = 32
_ROUNDS = (1, 2, 3, 5)
_GENERATIONS = 250
_MOST_STALE = 40


def aimed_inputs(pair: Pair, segment: Segment, state: Assignment) -> Iterator[Assignment]:
    """Inputs under which a network's nodes take those values of the state that the failure depends on."""
    for side, system in enumerate(pair.systems):
        number = system.numbers[0][0] if 0 < len(system.numbers) <= _MOST_NODES else None
        is_plain = bool(pair.parameters) and all(each == number for each, _ in (*pair.parameters, *system.numbers))
        if isinstance(number, Ieee) and number.width <= 64 and number.exponent_bits <= 11 and is_plain:
            with np.errstate(all="ignore"):
                targets = _needed_values(segment, state, side, number)
                found = (_evolve(pair, side, number, targets, rounds) for rounds in _ROUNDS if targets)
                assignment = next(filter(None, found), None)
            if assignment:
                yield assignment


def _needed_values(segment: Segment, state: Assignment, side: int, number: Ieee) -> dict[range, float]:
    """The nodes for which another value usually mends the segment, each with its value."""
    cut, system = segment.cut, segment.unrollers.pair.systems[side]
    held = {registers: cut.registers[side][registers.start : registers.stop] for _, registers in system.numbers}
    held = {registers: word for registers, word in held.items() if min(word) >= FALSE}
    row_of = {literal >> 1: row for row, literal in enumerate(cut.logic.variables)}
    lanes = np.repeat(np.array(state, np.uint8)[:, None], _TRIES * len(held) + 1, axis=1)
    for place, word in enumerate(held.values()):
        rows = [row_of[node] for node in cut.logic.cone(word) if node in row_of]
        lanes[rows, place * _TRIES : (place + 1) * _TRIES] ^= Patterns(_TRIES, seed=place).bits(len(rows))
    essential = [goal.literal for goal in segment.goals if not goal.is_relation]
    holds = simulate(segment.circuit, lanes, essential).min(axis=0, initial=1)
    mended = holds[:-1].reshape(len(held), _TRIES).mean(axis=1)
    targets = {
        registers: float(_values(number, simulate(cut.logic, lanes[:, -1:], word))[0])
        for (registers, word), share in zip(held.items(), mended, strict=True)
        if share > 0.6
    }
    return targets if np.isfinite(list(targets.values())).all() else {}


def _evolve(pair: Pair, side: int, number: Ieee, targets: dict[range, float], rounds: int) -> Assignment | None:
    rng, system = np.random.default_rng(rounds), pair.systems[side]
    largest = float(number.decode(number.largest))
    low, high = np.array([link.range or (-largest, largest) for link in pair.correspondence.inputs], float).T[..., None]
    evaluator, rows = Evaluator(system.logic, LANES // 64), np.array(system.logic.variables) >> 1

    def distance(inputs: Reals) -> Reals:
        planes = to_planes(simulate(pair.setup, _bits(number, inputs), pair.starts[side]))
        for _ in range(rounds):
            evaluator.values[rows] = planes
            evaluator.run()
            planes = evaluator.read(system.next)
        state = to_bits(planes)
        errors = [
            (_values(number, state[held.start : held.stop]) - goal) / (abs(goal) or 1) for held, goal in targets.items()
        ]
        return np.asarray(np.nan_to_num(np.square(errors).sum(axis=0), nan=np.inf))

    scale = max(map(abs, targets.values())) or 1
    population = np.clip(rng.normal(0, scale, (len(low), LANES)) * rng.choice([0.3, 1, 3, 10], LANES), low, high)
    distances, stale = distance(population), 0
    for _ in range(_GENERATIONS):
        best = np.argsort(distances)[: LANES // 8]
        if distances[best[0]] == 0:
            return [int(bit) for bit in _bits(number, population)[:, best[0]]]
        base, first, second = rng.choice(best, LANES), rng.permutation(LANES), rng.permutation(LANES)
        step = rng.uniform(0.1, 0.8, LANES) * (population[:, first] - population[:, second])
        trial = np.clip(population[:, base] + step, low, high)
        trial_distances = distance(trial)
        stale = 0 if trial_distances.min() < distances[best[0]] else stale + 1
        if stale > _MOST_STALE:
            break
        better = trial_distances <= distances
        population[:, better], distances[better] = trial[:, better], trial_distances[better]
    return None


def _values(number: Ieee, bits: Bits) -> Reals:
    magnitude = (1 << np.arange(number.width - 1)) @ bits[:-1]
    field, fraction = np.divmod(magnitude, 1 << number.fraction_bits)
    significand = fraction + (field > 0) * (1 << number.fraction_bits)
    size = np.ldexp(significand.astype(float), np.maximum(field, 1) - number.bias - number.fraction_bits)
    return np.asarray(np.where(magnitude > number.largest, np.nan, np.where(bits[-1], -size, size)))


def _bits(number: Ieee, values: Reals) -> Bits:
    """The rows' numbers one after another, each rounded toward zero."""
    exponent = np.maximum(np.frexp(values)[1].astype(np.int64) - 1, 1 - number.bias)
    significand = np.ldexp(np.abs(values), number.fraction_bits - exponent).astype(np.int64)
    magnitude = np.where(values == 0, 0, (exponent + number.bias - 1 << number.fraction_bits) + significand)
    rows = np.concatenate((magnitude[:, None] >> np.arange(number.width - 1)[:, None] & 1, values[:, None] < 0), axis=1)
    return rows.reshape(-1, values.shape[1]).astype(np.uint8)
