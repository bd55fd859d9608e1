"""Loads the operator library from the package or the cache, and compiles it if both lack it."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import platform
import sys
from pathlib import Path

from . import build
from .build import PACKAGE_DIRECTORY, BuildError
from .nvcc import find_nvcc


def get_cache_directory() -> Path:
    """Has one subdirectory for each C library, since hosts may share a home directory."""
    cache_home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = os.environ.get("SFOCUS_CACHE_DIR") or Path(cache_home, "paddle_sfocus")
    return Path(root, "-".join(platform.libc_ver())).absolute()


def try_load(path: Path) -> ctypes.CDLL | None:
    # A bundled library has no checksum if a packaging tool has stripped it.
    if path.is_file() and (path.parent == PACKAGE_DIRECTORY or build.has_valid_checksum(path)):
        with contextlib.suppress(OSError):
            return ctypes.CDLL(str(path))
    return None


def load_or_raise(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise BuildError(f"paddle_sfocus cannot load its operator library: {error}") from None


def load_frozen_library() -> ctypes.CDLL:
    """A frozen application has no sources to hash or compile."""
    for with_cuda in (True, False):
        for path in PACKAGE_DIRECTORY.glob(build.get_library_name(with_cuda, source_hash="*")):
            return load_or_raise(path)
    raise BuildError(
        "this frozen application has no paddle_sfocus operator library for its Paddle. Bundle the "
        "library that `python -m paddle_sfocus info` prints in the directory paddle_sfocus; with "
        "PyInstaller, pass --add-binary LIBRARY:paddle_sfocus."
    )


def load_library() -> ctypes.CDLL:
    if getattr(sys, "frozen", False):
        return load_frozen_library()
    source_hash, cache_directory = build.compute_source_hash(), get_cache_directory()

    def try_load_existing(with_cuda: bool) -> ctypes.CDLL | None:
        name = build.get_library_name(with_cuda, source_hash)
        return try_load(PACKAGE_DIRECTORY / name) or try_load(cache_directory / name)

    # A library with CUDA remains usable after nvcc has been removed.
    if library := try_load_existing(with_cuda=True):
        return library
    nvcc = find_nvcc()
    if not nvcc and (library := try_load_existing(with_cuda=False)):
        return library

    path = cache_directory / build.get_library_name(bool(nvcc), source_hash)
    try:
        cache_directory.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".lock").open("w") as lock:
            # The kernel releases this lock however its holder exits.
            fcntl.flock(lock, fcntl.LOCK_EX)
            if library := try_load(path):
                return library
            build.compile_library(path, nvcc)
    except OSError as error:
        raise BuildError(
            f"paddle_sfocus cannot write to cache directory {cache_directory}: {error}. "
            "Set SFOCUS_CACHE_DIR to a writable directory."
        ) from None
    return load_or_raise(path)
