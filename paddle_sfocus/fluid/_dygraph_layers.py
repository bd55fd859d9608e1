"""The layers of fluid.dygraph, with 1.8's arguments, parameter names and initializers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle import Tensor, nn

from ._graph import apply_activation
from ._unsupported import require_default_arguments
from .layers._network import Sizes, expand_to_pair, make_conv_initializer, pool2d


class Linear(nn.Layer):
    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str | None = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self._act = act
        self.weight = self.create_parameter([input_dim, output_dim], param_attr, dtype)
        self.bias = self.create_parameter([output_dim], bias_attr, dtype, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return apply_activation(
            nn.functional.linear(input, self.weight, self.bias), self._act, None
        )


class Conv2D(nn.Layer):
    def __init__(
        self,
        num_channels: int,
        num_filters: int,
        filter_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int | None = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: str | None = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__("conv2d", dtype)
        self._act, window = act, expand_to_pair(filter_size)
        self._options = list(map(expand_to_pair, (stride, padding, dilation))), groups or 1
        shape = [num_filters, num_channels // (groups or 1), *window]
        initializer = make_conv_initializer(num_channels, window)
        self.weight = self.create_parameter(shape, param_attr, dtype, False, initializer)
        self.bias = self.create_parameter([num_filters], bias_attr, dtype, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        sizes, group_count = self._options
        features = nn.functional.conv2d(input, self.weight, self.bias, *sizes, group_count)
        return apply_activation(features, self._act, None)


class Pool2D(nn.Layer):
    def __init__(
        self,
        pool_size: Sizes = -1,
        pool_type: str = "max",
        pool_stride: Sizes = 1,
        pool_padding: Sizes = 0,
        global_pooling: bool = False,
        use_cudnn: bool = True,
        ceil_mode: bool = False,
        exclusive: bool = True,
    ) -> None:
        super().__init__()
        self._arguments = pool_size, pool_type, pool_stride, pool_padding, global_pooling, use_cudnn
        self._ceil_mode, self._exclusive = ceil_mode, exclusive

    def forward(self, input: Tensor) -> Tensor:
        return pool2d(input, *self._arguments, self._ceil_mode, exclusive=self._exclusive)


class Embedding(nn.Layer):
    def __init__(
        self,
        size: Sequence[int],
        is_sparse: bool = False,
        is_distributed: bool = False,
        padding_idx: int | None = None,
        param_attr: Any = None,
        dtype: Any = "float32",
    ) -> None:
        require_default_arguments("Embedding", is_distributed=(is_distributed, False))
        super().__init__(dtype=dtype)
        self._padding_index, self._is_sparse = padding_idx, is_sparse
        self.weight = self.create_parameter(size, param_attr, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return nn.functional.embedding(
            input, self.weight, self._padding_index, sparse=self._is_sparse
        )
