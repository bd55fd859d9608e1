"""Prints, as JSON, how resident memory grows: memory_use.py calls | scratch SIDE..."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import paddle

import paddle_sfocus as sf

sys.path.insert(0, str(Path(__file__).parents[1]))
import patterns


def get_resident_bytes(field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10


def measure_growth():
    x = paddle.to_tensor(patterns.generate_cube("levels", rng, 2, 3, 9, 9), stop_gradient=False)
    lengths = paddle.to_tensor([[9, 4], [7, 8]])
    for calls in (2_000, 100_000):
        before = get_resident_bytes()
        for _ in range(calls):
            sf.similarity_focus(x, 1, [0, 2], lengths=lengths)
            sf.greedy_match(x)
            sf.focus_cube(x, 1, [1]).backward()
    return get_resident_bytes() - before


def measure_workspace(pattern, dtype, axis, rows, columns):
    """Bytes at the peak besides the mask, and after some small calls."""
    cube = paddle.to_tensor(patterns.generate_cube(pattern, rng, 1, 2, rows, columns, axis, dtype))
    before = get_resident_bytes()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    sf.similarity_focus(cube, axis, [0])
    peak = get_resident_bytes("VmHWM") - before - cube.size * cube.element_size()
    for _ in range(20):
        sf.greedy_match(small_plane)
    return peak, get_resident_bytes() - before


small_plane = paddle.ones([2, 2])
rng = np.random.RandomState(0)
if sys.argv[1] == "calls":
    print(measure_growth())
else:
    sides = list(map(int, sys.argv[2:]))
    usage = {
        f"{pattern} {dtype}": measure_workspace(pattern, dtype, 1 + index % 2 * 2, *sides)
        for index, pattern in enumerate(patterns.ADVERSARIAL)
        for dtype in ("float32", "float64")
    }
    print(json.dumps(usage))
