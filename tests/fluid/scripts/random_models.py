"""Records random models under Paddle 1.8.5: random_models.py DIRECTORY COUNT [SEED]"""

import os
import random
import sys

import numpy as np
import paddle.fluid as fluid
from model_recording import record_model
from paddle.fluid import layers as L

ACTIVATIONS = [None, None, "relu", "leaky_relu", "tanh", "sigmoid", "relu6", "gelu"]


def apply_convolution(r, x):
    layout = r.choice(["NCHW", "NCHW", "NHWC"])
    options = {"bias_attr": r.choice([None, False]), "data_format": layout}
    y = L.conv2d(x, r.randint(2, 5), r.choice([1, 3]), padding="SAME", **options)
    if r.random() < 0.5:
        y = L.batch_norm(y, data_layout=layout)
    return apply_activation(r, y)


def apply_activation(r, x):
    name = r.choice(ACTIVATIONS)
    return getattr(L, name)(x) if name else x


def apply_pool(r, x):
    options = {"ceil_mode": r.random() < 0.5, "exclusive": r.random() < 0.5}
    size = r.choice([2, 3]) if min(x.shape[2:]) > 2 else 1
    kind, stride = r.choice(["max", "avg"]), r.randint(1, size)
    # A window that lies entirely in the padding would give NaN.
    padding = r.randint(0, size // 3) * (stride < size)
    return L.pool2d(x, size, kind, stride, padding, **options)


def compute_cosines(r, x):
    norms = L.unsqueeze(L.sqrt(L.reduce_sum(L.square(x), 3) + 1), [3])
    y = L.fc(x, x.shape[3], 3, bias_attr=r.choice([None, False]))
    return L.matmul(x, y, transpose_y=True) / L.matmul(norms, norms, transpose_y=True)


def apply_broadcast(r, x):
    layer = r.choice([L.elementwise_add, L.elementwise_sub, L.elementwise_mul, L.elementwise_max])
    axis = r.randint(1, 3)
    parameter = L.create_parameter(x.shape[axis : r.randint(axis + 1, 4)], "float32")
    operands = r.sample([x, parameter], 2)
    return layer(*operands, axis=axis, act=r.choice(ACTIVATIONS))


def apply_resize(r, x):
    layer = r.choice([L.resize_bilinear, L.resize_nearest])
    return layer(x, scale=r.choice([1.0, 1.3, 1.5]), align_corners=r.random() < 0.5)


CUBE_LAYERS = [
    apply_convolution,
    apply_convolution,
    apply_activation,
    apply_pool,
    compute_cosines,
    apply_broadcast,
    apply_resize,
    lambda r, x: L.fc(x, r.randint(2, 6), 3, act=r.choice(ACTIVATIONS)),
    lambda r, x: L.matmul(x, L.fc(x, x.shape[3], 3), transpose_y=True, alpha=0.25),
    lambda r, x: L.transpose(x, [0, *r.sample([1, 2, 3], 3)]),
    lambda r, x: L.concat([x, L.leaky_relu(x, 2.0)], r.randint(1, 3)),
    lambda r, x: L.scale(x, r.uniform(-2, 2), r.uniform(-1, 1)),
    lambda r, x: L.elementwise_div(x, L.reduce_mean(L.square(x)) + 1),
    lambda r, x: L.elementwise_sub(x, L.reduce_max(x, r.randint(1, 3), True) * 0.5),
    lambda r, x: L.layer_norm(L.concat([x, L.scale(x, -2, 1)], 3), begin_norm_axis=r.randint(1, 2)),
    lambda r, x: L.expand(x, [1, 1, r.randint(1, 2), 2]),
    lambda r, x: L.pad2d(x, [r.randint(0, 2) for _ in range(4)]),
    lambda r, x: L.dropout(x, 0.2),
    lambda r, x: L.conv2d_transpose(x, 2, filter_size=2),
    lambda r, x: L.prelu(x, "channel"),
]
HEADS = [
    lambda r, x: x,
    lambda r, x: L.fc(x, 3, act="softmax"),
    lambda r, x: L.fc(L.fc(x, 4, act="tanh"), 2, bias_attr=False),
    lambda r, x: L.fc(x, 3, r.randint(1, 3), act="sigmoid"),
    lambda r, x: L.flatten(x, r.randint(1, 3)),
    lambda r, x: L.topk(L.flatten(x), 1)[0],
    lambda r, x: L.concat([L.mean(x), L.reduce_max(x), L.reduce_sum(L.abs(x))]),
    lambda r, x: L.cos_sim(L.fc(x, 4), L.fc(x, 4)),
    lambda r, x: L.l2_normalize(L.pool2d(x, pool_type="avg", global_pooling=True), 1),
    lambda r, x: L.softmax(L.reduce_mean(x, [2, 3])),
]


def build_outputs(r, shape):
    x = fluid.data("x", [None, *shape[1:]])
    for _ in range(r.randint(0, 3)):
        x = r.choice(CUBE_LAYERS)(r, x)
    axis = r.randint(1, 3)
    indexes = [r.randrange(x.shape[axis]) for _ in range(r.randint(1, 2))]
    x = x * (0.9 * L.similarity_focus(separate_values(x), axis, indexes) + 0.1)
    for _ in range(r.randint(0, 3)):
        x = r.choice(CUBE_LAYERS)(r, x)
    return [r.choice(HEADS)(r, x) for _ in range(r.randint(1, 2))]


def separate_values(x):
    """Turns near ties, such as interpolation and pooling create, into exact ones."""
    return L.floor(x * 16 + 0.37)


def main(output_directory, count, first_seed=0):
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        r = random.Random(seed)
        shape = [r.randint(1, 3), r.randint(2, 4), r.randint(3, 7), r.randint(3, 7)]
        feed = {"x": np.random.RandomState(seed).randn(*shape).astype("float32")}
        combined_name = r.choice([None, "__params__"])
        directory = os.path.join(output_directory, f"random_{seed:03}")
        record_model(directory, lambda: build_outputs(r, shape), feed, seed + 1, combined_name)  # noqa: B023


if __name__ == "__main__":
    main(*sys.argv[1:])
