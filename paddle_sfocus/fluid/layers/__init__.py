"""fluid.layers, with 1.8's argument names and defaults."""

# ruff: noqa: F401 (__all__ is computed)
from .. import _unsupported
from .._graph import leaky_relu
from ._focus import similarity_focus
from ._losses import (
    accuracy,
    cross_entropy,
    mse_loss,
    softmax_with_cross_entropy,
    square_error_cost,
)
from ._network import batch_norm, conv2d, dropout, embedding, fc, layer_norm, pool2d
from ._schedules import (
    cosine_decay,
    exponential_decay,
    inverse_time_decay,
    linear_lr_warmup,
    natural_exp_decay,
    noam_decay,
    piecewise_decay,
    polynomial_decay,
)
from ._sequences import (
    dynamic_gru,
    dynamic_lstm,
    sequence_conv,
    sequence_first_step,
    sequence_last_step,
    sequence_mask,
    sequence_pad,
    sequence_pool,
)
from ._tables import LAYERS as _TABLE_LAYERS
from ._tensors import (
    assign,
    cast,
    create_global_var,
    create_parameter,
    data,
    expand,
    fill_constant,
    fill_constant_batch_size_like,
    ones,
    ones_like,
    reshape,
    scale,
    split,
    topk,
    zeros,
)

globals().update(_TABLE_LAYERS)
__all__ = [name for name, value in globals().items() if callable(value) and name[0] != "_"]

nn = _unsupported.create_alias_module(f"{__name__}.nn", __name__, __all__)
tensor = _unsupported.create_alias_module(f"{__name__}.tensor", __name__, __all__)
_unsupported.install_unsupported_hook(__name__)
