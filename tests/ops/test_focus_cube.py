import modes
import numpy as np
import paddle
import patterns
import pytest
import reference
from modes import assert_array_identical

import paddle_sfocus as sf

LENGTHS = np.array([[6, 5], [0, 2], [4, 3]])


def compute_weights(x, axis, floor, lengths):
    return reference.apply_to_valid_region(
        lambda crop: np.where(reference.compute_mask(crop, axis, [0, 2]), 1, floor),
        x,
        axis,
        lengths,
    )


@pytest.mark.parametrize("mode", modes.ALL)
def test_forward_uses_the_exact_floor_and_clears_padding(mode, rng):
    x = patterns.generate_cube("normal", rng, 3, 3, 6, 5, axis=3, dtype="float64")
    expected = x * compute_weights(x, 3, 1 / 3, LENGTHS)
    x[expected == 0] = np.nan
    assert_array_identical(
        modes.run_in_mode(mode, sf.FocusCube(3, [0, 2], 1 / 3), x, LENGTHS), expected
    )


@pytest.mark.parametrize("mode", modes.TRAINABLE)
@pytest.mark.parametrize("padded", [False, True])
def test_gradient_in_every_mode(mode, padded, rng):
    x = patterns.generate_cube("normal", rng, 3, 3, 6, 5, dtype="float64")
    gradient = modes.run_in_mode(
        mode, sf.FocusCube(1, [0, 2]), x, *[LENGTHS] * padded, gradient=True
    )
    assert_array_identical(
        gradient, compute_weights(x, 1, 0.1, LENGTHS if padded else [[6, 5]] * 3)
    )


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_gradient_matches_finite_differences(axis, rng):
    x = patterns.generate_cube("distinct", rng, 3, 3, 6, 5, axis, "float64")
    upstream, lengths = paddle.to_tensor(rng.randn(*x.shape)), paddle.to_tensor(LENGTHS)

    def compute_loss(tensor):
        return (sf.focus_cube(tensor, axis, [0, 2], lengths=lengths) * upstream).sum()

    tensor = paddle.to_tensor(x, stop_gradient=False)
    compute_loss(tensor).backward()
    steps = np.eye(x.size).reshape(-1, *x.shape) / 8
    slopes = [
        4
        * float(compute_loss(paddle.to_tensor(x + step)) - compute_loss(paddle.to_tensor(x - step)))
        for step in steps
    ]
    np.testing.assert_allclose(tensor.grad.numpy().ravel(), slopes, atol=1e-9)


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
def test_equals_the_unfused_expression(pattern, simd_target, rng):
    x, axis, indexes = patterns.generate_case(pattern, rng)
    upstream = paddle.to_tensor(rng.randn(*x.shape).astype(x.dtype))
    first, second = (paddle.to_tensor(x, stop_gradient=False) for _ in range(2))
    fused = sf.focus_cube(first, axis, indexes)
    unfused = second * (0.9 * sf.similarity_focus(second, axis, indexes) + 0.1)
    paddle.autograd.backward([fused, unfused], [upstream, upstream])
    np.testing.assert_allclose(fused.numpy(), unfused.numpy(), rtol=1e-6)
    np.testing.assert_allclose(first.grad.numpy(), second.grad.numpy(), rtol=1e-6)


def test_layers_describe_themselves():
    assert (
        repr(sf.FocusCube(1, (0, 2)))
        == "FocusCube(axis=1, indexes=[0, 2], ties='legacy', floor=0.1)"
    )


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_large_outputs_which_bypass_the_cache(axis, simd_target, rng):
    x = patterns.generate_cube("normal", rng, 3, 5, 401, 397, axis)
    lengths = np.array([[401, 397], [150, 33], [399, 396]])
    mask = modes.run_in_mode("dygraph", sf.SimilarityFocus(axis, [0, 2]), x, lengths)
    valid = reference.apply_to_valid_region(np.ones_like, x, axis, lengths)
    focused = modes.run_in_mode("dygraph", sf.FocusCube(axis, [0, 2], 0.5), x, lengths)
    assert_array_identical(focused, x * (mask + valid) / 2)


@pytest.mark.parametrize("mode", ["ast", "sot"])
def test_to_static_with_numpy_arguments(mode, rng):
    axis, indexes, floor = np.int64(1), list(np.array([0, 2])), np.float64(0.5)

    def apply_focus(x, lengths):
        return sf.focus_cube(x, axis, indexes, floor=floor, lengths=lengths)

    x = patterns.generate_cube("normal", rng, 3, 3, 6, 5)
    assert_array_identical(
        modes.run_in_mode(mode, apply_focus, x, LENGTHS), x * compute_weights(x, 1, 0.5, LENGTHS)
    )
