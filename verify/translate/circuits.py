"""Networks and programs as circuits, and circuits as programs."""

from collections.abc import Sequence
from dataclasses import replace

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from verify.errors import InputError
from verify.model.attention import Clause, Every, Rounds, When, a_round_later
from verify.model.formulas import shared_gates
from verify.model.machine import Machine
from verify.model.naming import apart_from, distinct, renamings
from verify.model.netlist import Latch, Netlist
from verify.model.network import Network
from verify.model.program import Program
from verify.model.wording import counted, listed
from verify.system.frame import Frame, Wiring
from verify.system.lowering import to_system
from verify.system.transition import System

MOST_UNROLLED_ROUNDS = 1 << 16
MOST_UNROLLED_GATES = 1 << 24
"""Past either limit, even a machine that outputs only once becomes a circuit with latches."""


def as_netlist(machine: Machine) -> Netlist:
    """A circuit with no latches if the machine outputs in one fixed round. Otherwise cycle t is the machine's round t.

    The notes say how `verify equiv` compares the two.
    """
    if isinstance(machine, Netlist):
        if machine.attention != (Clause(Every(1) if machine.latch_count else Rounds(frozenset({0})), TRUE),):
            raise InputError("a circuit file has no attention; give --attention when comparing it", machine.source)
        return machine
    if isinstance(machine, Network):
        from verify.translate.to_program import to_program

        program = to_program(machine, flat=True)
    else:
        program = machine
    system = to_system(program)
    inputs = [program.names[index] for index in program.inputs]
    printed = [program.names[index] for index in program.outputs]
    outputs = apart_from(inputs, printed)
    netlist = _unrolled(program, system, inputs, outputs) or _clocked(program, system, inputs, outputs)
    changes = renamings(printed, outputs)
    renamed = [f"a port cannot be both an input and an output, so {changes}"] * bool(changes)
    return replace(netlist, source=machine.source, notes=(*machine.notes, *renamed, *netlist.notes))


def as_program(netlist: Netlist, *, hold_inputs: bool) -> Program:
    """Predicates hold the outputs, so the circuit's output in cycle t comes in round t + 1."""
    _require_expressible(netlist, hold_inputs)
    registers = len(netlist.rules)
    flags = [clause.schedule.index for clause in netlist.attention if isinstance(clause.schedule, When)]
    delayed = {signal: index for index, signal in enumerate(dict.fromkeys([*netlist.outputs, *flags]), registers)}
    inputs, printed = netlist.names[: netlist.port_count], [netlist.names[signal] for signal in delayed]
    outputs = distinct(apart_from(inputs, printed), inputs)
    latches = distinct(netlist.names[netlist.port_count : registers], [*inputs, *outputs])

    logic, conditions = Circuit(), [clause.condition for clause in netlist.attention]
    variables = logic.word(registers + len(delayed))
    roots = logic.import_cone(
        netlist.logic, [*netlist.rules, *map(netlist.literal, delayed), *conditions], variables[:registers]
    )
    notes = list(netlist.notes)
    if changes := renamings(printed, outputs):
        notes.append(f"predicates need distinct names, so {changes}")
    if netlist.latch_count and netlist.port_count:
        notes.append("the inputs are held for ever; compare with the circuit using --hold-inputs")
    return Program(
        netlist.source,
        names=(*inputs, *latches, *outputs),
        logic=logic,
        rules=tuple(roots[: len(variables)]),
        start=(*netlist.start, *[0] * len(delayed)),
        inputs=netlist.inputs,
        outputs=tuple(delayed[signal] for signal in netlist.outputs),
        attention=tuple(
            Clause(a_round_later(clause.schedule, delayed.__getitem__), condition)
            for clause, condition in zip(netlist.attention, roots[len(variables) :], strict=True)
        ),
        abbreviations=len(shared_gates(logic, roots)),
        notes=tuple(notes),
    )


def _unrolled(program: Program, system: System, inputs: Sequence[str], outputs: Sequence[str]) -> Netlist | None:
    rounds: set[int] = set()
    for clause in program.attention:
        if not isinstance(clause.schedule, Rounds) or clause.condition != TRUE:
            return None
        rounds |= clause.schedule.rounds
    if len(rounds) != 1 or (last := rounds.pop()) > MOST_UNROLLED_ROUNDS:
        return None
    logic, bits = system.setup.clone(), system.output_bits
    frame = Frame(Wiring(system, system.registers_behind(bits, ever=True), bits), logic)
    frame.follow(list(system.start))
    for _ in range(last):
        if not frame.advance():
            break
        if len(logic) > MOST_UNROLLED_GATES:
            return None
    netlist = Netlist.of(program.source, logic, inputs, [], list(zip(outputs, map(frame.value, bits), strict=True)))
    return replace(netlist, notes=("the circuit has no latches, and gives the one output at once",))


def _clocked(program: Program, system: System, inputs: Sequence[str], outputs: Sequence[str]) -> Netlist:
    logic = Circuit()
    ports = logic.word(len(inputs))
    samples = any(literal not in (FALSE, TRUE) for literal in system.start)
    latches = logic.word(len(system.start) + samples)
    start = logic.import_cone(system.setup, system.start, ports)
    # A latch can start only at a constant, so in cycle 0 the ports stand in for the latches that they would start.
    state = [
        latch if first in (FALSE, TRUE) else logic.mux(latches[-1], latch, first)
        for latch, first in zip(latches, start, strict=False)
    ]
    valid, *results = logic.import_cone(system.logic, [system.attention, *system.output_bits, *system.next], state)
    wires = list(zip(outputs, results, strict=False))
    options = ["--hold-inputs"] * bool(inputs)
    if valid != TRUE:
        (flag,) = distinct(["valid"], [*inputs, *outputs])
        wires.append((flag, valid))
        options.append(f"--b-attention 'when {flag}'")
    clocks = [f"attention.{place}" for place in range(len(system.clocks))]
    names = distinct([*program.names, *clocks, *["started"] * samples], [*inputs, *(name for name, _ in wires)])
    following, resets = results[len(outputs) :] + [TRUE] * samples, [int(first == TRUE) for first in start] + [0]
    netlist = Netlist.of(program.source, logic, inputs, list(map(Latch, names, following, resets, strict=False)), wires)
    timing = "every cycle has an output" if valid == TRUE else f"{wires[-1][0]} marks the cycles that have an output"
    command = " ".join(["verify equiv SOURCE CIRCUIT", *options])
    return replace(netlist, notes=(f"the circuit samples its inputs in cycle 0, and {timing}; to prove it: {command}",))


def _require_expressible(netlist: Netlist, hold_inputs: bool) -> None:
    if netlist.constraints:
        cause = f"a program cannot hold the circuit's {counted(len(netlist.constraints), 'constraint')}"
    elif unset := [netlist.names[register] for register in netlist.inputs[netlist.port_count :]]:
        cause = f"a predicate needs a start value, but {listed(unset)} can start at either; give one with --init"
    elif netlist.latch_count and netlist.port_count and not hold_inputs:
        cause = "the circuit takes inputs in every cycle and a program only once; --hold-inputs keeps them constant"
    elif not netlist.rules and not netlist.outputs:
        cause = "a program needs a predicate, but the circuit has no ports"
    else:
        return
    raise InputError(cause, netlist.source)
