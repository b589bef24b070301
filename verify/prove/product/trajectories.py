"""Symbolic trajectories: visit every control state of a design under its protocol, with only one request's data known.

A state gives each register a constant, a function of the tracked request, or UNKNOWN for any value. All other data is
UNKNOWN, so an answer is a known function only if nothing else can reach it: no later input, no earlier request and no
uninitialised latch. Control must not depend on data.
"""

from dataclasses import dataclass, field

import numpy as np

from bitblast.aig import FALSE, TRUE, constant_word
from verify.prove.claims.obligation import Assignment, Claim, Obligation
from verify.prove.claims.prover import Prover
from verify.prove.claims.screening import counterexamples, simulate
from verify.prove.product.limits import REPLAYED_PER_STEP
from verify.prove.product.proof import Edge, ProductProof, Trajectories, accept
from verify.prove.task import NoInput, Progress, Task
from verify.system.frame import UNKNOWN, Frame, Wiring
from verify.system.product import make_product
from verify.system.runs import input_of
from verify.system.transactions import CHOICES, Transactions

METHOD = "symbolic simulation of every control state"

_PATIENCE = (1 << 16) - 3
_MOST_VALUES = 50_000_000
"""In all states together, which keeps them within about 400 MB."""
_MOST_VARIANTS = 4
"""States with the same control. Any more forget the registers in which they differ."""
_MOST_LOST = 12
_MANY_STATES = 1024
_SPARE_CYCLES = 512
_SCREENING_LANES = 4096

State = tuple[int, ...]


@dataclass(eq=False)
class _Node:
    state: State
    arrival: _Step | None
    waited: int
    edges: list[Edge | None] = field(default_factory=list)


_Step = tuple[_Node, int]
"""A state, and the environment's choice in it."""


def follow_trajectories(task: Task) -> ProductProof | None:
    """None if control depends on data, or an answer depends on more than three-valued logic can see."""
    product = make_product(task.pair, task.bound, _PATIENCE)
    assert isinstance(product, Transactions)
    if proof := _Explorer(task, product).prove():
        accept(task, proof)
    return proof


class _Explorer:
    def __init__(self, task: Task, product: Transactions) -> None:
        self._task, self._product, self._circuit = task, product, product.setup.clone()
        self._prover = Prover(task.backend, task.jobs, task.report, task.scheduler)
        self._control = (product.unasked, product.overdue, product.attention, product.waiting, product.done)
        self._wiring = Wiring(product, range(len(product.next)), (*self._control, *product.agreements))
        self._frame = Frame(self._wiring, self._circuit, shares_all=task.wants_certificate)
        self._timing = product.registers_behind(list(self._control), ever=True)
        self._nodes = [_Node(product.start, None, 0)]
        self._variants = {self._key(product.start): [0]}
        self._goals: dict[int, _Step] = {}
        self._latencies: set[int] = set()
        self._lost = 0

    def prove(self) -> ProductProof | None:
        for number, node in enumerate(self._nodes):
            self._task.report(Progress(f"following control state {number + 1}"))
            node.edges += (self._leave((node, choice)) for choice in range(1 << CHOICES))
            if number >= _MANY_STATES and number.bit_count() == 1:
                self._suspect_silence()
            if self._lost >= _MOST_LOST or len(self._nodes) * len(node.state) > _MOST_VALUES:
                self._lost += 1
                break
        obligation = Obligation(self._circuit, self._product.constraints, tuple(self._goals))
        claim = Claim(obligation)
        if (refuting := counterexamples(obligation, _SCREENING_LANES, needles=True)).shape[1]:
            claim.counterexample = refuting[:, 0].tolist()
        else:
            claim = (self._prover.sketch if self._lost else self._prover.decide)(obligation)
        if (bits := claim.counterexample) is not None:
            holds = simulate(self._circuit, np.array(bits, np.uint8)[:, None], obligation.goals)
            self._task.confirm(self._input(bits, _path(self._goals[obligation.goals[holds.argmin()]])), 0)
        if self._lost:
            return None
        latencies = (min(self._latencies), max(self._latencies)) if self._latencies else None
        evidence = Trajectories(tuple(tuple(node.edges) for node in self._nodes), claim)
        return ProductProof(METHOD, self._task.bound, _PATIENCE, evidence, latencies)

    def _leave(self, step: _Step) -> Edge | None:
        (node, choice), frame, product = step, self._frame, self._product
        frame.follow(list(node.state))
        frame.feed([*constant_word(choice, CHOICES), *[UNKNOWN] * (len(product.free) - CHOICES)])
        unasked, overdue, answered, waiting, done = control = list(map(frame.value, self._control))
        agreements = list(map(frame.value, product.agreements)) if answered == TRUE else []
        if unasked or overdue or not {*control} <= {FALSE, TRUE} or UNKNOWN in agreements:
            self._lost += 1
            if self._lost <= _MOST_LOST:
                self._try_with_all_data(step)
            return None
        if answered:
            self._goals = dict.fromkeys(agreements, step) | self._goals
            self._latencies.add(frame.value(product.queued) and node.waited + 1)
        if done:
            return None
        frame.advance()
        return self._enter(tuple(frame.state), step, waiting and node.waited + 1)

    def _enter(self, state: State, arrival: _Step, waited: int) -> Edge:
        variants = self._variants.setdefault(self._key(state), [])
        for number in variants:
            known = self._nodes[number].state
            if known == state or all(a in (b, UNKNOWN) for a, b in zip(known, state, strict=True)):
                return Edge(number)
        forgotten: tuple[int, ...] = ()
        if len(variants) >= _MOST_VARIANTS:
            last = self._nodes[variants[-1]].state
            forgotten = tuple(
                register for register, value in enumerate(state) if value not in (last[register], UNKNOWN)
            )
            state = tuple(a if a == b else UNKNOWN for a, b in zip(state, last, strict=True))
        variants.append(len(self._nodes))
        self._nodes.append(_Node(state, arrival, waited))
        return Edge(variants[-1], forgotten)

    def _key(self, state: State) -> State:
        """The control's constants."""
        return tuple([value if (value := state[register]) in (FALSE, TRUE) else UNKNOWN for register in self._timing])

    def _try_with_all_data(self, step: _Step) -> None:
        """Follow the same choices with a variable for every free bit, and look for a failure at their end."""
        product, circuit, path = self._product, self._product.setup.clone(), _path(step)
        frame, free = Frame(self._wiring, circuit), list[list[int]]()
        frame.follow(list(product.start))
        for choice in path:
            if free:
                frame.advance()
            free.append([*choice, *circuit.word(len(product.free) - CHOICES)])
            frame.feed(free[-1])
        answered = frame.value(product.attention)
        right = [circuit.or_(answered ^ 1, frame.value(each)) for each in product.agreements]
        for goals in ([frame.value(product.waiting) ^ 1], [frame.value(product.unasked) ^ 1], right):
            if (
                bits := self._prover.sketch(Obligation(circuit, product.constraints, tuple(goals))).counterexample
            ) is None:
                continue
            value = {FALSE: 0, TRUE: 1} | dict(zip(circuit.variables, bits, strict=True))
            request = bits[: len(product.setup.variables)]
            codes = input_of(self._task.pair, product, request, [[value[bit] for bit in each] for each in free])
            self._task.try_input(codes, REPLAYED_PER_STEP * len(path) + _SPARE_CYCLES)

    def _suspect_silence(self) -> None:
        """States go on for ever if someone waits for ever. Replay the longest wait, with and without more requests."""
        node, request = max(self._nodes, key=lambda each: each.waited), self._any_request()
        for path in (_path((node, choice)) for choice in (0, 1)):
            self._task.try_input(self._input(request, path), REPLAYED_PER_STEP * len(path))

    def _any_request(self) -> Assignment:
        bits = self._prover.decide(Obligation(self._product.setup, self._product.constraints, (FALSE,))).counterexample
        if bits is None:
            raise NoInput
        return bits

    def _input(self, bits: Assignment, path: list[State]) -> tuple[int, ...]:
        zeros = [0] * (len(self._product.free) - CHOICES)
        return input_of(self._task.pair, self._product, bits, [[*choice, *zeros] for choice in path])


def _path(last: _Step) -> list[State]:
    """The bits of the choices from the start."""
    steps = [last]
    while arrival := steps[-1][0].arrival:
        steps.append(arrival)
    return [constant_word(choice, CHOICES) for _, choice in reversed(steps)]
