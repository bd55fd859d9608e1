"""Locates and loads the files of a model saved by Paddle 1.x or 2.x."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.message import DecodeError

from .._compat import old_ir
from .._compat.old_ir import Program, Variable
from .upgrade import upgrade_program

COMBINED_FILE_NAMES = ("__params__", "params")


@dataclass(frozen=True)
class ModelFiles:
    program: Path
    # One combined file, or a directory with a file for each parameter.
    parameters: Path

    @classmethod
    def find(
        cls, path: Path, model_filename: str | None = None, params_filename: str | None = None
    ) -> ModelFiles:
        """`path` is a directory, a .pdmodel file, or a prefix if no such directory has a model."""
        if model_filename or (path / "__model__").is_file():
            program, parameters = path / (model_filename or "__model__"), path
        else:
            candidates = [path] if path.is_file() else sorted(path.glob("*.pdmodel"))
            if len(candidates) > 1:
                names = ", ".join(candidate.name for candidate in candidates)
                raise ValueError(f"{path} holds several models ({names}); name one of them")
            program = candidates[0] if candidates else Path(f"{path}.pdmodel")
            if path.is_dir() and not program.is_file():
                program = path / "__model__"
            is_2x = program.suffix == ".pdmodel"
            parameters = program.with_suffix(".pdiparams") if is_2x else program.parent
        if not program.is_file():
            raise FileNotFoundError(f"no saved model at {path}: {program} is missing")
        if params_filename:
            parameters = (path if path.is_dir() else program.parent) / params_filename
            if not parameters.is_file() and list_persistables(read_program(program)):
                raise FileNotFoundError(f"the parameter file {parameters} is missing")
        return cls(program, parameters)

    def find_parameters(self, variables: Sequence[Variable]) -> Path:
        """Returns a combined file with a customary name if there are no separate files."""
        directory = self.parameters
        if not directory.is_dir() or any((directory / item.name).exists() for item in variables):
            return directory
        for name in (f"{self.program.stem}.pdiparams", *COMBINED_FILE_NAMES):
            if (directory / name).is_file():
                return directory / name
        if variables:
            raise FileNotFoundError(
                f"{directory} has no file for the parameter {variables[0].name}; if one file "
                "holds all parameters, name it with --params-filename or params_filename"
            )
        return directory


def list_operator_types(content: bytes) -> set[str]:
    """Returns no types if `content` is not a serialized program."""
    try:
        proto = old_ir.ProgramProto.FromString(content)
    except DecodeError:
        return set()
    return {op.type for block in proto.blocks for op in block.ops}


def parse_program(content: bytes, source_name: object) -> Program:
    """Returns the program, upgraded to compute what it did under the Paddle that saved it."""
    if "fetch" not in list_operator_types(content):
        raise ValueError(
            f"{source_name} is truncated, or is not a Paddle 1.x or 2.x inference model"
        )
    try:
        return upgrade_program(content)
    except NotImplementedError as error:
        raise ValueError(f"cannot load {source_name}: {error}") from None


def read_program(path: Path) -> Program:
    return parse_program(path.read_bytes(), path)


def list_persistables(program: Program) -> list[Variable]:
    """Returns them in the order of a combined file."""
    variables = {item.name: item for item in program.list_vars() if old_ir.is_persistable(item)}
    return [variables[name] for name in sorted(variables)]
