"""Times the mask beside the original kernel, after checking that the two are equal."""

import argparse
import sys

import numpy as np
import timing
import workloads


def measure(legacy_kernel, x, axis, indexes):
    """Returns the times of the original, the mask on all threads and on one, and zeros_like."""
    import paddle

    import paddle_sfocus as sf

    tensor, threads = paddle.to_tensor(x), sf.get_num_threads()
    candidate = timing.make_timer(lambda: sf.similarity_focus(tensor, axis, indexes))

    def on_one_thread():
        sf.set_num_threads(1)
        seconds = candidate()
        sf.set_num_threads(threads)
        return seconds

    expected = legacy_kernel.compute_mask(x, axis, indexes)
    if not np.array_equal(sf.similarity_focus(tensor, axis, indexes).numpy(), expected):
        sys.exit(f"The mask differs from the original's on shape {x.shape}")
    writing = timing.make_timer(lambda: paddle.zeros_like(tensor))
    return timing.measure_interleaved(
        legacy_kernel.measure_seconds, candidate, on_one_thread, writing
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_arguments(parser)
    parser.add_argument("--fresh-pages", action="store_true", help="never recycle an output")
    parser.add_argument("--chart", help="draw the speed-ups into this file; needs matplotlib")
    arguments = parser.parse_args()
    timing.restart_with_allocator(arguments.fresh_pages)

    speed_ups = {}
    with timing.start_legacy_kernel() as legacy_kernel:
        timing.print_header(
            *["Row", "Original", "Ours", "Speed-up"],
            *["One thread", "zeros_like", "bipartite_match"],
        )
        for name, x, axis, indexes in workloads.select_workloads(arguments):
            old, new, *others = measure(legacy_kernel, x, axis, indexes)
            speed_ups[name] = old / new
            others.append(legacy_kernel.measure_seconds("bipartite_match"))
            timing.print_row(
                name,
                *map(timing.format_duration, (old, new)),
                f"{old / new:.3g}x",
                *map(timing.format_duration, others),
            )
    if arguments.chart:
        import chart

        chart.save_chart(speed_ups, arguments.chart)


if __name__ == "__main__":
    main()
