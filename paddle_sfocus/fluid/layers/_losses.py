"""Losses and metrics."""

from __future__ import annotations

from typing import Any

from ..._compat.old_ir import Variable
from .._graph import append_op, apply_op, make_layer_name
from ._tensors import topk


def cross_entropy(
    input: Variable, label: Variable, soft_label: bool = False, ignore_index: int = -100
) -> Variable:
    name = make_layer_name("cross_entropy" if soft_label else "cross_entropy2")
    attributes = {"soft_label": soft_label, "ignore_index": ignore_index}
    return apply_op("cross_entropy", {"X": input, "Label": label}, name, ["Y"], **attributes)


def softmax_with_cross_entropy(
    logits: Variable,
    label: Variable,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Any:
    attributes = {"soft_label": soft_label, "ignore_index": ignore_index, "axis": axis}
    probabilities, loss = append_op(
        "softmax_with_cross_entropy",
        {"Logits": logits, "Label": label},
        dict.fromkeys(["Softmax", "Loss"], logits.dtype),
        attributes | {"numeric_stable_mode": numeric_stable_mode},
    ).values()
    return (loss, probabilities) if return_softmax else loss


def square_error_cost(input: Variable, label: Variable) -> Variable:
    name = make_layer_name("square_error_cost")
    return apply_op(
        "square", {"X": apply_op("elementwise_sub", {"X": input, "Y": label}, name)}, name
    )


def mse_loss(input: Variable, label: Variable) -> Variable:
    return apply_op("reduce_mean", {"X": square_error_cost(input, label)}, dim=[0], reduce_all=True)


def accuracy(
    input: Variable,
    label: Variable,
    k: int = 1,
    correct: Variable | None = None,
    total: Variable | None = None,
) -> Variable:
    values, indices = topk(input, k)
    outputs = {
        "Accuracy": "float32",
        "Correct": "int32" if correct is None else correct,
        "Total": "int32" if total is None else total,
    }
    return apply_op("accuracy", {"Out": values, "Indices": indices, "Label": label}, None, outputs)
