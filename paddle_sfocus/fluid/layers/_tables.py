"""The layers that are one operator each, as rows that give their 1.8 signatures."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..._compat.old_ir import Variable
from .._graph import append_op, apply_activation, apply_op, make_layer_name
from .._signatures import REQUIRED, make_signature

Layer = Callable[..., Variable]
X, XY, INPUT = {"x": "X"}, {"x": "X", "y": "Y"}, {"input": "X"}
WITH_SHAPE = {"Out": None, "XShape": None}
NAME = {"name": None}


def make_layer(
    layer_name: str,
    inputs: Mapping[str, str],
    parameters: Mapping[str, Any] = NAME,
    *,
    operator: str | None = None,
    name_key: str | None = None,
    outputs: Mapping[str, str | None] = {"Out": None},
    attribute_names: Mapping[str, str | None] = {},
) -> Layer:
    """Returns a layer whose parameters are `inputs`, then `parameters` with their defaults.

    Args:
        inputs: The input slot of each parameter.
        parameters: Each is the attribute of the same name, unless it is None or is one of `name`,
            `act`, and the output variable `out` or `cond`.
        name_key: What 1.8 named the outputs after, if not the operator.
        outputs: The dtype of each output slot; None for the first input's.
        attribute_names: Parameters whose attribute has another name; None if there is none.
    """
    operator = operator or layer_name
    signature = make_signature(dict.fromkeys(inputs, REQUIRED) | dict(parameters))

    def layer(*arguments: Any, **options: Any) -> Variable:
        bound = signature.bind(*arguments, **options)
        bound.apply_defaults()
        values = bound.arguments
        slots = {slot: values.pop(parameter) for parameter, slot in inputs.items()}
        name = make_layer_name(name_key or operator, values.pop("name", None))
        act, target = values.pop("act", None), values.pop("out", values.pop("cond", None))
        first_input = next(iter(slots.values()))
        first_input = first_input[0] if isinstance(first_input, (list, tuple)) else first_input
        dtypes = {
            slot: dtype or getattr(first_input, "dtype", None) for slot, dtype in outputs.items()
        }
        slot = next(iter(outputs))
        attributes = {
            attribute: value
            for key, value in values.items()
            if value is not None and (attribute := attribute_names.get(key, key))
        }
        targets = dtypes if target is None else dtypes | {slot: target}
        return apply_activation(
            append_op(operator, slots, targets, attributes, name)[slot], act, name
        )

    layer.__name__ = layer.__qualname__ = layer_name
    vars(layer)["__signature__"] = signature
    return layer


def make_reduction(operator: str) -> Layer:
    def layer(
        input: Variable,
        dim: int | Sequence[int] | None = None,
        keep_dim: bool = False,
        name: str | None = None,
    ) -> Variable:
        axes = list(dim) if isinstance(dim, Sequence) else [] if dim is None else [dim]
        reduce_all = len(axes) in (0, len(getattr(input, "shape", ())))
        attributes = {"dim": axes or [0], "keep_dim": keep_dim, "reduce_all": reduce_all}
        return apply_op(operator, {"X": input}, name, **attributes)

    layer.__name__ = layer.__qualname__ = operator
    return layer


UNARY_PARAMETERS: dict[str, Mapping[str, Any]] = {
    **dict.fromkeys(
        """abs acos asin atan ceil cos exp floor log logsigmoid mean reciprocal relu round rsqrt
        sigmoid sin softplus softsign sqrt square tanh tanh_shrink""".split(),
        NAME,
    ),
    "brelu": {"t_min": 0.0, "t_max": 24.0, **NAME},
    "clip_by_norm": {"max_norm": REQUIRED, **NAME},
    "cumsum": {"axis": None, "exclusive": None, "reverse": None},
    "elu": {"alpha": 1.0, **NAME},
    "gelu": {"approximate": False},
    "hard_shrink": {"threshold": None},
    "hard_sigmoid": {"slope": 0.2, "offset": 0.5, **NAME},
    "hard_swish": {"threshold": 6.0, "scale": 6.0, "offset": 3.0, **NAME},
    "pad": {"paddings": REQUIRED, "pad_value": 0.0, **NAME},
    "pow": {"factor": 1.0, **NAME},
    "relu6": {"threshold": 6.0, **NAME},
    "reverse": {"axis": REQUIRED},
    "selu": {"scale": None, "alpha": None, **NAME},
    "sign": {},
    "soft_relu": {"threshold": 40.0, **NAME},
    "stanh": {"scale_a": 0.67, "scale_b": 1.7159, **NAME},
    "thresholded_relu": {"threshold": None},
}
ONE_HOT = {"depth": REQUIRED, "allow_out_of_range": False}
BOOL = {"Out": "bool"}
PAIR = {"label": "Label", "left": "Left", "right": "Right"}

_layers = [
    *(make_layer(name, X, parameters) for name, parameters in UNARY_PARAMETERS.items()),
    *(
        make_layer(f"elementwise_{name}", XY, {"axis": -1, "act": None, **NAME})
        for name in "add sub mul div max min pow mod floordiv".split()
    ),
    *(make_reduction(f"reduce_{name}") for name in "sum mean max min prod all any".split()),
    *(
        make_layer(name, XY, {"cond": None}, outputs=BOOL)
        for name in "equal not_equal less_equal greater_than greater_equal".split()
    ),
    make_layer("less_than", XY, {"force_cpu": None, "cond": None}, outputs=BOOL),
    *(make_layer(f"logical_{name}", XY, {"out": None, **NAME}) for name in ("and", "or", "xor")),
    make_layer("logical_not", X, {"out": None, **NAME}),
    *(
        make_layer(f"arg{name}", X, {"axis": 0}, operator=f"arg_{name}", outputs={"Out": "int64"})
        for name in ("max", "min")
    ),
    # Today's clip has the gradient 1 at its bounds, where 1.8's had 0.
    make_layer(
        "clip",
        X,
        {"min": REQUIRED, "max": REQUIRED, **NAME},
        operator="brelu",
        name_key="clip",
        attribute_names={"min": "t_min", "max": "t_max"},
    ),
    # 1.8's swish layer ignored beta.
    make_layer("swish", X, {"beta": 1.0, **NAME}, attribute_names={"beta": None}),
    make_layer("softshrink", X, {"alpha": None}, attribute_names={"alpha": "lambda"}),
    make_layer("softmax", INPUT, {"use_cudnn": False, **NAME, "axis": -1}),
    make_layer(
        "l2_normalize",
        X,
        {"axis": REQUIRED, "epsilon": 1e-12, **NAME},
        operator="norm",
        name_key="l2_normalize",
        outputs={"Out": None, "Norm": None},
    ),
    make_layer(
        "cos_sim", {"X": "X", "Y": "Y"}, {}, outputs=dict.fromkeys(["Out", "XNorm", "YNorm"])
    ),
    make_layer(
        "matmul",
        XY,
        {"transpose_x": False, "transpose_y": False, "alpha": 1.0, **NAME},
        attribute_names={"transpose_x": "transpose_X", "transpose_y": "transpose_Y"},
    ),
    make_layer("mul", XY, {"x_num_col_dims": 1, "y_num_col_dims": 1, **NAME}),
    make_layer("sums", INPUT, {"out": None}, operator="sum"),
    make_layer("concat", INPUT, {"axis": 0, **NAME}),
    make_layer("stack", X, {"axis": 0}, outputs={"Y": None}),
    make_layer(
        "flatten",
        X,
        {"axis": 1, **NAME},
        operator="flatten2",
        name_key="flatten",
        outputs=WITH_SHAPE,
    ),
    make_layer(
        "squeeze",
        INPUT,
        {"axes": REQUIRED, **NAME},
        operator="squeeze2",
        name_key="squeeze",
        outputs=WITH_SHAPE,
    ),
    make_layer(
        "unsqueeze", INPUT, {"axes": REQUIRED, **NAME}, operator="unsqueeze2", outputs=WITH_SHAPE
    ),
    make_layer(
        "transpose",
        X,
        {"perm": REQUIRED, **NAME},
        operator="transpose2",
        name_key="transpose",
        outputs=WITH_SHAPE,
        attribute_names={"perm": "axis"},
    ),
    make_layer("slice", {"input": "Input"}, dict.fromkeys(["axes", "starts", "ends"], REQUIRED)),
    make_layer(
        "gather",
        {"input": "X", "index": "Index"},
        {"overwrite": True},
        attribute_names={"overwrite": None},
    ),
    make_layer("shape", {"input": "Input"}, {}, outputs={"Out": "int32"}),
    make_layer("one_hot", INPUT, ONE_HOT, outputs={"Out": "float32"}),
    make_layer("zeros_like", X, {"out": None}, operator="fill_zeros_like", name_key="zeros_like"),
    make_layer(
        "log_loss",
        {"input": "Predicted", "label": "Labels"},
        {"epsilon": 1e-4, **NAME},
        outputs={"Loss": None},
    ),
    make_layer("rank_loss", PAIR),
    make_layer("margin_rank_loss", PAIR | {"left": "X1", "right": "X2"}, {"margin": 0.1, **NAME}),
    make_layer(
        "sigmoid_cross_entropy_with_logits",
        {"x": "X", "label": "Label"},
        {"ignore_index": -100, **NAME, "normalize": False},
    ),
    make_layer("sequence_softmax", INPUT, {"use_cudnn": False, **NAME}),
    make_layer("sequence_expand", XY, {"ref_level": -1, **NAME}),
    make_layer("sequence_expand_as", XY),
    make_layer("sequence_reverse", X, outputs={"Y": None}),
    make_layer("sequence_unpad", {"x": "X", "length": "Length"}),
]
LAYERS: dict[str, Layer] = {layer.__name__: layer for layer in _layers}
# fluid.layers.one_hot replaces the last axis of its input, and fluid.one_hot appends one.
one_hot_v2 = make_layer(
    "one_hot", INPUT, ONE_HOT, operator="one_hot_v2", outputs={"Out": "float32"}
)
