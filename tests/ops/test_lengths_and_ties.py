from functools import partial

import modes
import numpy as np
import patterns
import pytest
import reference
from modes import assert_array_identical

import paddle_sfocus as sf


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
def test_lengths_give_the_original_on_the_cropped_plane(pattern, simd_target, legacy_kernel, rng):
    for _ in range(25):
        x, axis, indexes = patterns.generate_case(pattern, rng)
        lengths = patterns.generate_lengths(rng, x, axis).astype(rng.choice(["int32", "int64"]))
        padding = reference.apply_to_valid_region(np.ones_like, x, axis, lengths) == 0
        x[padding] = rng.choice([np.nan, np.inf, 1e30, 0], padding.sum())
        expected = reference.apply_to_valid_region(
            partial(legacy_kernel.compute_mask, axis=axis, indexes=indexes), x, axis, lengths
        )
        assert_array_identical(
            modes.run_in_mode("dygraph", sf.SimilarityFocus(axis, indexes), x, lengths), expected
        )


@pytest.mark.parametrize("mode", modes.ALL)
def test_lengths_and_first_ties_in_every_mode(mode, rng):
    x, lengths = (
        patterns.generate_cube("levels", rng, 4, 3, 9, 8, axis=2),
        np.array([[9, 8], [0, 3], [5, 7], [8, 1]]),
    )
    expected = reference.apply_to_valid_region(
        lambda crop: reference.compute_mask(crop, 2, [0, 2]), x, 2, lengths
    )
    assert_array_identical(
        modes.run_in_mode(mode, sf.SimilarityFocus(2, [0, 2], "first"), x, lengths), expected
    )


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
def test_first_ties_fall_in_row_major_order(pattern, simd_target, rng):
    for number in range(15):
        x, axis, indexes = patterns.generate_case(pattern, rng, 40 if number else 120)
        mask = modes.run_in_mode("dygraph", sf.SimilarityFocus(axis, indexes, ties="first"), x)
        assert_array_identical(mask, reference.compute_mask(x, axis, indexes))
