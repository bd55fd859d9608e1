"""The loaded operator library, and its process-wide settings."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path
from types import ModuleType

from paddle.utils.cpp_extension import load_op_meta_info_and_register_op

from . import _validation
from ._jit.loader import load_library

SIMD_TARGETS = ("avx512", "avx2", "portable")

_native = load_library()
_native.sfocus_get_simd_target.restype = ctypes.c_char_p
PATH = Path(_native._name)
HAS_CUDA = PATH.stem.endswith("cuda")
load_op_meta_info_and_register_op(str(PATH))

# The functions of csrc/python/eager_api.cc.
eager_api = ModuleType("eager_api")
ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object)(("sfocus_add_eager_functions", _native))(
    eager_api
)


def get_num_threads() -> int:
    """Returns the maximum number of threads that one call uses on the CPU."""
    return int(_native.sfocus_get_thread_count())


def set_num_threads(n: int) -> None:
    """Sets the maximum number of threads that one call uses on the CPU.

    Results never depend on it.
    """
    if not _validation.is_integer(n):
        raise TypeError(f"n must be an integer, got {n!r}")
    _set_thread_count("n", str(n))


def _set_thread_count(source_name: str, text: str) -> None:
    limit = _native.sfocus_get_max_thread_count()
    if not (text.isdecimal() and 1 <= int(text) <= limit):
        raise ValueError(f"{source_name} must be a thread count from 1 to {limit}, got {text}")
    _native.sfocus_set_thread_count(int(text))


def get_simd_target() -> str:
    return str(_native.sfocus_get_simd_target().decode())


def get_supported_simd_targets() -> list[str]:
    return [name for name in SIMD_TARGETS if _native.sfocus_supports_simd_target(name.encode())]


def set_simd_target(name: str) -> None:
    if name not in (supported := get_supported_simd_targets()):
        raise ValueError(
            f"SFOCUS_VECTOR_WIDTH must be one of {supported} on this CPU, got {name!r}"
        )
    _native.sfocus_set_simd_target(name.encode())


if _thread_count := os.environ.get("SFOCUS_NUM_THREADS", "").strip():
    _set_thread_count("SFOCUS_NUM_THREADS", _thread_count)
if _simd_target := os.environ.get("SFOCUS_VECTOR_WIDTH", "").strip():
    set_simd_target(_simd_target)
