"""Paddle 1.8's dynamic_lstm as a layer."""

from __future__ import annotations

from typing import Any, Literal, get_args

import paddle
from paddle import Tensor, nn

from ._compat import tensors
from ._compat.dispatch import mark_as_graph_api
from ._compat.recurrent import call_lstm
from ._tensor_validation import LENGTH_DTYPES, validate_tensor
from ._validation import is_integer

Activation = Literal["sigmoid", "tanh", "relu", "identity"]
_DTYPES = ("float32", "float64")


@mark_as_graph_api
def _apply_lstm(
    input: Tensor,
    lengths: Tensor,
    weight: Tensor,
    bias: Tensor,
    h_0: Tensor | None,
    c_0: Tensor | None,
    is_reverse: bool,
    gate_activation: str,
    cell_activation: str,
    candidate_activation: str,
) -> tuple[Tensor, Tensor]:
    """Checks types and ranks. The kernel checks the other sizes and the values of `lengths`."""
    floats = {"input": input, "weight": weight, "bias": bias, "h_0": h_0, "c_0": c_0}
    for name, tensor in {**floats, "lengths": lengths}.items():
        if tensor is None and name in ("h_0", "c_0"):
            continue
        validate_tensor(name, tensor, LENGTH_DTYPES if name == "lengths" else _DTYPES)
        if isinstance(tensor, tensors.EagerTensor) and tensor.is_dist():
            raise TypeError(f"{name} must be a dense Paddle tensor, got a DistTensor")
    if len(input.shape) != 3 or 0 in input.shape or input.shape[2] not in (-1, weight.shape[1]):
        raise ValueError(
            f"input must have a nonempty shape [batch, steps, {weight.shape[1]}], "
            f"got {list(input.shape)}"
        )
    if len(lengths.shape) != 1:
        raise ValueError(f"lengths must have shape [batch], got {list(lengths.shape)}")
    inputs = [
        paddle.zeros([1, weight.shape[0]], input.dtype) if tensor is None else tensor
        for tensor in floats.values()
    ]
    attributes = {
        "is_reverse": is_reverse,
        "gate_activation": gate_activation,
        "cell_activation": cell_activation,
        "candidate_activation": candidate_activation,
    }
    hidden, cell = call_lstm(inputs, lengths, attributes)
    return hidden, cell


class DynamicLSTM(nn.Layer):
    """`fluid.layers.dynamic_lstm` on padded sequences, with its parameter layout.

    `hidden_size` is a quarter of dynamic_lstm's `size`. `weight` is
    `[hidden_size, 4 * hidden_size]`, for the cell, input, forget and output gates. `bias` is one
    row: those gates' biases and, with `use_peepholes`, the input, forget and output peepholes.
    """

    def __init__(
        self,
        hidden_size: int,
        *,
        use_peepholes: bool = True,
        is_reverse: bool = False,
        gate_activation: Activation = "sigmoid",
        cell_activation: Activation = "tanh",
        candidate_activation: Activation = "tanh",
        weight_attr: Any = None,
        bias_attr: Any = None,
    ) -> None:
        super().__init__()
        if not is_integer(hidden_size):
            raise TypeError(f"hidden_size must be an integer, got {hidden_size!r}")
        if hidden_size < 1:
            raise ValueError(f"hidden_size must be positive, got {hidden_size}")
        self.activations = gate_activation, cell_activation, candidate_activation
        for name, value in zip(("gate", "cell", "candidate"), self.activations, strict=True):
            if value not in get_args(Activation):
                raise ValueError(
                    f"{name}_activation must be one of {get_args(Activation)}, got {value!r}"
                )
        if weight_attr is False or bias_attr is False:
            raise ValueError("weight_attr and bias_attr must not be False")
        self.hidden_size = size = int(hidden_size)
        self.use_peepholes, self.is_reverse = bool(use_peepholes), bool(is_reverse)
        dtype = paddle.get_default_dtype()
        self.weight = self.create_parameter([size, 4 * size], weight_attr, dtype)
        bias_shape = [1, (7 if use_peepholes else 4) * size]
        self.bias = self.create_parameter(bias_shape, bias_attr, dtype, is_bias=True)

    def forward(
        self, input: Tensor, lengths: Tensor, h_0: Tensor | None = None, c_0: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Returns hidden and cell, `[batch, steps, hidden_size]` and 0 in the padding."""
        return _apply_lstm(
            input, lengths, self.weight, self.bias, h_0, c_0, self.is_reverse, *self.activations
        )

    def extra_repr(self) -> str:
        return (
            f"hidden_size={self.hidden_size}, use_peepholes={self.use_peepholes}, "
            f"is_reverse={self.is_reverse}, activations={self.activations}"
        )
