"""The Python operators of 1.8's Variable, for the variables that fluid calls create."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any

from paddle.utils import unique_name

from .._compat import old_ir
from .._compat.old_ir import Variable
from .._compat.tensors import get_numpy_dtype
from ._graph import adopt_variable, apply_op, create_variable

# What 1.8 used for an absent end of a slice.
MAX_SLICE_END = 10_000_000


def apply_unnamed_op(operator: str, inputs: Any, out_dtype: Any, /, **attributes: Any) -> Variable:
    output = create_variable(unique_name.generate("tmp"), out_dtype)
    return apply_op(operator, inputs, None, {"Out": output}, **attributes)


def cast_variable(x: Variable, dtype: Any) -> Variable:
    dtype = old_ir.convert_dtype(dtype)
    return apply_unnamed_op("cast", {"X": x}, dtype, in_dtype=int(x.dtype), out_dtype=int(dtype))


def apply_affine_map(x: Variable, scale: float, bias: float) -> Variable:
    return apply_unnamed_op("scale", {"X": x}, x.dtype, scale=float(scale), bias=float(bias))


def make_binary_method(
    operator: str,
    is_reflected: bool = False,
    get_scale_and_bias: Callable[[float], tuple[float, float]] | None = None,
) -> Callable[[Variable, Any], Variable]:
    """With `get_scale_and_bias`, a Python number as the operand becomes one scale operator."""

    def method(self: Variable, other: Any) -> Variable:
        dtype, left, right = get_numpy_dtype(self), self, other
        if isinstance(other, Variable):
            # Python calls the reflected method first if only the right operand is ours.
            left, right = (other, self) if is_reflected else (self, other)
            right = right if right.dtype == left.dtype else cast_variable(right, left.dtype)
        elif not isinstance(other, numbers.Real):
            return NotImplemented
        elif (
            get_scale_and_bias
            and isinstance(other, (int, float))
            and (dtype.kind == "f" or operator != "elementwise_div")
        ):
            if dtype.kind != "f" and other % 1:
                raise TypeError(
                    f"the operand of an {dtype} variable must be an integer, got {other}"
                )
            return apply_affine_map(self, *get_scale_and_bias(float(other)))
        elif is_reflected:
            left, right = (
                apply_unnamed_op("fill_any_like", {"X": self}, dtype, value=float(other)),
                self,
            )
            left.stop_gradient = True
        else:
            attributes = old_ir.make_constant_attributes(dtype.type(other).reshape(1))
            right = apply_unnamed_op("fill_constant", {}, dtype, **attributes)
            right.stop_gradient = True
        # An operand that starts with the batch dimension is aligned there.
        axis = 0 if right.shape[:1] == (-1,) else -1
        out_dtype = left.dtype if operator.startswith("elementwise") else "bool"
        return apply_unnamed_op(operator, {"X": left, "Y": right}, out_dtype, axis=axis)

    return method


class FluidOperators:
    __add__ = make_binary_method("elementwise_add", False, lambda value: (1, value))
    __radd__ = make_binary_method("elementwise_add", True, lambda value: (1, value))
    __sub__ = make_binary_method("elementwise_sub", False, lambda value: (1, -value))
    __rsub__ = make_binary_method("elementwise_sub", True, lambda value: (-1, value))
    __mul__ = make_binary_method("elementwise_mul", False, lambda value: (value, 0))
    __rmul__ = make_binary_method("elementwise_mul", True, lambda value: (value, 0))
    __truediv__ = make_binary_method("elementwise_div", False, lambda value: (1 / value, 0))
    __rtruediv__ = make_binary_method("elementwise_div", True)
    __pow__ = make_binary_method("elementwise_pow")
    __rpow__ = make_binary_method("elementwise_pow", True)
    __floordiv__ = make_binary_method("elementwise_floordiv")
    __mod__ = make_binary_method("elementwise_mod")
    __eq__ = make_binary_method("equal")
    __ne__ = make_binary_method("not_equal")
    __lt__ = make_binary_method("less_than")
    __le__ = make_binary_method("less_equal")
    __gt__ = make_binary_method("greater_than")
    __ge__ = make_binary_method("greater_equal")
    __hash__ = object.__hash__
    astype = cast_variable

    def __neg__(self) -> Variable:
        return apply_affine_map(self, -1, 0)

    def __getitem__(self: Variable, index: Any) -> Variable:
        items = index if isinstance(index, tuple) else (index,)
        slices, dropped_axes, reversed_axes = {}, [], []
        for axis, item in enumerate(items):
            bounds = (item.start, item.stop, item.step) if isinstance(item, slice) else (item,)
            if item is None or not all(
                b is None or isinstance(b, numbers.Integral) for b in bounds
            ):
                return index_with_paddle(self, index)
            if not isinstance(item, slice):
                slices[axis] = int(item), int(item) + 1 or MAX_SLICE_END, 1
                dropped_axes.append(axis)
            elif item == slice(None, None, -1):
                reversed_axes.append(axis)
            elif item != slice(None):
                end = MAX_SLICE_END if item.stop is None else int(item.stop)
                slices[axis] = int(item.start or 0), end, int(item.step or 1)

        def apply_named_op(suffix: str, operator: str, inputs: Any, **attributes: Any) -> Variable:
            output = create_variable(unique_name.generate(f"{self.name}_{suffix}"), self.dtype)
            return apply_op(operator, inputs, None, {"Out": output}, **attributes)

        result = self
        if slices:
            starts, ends, strides = map(list, zip(*slices.values(), strict=True))
            attributes = {"axes": list(slices), "starts": starts, "ends": ends}
            attributes |= {"decrease_axis": dropped_axes, "infer_flags": [1] * len(slices)}
            operator = "slice"
            if set(strides) != {1}:
                operator, attributes["strides"] = "strided_slice", strides
            result = apply_named_op(operator, operator, {"Input": self}, **attributes)
        if reversed_axes:
            result = apply_named_op("slice_reverse", "reverse", {"X": result}, axis=reversed_axes)
        return result


def index_with_paddle(x: Variable, index: Any) -> Variable:
    """Handles variables as indexes, and the kinds of index that 1.8 lacked."""
    with unique_name.guard(unique_name.generate("paddle_index") + "/"):
        result = Variable.__getitem__(x, index)
        if old_ir.is_0d(result):
            result = apply_op("reshape2", {"X": result}, None, ("Out", "XShape"), shape=[1])
    old_ir.advance_name_counter(f"{x.name}_slice", 1)
    return adopt_variable(result)


class FluidVariable(FluidOperators, Variable):
    pass


class FluidParameter(FluidOperators, old_ir.Parameter):
    pass
