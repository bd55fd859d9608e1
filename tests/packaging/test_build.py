"""Compiling at first import: once, safely, and never for another Paddle or other sources."""

import hashlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import paddle
import pytest
from processes import run_python

from paddle_sfocus import _library
from paddle_sfocus._jit import build, loader

SMOKE_TEST_SCRIPT = (
    "import paddle, paddle_sfocus as sf; print(sf.greedy_match(paddle.eye(2)).tolist())"
)
# Root ignores permissions unless it gives that up.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)


@pytest.fixture
def package(tmp_path):
    """A copy of the package as an isolated build installs it, under a path with spaces."""
    copy = tmp_path / "site packages" / "paddle_sfocus"
    shutil.copytree(
        build.PACKAGE_DIRECTORY, copy, ignore=shutil.ignore_patterns("*.so", "__pycache__")
    )
    shutil.copytree(build.SOURCE_DIRECTORY, copy / "csrc", dirs_exist_ok=True)
    return copy


def get_cached_path(cache, monkeypatch):
    monkeypatch.setenv("SFOCUS_CACHE_DIR", str(cache))
    directory = loader.get_cache_directory()
    directory.mkdir(parents=True, exist_ok=True)
    return directory / _library.PATH.name


def test_eight_processes_compile_once_after_a_killed_compile(package, tmp_path):
    cache = tmp_path / "my cache"
    subprocess.run(["chmod", "-R", "a-w", package.parent], check=True)
    command = [*UNPRIVILEGED, sys.executable, "-c", SMOKE_TEST_SCRIPT]
    options = {"cwd": package.parent, "env": {**os.environ, "SFOCUS_CACHE_DIR": str(cache)}}

    with subprocess.Popen(command, start_new_session=True, **options) as killed_process:
        deadline = time.monotonic() + 300
        while (
            not any(cache.rglob("*.o"))
            and killed_process.poll() is None
            and time.monotonic() < deadline
        ):
            time.sleep(0.1)
        os.killpg(killed_process.pid, signal.SIGKILL)
    assert any(cache.rglob("*.o")) and not any(cache.rglob("*.so"))

    def start(_):
        return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(start, range(8)))
    assert [result.stdout for result in results] == ["[0, 1]\n"] * 8, results
    assert sum("compiling the operators" in result.stderr for result in results) == 1
    assert sorted(path.suffix for path in cache.glob("*/*")) == [".lock", ".so"]


@pytest.mark.parametrize("source", ["ops/mask_op.cc", "exports.map", "sfocus/cuda/platform.cuh"])
def test_edited_source_changes_library_name(package, source, monkeypatch):
    monkeypatch.setattr(build, "SOURCE_DIRECTORY", package / "csrc")
    before = build.get_library_name(False)
    with (package / "csrc" / source).open("a") as file:
        file.write("\n")
    assert build.get_library_name(False) != before


@pytest.mark.parametrize("field", ["full_version", "commit"])
def test_paddle_version_changes_library_name(field, monkeypatch):
    before = build.get_library_name(False)
    monkeypatch.setattr(paddle.version, field, "other")
    assert build.get_library_name(False) != before


def test_each_c_library_has_its_own_cache(monkeypatch):
    before = loader.get_cache_directory()
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", "2.17"))
    assert loader.get_cache_directory() != before


def get_required_versions(library):
    symbols = subprocess.check_output(["objdump", "-T", library], text=True, timeout=120)
    return set(re.findall(r"\*UND\*.*?((?:GLIBCXX|CXXABI)_[\d.]+)", symbols))


def assert_requires_no_newer_libstdcxx(library):
    baseline = get_required_versions(build.PADDLE_DIRECTORY / "base" / "libpaddle.so")
    required = get_required_versions(library)
    for prefix in ("GLIBCXX_", "CXXABI_"):
        ours, paddles = (
            max(list(map(int, v[len(prefix) :].split("."))) for v in group if v.startswith(prefix))
            for group in (required, baseline)
        )
        assert ours <= paddles, prefix


def test_library_requires_no_newer_libstdcxx_than_paddle():
    assert_requires_no_newer_libstdcxx(_library.PATH)


def add_checksum(content):
    return content + hashlib.sha256(content).digest()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:20000],
        lambda content: content[:-40],
        lambda content: content[:8192] + bytes(len(content) - 8192),
        lambda content: add_checksum(content[:-32].replace(b"GLIBC_2.2.5", b"GLIBC_9.9.9")),
    ],
    ids=["empty", "truncated", "truncated_trailer", "zeroed", "newer_glibc"],
)
def test_damaged_library_is_rebuilt(damage, package, tmp_path, monkeypatch):
    intact = _library.PATH.read_bytes()
    path = get_cached_path(tmp_path / "cache", monkeypatch)
    path.write_bytes(damage(intact))
    # This compiler links in no time, by copying the intact library. Its calls run in parallel,
    # where cp would fail if another created the file first.
    compiler = tmp_path / "compiler"
    (tmp_path / "intact.so").write_bytes(intact[:-32])
    compiler.write_text(f"#!/bin/sh\ncat '{tmp_path}/intact.so' > sfocus.so\n")
    compiler.chmod(0o755)
    assert (
        run_python("-c", SMOKE_TEST_SCRIPT, cwd=package.parent, CXX=compiler).stdout == "[0, 1]\n"
    )
    assert path.read_bytes() == intact


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo syntax error; exit 3", "exited with status 3\nsyntax error"),
        ("echo 0 > sfocus.so", "cannot load its operator library: .*(too short|invalid ELF)"),
    ],
)
def test_failed_build_reports_its_cause(script, message, package, tmp_path):
    compiler = tmp_path / "compiler"
    compiler.write_text(f"#!/bin/sh\n{script}\n")
    compiler.chmod(0o755)
    options = {"cwd": package.parent, "SFOCUS_CACHE_DIR": tmp_path / "cache", "CXX": compiler}
    assert re.search(message, run_python("-c", SMOKE_TEST_SCRIPT, status=1, **options).stderr)


def test_user_flags_change_no_result_and_no_floating_point_mode(package, tmp_path):
    code = """if True:
        import numpy as np, paddle
        subnormal = np.float32(1e-40)
        import paddle_sfocus as sf
        print((subnormal * np.float32(2)).view("int32") != 0)
        try:
            sf.FocusCube(1, [0], float("nan"))
        except ValueError:
            print("rejected")
        x = paddle.to_tensor(np.arange(2**16, dtype="uint16").view("float16").reshape(1, 1, 1, -1))
        print(hash(tuple(sf.focus_cube(x, 1, [0]).numpy().view("uint16").ravel().tolist())))
    """
    flags = dict.fromkeys(["CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"], "-Ofast -ffast-math")
    options = {"cwd": package.parent, "SFOCUS_CACHE_DIR": tmp_path, "CXX": "g++ -Ofast -ffast-math"}
    output = run_python("-c", code, **options, **flags).stdout
    assert output.startswith("True\nrejected\n") and output == run_python("-c", code).stdout


def test_frozen_application_never_compiles(package, tmp_path):
    shutil.rmtree(package / "csrc")
    code = f"import sys; sys.frozen = True; {SMOKE_TEST_SCRIPT}"
    options = {"cwd": package.parent, "SFOCUS_CACHE_DIR": tmp_path / "cache"}
    assert "--add-binary" in run_python("-c", code, status=1, **options).stderr
    shutil.copy(_library.PATH, package)
    assert run_python("-c", code, **options).stdout == "[0, 1]\n"


def install_conda_packages(prefix, *packages):
    command = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages]
    subprocess.run(command, check=True, timeout=900)


@pytest.mark.heavy
def test_import_under_conda_libstdcxx_11(tmp_path):
    install_conda_packages(tmp_path / "conda", "libstdcxx-ng=11")
    runtime = (tmp_path / "conda/lib/libstdc++.so.6").resolve()
    code = f"{SMOKE_TEST_SCRIPT}; print({str(runtime)!r} in open('/proc/self/maps').read())"
    assert run_python("-c", code, LD_PRELOAD=runtime).stdout == "[0, 1]\nTrue\n"


@pytest.mark.heavy
def test_newest_gcc_requires_no_newer_libstdcxx(package, tmp_path):
    install_conda_packages(tmp_path / "conda", "gxx")
    options = {"SFOCUS_CACHE_DIR": tmp_path / "cache", "CXX": tmp_path / "conda/bin/g++"}
    assert run_python("-c", SMOKE_TEST_SCRIPT, cwd=package.parent, **options).stdout == "[0, 1]\n"
    assert_requires_no_newer_libstdcxx(*tmp_path.glob("cache/*/*.so"))


def test_a_missing_compiler_is_named(package, tmp_path):
    options = {"cwd": package.parent, "SFOCUS_CACHE_DIR": tmp_path, "CXX": "no-such-compiler"}
    assert "Install g++" in run_python("-c", SMOKE_TEST_SCRIPT, status=1, **options).stderr


def test_an_unwritable_cache_is_named(package):
    options = {"cwd": package.parent, "SFOCUS_CACHE_DIR": package / "__init__.py" / "cache"}
    assert "Set SFOCUS_CACHE_DIR" in run_python("-c", SMOKE_TEST_SCRIPT, status=1, **options).stderr


def test_importing_loads_no_more_of_paddle():
    """Parts that Paddle loads lazily, such as SOT, take longer than our whole import."""
    code = (
        "import sys, paddle; before = set(sys.modules); import paddle_sfocus;"
        "print([name for name in set(sys.modules) - before if name.startswith('paddle.')])"
    )
    assert run_python("-c", code).stdout.strip() == "[]"


def test_later_imports_print_nothing():
    code = "import os, paddle; os.write(2, b'loaded'); import paddle_sfocus"
    result = run_python("-c", code)
    assert result.stdout == "" and result.stderr.endswith("loaded")
