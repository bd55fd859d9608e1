"""The part of Paddle 1.8's `paddle.fluid` that models around similarity_focus use.

Importing it changes nothing. The first call that builds or runs a static graph puts the process
in static mode under Paddle's old IR.
"""

# ruff: noqa: F401 (__all__ is computed)
from paddle import CPUPlace, CUDAPlace, ParamAttr, is_compiled_with_cuda
from paddle.static import cpu_places, cuda_places, global_scope, name_scope, scope_guard

from .._compat.old_ir import (
    DataFeeder,
    EOFException,
    LoDTensor,
    Program,
    Scope,
    VarDesc,
    Variable,
    create_lod_tensor,
    in_dygraph_mode,
)
from . import (
    _unsupported,
    clip,
    compiler,
    dygraph,
    initializer,
    io,
    layers,
    metrics,
    optimizer,
    reader,
    regularizer,
)
from ._installation import install
from ._optimizer_base import append_backward, gradients
from ._programs import Executor, data, default_main_program, default_startup_program, program_guard
from .compiler import BuildStrategy, CompiledProgram, ExecutionStrategy
from .dygraph import disable_dygraph, enable_dygraph, load_dygraph, save_dygraph
from .io import load, load_program_state, save, set_program_state
from .layers._network import embedding_v2 as embedding
from .layers._tables import one_hot_v2 as one_hot

__all__ = """
    BuildStrategy CPUPlace CUDAPlace CompiledProgram DataFeeder ExecutionStrategy Executor LoDTensor
    ParamAttr Program Scope Variable backward clip compiler cpu_places create_lod_tensor cuda_places
    data default_main_program default_startup_program disable_dygraph dygraph embedding
    enable_dygraph global_scope gradients in_dygraph_mode initializer install io
    is_compiled_with_cuda layers load load_dygraph load_program_state metrics name_scope one_hot
    optimizer program_guard regularizer save save_dygraph scope_guard set_program_state unique_name
""".split()

backward = _unsupported.create_alias_module(
    f"{__name__}.backward", __name__, ["append_backward", "gradients"]
)
unique_name = _unsupported.create_alias_module(
    f"{__name__}.unique_name", "paddle.utils.unique_name", ["generate", "guard", "switch"]
)
core = _unsupported.create_alias_module(
    f"{__name__}.core",
    __name__,
    [
        "CPUPlace",
        "CUDAPlace",
        "EOFException",
        "LoDTensor",
        "Scope",
        "VarDesc",
        "is_compiled_with_cuda",
    ],
)
executor = _unsupported.create_alias_module(
    f"{__name__}.executor", __name__, ["Executor", "global_scope", "scope_guard"]
)
framework = _unsupported.create_alias_module(
    f"{__name__}.framework",
    __name__,
    [
        "Program",
        "Variable",
        "default_main_program",
        "default_startup_program",
        "in_dygraph_mode",
        "program_guard",
    ],
)
param_attr = _unsupported.create_alias_module(f"{__name__}.param_attr", __name__, ["ParamAttr"])


_unsupported.install_unsupported_hook(__name__)
