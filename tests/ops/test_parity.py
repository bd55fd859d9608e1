"""The mask against three references: NumPy, Paddle 1.8.5's recordings and the live 2.6.2 kernel."""

import modes
import numpy as np
import paddle
import patterns
import pytest
import reference
from modes import assert_array_identical
from paths import FIXTURES

import paddle_sfocus as sf

RECORDED = np.load(FIXTURES / "masks_1.8.5.npz")
each_graph = pytest.mark.parametrize("mode", modes.GRAPHS)


def compute_mask(mode, x, axis, indexes):
    return modes.run_in_mode(mode, lambda cube: sf.similarity_focus(cube, axis, indexes), x)


@each_graph
def test_documented_example(mode):
    x = np.zeros((2, 3, 2, 2), "float32")
    x[:, 0] = [[[0.8, 0.1], [0.4, 0.5]], [[0.2, 0.5], [0.3, 0.4]]]
    assert compute_mask(mode, x, 1, [0]).tolist() == [
        [[[1, 0], [0, 1]]] * 3,
        [[[0, 1], [1, 0]]] * 3,
    ]


@each_graph
def test_equals_numpy_without_ties(mode, simd_target, rng):
    for _ in range(30):
        x, axis, indexes = patterns.generate_case("distinct", rng)
        assert_array_identical(
            compute_mask(mode, x, axis, indexes), reference.compute_mask(x, axis, indexes)
        )


@each_graph
def test_equals_paddle_1_8_5(mode, simd_target):
    names = [key.removesuffix(".x") for key in RECORDED if key.endswith(".x")]
    assert {"subnormal_float32", "subnormal_float64", "depth_limit_axis1"} <= set(names)
    for name in names:
        x, axis, expected = (RECORDED[f"{name}.{part}"] for part in ("x", "axis", "out"))
        assert_array_identical(
            compute_mask(mode, x, int(axis), [0, 1]), expected.astype(x.dtype), name
        )


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
@pytest.mark.parametrize(("mode", "cases"), [("dygraph", 100), ("pir", 5), ("old_ir", 5)])
def test_equals_live_kernel(mode, cases, pattern, simd_target, legacy_kernel, rng):
    for number in range(cases):
        x, axis, indexes = patterns.generate_case(pattern, rng, 150 if number % 25 == 0 else 40)
        assert_array_identical(
            compute_mask(mode, x, axis, indexes), legacy_kernel.compute_mask(x, axis, indexes)
        )


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
def test_large_and_thin_planes_equal_live_kernel(pattern, simd_target, legacy_kernel, rng):
    for sides in [(530, 515), (1, 3000), (3000, 2)]:
        x = patterns.generate_cube(pattern, rng, 1, 1, *sides)
        assert_array_identical(
            compute_mask("dygraph", x, 1, [0]), legacy_kernel.compute_mask(x, 1, [0])
        )


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_many_small_planes_equal_live_kernel(pattern, dtype, simd_target, legacy_kernel, rng):
    """The shapes lie on both sides of each limit of the matcher that has one plane in a lane."""
    for sides in [(1, 1), (4, 4), (3, 6), (4, 8), (8, 8), (8, 16), (16, 16), (1, 31), (32, 1)]:
        axis, batch_size = rng.randint(1, 4), rng.randint(1, 100)
        x = patterns.generate_cube(pattern, rng, batch_size, 2, *sides, axis, dtype)
        assert_array_identical(
            compute_mask("dygraph", x, axis, [1, 0]), legacy_kernel.compute_mask(x, axis, [1, 0])
        )


@each_graph
def test_nan_ranks_as_minus_infinity(mode, simd_target, legacy_kernel, rng):
    for pattern in patterns.PATTERNS:
        x, axis, indexes = patterns.generate_case(pattern, rng)
        is_nan = rng.rand(*x.shape) < rng.rand()
        with_nan = np.where(is_nan, rng.choice([np.nan, -np.nan], x.shape).astype(x.dtype), x)
        x[is_nan] = -np.inf
        assert_array_identical(
            compute_mask(mode, with_nan, axis, indexes),
            legacy_kernel.compute_mask(x, axis, indexes),
        )


def test_negative_repeated_and_numpy_indexes(rng):
    x = patterns.generate_cube("distinct", rng, 2, 5, 6, 7, axis=2)
    for indexes in [(-1, 0), [4, 4, -5], [np.int64(4), np.uint8(0)]]:
        assert_array_identical(
            compute_mask("dygraph", x, np.int32(2), indexes), reference.compute_mask(x, 2, [0, 4])
        )


def test_views_work_and_the_input_is_unchanged(rng):
    x = patterns.generate_cube("distinct", rng, 3, 4, 9, 8)
    tensor = paddle.to_tensor(x)
    for view, expected_view in [
        (tensor.transpose([0, 3, 2, 1]), x.transpose(0, 3, 2, 1)),
        (tensor[1:], x[1:]),
        (tensor[:, :, 1::2, 2:], x[:, :, 1::2, 2:]),
    ]:
        assert_array_identical(
            sf.similarity_focus(view, 1, [1]).numpy(), reference.compute_mask(expected_view, 1, [1])
        )
        assert_array_identical(view.numpy(), expected_view)


@each_graph
@pytest.mark.parametrize("shape", [(0, 2, 3, 3), (2, 2, 0, 3), (2, 2, 3, 0)])
def test_empty_input(mode, shape):
    if mode != "dygraph" and not modes.PADDLE_3:
        pytest.skip("Paddle 2.6's static graphs reject empty tensors")
    x = np.zeros(shape, "float32")
    assert_array_identical(compute_mask(mode, x, 1, [0]), x)
