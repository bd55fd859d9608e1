"""Rules for operators that Paddle's translation to PIR lacks or mistranslates.

They preserve today's meaning, so they apply to a program of any version once it is upgraded.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._compat import old_ir
from .._compat.old_ir import Program, Variable
from .._compat.tensors import get_numpy_dtype
from .changed_operators import (
    COMPARISON_OPERATORS,
    ELEMENTWISE_OPERATORS,
    REDUCTION_OPERATORS,
    remove_broadcast_axis,
)
from .lod_removal import remove_lod
from .removed_operators import rename_operator, rewrite_interpolation_as_v2
from .rewriting import Builder, Node, Rule, apply_rule, rewrite_program


def lower_reduction(builder: Builder, node: Node) -> Any:
    """The translation drops reduce_all."""
    if not node.attributes.get("reduce_all"):
        return None
    return builder.emit_variant(node, dim=list(range(len(node["X"].shape))))


def lower_flatten(builder: Builder, node: Node) -> Variable:
    # The added axes make both ranges nonempty.
    x, axis = node["X"], node.attributes["axis"]
    rank = len(x.shape) + 2
    result = builder.unsqueeze(x, [0, rank - 1])
    for start, stop in [(axis + 1, rank - 1), (0, axis)]:
        result = builder.emit(
            "flatten_contiguous_range", result, ("Out", "XShape"), start_axis=start, stop_axis=stop
        )
    return result


def lower_mul(builder: Builder, node: Node) -> Variable | None:
    """The predictor's fusion pass loses the leading dimensions of the translated form."""
    x, y, leading_rank = node["X"], node["Y"], node.attributes["x_num_col_dims"]
    if len(y.shape) != 2 or y.shape[0] < 0:
        return None
    if len(x.shape) != leading_rank + 1:
        x = builder.reshape(x, [0] * leading_rank + [y.shape[0]])
    return builder.emit("matmul_v2", {"X": x, "Y": y})


def lower_expand(builder: Builder, node: Node) -> Variable:
    inputs = {
        "X": node["X"],
        "RepeatTimes": node.inputs.get("ExpandTimes"),
        "repeat_times_tensor": node.inputs.get("expand_times_tensor"),
    }
    return builder.emit("tile", inputs, repeat_times=node.attributes["expand_times"])


def lower_strided_slice(builder: Builder, node: Node) -> Variable | None:
    """The translation drops decrease_axis."""
    if not (axes := node.attributes.get("decrease_axis")):
        return None
    sliced = builder.emit_variant(node, decrease_axis=[])["Out"][0]
    # A result never has fewer dimensions than the old IR gave it.
    axes = axes[: len(sliced.shape) - len(node.outputs["Out"][0].shape)]
    return builder.emit("squeeze2", sliced, ("Out", "XShape"), axes=axes) if axes else sliced


def lower_top_k(builder: Builder, node: Node) -> Any:
    return builder.emit_variant(Node("top_k_v2", node.inputs, node.outputs, node.attributes))


def lower_cross_entropy(builder: Builder, node: Node) -> dict[str, Variable]:
    x, label = node["X"], node["Label"]
    last_axis = len(x.shape) - 1
    # Paddle limits the logarithm of 0 to this.
    log_x = builder.elementwise("max", builder.emit("log", x), builder.fill(-1e20, x))
    if node.attributes.get("soft_label"):
        weighted = builder.elementwise("mul", label, log_x)
        return {"Y": builder.scale(builder.reduce("sum", weighted, [last_axis]), -1)}
    label = builder.unsqueeze(label, [last_axis] * (len(label.shape) == last_axis))
    ignored = builder.fill(node.attributes.get("ignore_index", -100), label)
    is_used = builder.compare("not_equal", label, ignored)
    inputs = {"Input": log_x, "Index": builder.elementwise("mul", label, is_used)}
    selected = builder.emit("take_along_axis", inputs, ("Result",), Axis=last_axis)
    loss = builder.elementwise("mul", builder.scale(selected, -1), builder.cast(is_used, x.dtype))
    return {"Y": builder.reshape(loss, [0] * len(node["Label"].shape))}


def lower_crop(builder: Builder, node: Node) -> Variable:
    inputs = {"X": node["X"], "Offsets": node.get_input("Offsets")}
    if (like := node.get_input("Y")) is not None:
        inputs["Shape"] = builder.emit("shape", {"Input": like})
    shape = node.attributes.get("shape") or [-1] * len(node["X"].shape)
    return builder.emit("crop_tensor", inputs, shape=shape, offsets=node.attributes["offsets"])


def lower_pow(builder: Builder, node: Node) -> Variable | None:
    """The translation ignores FactorTensor."""
    if (exponent := node.get_input("FactorTensor")) is None:
        return None
    return builder.elementwise("pow", node["X"], builder.cast(exponent, node["X"].dtype))


def lower_fill_constant(builder: Builder, node: Node) -> Variable | None:
    """The translation reads the float32 attribute, and not the exact text."""
    text, dtype = node.attributes.get("str_value"), get_numpy_dtype(node.outputs["Out"][0])
    if (
        not text
        or dtype.itemsize < 4
        or dtype == "float32"
        or node.get_input("ValueTensor") is not None
    ):
        return None
    value = int(text) if text.lstrip("-").isdecimal() else float(text)
    if not math.isfinite(value) or value == float(np.float32(value)):
        return None
    zeros = builder.emit_variant(node, value=0.0, str_value="0")["Out"][0]
    exact = builder.slice(builder.constant([value, value], dtype), 0, 0, 1)
    return builder.elementwise("add", zeros, builder.reshape(exact, []))


def lower_with_inference(builder: Builder, node: Node) -> Any:
    """The translation trusts stored dtypes, which 1.x left wrong in an output or an attribute."""
    return builder.emit_variant(node)


RULES: dict[str, Rule] = {
    **dict.fromkeys(ELEMENTWISE_OPERATORS + COMPARISON_OPERATORS, remove_broadcast_axis),
    **dict.fromkeys([*REDUCTION_OPERATORS, "frobenius_norm"], lower_reduction),
    **dict.fromkeys(["bilinear_interp", "nearest_interp"], rewrite_interpolation_as_v2),
    **dict.fromkeys(["cross_entropy", "cross_entropy2"], lower_cross_entropy),
    **dict.fromkeys(
        ["max_pool2d_with_index", "max_pool3d_with_index", "pad"], lower_with_inference
    ),
    "crop": lower_crop,
    "expand": lower_expand,
    "fill_constant": lower_fill_constant,
    "fill_constant_batch_size_like": lower_fill_constant,
    "flatten2": lower_flatten,
    "mul": lower_mul,
    "pow": lower_pow,
    "strided_slice": lower_strided_slice,
    "top_k": lower_top_k,
    "transpose": rename_operator("transpose2"),
}


def lower_node(builder: Builder, node: Node) -> None:
    if node.type in RULES:
        apply_rule(RULES[node.type], builder, node)


def lower_for_pir(program: Program) -> Program:
    """Returns a rewritten copy of `program`."""
    with old_ir.guard():
        copy = Program.parse_from_string(program.desc.serialize_to_string())
        return rewrite_program(remove_lod(copy), lower_node)
