"""Checks of attribute types and overflow. Ranges are checked in csrc/ops/validation.cc."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np


def is_integer(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def convert_selection(axis: Any, indexes: Any, ties: Any) -> tuple[int, tuple[int, ...], str]:
    """Returns the operator attributes (axis, indexes, ties) as built-in types."""
    # The exact-type tests skip the abstract base class, which costs as much as a small match.
    if type(axis) is not int:
        if not is_integer(axis):
            raise TypeError(f"axis must be an integer, got {axis!r}")
        axis = int(axis)
    if not -(2**31) <= axis < 2**31:
        raise ValueError(f"axis must fit in int32, got {axis}")
    if not isinstance(indexes, (list, tuple)):
        is_array = isinstance(indexes, np.ndarray) and indexes.ndim == 1
        if not (is_array or isinstance(indexes, Sequence)) or isinstance(indexes, (str, bytes)):
            raise TypeError(f"indexes must be a sequence of integers, got {indexes!r}")
    for index in indexes:
        if type(index) is not int:
            if not all(map(is_integer, indexes)):
                raise TypeError(f"indexes must be a sequence of integers, got {indexes!r}")
            return convert_selection(axis, list(map(int, indexes)), ties)
        if not -(2**31) <= index < 2**31:
            raise ValueError(f"indexes must fit in int32, got {index}")
    return axis, tuple(indexes), str(ties)


def convert_number(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, got {value!r}")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} must fit in float64, got {value}") from None


def serialize_floor(floor: Any) -> str:
    """Returns the exact value as decimal text, since Paddle 2.6 has no float64 attributes."""
    return repr(convert_number("floor", floor))


def convert_threshold(threshold: Any, maximize: bool) -> float | None:
    if threshold is None:
        return None
    value = convert_number("threshold", threshold)
    if math.isnan(value):
        raise ValueError("threshold must not be NaN")
    # The default excludes the worst infinity in either direction.
    return math.inf if not maximize and value == -math.inf else value
