"""What the translation of an operator works with: its node's operands and attributes, and the network so far."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import AttributeProto, NodeProto, TensorProto

from bitblast.formats import Format
from verify.errors import InputError
from verify.files.onnx.casting import Caster
from verify.files.onnx.model import Model, name_of, type_name
from verify.files.onnx.units import Array, Units
from verify.model.limits import MOST_ONNX_ELEMENTS
from verify.model.network import Datapath
from verify.model.wording import quoted

NEWEST_OPSET = 29
"""The last that the translations were read against. A later one may give an operator another meaning."""


class Tensor(NamedTuple):
    values: Array
    """Units if it varies. Otherwise the constants themselves, in the model's own type."""
    varies: bool
    name: str = ""
    quantised: int = 0
    """The element type, if it varies and is not the model's own."""

    def holding(self, values: Any) -> Tensor:
        return self._replace(values=np.asarray(values))


class Build:
    """One reading of a model."""

    def __init__(self, model: Model, datapath: Datapath, approximate: bool) -> None:
        self.model, self._may_approximate, self.has_approximated = model, approximate, False
        self.units = Units(datapath)
        self.casters: dict[Format, Caster] = {}
        self.notes: dict[str, None] = {}
        self.elements = 0

    def note(self, text: str) -> None:
        self.notes[text] = None

    def approximate(self, refusal: str) -> None:
        """Go on only if the user has asked for approximations."""
        if not self._may_approximate:
            raise InputError(refusal)
        self.has_approximated = True

    def check_room(self, shape: Sequence[int]) -> None:
        """Before making a tensor that may be far larger than its operands."""
        if (count := self.elements + prod(shape)) > MOST_ONNX_ELEMENTS:
            raise InputError(f"the tensors have at least {count:,} elements, past the limit of {MOST_ONNX_ELEMENTS:,}")

    def codes(self, constant: Tensor, number: Format | None = None) -> Array:
        """By default in the format of biases and activations."""
        number = number or self.units.number
        return self.casters.setdefault(number, Caster(number)).codes(constant.values, constant.name)

    def weights(self, constant: Tensor) -> Array:
        return self.codes(constant, self.units.datapath.weights)

    def type_of(self, tensor: Tensor) -> int:
        if tensor.varies:
            return tensor.quantised or self.model.element_type
        return onnx.helper.np_dtype_to_tensor_dtype(tensor.values.dtype)

    def signals(self, tensor: Tensor) -> Array:
        """Its units. A constant gets some."""
        if tensor.varies:
            return tensor.values
        self.units.check_room(tensor.values.size, 0)
        return self.units.constants(self.codes(tensor, self.units.datapath.numbers))


class Call:
    def __init__(self, build: Build, node: NodeProto, operands: list[Tensor | None]) -> None:
        self.build, self.node, self.opset = build, node, build.model.opset
        self._schema = onnx.defs.get_schema(node.op_type, self.opset)
        if (version := self._schema.since_version) > NEWEST_OPSET:
            raise InputError(f"opset {version} changed this operator; export the model with {NEWEST_OPSET} or lower")
        self._operands = dict(enumerate(operands))
        self._attributes = {each.name: each for each in node.attribute}
        # The oldest opsets have this hint about reusing memory.
        self.unread = set(self._attributes) - {"consumed_inputs"}

    def check_types(self) -> None:
        """NumPy would compute with any mixture, in a type of its own choosing."""
        formals, first = self._schema.inputs, dict[str, Tensor]()
        for position, tensor in self._operands.items():
            if tensor is None:
                continue
            formal, found = formals[min(position, len(formals) - 1)], self.build.type_of(tensor)
            other = first.setdefault(formal.type_str, tensor)
            holds = f"{quoted(tensor.name)} holds {type_name(found)}"
            if f"tensor({TensorProto.DataType.Name(found).lower()})" not in formal.types:
                raise TypeError(f"{holds}, which the operand {formal.name} cannot")
            if (wanted := self.build.type_of(other)) != found:
                raise TypeError(f"{holds}, but {quoted(other.name)} holds {type_name(wanted)}")

    @property
    def operands(self) -> list[Tensor]:
        return [each for each in self._operands.values() if each is not None]

    def operand(self, position: int = 0) -> Tensor:
        if (tensor := self.optional(position)) is None:
            raise InputError(f"its operand {position + 1} is missing")
        return tensor

    def optional(self, position: int) -> Tensor | None:
        return self._operands.get(position)

    def signals(self) -> Array:
        return self.build.signals(self.operand())

    def constant(self, position: int) -> Tensor:
        tensor = self.operand(position)
        if tensor.varies:
            raise InputError(f"{self.origin(tensor)}, but only a constant is supported there")
        return tensor

    def origin(self, varying: Tensor) -> str:
        is_input = any(each.name == varying.name for each in self.build.model.inputs)
        return f"{quoted(varying.name)} is " + ("an input with no stored value" if is_input else "computed at run time")

    def setting(self, name: str, default: Any = None) -> Any:
        """An attribute or its default, or the constant operand that has taken its place in this opset."""
        self.unread.discard(name)
        if name in self._attributes:
            return self._value(self._attributes[name])
        if name in self._schema.attributes and (preset := self._schema.attributes[name].default_value).type:
            return self._value(preset)
        for position, formal in enumerate(self._schema.inputs):
            if formal.name == name and self.optional(position) is not None:
                return self.constant(position).values.tolist()
        return default

    def ignore(self, *names: str) -> None:
        """Attributes that cannot change the result."""
        self.unread.difference_update(names)

    def derived(self, role: str, values: Any) -> Tensor:
        """A constant that this node holds or computes."""
        return Tensor(np.asarray(values), False, f"{name_of(self.node)} ({role})")

    def _value(self, attribute: AttributeProto) -> Any:
        value = onnx.helper.get_attribute_value(attribute)
        match attribute.type:
            case AttributeProto.TENSOR:
                return self.build.model.array(value)
            case AttributeProto.STRING:
                return value.decode()
            case AttributeProto.STRINGS:
                return [each.decode() for each in value]
        return value


Translator = Callable[[Call], Tensor | list[Tensor]]


def varying(units: Array) -> Tensor:
    return Tensor(units, True)
