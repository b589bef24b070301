"""Circuits as clauses."""

from collections.abc import Callable, Iterable

from bitblast.circuit import Circuit
from bitblast.tseitin import TRUTH, Tseitin


class CnfEncoder(Tseitin):
    """Hands each clause to `add_clause` as it is made."""

    def __init__(self, circuit: Circuit, add_clause: Callable[[list[int]], object]) -> None:
        super().__init__(circuit)
        self._add_clause = add_clause
        add_clause([TRUTH])

    def _define_and(self, out: int, a: int, b: int) -> None:
        add_clause = self._add_clause
        add_clause([-out, a])
        add_clause([-out, b])
        add_clause([out, -a, -b])

    def _define_mux(self, out: int, condition: int, then: int, otherwise: int) -> None:
        add_clause = self._add_clause
        add_clause([-out, -condition, then])
        add_clause([out, -condition, -then])
        add_clause([-out, condition, otherwise])
        add_clause([out, condition, -otherwise])
        if then != -otherwise:
            # Implied, but they let branches that agree propagate before the condition is known.
            add_clause([-out, then, otherwise])
            add_clause([out, -then, -otherwise])


def dimacs(circuit: Circuit, asserted: Iterable[int]) -> str:
    """A problem that is satisfiable if the literals can all be true. The circuit's variables are 2, 3 and so on."""
    clauses: list[list[int]] = []
    encoder = CnfEncoder(circuit, clauses.append)
    for literal in circuit.variables:
        encoder.term(literal)
    units = [[encoder.term(literal)] for literal in asserted]
    lines = [" ".join(map(str, (*clause, 0))) for clause in clauses + units]
    return "\n".join((f"p cnf {encoder.unknowns} {len(lines)}", *lines, ""))
