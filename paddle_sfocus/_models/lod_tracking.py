"""Follows each variable's LoD through a program, as the operators do when they run.

Stored LoD levels are trusted only for inputs: shape inference both drops and invents them.
"""

from __future__ import annotations

import dataclasses
import math
from typing import TypeAlias

from .._compat import old_ir
from .._compat.old_ir import Variable
from .changed_operators import COMPARISON_OPERATORS, ELEMENTWISE_OPERATORS
from .rewriting import Node

ROW_WISE_OPERATORS = """
    abs acos asin assign atan batch_norm brelu cast ceil clip cos cosh cross_entropy cross_entropy2
    cumsum dropout elu erf exp fill_any_like floor gelu hard_shrink hard_sigmoid hard_swish
    label_smooth layer_norm leaky_relu log log1p log_softmax logical_and logical_not logical_or
    logical_xor logsigmoid matmul mish mul one_hot_v2 pow prelu reciprocal relu relu6 round rsqrt
    scale selu sigmoid sigmoid_cross_entropy_with_logits sign sin sinh softmax softplus softshrink
    softsign sqrt square stanh sum swish tanh tanh_shrink thresholded_relu top_k
""".split()
# The input whose LoD each operator's outputs share, if it keeps that input's rows.
SOURCE_SLOTS = {
    **dict.fromkeys(ROW_WISE_OPERATORS + ELEMENTWISE_OPERATORS + COMPARISON_OPERATORS, "X"),
    **dict.fromkeys(["concat", "split", "reshape", "reshape2", "flatten2"], "X"),
    **dict.fromkeys(["squeeze2", "unsqueeze2"], "X"),
    **dict.fromkeys(["lookup_table", "lookup_table_v2"], "Ids"),
    "slice": "Input",
    "softmax_with_cross_entropy": "Logits",
}


@dataclasses.dataclass(frozen=True)
class UnknownLod:
    """A variable may have LoD, but no lengths represent it."""

    # Completes "the LoD of ...".
    origin: str
    is_certain: bool = False


# One level of LoD is represented by a variable that holds its lengths.
Lod: TypeAlias = Variable | UnknownLod | None


def keeps_rows(node: Node, x: Variable) -> bool:
    rank, attributes = len(x.shape), node.attributes
    if node.type in ("concat", "split"):
        return node.get_input("AxisTensor") is None and attributes["axis"] % rank != 0
    if node.type == "slice":
        return all(axis % rank for axis in attributes["axes"])
    if node.type in ("reshape", "reshape2", "flatten2", "squeeze2", "unsqueeze2"):
        shape = node.outputs["Out"][0].shape
        has_equal_rows = min(shape[1:], default=0) >= 0 and (
            math.prod(shape[1:]) == math.prod(x.shape[1:])
        )
        return attributes.get("shape", [])[:1] == [0] or (
            has_equal_rows and shape[:1] == x.shape[:1]
        )
    return True


class LodTracker:
    def __init__(self) -> None:
        self.lods: dict[str, Lod] = {}

    def set_lod(self, node: Node, lod: Lod) -> None:
        """Sets the LoD of every output of `node`."""
        for group in node.outputs.values():
            self.lods.update((variable.name, lod) for variable in group)

    def get_lod(self, variable: Variable) -> Lod:
        return self.lods.get(variable.name)

    def has_lod(self, variable: Variable) -> bool:
        lod = self.get_lod(variable)
        if isinstance(lod, UnknownLod):
            return lod.is_certain or old_ir.get_lod_level(variable) > 0
        return lod is not None

    def get_lengths(self, node: Node, slot: str) -> Variable:
        """Raises NotImplementedError, naming `node`, if the input `slot` has no known lengths."""
        lod = self.get_lod(node[slot])
        if lod is None:
            raise NotImplementedError(
                f"the operator {node.type} requires LoD, but {node[slot].name} does not get it "
                "from an input with lod_level=1"
            )
        if isinstance(lod, UnknownLod):
            raise NotImplementedError(f"the operator {node.type} requires the LoD of {lod.origin}")
        return lod

    def propagate(self, node: Node) -> None:
        """Records the LoD of the outputs of an operator that does not read LoD."""
        source = node.get_input(SOURCE_SLOTS.get(node.type, ""))
        lod = None if source is None else self.get_lod(source)
        if source is not None and lod is not None and keeps_rows(node, source):
            self.set_lod(node, lod)
            return
        inputs = (variable for group in node.inputs.values() for variable in group)
        creates_lod = node.type == "im2sequence"
        if creates_lod or any(self.get_lod(variable) is not None for variable in inputs):
            self.set_lod(node, UnknownLod(f"an output of {node.type}", creates_lod))
        else:
            self.set_lod(node, None)
