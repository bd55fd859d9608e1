"""Trains through FocusCube and saves the weights: data_parallel.py PROCESSES FILE"""

import sys

import numpy as np
import paddle
import paddle.distributed as dist
from paddle import nn

import paddle_sfocus as sf


def train(file):
    processes, rank = dist.get_world_size(), dist.get_rank()
    paddle.seed(0)
    layers = nn.Sequential(
        nn.Conv2D(2, 3, 1), sf.FocusCube(1, [0, 2]), nn.Flatten(), nn.Linear(3 * 6 * 7, 1)
    )
    model, before = layers, layers[0].weight.numpy()
    if processes > 1:
        dist.init_parallel_env()
        model = paddle.DataParallel(layers)
    optimizer = paddle.optimizer.SGD(0.05, parameters=model.parameters())
    rng = np.random.RandomState(0)
    for _ in range(5):
        x, y = (rng.randn(8, *shape).astype("float32") for shape in [(2, 6, 7), (1,)])
        x, y = (paddle.to_tensor(batch[rank::processes]) for batch in (x, y))
        nn.functional.mse_loss(model(x), y).backward()
        optimizer.step()
        optimizer.clear_grad()
    assert abs(layers[0].weight.numpy() - before).max() > 1e-3, "no gradient came through"
    if rank == 0:
        np.save(file, np.concatenate([weight.numpy().ravel() for weight in layers.parameters()]))


if __name__ == "__main__":
    if sys.argv[1] == "1":
        train(sys.argv[2])
    else:
        dist.spawn(train, (sys.argv[2],), nprocs=int(sys.argv[1]), backend="gloo")
