"""z3, fed the same SMT-LIB text that we export."""

from collections.abc import Iterable, Sequence

import z3

from bitblast.circuit import Circuit
from bitblast.smtlib import SmtEncoder, name

NO_BUDGET = 2**32 - 1


class SmtSolver:
    """z3 turns each batch of floats into bits by its own rules, and its incremental SAT core takes it from there.

    Its general solver, which takes floats as they are, is three to eight times slower on one operator.
    """

    def __init__(self, circuit: Circuit) -> None:
        self._encoder = SmtEncoder(circuit)
        self._context = z3.Context()
        self._parser = z3.ParserContext(self._context)
        self._to_bits = z3.Then("simplify", "fpa2bv", "simplify", ctx=self._context)
        self._solver = z3.SolverFor("QF_FD", ctx=self._context)
        self._model: z3.ModelRef = None
        self._core: set[int] = set()

    def add_clause(self, literals: Iterable[int]) -> None:
        self._encoder.add_clause(literals)

    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        formulas = [self._formula(self._encoder.term(literal)) for literal in assumptions]
        self._flush()
        self._solver.set(max_conflicts=NO_BUDGET if conflicts is None else min(conflicts, NO_BUDGET))
        answer = self._solver.check(*formulas)
        if answer == z3.sat:
            self._model = self._solver.model()
            return True
        if answer == z3.unsat:
            failed = {formula.get_id() for formula in self._solver.unsat_core()}
            pairs = zip(assumptions, formulas, strict=True)
            self._core = {literal for literal, formula in pairs if formula.get_id() in failed}
            return False
        reason = self._solver.reason_unknown()
        if reason == "interrupted from keyboard":
            raise KeyboardInterrupt
        if conflicts is None:
            raise RuntimeError(f"z3 gave no answer: {reason}")
        return None

    def values(self, literals: Iterable[int]) -> list[int]:
        terms = self._encoder.terms
        return [self._value(terms[literal]) if literal in terms else literal & 1 for literal in literals]

    def core(self) -> set[int]:
        return self._core

    def _flush(self) -> None:
        if text := self._encoder.take():
            goal = z3.Goal(ctx=self._context)
            goal.add(self._parser.from_string(text))
            (bits,) = self._to_bits(goal)
            self._solver.add(bits.as_expr())

    def _formula(self, term: int) -> z3.BoolRef:
        unknown = z3.Bool(name(abs(term)), self._context)
        return unknown if term > 0 else z3.Not(unknown)

    def _value(self, term: int) -> int:
        return int(z3.is_true(self._model.eval(self._formula(term), model_completion=True)))
