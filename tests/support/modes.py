"""Runs one function of tensors in each of Paddle's execution modes."""

import contextlib
import os
import tempfile

import numpy as np
import paddle
import pytest
from paddle import inference, static
from paddle.jit.sot.opcode_translator.executor.executor_cache import OpcodeExecutorCache

PADDLE_3 = int(paddle.version.major) >= 3
NO_LOADED_GRADIENT = "no model that Paddle 2.6.2's jit.load opens has a gradient"
GRAPHS = ["dygraph", "pir", "old_ir"]
CALLABLE = ["dygraph", "ast", "sot", "jit_load"]
TRAINABLE = [*GRAPHS, "ast", "sot", "jit_load"]
ALL = [*TRAINABLE, "predictor"]


@contextlib.contextmanager
def enter_graph_mode(mode):
    """Dygraph, or a new static program under one IR."""
    if mode == "dygraph":
        yield
        return
    if mode == "pir" and not PADDLE_3:
        pytest.skip("Paddle 2.6 has no custom operators under PIR")
    paddle.enable_static()
    try:
        with (
            paddle.pir_utils.OldIrGuard()
            if PADDLE_3 and mode == "old_ir"
            else contextlib.nullcontext(),
            static.program_guard(static.Program(), static.Program()),
            static.scope_guard(paddle.base.core.Scope()),
        ):
            yield
    finally:
        paddle.disable_static()


def make_tensor(array, name="x", shape=None):
    """A tensor in dygraph, and in a static graph a placeholder for one."""
    if paddle.in_dynamic_mode():
        return paddle.to_tensor(array)
    return static.data(name, array.shape if shape is None else shape, array.dtype)


class Wrapped(paddle.nn.Layer):
    def __init__(self, function):
        super().__init__()
        self.function = function
        # Older predictors cannot open a model that has no parameters.
        self.weight = self.create_parameter([1])

    def forward(self, x):
        return self.function(x), self.weight + 1


class WrappedWithLengths(Wrapped):
    def forward(self, x, lengths):
        # jit.save rejects an input that the graph does not use.
        return self.function(x, lengths), self.weight + lengths.astype("float32").sum()


def save_model(layer, prefix, arrays, shapes=None):
    specs = [
        static.InputSpec(shape, array.dtype.name, f"input{index}")
        for index, (array, shape) in enumerate(
            zip(arrays, shapes or make_dynamic_shapes(arrays), strict=True)
        )
    ]
    paddle.jit.save(paddle.jit.to_static(layer, input_spec=specs, full_graph=True), str(prefix))


def make_dynamic_shapes(arrays):
    return [[-1] * array.ndim for array in arrays]


def make_predictor_config(prefix):
    suffix = ".json" if os.path.exists(f"{prefix}.json") else ".pdmodel"
    return inference.Config(f"{prefix}{suffix}", f"{prefix}.pdiparams")


def run_predictor(predictor, arrays):
    for name, array in zip(predictor.get_input_names(), arrays, strict=True):
        predictor.get_input_handle(name).copy_from_cpu(array)
    predictor.run()
    return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()


def wrap_in_layer(function, arrays):
    return (Wrapped if len(arrays) == 1 else WrappedWithLengths)(function)


def make_callable(mode, function, arrays, shapes=None):
    """Returns `function` as a function of dygraph tensors that runs in one of CALLABLE."""
    layer = wrap_in_layer(function, arrays)
    if mode in ("ast", "sot"):
        # SOT would reuse a graph that an earlier test traced in another gradient mode.
        OpcodeExecutorCache().clear()
        layer = paddle.jit.to_static(layer, full_graph=mode == "ast")
    elif mode == "jit_load":
        with tempfile.TemporaryDirectory() as directory:
            save_model(layer, f"{directory}/model", arrays, shapes)
            layer = paddle.jit.load(f"{directory}/model")
        layer.train()
    return lambda *inputs: layer(*inputs)[0]


def run_in_mode(mode, function, *arrays, shapes=None, gradient=False):
    """The function's result, or the gradient of its sum with respect to the first input.

    Graphs are built with every dimension unknown, unless `shapes` are given.
    """
    shapes = shapes or make_dynamic_shapes(arrays)
    if mode in ("pir", "old_ir"):
        with enter_graph_mode(mode):
            feed = {f"input{index}": array for index, array in enumerate(arrays)}
            inputs = list(map(make_tensor, arrays, feed, shapes))
            inputs[0].stop_gradient = not gradient
            result = function(*inputs)
            if gradient:
                (result,) = static.gradients([result], [inputs[0]])
            return static.Executor().run(feed=feed, fetch_list=[result])[0]

    if mode == "predictor":
        with tempfile.TemporaryDirectory() as directory:
            save_model(wrap_in_layer(function, arrays), f"{directory}/model", arrays, shapes)
            config = make_predictor_config(f"{directory}/model")
            return run_predictor(inference.create_predictor(config), arrays)

    if gradient and mode == "jit_load" and not PADDLE_3:
        pytest.skip(NO_LOADED_GRADIENT)
    function = make_callable(mode, function, arrays, shapes)
    inputs = [paddle.to_tensor(array) for array in arrays]
    inputs[0].stop_gradient = not gradient
    result = function(*inputs)
    if not gradient:
        return result.numpy()
    result.sum().backward()
    return inputs[0].grad.numpy()


def assert_array_identical(actual, expected, message=""):
    np.testing.assert_array_equal(actual, expected, message, strict=True)
