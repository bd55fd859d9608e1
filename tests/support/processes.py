"""Runs Python as a user would, in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path


def run_python(
    *arguments, status=0, executable=sys.executable, cwd=None, timeout=300, **environment
):
    result = subprocess.run(
        [executable, *map(str, arguments)],
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def run_cli(*arguments, **options):
    return run_python("-m", "paddle_sfocus", *arguments, **options)


def run_test_program(name, *arguments, **options):
    return run_python(Path(__file__).parent / "programs" / name, *arguments, **options)
