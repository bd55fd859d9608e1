"""Layers that create, convert or split tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle
from paddle.utils import unique_name

from ..._compat import old_ir, tensors
from ..._compat.old_ir import Variable
from .. import _parameters
from .._graph import (
    append_op,
    apply_activation,
    apply_op,
    create_variable,
    make_layer_name,
    require_static_inputs,
    skip_names,
)
from .._unsupported import require_default_arguments


def data(
    name: str,
    shape: Sequence[int | None],
    append_batch_size: bool = True,
    dtype: Any = "float32",
    lod_level: int = 0,
    type: None = None,
    stop_gradient: bool = True,
) -> Variable:
    require_default_arguments("data", type=(type, None))
    require_static_inputs("data")
    sizes = [-1 if size is None else size for size in shape]
    if append_batch_size and min(sizes, default=0) >= 0:
        sizes.insert(0, -1)
    options = {"lod_level": lod_level, "stop_gradient": stop_gradient, "is_data": True}
    return create_variable(name, dtype, shape=sizes, **options)


def create_parameter(
    shape: Sequence[int],
    dtype: Any,
    name: str | None = None,
    attr: Any = None,
    is_bias: bool = False,
    default_initializer: Any = None,
) -> Variable:
    require_static_inputs("create_parameter")
    name_key = f"{make_layer_name('create_parameter', name)}.{'b' if is_bias else 'w'}"
    initializer = default_initializer or (old_ir.ConstantInitializer(0.0) if is_bias else None)
    attr = paddle.ParamAttr(name) if attr is None else attr
    return _parameters.create_parameter(attr, name_key, shape, dtype, initializer)


def create_global_var(
    shape: Sequence[int],
    value: float,
    dtype: Any,
    persistable: bool = False,
    force_cpu: bool = False,
    name: str | None = None,
) -> Variable:
    require_static_inputs("create_global_var")
    name = name or unique_name.generate("_generated_var")
    if persistable:
        return _parameters.create_persistable_variable(name, shape, dtype, value)
    return _fill("fill_constant", {}, shape, dtype, value, create_variable(name, dtype))


def assign(input: Any, output: Variable | None = None) -> Variable:
    name = make_layer_name("assign")
    if not isinstance(input, np.ndarray):
        return apply_op(
            "assign", {"X": input}, name, ["Out"] if output is None else {"Out": output}
        )
    operator = "assign_value" if input.size != 1 else "fill_constant"
    outputs = {"Out": input.dtype if output is None else output}
    return apply_op(
        operator, {}, name, outputs, **old_ir.make_constant_attributes(np.atleast_1d(input))
    )


def cast(x: Variable, dtype: Any) -> Variable:
    dtypes = {"in_dtype": x.dtype, "out_dtype": dtype}
    attributes = {key: int(old_ir.convert_dtype(value)) for key, value in dtypes.items()}
    return apply_op("cast", {"X": x}, None, {"Out": dtype}, **attributes)


def _fill(
    operator: str, inputs: Any, shape: Any, dtype: Any, value: float, out: Any, **attributes: Any
) -> Variable:
    array = np.asarray(value).astype(old_ir.get_proto_dtype(int(old_ir.convert_dtype(dtype))))
    attributes |= old_ir.make_constant_attributes(array) | {"shape": shape}
    result = apply_op(operator, inputs, None, {"Out": dtype if out is None else out}, **attributes)
    result.stop_gradient = True
    return result


def fill_constant(
    shape: Sequence[int],
    dtype: Any,
    value: float,
    force_cpu: bool = False,
    out: Variable | None = None,
) -> Variable:
    return _fill("fill_constant", {}, shape, dtype, value, out, force_cpu=force_cpu)


def zeros(shape: Sequence[int], dtype: Any, force_cpu: bool = False) -> Variable:
    return fill_constant(shape, dtype, 0, force_cpu)


def ones(shape: Sequence[int], dtype: Any, force_cpu: bool = False) -> Variable:
    return fill_constant(shape, dtype, 1, force_cpu)


def ones_like(x: Variable, out: Variable | None = None) -> Variable:
    outputs = ["Out"] if out is None else {"Out": out}
    return apply_op("fill_any_like", {"X": x}, make_layer_name("ones_like"), outputs, value=1.0)


def fill_constant_batch_size_like(
    input: Variable,
    shape: Sequence[int],
    dtype: Any,
    value: float,
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
    force_cpu: bool = False,
) -> Variable:
    attributes = {"input_dim_idx": input_dim_idx, "output_dim_idx": output_dim_idx}
    operator, inputs = "fill_constant_batch_size_like", {"Input": input}
    return _fill(operator, inputs, shape, dtype, value, None, force_cpu=force_cpu, **attributes)


def scale(
    x: Variable,
    scale: float = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    name, is_tensor = (
        make_layer_name("scale", name),
        paddle.is_tensor(scale) or isinstance(scale, Variable),
    )
    inputs = {"X": x, "ScaleTensor": scale if is_tensor else None}
    attributes = {
        "scale": 1.0 if is_tensor else scale,
        "bias": bias,
        "bias_after_scale": bias_after_scale,
    }
    return apply_activation(apply_op("scale", inputs, name, **attributes), act, name)


def reshape(
    x: Variable,
    shape: Sequence[int],
    actual_shape: None = None,
    act: str | None = None,
    inplace: bool = False,
    name: str | None = None,
) -> Variable:
    """`inplace` only saved memory, so it has no effect."""
    require_default_arguments("reshape", actual_shape=(actual_shape, None))
    name = make_layer_name("reshape2", name)
    if inplace:
        # 1.8 reused the input's variable, and so named the later outputs differently.
        skip_names(f"{name}.tmp")
    return apply_activation(
        apply_op("reshape2", {"X": x}, name, ("Out", "XShape"), shape=shape), act, name
    )


def expand(x: Variable, expand_times: Sequence[Any], name: str | None = None) -> Variable:
    result = apply_op("expand", {"X": x}, name, expand_times=expand_times)
    if not isinstance(x, tensors.EagerTensor):
        # Today's shape inference reads expand_times as the output's shape.
        pairs = zip(x.shape, expand_times, strict=True)
        result.desc.set_shape(
            [
                -1 if size < 0 or isinstance(count, Variable) else size * count
                for size, count in pairs
            ]
        )
    return result


def split(
    input: Variable, num_or_sections: int | Sequence[int], dim: int = -1, name: str | None = None
) -> list[Variable]:
    attributes: dict[str, Any] = {"axis": dim % len(input.shape), "num": 0, "sections": []}
    attributes["num" if isinstance(num_or_sections, int) else "sections"] = num_or_sections
    outputs = {"Out": [input.dtype] * (attributes["num"] or len(attributes["sections"]))}
    return list(append_op("split", {"X": input}, outputs, attributes, name)["Out"])


def topk(input: Variable, k: int, name: str | None = None) -> tuple[Variable, Variable]:
    outputs = {"Out": input.dtype, "Indices": "int64"}
    values, indices = append_op("top_k", {"X": input}, outputs, {"k": k}, name).values()
    values.stop_gradient = indices.stop_gradient = True
    return values, indices
