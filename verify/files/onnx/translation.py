"""A model's nodes translated one by one, and the network that results."""

from math import prod
from typing import Literal

import numpy as np
import onnx
from onnx import NodeProto

from verify.collector import collector_paused
from verify.errors import InputError
from verify.files.datapaths import datapath_text
from verify.files.onnx import activations, arithmetic, folding, plumbing, quantisation
from verify.files.onnx.call import Build, Call, Tensor, Translator
from verify.files.onnx.convolution import convolution
from verify.files.onnx.layout import lay_out
from verify.files.onnx.model import STANDARD_DOMAINS, Model, check_weights, first_line, name_of, operator_of, place_of
from verify.files.onnx.recurrence import recurrence
from verify.files.onnx.selection import Selection, select
from verify.files.onnx.units import Array
from verify.model.attention import Clause, Rounds
from verify.model.network import Datapath, Network, StartValues
from verify.model.wording import quoted

OPERATORS: dict[str, Translator] = {
    **activations.OPERATORS,
    **arithmetic.OPERATORS,
    **folding.OPERATORS,
    **plumbing.OPERATORS,
    **quantisation.OPERATORS,
    "Conv": convolution,
    "RNN": recurrence,
}
_QUANTISED = ("Quantize", "Dequantize", "QLinear", "QGemm", "Integer")
_ORDERS = {"sequential": "from the first to the last", "pairwise": "pairwise"}
_CONSTANTS = "each weight and bias is rounded once, to the nearest number of the format that it is used in"


@collector_paused()
def translate(
    model: Model,
    datapath: Datapath,
    order: Literal["sequential", "pairwise"],
    cut_before: str | None,
    approximate: bool,
) -> Network:
    selection = select(model, cut_before)
    _refuse_unsupported(selection.nodes)
    used = {name for node in selection.nodes for name in node.input}
    check_weights(sum(prod(tensor.dims) for name, tensor in model.stored.items() if name in used))
    build = Build(model, datapath, approximate)
    # Overflow and division by zero give what they give in ONNX. A constant that is not finite is refused when used.
    with np.errstate(all="ignore"):
        walk = _Walk(build, selection)
        for node in selection.nodes:
            walk.translate(node)
        outputs = walk.outputs()
    if approximate and not build.has_approximated:
        raise InputError("--approximate has no effect, since every operator here has an exact form")
    layout = lay_out(build.units, walk.names, outputs, order == "pairwise")

    number, steps = datapath.numbers, f"each step rounded to {datapath.accumulator}"
    notes = [
        f"ONNX leaves the order of a sum open; here terms are added {_ORDERS[order]}, {steps}",
        *([f"cast from {model.number} to {number}"] if number != model.number else []),
        *([] if build.units.is_plain else [f"a layer has {datapath_text(datapath)}", _CONSTANTS]),
        *model.batch_notes(),
        *selection.notes,
        *build.notes,
    ]
    attention = (Clause[StartValues](Rounds(frozenset([layout.round])), ()),)
    rounded = tuple(each for caster in build.casters.values() for each in caster.rounded())
    return Network(model.source, number, layout.nodes, layout.outputs, attention, order, rounded, tuple(notes))


def _refuse_unsupported(nodes: list[NodeProto]) -> None:
    unsupported = [node for node in nodes if operator_of(node) not in OPERATORS]
    if not unsupported:
        return
    first, *others = dict.fromkeys(map(operator_of, unsupported))
    cause = f"the operator {first} is not supported" + (f", nor {', '.join(others)}" if others else "")
    if any(word in first for word in _QUANTISED):
        hint = "quantise the model statically, in the QDQ form (QuantizeLinear and DequantizeLinear)"
    else:
        hint = f"--cut-before {first} ends the network before it"
    raise InputError(f"{cause}; {hint}", place=place_of(unsupported[0]))


class _Walk:
    def __init__(self, build: Build, selection: Selection) -> None:
        self._build, self._outputs = build, selection.outputs
        self._tensors: dict[str, Tensor] = {}
        self._context = onnx.checker.C.CheckerContext()
        self._context.ir_version = onnx.IR_VERSION
        self._context.opset_imports = dict.fromkeys(STANDARD_DOMAINS, build.model.opset)
        self.names: list[str] = []
        """Of every unit."""
        for value in build.model.inputs:
            if not value.name or value.name in self._tensors:
                raise InputError(f"two inputs are named {quoted(value.name)}" if value.name else "an input has no name")
            self._tensors[value.name] = Tensor(build.units.inputs(build.model.shape(value)), True, value.name)
            self._name_new_units(value.name, {value.name: self._tensors[value.name].values})

    def translate(self, node: NodeProto) -> None:
        try:
            results = self._results(node)
        except InputError as error:
            raise InputError(error.cause, place=place_of(node)) from None
        named = {}
        for name, tensor in zip(node.output, results, strict=False):
            self._tensors[name] = tensor._replace(name=name)
            self._build.elements += tensor.values.size
            if name and tensor.varies and name not in self._outputs:
                named[name] = tensor.values
        self._name_new_units(name_of(node), named)

    def outputs(self) -> list[int]:
        """Each port is a copy with a name of its own. Most such copies later take the place of their originals."""
        ports: list[int] = []
        taken = {each.name for each in self._build.model.inputs}
        for name in self._outputs:
            copies = self._build.units.copied(self._build.signals(self._tensor(name)))
            port = name
            while port in taken or (port != name and port in self._tensors):
                port += "_out"
            taken.add(port)
            self._name_new_units(port, {port: copies})
            ports += copies.ravel().tolist()
        if not ports:
            raise InputError("the outputs have no elements")
        if len(formats := dict.fromkeys(map(self._build.units.format_of, ports))) > 1:
            raise InputError(f"all outputs must have one format, but they have {' and '.join(map(str, formats))}")
        return ports

    def _results(self, node: NodeProto) -> list[Tensor]:
        operands = [self._tensor(name) if name else None for name in node.input]
        try:
            onnx.checker.check_node(_without_data(node), self._context)
            call = Call(self._build, node, operands)
            quantisation.refuse_quantised_operands(call)
            call.check_types()
            results = OPERATORS[node.op_type](call)
        except (onnx.checker.ValidationError, ValueError, IndexError, TypeError, ArithmeticError) as error:
            # NumPy finds the shapes and axes that do not fit.
            raise InputError(f"not valid in opset {self._build.model.opset}: {first_line(error)}") from None
        if call.unread:
            raise InputError(f"the attribute {quoted(min(call.unread))} is not supported")
        return results if isinstance(results, list) else [results]

    def _tensor(self, name: str) -> Tensor:
        if name not in self._tensors:
            if name not in self._build.model.stored:
                raise InputError(f"{quoted(name)} is a result of training, such as a mask, which is not supported")
            self._tensors[name] = Tensor(self._build.model.array(self._build.model.stored[name]), False, name)
        return self._tensors[name]

    def _name_new_units(self, label: str, tensors: dict[str, Array]) -> None:
        """An element of a tensor is named by its position, row by row. Any other unit is a numbered part."""
        first = len(self.names)
        self.names += (f"{label}.part{unit}" for unit in range(first, len(self._build.units)))
        for name, units in tensors.items():
            flat = units.ravel()
            positions = np.flatnonzero(flat >= first)
            for position, unit in zip(positions.tolist(), flat[positions].tolist(), strict=True):
                self.names[unit] = f"{name}[{position}]"


def _without_data(node: NodeProto) -> NodeProto:
    """The checker would look for a tensor's external data in the working directory."""
    if not any(each.t.external_data for each in node.attribute):
        return node
    return onnx.helper.make_node(node.op_type, node.input, node.output, value=onnx.numpy_helper.from_array(np.zeros(1)))
