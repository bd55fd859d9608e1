"""The mask in every way that Paddle runs a model."""

import modes
import numpy as np
import paddle
import patterns
import pytest
import reference
from modes import assert_array_identical

import paddle_sfocus as sf


def apply_mask(x):
    return x * sf.similarity_focus(x, 1, [0, -1])


@pytest.mark.parametrize("mode", modes.ALL)
def test_forward(mode, rng):
    x = patterns.generate_cube("distinct", rng, 2, 3, 7, 9)
    assert_array_identical(
        modes.run_in_mode(mode, apply_mask, x), x * reference.compute_mask(x, 1, [0, 2])
    )


@pytest.mark.parametrize("mode", modes.TRAINABLE)
def test_gradient_passes_through_a_product_with_the_mask(mode, rng):
    x = patterns.generate_cube("distinct", rng, 2, 3, 7, 9)
    assert_array_identical(
        modes.run_in_mode(mode, apply_mask, x, gradient=True), reference.compute_mask(x, 1, [0, 2])
    )


class BehindConvolution(paddle.nn.Layer):
    def __init__(self, layout):
        super().__init__()
        self.before = paddle.nn.Conv2D(16, 16, 3, padding=1, bias_attr=False, data_format=layout)
        self.after = paddle.nn.Conv2D(16, 16, 1, bias_attr=False, data_format=layout)

    def forward(self, x):
        return self.after(sf.similarity_focus(self.before(x), 1, [0, 5]))


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("force_onednn", [False, True])
def test_predictor_behind_a_convolution(layout, force_onednn, rng, tmp_path):
    paddle.seed(0)
    model = BehindConvolution(layout)
    x = rng.randn(*((2, 16, 9, 11) if layout == "NCHW" else (2, 9, 11, 16))).astype("float32")
    mask = reference.compute_mask(model.before(paddle.to_tensor(x)).numpy(), 1, [0, 5])
    expected = model.after(paddle.to_tensor(mask)).numpy()
    modes.save_model(model, tmp_path / "model", [x], [x.shape])
    config = modes.make_predictor_config(tmp_path / "model")
    if force_onednn:
        config.enable_mkldnn()
    result = modes.run_predictor(paddle.inference.create_predictor(config), [x])
    np.testing.assert_allclose(result, expected, atol=1e-5)


class Weighted(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.weight = self.create_parameter(
            [1], default_initializer=paddle.nn.initializer.Constant(2)
        )

    def forward(self, x):
        return apply_mask(x * self.weight).sum()


@pytest.mark.skipif(not modes.PADDLE_3, reason=modes.NO_LOADED_GRADIENT)
def test_loaded_model_trains(rng, tmp_path):
    x = patterns.generate_cube("distinct", rng, 2, 3, 7, 9)
    modes.save_model(Weighted(), tmp_path / "model", [x])
    model = paddle.jit.load(str(tmp_path / "model"))
    model.train()
    model(paddle.to_tensor(x)).backward()
    assert model.parameters()[0].grad.item() == (x * reference.compute_mask(x, 1, [0, 2])).sum()


@pytest.mark.parametrize("mode", modes.GRAPHS)
def test_output_is_like_the_input_but_stops_the_gradient(mode):
    with modes.enter_graph_mode(mode):
        x = modes.make_tensor(np.zeros((2, 3, 4, 5)), shape=[-1, 3, -1, 5])
        x.stop_gradient = False
        mask = sf.similarity_focus(x, 2, [1], "focus")
        assert (mask.shape, mask.dtype, mask.stop_gradient) == (x.shape, x.dtype, True)
        if mode == "old_ir":
            assert mask.name.startswith("focus.")
