"""Attention as a network can state it.

A network's `if` names the values of some inputs, so a condition becomes a clause for each term of its disjunctive
normal form. Where that form is too large, new predicates evaluate the condition, keep the schedule and raise a flag.
They need a round to do so. If the condition decides about round 0 itself, the whole program runs a round late.
"""

from functools import cache, cached_property

from bitblast import words
from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from verify.model.attention import Clause, Every, Rounds, Schedule, When, a_round_later
from verify.model.program import Program
from verify.solvers import new_solver
from verify.system.lowering import to_system
from verify.translate.to_network.cubes import Form, NormalForms
from verify.translate.to_network.design import Cube, Design, Names, Predicate

_CONFLICTS = 20_000


def with_plain_attention(program: Program, names: Names) -> tuple[Design, bool]:
    """The design, and whether its outputs come one round after the program's."""
    return _Rewriter(program, names).design()


class _Rewriter:
    def __init__(self, program: Program, names: Names) -> None:
        self.program, self.names, self.logic = program, names, program.logic.clone()
        self.predicates = list(map(Predicate, program.names, program.start, program.rules, strict=True))
        self.start = [program.literal(index) if bit is None else bit for index, bit in enumerate(program.start)]
        self.index_of = {program.literal(index): index for index in program.inputs}
        self.late_copy, self.latched = cache(self._late_copy), cache(self._latched)

    def design(self) -> tuple[Design, bool]:
        program = self.program
        conditions = self.logic.import_cone(program.logic, [each.condition for each in program.attention], self.start)
        schedules = [clause.schedule for clause in program.attention]
        forms = NormalForms(self.logic, conditions, sum(map(_length, schedules)))
        plain, easy, hard = list[Clause[Cube]](), list[Clause[int]](), list[Clause[int]]()
        for schedule, condition in zip(schedules, conditions, strict=True):
            form = forms.of(condition, _length(schedule))
            (hard if form is None else easy).append(Clause(schedule, condition))
            plain += self._clauses(schedule, form or [])

        is_late = False
        if hard:
            round_0 = self._round_0(forms, self._outputs_at_once(easy), self._outputs_at_once(hard))
            is_late = round_0 is None
            if round_0 is None:
                self._wait_a_round()
                plain = [Clause(a_round_later(clause.schedule, self.late_copy), clause.condition) for clause in plain]
            else:
                plain += self._clauses(Rounds(frozenset([0])), round_0)
            due = [self.logic.and_(self.latched(each.condition), self._due(each.schedule, is_late)) for each in hard]
            plain.append(Clause(When(self._add("attention", 0, self.logic.any_(due))), ()))
        never = Clause[Cube](Rounds(frozenset()), ())
        return Design(self.logic, self.predicates, program.inputs, program.outputs, plain or [never]), is_late

    def _clauses(self, schedule: Schedule, form: Form) -> list[Clause[Cube]]:
        cubes = (sorted((self.index_of[literal & ~1], literal & 1 ^ 1) for literal in cube) for cube in form)
        return [Clause(schedule, tuple(cube)) for cube in cubes]

    def _outputs_at_once(self, clauses: list[Clause[int]]) -> int:
        """The condition under which one of the clauses holds in round 0."""
        cases = []
        for clause in clauses:
            match clause.schedule:
                case Rounds(rounds):
                    due = int(0 in rounds)
                case Every(_, start):
                    due = int(start == 0)
                case When(index):
                    due = self.start[index]
            cases.append(self.logic.and_(due, clause.condition))
        return self.logic.any_(cases)

    def _round_0(self, forms: NormalForms, stated: int, wanted: int) -> Form | None:
        """What to add to the condition `stated` so that it covers `wanted`. None if no small form does."""
        if stated == TRUE:
            return []
        if (form := forms.of(wanted)) is not None:
            return form
        solver = new_solver(self.logic, "sat")
        if solver.solve([stated ^ 1, wanted], _CONFLICTS) is False:
            return []
        return forms.of(TRUE) if solver.solve([stated ^ 1, wanted ^ 1], _CONFLICTS) is False else None

    def _latched(self, condition: int) -> int:
        """A formula that has, in every round, the value that the condition had in round 0."""
        index = self._add("condition", 0, FALSE)
        rule = self.logic.or_(self.logic.variables[index], self.logic.and_(self._is_first_round, condition))
        self.predicates[index] = self.predicates[index]._replace(rule=rule)
        return rule

    @cached_property
    def _is_first_round(self) -> int:
        return self.logic.variables[self._add("first", 1, FALSE)]

    def _due(self, schedule: Schedule, is_late: bool) -> int:
        """A formula that says that the next round is one of the schedule's."""
        logic = self.logic
        if isinstance(schedule, When):
            return self.predicates[schedule.index].rule
        clock = to_system(Program("", (), Circuit(), (), (), (), (), (Clause(schedule, TRUE),)))
        indexes = [self._add(f"count{len(self.predicates)}", bit, FALSE) for bit in clock.start]
        count = [logic.variables[index] for index in indexes]
        following = logic.import_cone(clock.logic, clock.next, count)
        for index, rule in zip(indexes, following, strict=True):
            self.predicates[index] = self.predicates[index]._replace(rule=rule)
        return logic.import_cone(clock.logic, [clock.attention], count if is_late else following)[0]

    def _wait_a_round(self) -> None:
        """The program's own predicates keep their values through round 0."""
        for index, rule in enumerate(self.program.rules):
            waiting = words.select(self.logic, self._is_first_round, (self.logic.variables[index],), (rule,))[0]
            self.predicates[index] = self.predicates[index]._replace(rule=waiting)

    def _late_copy(self, index: int) -> int:
        """The same predicate, but false in round 0."""
        return self._add(f"{self.predicates[index].name}.late", 0, self.predicates[index].rule)

    def _add(self, name: str, start: int, rule: int) -> int:
        self.logic.variable()
        self.predicates.append(Predicate(self.names.fresh(name), start, rule))
        return len(self.predicates) - 1


def _length(schedule: Schedule) -> int:
    return len(schedule.rounds) if isinstance(schedule, Rounds) else 1
