import sys

import matplotlib.pyplot as plt
import modes
import numpy as np
import paddle
import pytest
import reference

import paddle_sfocus as sf

plt.switch_backend("agg")
SCORES = [[0.2, 0.5], [0.3, 0.4], [0.1, 0.9]]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def get_highlighted_cells(ax):
    centers = (path.get_extents().get_points().mean(0) for path in ax.collections[0].get_paths())
    return [(round(row), round(column)) for column, row in centers]


@pytest.mark.parametrize("shape", [(1, 1), (5, 9), (9, 5), (200, 3)])
def test_plot_shows_scores_and_highlights_matches(shape):
    scores = np.random.RandomState(0).normal(size=shape)
    ax = sf.plot_alignment(scores)
    ax.figure.canvas.draw()
    np.testing.assert_array_equal(ax.images[0].get_array(), scores)
    mask = reference.compute_mask(scores[None, None], 1, [0])[0, 0]
    assert get_highlighted_cells(ax) == list(map(tuple, np.argwhere(mask)))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_tensors_with_gradients(dtype):
    scores = paddle.to_tensor(SCORES, stop_gradient=False).astype(dtype)
    ax = sf.plot_alignment(scores)
    np.testing.assert_allclose(ax.images[0].get_array(), SCORES, rtol=0.01)
    assert get_highlighted_cells(ax) == [(1, 0), (2, 1)]


def test_values_that_are_not_finite():
    ax = sf.plot_alignment([[np.nan, 1], [-np.inf, np.inf]])
    ax.figure.canvas.draw()
    assert get_highlighted_cells(ax) == [(0, 0), (1, 1)]


def test_labels_are_plain_text():
    rows, columns = ["$5 or $6", r"$\nothing{$", "a_b"], ["$", 7]
    _, axes = plt.subplots()
    assert sf.plot_alignment(SCORES, rows, columns, axes) is axes
    # Read as mathematics, the second would fail here.
    axes.figure.canvas.draw()
    labels = axes.get_yticklabels() + axes.get_xticklabels()
    assert [label.get_text() for label in labels] == [*rows, "$", "7"]
    assert len(axes.figure.axes) == 1


def test_plot_does_not_modify_static_program():
    with modes.enter_graph_mode("old_ir"):
        assert get_highlighted_cells(sf.plot_alignment(SCORES)) == [(1, 0), (2, 1)]
        assert not paddle.in_dynamic_mode()
        assert not paddle.static.default_main_program().global_block().ops


@pytest.mark.parametrize(
    "arguments, error, message",
    [
        ([[SCORES]], ValueError, r"one plane of rows by columns, got shape \(1, 3, 2\)"),
        ([[[]]], ValueError, r"got shape \(1, 0\)"),
        (["words"], TypeError, "real numbers"),
        ([SCORES, ["a", "b"]], ValueError, "rows must have 3 labels, got 2"),
        ([SCORES, None, "ab"], TypeError, "columns must be a list of labels"),
    ],
)
def test_bad_input_opens_no_figure(arguments, error, message):
    with pytest.raises(error, match=message):
        sf.plot_alignment(*arguments)
    assert not plt.get_fignums()


def test_without_matplotlib(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ImportError, match="pip install matplotlib"):
        patch.setitem(sys.modules, "matplotlib", None)
        sf.plot_alignment(SCORES)
