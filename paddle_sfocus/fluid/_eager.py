"""Runs fluid's operators on dygraph tensors, by the same rules as in a static graph."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import paddle

from .._compat import old_ir_eager, tensors
from .._models.rewriting import Builder, Node, make_results
from .._models.upgrade import PADDLE_1_8_5, find_rule


class EagerBuilder(Builder):
    """Runs each operator at once, and replaces its output placeholders with tensors."""

    def __init__(self) -> None:
        pass

    def create_variable(self, dtype: Any) -> Any:
        return SimpleNamespace(dtype=dtype)

    def emit_node(self, node: Node) -> None:
        results = old_ir_eager.run_op(node.type, node.inputs, node.outputs, node.attributes)
        for slot, group in node.outputs.items():
            group[:] = results.get(slot, group)


def run_fluid_op(operator: str, inputs: Any, outputs: Any, attributes: Any) -> dict[str, list[Any]]:
    """`outputs` maps each slot to a list of dtypes, or of existing tensors to overwrite."""
    builder = EagerBuilder()
    placeholders = {
        slot: [item if paddle.is_tensor(item) else builder.create_variable(item) for item in group]
        for slot, group in outputs.items()
    }
    node = Node(operator, inputs, placeholders, attributes)
    rule = find_rule(operator, PADDLE_1_8_5)
    if not rule or (results := make_results(rule(builder, node), node)) is None:
        builder.emit_node(node)
        results = node.outputs
    for slot, group in results.items():
        for index, target in enumerate(outputs.get(slot, [])):
            if isinstance(group[index], tensors.EagerTensor) and group[index].ndim == 0:
                group[index] = group[index].reshape([1])
            if paddle.is_tensor(target) and group[index] is not target:
                group[index] = paddle.assign(group[index], target)
    return {slot: results.get(slot, [None]) for slot in outputs}
