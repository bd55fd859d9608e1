"""The commands of `paddle-sfocus` and `python -m paddle_sfocus`."""

from __future__ import annotations

import argparse
import os
import platform
import runpy
import sys
from pathlib import Path

import paddle

from .. import __version__, _library, fluid
from .._atomic_write import replace_files
from .._models.convert import convert_model
from .._models.files import ModelFiles
from ..plot import plot_alignment
from . import align
from .parser import make_parser


def run_align_command(arguments: argparse.Namespace) -> None:
    rows, columns = map(align.split_words, (arguments.first, arguments.second))
    scores = align.compute_spelling_scores(rows, columns)
    if arguments.picture:
        figure = plot_alignment(scores, rows, columns).figure
        if not arguments.picture.parent.is_dir():
            raise FileNotFoundError(f"No such file or directory: {arguments.picture.parent}")
        with replace_files([arguments.picture]) as (staged,):
            image_format = arguments.picture.suffix[1:] or "png"
            figure.savefig(staged, format=image_format, dpi=130)  # type: ignore[union-attr]
    print(align.format_alignment(rows, columns, scores))


def run_convert_command(arguments: argparse.Namespace) -> None:
    files = ModelFiles.find(arguments.old, arguments.model_filename, arguments.params_filename)
    paths, comparison = convert_model(files, arguments.new_prefix, arguments.overwrite)
    print("Wrote", " and ".join(map(str, paths)))
    print(comparison)


def print_info(_: argparse.Namespace) -> None:
    reason = (
        "no nvcc suits the GPU and its driver"
        if paddle.is_compiled_with_cuda()
        else "this Paddle has none"
    )
    fields = {
        "paddle_sfocus": __version__,
        "Paddle": paddle.__version__,
        "Python": platform.python_version(),
        "library": _library.PATH,
        "vector width": _library.get_simd_target(),
        "threads": _library.get_num_threads(),
        "CUDA": "yes" if _library.HAS_CUDA else f"no: {reason}",
    }
    for name, value in fields.items():
        print(f"{name + ':':15}{value}")


def run_script(target: str, is_module: bool) -> None:
    if not is_module and not Path(target).is_file():
        sys.exit(f"paddle_sfocus: there is no script {target}")
    fluid.install()
    # Not argparse's copy, which loses a "--".
    sys.argv = sys.argv[sys.argv.index(target, 2) :]
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.getcwd() if is_module else str(Path(target).resolve().parent)
    if is_module:
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(target, run_name="__main__")


ACTIONS = {"align": run_align_command, "convert": run_convert_command, "info": print_info}


def main() -> None:
    arguments = make_parser().parse_args()
    if arguments.command == "run":
        # Its errors are its own, and keep their tracebacks.
        return run_script(arguments.script, arguments.is_module)
    try:
        ACTIONS[arguments.command](arguments)
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"paddle_sfocus: {error}")
