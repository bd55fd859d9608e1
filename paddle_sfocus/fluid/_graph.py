"""Appends fluid's operators to the current program, and names their outputs as 1.8 did.

A layer's outputs are called LAYER_N.tmp_K, in the order of its output slots. A script may fetch a
variable by such a name, so a name must denote the same tensor as in 1.8, or not exist.
"""

from __future__ import annotations

import contextvars
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import paddle
from paddle.utils import unique_name

from .._compat import old_ir, tensors
from .._compat.old_ir import Variable
from .._models.rewriting import Node, Slots, make_slots
from .._models.upgrade import append_fluid_node, has_fluid_operator
from ._eager import run_fluid_op
from ._unsupported import raise_unsupported

in_dygraph_guard = contextvars.ContextVar("in_dygraph_guard", default=False)

# The name counters that 1.8's schedules, gradient clipping and optimizers advanced.
INTERNAL_NAME_KEYS = """
    tmp assign cast ceil clip clip_by_norm cos elementwise_div elementwise_max elementwise_min
    elementwise_mul exp fill_constant floor logical_and logical_not reduce_sum relu rsqrt sign
    merge_selected_rows get_tensor_from_selected_rows scale sqrt square sum
""".split()
NAME_COUNTER_GAP = 1_000_000
SCALAR_TYPES = {"INT": int, "FLOAT": float, "FLOAT64": float, "BOOLEAN": bool}
# The input slot that replaces an attribute that is a variable, and the attribute's value then.
TENSOR_SLOTS = {
    ("pow", "factor"): ("FactorTensor", 1.0),
    ("reshape2", "shape"): ("Shape", []),
    ("top_k", "k"): ("K", 1),
}
# The input slot that replaces an attribute whose list holds variables.
TENSOR_LIST_SLOTS = {
    ("expand", "expand_times"): "expand_times_tensor",
    ("fill_constant", "shape"): "ShapeTensorList",
    ("reshape2", "shape"): "ShapeTensor",
    ("slice", "ends"): "EndsTensorList",
    ("slice", "starts"): "StartsTensorList",
}


def enter_static_mode() -> None:
    if not in_dygraph_guard.get():
        old_ir.use_old_ir()


def require_static_inputs(layer: str, *inputs: Any) -> None:
    """Rejects dygraph tensors, and only then enters static mode."""
    values = [value for group in make_slots(dict(enumerate(inputs))).values() for value in group]
    if in_dygraph_guard.get() or any(isinstance(value, tensors.EagerTensor) for value in values):
        raise_unsupported(f"{layer} in dynamic mode")
    for value in values:
        if not isinstance(value, Variable):
            is_pir = isinstance(value, tensors.PIR_VALUE_TYPES)
            advice = "; call fluid.install() before paddle.enable_static()" * is_pir
            raise TypeError(f"{layer} requires fluid variables, got {type(value).__name__}{advice}")
    old_ir.use_old_ir()


def make_layer_name(layer: str, name: str | None = None) -> str:
    return name or str(unique_name.generate(layer))


def begin_named_layer(layer: str, name: str | None, *inputs: Any) -> str:
    """Returns the prefix of the layer's parameters and outputs."""
    require_static_inputs(layer, *inputs)
    return make_layer_name(layer, name)


def skip_names(*keys: str) -> None:
    """Moves the name counters of `keys` past any name that 1.8 would generate."""
    for key in keys:
        old_ir.advance_name_counter(key, NAME_COUNTER_GAP)


def skip_internal_names() -> None:
    """Called before code that appends other operators than 1.8 did."""
    skip_names(*INTERNAL_NAME_KEYS)


def create_variable(name: str, dtype: Any, **options: Any) -> Variable:
    block = old_ir.default_main_program().current_block()
    return adopt_variable(block.create_var(name=name, dtype=old_ir.convert_dtype(dtype), **options))


def adopt_variable(variable: Variable) -> Variable:
    """Gives `variable` the Python operators of 1.8."""
    from ._variable import FluidParameter, FluidVariable

    is_parameter = isinstance(variable, old_ir.Parameter)
    variable.__class__ = FluidParameter if is_parameter else FluidVariable
    return variable


def convert_attributes(operator: str, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Converts arrays, dygraph tensors and short forms to the types that `operator` declares."""
    types = old_ir.get_attribute_types(operator)

    def convert(value: Any, type_name: str) -> Any:
        if type_name == "INTS":
            items = value if isinstance(value, Sequence) else np.ravel(value)
            return [convert(item, "INT") for item in items]
        if type_name in SCALAR_TYPES:
            return SCALAR_TYPES[type_name](np.asarray(value).item())
        return value

    return {key: convert(value, types.get(key, "")) for key, value in attributes.items()}


def move_attribute_to_input(operator: str, key: str, sizes: Any, slots: Slots, name: str) -> Any:
    """Adds `sizes` to `slots`, and returns the attribute's value, with -1 for each variable."""
    if isinstance(sizes, Variable) and (operator, key) in TENSOR_SLOTS:
        tensor_slot, placeholder = TENSOR_SLOTS[operator, key]
        slots[tensor_slot], sizes.stop_gradient = [sizes], True
        return placeholder
    slot = TENSOR_LIST_SLOTS.get((operator, key))
    if slot is None or isinstance(sizes, Variable):
        raise_unsupported(f"a variable as {key} of {operator}")
    skip_names(f"{name}.tmp", "fill_constant")

    def convert_size(size: Any) -> Variable:
        if not isinstance(size, Variable):
            attributes = old_ir.make_constant_attributes(np.int32([size]))
            size = apply_op("fill_constant", {}, None, {"Out": "int32"}, **attributes)
        size.stop_gradient = True
        return size

    slots[slot] = list(map(convert_size, sizes))
    return [-1 if isinstance(size, Variable) else size for size in sizes]


def append_op(
    operator: str,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    attributes: Mapping[str, Any],
    name: str | None = None,
) -> dict[str, Any]:
    """Appends or runs `operator` with 1.8's meaning, and returns its outputs by slot.

    Each of `outputs` is an existing variable, the dtype of a new one, or a list of either.
    """
    slots, attributes = make_slots(inputs), dict(attributes)
    if operator == "slice":
        is_dynamic = any(
            isinstance(item, Variable) for item in (*attributes["starts"], *attributes["ends"])
        )
        attributes.setdefault("infer_flags", [-1 if is_dynamic else 1] * len(attributes["axes"]))
    values = [value for group in slots.values() for value in group]
    if (
        all(isinstance(value, tensors.EagerTensor) for value in values)
        if values
        else in_dygraph_guard.get()
    ):
        groups = run_fluid_op(
            operator, slots, make_slots(outputs), convert_attributes(operator, attributes)
        )
        return {
            slot: group if isinstance(outputs[slot], list) else group[0]
            for slot, group in groups.items()
        }

    require_static_inputs(operator, values)
    for key, value in attributes.items():
        if any(isinstance(item, Variable) for item in make_slots({key: value}).get(key, [])):
            name = make_layer_name(operator, name)
            attributes[key] = move_attribute_to_input(operator, key, value, slots, name)

    def resolve(output: Any) -> Any:
        nonlocal name
        if isinstance(output, list):
            return list(map(resolve, output))
        if isinstance(output, Variable):
            return output
        name = make_layer_name(operator, name)
        return create_variable(unique_name.generate(f"{name}.tmp"), output)

    results = {slot: resolve(output) for slot, output in outputs.items()}
    node = Node(operator, slots, make_slots(results), convert_attributes(operator, attributes))
    append_fluid_node(old_ir.default_main_program().current_block(), node)
    return results


def apply_op(
    operator: str,
    inputs: Mapping[str, Any],
    name: str | None = None,
    outputs: Mapping[str, Any] | Sequence[str] = ("Out",),
    /,
    **attributes: Any,
) -> Variable:
    """Like append_op, but returns the first output. The default dtype is the first input's."""
    if not isinstance(outputs, Mapping):
        first_input = next(iter(make_slots(inputs).values()), [None])[0]
        outputs = dict.fromkeys(outputs, getattr(first_input, "dtype", None))
    return next(iter(append_op(operator, inputs, outputs, attributes, name).values()))


def leaky_relu(x: Variable, alpha: float = 0.02, name: str | None = None) -> Variable:
    if alpha > 1:
        return apply_op("leaky_relu", {"X": x}, name, alpha=alpha)
    # At 0, today's leaky_relu has the gradient 1. 1.8's had `alpha`, as prelu does.
    attributes = old_ir.make_constant_attributes(np.float64([alpha])) | {
        "dtype": int(old_ir.convert_dtype(x.dtype))
    }
    if isinstance(x, tensors.EagerTensor):
        slope = paddle.full([1], alpha, x.dtype)
    else:
        slope = apply_op(
            "fill_constant", {}, unique_name.generate("slope"), {"Out": x.dtype}, **attributes
        )
        slope.stop_gradient = True
    return apply_op(
        "prelu", {"X": x, "Alpha": slope}, make_layer_name("leaky_relu", name), mode="all"
    )


def apply_activation(x: Variable, act: str | None, name: str | None) -> Variable:
    if act is None:
        return x
    if not has_fluid_operator(act):
        raise_unsupported(f"act={act!r}")
    if act == "leaky_relu":
        return leaky_relu(x, name=name)
    return apply_op(act, {"X": x}, name)
