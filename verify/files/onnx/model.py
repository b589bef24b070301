"""An ONNX file: its graph, its stored tensors, and the type and shape of its inputs."""

import os
from collections import Counter
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto
from onnx.checker import ValidationError

from bitblast.formats import NAMED_FORMATS, Format
from verify.errors import InputError
from verify.files.onnx.functions import expanded
from verify.files.text import read_bytes
from verify.model.limits import MOST_FILE_BYTES, MOST_ONNX_EDGES
from verify.model.wording import listed, printable, quoted

STANDARD_DOMAINS = ("", "ai.onnx")
_FORMATS: dict[int, str] = {
    TensorProto.FLOAT16: "float16",
    TensorProto.BFLOAT16: "bfloat16",
    TensorProto.FLOAT: "float32",
    TensorProto.DOUBLE: "float64",
}
_LAST_BATCH_AXIS = 1
"""A batch runs along the first axis, or along the second if time or the features come first."""


class Model:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.source, self._folder = printable(os.fspath(path)), Path(path).parent
        self._proto = _parse(read_bytes(path))
        self.graph = self._proto.graph
        self.opset = _opset(self._proto)
        if self.graph.sparse_initializer:
            name = self.graph.sparse_initializer[0].values.name
            raise InputError(f"{quoted(name)} is a sparse tensor, which is not supported; store it as a dense one")
        self.stored = {tensor.name: tensor for tensor in self.graph.initializer}
        if len(self.stored) < len(self.graph.initializer):
            [(name, _)] = Counter(tensor.name for tensor in self.graph.initializer).most_common(1)
            raise InputError(f"two stored tensors are named {quoted(name)}")
        self.inputs = [each for each in self.graph.input if each.name not in self.stored]
        """Exporters may list the weights as inputs too. Those keep their stored values."""
        if not self.inputs:
            raise InputError("the model has no input")

    @cached_property
    def element_type(self) -> int:
        for each in self.inputs:
            if (found := each.type.tensor_type.elem_type) not in _FORMATS:
                what = f"holds {type_name(found)}" if found else "is not a tensor"
                raise InputError(
                    f"the input {quoted(each.name)} {what}; expected one of {', '.join(_FORMATS.values())}"
                )
        types: dict[int, str] = {each.type.tensor_type.elem_type: each.name for each in self.inputs}
        if len(types) > 1:
            raise InputError(f"the inputs {listed(list(types.values()))} differ in type, but a network has one format")
        return next(iter(types))

    @property
    def number(self) -> Format:
        return NAMED_FORMATS[_FORMATS[self.element_type]]

    @property
    def dtype(self) -> np.dtype[Any]:
        return onnx.helper.tensor_dtype_to_np_dtype(self.element_type)

    def shape(self, value: ValueInfoProto) -> list[int]:
        """An input's shape, for a batch of one."""
        if not value.type.tensor_type.HasField("shape"):
            raise InputError(f"the input {quoted(value.name)} has no shape; export the model with a fixed one")
        dimensions, axes = value.type.tensor_type.shape.dim, _open_axes(value)
        if len(axes) > 1 or (axes and axes[0] > _LAST_BATCH_AXIS):
            names = listed([dimensions[axis].dim_param or f"axis {axis}" for axis in axes])
            cause = f"the input {quoted(value.name)} leaves the size of {names} open"
            raise InputError(f"{cause}; export the model with every size fixed but that of the batch")
        return [max(each.dim_value, 1) for each in dimensions]

    def batch_notes(self) -> list[str]:
        return [
            f"a batch of 1: axis {axis} of {quoted(each.name)} has no fixed size"
            for each in self.inputs
            for axis in _open_axes(each)
        ]

    def has_fixed_size(self, name: str, axis: int) -> bool:
        """Whether this axis of a tensor is known not to be the batch."""
        if not any(map(_open_axes, self.inputs)):
            return True
        value = self._inferred.get(name)
        return value is not None and len(value.type.tensor_type.shape.dim) > axis and axis not in _open_axes(value)

    def array(self, tensor: TensorProto) -> NDArray[Any]:
        check_weights(prod(tensor.dims))
        try:
            if tensor.data_location == TensorProto.EXTERNAL:
                self._check_location(onnx.external_data_helper.ExternalDataInfo(tensor).location)
            return onnx.numpy_helper.to_array(tensor, os.fspath(self._folder))
        except (ValidationError, ValueError, TypeError, KeyError, OSError) as error:
            raise InputError(f"the tensor {quoted(tensor.name)} cannot be read: {first_line(error)}") from None

    def _check_location(self, location: str) -> None:
        path, start = self._folder / location, f"the model keeps weights in {quoted(location)}"
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self._folder)):
            raise InputError(f"{start}, which is outside its folder")
        if not path.is_file():
            raise InputError(f"{start}, which is missing; put that file beside the model")
        if path.stat().st_size > MOST_FILE_BYTES:
            raise InputError(f"{start}, which is past the limit of {MOST_FILE_BYTES >> 20} MiB")

    @cached_property
    def _inferred(self) -> dict[str, ValueInfoProto]:
        try:
            graph = onnx.shape_inference.infer_shapes(self._proto, data_prop=True).graph
        except onnx.shape_inference.InferenceError, ValidationError:
            graph = self.graph
        return {each.name: each for each in (*graph.input, *graph.value_info, *graph.output)}


def check_weights(count: int) -> None:
    if count > MOST_ONNX_EDGES:
        raise InputError(f"the model has at least {count:,} weights, past the limit of {MOST_ONNX_EDGES:,}")


def operator_of(node: NodeProto) -> str:
    return printable(node.op_type if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}")


def name_of(node: NodeProto) -> str:
    """Many exporters name only a node's results."""
    return node.name or next(filter(None, node.output), "")


def place_of(node: NodeProto) -> str:
    return f"node {quoted(name_of(node))} ({operator_of(node)})"


def type_name(element_type: int) -> str:
    known = {number: name.lower() for name, number in TensorProto.DataType.items()} | _FORMATS
    return known.get(element_type, f"type {element_type}")


def first_line(error: Exception) -> str:
    return printable(str(error).strip().partition("\n")[0])


def _parse(data: bytes) -> onnx.ModelProto:
    if not data:
        raise InputError("the file is empty")
    try:
        model = onnx.load_model_from_string(data)
    except DecodeError:
        raise InputError("this is not an ONNX model, or it is cut short") from None
    if not model.graph.output:
        raise InputError("this is not an ONNX model, or its graph has no output")
    try:
        model = expanded(model) if model.functions else model
    except (ValidationError, RuntimeError, ValueError) as error:
        raise InputError(f"the model's functions cannot be expanded: {first_line(error)}") from None
    # The format is Protocol Buffers 2, whose reader hands over a string that is not UTF-8 as bytes.
    graph = model.graph
    texts = [each.name for each in (*graph.input, *graph.output, *graph.initializer)]
    texts += [size.dim_param for each in graph.input for size in each.type.tensor_type.shape.dim]
    for node in graph.node:
        texts += [node.name, node.op_type, node.domain, *node.input, *node.output]
    if bytes in map(type, texts):
        raise InputError("the file is damaged: a name in it is not UTF-8 text")
    return model


def _opset(model: onnx.ModelProto) -> int:
    versions = [each.version for each in model.opset_import if each.domain in STANDARD_DOMAINS]
    uses_standard = any(node.domain in STANDARD_DOMAINS for node in model.graph.node)
    if uses_standard and not versions and model.ir_version >= onnx.IR_VERSION_2017_11_3:
        raise InputError("the model names no opset, and what an operator means depends on that")
    version, newest = max(versions, default=1), onnx.defs.onnx_opset_version()
    if not 1 <= version <= newest:
        raise InputError(f"the model uses opset {version}, but the installed onnx library knows 1 to {newest}")
    return version


def _open_axes(value: ValueInfoProto) -> list[int]:
    """An open size is written as a name, as nothing, or as 0 or -1."""
    return [axis for axis, size in enumerate(value.type.tensor_type.shape.dim) if size.dim_value < 1]
