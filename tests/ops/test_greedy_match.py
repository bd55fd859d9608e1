import collections

import modes
import numpy as np
import paddle
import patterns
import pytest
import reference
from modes import assert_array_identical

import paddle_sfocus as sf


@pytest.mark.parametrize("leading", [(), (3,), (2, 1, 3), (0, 2)])
@pytest.mark.parametrize("sides", [(5, 8), (8, 5), (4, 0), (0, 4)])
def test_any_leading_dimensions(leading, sides, rng):
    scores = rng.randn(*leading, *sides)
    expected = np.empty((*leading, sides[0]), "int64")
    for plane in np.ndindex(leading):
        expected[plane] = reference.compute_match(scores[plane])
    assert_array_identical(modes.run_in_mode("dygraph", sf.greedy_match, scores), expected)


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
def test_picks_are_the_originals(pattern, legacy_kernel, rng):
    x = patterns.generate_cube(pattern, rng, 4, 1, 23, 19)
    mask = legacy_kernel.compute_mask(x, 1, [0])
    assert_array_identical(
        sf.greedy_match(paddle.to_tensor(x), threshold=None).numpy(),
        np.where(mask.any(3), mask.argmax(3), -1),
    )


@pytest.mark.parametrize("mode", modes.ALL)
def test_lengths_in_every_mode(mode, rng):
    scores = patterns.generate_cube("levels", rng, 2, 3, 7, 6)
    lengths, expected = rng.randint(7, size=(2, 3, 2)), np.full((2, 3, 7), -1)
    for plane in np.ndindex(2, 3):
        rows, columns = lengths[plane]
        expected[plane][:rows] = reference.compute_match(scores[plane][:rows, :columns])
    columns = modes.run_in_mode(
        mode, lambda x, n: sf.greedy_match(x, lengths=n, ties="first"), scores, lengths
    )
    assert_array_identical(columns, expected)


@pytest.mark.parametrize("mode", modes.TRAINABLE)
def test_a_loss_on_the_matched_scores_trains(mode, rng):
    def select_matched(scores):
        return scores * paddle.nn.functional.one_hot(sf.greedy_match(scores), 6)

    x = patterns.generate_cube("distinct", rng, 2, 1, 4, 6)
    assert_array_identical(
        modes.run_in_mode(mode, select_matched, x, shapes=[x.shape], gradient=True),
        reference.compute_mask(x, 1, [0]),
    )


def filter_matches(scores, columns, threshold, maximize):
    """Returns the columns and scores that remain after the ineligible matches are removed."""
    matched = np.take_along_axis(scores, columns.clip(0)[..., None], -1)[..., 0]
    is_kept = columns >= 0
    if threshold is not None:
        exact = matched.astype("float64")
        is_kept &= exact > threshold if maximize else exact < threshold
    return np.where(is_kept, columns, -1), np.where(is_kept, matched, 0)


@pytest.mark.parametrize("maximize", [True, False])
@pytest.mark.parametrize("pattern", patterns.PATTERNS)
def test_matches_are_the_originals_less_the_ineligible(pattern, maximize, legacy_kernel, rng):
    for shape in [(4, 4), (23, 19), (30, 30), (90, 3), (80, 80)]:
        x = patterns.generate_cube(pattern, rng, 2, 1, *shape)
        x[0][rng.rand(1, *shape) < 0.3] = -np.inf if maximize else np.inf
        mask = legacy_kernel.compute_mask(x if maximize else -x, 1, [0])
        planes = (x if maximize else -x)[:, 0]
        all_columns = {
            "legacy": np.where(mask.any(3), mask.argmax(3), -1),
            "first": np.array([[reference.compute_match(plane)] for plane in planes]),
        }
        values = rng.choice(np.nan_to_num(x[1]).ravel(), 3).astype("float64")
        for threshold in [None, -np.inf if maximize else np.inf, *values, *np.nextafter(values, 0)]:
            for ties, columns in all_columns.items():
                actual = sf.greedy_match(
                    paddle.to_tensor(x),
                    ties=ties,
                    threshold=threshold,
                    maximize=maximize,
                    return_scores=True,
                )
                for pair in zip(
                    actual, filter_matches(x, columns, threshold, maximize), strict=True
                ):
                    assert_array_identical(pair[0].numpy(), pair[1])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_threshold_is_compared_exactly(dtype, rng):
    magnitudes = [0, 5e-324, 1e-310, 1e-45, 1e-40, 6e-8, 1e-5, 0.1, 1, 65504, 3e38, 1e300, np.inf]
    numbers = np.array([*magnitudes, *-np.array(magnitudes), np.nan])
    tensor = paddle.to_tensor(numbers.reshape(-1, 1, 1)).astype(dtype)
    values = tensor.astype("float64").numpy().ravel()
    thresholds = np.concatenate([numbers[:-1], values[:-1]])
    for threshold in [
        *thresholds,
        *np.nextafter(thresholds, np.inf),
        *np.nextafter(thresholds, -np.inf),
    ]:
        columns = sf.greedy_match(tensor, threshold=threshold)
        assert_array_identical(columns.numpy().ravel() == 0, values > threshold, str(threshold))


def test_default_excludes_nan_and_the_worst_infinity():
    scores = paddle.to_tensor([[4, -np.inf, np.nan], [6, -np.inf, np.nan], [0, np.nan, np.nan]])
    assert sf.greedy_match(scores).tolist() == [-1, 0, -1]
    assert sf.greedy_match(-scores, maximize=False).tolist() == [-1, 0, -1]
    assert sf.greedy_match(scores, threshold=None).tolist() == [1, 0, 2]


@pytest.mark.parametrize("mode", modes.ALL)
def test_scores_and_their_gradient_in_every_mode(mode, rng):
    def compute_scores(x):
        return sf.greedy_match(x, threshold=-1, maximize=False, return_scores=True)[1] * 3

    x = rng.randn(2, 3, 7, 5).astype("float32")
    columns = np.array([[reference.compute_match(-plane) for plane in sample] for sample in x])
    columns, scores = filter_matches(x, columns, -1, False)
    assert_array_identical(modes.run_in_mode(mode, compute_scores, x), scores * 3)
    if mode in modes.TRAINABLE:
        expected = np.float32(3) * (columns[..., None] == np.arange(5))
        assert_array_identical(modes.run_in_mode(mode, compute_scores, x, gradient=True), expected)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
@pytest.mark.parametrize("shape", [(3, 2), (2, 0), (0, 2, 2)])
def test_scores_do_not_depend_on_stop_gradient(shape, dtype, rng):
    x = paddle.to_tensor(rng.randn(*shape)).astype(dtype)
    expected = sf.greedy_match(x, return_scores=True)[1]
    x.stop_gradient = False
    assert_array_identical(sf.greedy_match(x, return_scores=True)[1].numpy(), expected.numpy())


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"threshold": np.nan}, ValueError),
        ({"threshold": "1"}, TypeError),
        ({"maximize": "no"}, TypeError),
    ],
)
def test_invalid_option(options, error):
    with pytest.raises(error, match=next(iter(options))):
        sf.greedy_match(paddle.eye(2), **options)


@pytest.mark.parametrize("indexes", [range(2), np.arange(2), collections.deque([0, 1])])
def test_indexes_may_be_any_sequence(indexes, rng):
    x = rng.randn(2, 3, 4, 4)
    assert_array_identical(
        sf.SimilarityFocus(1, indexes)(paddle.to_tensor(x)).numpy(),
        reference.compute_mask(x, 1, [0, 1]),
    )
