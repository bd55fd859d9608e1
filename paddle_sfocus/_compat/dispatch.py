"""Runs an operator in dygraph, or appends it to the current static graph."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import paddle
from paddle import Tensor
from paddle.base import framework
from paddle.base.framework import in_dygraph_mode

from .._library import eager_api
from . import autograd, old_ir, tensors
from .distributed import run_on_shards
from .version import IS_PADDLE_3

Function = TypeVar("Function", bound=Callable[..., Any])
SELECTION_ATTRIBUTES = ("axis", "indexes", "ties")


def mark_as_graph_api(function: Function) -> Function:
    """Makes to_static record calls of `function` instead of translating its Python code."""
    if hasattr(paddle.jit, "marker"):
        paddle.jit.marker.unified(function)
        return function

    @functools.wraps(function)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        return function(*arguments, **options)

    paddle.jit.not_to_static(wrapper)
    # Before 3.1, SOT records only Paddle's own functions. Tracing ours breaks the graph, and
    # 2.6 cannot resume past keyword-only arguments.
    function.__module__ = "paddle.nn.functional"
    return cast(Function, wrapper)


def append_operator(
    operator: str,
    x: Tensor,
    lengths: Tensor | None,
    attributes: dict[str, Any],
    output_slots: tuple[str, ...] = ("Out",),
    name: str | None = None,
) -> list[Tensor]:
    """Appends `operator` to the current static graph. Every output stops the gradient."""
    if "indexes" in attributes:
        attributes["indexes"] = list(attributes["indexes"])
    if framework.in_pir_mode():
        outputs = paddle._C_ops._run_custom_op(operator, x, lengths, *attributes.values())
    else:
        if not IS_PADDLE_3:
            # SOT would translate the program to PIR, which aborts on a custom operator.
            paddle.set_flags({"FLAGS_enable_pir_with_pt_in_dy2st": False})
        inputs = {"X": x, "Lengths@OPTIONAL": lengths}
        # Dtype inference replaces this placeholder dtype.
        dtypes = dict.fromkeys(output_slots, x.dtype)
        outputs = old_ir.append_op(operator, inputs, dtypes, attributes, name)
    for output in outputs:
        output.stop_gradient = True
    return list(outputs)


def get_shapes(x: Tensor, lengths: Tensor | None) -> tuple[Any, Any]:
    return tuple(x.shape), None if lengths is None else tuple(lengths.shape)


# Each function below first handles dense dygraph tensors, which the kernel validates. Otherwise it
# validates the global shapes with the same C++ code, before it changes the graph or communicates.
# An exception from shape inference itself would abort the process under PIR.


def call_mask(
    x: Tensor, lengths: Tensor | None, selection: tuple[Any, ...], name: str | None
) -> Tensor:
    if in_dygraph_mode() and not (x.is_dist() or (lengths is not None and lengths.is_dist())):
        return eager_api.sfocus_mask(x, lengths, *selection)
    eager_api.validate_cube(*get_shapes(x, lengths), *selection)
    if in_dygraph_mode():
        return run_on_shards(eager_api.sfocus_mask, 1, x, lengths, *selection)
    attributes = dict(zip(SELECTION_ATTRIBUTES, selection, strict=True))
    return append_operator("sfocus_mask", x, lengths, attributes, name=name)[0]


def call_greedy_match(
    x: Tensor, lengths: Tensor | None, options: tuple[str, float | None, bool], return_scores: bool
) -> Any:
    """`options` is (ties, threshold, maximize)."""
    if in_dygraph_mode() and not (x.is_dist() or (lengths is not None and lengths.is_dist())):
        if not (return_scores and autograd.requires_gradient(x)):
            return eager_api.sfocus_match(x, lengths, *options, return_scores)
        columns = eager_api.sfocus_match(x, lengths, *options, False)
    else:
        ties, threshold, maximize = options
        eager_api.validate_scores(*get_shapes(x, lengths), ties)
        if in_dygraph_mode():
            columns = run_on_shards(eager_api.sfocus_match, x.ndim - 2, x, lengths, *options, False)
        else:
            attributes = {"ties": ties, "threshold": repr(threshold), "maximize": maximize}
            (columns,) = append_operator("sfocus_match_v2", x, lengths, attributes)
    return (columns, gather_matched_scores(x, columns)) if return_scores else columns


def gather_matched_scores(x: Tensor, columns: Tensor) -> Tensor:
    """Uses Paddle's operators, so that every autograd feature applies."""
    # Paddle's CPU kernels lack the half types, whose values float32 holds exactly.
    is_half = tensors.get_dtype_name(x) in ("float16", "bfloat16")
    values = x.astype("float32") if is_half else x
    if 0 in x.shape:
        scores = paddle.zeros_like(columns, values.dtype)
    else:
        flat_columns = columns.flatten()
        column_count = paddle.shape(values)[-1].astype("int64")
        row_starts = (paddle.ones_like(flat_columns).cumsum() - 1) * column_count
        scores = paddle.gather(values.flatten(), row_starts + flat_columns.clip(min=0))
        scores = paddle.where(flat_columns >= 0, scores, paddle.zeros_like(scores))
        is_shape_known = min(columns.shape) >= 0
        scores = scores.reshape(columns.shape if is_shape_known else paddle.shape(columns))
    return scores.astype(x.dtype) if is_half else scores


def call_focus_cube(
    x: Tensor, lengths: Tensor | None, selection: tuple[Any, ...], floor: str
) -> Tensor:
    if in_dygraph_mode() and not (x.is_dist() or (lengths is not None and lengths.is_dist())):
        out, match_indices = eager_api.sfocus_cube(x, lengths, *selection, floor)
    else:
        eager_api.validate_cube(*get_shapes(x, lengths), *selection, floor)
        if not in_dygraph_mode():
            return append_focus_cube(x, lengths, selection, floor)
        out, match_indices = run_on_shards(eager_api.sfocus_cube, 1, x, lengths, *selection, floor)
    if not autograd.requires_gradient(x):
        return out
    # The backward pass must not see later writes to the caller's tensor.
    saved_lengths = None if lengths is None else lengths.detach().clone()

    def apply_weights(gradient: Tensor) -> Tensor:
        arguments = gradient, saved_lengths, match_indices, selection[0], floor
        # A later operator may have distributed the output, and so its gradient.
        if any(tensor is not None and tensor.is_dist() for tensor in arguments[:3]):
            return run_on_shards(eager_api.sfocus_cube_grad, 1, *arguments)
        return eager_api.sfocus_cube_grad(*arguments)

    return autograd.record_linear_map(x, out, apply_weights)


def append_focus_cube(
    x: Tensor, lengths: Tensor | None, selection: tuple[Any, ...], floor: str
) -> Tensor:
    requires_gradient = autograd.requires_gradient(x)
    if requires_gradient and lengths is not None:
        # A copy for the backward pass. Paddle would run assign in place, but not concat.
        lengths = paddle.concat([lengths])
        lengths.stop_gradient = True
    attributes = dict(zip(SELECTION_ATTRIBUTES, selection, strict=True), floor=floor)
    out, _ = append_operator("sfocus_cube", x, lengths, attributes, ("Out", "Picks"))
    out.stop_gradient = not requires_gradient
    return out
