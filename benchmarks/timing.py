"""Timing and reporting for the benchmarks."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "support"))

import legacy_kernel  # noqa: E402

ROUNDS = 9


def restart_with_allocator(fresh_pages=False, **variables):
    """Makes malloc recycle every output, or none. It reads these settings only at start-up."""
    settings = {
        "MALLOC_MMAP_THRESHOLD_": str(2**17 if fresh_pages else 2**25),
        "MALLOC_TRIM_THRESHOLD_": str(2**17 if fresh_pages else 2**30),
        **variables,
    }
    if not settings.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, {**os.environ, **settings})


def start_legacy_kernel():
    if not legacy_kernel.PYTHON:
        sys.exit(f"The benchmark needs the original kernel: {legacy_kernel.SKIP_REASON}")
    return legacy_kernel.LegacyKernelClient()


def make_timer(call, duration=0.02):
    return lambda: legacy_kernel.measure_seconds_per_call(call, duration)


def measure_interleaved(*timers, rounds=ROUNDS):
    """Returns each timer's minimum. Interleaving exposes all of them to the same machine load."""
    return [
        min(times) for times in zip(*([t() for t in timers] for _ in range(rounds)), strict=True)
    ]


def format_duration(seconds):
    if seconds >= 1:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 9.995e-4 else f"{seconds * 1e6:.3g} µs"


def print_row(*cells):
    print("| " + " | ".join(f"{cell:12}" for cell in cells) + " |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["-" * 12] * len(cells))
