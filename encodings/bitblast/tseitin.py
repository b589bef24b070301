"""The walk that CNF and SMT-LIB share: number a circuit's nodes on demand, and define each from earlier ones.

A *term* is a signed number as in DIMACS: k is the k-th Boolean unknown and -k is its negation.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from bitblast.gates import template
from bitblast.operators import Operator

TRUTH = 1
"""The term that is always true."""


class Tseitin(ABC):
    """Encodes only the cones asked for, each node once. The circuit may grow meanwhile.

    Definitions are equivalences, so every term has its literal's value in every model.
    """

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.terms = {FALSE: -TRUTH, TRUE: TRUTH}
        """The term of each literal encoded so far."""
        self.unknowns = TRUTH

    def term(self, literal: int) -> int:
        return self.terms.get(literal) or self._encode(self.circuit, self.terms, literal)

    @abstractmethod
    def _define_and(self, out: int, a: int, b: int) -> None: ...

    @abstractmethod
    def _define_mux(self, out: int, condition: int, then: int, otherwise: int) -> None:
        """An exclusive or if `then` is `-otherwise`."""

    def _fresh(self) -> int:
        self.unknowns += 1
        return self.unknowns

    def _cell(self, operator: Operator, operands: Sequence[Sequence[int]]) -> list[int]:
        """The result's terms. The template is copied first, so that constant and repeated operand bits fold."""
        copy, literals = Circuit(), {-TRUTH: FALSE, TRUTH: TRUE}
        inputs = [term for operand in operands for term in operand]
        for term in inputs:
            if term not in literals:
                literals[term] = copy.variable()
                literals[-term] = literals[term] ^ 1
        terms = {literal: term for term, literal in literals.items()}
        result = copy.import_cone(*template(operator), (literals[term] for term in inputs))
        return [self._encode(copy, terms, literal) for literal in result]

    def _encode(self, circuit: Circuit, terms: dict[int, int], root: int) -> int:
        left, right, stack = circuit.left, circuit.right, [root]
        while stack:
            literal = stack[-1] & ~1
            if literal in terms:
                stack.pop()
                continue
            a, b = left[literal >> 1], right[literal >> 1]
            if a < 0:
                cell = circuit.cells[~a]
                if missing := [bit for word in cell.operands for bit in word if bit not in terms]:
                    stack += reversed(missing)
                    continue
                operands = [[terms[bit] for bit in word] for word in cell.operands]
                for bit, out in zip(cell.result, self._cell(cell.operator, operands), strict=True):
                    terms[bit], terms[bit ^ 1] = out, -out
                continue
            if a == 0:
                out = self._fresh()
            elif a & b & 1 and (mux := _as_mux(left, right, a >> 1, b >> 1)):
                condition, then, otherwise = mux
                if not (condition in terms and then in terms and otherwise in terms):
                    stack += mux
                    continue
                self._define_mux(out := self._fresh(), terms[condition], terms[then], terms[otherwise])
            elif a in terms and b in terms:
                self._define_and(out := self._fresh(), terms[a], terms[b])
            else:
                stack += (b, a)
                continue
            terms[literal], terms[literal ^ 1] = out, -out
            stack.pop()
        return terms[root]


def _as_mux(left: Sequence[int], right: Sequence[int], first: int, second: int) -> tuple[int, int, int] | None:
    """Condition and branches, if "neither of these two nodes" is a multiplexer."""
    a, b, c, d = left[first], right[first], left[second], right[second]
    if a <= 0 or c <= 0:
        return None
    if a ^ c == 1:
        return a, b ^ 1, d ^ 1
    if a ^ d == 1:
        return a, b ^ 1, c ^ 1
    if b ^ c == 1:
        return b, a ^ 1, d ^ 1
    if b ^ d == 1:
        return b, a ^ 1, c ^ 1
    return None
