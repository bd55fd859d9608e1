"""Programs, the executor and feeding: Paddle's own, behind the switch to static mode."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import paddle

from .._compat import old_ir
from .._compat.old_ir import Program, Variable
from . import _graph, layers
from ._fetched import add_lod_tensor_methods, wrap_fetched_value
from ._unsupported import require_default_arguments
from .compiler import unwrap_program
from .reader import read_program_feed, require_one_place


def default_main_program() -> Program:
    _graph.enter_static_mode()
    return old_ir.default_main_program()


def default_startup_program() -> Program:
    _graph.enter_static_mode()
    return old_ir.default_startup_program()


def program_guard(
    main_program: Program, startup_program: Program | None = None
) -> AbstractContextManager[None]:
    _graph.enter_static_mode()
    return old_ir.program_guard(main_program, startup_program)


def data(
    name: str, shape: Sequence[int | None], dtype: Any = "float32", lod_level: int = 0
) -> Variable:
    variable = layers.data(name, shape, False, dtype, lod_level)
    old_ir.enable_feed_check(variable)
    return variable


class Executor(paddle.static.Executor):
    def __init__(self, place: Any = None) -> None:
        _graph.enter_static_mode()
        add_lod_tensor_methods()
        super().__init__(place)

    def run(
        self,
        program: Any = None,
        feed: Any = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Any = None,
        return_numpy: bool = True,
        use_program_cache: bool = False,
        return_merged: bool = True,
        use_prune: bool = False,
    ) -> list[Any]:
        require_default_arguments("Executor.run", return_merged=(return_merged, True))
        # Static mode is set per thread.
        _graph.enter_static_mode()
        program = unwrap_program(old_ir.default_main_program() if program is None else program)
        if isinstance(feed, list):
            require_one_place(feed)
            (feed,) = feed
        feed = read_program_feed(program) | dict(feed or {})
        names = feed_var_name, fetch_var_name
        results = super().run(
            program, feed, fetch_list, *names, scope, return_numpy, use_program_cache, use_prune
        )
        return list(map(wrap_fetched_value, results or []))
