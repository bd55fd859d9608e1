"""Makes the operators of an earlier Paddle compute what they computed there.

The same rules serve saved models and the fluid shim's layers.
"""

from __future__ import annotations

import functools
from typing import Any

import paddle

from .._compat import old_ir
from . import removed_operators
from .changed_operators import PADDLE_1_RULES, PADDLE_2_RULES
from .rewriting import Builder, Node, Rule, apply_rule, rewrite_program

PADDLE_1_8_5 = 1_008_005
FIRST_VERSION_WITH_0D_TENSORS = 2_005_000
# Paddle 1.5 and earlier stored the version 0.
RULES_BY_MAJOR_VERSION = {0: PADDLE_1_RULES, 1: PADDLE_1_RULES, 2: PADDLE_2_RULES}


def find_rule(operator: str, version: int) -> Rule | None:
    if old_ir.has_operator(operator):
        return RULES_BY_MAJOR_VERSION.get(version // 1_000_000, {}).get(operator)
    if operator not in removed_operators.RULES:
        raise NotImplementedError(f"Paddle {paddle.__version__} has no operator {operator}")
    return removed_operators.RULES[operator]


def upgrade_node(builder: Builder, node: Node, version: int, always_emit: bool = False) -> None:
    """Emits the equivalent of `node` in Paddle `version`, unless it would be `node` itself."""
    if rule := find_rule(node.type, version):
        apply_rule(rule, builder, node)
    if version >= FIRST_VERSION_WITH_0D_TENSORS or "sub_block" in node.attributes:
        return
    # Where an operator now returns a 0-D tensor, it returned shape [1].
    # sequence_pool may leave MaxIndex without a shape or a value.
    groups = (group for slot, group in node.outputs.items() if slot != "MaxIndex")
    outputs = [] if node.type == "feed" else [item for group in groups for item in group]
    if not builder.emitted_ops and (always_emit or any(map(old_ir.has_shape_one, outputs))):
        builder.emit_node(node)
    for output in filter(old_ir.is_0d, outputs if builder.emitted_ops else []):
        builder.bind(builder.reshape(builder.unbind(output), [1]), output)


def has_fluid_operator(operator: str) -> bool:
    return old_ir.has_operator(operator) or operator in removed_operators.RULES


def append_fluid_node(block: Any, node: Node) -> None:
    """Appends operators that compute what `node` computes in Paddle 1.8.5."""
    upgrade_node(Builder(block, None, node), node, PADDLE_1_8_5, always_emit=True)


def upgrade_program(content: bytes) -> old_ir.Program:
    """Raises NotImplementedError, naming the operator, if one has no equivalent."""
    version = old_ir.ProgramProto.FromString(content).version.version
    with old_ir.guard():
        program = rewrite_program(
            old_ir.Program.parse_from_string(content),
            functools.partial(upgrade_node, version=version),
        )
    # The result has today's semantics, so it must not be upgraded again if it is saved.
    program.desc._set_version()
    return program
