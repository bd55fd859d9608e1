"""Times this checkout beside another one, after checking that their results agree."""

import argparse
import hashlib
import multiprocessing
import sys
from pathlib import Path

import timing
import workloads

FEATURES = ("mask", "cube", "gradient", "match")


def serve_requests(checkout, connection):
    """Receives a workload or None. Replies with a hash of its result, or with its time."""
    sys.path.insert(0, checkout)
    import paddle

    import paddle_sfocus as sf

    paddle.disable_signal_handler()

    def make_call(feature, x, axis, indexes):
        x = paddle.to_tensor(x, stop_gradient=feature != "gradient")
        if feature == "match":
            planes = x.moveaxis(axis, 1)[:, indexes].contiguous()
            return lambda: sf.greedy_match(planes)
        if feature == "gradient":
            return lambda: paddle.grad(sf.focus_cube(x, axis, indexes), x, x)[0]
        function = sf.similarity_focus if feature == "mask" else sf.focus_cube
        return lambda: function(x, axis, indexes)

    while True:
        if workload := connection.recv():
            call = make_call(*workload)
            connection.send(hashlib.sha256(call().numpy().tobytes()).digest())
        else:
            connection.send(timing.make_timer(call)())


def start_server(checkout):
    connection, child_connection = multiprocessing.Pipe()
    arguments = str(checkout), child_connection
    multiprocessing.get_context("spawn").Process(
        target=serve_requests, args=arguments, daemon=True
    ).start()
    child_connection.close()
    return lambda request=None: connection.send(request) or connection.recv()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="another checkout")
    workloads.add_arguments(parser)
    parser.add_argument("--feature", choices=FEATURES, default="mask")
    arguments = parser.parse_args()
    timing.restart_with_allocator()
    servers = [start_server(path.resolve()) for path in (arguments.baseline, timing.ROOT)]
    timing.print_header("Row", "Baseline", "This checkout", "Gain")
    for name, *workload in workloads.select_workloads(arguments):
        if len({server((arguments.feature, *workload)) for server in servers}) > 1:
            sys.exit(f"The results differ on {name}")
        old, new = timing.measure_interleaved(*servers, rounds=15)
        timing.print_row(name, *map(timing.format_duration, (old, new)), f"{old / new:.3g}x")


if __name__ == "__main__":
    main()
