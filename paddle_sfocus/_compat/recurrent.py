"""Runs sfocus_lstm in dygraph with its gradient, or appends it to the current static graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import Tensor
from paddle.base import core, framework

from . import autograd, old_ir
from .version import IS_PADDLE_3

INPUT_SLOTS = ("X", "Weight", "Bias", "H0", "C0", "Lengths")


def call_lstm(inputs: list[Tensor], lengths: Tensor, attributes: dict[str, Any]) -> list[Tensor]:
    """`inputs` are the floating-point inputs, in the order of INPUT_SLOTS."""
    requires_gradient = any(map(autograd.requires_gradient, inputs))
    # A copy, since the backward pass must not see later writes to the caller's tensor.
    lengths = paddle.concat([lengths]).astype("int64")
    lengths.stop_gradient = True
    if not framework.in_dygraph_mode():
        outputs = append_lstm(inputs, lengths, attributes)
        for output in outputs:
            output.stop_gradient = not requires_gradient
        return outputs

    def run_operator(name: str, values: Sequence[Tensor], *gradients: Tensor) -> list[Tensor]:
        # Detached, so that Paddle does not record its own node for the custom operator.
        tensors = [tensor.detach() for tensor in (*values, lengths, *gradients)]
        return list(core.eager._run_custom_op(name, *tensors, *attributes.values()))

    outputs = run_operator("sfocus_lstm", inputs)
    if not requires_gradient:
        return outputs
    return record_first_derivative(
        inputs,
        outputs,
        lambda values, gradients: run_operator("sfocus_lstm_backward", values, *gradients),
    )


def append_lstm(inputs: list[Tensor], lengths: Tensor, attributes: dict[str, Any]) -> list[Tensor]:
    if framework.in_pir_mode():
        return list(
            paddle._C_ops._run_custom_op("sfocus_lstm", *inputs, lengths, *attributes.values())
        )
    if not IS_PADDLE_3:
        # SOT would translate the program to PIR, which aborts on a custom operator.
        paddle.set_flags({"FLAGS_enable_pir_with_pt_in_dy2st": False})
    # The old IR cannot leave out some outputs of a custom gradient operator.
    inputs = [paddle.scale(item, 1.0) if item.stop_gradient else item for item in inputs]
    for item in inputs:
        item.stop_gradient = False
    slots = dict(zip(INPUT_SLOTS, [*inputs, lengths], strict=True))
    dtypes = dict.fromkeys(("Hidden", "Cell"), inputs[0].dtype)
    return old_ir.append_op("sfocus_lstm", slots, dtypes, attributes)


def pack_tensors(tensors: Sequence[Tensor], size: int = 0) -> Tensor:
    """Concatenates the elements of `tensors`, followed by zeros up to `size`."""
    parts = [tensor.reshape([-1]) for tensor in tensors]
    if (padding_size := size - sum(part.shape[0] for part in parts)) > 0:
        parts.append(paddle._C_ops.full([padding_size], 0.0, parts[0].dtype, parts[0].place))
    return paddle.concat(parts)


def unpack_tensors(packed: Tensor, shapes: Sequence[Sequence[int]]) -> list[Tensor]:
    """Ignores the elements after the last tensor."""
    sizes = [math.prod(shape) for shape in shapes]
    remainder = packed.shape[0] - sum(sizes)
    parts = paddle.split(packed, sizes + [remainder] * (remainder > 0))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]


def make_leaf(tensor: Tensor) -> Tensor:
    leaf = tensor.detach()
    leaf.stop_gradient = False
    return leaf


def reject_second_derivative(gradient: Tensor) -> Tensor:
    raise NotImplementedError("DynamicLSTM has no second derivative")


def record_first_derivative(
    inputs: list[Tensor],
    outputs: list[Tensor],
    compute_gradients: Callable[[list[Tensor], list[Tensor]], list[Tensor]],
) -> list[Tensor]:
    """Returns `outputs` as a function of `inputs`, which must have at least as many elements.

    `compute_gradients` maps the inputs' values and the outputs' gradients to the inputs' gradients.
    A hook has one tensor, whose shape it must keep, so both sides are packed into vectors of one
    size. The packed inputs are also the copy that the backward pass reads.
    """
    input_shapes, output_shapes = ([item.shape for item in group] for group in (inputs, outputs))
    # The second derivative of concat fails obscurely if an operand stops the gradient.
    packed = pack_tensors([make_leaf(item) if item.stop_gradient else item for item in inputs])

    def transform_gradient(gradient: Tensor) -> Tensor:
        values = unpack_tensors(packed.detach(), input_shapes)
        gradients = compute_gradients(values, unpack_tensors(gradient.detach(), output_shapes))
        # A hook cannot tell whether create_graph is set, so the result always has a node, which
        # raises if a later backward pass reaches it.
        with paddle.set_grad_enabled(True):
            return autograd.record_gradient_hook(
                packed + gradient, pack_tensors(gradients), reject_second_derivative
            )

    result = pack_tensors(outputs, packed.shape[0])
    recorded = autograd.record_gradient_hook(packed, result, transform_gradient)
    return unpack_tensors(recorded, output_shapes)
