"""Choose where to split a box: at the input or the sum that leaves the thresholds most in doubt.

An interval forgets that two uses of a sum have the same value, so an activation that reads its argument many times
widens it many times over. Halving the sum's interval mends that sooner than fixing its many small terms would.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from bitblast.circuit import is_switched
from bitblast.operators import Kind
from verify.prove.claims.intervals.boxes import Outlook, Space, part
from verify.prove.claims.intervals.plan import BITS, GATES, SPELT, SWITCHED, Indexes, Plan, Step
from verify.prove.claims.intervals.scale import Interval, Places, Reals, scale_of
from verify.prove.claims.obligation import Number

_SAMPLED_BOXES = 16
_URGENT = 1e6
"""The score of a variable that the goals read through gates alone."""
_FAINT = 1e-3
_TINY = 1e-100
_SUM_SHARE = 0.35
"""A sum's score against a variable's of the same influence. Halving only halves, and some halves hold no input."""


def worth_splitting(plan: Plan) -> list[Number]:
    """The inputs, and the sums that are read more than once."""
    cells = plan.obligation.circuit.cells
    readers = Counter(word for cell in cells for word in cell.operands)
    sums = (
        Number(operator.result, result)
        for operator, operands, result in cells
        if operator.kind in (Kind.ADD, Kind.SUM, Kind.FUSED) and operator.result and readers[result] > 1
        if any(readers[word] == 1 and not is_switched(word) for word in operands)
    )
    return [*plan.sources, *(each for each in sums if each in plan.slots)]


def choose_splits(space: Space, outlook: Outlook) -> tuple[Indexes, Places]:
    plan, surely, count = space.plan, outlook.surely, len(space.variables)
    lanes = np.flatnonzero(~(outlook.is_empty | outlook.is_proved))
    subjects, pivots = np.full(surely.shape[1], -1), np.zeros(surely.shape[1], np.int64)
    if not lanes.size or not len(outlook.boxes.low):
        return subjects, pivots
    influence = _influences(plan, outlook, lanes[:: -(-len(lanes) // _SAMPLED_BOXES)])
    by_node = _node_scores(plan, outlook, influence)
    scores: NDArray[np.float64] = np.zeros(outlook.boxes.low.shape)
    for row, variable in enumerate(space.variables.tolist()):
        scores[row] = (by_node.get(variable >> 1, 0) + _TINY) * ~(surely[variable] | surely[variable ^ 1])
    # Where a goal is surely false, only the inputs can show whether the box holds any.
    has_hope = ~surely[[goal ^ 1 for goal in plan.obligation.goals]].any(axis=0)
    row_of = {variable >> 1: row for row, variable in enumerate(space.variables.tolist())}
    for place, (each, slot) in enumerate(zip(space.numbers, space.slots, strict=True)):
        scale, (low, high) = scale_of(each.format), part(outlook.numbers, slot)
        score = _SUM_SHARE * influence[slot] * (scale.reals(high) - scale.reals(low))
        if place < len(plan.sources):
            bits = [row_of[bit >> 1] for bit in each.word if bit >> 1]
            scores[count + place], scores[bits] = (score + scores[bits].max(axis=0) + _TINY) * (low < high), 0
        else:
            scores[count + place] = score * has_hope
    lanes = lanes[scores.max(axis=0)[lanes] > 0]
    subjects[lanes] = scores.argmax(axis=0)[lanes]
    for number in {each.format for each in space.numbers}:
        rows = [row for each, row in space.rows.items() if each.format == number]
        halved = np.flatnonzero(np.isin(subjects, rows))
        pivots[halved] = scale_of(number).middle(part(outlook.numbers, (space.slots[subjects[halved] - count], halved)))
    return subjects, pivots


def _node_scores(plan: Plan, outlook: Outlook, influence: Reals) -> dict[int, Reals]:
    """For the nodes in doubt, how much knowing each would help in each box."""
    surely, obligation = outlook.surely, plan.obligation
    scores: dict[int, Reals] = {}

    def credit(literals: Indexes, amounts: Reals) -> None:
        for literal, amount in zip(
            literals.tolist(), amounts * ~(surely[literals] | surely[literals ^ 1]), strict=True
        ):
            scores[literal >> 1] = scores[literal >> 1] + amount if literal >> 1 in scores else amount

    credit(np.array(obligation.goals, np.intp), np.array(_URGENT))
    for kind, scale, columns, _ in reversed(plan.steps):
        if kind == GATES:
            columns = columns[:, [literal >> 1 in scores for literal in columns[0].tolist()]]
            if columns.size:
                amounts = np.stack([scores.pop(literal >> 1) for literal in columns[0].tolist()])
                credit(columns[1], amounts / 2)
                credit(columns[2], amounts / 2)
        elif scale is not None and kind == SWITCHED:
            columns = columns[:, columns[1] > 0]
            credit(
                columns[1], (influence[columns[0]] * abs(scale.reals(columns[2]) - scale.reals(columns[3])))[:, None]
            )
    return scores


def _influences(plan: Plan, outlook: Outlook, lanes: Indexes) -> Reals:
    """For each slot, about how far a change of 1 moves the thresholds in doubt, as a share of their intervals."""
    numbers, influence = part(outlook.numbers, np.s_[:, lanes]), np.zeros(len(plan.slots))
    for step in reversed(plan.steps):
        kind, scale, (target, *operands), _ = step
        if scale is None or kind in (SWITCHED, SPELT, Kind.IS_CANONICAL):
            continue
        if kind == BITS:
            np.add.at(influence, target, _inverse_width(step, numbers, [target]))
            continue
        if kind in (Kind.AT_LEAST, Kind.SAME):
            is_open = ~(outlook.surely[target] | outlook.surely[target ^ 1])[:, lanes]
            onward = (is_open.mean(axis=1) + _FAINT) * _inverse_width(step, numbers, operands)
        else:
            onward = influence[target]
        slots = operands[kind == Kind.SELECT :]
        for each, slope in zip(slots, _slopes(step, numbers, slots), strict=False):
            np.add.at(influence, each, onward * slope)
    return influence


def _slopes(step: Step, numbers: Interval, slots: list[Indexes]) -> list[Reals | float]:
    a, b = part(numbers, slots[0]), part(numbers, slots[-1])
    match step.kind:
        case Kind.MUL | Kind.PRODUCT | Kind.FUSED:
            second, first = (step.scales[at].reals(np.stack(part(numbers, slots[at]))) for at in (1, 0))
            return [*(abs(other).max(axis=0).mean(axis=1) for other in (second, first)), 1]
        case Kind.MAX:
            share = ((a.high >= b.low).mean(axis=1) + (a.low > b.high).mean(axis=1)) / 2
            return [share + _FAINT, 1 - share + _FAINT]
        case Kind.RELU:
            return [(a.high > 0).mean(axis=1) + _FAINT]
        case Kind.HEAVISIDE:
            return [(((a.low <= 0) & (a.high > 0)).mean(axis=1) + _FAINT) * _inverse_width(step, numbers, slots)]
    return [1, 1]


def _inverse_width(step: Step, numbers: Interval, slots: list[Indexes]) -> Reals:
    assert step.scale is not None
    low, high = map(step.scale.reals, part(numbers, np.stack(slots)))
    width = (high - low).sum(axis=0).mean(axis=1)
    return np.asarray(1 / np.where(width > 0, width, 1))
