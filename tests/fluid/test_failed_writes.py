"""A write that fails or is interrupted is reported, and leaves the earlier files unchanged."""

from pathlib import Path

import modes
import pytest
from paths import FIXTURES
from processes import run_python

from paddle_sfocus._atomic_write import replace_files

MODEL = FIXTURES / "dense_1.8.5" / "separate"
# A limit on the file size makes writes fail as a full disk does, but with EFBIG.
PRELUDE = """
import resource, sys, runpy, paddle_sfocus.fluid as fluid
import matplotlib.pyplot
def run_cli(*arguments):
    sys.argv[1:] = arguments
    runpy.run_module("paddle_sfocus", run_name="__main__")
def build():
    global executor, out
    out = fluid.layers.fc(fluid.layers.fc(fluid.data("x", [None, 2]), 2), 4000)
    executor = fluid.Executor(fluid.CPUPlace())
    executor.run(fluid.default_startup_program())
    return executor
if limit := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
"""
WRITERS = {
    "convert": f"run_cli('convert', '{MODEL}', 'model', '--overwrite')",
    "picture": "run_cli('align', 'a b', 'b c', '--picture', 'picture.png')",
    "save_persistables": "fluid.io.save_persistables(build(), '.')",
    "combined_checkpoint": "fluid.io.save_persistables(build(), '.', filename='state')",
    "save_inference_model": "build(); fluid.io.save_inference_model('.', ['x'], [out], executor)",
}


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize("writer", WRITERS)
def test_failed_write_changes_nothing(writer, tmp_path):
    if writer == "convert" and not modes.PADDLE_3:
        pytest.skip("convert requires Paddle 3")
    run_python("-c", PRELUDE + WRITERS[writer], 0, cwd=tmp_path)
    before = read_tree(tmp_path)
    stderr = run_python("-c", PRELUDE + WRITERS[writer], 2000, cwd=tmp_path, status=1).stderr
    assert "File too large" in stderr or "could not write the whole program" in stderr
    assert before and read_tree(tmp_path) == before


@pytest.mark.parametrize("completed_renames", range(5))
def test_interrupt_between_renames_restores_every_file(completed_renames, tmp_path, monkeypatch):
    targets = [tmp_path / name for name in ("replaced", "created", "deleted", "last")]
    for target in (targets[0], *targets[2:]):
        target.write_text("old")
    before, replace, calls = read_tree(tmp_path), Path.replace, []

    def replace_or_interrupt(source, destination):
        calls.append(source)
        if len(calls) == completed_renames + 1:
            raise KeyboardInterrupt
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_or_interrupt)
    with pytest.raises(KeyboardInterrupt), replace_files(targets) as staged:
        for path in (*staged[:2], staged[3]):
            path.write_text("new")
    assert read_tree(tmp_path) == before
