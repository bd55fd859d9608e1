"""Times input that defeats each fast path, at growing sizes. Flat rows are O(n log n)."""

import math

import numpy as np
import timing

# isort: split
import patterns

# 1, 10, 100 and 10,000 times the cells of the usual 48 x 48 plane.
SIDES = [48, 152, 480, 4800]


def measure_nanoseconds(pattern, side, ties):
    """For each of n log2 n, on one plane of n cells."""
    import paddle

    import paddle_sfocus as sf

    plane = paddle.to_tensor(
        patterns.generate_cube(pattern, np.random.RandomState(0), 1, 1, side, side)
    )
    timer = timing.make_timer(lambda: sf.greedy_match(plane, ties=ties))
    return 1e9 * timing.measure_interleaved(timer, rounds=3)[0] / (side**2 * math.log2(side**2))


if __name__ == "__main__":
    timing.print_header(f"{'ns / (n log2 n)':24}", *(f"{side} x {side}" for side in SIDES))
    for pattern in patterns.ADVERSARIAL:
        for ties in ("legacy", "first"):
            figures = (f"{measure_nanoseconds(pattern, side, ties):.3f}" for side in SIDES)
            timing.print_row(f"{pattern + ', ' + ties:24}", *figures)
