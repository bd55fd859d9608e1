"""Rules for operators that still exist, but whose meaning has changed.

Each emits only operators that mean the same in Paddle 1.8.5 and today, so that its result can be
saved for either.
"""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from .._compat.old_ir import Variable, get_lod_level
from .._compat.tensors import get_numpy_dtype
from .._compat.version import IS_PADDLE_3
from .rewriting import Builder, Node, Rule, Slots

ELEMENTWISE_OPERATORS = [
    f"elementwise_{name}" for name in "add sub mul div max min pow mod floordiv".split()
]
COMPARISON_OPERATORS = "equal not_equal less_than less_equal greater_than greater_equal".split()
REDUCTION_OPERATORS = [f"reduce_{name}" for name in "sum mean max min prod all any".split()]
# Today's top_k uses std::partial_sort, as 1.8's always did, only on rows this many times k long.
PARTIAL_SORT_RATIO = 64


def is_float(variable: Variable) -> bool:
    return get_numpy_dtype(variable).kind == "f"


def align_operands(builder: Builder, node: Node) -> tuple[Variable, Variable]:
    """Returns X and Y in a form that broadcasts from the last axis, as `axis` requires."""
    x, y, axis = node["X"], node["Y"], node.attributes.get("axis", -1)
    rank = max(len(x.shape), len(y.shape))

    def align(operand: Variable) -> Variable:
        operand_rank = len(operand.shape)
        is_larger = operand_rank == rank and (operand is x or len(x.shape) < rank)
        if axis < 0 or operand_rank == 0 or is_larger:
            return operand
        if (excess := axis + operand_rank - rank) > 0:
            # Trailing dimensions of size 1 may extend past the other operand.
            return builder.reshape(operand, [0] * (operand_rank - excess) or [1])
        return builder.unsqueeze(operand, range(operand_rank, rank - axis))

    return align(x), align(y)


def remove_broadcast_axis(builder: Builder, node: Node) -> Any:
    """The predictor's fusion passes and the translation to PIR both mishandle `axis`."""
    x, y = align_operands(builder, node)
    if x is node["X"] and y is node["Y"]:
        return None
    return builder.emit_variant(node, {"X": x, "Y": y}, axis=-1)


def rewrite_floordiv(builder: Builder, node: Node) -> Variable:
    """It truncated toward zero, as integer division still does."""
    return builder.elementwise("div", *align_operands(builder, node))


def rewrite_mod(builder: Builder, node: Node) -> Any:
    """An integer remainder had the sign of X."""
    if is_float(node["X"]):
        return remove_broadcast_axis(builder, node)
    x, y = align_operands(builder, node)
    return builder.elementwise(
        "sub", x, builder.elementwise("mul", builder.elementwise("div", x, y), y)
    )


def rewrite_equality(builder: Builder, node: Node, has_equal_infinities: bool = False) -> Any:
    """Floats were equal if they differed by less than 1e-8."""
    if not is_float(node["X"]):
        return remove_broadcast_axis(builder, node)
    x, y = align_operands(builder, node)
    distance = builder.emit("abs", builder.elementwise("sub", x, y))
    is_equal = builder.emit("less_than", {"X": distance, "Y": builder.fill(1e-8, distance)})
    if has_equal_infinities:
        is_identical = builder.emit("equal", {"X": x, "Y": y})
        is_equal = builder.emit("logical_or", {"X": is_equal, "Y": is_identical})
    return is_equal if node.type == "equal" else builder.emit("logical_not", is_equal)


def rewrite_reduction(builder: Builder, node: Node) -> Variable | None:
    """It kept the dtype, and the LoD unless it reduced the first axis."""
    x = node["X"]
    keeps_lod = not node.attributes.get("reduce_all") and all(
        axis % len(x.shape) for axis in node.attributes["dim"]
    )
    is_widened = node.type == "reduce_sum" and get_numpy_dtype(x) == "int32"
    if not is_widened and not (keeps_lod and get_lod_level(x)):
        return None
    source = builder.cast(x, "int64") if is_widened else x
    result = builder.cast(builder.emit_variant(node, {"X": source})["Out"][0], x.dtype)
    return builder.copy_lod(result, x) if keeps_lod else result


def rewrite_matmul(builder: Builder, node: Node) -> Variable | None:
    """A vector became a matrix before it was transposed, and not after."""
    x, y = node["X"], node["Y"]
    is_x_vector, is_y_vector = len(x.shape) == 1, len(y.shape) == 1
    if not (
        (is_x_vector and node.attributes.get("transpose_X"))
        or (is_y_vector and node.attributes.get("transpose_Y"))
    ):
        return None
    matrices = {
        "X": builder.unsqueeze(x, [0] * is_x_vector),
        "Y": builder.unsqueeze(y, [1] * is_y_vector),
    }
    product = builder.emit_variant(node, matrices)["Out"][0]
    rank = len(product.shape)
    axes = [
        axis
        for axis, is_vector in [(rank - 2, is_x_vector), (rank - 1, is_y_vector)]
        if is_vector and product.shape[axis] == 1
    ]
    return builder.emit("squeeze2", product, ("Out", "XShape"), axes=axes) if axes else product


def get_spatial_axes(node: Node, layout_attribute: str) -> list[int]:
    rank = len(node["X"].shape)
    is_channel_last = node.attributes.get(layout_attribute, "NCHW").endswith("C")
    return list(range(1, rank - 1) if is_channel_last else range(2, rank))


def rewrite_pool(builder: Builder, node: Node) -> Any:
    """An inclusive average divided by the whole window, also where it overhung the padding."""
    x, attributes = node["X"], node.attributes
    if attributes["pooling_type"] != "avg" or attributes.get("exclusive", True):
        return None
    if attributes.get("adaptive") or attributes.get("global_pooling"):
        return None
    axes, algorithm = get_spatial_axes(node, "data_format"), attributes.get("padding_algorithm")
    given = attributes["paddings"]
    given = given if len(given) > len(axes) else [size for size in given for _ in range(2)]
    paddings = [0] * (2 * len(x.shape))
    for index, axis in enumerate(axes):
        window, stride = attributes["ksize"][index], attributes["strides"][index]
        before, after = (0, 0) if algorithm == "VALID" else given[2 * index : 2 * index + 2]
        if algorithm == "SAME":
            if x.shape[axis] < 0 and stride > 1:
                node.require_default("padding_algorithm", "EXPLICIT")
            total = max(window - (x.shape[axis] % stride or stride), 0)
            before, after = total // 2, total - total // 2
        overhang = stride - 1 if attributes.get("ceil_mode") else 0
        paddings[2 * axis : 2 * axis + 2] = before, after + overhang
    if not any(paddings):
        return None
    padded = builder.emit("pad", x, paddings=paddings, pad_value=0.0)
    return builder.emit_variant(
        node, {"X": padded}, paddings=[0] * len(axes), padding_algorithm="EXPLICIT", ceil_mode=False
    )


def replace_scale_with_size(builder: Builder, node: Node) -> Node:
    """Interpolation computed the output size from `scale`, and its ratios from the sizes alone."""
    scale, scale_tensor = node.attributes.get("scale", 0), node.get_input("Scale")
    inputs = {slot: group for slot, group in node.inputs.items() if slot != "Scale"}
    attributes = node.attributes | {"scale": 0.0}
    has_size = inputs.get("OutSize") or inputs.get("SizeTensor")
    if not has_size and (scale > 0 or scale_tensor is not None):
        axes = get_spatial_axes(node, "data_layout")
        sizes = [node["X"].shape[axis] for axis in axes]
        if scale_tensor is None and min(sizes) >= 0:
            names = ["out_d", "out_h", "out_w"][-len(axes) :]
            products = (int(np.float32(size) * np.float32(scale)) for size in sizes)
            attributes |= dict(zip(names, products, strict=True))
        else:
            shape = builder.slice(
                builder.emit("shape", {"Input": node["X"]}), 0, axes[0], axes[-1] + 1
            )
            shape = builder.cast(shape, "float32")
            factor = builder.fill(scale, shape) if scale_tensor is None else scale_tensor
            inputs["OutSize"] = [builder.cast(builder.elementwise("mul", shape, factor), "int32")]
    return Node(node.type, inputs, node.outputs, attributes)


def rewrite_interpolation(builder: Builder, node: Node) -> Any:
    if node.attributes.get("scale", 0) <= 0 and node.get_input("Scale") is None:
        return None
    return builder.emit_variant(replace_scale_with_size(builder, node))


def rewrite_top_k(builder: Builder, node: Node) -> Any:
    """Padding with -inf selects 1.8's algorithm, and so its order among equal values."""
    x = node["X"]
    max_k = node.attributes["k"] if node.get_input("K") is None else x.shape[-1]
    if max_k < 0:
        raise NotImplementedError("the operator top_k with a variable k and an unknown width")
    padding_size = PARTIAL_SORT_RATIO * max_k + 1 - max(x.shape[-1], 0)
    if padding_size <= 0:
        return None
    paddings = [0] * (2 * len(x.shape) - 1) + [padding_size]
    padded = builder.emit("pad", x, paddings=paddings, pad_value=-math.inf)
    return builder.emit_variant(node, {"X": builder.copy_lod(padded, x)})


def rewrite_round(builder: Builder, node: Node, vector_bytes: int = 0) -> Variable:
    """Halves were rounded away from zero, except to even in whole vectors of `vector_bytes`."""
    x = node["X"]
    magnitude = builder.emit("abs", x)
    whole = builder.emit("floor", magnitude)
    fraction, half = builder.elementwise("sub", magnitude, whole), builder.fill(0.5, x)
    carry = builder.compare("greater_equal", fraction, half)
    if vector_bytes:
        size = builder.emit("shape", {"Input": builder.reshape(x, [-1])})
        lane_count = builder.fill(vector_bytes // get_numpy_dtype(x).itemsize, size)
        vector_end = builder.elementwise(
            "mul", builder.elementwise("div", size, lane_count), lane_count
        )
        is_vectorized = builder.cast(
            builder.compare("less_than", builder.range(size), vector_end), x.dtype
        )
        is_vectorized = builder.reshape_like(is_vectorized, x)
        halved = builder.scale(whole, 0.5)
        is_even = builder.compare("less_equal", halved, builder.emit("floor", halved))
        stays = builder.elementwise("mul", is_even, builder.compare("less_equal", fraction, half))
        stays = builder.elementwise("mul", stays, is_vectorized)
        carry = builder.elementwise("mul", carry, builder.scale(stays, -1, 1))
    return builder.elementwise(
        "mul", builder.emit("sign", x), builder.elementwise("add", whole, carry)
    )


def rewrite_hard_shrink(builder: Builder, node: Node) -> Variable:
    """A value at the threshold became 0."""
    x = node["X"]
    threshold = builder.fill(node.attributes.get("threshold", 0.5), x)
    return builder.elementwise(
        "mul", x, builder.compare("greater_than", builder.emit("abs", x), threshold)
    )


def rewrite_leaky_relu(builder: Builder, node: Node) -> Variable | None:
    """It was max(x, alpha * x)."""
    x, alpha = node["X"], node.attributes.get("alpha", 0.02)
    return builder.elementwise("max", x, builder.scale(x, alpha)) if alpha > 1 else None


def rewrite_elu(builder: Builder, node: Node) -> Variable | None:
    """It was max(x, 0) + min(alpha * (exp(x) - 1), 0)."""
    x, alpha = node["X"], node.attributes.get("alpha", 1)
    if alpha >= 0:
        return None
    negated = builder.scale(builder.emit("exp", x), -alpha, alpha)
    return builder.elementwise("sub", builder.emit("relu", x), builder.emit("relu", negated))


def rewrite_relu6(builder: Builder, node: Node) -> Variable | None:
    threshold = node.attributes.get("threshold", 6)
    return None if threshold == 6 else builder.emit("brelu", node["X"], t_min=0.0, t_max=threshold)


def rewrite_swish(builder: Builder, node: Node) -> Variable | None:
    x, beta = node["X"], node.attributes.get("beta", 1)
    if beta == 1:
        return None
    return builder.elementwise("mul", x, builder.emit("sigmoid", builder.scale(x, beta)))


def rewrite_hard_swish(builder: Builder, node: Node) -> Variable | None:
    defaults = {"threshold": 6, "scale": 6, "offset": 3}
    threshold, scale, offset = values = [node.attributes.get(*item) for item in defaults.items()]
    if values == list(defaults.values()):
        return None
    gate = builder.emit(
        "brelu", builder.scale(node["X"], bias=offset), t_min=0.0, t_max=float(threshold)
    )
    return builder.elementwise("mul", node["X"], builder.scale(gate, 1 / scale))


def check_mish(builder: Builder, node: Node) -> None:
    node.require_default("threshold", 20)


def rename_attributes(**new_names: str) -> Rule:
    def rewrite(builder: Builder, node: Node) -> Any:
        renamed = {
            new: node.attributes[old] for old, new in new_names.items() if old in node.attributes
        }
        return builder.emit_variant(node, **renamed) if renamed else None

    return rewrite


def rewrite_strided_slice(builder: Builder, node: Node, counts_from_end: bool = False) -> Any:
    """With a negative stride, an end of -1 lay before the first element.

    With `counts_from_end`, such a slice also included the element next to its end, and not
    necessarily its start.
    """
    starts, ends = list(node.attributes["starts"]), list(node.attributes["ends"])
    if any(group for slot, group in node.inputs.items() if slot != "Input"):
        return None
    for index, stride in enumerate(node.attributes["strides"]):
        size = node["Input"].shape[node.attributes["axes"][index]]
        if counts_from_end and stride < -1:
            if size < 0 and min(starts[index], ends[index] + 1) < 0:
                node.require_default("strides", [1] * len(starts))
            first = ends[index] + 1 + size * (ends[index] < -1)
            starts[index] += size * (starts[index] < 0)
            starts[index] -= (starts[index] - first) % -stride
        if IS_PADDLE_3 and stride < 0 and ends[index] == -1:
            ends[index] = -(2**30)
    if (starts, ends) == (node.attributes["starts"], node.attributes["ends"]):
        return None
    return builder.emit_variant(node, starts=starts, ends=ends)


def rewrite_linspace(builder: Builder, node: Node) -> Any:
    """It took its dtype from its inputs."""
    return builder.emit_variant(node, dtype=int(node["Start"].dtype))


# For programs saved by Paddle 2.x. Some depend on attributes that only 2.0 to 2.4 stored.
def check_concat(_: Builder, node: Node) -> None:
    x = node.inputs["X"][0]
    if (
        get_lod_level(x)
        and len(node.inputs["X"]) > 1
        and node.attributes.get("axis", 0) % len(x.shape) == 0
    ):
        raise NotImplementedError("concat of LoD tensors on axis 0 loses their sequences today")


def rewrite_reshape(builder: Builder, node: Node) -> Slots | None:
    """It kept the LoD only if the number of rows was unchanged."""
    x, shape = node["X"], node.attributes.get("shape") or [0]
    if not get_lod_level(x) or shape[0] != -1 or min(shape[1:], default=1) <= 0:
        return None
    if math.prod(shape[1:]) == math.prod(x.shape[1:]):
        return None
    # A transposition has no LoD.
    return builder.emit_variant(node, {"X": builder.transpose(x, range(len(x.shape)))})


PADDLE_2_RULES: dict[str, Rule] = {
    **dict.fromkeys(ELEMENTWISE_OPERATORS + COMPARISON_OPERATORS, remove_broadcast_axis),
    **dict.fromkeys(["bilinear_interp", "nearest_interp"], rewrite_interpolation),
    **dict.fromkeys(
        ["equal", "not_equal"], functools.partial(rewrite_equality, has_equal_infinities=True)
    ),
    "concat": check_concat,
    "reshape2": rewrite_reshape,
    "hard_shrink": rewrite_hard_shrink,
    "hard_swish": rewrite_hard_swish,
    "relu6": rewrite_relu6,
    "round": rewrite_round,
    "strided_slice": rewrite_strided_slice,
    "swish": rewrite_swish,
    "top_k": rewrite_top_k,
}
PADDLE_1_RULES: dict[str, Rule] = {
    **PADDLE_2_RULES,
    **dict.fromkeys(REDUCTION_OPERATORS, rewrite_reduction),
    **dict.fromkeys(["equal", "not_equal"], rewrite_equality),
    **dict.fromkeys(["pool2d", "pool3d"], rewrite_pool),
    **dict.fromkeys(["flip", "roll"], rename_attributes(dims="axis")),
    "elementwise_floordiv": rewrite_floordiv,
    "elementwise_mod": rewrite_mod,
    "elu": rewrite_elu,
    "leaky_relu": rewrite_leaky_relu,
    "linspace": rewrite_linspace,
    "matmul": rewrite_matmul,
    "mish": check_mish,
    # The x86-64 wheels of 1.x used AVX.
    "round": functools.partial(rewrite_round, vector_bytes=32),
    "strided_slice": functools.partial(rewrite_strided_slice, counts_from_end=True),
    "trace": rename_attributes(dim1="axis1", dim2="axis2"),
}
