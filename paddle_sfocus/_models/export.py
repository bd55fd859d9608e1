"""Serializes an inference program so that Paddle 1.8.5 opens it too."""

from __future__ import annotations

from .._compat import old_ir
from .._compat.old_ir import Program
from .rewriting import Builder, Node, rewrite_program


def restore_original_operator(builder: Builder, node: Node) -> None:
    """Replaces sfocus_mask with similarity_focus, unless it uses something that 1.8.5 lacks."""
    if node.type != "sfocus_mask" or node.attributes["ties"] != "legacy":
        return
    x, axis, indexes = node["X"], node.attributes["axis"], node.attributes["indexes"]
    indexes = [index + x.shape[axis] if index < 0 else index for index in indexes]
    if node.get_input("Lengths@OPTIONAL") is None and min(indexes) >= 0:
        attributes = {"axis": axis, "indexes": indexes}
        builder.emit_node(Node("similarity_focus", {"X": [x]}, node.outputs, attributes))


def serialize_for_paddle_1(program: Program) -> bytes:
    copy = Program.parse_from_string(program.desc.serialize_to_string())
    return old_ir.serialize_for_inference(rewrite_program(copy, restore_original_operator))
