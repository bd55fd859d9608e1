"""The command line: python -m paddle_sfocus COMMAND."""

from __future__ import annotations

import argparse
import sys

from . import _align


def align(arguments: argparse.Namespace) -> None:
    rows, columns = map(_align.split_words, (arguments.first, arguments.second))
    scores = _align.spelling_scores(rows, columns)
    print(_align.alignment_table(rows, columns, scores))


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m paddle_sfocus")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("align", help="align the words of two sentences by spelling")
    command.add_argument("first", help="a sentence, in quotes")
    command.add_argument("second", help="another")
    command.set_defaults(action=align)
    return parser


def main() -> None:
    arguments = make_parser().parse_args()
    try:
        arguments.action(arguments)
    except (OSError, ValueError) as error:
        sys.exit(f"paddle_sfocus: {error}")


if __name__ == "__main__":
    main()
