"""Checks converted models' gradients by finite differences: converted_gradients.py DIRECTORIES...

Each directory holds a model from model_recording.py, and receives the converted model.
"""

import sys
from pathlib import Path

import numpy as np
import paddle
from model_routes import Model, make_config

from paddle_sfocus._models.convert import convert_model

STEP = 1e-3
# Paddle 3.3.1 may crash training a loaded model after another is freed, with or without the plugin.
loaded_models = []


def check_gradients(recording):
    prefix, rng = str(recording.directory / "new"), np.random.default_rng(0)
    names = paddle.inference.create_predictor(make_config(prefix)).get_input_names()
    inputs = {
        name: paddle.to_tensor(recording.get_input(name), stop_gradient=name.endswith("_lengths"))
        for name in names
    }
    model = paddle.jit.load(prefix)
    loaded_models.append(model)
    model.train()

    def compute_loss():
        outputs = paddle.utils.flatten(model(*inputs.values()))
        return sum(output.astype("float64").sin().sum() for output in outputs)

    compute_loss().backward()
    for name, tensor in [*inputs.items(), *model.named_parameters()]:
        if tensor.stop_gradient:
            continue
        value, direction, losses = tensor.numpy(), rng.normal(size=tensor.shape), []
        for step in (STEP, -STEP, 0):
            tensor.set_value((value + step * direction).astype("float32"))
            losses.append(compute_loss().item())
        actual = 0 if tensor.grad is None else (tensor.grad.numpy() * direction).sum()
        expected = (losses[0] - losses[1]) / (2 * STEP)
        np.testing.assert_allclose(actual, expected, 0.02, 5e-3, err_msg=f"{prefix}: {name}")


def main(*directories):
    recordings = [Model(Path(directory)) for directory in directories]
    # convert forks, which is unsafe once a backward pass has started Paddle's threads.
    for recording in recordings:
        convert_model(recording.files, str(recording.directory / "new"), overwrite=True)
    for recording in recordings:
        check_gradients(recording)


if __name__ == "__main__":
    main(*sys.argv[1:])
