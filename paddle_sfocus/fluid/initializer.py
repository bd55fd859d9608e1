"""fluid.initializer. Random ones draw from 1.8's distributions, but not its sequence."""

from paddle.nn.initializer import Assign as NumpyArrayInitializer

from .._compat.old_ir import (
    ConstantInitializer,
    MSRAInitializer,
    NormalInitializer,
    UniformInitializer,
    XavierInitializer,
)
from . import _unsupported

__all__ = [
    "MSRA",
    "Constant",
    "ConstantInitializer",
    "MSRAInitializer",
    "Normal",
    "NormalInitializer",
    "NumpyArrayInitializer",
    "Uniform",
    "UniformInitializer",
    "Xavier",
    "XavierInitializer",
]

Constant = ConstantInitializer
MSRA = MSRAInitializer
Normal = NormalInitializer
Uniform = UniformInitializer
Xavier = XavierInitializer

_unsupported.install_unsupported_hook(__name__)
