"""fluid.metrics."""

from __future__ import annotations

from typing import Any

from . import _unsupported

__all__ = ["Accuracy"]


class Accuracy:
    """The weighted mean of batch accuracies."""

    def __init__(self, name: str | None = None) -> None:
        self.reset()

    def reset(self) -> None:
        self.value: Any = 0.0
        self.weight: Any = 0.0

    def update(self, value: Any, weight: Any) -> None:
        if weight < 0:
            raise ValueError(f"weight must not be negative, got {weight}")
        self.value = self.value + value * weight
        self.weight = self.weight + weight

    def eval(self) -> Any:
        if self.weight == 0:
            raise ValueError("Accuracy has no data; call update() first")
        return self.value / self.weight


_unsupported.install_unsupported_hook(__name__)
