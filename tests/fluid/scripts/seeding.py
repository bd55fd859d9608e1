"""Gives a fluid program the same weights under any Paddle."""

import zlib

import numpy as np
from paddle import fluid


def generate_values(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape).astype("float32")


def set_weights(program):
    """By name, so a parameter that is named differently gets different values."""
    for parameter in program.global_block().all_parameters():
        if parameter.trainable:
            tensor = fluid.global_scope().find_var(parameter.name).get_tensor()
            value = generate_values(parameter.name, parameter.shape) / 2
            tensor.set(value.astype(np.array(tensor).dtype), fluid.CPUPlace())
