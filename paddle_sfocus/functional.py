"""The operators as functions, for dygraph and static graphs alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, overload

from paddle import Tensor

from ._compat import dispatch
from ._tensor_validation import validate_inputs
from ._validation import convert_selection, convert_threshold, serialize_floor

Ties = Literal["legacy", "first"]


@dispatch.mark_as_graph_api
def similarity_focus(
    input: Tensor,
    axis: int,
    indexes: Sequence[int],
    name: str | None = None,
    *,
    lengths: Tensor | None = None,
    ties: Ties = "legacy",
) -> Tensor:
    """Marks the cells that greedily align the rows and columns of the chosen planes.

    Args:
        input: A 4-D floating-point tensor, batch first.
        axis: 1, 2 or 3. Fixing it leaves a plane of rows by columns in each sample.
        indexes: The entries of `axis` whose planes are matched. Negatives count from the end.
        name: A prefix for the output's name, in graphs that have names.
        lengths: An integer tensor `[batch, 2]` of valid rows and columns. The rest is padding.
        ties: "legacy" orders equal cells as `fluid.layers.similarity_focus` did; "first" prefers
            the first in row-major order.

    Returns:
        A tensor like `input` with no gradient: 1 where any of the planes picked that row and
        column, repeated along `axis`, and 0 elsewhere.
    """
    validate_inputs("input", input, lengths)
    return dispatch.call_mask(input, lengths, convert_selection(axis, indexes, ties), name)


@dispatch.mark_as_graph_api
def focus_cube(
    input: Tensor,
    axis: int,
    indexes: Sequence[int],
    *,
    floor: float = 0.1,
    lengths: Tensor | None = None,
    ties: Ties = "legacy",
) -> Tensor:
    """Keeps the cells that `similarity_focus` marks, and scales the others by `floor`.

    The other arguments are those of `similarity_focus`. Padding becomes 0, whatever it held. The
    gradient is weighted like the values, and needs only the picks to be kept.
    """
    validate_inputs("input", input, lengths)
    selection = convert_selection(axis, indexes, ties)
    return dispatch.call_focus_cube(input, lengths, selection, serialize_floor(floor))


@overload
def greedy_match(
    scores: Tensor,
    *,
    lengths: Tensor | None = ...,
    ties: Ties = ...,
    threshold: float | None = ...,
    maximize: bool = ...,
    return_scores: Literal[False] = ...,
) -> Tensor: ...
@overload
def greedy_match(
    scores: Tensor,
    *,
    lengths: Tensor | None = ...,
    ties: Ties = ...,
    threshold: float | None = ...,
    maximize: bool = ...,
    return_scores: Literal[True],
) -> tuple[Tensor, Tensor]: ...
@dispatch.mark_as_graph_api
def greedy_match(
    scores: Tensor,
    *,
    lengths: Tensor | None = None,
    ties: Ties = "legacy",
    threshold: float | None = -math.inf,
    maximize: bool = True,
    return_scores: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    """Matches rows to columns, taking the best scores first.

    Args:
        scores: A floating-point tensor `[..., rows, columns]`.
        lengths: An integer tensor `[..., 2]` of valid rows and columns. The rest is padding.
        ties: As in `similarity_focus`.
        threshold: A pair is matched only if its score is strictly better than this. The default
            excludes NaN and the worst infinity. None matches every pair.
        maximize: Whether larger scores are better. Pass False for costs.
        return_scores: Whether to return the matched scores too.

    Returns:
        An int64 tensor `[..., rows]` with no gradient: each row's column, or -1 if it has none.
        With `return_scores`, a tuple of that and each row's score, or 0, which has a gradient.
    """
    validate_inputs("scores", scores, lengths)
    if type(maximize) is not bool or type(return_scores) is not bool:
        raise TypeError(
            f"maximize and return_scores must be bool, got {maximize!r} and {return_scores!r}"
        )
    options = str(ties), convert_threshold(threshold, maximize), maximize
    return dispatch.call_greedy_match(scores, lengths, options, return_scores)
