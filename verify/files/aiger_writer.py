"""Circuits as AIGER 1.9, with a symbol for every port and latch."""

from bitblast.aiger import Latch, to_aiger
from verify.model.naming import distinct
from verify.model.netlist import Netlist


def aiger_bytes(netlist: Netlist, *, binary: bool) -> bytes:
    """The notes become comments."""
    ports, variables = netlist.port_count, netlist.logic.variables
    inputs = netlist.names[:ports]
    outputs = [(netlist.names[signal], netlist.literal(signal)) for signal in netlist.outputs]
    # ABC refuses a latch that has the name of another signal.
    latch_names = distinct(netlist.names[ports : len(variables)], [*inputs, *(name for name, _ in outputs)])
    return to_aiger(
        netlist.logic,
        variables[:ports],
        list(map(Latch, variables[ports:], netlist.rules[ports:], netlist.start[ports:], strict=True)),
        bad=(),
        names=dict(zip(variables, (*inputs, *latch_names), strict=True)),
        outputs=outputs,
        constraints=netlist.constraints,
        comments=netlist.notes,
        binary=binary,
    )
