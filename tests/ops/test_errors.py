"""Bad arguments get the contract's exception, with the cause, in every mode."""

import modes
import numpy as np
import paddle
import pytest

import paddle_sfocus as sf
from paddle_sfocus import _library

CUBE = np.zeros((2, 3, 4, 5), "float32")
LENGTHS = np.ones((2, 2), "int64")
BAD_ARGUMENTS = [
    ({"lengths": [[1, 1], [1, 1]]}, TypeError, "lengths must be a dense Paddle tensor, got list"),
    ({"lengths": LENGTHS / 1}, TypeError, "lengths must be int32 or int64, got float64"),
    ({"lengths": LENGTHS[0]}, ValueError, r"lengths must have shape \[2, 2\], got \[2\]"),
    ({"lengths": LENGTHS[:1]}, ValueError, r"lengths must have shape \[2, 2\], got \[1, 2\]"),
    ({"input": CUBE.tolist()}, TypeError, "input must be a dense Paddle tensor, got list"),
    ({"input": None}, TypeError, "input must be a dense Paddle tensor, got NoneType"),
    ({"input": CUBE.astype("int32")}, TypeError, "input must be b?float16, .* got int32"),
    ({"input": CUBE[0]}, ValueError, r"input must have 4 dimensions, got shape \[3, 4, 5\]"),
    ({"axis": 1.0}, TypeError, "axis must be an integer, got 1.0"),
    ({"axis": True}, TypeError, "axis must be an integer, got True"),
    ({"axis": 0}, ValueError, "axis must be 1, 2 or 3, got 0"),
    ({"axis": -1}, ValueError, "axis must be 1, 2 or 3, got -1"),
    ({"axis": 2**32 + 1}, ValueError, "axis must fit in int32, got 4294967297"),
    ({"indexes": 0}, TypeError, "indexes must be a sequence of integers, got 0"),
    ({"indexes": [np.float32(0.5)]}, TypeError, "indexes must be a sequence of integers"),
    ({"indexes": [True]}, TypeError, "indexes must be a sequence of integers"),
    ({"indexes": []}, ValueError, "indexes must name at least one plane"),
    ({"indexes": [0, 3]}, ValueError, r"indexes must be in \[-3, 3\) on axis 1, got 3"),
    ({"indexes": [-4]}, ValueError, r"indexes must be in \[-3, 3\) on axis 1, got -4"),
    ({"indexes": [2**32]}, ValueError, "indexes must fit in int32, got 4294967296"),
    ({"ties": "last"}, ValueError, "ties must be 'legacy' or 'first', got 'last'"),
    ({"ties": None}, ValueError, "ties must be 'legacy' or 'first', got 'None'"),
]


@pytest.mark.parametrize("mode", modes.GRAPHS)
@pytest.mark.parametrize("function", [sf.similarity_focus, sf.focus_cube])
@pytest.mark.parametrize(("change", "error", "message"), BAD_ARGUMENTS)
def test_bad_argument(mode, function, change, error, message):
    assert_raises_error(
        mode, function, {"input": CUBE, "axis": 1, "indexes": [0], **change}, error, message
    )


@pytest.mark.parametrize("mode", modes.GRAPHS)
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"scores": CUBE[0, 0, 0]}, ValueError, r"scores must have 2 or more .* got shape \[5\]"),
        ({"scores": LENGTHS}, TypeError, "scores must be b?float16, .* got int64"),
        ({"lengths": LENGTHS}, ValueError, r"lengths must have shape \[2, 3, 2\], got \[2, 2\]"),
        ({"ties": "any"}, ValueError, "ties must be 'legacy' or 'first', got 'any'"),
    ],
)
def test_bad_match_argument(mode, change, error, message):
    assert_raises_error(mode, sf.greedy_match, {"scores": CUBE, **change}, error, message)


@pytest.mark.parametrize(
    ("floor", "error"), [("0.1", TypeError), (None, TypeError), (np.nan, ValueError)]
)
def test_bad_floor(floor, error):
    with pytest.raises(error, match="floor must be"):
        sf.focus_cube(paddle.to_tensor(CUBE), 1, [0], floor=floor)
    with pytest.raises(error, match="floor must be"):
        sf.FocusCube(1, [0], floor)


@pytest.mark.parametrize("mode", modes.ALL)
@pytest.mark.parametrize("bad", [[-1, 2], [5, 5], [4, 6], [2**32 + 1, 1]])
def test_length_out_of_range(mode, bad):
    message = (
        rf"lengths must be between \[0, 0\] and \[4, 5\], got \[{bad[0]}, {bad[1]}\] for sample 1"
    )
    with pytest.raises(ValueError if mode == "dygraph" else Exception, match=message):
        modes.run_in_mode(mode, sf.SimilarityFocus(1, [0]), CUBE, np.array([[1, 1], bad]))


def assert_raises_error(mode, function, arguments, error, message):
    with modes.enter_graph_mode(mode):
        arguments = {
            name: modes.make_tensor(value, name) if isinstance(value, np.ndarray) else value
            for name, value in arguments.items()
        }
        with pytest.raises(error, match=message):
            function(**arguments)


def test_numpy_array_is_not_a_tensor():
    with pytest.raises(TypeError, match="input must be a dense Paddle tensor, got ndarray"):
        sf.similarity_focus(CUBE, 1, [0])


@pytest.mark.parametrize("mode", modes.ALL)
def test_index_out_of_range_at_run_time(mode):
    with pytest.raises(Exception, match=r"indexes must be in \[-3, 3\) on axis 1, got 3"):
        modes.run_in_mode(mode, lambda x: sf.similarity_focus(x, 1, [3]), CUBE)
    assert sf.similarity_focus(paddle.to_tensor(CUBE), 1, [2]).sum() == 2 * 3 * 4


@pytest.mark.parametrize("mode", ["pir", "old_ir"])
def test_plane_past_the_limit(mode):
    with modes.enter_graph_mode(mode), pytest.raises(ValueError, match=r"fewer than 2\^31 cells"):
        sf.similarity_focus(modes.make_tensor(CUBE, shape=[1, 1, 2**16, 2**15]), 1, [0])


def make_selected_rows():
    table = paddle.nn.Embedding(4, 3, sparse=True)
    table(paddle.to_tensor([1])).backward()
    return table.weight.grad


def make_cleared_tensor():
    tensor = paddle.to_tensor(CUBE)
    tensor._clear_data()
    return tensor


def make_lazy_parameter():
    with paddle.LazyGuard():
        return paddle.nn.Conv2D(2, 2, 3).weight


@pytest.mark.parametrize(
    ("make_tensor", "kind"),
    [
        (make_selected_rows, "SelectedRows"),
        (lambda: paddle.to_tensor(CUBE + 1).to_sparse_coo(4), "a sparse COO tensor"),
        (lambda: paddle.to_tensor(CUBE[0] + 1).to_sparse_csr(), "a sparse CSR tensor"),
        (paddle.Tensor, "an uninitialized tensor"),
        (make_cleared_tensor, "an uninitialized tensor"),
        (make_lazy_parameter, "an uninitialized tensor"),
    ],
)
@pytest.mark.parametrize(
    "function", [sf.SimilarityFocus(1, [0]), sf.FocusCube(1, [0]), sf.greedy_match]
)
def test_unsupported_tensor_kind(function, make_tensor, kind):
    with pytest.raises(
        TypeError, match=f"(input|scores) must be a dense Paddle tensor, got {kind}"
    ):
        function(make_tensor())
    with pytest.raises(TypeError, match=f"lengths must be a dense Paddle tensor, got {kind}"):
        function(paddle.to_tensor(CUBE), lengths=make_tensor())


def test_kernel_checks_tensor_kind():
    """Saved models reach the kernel without the Python checks."""
    sparse = paddle.to_tensor(CUBE + 1).to_sparse_coo(4)
    with pytest.raises(ValueError, match="expected a dense tensor, got a sparse"):
        _library.eager_api.sfocus_mask(sparse, None, 1, (0,), "legacy")


def test_selected_rows_variable():
    with modes.enter_graph_mode("old_ir"):
        block = paddle.static.default_main_program().global_block()
        rows = block.create_var(
            shape=CUBE.shape, dtype="float32", type=paddle.base.core.VarDesc.VarType.SELECTED_ROWS
        )
        with pytest.raises(TypeError, match="got a variable of type SELECTED_ROWS"):
            sf.focus_cube(rows, 1, [0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((4, [0]), "axis must be 1, 2 or 3"), ((1, []), "at least one"), ((1, [0], "x"), "ties must")],
)
def test_layer_validates_at_construction(arguments, message):
    with pytest.raises(ValueError, match=message):
        sf.SimilarityFocus(*arguments)
