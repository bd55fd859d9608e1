"""Times each feature through each interface, beside a custom operator that only writes zeros.

Each figure is what we add to that operator's time. On large input each one's bare kernel time is
taken off first. These are small differences between noisy times, so each is a median of rounds.
"""

import argparse
import contextlib
import tempfile
from pathlib import Path

import numpy as np
import timing
import workloads

# Executors run on threads of their own, whose arenas would not recycle a large output.
timing.restart_with_allocator(MALLOC_ARENA_MAX="1")

import modes  # noqa: E402
import paddle  # noqa: E402
from paddle.utils import cpp_extension  # noqa: E402

import paddle_sfocus as sf  # noqa: E402
from paddle_sfocus import fluid  # noqa: E402
from paddle_sfocus._compat import dispatch  # noqa: E402

PLANES = [-3, -2]
ROUNDS = 60


@dispatch.mark_as_graph_api
def call_noop(operator, x, lengths):
    if paddle.in_dynamic_mode():
        return make_raw_operator_call(operator)(x, lengths)
    (out,) = dispatch.append_operator(operator, x, lengths, {})
    out.stop_gradient = x.stop_gradient
    return out


def noop_cube(x, lengths=None):
    return call_noop("noop_cube", x, lengths)


def noop_rows(x):
    return call_noop("noop_rows", x, None)


def mask(x, lengths=None):
    return sf.similarity_focus(x, 1, PLANES, lengths=lengths)


def first(x):
    return sf.similarity_focus(x, 1, PLANES, ties="first")


def match(x):
    return sf.greedy_match(x)


def cube(x):
    return sf.focus_cube(x, 1, PLANES)


def make_raw_operator_call(operator, *attributes):
    return lambda x, lengths=None: paddle.base.core.eager._run_custom_op(
        operator, x, lengths, *attributes
    )[0]


# Our call, the same with no Python around it, and the noop operator with the same output.
FEATURES = {
    "mask": (mask, make_raw_operator_call("sfocus_mask", 1, PLANES, "legacy"), noop_cube),
    "lengths": (mask, make_raw_operator_call("sfocus_mask", 1, PLANES, "legacy"), noop_cube),
    "first": (first, make_raw_operator_call("sfocus_mask", 1, PLANES, "first"), noop_cube),
    "match": (match, make_raw_operator_call("sfocus_match", "legacy"), noop_rows),
    "cube": (cube, make_raw_operator_call("sfocus_cube", 1, PLANES, "legacy", "0.1"), noop_cube),
    "cube, backward": (
        cube,
        make_raw_operator_call("sfocus_cube", 1, PLANES, "legacy", "0.1"),
        noop_cube,
    ),
}


def dygraph(function, arrays, backward):
    inputs = list(map(paddle.to_tensor, arrays))
    inputs[0].stop_gradient = not backward
    if backward:
        return lambda: paddle.grad(function(*inputs), inputs[0])
    return lambda: function(*inputs)


def to_static(function, arrays, backward):
    return dygraph(paddle.jit.to_static(function, full_graph=True), arrays, backward)


def sot(function, arrays, backward):
    return dygraph(paddle.jit.to_static(function, full_graph=False), arrays, backward)


def executor(function, arrays, backward, api=paddle.static):
    program, feed = api.Program(), dict(zip(["x", "lengths"], arrays, strict=False))
    with api.program_guard(program, api.Program()):
        inputs = [api.data(name, array.shape, array.dtype) for name, array in feed.items()]
        inputs[0].stop_gradient = not backward
        results = [function(*inputs)]
        if backward:
            results = paddle.static.gradients(results, inputs[:1])
    runner = api.Executor(paddle.CPUPlace())
    return lambda: runner.run(program, feed, results)


def shim(function, arrays, backward):
    return executor(function, arrays, backward, fluid)


def predictor(function, arrays, backward):
    layer = (modes.Wrapped if len(arrays) == 1 else modes.WrappedWithLengths)(function)
    with tempfile.TemporaryDirectory() as directory:
        modes.save_model(layer, f"{directory}/model", arrays)
        config = modes.make_predictor_config(f"{directory}/model")
        config.disable_glog_info()
        model = paddle.inference.create_predictor(config)
    return lambda: modes.run_predictor(model, arrays)


@contextlib.contextmanager
def enter_mode(static):
    (paddle.enable_static if static else paddle.disable_static)()
    yield
    paddle.disable_static()


def make_interface_timer(interface, *arguments):
    static = interface in (executor, shim)
    with enter_mode(static):
        seconds = timing.make_timer(interface(*arguments), 0.008)

    def measure_in_mode():
        with enter_mode(static):
            return seconds()

    return measure_in_mode


def measure_overhead(interface, feature, x, lengths):
    backward = feature.endswith("backward")
    if backward and interface is predictor:
        return "-"
    candidate, kernel, noop = FEATURES[feature]
    arrays = [x, lengths] if feature == "lengths" else [x]
    calls = [(interface, candidate), (interface, noop), (dygraph, kernel), (dygraph, noop)]
    timers = [make_interface_timer(*call, arrays, backward) for call in calls]
    rng, times = np.random.default_rng(0), np.empty((len(timers), ROUNDS))
    for round_index in range(ROUNDS):
        # Whichever follows a change of interface finds cold caches.
        for number in rng.permutation(len(timers)):
            times[number, round_index] = timers[number]()
    new, old, new_kernel, old_kernel = times
    if x.size < 100:
        return f"{np.median(new - old) * 1e6:+.1f} of {np.median(new) * 1e6:.0f} µs"
    share = ((new - new_kernel) - (old - old_kernel)) / new
    return f"{np.median(share):+.0%} of {timing.format_duration(np.median(new))}"


# The shim is last, as it leaves the process under the old IR.
INTERFACES = {
    interface.__name__: interface
    for interface in (dygraph, executor, to_static, sot, predictor, shim)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=INTERFACES, default=INTERFACES)
    selected = parser.parse_args().only
    with tempfile.TemporaryDirectory() as directory, contextlib.redirect_stdout(None):
        source, flags = str(Path(__file__).with_name("noop.cc")), ["-O2", "-DPADDLE_NO_PYTHON"]
        cpp_extension.load("noop", [source], flags, build_directory=directory)
    rng = np.random.default_rng(0)
    sizes = {
        "small": (rng.normal(size=(2, 3, 2, 2)).astype("float32"), np.array([[2, 1], [2, 2]])),
        "large": workloads.generate_padded_cube(rng),
    }
    timing.print_header(f"{'Interface':18}", *(f"{name:18}" for name in FEATURES))
    for interface in (interface for name, interface in INTERFACES.items() if name in selected):
        for size, inputs in sizes.items():
            cells = [measure_overhead(interface, feature, *inputs) for feature in FEATURES]
            timing.print_row(*(f"{cell:18}" for cell in [f"{interface.__name__}, {size}", *cells]))


if __name__ == "__main__":
    main()
