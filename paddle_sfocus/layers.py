"""The operators as layers. They have no parameters."""

from __future__ import annotations

from collections.abc import Sequence

from paddle import Tensor, nn

from ._library import eager_api
from ._validation import convert_selection, serialize_floor
from .functional import Ties, focus_cube, similarity_focus

_UNKNOWN_SHAPE = (-1, -1, -1, -1)


class _PlaneLayer(nn.Layer):
    def __init__(self, axis: int, indexes: Sequence[int], ties: Ties = "legacy") -> None:
        super().__init__()
        self.axis, indexes, _ = convert_selection(axis, indexes, ties)
        self.ties = ties
        eager_api.validate_cube(_UNKNOWN_SHAPE, None, self.axis, indexes, str(ties))
        self.indexes = list(indexes)

    def extra_repr(self) -> str:
        return f"axis={self.axis}, indexes={self.indexes}, ties={self.ties!r}"


class SimilarityFocus(_PlaneLayer):
    """`similarity_focus` as a layer, with no parameters.

    Args:
        axis: 1, 2 or 3. Fixing it leaves a plane of rows by columns in each sample.
        indexes: The entries of `axis` whose planes are matched. Negatives count from the end.
        ties: "legacy" orders equal cells as the original did; "first" in row-major order.

    Shape:
        - input: A 4-D floating-point tensor, batch first.
        - lengths: An optional integer tensor `[batch, 2]` of valid rows and columns.
        - output: The 0/1 mask, with the shape and dtype of `input`, and no gradient.
    """

    def forward(self, input: Tensor, lengths: Tensor | None = None) -> Tensor:
        return similarity_focus(input, self.axis, self.indexes, lengths=lengths, ties=self.ties)


class FocusCube(_PlaneLayer):
    """`focus_cube` as a layer, with no parameters.

    Args:
        axis: 1, 2 or 3. Fixing it leaves a plane of rows by columns in each sample.
        indexes: The entries of `axis` whose planes are matched. Negatives count from the end.
        floor: The factor of the cells that are not picked.
        ties: "legacy" orders equal cells as the original did; "first" in row-major order.

    Shape:
        - input: A 4-D floating-point tensor, batch first.
        - lengths: An optional integer tensor `[batch, 2]` of valid rows and columns.
        - output: `input` at the picks, 0 in the padding, and `floor * input` elsewhere.
    """

    def __init__(
        self, axis: int, indexes: Sequence[int], floor: float = 0.1, ties: Ties = "legacy"
    ) -> None:
        super().__init__(axis, indexes, ties)
        floor_text = serialize_floor(floor)
        eager_api.validate_cube(
            _UNKNOWN_SHAPE, None, self.axis, tuple(self.indexes), self.ties, floor_text
        )
        self.floor = float(floor_text)

    def forward(self, input: Tensor, lengths: Tensor | None = None) -> Tensor:
        return focus_cube(
            input, self.axis, self.indexes, floor=self.floor, lengths=lengths, ties=self.ties
        )

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, floor={self.floor}"
