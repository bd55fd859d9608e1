"""The command line's syntax. It needs neither Paddle nor the operator library."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from .._version import __version__


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="paddle-sfocus")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    command = commands.add_parser("align", help="align the words of two sentences by spelling")
    command.add_argument("first", help="a sentence, in quotes")
    command.add_argument("second", help="another")
    command.add_argument("--picture", type=Path, metavar="FILE", help="also save a .png or .svg")

    command = commands.add_parser("run", help="run a script that imports paddle.fluid, unchanged")
    command.add_argument(
        "-m", dest="is_module", action="store_true", help="SCRIPT is a module name"
    )
    command.add_argument("script", metavar="SCRIPT")
    command.add_argument("arguments", nargs=argparse.REMAINDER, metavar="ARGS")

    command = commands.add_parser("convert", help="convert a saved model to Paddle 3's format")
    command.add_argument("old", type=Path, metavar="OLD", help="a 1.x directory or a 2.x prefix")
    command.add_argument("new_prefix", metavar="NEW_PREFIX", help="such as new/model")
    command.add_argument("--model-filename", help="in a 1.x directory, if it is not __model__")
    command.add_argument("--params-filename", help="a 1.x directory's combined parameter file")
    command.add_argument("--overwrite", action="store_true", help="replace NEW_PREFIX's files")

    commands.add_parser("info", help="show versions and settings")
    return parser


def exit_unless_command_runs() -> None:
    """If this process is the command line, handles --help, --version and usage errors.

    Python imports the package before its entry point, and that import may compile the operators.
    """
    program = sys.argv[0] if sys.argv else ""
    # While Python locates the module of -m, argv[0] is "-m".
    is_module = program == "-m" and sys.orig_argv[-len(sys.argv)] == "paddle_sfocus"
    if is_module or Path(program).name == "paddle-sfocus":
        make_parser().parse_args()
