"""Compares DistTensors on two gloo processes with dense tensors in one."""

import itertools

import numpy as np
import paddle
import paddle.distributed as dist

import paddle_sfocus as sf


def compute_results(x, lengths):
    """Values, and first and second derivatives."""
    x.stop_gradient = False
    focused = sf.focus_cube(x, 1, [0, 2], floor=0.5, lengths=lengths)
    (gradient,) = paddle.grad(focused * focused, x, create_graph=True)
    (gradient * gradient).sum().backward()
    mask = sf.similarity_focus(x, 2, [1], lengths=lengths)
    matches = sf.greedy_match(x, threshold=0.5, return_scores=True)
    return [focused, gradient, x.grad, mask, *matches]


def gather(tensor):
    return dist.reshard(tensor, tensor.process_mesh, [dist.Replicate()])._local_value().numpy()


def check_placements(mesh, rng):
    placements = [dist.Shard(0), dist.Replicate(), dist.Shard(1), dist.Shard(3)]
    for batch_size, placement in [*itertools.product([4], placements), (5, dist.Shard(0))]:
        x = rng.randint(5, size=(batch_size, 4, 6, 6)).astype("float32")
        lengths = paddle.to_tensor(rng.randint(5, size=(batch_size, 2)))
        sharded_lengths = dist.shard_tensor(lengths, mesh, [dist.Shard(0)])
        for dense, given in [(None, None), (lengths, lengths), (lengths, sharded_lengths)]:
            expected = compute_results(paddle.to_tensor(x), dense)
            actual = compute_results(dist.shard_tensor(x, mesh, [placement]), given)
            for result, reference in zip(actual, expected, strict=True):
                np.testing.assert_array_equal(gather(result), reference.numpy(), strict=True)
            if (batch_size, placement) == (4, dist.Shard(0)):
                assert all(result.placements == [placement] for result in actual)


def check_partial_sums(mesh, rng):
    a, b = (rng.randint(5, size=shape).astype("float32") for shape in [(2, 2, 6, 4), (4, 6)])
    product = dist.shard_tensor(a, mesh, [dist.Shard(3)]) @ dist.shard_tensor(
        b, mesh, [dist.Shard(0)]
    )
    assert product.placements[0].is_partial()
    expected = sf.focus_cube(paddle.to_tensor(a @ b), 1, [0]).numpy()
    np.testing.assert_array_equal(gather(sf.focus_cube(product, 1, [0])), expected)


def check_sharded_rows(mesh, rng):
    scores = paddle.to_tensor(rng.rand(4, 6))
    columns = sf.greedy_match(dist.shard_tensor(scores, mesh, [dist.Shard(0)]))
    assert gather(columns).tolist() == sf.greedy_match(scores).tolist()


def check_dense_input(mesh, rng):
    """Its lengths, or the tensor that its output is multiplied by, are distributed."""
    x, factor, lengths = rng.rand(4, 2, 3, 3), rng.rand(4, 2, 3, 3), rng.randint(4, size=(4, 2))
    gradients = []
    for convert in (paddle.to_tensor, lambda a: dist.shard_tensor(a, mesh, [dist.Shard(0)])):
        leaf = paddle.to_tensor(x, stop_gradient=False)
        (sf.focus_cube(leaf, 1, [0], lengths=convert(lengths)) * convert(factor)).sum().backward()
        gradients.append(gather(leaf.grad) if leaf.grad.is_dist() else leaf.grad.numpy())
    np.testing.assert_array_equal(*gradients)


def check_rank_outside_mesh(rng):
    """As in pipeline parallelism, where every rank runs the code of every stage."""
    x = paddle.to_tensor(rng.rand(2, 2, 3, 3))
    mask = sf.similarity_focus(
        dist.shard_tensor(x, dist.ProcessMesh([1]), [dist.Replicate()]), 1, [0]
    )
    assert list(mask.shape) == list(x.shape)
    if dist.get_rank() == 1:
        assert gather(mask).tolist() == sf.similarity_focus(x, 1, [0]).tolist()


def main():
    dist.init_parallel_env()
    mesh, rng = dist.ProcessMesh([0, 1], dim_names=["x"]), np.random.RandomState(0)
    check_placements(mesh, rng)
    check_partial_sums(mesh, rng)
    check_sharded_rows(mesh, rng)
    check_dense_input(mesh, rng)
    check_rank_outside_mesh(rng)
    print("all cases agree", flush=True)


if __name__ == "__main__":
    dist.spawn(main, nprocs=2, backend="gloo")
