"""Layers on LoD sequences."""

from __future__ import annotations

from typing import Any

from ..._compat import old_ir
from ..._compat.old_ir import Variable
from .._graph import append_op, apply_activation, apply_op, begin_named_layer, require_static_inputs
from .._parameters import add_bias, create_bias, create_parameter


def dynamic_lstm(
    input: Variable,
    size: int,
    h_0: Variable | None = None,
    c_0: Variable | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_peepholes: bool = True,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    candidate_activation: str = "tanh",
    dtype: Any = "float32",
    name: str | None = None,
) -> tuple[Variable, Variable]:
    name = begin_named_layer("lstm", name, input, h_0, c_0)
    width = size // 4
    inputs = {
        "Input": input,
        "H0": h_0,
        "C0": c_0,
        "Weight": create_parameter(param_attr, f"{name}.w", [width, 4 * width], dtype),
        "Bias": create_bias(bias_attr, name, [1, (7 if use_peepholes else 4) * width], dtype),
    }
    attributes = {
        "use_peepholes": use_peepholes,
        "is_reverse": is_reverse,
        "gate_activation": gate_activation,
        "cell_activation": cell_activation,
        "candidate_activation": candidate_activation,
    }
    outputs = dict.fromkeys(["Hidden", "Cell", "BatchGate", "BatchCellPreAct"], dtype)
    results = append_op("lstm", inputs, outputs, attributes, name)
    return results["Hidden"], results["Cell"]


def dynamic_gru(
    input: Variable,
    size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    candidate_activation: str = "tanh",
    h_0: Variable | None = None,
    origin_mode: bool = False,
) -> Variable:
    name = begin_named_layer("gru", None, input, h_0)
    weight = create_parameter(param_attr, f"{name}.w", [size, 3 * size], input.dtype)
    bias = None if bias_attr is False else create_bias(bias_attr, name, [1, 3 * size], input.dtype)
    return apply_op(
        "gru",
        {"Input": input, "H0": h_0, "Weight": weight, "Bias": bias},
        name,
        ["Hidden", "BatchGate", "BatchResetHiddenPrev", "BatchHidden"],
        is_reverse=is_reverse,
        gate_activation=gate_activation,
        activation=candidate_activation,
        origin_mode=origin_mode,
    )


def sequence_conv(
    input: Variable,
    num_filters: int,
    filter_size: int = 3,
    filter_stride: int = 1,
    padding: bool = True,
    padding_start: int | None = None,
    bias_attr: Any = None,
    param_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    name = begin_named_layer("sequence_conv", name, input)
    shape = [filter_size * input.shape[1], num_filters]
    features = apply_op(
        "sequence_conv",
        {"X": input, "Filter": create_parameter(param_attr, f"{name}.w", shape, input.dtype)},
        name,
        contextStride=filter_stride,
        contextStart=-(filter_size // 2) if padding_start is None else padding_start,
        contextLength=filter_size,
    )
    return apply_activation(add_bias(features, bias_attr, name, 1), act, name)


def sequence_pool(
    input: Variable, pool_type: str, is_test: bool = False, pad_value: float = 0.0
) -> Variable:
    require_static_inputs("sequence_pool", input)
    outputs = {"Out": input.dtype, "MaxIndex": "int32"}
    attributes = {"pooltype": pool_type.upper(), "is_test": is_test, "pad_value": pad_value}
    return apply_op("sequence_pool", {"X": input}, None, outputs, **attributes)


def sequence_first_step(input: Variable) -> Variable:
    return sequence_pool(input, "first")


def sequence_last_step(input: Variable) -> Variable:
    return sequence_pool(input, "last")


def sequence_mask(
    x: Variable, maxlen: int | None = None, dtype: Any = "int64", name: str | None = None
) -> Variable:
    attributes = {
        "maxlen": -1 if maxlen is None else maxlen,
        "out_dtype": int(old_ir.convert_dtype(dtype)),
    }
    mask = apply_op("sequence_mask", {"X": x}, name, {"Y": dtype}, **attributes)
    mask.stop_gradient = True
    return mask


def sequence_pad(
    x: Variable, pad_value: Variable, maxlen: int | None = None, name: str | None = None
) -> tuple[Variable, Variable]:
    require_static_inputs("sequence_pad", x, pad_value)
    pad_value.stop_gradient = True
    padded, lengths = append_op(
        "sequence_pad",
        {"X": x, "PadValue": pad_value},
        {"Out": x.dtype, "Length": "int64"},
        {"padded_length": -1 if maxlen is None else maxlen},
        name,
    ).values()
    lengths.stop_gradient = True
    return padded, lengths
