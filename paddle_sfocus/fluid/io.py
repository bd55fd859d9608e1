"""fluid.io: inference models and checkpoints, in 1.8's file formats."""

# ruff: noqa: F401 (__all__ is computed)
from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from paddle import batch
from paddle.reader import (
    buffered,
    cache,
    chain,
    compose,
    firstn,
    map_readers,
    shuffle,
    xmap_readers,
)

from .._compat import old_ir
from .._compat.old_ir import Program, Variable, is_persistable
from .._models import files
from .._models.export import serialize_for_paddle_1
from . import _graph, _unsupported
from ._checkpoints import (
    is_parameter,
    load,
    load_params,
    load_persistables,
    load_program_state,
    load_vars,
    save,
    save_params,
    save_persistables,
    save_vars,
    set_program_state,
    write_files,
)
from ._programs import Executor, default_main_program
from .compiler import unwrap_program
from .reader import DataLoader, PyReader

__all__ = """
    DataLoader PyReader batch buffered cache chain compose firstn is_parameter is_persistable load
    load_inference_model load_params load_persistables load_program_state load_vars map_readers save
    save_inference_model save_params save_persistables save_vars set_program_state shuffle
    xmap_readers
""".split()


def save_inference_model(
    dirname: str,
    feeded_var_names: str | Sequence[str],
    target_vars: Variable | Sequence[Variable],
    executor: Executor,
    main_program: Program | None = None,
    model_filename: str | None = None,
    params_filename: str | None = None,
    export_for_deployment: bool = True,
    program_only: bool = False,
) -> list[str]:
    _unsupported.require_default_arguments(
        "save_inference_model", export_for_deployment=(export_for_deployment, True)
    )
    program = unwrap_program(main_program or default_main_program()).clone()
    input_names = [feeded_var_names] if isinstance(feeded_var_names, str) else feeded_var_names
    targets = [target_vars] if isinstance(target_vars, Variable) else target_vars
    with old_ir.program_guard(program):
        # As in 1.8, each output is a copy, so that no fusion pass can remove it.
        output_names = [
            _graph.apply_op(
                "assign",
                {"X": program.global_block().var(target.name)},
                f"save_infer_model/scale_{index}",
            ).name
            for index, target in enumerate(targets)
        ]
    pruned = old_ir.prune_for_inference(program, input_names, output_names)
    variables = [] if program_only else files.list_persistables(pruned)
    content = serialize_for_paddle_1(pruned)
    write_files(dirname, variables, params_filename, {model_filename or "__model__": content})
    return output_names


def load_inference_model(
    dirname: str,
    executor: Executor,
    model_filename: str | None = None,
    params_filename: str | None = None,
    pserver_endpoints: None = None,
) -> list[Program | list[str] | list[Variable]]:
    """Returns the program, its input names and its outputs. `dirname` may also be a 2.x prefix."""
    _unsupported.require_default_arguments(
        "load_inference_model", pserver_endpoints=(pserver_endpoints, None)
    )
    _graph.require_static_inputs("load_inference_model")
    model = files.ModelFiles.find(Path(dirname), model_filename, params_filename)
    program = files.read_program(model.program)
    load_persistables(
        executor, str(model.find_parameters(files.list_persistables(program))), program
    )
    block = program.global_block()
    for variable in block.vars.values():
        _graph.adopt_variable(variable)
    return [
        program,
        old_ir.get_feed_names(program),
        list(map(block.var, old_ir.get_fetch_names(program))),
    ]


_unsupported.install_unsupported_hook(__name__)
