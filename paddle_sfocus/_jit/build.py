"""Compiles the operator library for the installed Paddle.

The compiler is run directly, not through setuptools, so that CFLAGS, CXXFLAGS, LDFLAGS and Python's
own build flags cannot change a result or the process's floating-point mode.
"""

from __future__ import annotations

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import paddle

from . import nvcc as nvcc_module

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
# Inside an installed package; beside it in a checkout.
SOURCE_DIRECTORY = PACKAGE_DIRECTORY / "csrc"
if not SOURCE_DIRECTORY.is_dir():
    SOURCE_DIRECTORY = PACKAGE_DIRECTORY.parent / "csrc"
PADDLE_DIRECTORY = Path(paddle.__file__).parent

# Also passed when linking, where they cancel any fast-math option in CXX. Such an option
# would add a constructor that flushes subnormals for the whole process.
OPTIMIZATION_FLAGS = [
    "-O3",
    "-fno-fast-math",
    "-fno-unsafe-math-optimizations",
    "-ffp-contract=off",
    # GCC 12 crashes in this pass on the AVX-512 target, whose vectors are explicit anyway.
    "-fno-tree-slp-vectorize",
]


class BuildError(ImportError):
    """The operator library could not be compiled or loaded."""


def compute_paddle_hash() -> str:
    """Identifies the Paddle build and the processor architecture."""
    version = paddle.version
    identity = (version.full_version, version.commit, version.cuda(), platform.machine())
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:10]


def compute_source_hash() -> str:
    """Identifies the C++ sources and the code that compiles them."""
    sources = SOURCE_DIRECTORY.rglob("*")
    paths = sorted(path for path in sources if path.suffix in (".h", ".cc", ".cuh", ".cu", ".map"))
    digest = hashlib.sha256()
    for path in (Path(__file__), Path(nvcc_module.__file__), *paths):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def get_library_name(with_cuda: bool, source_hash: str | None = None) -> str:
    source_hash = source_hash or compute_source_hash()
    return f"sfocus-{compute_paddle_hash()}-{source_hash}-{'cuda' if with_cuda else 'cpu'}.so"


def find_compiler() -> list[str]:
    compiler = shlex.split(os.environ.get("CXX", "")) or ["g++"]
    if not shutil.which(compiler[0]):
        raise BuildError(
            f"paddle_sfocus compiles its operators once, but found no C++ compiler {compiler[0]}. "
            "Install g++: `apt install g++` on Debian or Ubuntu, `dnf install gcc-c++` on Fedora."
        )
    return compiler


def make_compile_commands(compiler: Sequence[str], with_cuda: bool) -> list[list[str]]:
    """Returns one command for each translation unit, the slowest first."""
    command = [*compiler, "-c", "-std=c++17", *OPTIMIZATION_FLAGS, "-fPIC", "-pthread", "-DNDEBUG"]
    command += ["-fno-semantic-interposition", f"-I{SOURCE_DIRECTORY}"]
    paddle_flags = [
        f"-isystem{PADDLE_DIRECTORY / 'include'}",
        f"-isystem{PADDLE_DIRECTORY / 'include' / 'third_party'}",
        "-DPADDLE_NO_PYTHON",
        "-DPADDLE_WITH_CUSTOM_KERNEL",
        "-D_GLIBCXX_USE_CXX11_ABI=1",
        f"-DSFOCUS_PADDLE_MAJOR_VERSION={paddle.version.major}",
        *["-DSFOCUS_WITH_CUDA"] * with_cuda,
    ]
    # Paddle's headers take seconds to parse, so their users form a single translation unit.
    binding = [*sorted(SOURCE_DIRECTORY.glob("ops/*.cc")), *SOURCE_DIRECTORY.glob("python/*.cc")]
    includes = [f"-include{path}" for path in binding]
    core = [*sorted(SOURCE_DIRECTORY.glob("sfocus/**/*.cc")), *SOURCE_DIRECTORY.glob("ops/*/*.cc")]
    return [
        [*command, *paddle_flags, *includes, "-xc++", os.devnull, "-o", "binding.o"],
        *([*command, str(path), "-o", f"{path.stem}.o"] for path in core),
    ]


def run_build_command(command: Sequence[str], build_directory: str) -> None:
    result = subprocess.run(
        command,
        cwd=build_directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        raise BuildError(
            f"paddle_sfocus could not compile its operators: {command[0]} exited with status "
            f"{result.returncode}\n{result.stdout}"
        )


def compile_library(library: Path, nvcc: str | None) -> None:
    """Creates `library` atomically. The caller must be its only writer."""
    compiler = find_compiler()
    print(
        f"paddle_sfocus: compiling the operators for Paddle {paddle.__version__}, "
        f"once (about {'a minute' if nvcc else '30 seconds'})...",
        file=sys.stderr,
        flush=True,
    )
    commands = make_compile_commands(compiler, bool(nvcc))
    link_flags = [
        f"-Wl,--version-script={SOURCE_DIRECTORY / 'exports.map'}",
        # No run-time path: Paddle is loaded first, and a stored path could only find another.
        f"-L{PADDLE_DIRECTORY / 'base'}",
        "-l:libpaddle.so",
    ]
    if nvcc:
        commands.insert(0, nvcc_module.make_compile_command(nvcc, SOURCE_DIRECTORY))
        link_flags += nvcc_module.get_link_flags(commands[0])

    prefix = f"{library.stem}.build-"
    for stale_directory in library.parent.glob(f"{prefix}*"):
        shutil.rmtree(stale_directory, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=library.parent) as build_directory:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda command: run_build_command(command, build_directory), commands))
        objects = [command[-1] for command in commands]
        link = [*compiler, "-shared", "-pthread", *OPTIMIZATION_FLAGS, *objects, *link_flags]
        run_build_command([*link, "-o", "sfocus.so"], build_directory)
        output = Path(build_directory, "sfocus.so")
        content = output.read_bytes()
        output.write_bytes(content + hashlib.sha256(content).digest())
        output.replace(library)


def has_valid_checksum(library: Path) -> bool:
    """Checks the trailer that compile_library appends. Loading a truncated file raises SIGBUS."""
    try:
        content = library.read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-32]).digest() == content[-32:]
