"""Converts a model saved by Paddle 1.x or 2.x to Paddle 3's format."""

from __future__ import annotations

import gc
import json
import multiprocessing
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar, cast

import paddle

from .._atomic_write import replace_files
from .._compat import old_ir, pir
from .._compat.old_ir import Program
from .._compat.version import IS_PADDLE_3
from . import parameters
from .files import ModelFiles, list_persistables, read_program
from .pir_rules import lower_for_pir
from .verification import compare_models, summarize_error

Result = TypeVar("Result")


def convert_model(files: ModelFiles, prefix: str, overwrite: bool) -> tuple[list[Path], str]:
    """Returns the files written, and a sentence on how the result was checked."""
    if not IS_PADDLE_3:
        raise ValueError(f"convert requires Paddle 3, got {paddle.__version__}")
    if os.path.basename(prefix) in ("", ".", ".."):
        example = os.path.join(prefix, "model")
        raise ValueError(f"NEW_PREFIX must end in a file name, such as {example}, got {prefix!r}")
    program = read_program(files.program)
    variables = list_persistables(program)
    parameters_path = files.find_parameters(variables)
    targets = [Path(f"{prefix}.json"), Path(f"{prefix}.pdiparams")]
    validate_targets(targets, [files.program, parameters_path], overwrite)
    values = parameters.read_parameters(parameters_path, variables)

    with replace_files(targets) as staged:
        # Targets that are symbolic links may be staged under other names or directories.
        staged_prefix = staged[0].with_name(".model")
        outputs, comparison = run_in_child_process(
            lambda: write_and_verify(program, values, staged_prefix)
        )
        for output, path in zip(outputs, staged, strict=False):
            shutil.move(output, path)
    return targets[: len(outputs)], comparison


def run_in_child_process(function: Callable[[], Result]) -> Result:
    """Paddle crashes on some programs, and logs freely to stderr."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run_child() -> None:
        # Collecting one of the parent's executors would join threads that the child lacks.
        gc.freeze()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            sender.send(function())
        except (OSError, ValueError) as error:
            sender.send(error)

    process = context.Process(target=run_child)
    process.start()
    sender.close()
    try:
        result = receiver.recv()
    except EOFError:
        result = ValueError("Paddle crashed while it translated or ran the model")
    finally:
        process.kill()
        process.join()
    if isinstance(result, Exception):
        raise result
    return cast(Result, result)


def write_and_verify(
    program: Program, values: parameters.Values, prefix: Path
) -> tuple[list[Path], str]:
    with paddle.static.scope_guard(old_ir.Scope()):
        parameters.set_scope_values(values, paddle.CPUPlace())
        return save_under_pir(program, prefix), compare_models(program, prefix)


def validate_targets(targets: Sequence[Path], sources: Sequence[Path], overwrite: bool) -> None:
    for target in filter(Path.exists, targets):
        if any(source.exists() and target.samefile(source) for source in sources):
            raise ValueError(f"{target} is part of the old model; choose another NEW_PREFIX")
        if target.is_dir():
            raise IsADirectoryError(f"{target} is a directory; choose another NEW_PREFIX")
        if not overwrite:
            raise FileExistsError(f"{target} exists; pass --overwrite to replace it")


def save_under_pir(program: Program, prefix: Path) -> list[Path]:
    """Returns the program file, followed by the parameter file if there are parameters."""
    try:
        lowered = lower_for_pir(program)
        with pir.guard():
            pir.save_inference_model(prefix, *pir.translate_to_pir(lowered))
    except OSError:
        raise
    except Exception as error:
        raise ValueError(f"the model has no Paddle 3 form: {summarize_error(error)}") from None

    # Paddle ignores write errors. Writing the parameters again reports them.
    program_path, parameters_path = Path(f"{prefix}.json"), Path(f"{prefix}.pdiparams")
    parameters_path.unlink(missing_ok=True)
    try:
        json.loads(program_path.read_bytes())
    except ValueError:
        free_bytes = shutil.disk_usage(prefix.parent).free
        raise OSError(
            f"could not write the whole program; the disk has {free_bytes} bytes free"
        ) from None
    names = pir.list_saved_parameter_names(program_path)
    if not names:
        # Paddle cannot open a model with an empty parameter file.
        return [program_path]
    parameters.write_parameters(parameters_path, list(map(parameters.get_scope_value, names)))
    return [program_path, parameters_path]
