"""fluid.compiler, for one device. Today's executor optimizes every program by itself."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import paddle

from .._compat.old_ir import Program
from . import _unsupported
from .reader import require_one_place

__all__ = ["BuildStrategy", "CompiledProgram", "ExecutionStrategy"]


class BuildStrategy(SimpleNamespace):
    """Its settings concerned speed, memory and several devices, and have no effect."""


class ExecutionStrategy(SimpleNamespace):
    """Its settings concerned speed and memory, and have no effect."""


class CompiledProgram:
    def __init__(
        self, program_or_graph: Program, build_strategy: BuildStrategy | None = None
    ) -> None:
        # As in 1.8, later changes to the program have no effect.
        self._program = program_or_graph.clone()

    def with_data_parallel(
        self,
        loss_name: str | None = None,
        build_strategy: BuildStrategy | None = None,
        exec_strategy: ExecutionStrategy | None = None,
        share_vars_from: CompiledProgram | None = None,
        places: Any = None,
    ) -> CompiledProgram:
        if places is None:
            has_gpu = paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count()
            places = paddle.static.cuda_places() if has_gpu else paddle.static.cpu_places()
        require_one_place(places)
        return self


def unwrap_program(program: Program | CompiledProgram) -> Program:
    return program._program if isinstance(program, CompiledProgram) else program


_unsupported.install_unsupported_hook(__name__)
