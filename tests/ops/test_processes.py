"""Threads, forks, workers, predictors and distributed jobs."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import modes
import numpy as np
import paddle
import patterns
import pytest
import reference
from modes import assert_array_identical
from paddle import inference
from processes import run_python, run_test_program

import paddle_sfocus as sf

PRINT_THREADS = "import paddle_sfocus as sf; print(sf.get_num_threads())"


def generate_batches(rng):
    """Eight inputs that are worth several threads, each with its reference mask."""
    inputs = [patterns.generate_cube("distinct", rng, 1, 2, 48, 48) for _ in range(8)]
    return [(x.repeat(32, 0), reference.compute_mask(x, 1, [0, 1]).repeat(32, 0)) for x in inputs]


def test_eight_python_threads(rng):
    def check_result(x, expected):
        for _ in range(30):
            assert_array_identical(
                sf.similarity_focus(paddle.to_tensor(x), 1, [0, 1]).numpy(), expected
            )

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check_result, *zip(*generate_batches(rng), strict=True)))


def test_cloned_predictors_in_threads(rng, tmp_path):
    cases = generate_batches(rng)
    modes.save_model(modes.Wrapped(sf.SimilarityFocus(1, [0, 1])), tmp_path / "model", cases[0][:1])
    first = inference.create_predictor(modes.make_predictor_config(tmp_path / "model"))

    def check_result(predictor, case):
        for _ in range(30):
            assert_array_identical(modes.run_predictor(predictor, case[:1]), case[1])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check_result, [first.clone() for _ in cases], cases))


@pytest.mark.parametrize(("method", "threads"), [("fork", "1"), ("spawn", "3")])
def test_data_loader_workers(method, threads):
    result = run_test_program("loader_workers.py", method, SFOCUS_NUM_THREADS=3, timeout=120)
    assert result.stdout.split() == [threads] * 6


def test_two_processes_train_like_one(tmp_path):
    for count in (1, 2):
        file = tmp_path / f"{count}.npy"
        run_test_program("data_parallel.py", count, file, cwd=tmp_path, GLOO_SOCKET_IFNAME="lo")
    np.testing.assert_allclose(np.load(tmp_path / "2.npy"), np.load(tmp_path / "1.npy"), atol=1e-5)


@pytest.mark.skipif(not modes.PADDLE_3, reason="Paddle 2.6 cannot reshard on the CPU")
def test_dist_tensors_give_single_process_results(tmp_path):
    result = run_test_program("dist_tensors.py", cwd=tmp_path, GLOO_SOCKET_IFNAME="lo")
    assert result.stdout.count("all cases agree") == 2


def test_thread_count_follows_the_affinity_mask_and_not_openmp():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    code = f"{PRINT_THREADS}; {pin}; {PRINT_THREADS}"
    counts = run_python("-c", code, SFOCUS_NUM_THREADS="", OMP_NUM_THREADS=1).stdout.split()
    assert counts == [str(len(os.sched_getaffinity(0))), "1"]


def test_set_num_threads_overrides_the_variable():
    code = f"{PRINT_THREADS}; sf.set_num_threads(5); {PRINT_THREADS}"
    assert run_python("-c", code, SFOCUS_NUM_THREADS=3).stdout.split() == ["3", "5"]


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
@pytest.mark.parametrize("shape", [(40, 3, 50, 61), (1, 1, 600, 610)], ids=["batch", "one plane"])
def test_results_do_not_depend_on_threads(pattern, shape, rng):
    x, results = paddle.to_tensor(patterns.generate_cube(pattern, rng, *shape)), []
    default = sf.get_num_threads()
    try:
        for threads in (1, 2, 7):
            sf.set_num_threads(threads)
            outputs = (
                sf.similarity_focus(x, 1, list(range(0, shape[1], 2))),
                sf.focus_cube(x, 1, [-1], ties="first"),
                sf.greedy_match(x),
                sf.greedy_match(x, maximize=False),
            )
            results.append([output.numpy().tobytes() for output in outputs])
    finally:
        sf.set_num_threads(default)
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    ("count", "error"),
    [
        (0, ValueError),
        (-1, ValueError),
        (1025, ValueError),
        (2**64, ValueError),
        (1.0, TypeError),
        (True, TypeError),
    ],
)
def test_invalid_thread_count(count, error):
    before = sf.get_num_threads()
    with pytest.raises(error, match=f"n must be .*, got {count}"):
        sf.set_num_threads(count)
    assert sf.get_num_threads() == before


@pytest.mark.parametrize(
    ("name", "value"),
    [("SFOCUS_NUM_THREADS", "0"), ("SFOCUS_NUM_THREADS", "two"), ("SFOCUS_VECTOR_WIDTH", "neon")],
)
def test_invalid_environment_variable(name, value):
    stderr = run_python("-c", PRINT_THREADS, status=1, **{name: value}).stderr
    assert re.search(f"ValueError: {name} must be .*, got '?{value}", stderr)
