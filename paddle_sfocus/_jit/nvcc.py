"""Finds nvcc, and builds its command for the CUDA kernels, which include no Paddle header."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import paddle


def list_nvcc_candidates() -> list[str]:
    """Returns them in order of preference."""
    homes = filter(None, map(os.getenv, ("CUDA_HOME", "CUDA_PATH")))
    directories = [*(f"{home}/bin" for home in homes), *os.get_exec_path(), "/usr/local/cuda/bin"]
    # NVIDIA's wheels, which the extra `cuda` installs.
    directories += [str(path) for entry in sys.path for path in Path(entry).glob("nvidia/cu*/bin")]
    return list(
        dict.fromkeys(filter(None, (shutil.which("nvcc", path=path) for path in directories)))
    )


def query_gpus() -> tuple[int | None, list[int]]:
    """Returns the newest CUDA major version that the driver supports, and each GPU's architecture.

    It uses a subprocess, because a process that has initialized CUDA cannot fork.
    """
    try:
        summary = subprocess.check_output(["nvidia-smi"], text=True)
        listing = subprocess.check_output(
            ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv"], text=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None, []
    version = re.search(r"CUDA[\w ]* Version: *(\d+)", summary)
    architectures = [int(major + minor) for major, minor in re.findall(r"(\d+)\.(\d)", listing)]
    return int(version[1]) if version else None, architectures


def find_nvcc() -> str | None:
    """Returns the first nvcc that suits the driver and every GPU, or any if there is no GPU.

    Returns None unless Paddle is a CUDA build.
    """
    if not paddle.is_compiled_with_cuda() or paddle.is_compiled_with_rocm():
        return None
    candidates = list_nvcc_candidates()
    driver_version, architectures = query_gpus() if candidates else (None, [])
    for nvcc in candidates:
        release = re.findall(
            r"release (\d+)", subprocess.check_output([nvcc, "--version"], text=True)
        )
        suits_driver = driver_version is None or int(release[0]) <= driver_version
        # The PTX serves later architectures, but nothing serves earlier ones.
        oldest = select_cuda_architectures(nvcc)[0]
        if suits_driver and all(oldest <= architecture for architecture in architectures):
            return nvcc
    return None


def select_cuda_architectures(nvcc: str) -> list[int]:
    """Returns the architectures that both Paddle and `nvcc` support, oldest first."""
    listing = subprocess.check_output([nvcc, "--list-gpu-arch"], text=True)
    available = sorted(map(int, re.findall(r"compute_(\d+)$", listing, re.MULTILINE)))
    # Paddle 2.6 has no cuda_archs(), and supports nothing after Hopper.
    targets = getattr(paddle.version, "cuda_archs", list)() or [60, 61, 70, 75, 80, 86, 90]
    return [architecture for architecture in available if architecture in targets] or available[:1]


def make_compile_command(nvcc: str, source_directory: Path) -> list[str]:
    architectures = select_cuda_architectures(nvcc)
    command = [nvcc, "-std=c++17", "-O3", "-t0", "-Xcompiler=-fPIC", f"-I{source_directory}"]
    command += [f"-gencode=arch=compute_{number},code=sm_{number}" for number in architectures]
    command += [f"-gencode=arch=compute_{architectures[-1]},code=compute_{architectures[-1]}"]
    return [*command, "-c", str(source_directory / "sfocus/cuda/kernels.cu"), "-o", "cuda.o"]


def get_link_flags(compile_command: Sequence[str]) -> list[str]:
    """Links nvcc's own runtime statically, so that it need not be Paddle's version."""
    settings = subprocess.check_output(
        [*compile_command, "--dryrun"], stderr=subprocess.STDOUT, text=True
    )
    search_flags = shlex.split(" ".join(re.findall(r"LIBRARIES=(.*)", settings)))
    # NVIDIA's wheels keep the runtime in lib, which their nvcc does not list.
    search_flags.append(f"-L{Path(compile_command[0]).resolve().parents[1] / 'lib'}")
    return [*search_flags, "-lcudart_static", "-ldl", "-lrt"]
