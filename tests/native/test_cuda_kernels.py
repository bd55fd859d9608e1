"""The CUDA kernels: compiled by nvcc, and run on the host."""

import shutil

import native_build
import numpy as np
import patterns
import pytest
from native_build import (
    ASAN_FLAGS,
    NATIVE,
    SOURCES,
    THREAD_SANITIZER_FLAGS,
    assert_cases_agree,
    build_program,
    run_native_program,
)
from processes import run_python

from paddle_sfocus._jit import build as jit_build
from paddle_sfocus._jit import loader

FUZZER = [NATIVE / "fuzz_cuda.cc"]
# The emulator's fences are meant to be invisible to ThreadSanitizer.
TSAN_FLAGS = [*THREAD_SANITIZER_FLAGS, "-Wno-tsan"]
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")


@needs_nvcc
@pytest.mark.native
@pytest.mark.parametrize("program", ["fuzz_cuda.cc", "time_cuda.cc", "repeat_cuda.cc"])
def test_kernels_compile_without_warnings(program, tmp_path):
    assert native_build.build_with_nvcc(tmp_path, NATIVE / program).exists()


@needs_nvcc
@pytest.mark.native
def test_operator_with_cuda_loads_and_serves_cpu_tensors(tmp_path, monkeypatch):
    monkeypatch.setenv("SFOCUS_CACHE_DIR", str(tmp_path))
    library = loader.get_cache_directory() / jit_build.get_library_name(with_cuda=True)
    library.parent.mkdir()
    jit_build.compile_library(library, shutil.which("nvcc"))
    code = """if True:
        import paddle, paddle_sfocus as sf
        scores = paddle.to_tensor([[1.0, 2.0]], place="cpu")
        print(sf._library.HAS_CUDA, sf.greedy_match(scores).tolist())
    """
    assert run_python("-c", code, SFOCUS_CACHE_DIR=tmp_path).stdout == "True [1]\n"


@pytest.mark.native
@pytest.mark.parametrize(
    ("flags", "cases"),
    [(ASAN_FLAGS, 60), (TSAN_FLAGS, 30), (["-DMAX_THREADS_PER_BLOCK=256"], 3)],
    ids=["address", "thread", "eight warps"],
)
def test_kernels_in_the_emulator(flags, cases, tmp_path):
    program = build_program(tmp_path, FUZZER, flags)
    assert_cases_agree(run_native_program(program, 1, cases), cases)
    result = run_native_program("env", "INVALID_LENGTH=1", program, 1, 60)
    assert result.returncode == 3 and ", -7] for sample " in result.stdout


@pytest.mark.native
def test_a_missing_barrier_is_caught(tmp_path):
    broken = tmp_path / "sfocus" / "cuda" / "hoare_partition.cuh"
    broken.parent.mkdir(parents=True)
    source = (SOURCES / broken.relative_to(tmp_path)).read_text()
    broken.write_text(source.replace("group.synchronize();", "", 1))
    program = build_program(tmp_path, FUZZER, [*TSAN_FLAGS, f"-I{tmp_path}"])
    assert (
        "ThreadSanitizer: data race"
        in run_native_program("env", "TSAN_OPTIONS=halt_on_error=1", program, 1, 30).stderr
    )


@pytest.mark.native
@pytest.mark.parametrize("flags", [ASAN_FLAGS, TSAN_FLAGS], ids=["address", "thread"])
def test_parity_patterns_in_the_emulator(flags, tmp_path, rng):
    """It fails unless the kernels' mask is the sort's, as test_parity shows the CPU's is."""
    program = build_program(tmp_path, [NATIVE / "time_cuda.cc"], flags)
    x = np.concatenate(
        [patterns.generate_cube(name, rng, 1, 1, 19, 22) for name in patterns.PATTERNS]
    )
    x.tofile(tmp_path / "input")
    result = run_native_program(program, tmp_path / "input", x.itemsize, 1, *x.shape, 0)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.native
def test_timer_reports_an_unreadable_input(tmp_path):
    program = build_program(tmp_path, [NATIVE / "time_cuda.cc"], [])
    result = run_native_program(program, tmp_path / "missing", 4, 1, 1, 1, 2, 2, 0)
    assert result.returncode == 1 and "Cannot read 4 elements" in result.stderr
