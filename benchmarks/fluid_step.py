"""Times a fluid training step. Run it with Paddle 1.8.5, and with `paddle-sfocus run`."""

import timeit

import numpy as np
from paddle import fluid
from paddle.fluid import layers

cube, label = fluid.data("cube", [None, 4, 32, 32]), fluid.data("label", [None, 1], "int64")
features = cube * (0.1 + 0.9 * layers.similarity_focus(cube, 1, [1, 2]))
features = layers.pool2d(layers.conv2d(features, 8, 3, act="relu"), 2, "max", 2)
scores = layers.fc(layers.fc(features, 32, act="tanh"), 2)
loss = layers.mean(layers.softmax_with_cross_entropy(scores, label))
fluid.optimizer.Adam(1e-3).minimize(loss)
executor = fluid.Executor(fluid.CPUPlace())
executor.run(fluid.default_startup_program())
rng = np.random.RandomState(0)
for batch_size in (1, 64):
    feed = {
        "cube": rng.randn(batch_size, 4, 32, 32).astype("float32"),
        "label": rng.randint(2, size=(batch_size, 1)),
    }
    timer = timeit.Timer(lambda feed=feed: executor.run(feed=feed, fetch_list=[loss]))
    print(f"Batch {batch_size}: {min(timer.repeat(15, 5)) / 5 * 1e3:.3g} ms")
