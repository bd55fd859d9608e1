"""fluid.dygraph: the mode, tensors, layers and their checkpoints."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import paddle
from paddle import no_grad
from paddle.nn import Layer

from .._compat import old_ir, tensors
from . import _graph, _unsupported
from ._checkpoints import load_dygraph, save_dygraph
from ._dygraph_layers import Conv2D, Embedding, Linear, Pool2D

__all__ = [
    "Conv2D",
    "Embedding",
    "Layer",
    "Linear",
    "Pool2D",
    "disable_dygraph",
    "enable_dygraph",
    "guard",
    "load_dygraph",
    "no_grad",
    "save_dygraph",
    "to_variable",
]


@contextlib.contextmanager
def guard(place: Any = None) -> Iterator[None]:
    token = _graph.in_dygraph_guard.set(True)
    try:
        with old_ir.dygraph_guard(place):
            yield
    finally:
        _graph.in_dygraph_guard.reset(token)


def enable_dygraph(place: Any = None) -> None:
    _graph.in_dygraph_guard.set(True)
    paddle.disable_static(place)


def disable_dygraph() -> None:
    _graph.in_dygraph_guard.set(False)
    _graph.enter_static_mode()


def to_variable(
    value: Any, name: str | None = None, zero_copy: bool | None = None
) -> paddle.Tensor:
    _unsupported.require_default_arguments("to_variable", zero_copy=(bool(zero_copy), False))
    if not old_ir.in_dygraph_mode():
        raise RuntimeError("to_variable needs dynamic mode; call it inside fluid.dygraph.guard()")
    if isinstance(value, tensors.EagerTensor):
        return value
    tensor = paddle.to_tensor(value)
    if name:
        tensor.name = name
    return tensor


base = _unsupported.create_alias_module(
    f"{__name__}.base", __name__, ["guard", "no_grad", "to_variable"]
)
nn = _unsupported.create_alias_module(
    f"{__name__}.nn", __name__, ["Conv2D", "Embedding", "Linear", "Pool2D"]
)
_unsupported.install_unsupported_hook(__name__)
