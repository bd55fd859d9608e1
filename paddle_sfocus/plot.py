"""A picture of one plane and its picks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import paddle
from numpy.typing import ArrayLike, NDArray

from ._compat import old_ir
from .functional import greedy_match

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INCHES_PER_CELL = 0.45
MAX_SIDE_INCHES = 12
HIGHLIGHT_COLOR = "#e8590c"


def _convert_to_plane(scores: Any) -> NDArray[np.float64]:
    """As float64, which holds every supported dtype exactly and so has the same picks."""
    plane = np.asarray(scores.astype("float64") if isinstance(scores, paddle.Tensor) else scores)
    if plane.dtype.kind not in "fiub":
        raise TypeError(f"scores must be a tensor or an array of real numbers, got {plane.dtype}")
    if plane.ndim != 2 or plane.size == 0:
        raise ValueError(f"scores must be one plane of rows by columns, got shape {plane.shape}")
    return plane.astype(np.float64)


def _validate_labels(name: str, labels: Sequence[object] | None, count: int) -> None:
    if isinstance(labels, str):
        raise TypeError(f"{name} must be a list of labels, got the string {labels!r}")
    if labels is not None and len(labels) != count:
        raise ValueError(f"{name} must have {count} labels, got {len(labels)}")


def plot_alignment(
    scores: paddle.Tensor | ArrayLike,
    rows: Sequence[object] | None = None,
    columns: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws scores as a heat map, and frames the cells that `similarity_focus` picks.

    Args:
        scores: One plane `[rows, columns]`, as a tensor, an array or nested lists.
        rows: A label for each row, shown as plain text.
        columns: A label for each column.
        ax: The matplotlib axes to draw on; by default those of a new figure, with a colour bar.

    Returns:
        The axes. `ax.figure.savefig(path)` saves the picture.
    """
    try:
        from matplotlib import collections, patches, pyplot, ticker
    except ImportError as error:
        raise ImportError("a picture needs the extra 'plot': pip install matplotlib") from error

    plane = _convert_to_plane(scores)
    _validate_labels("rows", rows, plane.shape[0])
    _validate_labels("columns", columns, plane.shape[1])
    with old_ir.dygraph_guard(paddle.CPUPlace()):
        match_indices = greedy_match(paddle.to_tensor(plane), threshold=None).tolist()

    creates_figure = ax is None
    if ax is None:
        height, width = np.minimum(INCHES_PER_CELL * np.array(plane.shape), MAX_SIDE_INCHES)
        _, ax = pyplot.subplots(figsize=(width + 2.2, height + 1.2), layout="constrained")
    image = ax.imshow(plane, cmap="Blues", interpolation="nearest", aspect="auto")
    if creates_figure:
        ax.figure.colorbar(image, ax=ax, label="score")
    frames = [
        patches.Rectangle((column - 0.44, row - 0.44), 0.88, 0.88)
        for row, column in enumerate(match_indices)
        if column >= 0
    ]
    ax.add_collection(
        collections.PatchCollection(
            frames, facecolor="none", edgecolor=HIGHLIGHT_COLOR, linewidth=2
        )
    )

    rotated_style: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    for axis, labels, style in [(ax.yaxis, rows, {}), (ax.xaxis, columns, rotated_style)]:
        if labels is None:
            axis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
        else:
            text = list(map(str, labels))
            axis.set_ticks(range(len(text)), text, parse_math=False, usetex=False, **style)
    return ax
