"""Answer one obligation as it stands, without looking for operators in it."""

from collections.abc import Sequence
from math import inf

from bitblast.aig import FALSE
from bitblast.exhaustive import FEWEST_VARIABLES, find_satisfying
from bitblast.formats import Fixed
from bitblast.gates import expand
from verify.prove.claims.joins import CASE_OVERHEAD, TooManyCases, enumerate_joins
from verify.prove.claims.obligation import ByEnumeration, ByGates, BySolver, BySweep, Claim, Join, Obligation
from verify.prove.claims.screening import affordable_lanes, counterexamples, random_assignments
from verify.prove.claims.significands import merge_significand_products
from verify.prove.claims.sweeping import Classes, after_merges, sweep
from verify.prove.patterns import Bits
from verify.solvers import Backend, new_solver

_QUICK_WORK = 1 << 36
"""Gates × cases that an enumeration may take at once: about half a second."""
_TINY_WORK = 1 << 29
_SCREENING_LANES = 1 << 15
_QUICK_CONFLICTS = 200
_INTEGER_PATIENCE = 10
_FIRST_CONFLICTS = 300
_QUICK_GATES = 2000
_CONFLICTS_A_SECOND = 30_000
_COMPILED_WORK_A_SECOND = 3e12


def without_cells(obligation: Obligation) -> Obligation:
    circuit, roots = expand(obligation.circuit, [*obligation.assumptions, *obligation.goals])
    count = len(obligation.assumptions)
    return Obligation(circuit, tuple(roots[:count]), tuple(roots[count:]))


def solve(claim: Claim, backend: Backend, conflicts: int | None = None) -> None:
    obligation = claim.obligation
    circuit = obligation.circuit
    if obligation.is_trivial:
        claim.method = BySolver()
        return
    solver = new_solver(circuit, backend)
    for literal in obligation.assumptions:
        solver.add_clause([literal])
    solver.add_clause([goal ^ 1 for goal in obligation.goals])
    answer = solver.solve(conflicts=conflicts)
    if answer:
        claim.counterexample = solver.values(circuit.variables)
    elif answer is False:
        claim.method = BySolver()


def screen(claim: Claim) -> None:
    found = counterexamples(claim.obligation, _SCREENING_LANES)
    if found.shape[1]:
        claim.counterexample = found[:, 0].tolist()


def answer_quickly(claim: Claim, joins: Sequence[Join], backend: Backend) -> None:
    """Settle a claim if that takes a moment; `joins` suggests an enumeration."""
    obligation = claim.obligation
    if obligation.is_trivial:
        return solve(claim, backend)
    count = len(obligation.circuit.variables)
    if backend == "z3":
        screen(claim)
        is_small = len(obligation.circuit) <= _QUICK_GATES and len(obligation.circuit.cells) <= 4
        return solve(claim, backend, _QUICK_CONFLICTS) if claim.is_open and is_small else None
    gates = Claim(without_cells(obligation))
    size, flat = len(gates.obligation.circuit), [Join(tuple(range(count)))]
    if size << count > _TINY_WORK:
        screen(claim)
        # Floating point is where a solver is slow.
        if claim.is_open and size <= _QUICK_GATES and not _has_floats(obligation):
            solve(gates, backend, _QUICK_CONFLICTS * (_INTEGER_PATIENCE if obligation.circuit.cells else 1))
    for steps in [flat] if size << count <= _TINY_WORK else [joins, flat]:
        if claim.is_open and gates.is_open and steps:
            _enumerate(gates, steps)
    if claim.is_open and gates.is_open and size <= _QUICK_GATES:
        solve(gates, backend, _QUICK_CONFLICTS)
    return _adopt(claim, gates)


def _has_floats(obligation: Obligation) -> bool:
    formats = (number for cell in obligation.circuit.cells for number in cell.operator.operands)
    return any(number and not isinstance(number, Fixed) for number in formats)


def answer(claim: Claim, backend: Backend, threads: int) -> None:
    """Settle a claim, however long it takes."""
    obligation = claim.obligation
    if backend == "z3":
        return solve(claim, backend)
    gates = Claim(without_cells(obligation))
    lanes = affordable_lanes(gates.obligation.circuit, _SCREENING_LANES)
    samples = random_assignments(obligation.circuit, obligation.assumptions, lanes, seed=1)
    derivation = merge_significand_products(obligation, gates.obligation, lambda each: _exhaust(each, threads))
    if derivation is None:
        answer_gates(gates, samples, threads)
        return _adopt(claim, gates)
    variables = [literal >> 1 for literal in gates.obligation.circuit.variables]
    rest = derivation.propose(variables, assumed=gates.obligation.assumptions, truths=derivation.open_goals())
    answer_gates(rest.claim, samples, threads)
    if rest.claim.method is not None:
        derivation.add(rest)
        gates.method = derivation.conclude()
    gates.counterexample = rest.claim.counterexample
    return _adopt(claim, gates)


def answer_gates(claim: Claim, samples: Bits, threads: int) -> None:
    """Sweep and solve with growing budgets, until trying every case would be quicker than going on."""
    conflicts, chain = 100, [claim]
    solve(claim, "sat", _FIRST_CONFLICTS)
    patience = _seconds_to_exhaust(claim.obligation, threads) / 8 * _CONFLICTS_A_SECOND
    while (last := chain[-1]).is_open:
        obligation = last.obligation
        if patience < _CONFLICTS_A_SECOND / 10:
            _exhaust(last, threads)
            break
        merges, wasted = sweep(obligation, Classes(obligation, samples), conflicts, patience)
        if merges:
            chain.append(Claim(after_merges(obligation, merges)))
            last.method = BySweep(tuple(merges), chain[-1])
        solve(chain[-1], "sat", 20 * conflicts)
        patience -= wasted + 20 * conflicts
        conflicts *= 6
    if chain[-1].counterexample is not None:
        claim.method, claim.counterexample = None, chain[-1].counterexample


def _seconds_to_exhaust(obligation: Obligation, threads: int) -> float:
    count = len(obligation.circuit.variables)
    return (len(obligation.circuit) << count) / _COMPILED_WORK_A_SECOND / threads if count < 64 else inf


def _exhaust(claim: Claim, threads: int) -> None:
    obligation = claim.obligation
    count = len(obligation.circuit.variables)
    flat = (Join(tuple(range(count))),)
    if count < FEWEST_VARIABLES or len(obligation.circuit) + CASE_OVERHEAD << count <= _QUICK_WORK:
        claim.counterexample = enumerate_joins(obligation, flat, inf)
    else:
        circuit = obligation.circuit.clone()
        broken = circuit.all_([*obligation.assumptions, circuit.all_(obligation.goals) ^ 1])
        claim.counterexample = None if broken == FALSE else find_satisfying(circuit, broken, threads)
    if claim.counterexample is None:
        claim.method = ByEnumeration(flat)


def _enumerate(claim: Claim, steps: Sequence[Join]) -> None:
    try:
        claim.counterexample = enumerate_joins(claim.obligation, steps, _QUICK_WORK)
    except TooManyCases:
        return
    if claim.counterexample is None:
        claim.method = ByEnumeration(tuple(steps))


def _adopt(claim: Claim, gates: Claim) -> None:
    """Take over the answer to the same claim without cells."""
    gates.obligation.circuit.gate_table.clear()
    if gates.method is not None:
        claim.method = ByGates(gates)
    elif gates.counterexample is not None:
        claim.counterexample = gates.counterexample
