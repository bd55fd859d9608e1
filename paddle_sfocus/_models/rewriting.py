"""Replaces an old-IR operator with a subgraph, by rules that a table gives for its type."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._compat import old_ir
from .._compat.old_ir import Program, Variable
from .._compat.tensors import get_numpy_dtype

Slots = dict[str, list[Variable]]


@dataclasses.dataclass
class Node:
    """An operator, which need not exist in the installed Paddle."""

    type: str
    inputs: Slots
    outputs: Slots
    attributes: dict[str, Any]

    def get_input(self, slot: str) -> Variable | None:
        return next(iter(self.inputs.get(slot, [])), None)

    def __getitem__(self, slot: str) -> Variable:
        return self.inputs[slot][0]

    def require_default(self, name: str, default: Any) -> None:
        value = self.attributes.get(name, default)
        if value != default:
            raise NotImplementedError(
                f"the operator {self.type} with {name}={value} is not supported"
            )


def make_slots(slots: Mapping[Any, Any]) -> Slots:
    return {
        slot: list(value) if isinstance(value, (list, tuple)) else [value]
        for slot, value in slots.items()
        if value is not None
    }


class Builder:
    """Emits operators at one position of a block, with shape inference."""

    def __init__(self, block: Any, position: int | None, node: Node) -> None:
        """With `position` None, operators are appended. Temporaries are named after `node`."""
        self.block, self.position = block, position
        names = (variable.name for group in node.outputs.values() for variable in group)
        self.name_prefix = next(names, node.type)
        self.emitted_ops: list[Any] = []
        self.temporary_names: list[str] = []

    def create_variable(self, dtype: Any) -> Variable:
        # No name of this form occurs in a program from Paddle.
        name = f"{self.name_prefix}.part_{len(self.temporary_names)}"
        while self.block.has_var(name):
            name += "_"
        self.temporary_names.append(name)
        return self.block.create_var(name=name, dtype=dtype)

    def emit_node(self, node: Node) -> None:
        position = None if self.position is None else self.position + len(self.emitted_ops)
        self.emitted_ops.append(
            old_ir.insert_op(
                self.block, position, node.type, node.inputs, node.outputs, node.attributes
            )
        )

    def emit(
        self,
        operator: str,
        inputs: Any,
        output_slots: Sequence[str] = ("Out",),
        /,
        **attributes: Any,
    ) -> Variable:
        """Returns the first output. `inputs` is a mapping of slots, or the input X."""
        slots = make_slots(inputs if isinstance(inputs, Mapping) else {"X": inputs})
        dtype = next((values[0].dtype for values in slots.values() if values), "float32")
        outputs = {slot: [self.create_variable(dtype)] for slot in output_slots}
        self.emit_node(Node(operator, slots, outputs, attributes))
        return outputs[output_slots[0]][0]

    def emit_variant(self, node: Node, inputs: Mapping[str, Any] = {}, **attributes: Any) -> Slots:
        """Emits `node` with some inputs and attributes replaced, and with new outputs."""
        outputs = {
            slot: [self.create_variable(variable.dtype) for variable in variables]
            for slot, variables in node.outputs.items()
        }
        self.emit_node(
            Node(node.type, node.inputs | make_slots(inputs), outputs, node.attributes | attributes)
        )
        return outputs

    def bind(self, result: Variable, output: Variable) -> None:
        """Gives `output` the value of `result`, without a copy if `result` is a temporary."""
        if result.name not in self.temporary_names:
            result = self.emit("assign", result)
        old_ir.rename_variable(self.emitted_ops, result, output)
        old_ir.remove_variable(result)

    def unbind(self, output: Variable) -> Variable:
        """Moves the value that the emitted operators write to `output` into a temporary."""
        temporary = self.create_variable(output.dtype)
        old_ir.rename_variable(self.emitted_ops, output, temporary)
        return temporary

    # Shorthands for operators that mean the same in Paddle 1.8 and today.

    def elementwise(self, operation: str, x: Variable, y: Variable) -> Variable:
        return self.emit(f"elementwise_{operation}", {"X": x, "Y": y}, axis=-1)

    def scale(self, x: Variable, scale: float = 1.0, bias: float = 0.0) -> Variable:
        return self.emit("scale", x, scale=float(scale), bias=float(bias))

    def cast(self, x: Variable, dtype: Any) -> Variable:
        source, target = (int(old_ir.convert_dtype(item)) for item in (x.dtype, dtype))
        return x if source == target else self.emit("cast", x, in_dtype=source, out_dtype=target)

    def fill(self, value: float, like: Variable) -> Variable:
        """Returns a constant of shape [1] with the dtype of `like`."""
        return self.constant([value], get_numpy_dtype(like))

    def constant(self, values: ArrayLike, dtype: Any) -> Variable:
        array = np.asarray(values, dtype)
        attributes = old_ir.make_constant_attributes(array)
        return self.emit("fill_constant" if array.size == 1 else "assign_value", {}, **attributes)

    def compare(self, relation: str, x: Variable, y: Variable) -> Variable:
        """Returns 1 or 0, in the dtype of `x`."""
        result = self.emit(relation, {"X": x, "Y": y})
        result.stop_gradient = True
        return self.cast(result, x.dtype)

    def reshape(self, x: Variable, shape: Sequence[int]) -> Variable:
        return self.emit("reshape2", x, ("Out", "XShape"), shape=list(shape))

    def reshape_like(self, x: Variable, like: Variable) -> Variable:
        inputs = {"X": x, "Shape": self.emit("shape", {"Input": like})}
        placeholder = [-1] + [1] * (len(like.shape) - 1)
        result = self.emit("reshape2", inputs, ("Out", "XShape"), shape=placeholder)
        if list(result.shape) != list(like.shape):  # Only in a static graph.
            result.desc.set_shape(like.shape)
        return result

    def range(self, end: Variable) -> Variable:
        return self.emit(
            "range", {"Start": self.fill(0, end), "End": end, "Step": self.fill(1, end)}
        )

    def unsqueeze(self, x: Variable, axes: Sequence[int]) -> Variable:
        return self.emit("unsqueeze2", x, ("Out", "XShape"), axes=list(axes)) if axes else x

    def transpose(self, x: Variable, permutation: Sequence[int]) -> Variable:
        return self.emit("transpose2", x, ("Out", "XShape"), axis=list(permutation))

    def slice(self, x: Variable, axis: int, start: int, end: int) -> Variable:
        return self.emit(
            "slice", {"Input": x}, axes=[axis], starts=[start], ends=[end], infer_flags=[1]
        )

    def reduce(
        self, operation: str, x: Variable, axes: Sequence[int], keep: bool = True
    ) -> Variable:
        return self.emit(f"reduce_{operation}", x, dim=list(axes), keep_dim=keep, reduce_all=False)

    def copy_lod(self, x: Variable, source: Variable) -> Variable:
        if not old_ir.get_lod_level(source):
            return x
        return self.emit("lod_reset", {"X": x, "Y": source})


# A rule returns None to keep the operator. Otherwise it returns the value of the operator's only
# output or of "Out", or a mapping from output slots to values.
Rule = Callable[[Builder, Node], Variable | Mapping[str, Any] | None]


def make_results(results: Any, node: Node) -> Slots | None:
    """Converts what a rule returned to slots."""
    if results is None or isinstance(results, Mapping):
        return None if results is None else make_slots(results)
    return {"Out" if "Out" in node.outputs else next(iter(node.outputs)): [results]}


def apply_rule(rule: Rule, builder: Builder, node: Node) -> None:
    for slot, values in (make_results(rule(builder, node), node) or {}).items():
        for value, output in zip(values, node.outputs.get(slot, []), strict=False):
            builder.bind(value, output)


def rewrite_program(program: Program, rewrite: Callable[[Builder, Node], None]) -> Program:
    """Replaces each operator for which `rewrite` emits any. `program` is consumed."""
    for block in program.blocks:
        position = 0
        while position < block.desc.op_size():
            node = Node(*old_ir.read_op(block, position))
            builder = Builder(block, position, node)
            rewrite(builder, node)
            if builder.emitted_ops:
                position += len(builder.emitted_ops)
                old_ir.remove_op(block, position)
            else:
                old_ir.add_default_attributes(block, position)
                position += 1
    return Program.parse_from_string(program.desc.serialize_to_string())
