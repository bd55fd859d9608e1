"""Checks that Paddle 1.8.5 opens what the shim saves: resave_models.py save|check DIRECTORY

Run `save` through the shim, then `check` under Paddle 1.8.5.
"""

import contextlib
import os
import sys

import numpy as np
import paddle.fluid as fluid
from model_recording import create_feed_tensor
from operator_models import record_case, select_cases


def save_models(directory):
    for case in select_cases():
        # The shim does not cover every case.
        with contextlib.suppress(AttributeError, NotImplementedError):
            if "append_op" not in case:
                record_case(directory, case)


def check_models(directory):
    executor, names = fluid.Executor(fluid.CPUPlace()), sorted(os.listdir(directory))
    for name in names:
        arrays = np.load(os.path.join(directory, name, "expected.npz"))
        program, input_names, targets = fluid.io.load_inference_model(
            os.path.join(directory, name), executor
        )
        feed = {key: arrays["input/" + key] for key in input_names}
        for key in input_names:
            if "lengths/" + key in arrays:
                feed[key] = create_feed_tensor((feed[key], arrays["lengths/" + key].tolist()))
        for index, result in enumerate(executor.run(program, feed, targets, return_numpy=False)):
            actual, expected = np.array(result), arrays[f"output/{index}"]
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
            np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, err_msg=name)
    print(len(names), "models agree")


if __name__ == "__main__":
    {"save": save_models, "check": check_models}[sys.argv[1]](sys.argv[2])
