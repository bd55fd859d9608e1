"""Makes the shim this process's `paddle.fluid`."""

from __future__ import annotations

import functools
import multiprocessing.spawn
import sys
from typing import Any

import paddle

from .._compat import old_ir
from .._compat.old_ir_functions import install_old_ir_functions
from . import layers
from ._unsupported import SHIM_PACKAGE


class InstallOnUnpickle:
    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


def install() -> None:
    """Makes `paddle.fluid` resolve to this shim, in this process and in its children."""
    if "paddle.fluid" in sys.modules:
        return
    for name, module in list(sys.modules.items()):
        if name == SHIM_PACKAGE or name.startswith(f"{SHIM_PACKAGE}."):
            sys.modules[name.replace(SHIM_PACKAGE, "paddle.fluid")] = module
    paddle.fluid = sys.modules[SHIM_PACKAGE]
    # The name that Paddle's 1.x upgrade tool wrote.
    paddle.nn.functional.similarity_focus = layers.similarity_focus

    # paddle.static must build the same kind of program as fluid, whichever is called first.
    old_ir.bind_static_mode_to_old_ir()
    install_old_ir_functions()

    get_preparation_data = multiprocessing.spawn.get_preparation_data

    @functools.wraps(get_preparation_data)
    def add_installer(name: str) -> dict[str, Any]:
        # A spawned child unpickles this before it imports the main script.
        return get_preparation_data(name) | {"paddle_sfocus": InstallOnUnpickle()}

    multiprocessing.spawn.get_preparation_data = add_installer
