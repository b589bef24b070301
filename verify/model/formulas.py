"""Gates seen as formulas, in which an exclusive or is one operator and not three gates."""

from array import array
from collections.abc import Iterable, Sequence

from bitblast.aig import Aig
from verify.model.program import Program

HUGE = 1 << 30


def written_xor(logic: Aig, node: int) -> tuple[int, int] | None:
    """The operands of a gate's exclusive or, if `Aig.xor` makes just these gates from them.

    The `left` literals of its operands then differ in their last bit alone, which loops test before they call this.
    """
    operands = logic.xor_operands(node)
    return operands if operands and (operands[0] ^ operands[1]) & 1 else None


def shared_gates(logic: Aig, roots: Iterable[int]) -> array[int]:
    """In order, the gates that the roots' formulas would repeat unless they had names."""
    left, right, uses, shared = logic.left, logic.right, [0] * len(logic), array("i")
    for root in roots:
        uses[root >> 1] += 1
    for node in reversed(range(len(logic))):
        if uses[node] and (a := left[node]):
            b = right[node]
            if left[a >> 1] ^ left[b >> 1] == 1:
                a, b = written_xor(logic, node) or (a, b)
            uses[a >> 1] += 1
            uses[b >> 1] += 1
            if uses[node] > 1:
                shared.append(node)
    shared.reverse()
    return shared


def unused_stem(stem: str, names: Sequence[str]) -> str:
    """The stem, lengthened until no number after it makes one of the names."""
    taken = {name.rstrip("0123456789") for name in names if name.startswith(stem)}
    while stem in taken:
        stem += "_"
    return stem


def formula_sizes(logic: Aig, named: Iterable[int] = ()) -> tuple[array[int], array[int]]:
    """For each node, how many names its formula has and how deeply its operators nest.

    A `named` gate counts as one name in the formulas of others. Sizes stop growing at `HUGE`.
    """
    sizes, depths, is_named = array("i", [1]) * len(logic), array("i", [0]) * len(logic), bytearray(len(logic))
    for node in named:
        is_named[node] = 1
    left = logic.left
    for node, (a, b) in enumerate(zip(left, logic.right, strict=True)):
        if a:
            if left[a >> 1] ^ left[b >> 1] == 1:
                a, b = written_xor(logic, node) or (a, b)
            a, b = a >> 1, b >> 1
            size = (1 if is_named[a] else sizes[a]) + (1 if is_named[b] else sizes[b])
            first, second = 0 if is_named[a] else depths[a], 0 if is_named[b] else depths[b]
            sizes[node], depths[node] = size if size < HUGE else HUGE, (first if first > second else second) + 1
    return sizes, depths


def measures(program: Program) -> dict[str, int]:
    """A size is how often names occur in formulas. A `let` counts as a rule."""
    conditions = [clause.condition for clause in program.attention]
    lets = shared_gates(program.logic, [*program.rules, *conditions]) if program.abbreviations else array("i")
    (sizes, depths), named = formula_sizes(program.logic, lets), set(lets)
    # A rule that is just a let has one name, as the constant's formula does.
    formulas = [*lets, *(0 if rule >> 1 in named else rule >> 1 for rule in program.rules)]
    return {
        "predicates": len(program.names),
        "abbreviations": len(lets),
        "size": sum(map(sizes.__getitem__, formulas)),
        "rule_size": max(map(sizes.__getitem__, formulas), default=0),
        "rule_depth": max(map(depths.__getitem__, formulas), default=0),
    }
