"""Network layers, with their parameters named and initialised as in 1.8."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle.utils import unique_name

from ..._compat import old_ir, tensors
from ..._compat.old_ir import Variable
from .._graph import (
    append_op,
    apply_activation,
    apply_op,
    begin_named_layer,
    create_variable,
    require_static_inputs,
)
from .._parameters import add_bias, create_bias, create_parameter
from .._unsupported import raise_unsupported, require_default_arguments

Sizes = int | Sequence[int]


def expand_to_pair(sizes: Any) -> list[int]:
    return [int(sizes)] * 2 if isinstance(sizes, numbers.Integral) else list(sizes)


def _make_padding_attributes(padding: Sizes | str) -> dict[str, Any]:
    if isinstance(padding, str):
        if padding.upper() not in ("SAME", "VALID"):
            raise ValueError(f"padding must be 'SAME', 'VALID' or sizes, got {padding!r}")
        return {"paddings": [0, 0], "padding_algorithm": padding.upper()}
    if not all(isinstance(size, numbers.Integral) for size in expand_to_pair(padding)):
        raise_unsupported(f"padding={padding!r}")
    return {"paddings": expand_to_pair(padding), "padding_algorithm": "EXPLICIT"}


def _get_channel_axis(layout: str, rank: int = 4) -> int:
    if layout not in ("NCHW", "NHWC"):
        raise ValueError(f"the data layout must be 'NCHW' or 'NHWC', got {layout!r}")
    return 1 if layout == "NCHW" else rank - 1


def make_conv_initializer(channel_count: int, window: Sequence[int]) -> Any:
    return old_ir.NormalInitializer(0.0, math.sqrt(2 / (channel_count * math.prod(window))))


def fc(
    input: Variable | Sequence[Variable],
    size: int,
    num_flatten_dims: int = 1,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    name = begin_named_layer("fc", name, input)
    inputs: list[Variable] = list(input) if isinstance(input, (list, tuple)) else [input]
    attrs = param_attr if isinstance(param_attr, (list, tuple)) else [param_attr] * len(inputs)
    if len(attrs) != len(inputs):
        raise ValueError(f"param_attr must have {len(inputs)} entries, got {len(attrs)}")
    leading_rank = len(inputs[0].shape) - 1 if num_flatten_dims == -1 else num_flatten_dims
    products = []
    for x, attr in zip(inputs, attrs, strict=True):
        weight = create_parameter(
            attr, f"{name}.w", [math.prod(x.shape[leading_rank:]), size], x.dtype
        )
        products.append(apply_op("mul", {"X": x, "Y": weight}, name, x_num_col_dims=leading_rank))
    total = apply_op("sum", {"X": products}, name) if products[1:] else products[0]
    return apply_activation(add_bias(total, bias_attr, name, leading_rank), act, name)


def make_embedding(operator: str) -> Callable[..., Variable]:
    def embedding(
        input: Variable,
        size: Sequence[int],
        is_sparse: bool = False,
        is_distributed: bool = False,
        padding_idx: int | None = None,
        param_attr: Any = None,
        dtype: Any = "float32",
    ) -> Variable:
        require_default_arguments("embedding", is_distributed=(is_distributed, False))
        name = begin_named_layer("embedding", None, input)
        inputs = {"W": create_parameter(param_attr, f"{name}.w", size, dtype), "Ids": input}
        padding_index = -1 if padding_idx is None else padding_idx + size[0] * (padding_idx < 0)
        return apply_op(operator, inputs, name, is_sparse=is_sparse, padding_idx=padding_index)

    return embedding


# fluid.layers.embedding replaces the last axis of its input, and fluid.embedding appends one.
embedding, embedding_v2 = map(make_embedding, ("lookup_table", "lookup_table_v2"))


def conv2d(
    input: Variable,
    num_filters: int,
    filter_size: Sizes,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Variable:
    require_static_inputs("conv2d", input)
    axis = _get_channel_axis(data_format)
    channels, window = input.shape[axis], expand_to_pair(filter_size)
    depthwise = groups == channels and num_filters % channels == 0 and not use_cudnn
    operator = "depthwise_conv2d" if depthwise else "conv2d"
    name = begin_named_layer(operator, name)
    default = make_conv_initializer(channels, window)
    shape = [num_filters, channels // (groups or 1), *window]
    features = apply_op(
        operator,
        {
            "Input": input,
            "Filter": create_parameter(param_attr, f"{name}.w", shape, input.dtype, default),
        },
        name,
        ["Output"],
        strides=expand_to_pair(stride),
        dilations=expand_to_pair(dilation),
        groups=groups or 1,
        use_cudnn=use_cudnn,
        data_format=data_format,
        **_make_padding_attributes(padding),
    )
    return apply_activation(add_bias(features, bias_attr, name, axis), act, name)


def pool2d(
    input: Variable,
    pool_size: Sizes = -1,
    pool_type: str = "max",
    pool_stride: Sizes = 1,
    pool_padding: Sizes | str = 0,
    global_pooling: bool = False,
    use_cudnn: bool = True,
    ceil_mode: bool = False,
    name: str | None = None,
    exclusive: bool = True,
    data_format: str = "NCHW",
) -> Variable:
    if pool_type not in ("max", "avg"):
        raise ValueError(f"pool_type must be 'max' or 'avg', got {pool_type!r}")
    if pool_size == -1 and not global_pooling:
        raise ValueError("pool_size must be given unless global_pooling is True")
    _get_channel_axis(data_format)
    return apply_op(
        "pool2d",
        {"X": input},
        name,
        pooling_type=pool_type,
        ksize=expand_to_pair(pool_size),
        strides=expand_to_pair(pool_stride),
        global_pooling=global_pooling,
        use_cudnn=use_cudnn,
        ceil_mode=ceil_mode,
        exclusive=exclusive,
        data_format=data_format,
        **_make_padding_attributes(pool_padding),
    )


def dropout(
    x: Variable,
    dropout_prob: float,
    is_test: bool = False,
    seed: int | None = None,
    name: str | None = None,
    dropout_implementation: str = "downgrade_in_infer",
) -> Variable:
    if isinstance(x, tensors.EagerTensor):
        # Layer.eval() does not reach a function, but 1.8 then put the whole tracer in test mode.
        is_test = is_test or not old_ir.is_tracer_training()
    seed = seed or old_ir.default_main_program().random_seed or seed
    return apply_op(
        "dropout",
        {"X": x},
        name,
        {"Out": x.dtype, "Mask": "uint8"},
        dropout_prob=float(dropout_prob),
        is_test=is_test,
        fix_seed=seed is not None,
        seed=seed or 0,
        dropout_implementation=dropout_implementation,
    )


def batch_norm(
    input: Variable,
    act: str | None = None,
    is_test: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-05,
    param_attr: Any = None,
    bias_attr: Any = None,
    data_layout: str = "NCHW",
    in_place: bool = False,
    name: str | None = None,
    moving_mean_name: str | None = None,
    moving_variance_name: str | None = None,
    do_model_average_for_mean_and_var: bool = True,
    use_global_stats: bool = False,
) -> Variable:
    require_default_arguments("batch_norm", in_place=(in_place, False))
    name = begin_named_layer("batch_norm", name, input)
    shape, dtype = [input.shape[_get_channel_axis(data_layout, len(input.shape))]], input.dtype

    def create_moving_statistic(statistic_name: str | None, start: float) -> Variable:
        attr = paddle.ParamAttr(
            statistic_name, trainable=False, do_model_average=do_model_average_for_mean_and_var
        )
        statistic = create_parameter(
            attr, f"{name}.w", shape, dtype, old_ir.ConstantInitializer(start)
        )
        statistic.stop_gradient = True
        return statistic

    inputs = {
        "X": input,
        "Scale": create_parameter(
            param_attr, f"{name}.w", shape, dtype, old_ir.ConstantInitializer(1.0)
        ),
        "Bias": create_bias(bias_attr, name, shape, dtype),
        "Mean": create_moving_statistic(moving_mean_name, 0.0),
        "Variance": create_moving_statistic(moving_variance_name, 1.0),
    }
    outputs = dict.fromkeys(["SavedMean", "SavedVariance", "Y"], dtype)
    outputs |= {"MeanOut": inputs["Mean"], "VarianceOut": inputs["Variance"]}
    outputs["ReserveSpace"] = create_variable(unique_name.generate(f"{name}.reserve_space"), dtype)
    attributes: dict[str, Any] = {"momentum": momentum, "epsilon": epsilon, "is_test": is_test}
    attributes |= {"data_layout": data_layout, "use_global_stats": use_global_stats}
    return apply_activation(
        append_op("batch_norm", inputs, outputs, attributes, name)["Y"], act, name
    )


def layer_norm(
    input: Variable,
    scale: bool = True,
    shift: bool = True,
    begin_norm_axis: int = 1,
    epsilon: float = 1e-05,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    name = begin_named_layer("layer_norm", name, input)
    shape, dtype, inputs = [math.prod(input.shape[begin_norm_axis:])], input.dtype, {"X": input}
    if scale:
        initializer = old_ir.ConstantInitializer(1.0)
        inputs["Scale"] = create_parameter(param_attr, f"{name}.w", shape, dtype, initializer)
    if shift:
        inputs["Bias"] = create_bias(bias_attr, name, shape, dtype)
    outputs = dict.fromkeys(["Mean", "Variance", "Y"], dtype)
    attributes = {"epsilon": epsilon, "begin_norm_axis": begin_norm_axis}
    return apply_activation(
        append_op("layer_norm", inputs, outputs, attributes, name)["Y"], act, name
    )
