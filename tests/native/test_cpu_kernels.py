"""The CPU core against std::sort, at every SIMD target, under sanitizers."""

import time

import pytest
from native_build import (
    ASAN_FLAGS,
    CPU_CORE,
    NATIVE,
    THREAD_SANITIZER_FLAGS,
    assert_cases_agree,
    build_program,
    run_native_program,
)

from paddle_sfocus import _library

pytestmark = pytest.mark.native
TARGETS = _library.get_supported_simd_targets()
FUZZER = [NATIVE / "fuzz.cc", *CPU_CORE]


def test_fuzz_under_address_and_undefined_behavior_sanitizers(tmp_path):
    assert_cases_agree(
        run_native_program(build_program(tmp_path, FUZZER, ASAN_FLAGS), 1, 1500, 2), 1500, TARGETS
    )


def test_concurrent_callers_under_thread_sanitizer(tmp_path):
    assert_cases_agree(
        run_native_program(build_program(tmp_path, FUZZER, THREAD_SANITIZER_FLAGS), 2, 300, 3),
        300,
        TARGETS,
    )


@pytest.mark.heavy
def test_ten_minutes_of_fuzzing(tmp_path):
    program, seed, end = build_program(tmp_path, FUZZER, ASAN_FLAGS), 100, time.monotonic() + 600
    while time.monotonic() < end:
        assert_cases_agree(run_native_program(program, seed := seed + 1, 1000), 1000, TARGETS)
    print(f"{(seed - 100) * 1000} cases")


@pytest.mark.heavy
def test_aarch64(tmp_path):
    """Needs Debian's g++-aarch64-linux-gnu and qemu-user."""
    program = build_program(tmp_path, FUZZER, ["-O3", "-static"], "aarch64-linux-gnu-g++")
    assert_cases_agree(run_native_program("qemu-aarch64", program, 3, 1500, 2), 1500, ["portable"])
