"""Gives fetched values the methods that they had in 1.8."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._compat.old_ir import LoDTensor


class ScalarLikeArray(np.ndarray[Any, Any]):
    """One element that converts to a number, and prints and pickles as an ordinary array."""

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else wrap_fetched_value(array.view(np.ndarray))

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.view(np.ndarray).__reduce_ex__(protocol)


def add_lod_tensor_methods() -> None:
    """Restores the method that Paddle 3 removed."""

    def recursive_sequence_lengths(tensor: Any) -> list[list[int]]:
        return [np.diff(offsets).tolist() for offsets in tensor.lod()]

    LoDTensor.recursive_sequence_lengths = recursive_sequence_lengths  # type: ignore[attr-defined]


def wrap_fetched_value(value: NDArray[Any] | Any) -> Any:
    is_scalar_like = isinstance(value, np.ndarray) and value.size == 1 and value.ndim > 0
    return value.view(ScalarLikeArray) if is_scalar_like else value
