"""Checks of a tensor's kind and dtype. Its shape is checked in csrc/ops/validation.cc."""

from __future__ import annotations

from typing import Any

from ._compat import tensors
from ._library import eager_api

FLOAT_DTYPES = ("bfloat16", "float16", "float32", "float64")
LENGTH_DTYPES = ("int32", "int64")


def validate_tensor(name: str, value: Any, dtypes: tuple[str, ...]) -> None:
    # Paddle's Python properties would cost as much as a small match.
    if eager_api.get_dense_dtype_name(value) in dtypes:
        return
    if kind := tensors.get_unsupported_kind(value):
        raise TypeError(f"{name} must be a dense Paddle tensor, got {kind}")
    if (dtype := tensors.get_dtype_name(value)) not in dtypes:
        raise TypeError(f"{name} must be {', '.join(dtypes[:-1])} or {dtypes[-1]}, got {dtype}")


def validate_inputs(name: str, x: Any, lengths: Any) -> None:
    validate_tensor(name, x, FLOAT_DTYPES)
    if lengths is not None:
        validate_tensor("lengths", lengths, LENGTH_DTYPES)
