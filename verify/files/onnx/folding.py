"""What a model computes from constants and shapes alone. This is done once, in the model's own types."""

import re
from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import onnx

from verify.errors import InputError
from verify.files.onnx.call import Call, Tensor, Translator
from verify.files.onnx.model import type_name
from verify.files.onnx.units import Array

_PLAIN_TYPE = re.compile(r"bool|u?int(8|16|32|64)|b?float(16|32|64)")


def folded(function: Callable[..., Any], call: Call, operands: list[Tensor] | None = None) -> Tensor:
    """A function that goes element by element."""
    arrays = [each.values for each in operands or map(call.constant, range(len(call.node.input)))]
    call.build.check_room(np.broadcast_shapes(*(each.shape for each in arrays)))
    return call.derived("result", function(*arrays))


def quotient(a: Array, b: Array) -> Any:
    """Integers round towards zero."""
    _check_divisor(b)
    return (a - np.fmod(a, b)) // b if np.issubdtype(a.dtype, np.integer) else a / b


def _check_divisor(b: Array) -> None:
    if np.issubdtype(b.dtype, np.integer) and not b.all():
        raise InputError("it divides an integer by zero")


def matrix_product(rows: Array, columns: Array) -> Array:
    """Along the last axis, term by term, since the order of NumPy's own depends on the processor."""
    totals = np.add.accumulate(rows * columns, -1, rows.dtype)
    return np.asarray(totals[..., -1:].sum(-1, rows.dtype, initial=-0.0))


def _constant(call: Call) -> Tensor:
    types = {"value": None, "value_float": "f4", "value_floats": "f4", "value_int": "i8", "value_ints": "i8"}
    for name, dtype in types.items():
        if (value := call.setting(name)) is not None:
            return Tensor(np.asarray(value, dtype), False)
    raise InputError("only a dense tensor of numbers is supported as its value")


def _constant_of_shape(call: Call) -> Tensor:
    shape, value = call.setting("input"), call.setting("value", np.zeros(1, np.float32))
    call.build.check_room(shape)
    return Tensor(np.full(shape, value.reshape(())), False)


def _shape(call: Call) -> Tensor:
    return Tensor(np.array(call.operand().values.shape[call.setting("start") : call.setting("end")], np.int64), False)


def _size(call: Call) -> Tensor:
    return Tensor(np.array(call.operand().values.size, np.int64), False)


def _range(call: Call) -> Tensor:
    start, limit, delta = (call.constant(position).values for position in range(3))
    count = max(ceil((limit.item() - start.item()) / delta.item()), 0)
    call.build.check_room([count])
    stash = call.setting("stash_type")
    is_half = call.build.type_of(call.operand()) in (onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16)
    if is_half and stash != onnx.TensorProto.FLOAT:
        raise InputError("only float32 is supported as the stash_type")
    within = np.float32 if is_half else start.dtype
    steps = np.arange(count).astype(within) * delta.astype(within)
    return Tensor((start.astype(within) + steps).astype(start.dtype), False)


def _modulo(call: Call) -> Tensor:
    _check_divisor(call.constant(1).values)
    return folded(np.fmod if call.setting("fmod") else np.mod, call)


def _product_of_sizes(call: Call) -> Tensor:
    x, axes = call.constant(0).values, call.setting("axes")
    if not np.issubdtype(x.dtype, np.integer):
        raise InputError("only a product of integers is supported")
    over = tuple(axes) if axes else () if call.setting("noop_with_empty_axes") else None
    call.ignore("noop_with_empty_axes")
    product = x.prod(over, x.dtype, keepdims=True)
    return Tensor(np.asarray(product if call.setting("keepdims") else np.squeeze(product, over)), False)


def _cast(call: Call) -> Tensor:
    to = call.setting("to")
    return _converted(call, onnx.TensorProto.DataType.Value(to) if isinstance(to, str) else to)


def _cast_like(call: Call) -> Tensor:
    like = call.operand(1)
    return _converted(call, call.build.type_of(like))


def _converted(call: Call, to: int) -> Tensor:
    x, name = call.operand(), type_name(to)
    # These concern the 8-bit formats, which are refused.
    call.ignore("saturate", "round_mode")
    if x.varies:
        if to != (own := call.build.type_of(x)):
            raise InputError(f"it converts {type_name(own)} to {name}, but a network has one number format")
        return x
    if not _PLAIN_TYPE.fullmatch(name):
        raise InputError(f"a conversion to {name} is not supported")
    result = x.values.astype(onnx.helper.tensor_dtype_to_np_dtype(to))
    is_float = "float" in x.values.dtype.name
    if is_float and "int" in name and (result != np.trunc(x.values.astype(np.float64))).any():
        raise InputError(f"a constant is out of the range of {name}, and ONNX leaves its conversion undefined")
    return x.holding(result)


_ELEMENTWISE = {
    "And": np.logical_and,
    "Ceil": np.ceil,
    "Equal": np.equal,
    "Floor": np.floor,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Reciprocal": np.reciprocal,
    "Sqrt": np.sqrt,
}

OPERATORS: dict[str, Translator] = {
    "Cast": _cast,
    "CastLike": _cast_like,
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "Mod": _modulo,
    "Range": _range,
    "ReduceProd": _product_of_sizes,
    "Shape": _shape,
    "Size": _size,
} | {name: partial(folded, function) for name, function in _ELEMENTWISE.items()}
