"""Very large tensors, memory use, and running out of memory."""

import json

import numpy as np
import paddle
import pytest
import reference
from modes import assert_array_identical
from processes import run_test_program

import paddle_sfocus as sf

# Freed blocks go back to the system at once, so that resident memory is what is in use.
NO_RECYCLING = {"MALLOC_MMAP_THRESHOLD_": 2**16}


@pytest.mark.parametrize("function", [sf.similarity_focus, sf.focus_cube, sf.greedy_match])
def test_an_oversized_view_is_rejected_before_it_is_copied(function):
    """A copy would take 4 TB."""
    view = paddle.as_strided(paddle.zeros([1]), [1, 1, 2**20, 2**20], [0, 0, 0, 0])
    with pytest.raises(ValueError, match=r"fewer than 2\^31 cells, got 1048576 x 1048576"):
        function(view) if function is sf.greedy_match else function(view, 1, [0])


def test_running_out_of_memory_raises():
    result = run_test_program("out_of_memory.py", MALLOC_ARENA_MAX=1, **NO_RECYCLING)
    assert result.stdout.split() == ["caller", "worker", "mask", "cube"]


def test_memory_is_flat_over_100000_calls():
    assert int(run_test_program("memory_use.py", "calls").stdout) < 2**20


@pytest.mark.parametrize(
    "sides",
    [(1500, 1500), (2**20, 2), (2, 2**20), pytest.param((4800, 4800), marks=pytest.mark.heavy)],
    ids=str,
)
def test_scratch_is_bounded_and_not_kept(sides):
    usage = json.loads(run_test_program("memory_use.py", "scratch", *sides, **NO_RECYCLING).stdout)
    assert len(usage) == 12
    for pattern, (peak, kept) in usage.items():
        assert peak <= 24 * np.prod(sides), pattern
        assert kept < 2**22, pattern


@pytest.mark.heavy
@pytest.mark.parametrize("axis", [1, 3])
def test_more_than_2_to_the_31_elements(axis, rng):
    """Needs 14 GB. The last sample lies wholly past element 2^31."""
    planes = rng.randn(2, 1, 96, 96).astype("float16")
    sample = np.moveaxis(planes.repeat(64, 1), 1, axis)
    expected = reference.compute_mask(sample, axis, [-1])
    batch = 2**31 // sample[0].size + 2
    x = np.broadcast_to(sample[0], (batch, *sample.shape[1:])).copy()
    x[-1] = sample[1]
    x = paddle.to_tensor(x)

    def check(output, first_and_last):
        samples = output.numpy()
        assert_array_identical(samples[-1], first_and_last[1])
        assert all(one.tobytes() == first_and_last[0].tobytes() for one in samples[:-1])

    check(sf.similarity_focus(x, axis, [-1], ties="first"), expected)
    check(
        sf.focus_cube(x, axis, [-1], floor=0.5, ties="first"),
        np.where(expected, sample, sample * np.float16(0.5)),
    )
    matches = [[reference.compute_match(plane) for plane in one] for one in sample]
    check(sf.greedy_match(x, ties="first"), np.array(matches))
