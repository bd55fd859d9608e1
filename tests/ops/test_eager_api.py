"""Dygraph's direct route to the kernels gives what Paddle's dispatch gives."""

import numpy as np
import paddle
import pytest
from modes import assert_array_identical

import paddle_sfocus as sf
from paddle_sfocus import _library

CALLS = {
    "mask": lambda x, lengths: sf.similarity_focus(x, 2, [0, -1], lengths=lengths, ties="first"),
    "cube": lambda x, lengths: sf.focus_cube(x, 2, (1,), floor=0.3, lengths=lengths),
    "match": lambda x, lengths: sf.greedy_match(x.flatten(1, 2), lengths=lengths),
}


@pytest.fixture
def x(rng):
    # A view that starts inside its memory.
    return paddle.to_tensor(rng.randint(4, size=(3, 5, 6, 7)).astype("float32"))[1:]


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("lengths", [None, [[5, 2], [3, 7]]])
def test_direct_call_equals_paddle_dispatch(name, lengths, x, monkeypatch):
    lengths = lengths and paddle.to_tensor(lengths)
    direct = CALLS[name](x, lengths)

    def run_custom_op(*arguments):
        outputs = paddle.base.core.eager._run_custom_op(f"sfocus_{name}", *arguments)
        return outputs[0] if len(outputs) == 1 else outputs

    monkeypatch.setattr(_library.eager_api, f"sfocus_{name}", run_custom_op)
    assert_array_identical(direct.numpy(), CALLS[name](x, lengths).numpy())
    assert direct.stop_gradient and direct.name


def test_lengths_that_are_not_contiguous(x):
    lengths = np.array([[5, 2], [3, 4]])
    view = paddle.to_tensor(lengths.T.copy()).transpose([1, 0])
    assert_array_identical(
        CALLS["mask"](x, view).numpy(), CALLS["mask"](x, paddle.to_tensor(lengths)).numpy()
    )


def test_a_result_can_become_a_leaf(x):
    mask = sf.similarity_focus(x, 1, [0])
    mask.stop_gradient = False
    (mask * x).sum().backward()
    assert_array_identical(mask.grad.numpy(), x.numpy())
