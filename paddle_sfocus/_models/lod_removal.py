"""Rewrites a program with one level of LoD into one that takes lengths as inputs."""

from __future__ import annotations

import functools

from .._compat import old_ir
from .._compat.old_ir import Program, Variable
from .lod_tracking import LodTracker, UnknownLod
from .rewriting import Builder, Node, apply_rule, rewrite_program
from .sequence_rules import RULES

# Besides sequence_*, the operators without a rule that read the LoD of an input that has one.
OTHER_LOD_READERS = """
    attention_lstm beam_search chunk_eval crf_decoding ctc_align edit_distance fusion_gru
    fusion_lstm linear_chain_crf lod_rank_table row_conv warpctc
""".split()


def get_lengths_name(variable: Variable) -> str | None:
    """Returns the name of the input that follows the input `variable` in the converted model."""
    return f"{variable.name}_lengths" if old_ir.get_lod_level(variable) == 1 else None


def list_converted_inputs(program: Program) -> list[str]:
    block, names = program.global_block(), []
    for name in old_ir.get_feed_names(program):
        names.append(name)
        if lengths_name := get_lengths_name(block.var(name)):
            if block.has_var(lengths_name):
                raise NotImplementedError(
                    f"the lengths of {name} need the name {lengths_name}, which the model uses"
                )
            names.append(lengths_name)
    return names


def lower_feed(builder: Builder, node: Node, tracker: LodTracker, input_names: list[str]) -> None:
    fed = [node.outputs["Out"][0]]
    if lengths_name := get_lengths_name(fed[0]):
        fed.append(builder.block.create_var(name=lengths_name, shape=[-1], dtype="int64"))
        tracker.set_lod(node, fed[1])
    elif level := old_ir.get_lod_level(fed[0]):
        origin = f"the input {fed[0].name}, which has {level} levels; only 1 is supported"
        tracker.set_lod(node, UnknownLod(origin, is_certain=True))
    for variable in fed:
        column = input_names.index(variable.name)
        builder.emit_node(Node("feed", node.inputs, {"Out": [variable]}, {"col": column}))


def lower_batch_size_like(builder: Builder, node: Node, tracker: LodTracker) -> None:
    """The batch size of an input with LoD is its number of sequences."""
    if node.attributes.get("input_dim_idx", 0) == 0 and tracker.has_lod(node["Input"]):
        if builder.block.idx:
            raise NotImplementedError(f"the operator {node.type} requires LoD inside control flow")
        inputs = {"Input": [tracker.get_lengths(node, "Input")]}
        builder.emit_node(Node(node.type, inputs, node.outputs, node.attributes))
    tracker.set_lod(node, None)


def lower_node(builder: Builder, node: Node, tracker: LodTracker, input_names: list[str]) -> None:
    inputs = (variable for group in node.inputs.values() for variable in group)
    if node.type == "feed":
        lower_feed(builder, node, tracker, input_names)
    elif node.type == "fill_constant_batch_size_like":
        lower_batch_size_like(builder, node, tracker)
    elif node.type in RULES:
        if builder.block.idx:
            raise NotImplementedError(f"the operator {node.type} requires LoD inside control flow")
        apply_rule(lambda builder, node: RULES[node.type](builder, node, tracker), builder, node)
    elif (node.type.startswith("sequence_") and node.type != "sequence_mask") or (
        node.type in OTHER_LOD_READERS and any(map(tracker.has_lod, inputs))
    ):
        raise NotImplementedError(f"the operator {node.type} requires LoD")
    else:
        tracker.propagate(node)


def remove_lod(program: Program) -> Program:
    """Consumes `program`. Raises NotImplementedError, naming an operator that needs its LoD."""
    input_names = list_converted_inputs(program)
    rewrite = functools.partial(lower_node, tracker=LodTracker(), input_names=input_names)
    return rewrite_program(program, rewrite)
