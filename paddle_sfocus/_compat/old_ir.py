"""Paddle's old IR, in which fluid programs and their saved models are written."""

from __future__ import annotations

import contextlib
import copy
import functools
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle.base import core, framework, unique_name
from paddle.base.framework import Program, Variable
from paddle.base.layer_helper import LayerHelper
from paddle.base.proto import framework_pb2
from paddle.nn.initializer import constant, kaiming, normal, uniform, xavier

from .version import IS_PADDLE_3

# Paddle holds bfloat16 in uint16 arrays.
PROTO_DTYPE_NAMES = {
    "bool": "BOOL",
    "uint8": "UINT8",
    "int8": "INT8",
    "int16": "INT16",
    "int32": "INT32",
    "int64": "INT64",
    "uint16": "BF16",
    "float16": "FP16",
    "float32": "FP32",
    "float64": "FP64",
}

in_dygraph_mode = framework.in_dygraph_mode


def append_op(
    operator: str,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    attributes: Mapping[str, Any],
    name: str | None = None,
) -> list[Variable]:
    """Adds an operator to the old-IR program. Each output is a variable, or a new one's dtype."""
    block = framework.default_main_program().current_block()
    prefix = name or unique_name.generate(operator)
    results = {
        slot: output
        if isinstance(output, Variable)
        else block.create_var(name=unique_name.generate(f"{prefix}.tmp"), dtype=output)
        for slot, output in outputs.items()
    }
    block.append_op(
        type=operator,
        inputs={slot: value for slot, value in inputs.items() if value is not None},
        outputs=results,
        attrs=dict(attributes),
    )
    return list(results.values())


LoDTensor = core.LoDTensor
Scope = core.Scope
EOFException = core.EOFException
EagerParameter = framework.EagerParamBase
VarDesc = core.VarDesc
ProgramProto = framework_pb2.ProgramDesc
VarTypeProto = framework_pb2.VarType
DataFeeder = paddle.base.DataFeeder
create_lod_tensor = paddle.base.create_lod_tensor
dygraph_guard = paddle.base.dygraph.guard
# paddle.static's names for these three follow the current IR.
default_main_program = framework.default_main_program
default_startup_program = framework.default_startup_program
program_guard = framework.program_guard
is_persistable = paddle.static.io.is_persistable
Parameter = framework.Parameter

ConstantInitializer = constant.ConstantInitializer
UniformInitializer = uniform.UniformInitializer
NormalInitializer = normal.NormalInitializer
XavierInitializer = xavier.XavierInitializer
MSRAInitializer = kaiming.MSRAInitializer


_enable_static = paddle.enable_static


def use_old_ir() -> None:
    _enable_static()
    if framework.in_pir_mode():
        # Never left: Paddle has no other way to switch for good.
        paddle.pir_utils.OldIrGuard().__enter__()


def bind_static_mode_to_old_ir() -> None:
    """Makes paddle.enable_static() select the old IR, except where Paddle itself calls it."""

    @functools.wraps(_enable_static)
    def enable_static() -> None:
        caller = sys._getframe(1).f_globals.get("__name__", "")
        (_enable_static if caller.startswith("paddle.") else use_old_ir)()

    paddle.enable_static = enable_static
    if not in_dygraph_mode():
        use_old_ir()


def is_tracer_training() -> bool:
    return bool(framework._dygraph_tracer()._train_mode)


@contextlib.contextmanager
def guard() -> Iterator[None]:
    """Enters static mode under the old IR, and restores the caller's mode afterwards."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(framework._dygraph_guard(None))
        if framework.in_pir_mode():
            stack.enter_context(paddle.pir_utils.OldIrGuard())
        yield


def convert_dtype(dtype: Any) -> Any:
    """Returns the VarType of a Paddle or NumPy dtype, or of its name."""
    if isinstance(dtype, core.VarDesc.VarType):
        return dtype
    if isinstance(dtype, core.DataType):
        dtype = dtype.name.lower()
    name = "uint16" if dtype == "bfloat16" else np.dtype(dtype).name
    return getattr(core.VarDesc.VarType, PROTO_DTYPE_NAMES[name])


def get_proto_dtype(value: int) -> np.dtype[Any]:
    """Raises TypeError if the VarType `value` is not a dtype."""
    for name, proto_name in PROTO_DTYPE_NAMES.items():
        if VarTypeProto.Type.Value(proto_name) == value:
            return np.dtype(name)
    raise TypeError(f"VarType {value} is not a dtype")


def is_dense(variable: Variable) -> bool:
    if isinstance(variable, core.eager.Tensor):
        return bool(variable.is_dense())
    return variable.type.name in ("DENSE_TENSOR", "LOD_TENSOR")


def is_0d(variable: Variable) -> bool:
    return is_dense(variable) and variable.shape == ()


def has_shape_one(variable: Variable) -> bool:
    return is_dense(variable) and variable.shape == (1,)


def get_lod_level(variable: Variable) -> int:
    has_lod = is_dense(variable) and not isinstance(variable, core.eager.Tensor)
    return int(variable.desc.lod_level()) if has_lod else 0


def make_constant_attributes(array: NDArray[Any]) -> dict[str, Any]:
    """The attributes of fill_constant for one element, and of assign_value for more."""
    attributes = {"shape": list(array.shape), "dtype": int(convert_dtype(array.dtype))}
    if array.size == 1:
        value = int(array.item()) if array.dtype.kind != "f" else array.item()
        return attributes | {"value": float(value), "str_value": repr(value)}
    values = array.ravel().tolist()
    if IS_PADDLE_3:
        return attributes | {"values": values}
    return attributes | {f"{PROTO_DTYPE_NAMES[array.dtype.name].lower()}_values": values}


@functools.cache
def get_attribute_types(operator: str) -> dict[str, str]:
    """Returns none for an operator that Paddle lacks."""
    proto = framework.OpProtoHolder.instance().op_proto_map.get(operator)
    return {
        item.name: framework_pb2.AttrType.Name(item.type) for item in (proto.attrs if proto else [])
    }


def read_op(block: Any, position: int) -> tuple[str, Any, Any, dict[str, Any]]:
    """Returns an operator's type, inputs, outputs and attributes."""
    desc = block.desc.op(position)

    def get_variables(names: Sequence[str]) -> list[Variable]:
        return [block._var_recursive(name) for name in names]

    inputs = {slot: get_variables(desc.input(slot)) for slot in desc.input_names()}
    outputs = {slot: get_variables(desc.output(slot)) for slot in desc.output_names()}
    # attr_names() omits those that today's operator does not declare.
    proto = framework_pb2.OpDesc.FromString(desc.serialize_to_string())
    attribute_names = [attribute.name for attribute in proto.attrs]
    attributes = {
        name: desc._block_attr_id(name) if name == "sub_block" else desc.attr(name)
        for name in attribute_names
        if name != "op_callstack"
    }
    return desc.type(), inputs, outputs, attributes


def insert_op(
    block: Any, position: int | None, operator: str, inputs: Any, outputs: Any, attributes: Any
) -> Any:
    """Runs shape inference. With `position` None, appends the operator."""
    arguments = {
        "type": operator,
        "inputs": {slot: group for slot, group in inputs.items() if group},
        "outputs": {slot: group for slot, group in outputs.items() if group},
        "attrs": dict(attributes),
    }
    if position is None:
        return block.append_op(**arguments)
    return block._insert_op_without_sync(position, **arguments)


def add_default_attributes(block: Any, position: int) -> None:
    """Adds those that the operator has gained since it was saved."""
    block.desc.op(position).check_attrs()


def remove_op(block: Any, position: int) -> None:
    block._remove_op(position, sync=False)


def rename_variable(ops: Sequence[Any], old: Variable, new: Variable) -> None:
    """Makes `ops` use `new`, which takes the shape and dtype of `old`."""
    for op in ops:
        op.desc._rename_input(old.name, new.name)
        op.desc._rename_output(old.name, new.name)
    if is_dense(old):
        new.desc.set_shape(old.shape)
        new.desc.set_dtype(old.dtype)
        new.desc.set_lod_level(max(get_lod_level(old), get_lod_level(new)))
    new.op, new.stop_gradient = old.op, old.stop_gradient


def remove_variable(variable: Variable) -> None:
    variable.block._remove_var(variable.name, sync=False)


def has_operator(name: str) -> bool:
    # Paddle 2.6 declares pad2d, but has no kernel for it.
    return name != "pad2d" and name in framework.OpProtoHolder.instance().op_proto_map


def enable_feed_check(variable: Variable) -> None:
    variable.desc.set_need_check_feed(True)


def get_feed_names(program: Program) -> list[str]:
    return list(program.desc.get_feed_target_names())


def get_fetch_names(program: Program) -> list[str]:
    return list(program.desc.get_fetch_target_names())


def advance_name_counter(key: str, step: int) -> None:
    unique_name.generator.ids[key] += step


def copy_param_attr(value: Any) -> Any:
    """Accepts any short form of a ParamAttr. False stays False."""
    return paddle.ParamAttr._to_attr(copy.deepcopy(value))


def create_parameter(attr: Any, shape: Sequence[int], dtype: Any, default: Any) -> Variable:
    return LayerHelper("parameter").create_parameter(attr, shape, dtype, False, default)


def optimizer_role_guard(program: Program, *variables: Variable) -> AbstractContextManager[None]:
    """Marks new operators as ones that clone(for_test=True) and saving leave out."""
    return program._optimized_guard(variables)


def schedule_role_guard(program: Program) -> AbstractContextManager[None]:
    return program._lr_schedule_guard()


def prune_for_inference(
    program: Program, input_names: Sequence[str], output_names: Sequence[str]
) -> Program:
    """Returns a test-mode copy with only the operators that the outputs depend on."""
    pruned = program._prune_with_input(list(input_names), list(output_names))._inference_optimize()
    paddle.static.io.prepend_feed_ops(pruned, input_names)
    paddle.static.io.append_fetch_ops(pruned, output_names)
    return pruned


def serialize_for_inference(program: Program) -> bytes:
    """Uses the encoding that Paddle 1.x and 2.x read too."""
    program = program._remove_training_info(clip_extra=False)
    program.desc._set_version()
    proto = ProgramProto.FromString(program.desc.serialize_to_string(True))
    for op in (op for block in proto.blocks for op in block.ops if op.type == "assign_value"):
        attributes = {attribute.name: attribute for attribute in op.attrs}
        # Paddle 3 stores int32 constants under the name for int64.
        if attributes["dtype"].i == VarTypeProto.INT32 and "int64_values" in attributes:
            values = attributes["int64_values"].longs
            if "int32_values" not in attributes:
                op.attrs.add(name="int32_values", type=framework_pb2.INTS, ints=values)
            elif values:
                attributes["int32_values"].ints[:] = values
    return bytes(proto.SerializeToString())
