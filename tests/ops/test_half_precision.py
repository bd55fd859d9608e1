"""float16 and bfloat16, the second held in uint16 arrays as Paddle does."""

import modes
import numpy as np
import paddle
import patterns
import pytest
from modes import assert_array_identical

import paddle_sfocus as sf

pytestmark = pytest.mark.parametrize("dtype", ["float16", "bfloat16"])


def convert_to_float32(half):
    return (
        half.astype("float32")
        if half.dtype == "float16"
        else (half.astype("uint32") << 16).view("float32")
    )


def convert_to_half(x, dtype):
    """To the nearest value, ties to even."""
    with np.errstate(all="ignore"):
        if dtype == "float16":
            return x.astype("float16")
        fraction, exponent = np.frexp(x.astype("float64"))
        rounded = np.ldexp(np.round(fraction * 256) / 256, exponent).astype("float32")
    return (rounded.view("uint32") >> 16).astype("uint16")


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
def test_mask_and_match_are_those_of_the_float32_values(dtype, pattern, simd_target, rng):
    x, axis, indexes = patterns.generate_case(pattern, rng)
    half, layer = convert_to_half(x, dtype), sf.SimilarityFocus(axis, indexes)
    expected = modes.run_in_mode("dygraph", layer, convert_to_float32(half))
    assert_array_identical(
        modes.run_in_mode("dygraph", layer, half), convert_to_half(expected, dtype)
    )
    assert_array_identical(
        *(
            modes.run_in_mode("dygraph", sf.greedy_match, scores)
            for scores in (half, convert_to_float32(half))
        )
    )


@pytest.mark.parametrize("floor", [0.1, 0.5, -3.0])
def test_scaling_rounds_every_value_correctly(dtype, floor, simd_target):
    all_values = np.arange(2**16, dtype="uint16").view(
        "float16" if dtype == "float16" else "uint16"
    )
    # Whether float32 subnormals are flushed is Paddle's setting, so leave bfloat16's out.
    half = all_values[~(np.abs(convert_to_float32(all_values)) < 1e-36)].reshape(1, 1, 1, -1)
    with np.errstate(all="ignore"):
        expected = convert_to_float32(
            convert_to_half(convert_to_float32(half) * np.float32(floor), dtype)
        )
    expected[convert_to_float32(half) == np.inf] = np.inf
    assert_array_identical(
        convert_to_float32(modes.run_in_mode("dygraph", sf.FocusCube(1, [0], floor), half)),
        expected,
    )


def test_gradient(dtype, rng):
    half, upstream = (convert_to_half(rng.randn(2, 3, 7, 9), dtype) for _ in range(2))
    gradients = []
    for convert in (np.array, convert_to_float32):
        x = paddle.to_tensor(convert(half), stop_gradient=False)
        sf.focus_cube(x, 2, [1]).backward(paddle.to_tensor(convert(upstream)))
        gradients.append(x.grad.numpy())
    assert_array_identical(gradients[0], convert_to_half(gradients[1], dtype))


@pytest.mark.parametrize("mode", modes.ALL)
def test_every_mode(dtype, mode, rng):
    def apply_focus(x):
        half = x.astype(dtype)
        mask, cube = sf.similarity_focus(half, 1, [0]), sf.focus_cube(half, 1, [0], floor=0.5)
        assert mask.dtype == cube.dtype == half.dtype
        return mask.astype("float32") + cube.astype("float32")

    x = patterns.generate_cube("levels", rng, 2, 2, 7, 9)
    mask = modes.run_in_mode("dygraph", sf.SimilarityFocus(1, [0]), x)
    assert_array_identical(modes.run_in_mode(mode, apply_focus, x), mask + x * (mask + 1) / 2)
