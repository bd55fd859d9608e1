"""Makes Paddle's autograd treat our operators like its own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor
from paddle.base import core

from .version import IS_PADDLE_3


def requires_gradient(x: Tensor) -> bool:
    if x.stop_gradient:
        return False
    # Paddle 2's static graphs have no gradient mode, and report it as disabled.
    return paddle.is_grad_enabled() or not (IS_PADDLE_3 or paddle.in_dynamic_mode())


def record_linear_map(x: Tensor, result: Tensor, linear_map: Callable[[Tensor], Tensor]) -> Tensor:
    """Returns `result`, which equals `linear_map(x)`, as a differentiable function of `x`.

    `linear_map` must be self-adjoint, so that it is also its own gradient.
    """

    def transform_gradient(gradient: Tensor) -> Tensor:
        # The gradient has a graph only under create_graph=True, but never stop_gradient=True.
        mapped = linear_map(gradient)
        return mapped if gradient.is_leaf else record_linear_map(gradient, mapped, linear_map)

    return record_gradient_hook(x, result, transform_gradient)


def record_gradient_hook(
    x: Tensor, result: Tensor, transform_gradient: Callable[[Tensor], Tensor]
) -> Tensor:
    """Returns `result`, which has the shape of `x`, as a function of `x` with the given gradient.

    Neither of Paddle's extension mechanisms is safe in dygraph. A custom operator's node drops the
    third derivative and aborts on a freed graph; a PyLayer's node crashes when it runs twice. So
    the graph holds only Paddle's own nodes: two zero-copy identities, with a hook between them.
    """

    def apply_identity(tensor: Tensor) -> Tensor:
        if x.is_dist() and x.placements != result.placements:
            # Paddle's view operators corrupt a tensor that they must reshard.
            return paddle.scale(tensor, 1.0)
        if IS_PADDLE_3:
            return paddle._C_ops.reshape(tensor, x.shape)
        # Paddle 2's reshape has no third derivative. Transpose has, but it rejects a distributed
        # gradient for a dense tensor.
        return paddle._C_ops.transpose(tensor, list(range(x.ndim)))

    hooked = apply_identity(x)
    hooked._register_grad_hook(transform_gradient)
    # A second node, so that the caller's hooks and paddle.grad see the output's own gradient.
    output = apply_identity(hooked)
    result._share_underline_tensor_to(output)
    return output


def _append_grad_op_copy(operation: Any, operands: list[Any]) -> Any:
    """Appends `operation` again with other operands, and returns its result."""
    mapping = paddle.pir.IrMapping()
    for old, new in zip(operation.operands_source(), operands, strict=True):
        if old.initialized():  # Absent lengths are a null value.
            mapping.add(old, new)
    # Clone the operands, but no regions or successors.
    return operation.clone(mapping, paddle.pir.CloneOptions(False, True, False)).result(0)


def install_pir_gradient_rule() -> None:
    """Gives sfocus_cube derivatives of every order under PIR.

    Paddle marks the result of a custom gradient operator with stop_gradient=True, which makes
    higher derivatives zero, and its PIR executor cannot run a custom double-gradient operator.
    """
    call_vjp = core.call_vjp

    def call_vjp_with_rule(
        operation: Any, inputs: Any, outputs: Any, output_gradients: Any, stop_gradients: Any
    ) -> Any:
        name = operation.name()
        if name == "custom_op.sfocus_cube_grad":
            # In second derivatives, this pass passes one value as two operands of an in-place
            # multiply_double_grad, which then computes a wrong result.
            paddle.set_flags({"FLAGS_enable_cse_in_dy2st": False})
            operands = [group[0] for group in (output_gradients[0], *inputs[1:])]
            gradients = [[_append_grad_op_copy(operation, operands)], [None], [None]]
        else:
            gradients = call_vjp(operation, inputs, outputs, output_gradients, stop_gradients)
        if name.startswith("custom_op.sfocus_cube") and gradients[0][0] is not None:
            gradients[0][0].stop_gradient = output_gradients[0][0].stop_gradient
        if name in ("custom_op.sfocus_lstm", "custom_op.sfocus_gru"):
            # A second derivative then reaches the gradient operator and raises, instead of being 0.
            for gradient in (item for group in gradients for item in group if item is not None):
                gradient.stop_gradient = False
        return gradients

    vars(core).update(call_vjp=call_vjp_with_rule)
