"""Creates persistable variables, named as in 1.8 so that its checkpoints load."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from paddle.utils import unique_name

from .._compat import old_ir
from .._compat.old_ir import ConstantInitializer, Variable
from .._compat.tensors import get_numpy_dtype
from ._graph import adopt_variable, apply_op


def create_parameter(
    attr: Any, name_key: str, shape: Sequence[int], dtype: Any, default_initializer: Any = None
) -> Variable:
    attr = old_ir.copy_param_attr(attr)
    if not attr:
        raise ValueError(
            f"the parameter {name_key} is required, so its attribute must not be False"
        )
    attr.name = attr.name or unique_name.generate(name_key)
    return adopt_variable(old_ir.create_parameter(attr, list(shape), dtype, default_initializer))


def create_bias(attr: Any, layer_name: str, shape: Sequence[int], dtype: Any) -> Variable:
    return create_parameter(attr, f"{layer_name}.b", shape, dtype, ConstantInitializer(0.0))


def add_bias(x: Variable, attr: Any, layer_name: str, axis: int) -> Variable:
    if attr is False:
        return x
    inputs = {"X": x, "Y": create_bias(attr, layer_name, [x.shape[axis]], x.dtype)}
    return apply_op("elementwise_add", inputs, layer_name, axis=axis)


def create_persistable_variable(
    name: str, shape: Sequence[int], dtype: Any, value: float
) -> Variable:
    """The startup program fills it with `value`. It is not trained."""
    startup_variable, variable = (
        program.global_block().create_var(
            name=name, shape=shape, dtype=dtype, persistable=True, stop_gradient=True
        )
        for program in (old_ir.default_startup_program(), old_ir.default_main_program())
    )
    # 1.8 stored the value in a float32 attribute.
    value = float(np.float32(value)) if get_numpy_dtype(variable).kind == "f" else value
    ConstantInitializer(value)(startup_variable, startup_variable.block)
    return adopt_variable(variable)
