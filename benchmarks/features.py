"""Times what the original lacked, each against the thing that it replaces."""

import argparse

import numpy as np
import timing
import workloads


def measure_and_print(name, baseline, candidate):
    print_comparison(name, *timing.measure_interleaved(baseline, candidate))


def print_comparison(name, old, new):
    timing.print_row(
        f"{name:52}",
        timing.format_duration(old),
        timing.format_duration(new),
        f"{old / new:.3g}x",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_arguments(parser)
    arguments = parser.parse_args()
    timing.restart_with_allocator()
    import paddle

    import paddle_sfocus as sf

    def make_mask_timer(x, axis, indexes, **options):
        tensor = paddle.to_tensor(x)
        return timing.make_timer(lambda: sf.similarity_focus(tensor, axis, indexes, **options))

    rng, indexes = np.random.default_rng(arguments.seed), workloads.INDEXES_9_10
    timing.print_header(f"{'Comparison':52}", "Baseline", "Ours", "Speed-up")
    with timing.start_legacy_kernel() as legacy_kernel:
        x, lengths = workloads.generate_padded_cube(rng)
        legacy_kernel.compute_mask(x, 1, indexes)
        candidate = make_mask_timer(x, 1, indexes, lengths=paddle.to_tensor(lengths))
        measure_and_print(
            "padded: lengths, against the original", legacy_kernel.measure_seconds, candidate
        )

        for shape in [(256, 1, 48, 48), (8, 1, 512, 512)]:
            scores = paddle.to_tensor(rng.uniform(0.1, 1, shape).astype("float32"))
            legacy_kernel.compute_mask(scores.numpy(), 1, [0])
            measure_and_print(
                f"{list(shape)}: greedy_match, against bipartite_match",
                lambda: legacy_kernel.measure_seconds("bipartite_match"),
                timing.make_timer(lambda scores=scores: sf.greedy_match(scores)),
            )

    cube = paddle.to_tensor(rng.normal(size=x.shape).astype("float32"), stop_gradient=False)

    def unfused():
        return cube * (0.9 * sf.similarity_focus(cube, 1, indexes) + 0.1)

    # paddle.grad first fills the output's gradient with ones, which in a model it would not.
    old, new, ones = timing.measure_interleaved(
        timing.make_timer(lambda: paddle.grad(unfused(), cube)),
        timing.make_timer(lambda: paddle.grad(sf.focus_cube(cube, 1, indexes), cube)),
        timing.make_timer(lambda: paddle.ones_like(cube)),
    )
    print_comparison("distinct: focus_cube and gradient, against unfused", old, new)
    print_comparison(
        "the same, less Paddle's filling of the first gradient", old - ones, new - ones
    )
    for name, *call in workloads.select_workloads(arguments):
        measure_and_print(
            f"{name}: first ties, against legacy",
            make_mask_timer(*call),
            make_mask_timer(*call, ties="first"),
        )


if __name__ == "__main__":
    main()
