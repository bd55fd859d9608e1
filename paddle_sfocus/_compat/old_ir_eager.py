"""Runs an operator of the old IR on dygraph tensors."""

from __future__ import annotations

import functools
import itertools
from typing import Any

import paddle

from .tensors import EagerTensor

# Paddle 3 raises or aborts when these operators run in dygraph.
FUNCTIONS: dict[str, Any] = {
    "softplus": lambda x: [paddle.nn.functional.softplus(x)],
    "split": lambda x, axis, num, sections: paddle.split(x, num or sections, axis),
}


@functools.cache
def get_signature(operator: str) -> tuple[list[tuple[str, str]], list[str]]:
    """Returns the slot and kind of each argument, and the slots of the results."""
    ops = paddle._legacy_C_ops
    arguments = ops.get_core_ops_args_info()[operator], ops.get_core_ops_args_type_info()[operator]
    return list(zip(*arguments, strict=True)), ops.get_core_ops_returns_info()[operator]


def make_contiguous(tensor: paddle.Tensor) -> paddle.Tensor:
    """These operators, and their gradients, ignore strides."""
    return tensor.contiguous() if tensor.is_dense() and not tensor.is_contiguous() else tensor


def run_op(operator: str, inputs: Any, outputs: Any, attributes: Any) -> dict[str, list[Any]]:
    """Returns the results by slot. Some operators write to the tensors in `outputs`."""
    if operator in FUNCTIONS:
        return {"Out": FUNCTIONS[operator](*inputs["X"], **attributes)}
    parameters, result_slots = get_signature(operator)
    attributes = dict(attributes)
    for slot in inputs.keys() - dict(parameters).keys():
        # Dygraph takes the attribute in place of an input such as ScaleTensor.
        attributes[slot.removesuffix("Tensor").lower()] = inputs[slot][0].item()
    arguments: list[Any] = []
    for slot, kind in parameters:
        group = list(map(make_contiguous, inputs.get(slot, []))) or outputs.get(slot)
        if kind == "list":
            arguments.append(group)
        elif slot in outputs and not isinstance(group[0], EagerTensor):
            # Paddle 2.6 aborts on an output that has no allocation.
            arguments.append(paddle.zeros([1]))
        else:
            arguments.append(group[0] if group else None)
    flat_attributes = [item for pair in attributes.items() for item in pair]
    results = getattr(paddle._legacy_C_ops, operator)(*arguments, *flat_attributes)
    results = [results] if len(result_slots) == 1 else results
    groups = [result if isinstance(result, list) else [result] for result in results]
    for result in itertools.chain(*groups):
        if result is not None and not result.stop_gradient:
            result.register_hook(make_contiguous)
    return dict(zip(result_slots, groups, strict=True))
