"""GPU tensors through Paddle, against the CPU. These launch no Paddle kernel."""

import numpy as np
import paddle
import patterns
import pytest
from modes import (
    assert_array_identical,
    enter_graph_mode,
    make_predictor_config,
    run_predictor,
)
from processes import run_python

import paddle_sfocus as sf

HAS_GPU = paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() > 0
pytestmark = pytest.mark.skipif(not HAS_GPU, reason="Paddle sees no GPU")
CUBE = np.random.default_rng(0).integers(8, size=(4, 3, 20, 20)).astype("float32")
LENGTHS = np.int64([[20, 20], [3, 9], [0, 5], [17, 1]])


def upload(array, place="gpu:0"):
    return None if array is None else paddle.to_tensor(array, place=place)


def compute_mask(x, lengths=None):
    return sf.similarity_focus(x, 1, [0, 2], lengths=lengths)


def compute_expected_mask(lengths=None):
    return compute_mask(upload(CUBE, "cpu"), upload(lengths, "cpu")).numpy()


def run_all_operators(place, x, axis, indexes, lengths, ties):
    tensor = paddle.to_tensor(x, place=place, stop_gradient=False)
    options = {"lengths": upload(lengths, place), "ties": ties}
    cube = sf.focus_cube(tensor, axis, indexes, floor=0.5, **options)
    results = [
        cube,
        *paddle.grad(cube, tensor, upload(x, place)),
        sf.similarity_focus(tensor, axis, indexes, **options),
        sf.greedy_match(tensor, ties=ties),
        *sf.greedy_match(tensor.detach(), threshold=0.5, maximize=False, return_scores=True),
    ]
    assert all(result.place.is_gpu_place() == (place != "cpu") for result in results)
    return [result.numpy() for result in results]


@pytest.mark.parametrize("pattern", patterns.PATTERNS)
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("ties", ["legacy", "first"])
def test_dygraph_with_gradients(pattern, dtype, ties, rng):
    for index in range(8):
        x, axis, indexes = patterns.generate_case(pattern, rng, 200 if index < 2 else 40)
        lengths = patterns.generate_lengths(rng, x, axis) if index % 2 else None
        case = upload(x, "cpu").astype(dtype).numpy(), axis, indexes, lengths, ties
        results = (run_all_operators(place, *case) for place in ("gpu:0", "cpu"))
        for actual, expected in zip(*results, strict=True):
            assert_array_identical(actual, expected)


def test_static_executor():
    with enter_graph_mode("old_ir"):
        mask = compute_mask(paddle.static.data("x", CUBE.shape))
        (actual,) = paddle.static.Executor("gpu:0").run(feed={"x": CUBE}, fetch_list=[mask])
    assert_array_identical(actual, compute_expected_mask())


def test_predictor(tmp_path):
    with enter_graph_mode("old_ir"):
        x, executor = paddle.static.data("x", CUBE.shape), paddle.static.Executor("cpu")
        # Older predictors cannot open a model that has no parameters.
        parameter = paddle.static.create_parameter(CUBE.shape, "float32")
        outputs = [compute_mask(x), compute_mask(parameter)]
        executor.run(paddle.static.default_startup_program())
        paddle.static.save_inference_model(str(tmp_path / "model"), [x], outputs, executor)
    config = make_predictor_config(tmp_path / "model")
    config.enable_use_gpu(100, 0)
    actual = run_predictor(paddle.inference.create_predictor(config), [CUBE])
    assert_array_identical(actual, compute_expected_mask())


def test_side_stream():
    x, stream = upload(CUBE), paddle.device.Stream()
    with paddle.device.stream_guard(stream):
        mask = compute_mask(x)
    stream.synchronize()
    assert_array_identical(mask.numpy(), compute_expected_mask())


def test_graph_capture_and_replay():
    from paddle.device.cuda.graphs import CUDAGraph

    x, lengths, graph = upload(np.zeros_like(CUBE)), upload(LENGTHS), CUDAGraph()
    graph.capture_begin()
    mask = compute_mask(x, lengths)
    graph.capture_end()
    x.copy_(upload(CUBE), True)
    graph.replay()
    assert_array_identical(mask.numpy(), compute_expected_mask(LENGTHS))


def test_pinned_and_empty_input():
    pinned = upload(CUBE, paddle.CUDAPinnedPlace())
    assert_array_identical(compute_mask(pinned).numpy(), compute_expected_mask())
    assert compute_mask(upload(CUBE[:0])).shape == [0, *CUBE.shape[1:]]


@pytest.mark.parametrize(("x_place", "lengths_place"), [("gpu:0", "cpu"), ("cpu", "gpu:0")])
def test_lengths_on_the_other_device(x_place, lengths_place):
    x = upload(CUBE, x_place)
    assert_array_identical(
        compute_mask(x, upload(LENGTHS, lengths_place)).numpy(), compute_expected_mask(LENGTHS)
    )
    with pytest.raises(ValueError, match="for sample 0"):
        compute_mask(x, upload(LENGTHS + 1, lengths_place))


def test_invalid_length_on_the_gpu_names_its_sample():
    code = """if True:
        import os, numpy as np, paddle, paddle_sfocus as sf
        x, lengths = np.zeros([2, 2, 2], "float32"), [[1, 1], [3, 1]]
        try:
            sf.greedy_match(paddle.to_tensor(x), lengths=paddle.to_tensor(lengths)).numpy()
        except Exception:
            import ctypes; ctypes.CDLL(None).fflush(None)
            os._exit(7)
    """
    assert "got [3, 1] for sample 1" in run_python("-c", code, status=7).stdout


def test_host_fallback_without_nvcc(tmp_path):
    code = """if True:
        import shutil
        which = shutil.which
        shutil.which = lambda name, **options: None if name == "nvcc" else which(name, **options)
        import paddle, paddle_sfocus as sf
        for _ in range(2):
            columns = sf.greedy_match(paddle.to_tensor([[1.0, 2.0]], place="gpu:0"))
        print(sf._library.HAS_CUDA, columns.place.is_gpu_place(), columns.tolist())
    """
    result = run_python("-c", code, SFOCUS_CACHE_DIR=tmp_path)
    assert result.stdout == "False True [1]\n"
    assert result.stderr.count("copied to the host") == 1
