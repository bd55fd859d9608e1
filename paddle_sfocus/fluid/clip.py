"""fluid.clip: gradient clipping."""

from __future__ import annotations

import abc
from collections.abc import Callable, Sequence

from .._compat.old_ir import Program, Variable
from . import _unsupported
from ._graph import apply_op
from ._optimizer_base import densify_gradient
from ._programs import default_main_program

__all__ = [
    "GradientClipByGlobalNorm",
    "GradientClipByNorm",
    "GradientClipByValue",
    "set_gradient_clip",
]

Predicate = Callable[[Variable], bool] | None


class GradientClipBase(abc.ABC):
    def __init__(self, need_clip: Predicate) -> None:
        self._need_clip = need_clip

    def __call__(
        self, pairs: Sequence[tuple[Variable, Variable]]
    ) -> list[tuple[Variable, Variable]]:
        """Maps (parameter, gradient) pairs to the same with clipped gradients."""
        selected = {
            parameter.name: densify_gradient(parameter, gradient)
            for parameter, gradient in pairs
            if not self._need_clip or self._need_clip(parameter)
        }
        clipped = dict(
            zip(selected, self._clip(list(selected.values())) if selected else [], strict=True)
        )
        return [(parameter, clipped.get(parameter.name, gradient)) for parameter, gradient in pairs]

    @abc.abstractmethod
    def _clip(self, gradients: list[Variable]) -> list[Variable]: ...


class GradientClipByValue(GradientClipBase):
    def __init__(self, max: float, min: float | None = None, need_clip: Predicate = None) -> None:
        super().__init__(need_clip)
        self.max, self.min = max, -max if min is None else min

    def _clip(self, gradients: list[Variable]) -> list[Variable]:
        return [apply_op("clip", {"X": item}, min=self.min, max=self.max) for item in gradients]


class GradientClipByNorm(GradientClipBase):
    def __init__(self, clip_norm: float, need_clip: Predicate = None) -> None:
        super().__init__(need_clip)
        self.clip_norm = clip_norm

    def _clip(self, gradients: list[Variable]) -> list[Variable]:
        return [
            apply_op("clip_by_norm", {"X": item}, max_norm=self.clip_norm) for item in gradients
        ]


class GradientClipByGlobalNorm(GradientClipBase):
    def __init__(
        self, clip_norm: float, group_name: str = "default_group", need_clip: Predicate = None
    ) -> None:
        super().__init__(need_clip)
        self.clip_norm, self.group_name = float(clip_norm), group_name

    def _clip(self, gradients: list[Variable]) -> list[Variable]:
        squares = [apply_op("squared_l2_norm", {"X": gradient}) for gradient in gradients]
        norm = apply_op("sqrt", {"X": apply_op("sum", {"X": squares})})
        factor = self.clip_norm / (apply_op("relu", {"X": norm - self.clip_norm}) + self.clip_norm)
        return [apply_op("elementwise_mul", {"X": item, "Y": factor}) for item in gradients]


def set_gradient_clip(
    clip: GradientClipBase,
    param_list: Sequence[Variable | str] | None = None,
    program: Program | None = None,
) -> None:
    """As in 1.8, it takes effect only if every trained parameter has a clip."""
    block = (program or default_main_program()).global_block()
    for parameter in block.all_parameters() if param_list is None else param_list:
        (
            block.var(parameter) if isinstance(parameter, str) else parameter
        ).gradient_clip_attr = clip


_unsupported.install_unsupported_hook(__name__)
