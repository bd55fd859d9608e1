"""Runs a kernel on each rank's samples of a DistTensor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import paddle
import paddle.distributed as dist
from paddle import Tensor


def get_local_shard(tensor: Tensor, mesh: Any, placements: list[Any], batch_rank: int) -> Tensor:
    """Reshards `tensor` if necessary. As in Paddle, a dense tensor counts as replicated."""
    if not tensor.is_dist():
        tensor = dist.shard_tensor(tensor.detach(), mesh, placements, place=tensor.place)
    elif tensor.process_mesh != mesh or tensor.placements != placements:
        tensor = dist.reshard(tensor.detach(), mesh, placements)
    local = tensor._local_value()
    if local._is_initialized():
        return local
    # The tensor is empty, or this rank is outside the mesh.
    return paddle.zeros([0] * batch_rank + list(tensor.shape)[batch_rank:], tensor.dtype)


def run_on_shards(kernel: Callable[..., Any], batch_rank: int, x: Tensor, *arguments: Any) -> Any:
    """Calls `kernel(x, *arguments)` with local tensors, and returns outputs of the kind of `x`.

    Every tensor and output starts with the same `batch_rank` dimensions. Even shards of `x` along
    those are kept. Any other placement is replicated first, as Paddle's operators do with uneven
    shards.
    """
    source = next(value for value in (x, *arguments) if paddle.is_tensor(value) and value.is_dist())
    mesh = source.process_mesh
    placements = [dist.Replicate()] * mesh.ndim
    if source is x:
        local_shape = list(x.shape)
        for mesh_axis, placement in enumerate(x.placements):
            dimension = placement.get_dim() if placement.is_shard() else batch_rank
            if dimension < batch_rank and local_shape[dimension] % mesh.shape[mesh_axis] == 0:
                local_shape[dimension] //= mesh.shape[mesh_axis]
                placements[mesh_axis] = placement

    def to_local(value: Any) -> Any:
        is_tensor = paddle.is_tensor(value)
        return get_local_shard(value, mesh, placements, batch_rank) if is_tensor else value

    def to_global(local: Tensor) -> Tensor:
        shape = list(x.shape)[:batch_rank] + list(local.shape)[batch_rank:]
        return paddle.Tensor(
            local, dims=shape, process_mesh=mesh, placements=placements, place=local.place
        )

    outputs = kernel(*map(to_local, (x, *arguments)))
    if source is not x:
        return outputs
    return tuple(map(to_global, outputs)) if isinstance(outputs, tuple) else to_global(outputs)
