"""Translation of an old-IR program to PIR, and PIR's saved files."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import paddle

from .old_ir import Program, get_feed_names
from .tensors import get_numpy_dtype


def guard() -> AbstractContextManager[None]:
    """Enters static mode, and restores the caller's mode afterwards."""
    return paddle.base.framework._dygraph_guard(None)


def translate_to_pir(program: Program) -> tuple[Any, list[Any], list[Any]]:
    """A loaded inference program under PIR, with its inputs and outputs in their saved order."""
    translated = paddle.pir.translate_to_pir(program.desc)
    block = translated.global_block()
    feeds = {op.attrs()["name"]: op for op in block.ops if op.name() == "pd_op.feed"}
    fetches = [op for op in block.ops if op.name() == "pd_op.fetch"]
    outputs, inputs = [], []
    with paddle.static.program_guard(translated):
        first = block.ops[0]
        for name in get_feed_names(program):
            fed = feeds[name].result(0)
            inputs.append(paddle.static.data(name, fed.shape, fed.dtype))
            # With stop_gradient saved, jit.load silently drops terms of an input's gradient.
            inputs[-1].stop_gradient = get_numpy_dtype(fed).kind != "f"
            inputs[-1].get_defining_op().move_before(first)
            fed.replace_all_uses_with(inputs[-1])
    for op in sorted(fetches, key=lambda op: op.attrs()["col"]):
        outputs.append(op.operand_source(0))
    for op in [*feeds.values(), *fetches]:
        block.remove_op(op)
    # The translation leaves stop_gradient unset on a list of operands, which stops the gradient.
    for op in (op for op in block.ops if op.name() == "builtin.combine"):
        op.result(0).stop_gradient = all(value.stop_gradient for value in op.operands_source())
    return translated, inputs, outputs


def save_inference_model(prefix: Path, program: Any, inputs: list[Any], outputs: list[Any]) -> None:
    """Unlike Paddle's function alone, this accepts and keeps an input that no output depends on."""
    paddle.static.pir_io.pir_prune_with_input(program, inputs, [*inputs, *outputs])
    executor = paddle.static.Executor(paddle.CPUPlace())
    paddle.static.save_inference_model(
        str(prefix), inputs, outputs, executor, program=program, skip_prune_program=True
    )


def list_saved_parameter_names(json_path: Path) -> list[str]:
    """Returns the parameters of a saved program, in the order of its parameter file."""
    program = paddle.pir.Program()
    paddle.base.core.deserialize_pir_program(str(json_path), program)
    ops = program.global_block().ops
    return sorted(op.attrs()["parameter_name"] for op in ops if op.name() == "builtin.parameter")
