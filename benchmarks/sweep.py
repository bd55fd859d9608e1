"""Times random shapes, dtypes and patterns beside the original kernel, worst ratio first."""

import argparse
import sys

import numpy as np
import timing

# isort: split
import patterns

SIDES = [1, 2, 3, 5, 8, 15, 16, 17, 31, 33, 48, 63, 64, 65, 127, 256, 511, 1025, 2048, 4096]
BATCHES = [1, 2, 7, 64, 512, 4096]
DTYPES = ["float16", "bfloat16", "float32", "float64"]
SMALLEST_PLANE = 1024


def draw_shape(rng, max_cell_count):
    while True:
        rows, columns, batch, count = map(
            int, (*rng.choice(SIDES, 2), rng.choice(BATCHES), rng.choice([1, 1, 2, 4, 13]))
        )
        depth = max(count, int(rng.choice([1, 3, 13])))
        if batch * depth * rows * columns <= max(max_cell_count, rows * columns):
            return batch, depth, rows, columns, count


def measure(legacy_kernel, rng, max_cell_count):
    import paddle

    import paddle_sfocus as sf

    batch, depth, rows, columns, count = draw_shape(rng, max_cell_count)
    pattern, dtype = rng.choice(list(patterns.PATTERNS)), str(rng.choice(DTYPES))
    axis, indexes = rng.randint(1, 4), rng.permutation(depth)[:count].tolist()
    # Enough different samples that no branch predictor learns them.
    samples = patterns.generate_cube(pattern, rng, min(batch, 64), depth, rows, columns, axis)
    tensor = paddle.to_tensor(samples[np.arange(batch) % 64]).astype(dtype)
    # The original has no half types, so it gets their exact values.
    exact = "float64" if dtype == "float64" else "float32"
    expected = legacy_kernel.compute_mask(tensor.astype(exact).numpy(), axis, indexes)
    case = f"{pattern} {dtype} {list(tensor.shape)}, axis {axis}, {count} indexes"
    if not np.array_equal(sf.similarity_focus(tensor, axis, indexes).astype(exact), expected):
        sys.exit(f"The mask differs from the original's on {case}")
    timers = (
        lambda: legacy_kernel.measure_seconds(duration=0.002),
        timing.make_timer(lambda: sf.similarity_focus(tensor, axis, indexes), 0.002),
    )
    old, new = timing.measure_interleaved(*timers, rounds=2)
    # Otherwise the worst ratios would be those that the machine's load disturbed most.
    if old < 2.5 * new:
        old, new = timing.measure_interleaved(*timers, rounds=25)
    return old / new, old, new, rows * columns, case


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=600)
    parser.add_argument("--cells", type=int, default=2**20, help="in a tensor of several planes")
    arguments = parser.parse_args()
    timing.restart_with_allocator()
    rng = np.random.RandomState(arguments.seed)
    with timing.start_legacy_kernel() as legacy_kernel:
        results = sorted(
            measure(legacy_kernel, rng, arguments.cells) for _ in range(arguments.cases)
        )
    for large, title in [(True, "of 1,024 cells or more"), (False, "of fewer cells")]:
        group = [result for result in results if (result[3] >= SMALLEST_PLANE) == large]
        print(f"\nPlanes {title}: {len(group)} cases, median {group[len(group) // 2][0]:.3g}x\n")
        timing.print_header("Speed-up", "Original", "Ours", "Case")
        for ratio, old, new, _, case in group[:12]:
            timing.print_row(
                f"{ratio:.3g}x", timing.format_duration(old), timing.format_duration(new), case
            )


if __name__ == "__main__":
    main()
