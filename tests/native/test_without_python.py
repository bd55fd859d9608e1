"""The operators compile and load without CPython, by the command in docs/install.md."""

import os
import re
import subprocess

import modes
import pytest
from native_build import NATIVE, run_native_program
from paths import ROOT

from paddle_sfocus import _library
from paddle_sfocus._jit.build import PADDLE_DIRECTORY


@pytest.mark.native
@pytest.mark.skipif(not modes.PADDLE_3, reason="Paddle 2.6's wheel has its core in libpaddle.so")
def test_c_program_loads_the_python_free_library(tmp_path):
    page = (ROOT / "docs" / "install.md").read_text()
    (script,) = re.findall(r"```sh\n(g\+\+ .*?)```", page, re.DOTALL)
    (tmp_path / "csrc").symlink_to(ROOT / "csrc")
    # Optimization does not affect the symbols, and takes most of the time.
    script = script.replace("-O3", "-O0") + f"gcc '{NATIVE}/load_without_python.c' -o load -ldl"
    environment = {**os.environ, "PADDLE": str(PADDLE_DIRECTORY)}
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, check=True, timeout=900)

    libraries = PADDLE_DIRECTORY / "libs"
    command = [tmp_path / "load", libraries / "libphi.so", tmp_path / "libsfocus.so"]
    result = run_native_program("env", f"LD_LIBRARY_PATH={libraries}", *command)
    assert result.stdout.strip() == _library.get_supported_simd_targets()[0], result.stderr
