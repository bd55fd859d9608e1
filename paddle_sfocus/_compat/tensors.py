"""The tensor types of dygraph, PIR and the old IR."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle.base import core
from paddle.base.data_feeder import convert_dtype
from paddle.base.framework import Variable

EagerTensor = core.eager.Tensor
# Paddle 2.6 has OpResult in addition to Value.
PIR_VALUE_TYPES = (paddle.pir.Value, getattr(paddle.pir, "OpResult", paddle.pir.Value))
TENSOR_TYPES = (EagerTensor, Variable, *PIR_VALUE_TYPES)


def get_dtype_name(tensor: paddle.Tensor) -> str:
    # Not convert_dtype(), which Paddle 2.6's SOT cannot trace.
    return str(tensor.dtype).split(".")[-1].lower()


def get_numpy_dtype(tensor: paddle.Tensor) -> np.dtype[Any]:
    """Paddle holds bfloat16 in uint16 arrays."""
    return np.dtype(convert_dtype(tensor.dtype))


def get_unsupported_kind(value: Any) -> str | None:
    """Names the kind of `value`, unless it is a dense or distributed tensor that holds data."""
    if isinstance(value, EagerTensor):
        if value.is_dense() and value._is_initialized():
            return None
        return _get_unsupported_eager_kind(value)
    if isinstance(value, Variable):
        kind = value.type.name
        return None if kind in ("DENSE_TENSOR", "LOD_TENSOR") else f"a variable of type {kind}"
    if isinstance(value, PIR_VALUE_TYPES):
        if not value.initialized():
            return "an uninitialized value"
        return None if value.is_dense_tensor_type() else f"a value of type {value.type()}"
    return type(value).__name__


def _get_unsupported_eager_kind(tensor: paddle.Tensor) -> str | None:
    if tensor.is_selected_rows():
        return "SelectedRows"
    if tensor.is_sparse():
        return f"a sparse {'COO' if tensor.is_sparse_coo() else 'CSR'} tensor"
    if tensor.is_dist():
        return None
    # Paddle reports an empty tensor as uninitialized too. paddle.Tensor() has shape [0].
    is_empty = tensor.is_dense() and len(tensor.shape) > 1 and 0 in tensor.shape
    return None if is_empty else "an uninitialized tensor"
