"""Compiles the programs in tests/native against the core, without Paddle."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

from paths import ROOT, TESTS

NATIVE = TESTS / "native"
SOURCES = ROOT / "csrc"
CPU_CORE = sorted((SOURCES / "sfocus" / "cpu").rglob("*.cc"))
ASAN_FLAGS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
THREAD_SANITIZER_FLAGS = ["-fsanitize=thread"]


def build_program(directory, sources, flags, compiler="g++"):
    """Include directories in `flags` come before the real sources."""
    command = [compiler, "-std=c++17", "-O1", "-g1", "-pthread", *flags, f"-I{SOURCES}"]
    objects = [directory / f"{source.name}.o" for source in sources]

    def compile_source(source, target):
        subprocess.run([*command, "-c", "-x", "c++", source, "-o", target], check=True, timeout=900)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(compile_source, sources, objects))
    subprocess.run([*command, *objects, "-o", directory / "program"], check=True, timeout=900)
    return directory / "program"


def build_with_nvcc(directory, source, *flags):
    command = [
        "nvcc",
        "-std=c++17",
        "-O3",
        "-Werror=all-warnings",
        "-Xcompiler=-Wall,-Wextra,-Werror",
    ]
    subprocess.run(
        [*command, *flags, f"-I{SOURCES}", "-x=cu", source, "-o", directory / source.stem],
        check=True,
        timeout=900,
    )
    return directory / source.stem


def run_native_program(*command, timeout=900):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=timeout)


def assert_cases_agree(result, case_count, targets=("cuda",)):
    expected = "".join(f"{name}: {case_count} of {case_count} cases agree\n" for name in targets)
    assert (result.returncode, result.stdout) == (0, expected), result
