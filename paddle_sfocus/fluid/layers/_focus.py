"""fluid.layers.similarity_focus."""

from __future__ import annotations

from collections.abc import Sequence

from ... import functional
from ..._compat.old_ir import Variable
from .._graph import adopt_variable, make_layer_name


def similarity_focus(
    input: Variable,
    axis: int,
    indexes: Sequence[int],
    name: str | None = None,
    *,
    lengths: Variable | None = None,
    ties: functional.Ties = "legacy",
) -> Variable:
    """`paddle_sfocus.similarity_focus`, with 1.8's output name and Python operators."""
    name = make_layer_name("similarity_focus", name)
    mask = functional.similarity_focus(input, axis, indexes, name, lengths=lengths, ties=ties)
    return adopt_variable(mask) if type(mask) is Variable else mask
