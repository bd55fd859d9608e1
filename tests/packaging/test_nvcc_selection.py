"""The choice among CUDA toolkits, with scripts in place of nvcc and nvidia-smi."""

import paddle
import pytest

from paddle_sfocus._jit import nvcc


def write_script(path, output):
    path.parent.mkdir(parents=True)
    path.write_text(f"#!/bin/sh\nprintf '{output}'\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("driver", "capability", "expected_release"),
    [("13.0", "9.0", 13), ("12.4", "9.0", 12), ("13.0", "7.0", 12), ("11.8", "7.0", None)],
)
def test_toolkit_suits_the_driver_and_the_card(
    driver, capability, expected_release, tmp_path, monkeypatch
):
    toolkits = {
        13: write_script(tmp_path / "13/nvcc", r"release 13.0\ncompute_75\ncompute_90\n"),
        12: write_script(tmp_path / "12/nvcc", r"release 12.6\ncompute_60\ncompute_90\n"),
    }
    smi = tmp_path / "bin/nvidia-smi"
    write_script(smi, "")
    smi.write_text(f"#!/bin/sh\n[ $# = 0 ] && echo 'CUDA Version: {driver}' || echo {capability}\n")
    monkeypatch.setenv("PATH", str(smi.parent))
    monkeypatch.setattr(nvcc, "list_nvcc_candidates", lambda: list(toolkits.values()))
    monkeypatch.setattr(paddle, "is_compiled_with_cuda", lambda: True)
    assert nvcc.find_nvcc() == toolkits.get(expected_release)


def test_nvcc_from_pypi_is_found(tmp_path, monkeypatch):
    path = write_script(tmp_path / "nvidia/cu13/bin/nvcc", "")
    monkeypatch.syspath_prepend(tmp_path)
    assert path in nvcc.list_nvcc_candidates()
