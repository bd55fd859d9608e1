"""DynamicLSTM against recordings from Paddle 1.8.5 and finite differences, in every mode."""

import ast
import io
import tarfile

import modes
import numpy as np
import paddle
import pytest
from paths import FIXTURES

import paddle_sfocus as sf


def load_recording(name):
    """Packed arrays are padded: the inputs with NaN, and the expected results with 0."""
    with tarfile.open(FIXTURES / "sequences_1.8.5.tar.xz") as archive:
        arrays = dict(np.load(io.BytesIO(archive.extractfile(f"./lstm/{name}.npz").read())))
    is_valid = np.arange(6) < arrays["lengths"][:, None]
    for key in ("x", "hidden_grad", "hidden", "cell", "x_grad"):
        padded = np.full((4, 6, arrays[key].shape[1]), np.nan if key == "x" else 0, "float32")
        padded[is_valid] = arrays[key]
        arrays[key] = padded
    layer = sf.DynamicLSTM(3, **ast.literal_eval(str(arrays["options"])))
    layer.set_state_dict({key: arrays[key] for key in ("weight", "bias")})
    return layer, arrays


def make_inputs(arrays):
    # An integer input with stop_gradient=False would cut a custom operator's graph.
    names = ("x", "lengths", "h_0", "c_0")
    return [paddle.to_tensor(arrays[name], stop_gradient=False) for name in names]


def assert_close(actual, expected):
    np.testing.assert_allclose(np.array(actual), np.array(expected), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("mode", ["dygraph", "ast", "sot"])
@pytest.mark.parametrize("name", ["default", "reverse", "relu", "identity"])
def test_values_and_gradients_match_paddle_1(name, mode):
    layer, arrays = load_recording(name)
    x, _, h_0, c_0 = inputs = make_inputs(arrays)
    if mode != "dygraph":
        modes.OpcodeExecutorCache().clear()
        layer = paddle.jit.to_static(layer, full_graph=mode == "ast")
    hidden, cell = layer(*inputs)
    assert_close(hidden, arrays["hidden"])
    assert_close(cell, arrays["cell"])
    (hidden * paddle.to_tensor(arrays["hidden_grad"])).sum().backward()
    for key, tensor in {"x": x, "h_0": h_0, "c_0": c_0, **layer.state_dict()}.items():
        assert_close(tensor.grad, arrays[f"{key}_grad"])


def test_gradients_of_both_outputs_match_finite_differences():
    rng, layer = np.random.default_rng(0), sf.DynamicLSTM(2, is_reverse=True)
    layer.to(dtype="float64")
    x, h_0, c_0 = (
        paddle.to_tensor(rng.normal(size=shape), stop_gradient=False)
        for shape in [(3, 4, 8), (1, 2), (3, 2)]
    )
    layer.bias.set_value(rng.normal(size=(1, 14)))

    def compute_loss():
        hidden, cell = layer(x, paddle.to_tensor([2, 0, 4], "int32"), h_0, c_0)
        return (hidden.sin() + cell * cell).sum()

    compute_loss().backward()
    for tensor in (x, h_0, c_0, layer.weight, layer.bias):
        value, direction, losses = tensor.numpy(), rng.normal(size=tensor.shape), []
        for step in (1e-6, -1e-6, 0):
            tensor.set_value(value + step * direction)
            losses.append(float(compute_loss()))
        assert_close((tensor.grad.numpy() * direction).sum(), (losses[0] - losses[1]) / 2e-6)


@pytest.mark.parametrize("mode", ["jit_load", "predictor"])
def test_saved_model_takes_other_shapes(mode, tmp_path):
    layer, arrays = load_recording("default")
    inputs, prefix = [arrays["x"], arrays["lengths"]], tmp_path / "model"
    expected = layer(*map(paddle.to_tensor, inputs))[0].numpy()
    modes.save_model(layer, prefix, inputs, [[-1, -1, 12], [-1]])
    for batch_size, step_count in [(4, 6), (1, 2)]:
        feed = [inputs[0][:batch_size, :step_count].copy(), inputs[1][:batch_size]]
        if mode == "jit_load":
            actual = paddle.jit.load(str(prefix))(*map(paddle.to_tensor, feed))[0]
        else:
            predictor = paddle.inference.create_predictor(modes.make_predictor_config(prefix))
            actual = modes.run_predictor(predictor, feed)
        assert_close(actual, expected[:batch_size, :step_count])


@pytest.mark.parametrize("mode", ["dygraph", "ast"])
def test_parameter_gradients_without_states_or_input_gradient(mode):
    layer, arrays = load_recording("default")
    x, lengths, zeros = map(paddle.to_tensor, (arrays["x"], arrays["lengths"], arrays["h_0"] * 0))
    expected = paddle.grad(layer(x, lengths, zeros, zeros)[1].sum(), layer.parameters())
    layer = paddle.jit.to_static(layer, full_graph=True) if mode == "ast" else layer
    layer(x, lengths)[1].sum().backward()
    for parameter, gradient in zip(layer.parameters(), expected, strict=True):
        assert_close(parameter.grad, gradient)


def test_no_grad():
    layer, arrays = load_recording("default")
    with paddle.no_grad():
        assert all(output.stop_gradient for output in layer(*make_inputs(arrays)))


def test_backward_twice_after_writes_to_the_inputs():
    layer, arrays = load_recording("default")
    x, lengths, *_ = inputs = make_inputs(arrays)
    loss = (layer(*inputs)[0] * paddle.to_tensor(arrays["hidden_grad"])).sum()
    for tensor in (x, lengths):
        tensor.set_value(np.ones_like(tensor.numpy()))
    loss.backward(retain_graph=True)
    loss.backward()
    assert_close(layer.weight.grad, 2 * arrays["weight_grad"])
    with pytest.raises((RuntimeError, SystemError), match="retain_graph"):
        loss.backward()


@pytest.mark.parametrize("mode", ["dygraph", "ast"])
def test_second_derivative_raises(mode):
    layer, arrays = load_recording("default")
    x, lengths, *_ = make_inputs(arrays)

    def compute_penalty(layer, x, lengths):
        hidden, _ = layer(x, lengths)
        (gradient,) = paddle.grad(hidden.sum(), x, create_graph=True)
        return (gradient * gradient).sum() + hidden.sum()

    if mode == "ast":
        compute_penalty = paddle.jit.to_static(compute_penalty, full_graph=True)
    with pytest.raises(Exception, match=r"no second derivative|sfocus_lstm_grad"):
        compute_penalty(layer, x, lengths).backward()


@pytest.mark.parametrize(
    ("index", "value", "error", "message"),
    [
        (0, np.zeros((4, 6, 8), "float32"), ValueError, r"\[batch, steps, 12\], got \[4, 6, 8\]"),
        (0, np.zeros((4, 6, 12), "int64"), TypeError, "input must be float32 or float64"),
        (0, np.zeros((4, 6, 12), "float64"), ValueError, "weight must be float64"),
        (1, np.array([1, 7, 1, 1]), ValueError, r"lengths must be in \[0, 6\], got 7"),
        (1, np.array([1, -1, 1, 1]), ValueError, r"lengths must be in \[0, 6\], got -1"),
        (1, np.array([1, 1]), ValueError, r"lengths of shape \[2\] do not match"),
        (1, np.ones(4, "float32"), TypeError, "lengths must be int32 or int64"),
        (3, np.zeros((2, 3), "float32"), ValueError, r"c_0 must be float32 with shape \[4, 3\]"),
    ],
)
def test_invalid_input(index, value, error, message):
    layer, arrays = load_recording("default")
    inputs = make_inputs(arrays)
    inputs[index] = paddle.to_tensor(value)
    with pytest.raises(error, match=message):
        layer(*inputs)


def test_invalid_options():
    with pytest.raises(ValueError, match="hidden_size must be positive, got 0"):
        sf.DynamicLSTM(0)
    with pytest.raises(ValueError, match=r"cell_activation must be one of .* got 'gelu'"):
        sf.DynamicLSTM(2, cell_activation="gelu")
