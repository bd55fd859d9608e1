"""Rules that express the operators which read LoD through packed tensors and their lengths.

Each rule records the LoD of its outputs. Rows are moved by gathers, whose indices come from
sfocus_sequence_index. That operator also checks the lengths when the model runs.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._compat.old_ir import Variable
from .._compat.tensors import get_numpy_dtype
from .lod_tracking import LodTracker
from .rewriting import Builder, Node


@dataclasses.dataclass
class SequenceIndex:
    # [batch, steps]: the packed row, counted from 1, or 0 in the padding.
    rows: Variable
    # [total_steps]: each packed row's sequence, and its step in that sequence.
    sequences: Variable
    steps: Variable


def emit_index(
    builder: Builder, x: Variable, lengths: Variable, padded_length: int = -1
) -> SequenceIndex:
    outputs = {slot: [builder.create_variable("int64")] for slot in ("Rows", "Sequences", "Steps")}
    for (output,) in outputs.values():
        output.stop_gradient = True
    inputs = {"X": [x], "Lengths": [lengths]}
    builder.emit_node(
        Node("sfocus_sequence_index", inputs, outputs, {"padded_length": padded_length})
    )
    return SequenceIndex(*(group[0] for group in outputs.values()))


def gather_rows(builder: Builder, x: Variable, indices: Variable) -> Variable:
    """The result's shape is that of `indices`, followed by that of a row of `x`."""
    indices = builder.unsqueeze(indices, [len(indices.shape)])
    return builder.emit("gather_nd", {"X": x, "Index": indices})


def gather_or_fill(builder: Builder, x: Variable, rows: Variable, value: float) -> Variable:
    """`rows` count from 1, and 0 selects `value`."""
    paddings = [1] + [0] * (2 * len(x.shape) - 1)
    return gather_rows(builder, builder.emit("pad", x, paddings=paddings, pad_value=value), rows)


def count_from_one(builder: Builder, vector: Variable) -> Variable:
    """Returns 1, 2, ... with the shape and dtype of `vector`."""
    return builder.emit("cumsum", builder.scale(vector, 0, 1), axis=0)


def emit_zeros(builder: Builder, shape: list[int], like: Variable) -> Variable:
    return builder.emit("fill_constant", {}, shape=shape, dtype=int(like.dtype), value=0.0)


def emit_recurrence(
    builder: Builder,
    node: Node,
    tracker: LodTracker,
    state_slots: dict[str, str],
    **attributes: Any,
) -> dict[str, Variable]:
    """`state_slots` maps each initial state's slot to its output's slot."""
    x, weight, lengths = node["Input"], node["Weight"], tracker.get_lengths(node, "Input")
    inputs = {"X": [x], "Weight": [weight], "Lengths": [lengths]}
    widths = {"Bias": weight.shape[1], **dict.fromkeys(state_slots, weight.shape[0])}
    for slot, width in widths.items():
        inputs[slot] = node.inputs.get(slot) or [emit_zeros(builder, [1, width], x)]
    outputs = {slot: [builder.create_variable(x.dtype)] for slot in state_slots.values()}
    attributes |= {name: node.attributes[name] for name in ("is_reverse", "gate_activation")}
    builder.emit_node(Node(f"sfocus_{node.type}", inputs, outputs, attributes))
    tracker.set_lod(node, lengths)
    return {slot: group[0] for slot, group in outputs.items()}


def lower_lstm(builder: Builder, node: Node, tracker: LodTracker) -> Any:
    names = ("cell_activation", "candidate_activation")
    activations = {name: node.attributes[name] for name in names}
    return emit_recurrence(builder, node, tracker, {"H0": "Hidden", "C0": "Cell"}, **activations)


def lower_gru(builder: Builder, node: Node, tracker: LodTracker) -> Any:
    return emit_recurrence(
        builder,
        node,
        tracker,
        {"H0": "Hidden"},
        origin_mode=node.attributes.get("origin_mode", False),
        candidate_activation=node.attributes["activation"],
    )


def lower_sequence_pool(builder: Builder, node: Node, tracker: LodTracker) -> Variable:
    x, lengths = node["X"], tracker.get_lengths(node, "X")
    kind, pad_value = node.attributes["pooltype"], node.attributes.get("pad_value", 0.0)
    tracker.set_lod(node, None)
    # One more column of padding, so that a batch of empty sequences has a step to reduce.
    rows = builder.emit("pad", emit_index(builder, x, lengths).rows, paddings=[0, 0, 0, 1])
    if kind in ("FIRST", "LAST"):
        candidates = builder.slice(rows, 1, 0, 1) if kind == "FIRST" else rows
        return gather_or_fill(builder, x, builder.reduce("max", candidates, [1], False), pad_value)
    reduction, identity = ("max", -math.inf) if kind == "MAX" else ("sum", 0.0)
    pooled = builder.reduce(reduction, gather_or_fill(builder, x, rows, identity), [1], False)
    one = builder.fill(1, lengths)
    if kind in ("AVERAGE", "SQRT"):
        divisor = builder.cast(builder.elementwise("max", lengths, one), x.dtype)
        divisor = builder.emit("sqrt", divisor) if kind == "SQRT" else divisor
        pooled = builder.elementwise(
            "div", pooled, builder.unsqueeze(divisor, range(1, len(x.shape)))
        )
    is_nonempty = builder.elementwise("min", lengths, one)
    selected = builder.elementwise("mul", count_from_one(builder, lengths), is_nonempty)
    return gather_or_fill(builder, pooled, selected, pad_value)


def lower_sequence_conv(builder: Builder, node: Node, tracker: LodTracker) -> Variable:
    node.require_default("paddingTrainable", False)
    node.require_default("contextStride", 1)
    x, lengths = node["X"], tracker.get_lengths(node, "X")
    tracker.set_lod(node, lengths)
    index = emit_index(builder, x, lengths)
    window = np.arange(node.attributes["contextLength"]) + node.attributes["contextStart"]
    offsets = builder.constant([window], "int64")
    steps, rows = (
        builder.elementwise("add", builder.unsqueeze(vector, [1]), offsets)
        for vector in (index.steps, count_from_one(builder, index.steps))
    )
    limits = builder.unsqueeze(gather_rows(builder, lengths, index.sequences), [1])
    for relation, bound in [("greater_equal", builder.fill(0, steps)), ("less_than", limits)]:
        rows = builder.elementwise("mul", rows, builder.compare(relation, steps, bound))
    contexts = builder.reshape(gather_or_fill(builder, x, rows, 0.0), [0, node["Filter"].shape[0]])
    return builder.emit("matmul_v2", {"X": contexts, "Y": node["Filter"]})


def lower_sequence_softmax(builder: Builder, node: Node, tracker: LodTracker) -> Variable:
    x, lengths = node["X"], tracker.get_lengths(node, "X")
    tracker.set_lod(node, lengths)
    index = emit_index(builder, x, lengths)
    padded = gather_or_fill(builder, builder.reshape(x, [0]), index.rows, -math.inf)
    coordinates = builder.emit("stack", [index.sequences, index.steps], ("Y",), axis=1)
    inputs = {"X": builder.emit("softmax", padded, axis=-1), "Index": coordinates}
    return builder.unsqueeze(builder.emit("gather_nd", inputs), range(1, len(x.shape)))


def lower_sequence_expand(builder: Builder, node: Node, tracker: LodTracker) -> Variable:
    """Repeats each row of X, or each sequence if X has LoD, once for each step of Y."""
    x, counts = node["X"], tracker.get_lengths(node, "Y")
    lengths = tracker.get_lengths(node, "X") if tracker.has_lod(x) else None
    # This fails at run time unless X and Y have the same batch size.
    shape = builder.emit("shape", {"Input": x if lengths is None else lengths})
    inputs = {"X": counts, "Shape": builder.slice(shape, 0, 0, 1)}
    counts = builder.emit("reshape2", inputs, ("Out", "XShape"), shape=[-1])
    sources = emit_index(builder, node["Y"], counts).sequences
    if lengths is None:
        tracker.set_lod(node, None)
        return gather_rows(builder, x, sources)
    tracker.set_lod(node, gather_rows(builder, lengths, sources))
    rows = gather_rows(builder, emit_index(builder, x, lengths).rows, sources)
    coordinates = builder.emit("where_index", {"Condition": builder.cast(rows, "bool")})
    return gather_or_fill(
        builder, x, builder.emit("gather_nd", {"X": rows, "Index": coordinates}), 0.0
    )


def lower_sequence_pad(builder: Builder, node: Node, tracker: LodTracker) -> Any:
    x, lengths = node["X"], tracker.get_lengths(node, "X")
    if min(x.shape[1:], default=-1) < 0:
        raise NotImplementedError(
            f"the operator sequence_pad requires a known step shape, got {list(x.shape)}"
        )
    tracker.set_lod(node, None)
    index = emit_index(builder, x, lengths, node.attributes["padded_length"])
    # PadValue holds one value or one step.
    padding = builder.elementwise(
        "add", emit_zeros(builder, [1, *x.shape[1:]], x), node["PadValue"]
    )
    table = builder.emit("concat", [padding, x], axis=0)
    return {"Out": gather_rows(builder, table, index.rows), "Length": lengths}


def lower_lod_reset(builder: Builder, node: Node, tracker: LodTracker) -> Variable:
    """The new LoD is that of Y, else the offsets in Y, else those in target_lod."""
    node.require_default("append", False)
    y = node.get_input("Y")
    if y is None:
        tracker.set_lod(node, builder.constant(np.diff(node.attributes["target_lod"]), "int64"))
    elif tracker.has_lod(y) or get_numpy_dtype(y) != "int32":
        tracker.set_lod(node, tracker.get_lod(y))
    else:
        offsets = builder.cast(builder.reshape(y, [-1]), "int64")
        ends, starts = builder.slice(offsets, 0, 1, 2**30), builder.slice(offsets, 0, 0, -1)
        tracker.set_lod(node, builder.elementwise("sub", ends, starts))
    return node["X"]


RULES: dict[str, Callable[[Builder, Node, LodTracker], Any]] = {
    "gru": lower_gru,
    "lod_reset": lower_lod_reset,
    "lstm": lower_lstm,
    "sequence_conv": lower_sequence_conv,
    "sequence_expand": lower_sequence_expand,
    "sequence_pad": lower_sequence_pad,
    "sequence_pool": lower_sequence_pool,
    "sequence_softmax": lower_sequence_softmax,
}
