"""Cutting gates into rules that fit a budget. Each rule takes one round.

The least number of rounds comes from Lawler, Levitt and Turner's labelling: a gate joins the rules of its latest
operands if they fit one rule together, and otherwise starts the next round. With no limit on copies, no cut of the
same gates is quicker.
"""

import math
from array import array
from typing import NamedTuple

from bitblast.aig import FALSE, Word
from bitblast.circuit import Circuit
from verify.model.formulas import HUGE, formula_sizes
from verify.translate.to_program.budget import Budget
from verify.translate.to_program.operators import Gates


class Block(NamedTuple):
    """Rules that settle. The variables of `logic` are the arguments' bits, and then a predicate for each rule."""

    logic: Circuit
    rules: array[int]
    result: Word
    """Which rule has each bit of the result."""
    rounds: int
    """After the arguments have been steady for so many rounds, the result is right."""
    size: int


class Operators:
    """The gates that a result depends on, with the three of an exclusive or as one."""

    def __init__(self, gates: Gates) -> None:
        circuit, self.result = gates
        self.inputs = len(circuit.variables)
        self.first, self.second = first, second = circuit.left.tolist(), circuit.right.tolist()
        self.is_xor, self.order = bytearray(len(circuit)), list[int]()
        self.uses = uses = [0] * len(circuit)
        for bit in self.result:
            uses[bit >> 1] += 1
        for node in range(len(circuit) - 1, self.inputs, -1):
            if uses[node]:
                if first[first[node] >> 1] ^ first[second[node] >> 1] == 1 and (operands := circuit.xor_operands(node)):
                    (first[node], second[node]), self.is_xor[node] = operands, 1
                uses[first[node] >> 1] += 1
                uses[second[node] >> 1] += 1
                self.order.append(node)
        self.order.reverse()


class Cutter:
    """Operators, each with the first round in which a rule can give its value, and that rule's size."""

    def __init__(self, operators: Operators, budget: Budget) -> None:
        self._operators, self._budget = operators, budget
        first, second, uses = operators.first, operators.second, operators.uses
        most_size, most_depth, most_copies = (limit if limit < HUGE else math.inf for limit in budget)
        self._levels, self._sizes = levels, sizes = [0] * len(first), [1] * len(first)
        # The round, size and depth that a node brings to its readers' rules. A predicate is a name in the next round.
        as_operand = [(1, 1, 0)] * len(first)
        for node in operators.order:
            (level, size, depth), (other_level, other_size, other_depth) = (
                as_operand[first[node] >> 1],
                as_operand[second[node] >> 1],
            )
            if level == other_level:
                size, depth = size + other_size, (depth if depth > other_depth else other_depth) + 1
            elif level > other_level:
                size, depth = size + 1, depth + 1
            else:
                level, size, depth = other_level, other_size + 1, other_depth + 1
            if size > most_size or depth > most_depth:
                level, size, depth = level + 1, 2, 1
            levels[node], sizes[node] = level, size
            is_named = most_copies < (uses[node] - 1) * (size - 1)
            as_operand[node] = (level + 1, 1, 0) if is_named else (level, size, depth)
        self.fewest_rounds = max(1, *(levels[bit >> 1] for bit in operators.result))

    def cut(self, rounds: int) -> Block:
        """Rules that take no more rounds than this. A gate is repeated only where it would be late otherwise."""
        first, second, uses, levels = self._operators.first, self._operators.second, self._operators.uses, self._levels
        most_size, most_depth, _ = self._budget
        due, inputs, members = [0] * len(first), self._operators.inputs, dict[int, list[int]]()
        for bit in self._operators.result:
            due[bit >> 1] = rounds
        for root in reversed(self._operators.order):
            if not (latest := due[root]):
                continue
            size, inside, border = 2, [root], [(first[root] >> 1, 1), (second[root] >> 1, 1)]
            if levels[root] == latest:
                size, inside, border = self._late_gates(root)
            for node, depth in border:
                if node <= inputs:
                    continue
                if depth and uses[node] == 1 and not due[node] and size < most_size and depth < most_depth:
                    size += 1
                    inside.append(node)
                    border += (first[node] >> 1, depth + 1), (second[node] >> 1, depth + 1)
                elif not 0 < due[node] < latest:
                    due[node] = latest - 1
            members[root] = inside
        return _block(self._operators, members)

    def _late_gates(self, root: int) -> tuple[int, list[int], list[tuple[int, int]]]:
        """A rule's size and gates if it has all that are ready no sooner than its root, and the nodes that they read.

        Each of those comes with its depth, or with 0 if a shared gate reads it, so that it may not join the rule.
        """
        first, second, uses, levels = self._operators.first, self._operators.second, self._operators.uses, self._levels
        level, inside, border = levels[root], {root: None}, []
        queue = [(first[root] >> 1, 1), (second[root] >> 1, 1)]
        for node, depth in queue:
            if levels[node] < level:
                border.append((node, depth))
            elif node not in inside:
                inside[node] = None
                depth = depth + 1 if depth and uses[node] == 1 else 0
                queue += (first[node] >> 1, depth), (second[node] >> 1, depth)
        return self._sizes[root], list(inside), border


def _block(operators: Operators, members: dict[int, list[int]]) -> Block:
    """From the operators in each rule, last rule first."""
    first, second, is_xor, inputs = operators.first, operators.second, operators.is_xor, operators.inputs
    roots = list(reversed(members))
    places = {root: place for place, root in enumerate(roots)}
    # Every bit of the result gets a predicate, even if it is a constant, an argument's or the same as another.
    owners = {bit >> 1: index for index, bit in enumerate(operators.result) if bit >> 1 in places}
    logic = Circuit()
    variables = logic.word(inputs + len(roots) + len(operators.result) - len(owners))
    signals, ready = dict(enumerate((FALSE, *variables[:inputs]))), [0] * len(first)
    rules, formulas, and_, xor = array("i"), dict[int, int](), logic.and_, logic.xor
    for root, predicate in zip(roots, variables[inputs:], strict=False):
        made, latest = dict[int, int](), 0
        for node in sorted(members[root]):
            a, b = first[node], second[node]
            if (x := made.get(a >> 1)) is None:
                x, latest = signals[a >> 1], max(latest, ready[a >> 1])
            if (y := made.get(b >> 1)) is None:
                y, latest = signals[b >> 1], max(latest, ready[b >> 1])
            made[node] = (xor if is_xor[node] else and_)(x ^ a & 1, y ^ b & 1)
        formulas[root], ready[root] = made[root], latest + 1
        # A predicate holds a gate and not its negation, so every cut unrolls to the very same gates.
        negated = (operators.result[owners[root]] if root in owners else made[root]) & 1
        signals[root] = predicate ^ negated
        rules.append(made[root] ^ negated)
    result = []
    for index, bit in enumerate(operators.result):
        if owners.get(bit >> 1) == index:
            result.append(places[bit >> 1])
        else:
            result.append(len(rules))
            rules.append((formulas if bit >> 1 in formulas else signals)[bit >> 1] ^ bit & 1)
    logic.gate_table.clear()
    sizes = formula_sizes(logic)[0]
    return Block(logic, rules, tuple(result), max(1, *ready), sum(sizes[rule >> 1] for rule in rules))
