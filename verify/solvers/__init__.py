"""python-sat and z3 behind one incremental interface over a circuit's literals."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

from bitblast.circuit import Circuit

Backend = Literal["sat", "z3"]


class Solver(Protocol):
    """Encodes a literal's cone when it is first mentioned, so the circuit may grow between calls."""

    def add_clause(self, literals: Iterable[int]) -> None:
        """Require from now on that one of the literals is true."""

    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        """Whether the assumptions can all be true; None if the budget of conflicts ran out."""

    def values(self, literals: Iterable[int]) -> list[int]:
        """After True: 0 or 1 for each literal, which is a variable (0 if never mentioned) or was mentioned."""

    def core(self) -> set[int]:
        """After False: assumptions that already contradict the clauses."""


def new_solver(circuit: Circuit, backend: Backend) -> Solver:
    # Imported here because each library costs start-up time.
    if backend == "z3":
        from verify.solvers.smt import SmtSolver

        return SmtSolver(circuit)
    from verify.solvers.sat import SatSolver

    return SatSolver(circuit)
