"""Restores the old-IR branch of common functions that Paddle 3.2 and later implement in C++."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import paddle

from .old_ir import Variable, append_op

UNARY_OPERATORS = "abs ceil cos exp floor log rsqrt sigmoid sign sin sqrt tanh".split()
BINARY_OPERATORS = {"multiply": "mul", "maximum": "max", "minimum": "min"}


def append_unary(operator: str, x: Variable, name: str | None = None) -> Variable:
    return append_op(operator, {"X": x}, {"Out": x.dtype}, {}, name)[0]


def append_binary(operator: str, x: Variable, y: Variable, name: str | None = None) -> Variable:
    return append_op(operator, {"X": x, "Y": y}, {"Out": x.dtype}, {"axis": -1}, name)[0]


def append_matmul(
    x: Variable,
    y: Variable,
    transpose_x: bool = False,
    transpose_y: bool = False,
    name: str | None = None,
) -> Variable:
    attributes = {"trans_x": transpose_x, "trans_y": transpose_y}
    return append_op("matmul_v2", {"X": x, "Y": y}, {"Out": x.dtype}, attributes, name)[0]


def append_sum(
    x: Variable, axis: Any = None, dtype: Any = None, keepdim: bool = False, name: str | None = None
) -> Variable:
    if dtype or x.dtype.name in ("BOOL", "INT32"):
        x = x.astype(dtype or "int64")
    axes = [] if axis is None else [axis] if isinstance(axis, int) else list(axis)
    attributes = {"dim": axes or [0], "keep_dim": keepdim, "reduce_all": not axes}
    return append_op("reduce_sum", {"X": x}, {"Out": x.dtype}, attributes, name)[0]


def add_old_ir_branch(function: Callable[..., Any], append: Callable[..., Variable]) -> Any:
    @functools.wraps(function)
    def dispatch(*arguments: Any, **options: Any) -> Any:
        x = arguments[0] if arguments else options.get("x")
        is_old_ir = issubclass(type(x), Variable)
        return (append if is_old_ir else function)(*arguments, **options)

    return dispatch


def install_old_ir_functions() -> None:
    branches: dict[str, Callable[..., Variable]] = {"matmul": append_matmul, "sum": append_sum}
    branches |= {name: functools.partial(append_unary, name) for name in UNARY_OPERATORS}
    for name, operator in BINARY_OPERATORS.items():
        branches[name] = functools.partial(append_binary, f"elementwise_{operator}")
    for module in (paddle, paddle.nn.functional):
        for name in branches.keys() & vars(module).keys():
            setattr(module, name, add_old_ir_branch(getattr(module, name), branches[name]))
