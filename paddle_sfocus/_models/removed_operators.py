"""Rules that express operators which Paddle has removed through ones that it still has."""

from __future__ import annotations

import math

from .._compat.old_ir import Variable, get_lod_level
from .changed_operators import replace_scale_with_size
from .rewriting import Builder, Node, Rule


def rename_operator(new_type: str, output_slots: tuple[str, ...] = ("Out", "XShape")) -> Rule:
    return lambda builder, node: builder.emit(
        new_type, node.inputs, output_slots, **node.attributes
    )


def flatten_rows(builder: Builder, x: Variable) -> Variable:
    return builder.reshape(
        x, [0, math.prod(x.shape[1:]) if min(x.shape[1:], default=0) >= 0 else -1]
    )


def rewrite_cos_sim(builder: Builder, node: Node) -> dict[str, Variable]:
    x, y = flatten_rows(builder, node["X"]), flatten_rows(builder, node["Y"])

    def compute_dot(a: Variable, b: Variable) -> Variable:
        return builder.reduce("sum", builder.elementwise("mul", a, b), [1])

    x_norm, y_norm = (builder.emit("sqrt", compute_dot(rows, rows)) for rows in (x, y))
    cosine = builder.elementwise(
        "div", compute_dot(x, y), builder.elementwise("mul", x_norm, y_norm)
    )
    return {"Out": builder.copy_lod(cosine, node["X"]), "XNorm": x_norm, "YNorm": y_norm}


def compute_softplus(builder: Builder, x: Variable) -> Variable:
    return builder.emit("log", builder.scale(builder.emit("exp", x), bias=1))


def rewrite_soft_relu(builder: Builder, node: Node) -> Variable:
    threshold = node.attributes.get("threshold", 40.0)
    return compute_softplus(
        builder, builder.emit("brelu", node["X"], t_min=-threshold, t_max=threshold)
    )


def rewrite_one_hot(builder: Builder, node: Node) -> Variable:
    """one_hot_v2 appends an axis where one_hot replaced the last one."""
    x = node["X"]
    indices = builder.reshape(x, [0] * (len(x.shape) - 1))
    result = builder.emit("one_hot_v2", node.inputs | {"X": indices}, **node.attributes)
    return builder.copy_lod(result, x)


def rewrite_pad2d(builder: Builder, node: Node) -> Variable:
    if node.get_input("Paddings") is not None:
        raise NotImplementedError("the operator pad2d with a variable as paddings is not supported")
    top, bottom, left, right = node.attributes["paddings"]
    is_channel_last = node.attributes.get("data_format") == "NHWC"
    depth_axis = 1 if is_channel_last else 2
    padded = builder.emit(
        "pad3d",
        builder.unsqueeze(node["X"], [depth_axis]),
        paddings=[left, right, top, bottom, 0, 0],
        mode=node.attributes["mode"].replace("edge", "replicate"),
        value=node.attributes.get("pad_value", 0.0),
        data_format="NDHWC" if is_channel_last else "NCDHW",
    )
    return builder.emit("squeeze2", padded, ("Out", "XShape"), axes=[depth_axis])


def rewrite_expand_as(builder: Builder, node: Node) -> Variable:
    """It tiled X up to the target's shape."""
    x, target = node["X"], node["target_tensor"]
    x_shape, target_shape = (builder.emit("shape", {"Input": tensor}) for tensor in (x, target))
    repeats = builder.elementwise("div", target_shape, x_shape)
    return builder.emit("tile", {"X": x, "RepeatTimes": repeats}, repeat_times=[-1] * len(x.shape))


def rewrite_finiteness_test(builder: Builder, node: Node) -> Variable:
    """These tested the whole tensor."""
    reduction = "all" if node.type == "isfinite" else "any"
    flags = builder.emit(f"{node.type}_v2", builder.reshape(node["X"], [-1]))
    return builder.reduce(reduction, flags, [0])


def rewrite_interpolation_as_v2(builder: Builder, node: Node) -> Variable:
    sized = replace_scale_with_size(builder, node)
    return builder.emit(f"{node.type}_v2", sized.inputs, **sized.attributes | {"scale": []})


def rewrite_smooth_l1_loss(builder: Builder, node: Node) -> Variable:
    difference = builder.elementwise("sub", node["X"], node["Y"])
    if (weight := node.get_input("InsideWeight")) is not None:
        difference = builder.elementwise("mul", difference, weight)
    # Quadratic up to `limit`, and linear beyond it.
    limit = node.attributes.get("sigma", 1.0) ** -2
    magnitude = builder.emit("abs", difference)
    inner = builder.elementwise("min", magnitude, builder.fill(limit, magnitude))
    quadratic = builder.scale(builder.emit("square", inner), 0.5 / limit)
    loss = builder.elementwise("add", quadratic, builder.elementwise("sub", magnitude, inner))
    if (weight := node.get_input("OutsideWeight")) is not None:
        loss = builder.elementwise("mul", loss, weight)
    return builder.reduce("sum", flatten_rows(builder, loss), [1])


def rewrite_rank_loss(builder: Builder, node: Node) -> Variable:
    difference = builder.elementwise("sub", node["Left"], node["Right"])
    weighted = builder.elementwise("mul", node["Label"], difference)
    return builder.elementwise("sub", compute_softplus(builder, difference), weighted)


def rewrite_margin_rank_loss(builder: Builder, node: Node) -> Variable:
    difference = builder.elementwise("sub", node["X2"], node["X1"])
    weighted = builder.elementwise("mul", node["Label"], difference)
    return builder.emit("relu", builder.scale(weighted, bias=node.attributes.get("margin", 0)))


def rewrite_lstm_unit(builder: Builder, node: Node) -> dict[str, Variable]:
    size = node["X"].shape[1] // 4
    input_gate, forget_gate, output_gate, candidate = (
        builder.slice(node["X"], 1, index * size, (index + 1) * size) for index in range(4)
    )

    def apply_gate(gate: Variable, value: Variable) -> Variable:
        return builder.elementwise("mul", builder.emit("sigmoid", gate), value)

    forget_gate = builder.scale(forget_gate, bias=node.attributes.get("forget_bias", 0))
    cell = builder.elementwise(
        "add",
        apply_gate(forget_gate, node["C_prev"]),
        apply_gate(input_gate, builder.emit("tanh", candidate)),
    )
    return {"C": cell, "H": apply_gate(output_gate, builder.emit("tanh", cell))}


def rewrite_sequence_expand_as(builder: Builder, node: Node) -> Variable:
    if get_lod_level(node["X"]):
        raise NotImplementedError("the operator sequence_expand_as with LoD in X is not supported")
    return builder.copy_lod(builder.emit("sequence_expand", node.inputs, ref_level=0), node["Y"])


def rewrite_sequence_reverse(builder: Builder, node: Node) -> dict[str, Variable]:
    """Row i takes the row first + last - i, where first and last bound its sequence."""
    x = node["X"]
    row_count = builder.slice(builder.emit("shape", {"Input": x}), 0, 0, 1)
    rows = builder.cast(builder.reshape(builder.range(row_count), [-1, 1]), "float32")
    rows = builder.copy_lod(rows, x)
    first, last = (
        builder.emit("sequence_pool", rows, ("Out", "MaxIndex"), pooltype=kind)
        for kind in ("FIRST", "LAST")
    )
    sums = builder.emit("sequence_expand", {"X": builder.elementwise("add", first, last), "Y": x})
    sources = builder.cast(builder.reshape(builder.elementwise("sub", sums, rows), [-1]), "int32")
    return {"Y": builder.copy_lod(builder.emit("gather", {"X": x, "Index": sources}), x)}


def rewrite_sequence_unpad(builder: Builder, node: Node) -> Variable:
    x, lengths = node["X"], builder.reshape(node["Length"], [-1])
    mask = builder.emit("sequence_mask", lengths, ("Y",), maxlen=-1, out_dtype=int(lengths.dtype))
    positions = builder.emit("where_index", {"Condition": builder.cast(mask, "bool")})
    packed = builder.emit("gather_nd", {"X": x, "Index": positions})
    packed = builder.unsqueeze(packed, [1] * (len(x.shape) == 2))
    ends = builder.emit("cumsum", lengths, axis=0)
    offsets = builder.cast(builder.emit("concat", [builder.fill(0, ends), ends], axis=0), "int32")
    return builder.emit("lod_reset", {"X": packed, "Y": offsets})


RULES: dict[str, Rule] = {
    **dict.fromkeys(["isfinite", "isinf", "isnan"], rewrite_finiteness_test),
    **dict.fromkeys(["bicubic_interp", "trilinear_interp"], rewrite_interpolation_as_v2),
    "cos_sim": rewrite_cos_sim,
    "expand_as": rewrite_expand_as,
    "fill_zeros_like": lambda builder, node: builder.emit("fill_any_like", node["X"], value=0.0),
    "flatten": rename_operator("flatten2"),
    "lstm_unit": rewrite_lstm_unit,
    "margin_rank_loss": rewrite_margin_rank_loss,
    "minus": lambda builder, node: builder.elementwise("sub", node["X"], node["Y"]),
    "one_hot": rewrite_one_hot,
    "pad2d": rewrite_pad2d,
    "rank_loss": rewrite_rank_loss,
    "sequence_expand_as": rewrite_sequence_expand_as,
    "sequence_reverse": rewrite_sequence_reverse,
    "sequence_unpad": rewrite_sequence_unpad,
    "smooth_l1_loss": rewrite_smooth_l1_loss,
    "soft_relu": rewrite_soft_relu,
    "squeeze": rename_operator("squeeze2"),
    "unsqueeze": rename_operator("unsqueeze2"),
}
