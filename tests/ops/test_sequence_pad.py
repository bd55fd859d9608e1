"""The errors of the restored sequence_pad. tests/fluid compares its values with Paddle 1.8.5's."""

import modes
import numpy as np
import paddle
import pytest

from paddle_sfocus._compat import old_ir

pytestmark = pytest.mark.skipif(not modes.PADDLE_3, reason="Paddle 2 has its own sequence_pad")
STEPS, ZERO = np.ones((5, 2), "float32"), np.zeros(1, "float32")


@pytest.mark.parametrize(
    ("steps", "lod", "pad_value", "max_length", "message"),
    [
        (STEPS, [], ZERO, -1, "requires one level of sequence offsets"),
        (STEPS, [[0, 2], [0, 2, 5]], ZERO, -1, "requires one level of sequence offsets"),
        (STEPS, [[0, 2, 5]], ZERO, 2, "maxlen must be at least 3, got 2"),
        (STEPS, [[0, 2, 5]], np.zeros(3, "float32"), -1, r"one value or one step, .* shape \[3\]"),
        (STEPS, [[0, 2, 5]], np.zeros(1), -1, "pad_value must be float32 .* got float64"),
        (STEPS[:, 0], [[0, 2, 5]], ZERO, -1, r"requires 2 or more dimensions, got shape \[5\]"),
    ],
)
def test_invalid_input(steps, lod, pad_value, max_length, message):
    packed = old_ir.LoDTensor()
    packed.set(steps, paddle.CPUPlace())
    packed.set_lod(lod)
    with modes.enter_graph_mode("old_ir"), pytest.raises(ValueError, match=message):
        inputs = {"X": modes.make_tensor(steps), "PadValue": modes.make_tensor(pad_value, "pad")}
        outputs = {"Out": "float32", "Length": "int64"}
        results = old_ir.append_op("sequence_pad", inputs, outputs, {"padded_length": max_length})
        paddle.static.Executor().run(feed={"x": packed, "pad": pad_value}, fetch_list=results)
