"""Saves and loads variables, in 1.8's binary files and in its pickled state files."""

from __future__ import annotations

import pickle
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from .._atomic_write import replace_files
from .._compat import old_ir
from .._compat.old_ir import Program, Variable, is_persistable
from .._models import parameters
from ._programs import Executor, default_main_program
from .compiler import unwrap_program

Predicate = Callable[[Variable], bool]
NAME_TABLE_KEY = "StructuredToParameterName@@"


def is_parameter(var: Variable) -> bool:
    return isinstance(var, old_ir.Parameter)


def select_variables(
    program: Program | None, variables: Sequence[Variable] | None, predicate: Predicate | None
) -> list[Variable]:
    """Returns them in the order of a combined file."""
    if variables is None:
        variables = list(
            filter(predicate, unwrap_program(program or default_main_program()).list_vars())
        )
    return sorted({item.name: item for item in variables}.values(), key=lambda item: item.name)


def write_files(
    dirname: str,
    variables: Sequence[Variable],
    filename: str | None,
    other_files: Mapping[str, bytes],
) -> None:
    """Writes all files, or changes none. With `filename`, the variables share one file."""
    groups = (
        {filename: variables}
        if filename and variables
        else {item.name: [item] for item in variables}
    )
    if clashes := groups.keys() & other_files.keys():
        raise ValueError(f"the model and a parameter cannot share the file name {clashes.pop()}")
    with replace_files([Path(dirname, name) for name in (*groups, *other_files)]) as staged:
        for path, group in zip(staged, groups.values(), strict=False):
            parameters.write_parameters(path, [parameters.get_scope_value(v.name) for v in group])
        for path, content in zip(staged[len(groups) :], other_files.values(), strict=True):
            path.write_bytes(content)


def save_vars(
    executor: Executor,
    dirname: str,
    main_program: Program | None = None,
    vars: Sequence[Variable] | None = None,
    predicate: Predicate | None = None,
    filename: str | None = None,
) -> None:
    write_files(dirname, select_variables(main_program, vars, predicate), filename, {})


def load_vars(
    executor: Executor,
    dirname: str,
    main_program: Program | None = None,
    vars: Sequence[Variable] | None = None,
    predicate: Predicate | None = None,
    filename: str | None = None,
) -> None:
    variables = select_variables(main_program, vars, predicate)
    values = parameters.read_parameters(Path(dirname, filename or ""), variables)
    parameters.set_scope_values(values, executor.place)


def bind_predicate(
    name: str, function: Callable[..., None], predicate: Predicate
) -> Callable[..., None]:
    def bound(
        executor: Executor,
        dirname: str,
        main_program: Program | None = None,
        filename: str | None = None,
    ) -> None:
        function(executor, dirname, main_program, None, predicate, filename)

    bound.__name__ = bound.__qualname__ = name
    return bound


save_params = bind_predicate("save_params", save_vars, is_parameter)
load_params = bind_predicate("load_params", load_vars, is_parameter)
save_persistables = bind_predicate("save_persistables", save_vars, is_persistable)
load_persistables = bind_predicate("load_persistables", load_vars, is_persistable)


def get_state_prefix(model_path: str) -> str:
    return re.sub(r"\.pd(params|opt|model)$", "", str(model_path))


def write_state_files(model_path: str, contents: Mapping[str, Any]) -> None:
    """`contents` maps each suffix to bytes, or to an object to pickle."""
    if not str(model_path).rpartition("/")[2]:
        raise ValueError(f"model_path must end in a file name, got {model_path!r}")
    with replace_files([Path(f"{model_path}{suffix}") for suffix in contents]) as staged:
        for path, content in zip(staged, contents.values(), strict=True):
            path.write_bytes(content if isinstance(content, bytes) else pickle.dumps(content, 4))


def read_state_file(path: str) -> dict[str, Any] | None:
    """Returns None if there is no such file."""
    if not Path(path).is_file():
        return None
    try:
        # Latin-1 reads the arrays that Python 2 pickled.
        return dict(pickle.loads(Path(path).read_bytes(), encoding="latin1"))
    except (EOFError, pickle.UnpicklingError) as error:
        raise ValueError(f"{path} is truncated or is not a state file: {error}") from None


def save(program: Program, model_path: str) -> None:
    program = unwrap_program(program)
    states: dict[str, dict[str, Any]] = {".pdparams": {}, ".pdopt": {}}
    for variable in select_variables(program, None, is_persistable):
        suffix = ".pdparams" if is_parameter(variable) else ".pdopt"
        states[suffix][variable.name] = parameters.get_scope_value(variable.name)
    write_state_files(model_path, {**states, ".pdmodel": program.desc.serialize_to_string()})


def load_program_state(
    model_path: str, var_list: Sequence[Variable] | None = None
) -> dict[str, Any]:
    """`model_path` is a prefix from save(), a directory of variables, or a combined file."""
    prefix, path = get_state_prefix(model_path), Path(model_path)
    if (state := read_state_file(f"{prefix}.pdparams")) is not None:
        return state | (read_state_file(f"{prefix}.pdopt") or {})
    if not path.exists():
        raise FileNotFoundError(f"neither {prefix}.pdparams nor {path} exists")
    if var_list is not None:
        return parameters.read_parameters(path, select_variables(None, var_list, None))
    if path.is_file():
        raise ValueError(f"{path} is a combined file, so var_list must name its variables")
    files = (
        file for file in sorted(path.rglob("*")) if file.is_file() and file.name != "__model__"
    )
    return {str(file.relative_to(path)): parameters.read_tensor_file(file) for file in files}


def set_program_state(program: Program, state_dict: Mapping[str, Any]) -> None:
    """Variables that `state_dict` lacks keep their values."""
    values = {}
    for variable in select_variables(program, None, is_persistable):
        if variable.name in state_dict:
            value = values[variable.name] = np.asarray(state_dict[variable.name])
            parameters.validate_value(variable, value.dtype, value.shape, "the state")
    parameters.set_scope_values(values, None)


def load(
    program: Program,
    model_path: str,
    executor: Executor | None = None,
    var_list: Sequence[Variable] | None = None,
) -> None:
    state = load_program_state(model_path, var_list)
    if Path(f"{get_state_prefix(model_path)}.pdparams").is_file():
        # Only a directory or a combined file may hold a subset.
        for variable in select_variables(program, None, is_parameter):
            if variable.name not in state:
                raise ValueError(f"{model_path} has no value for the parameter {variable.name}")
    set_program_state(program, state)


def save_dygraph(state_dict: Mapping[str, Any], model_path: str) -> None:
    """Writes MODEL_PATH.pdparams for a layer's state, and MODEL_PATH.pdopt for an optimizer's."""
    if not state_dict:
        raise ValueError("state_dict is empty")
    is_layer_state = all(isinstance(value, old_ir.EagerParameter) for value in state_dict.values())
    names = {key: value.name for key, value in state_dict.items() if paddle.is_tensor(value)}
    state = {key: value.numpy() if key in names else value for key, value in state_dict.items()}
    suffix = ".pdparams" if is_layer_state else ".pdopt"
    write_state_files(model_path, {suffix: state | {NAME_TABLE_KEY: names}})


def load_dygraph(
    model_path: str, keep_name_table: bool = False
) -> tuple[dict[str, Any], dict[str, Any] | None]:
    prefix = get_state_prefix(model_path)
    if (state := read_state_file(f"{prefix}.pdparams")) is None:
        raise FileNotFoundError(f"the parameter file {prefix}.pdparams is missing")
    if not keep_name_table:
        state.pop(NAME_TABLE_KEY, None)
    return state, read_state_file(f"{prefix}.pdopt")
