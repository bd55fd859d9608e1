"""A compact pairwise word interaction model, after He and Lin (NAACL 2016)."""

from __future__ import annotations

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import Tensor, nn

import paddle_sfocus as sf

HIDDEN_SIZE, CHANNEL_COUNT, CONVOLUTION_COUNT, DROPOUT = 96, 32, 3, 0.2
GRADE_COUNT = 5


def compute_similarities(states: Tensor) -> list[Tensor]:
    """Cosine, negated distance and dot product of each word of one sentence with the other's."""
    first, second = states[:, 0], states[:, 1]
    dot = paddle.matmul(first, second, transpose_y=True)
    squares = (states * states).sum(-1) + 1e-6
    rows, columns = squares[:, 0].unsqueeze(2), squares[:, 1].unsqueeze(1)
    distance = (nn.functional.relu(rows + columns - 2 * dot) + 1e-2).sqrt()
    size = states.shape[-1]
    return [dot * (rows * columns).rsqrt(), distance * -(size**-0.5), dot / size]


def compute_maximum(x: Tensor, axis: int) -> Tensor:
    """Equals `x.max(axis)`, whose backward pass is several times slower."""
    indexes = x.argmax(axis, keepdim=True)
    return x.take_along_axis(indexes, axis, broadcast=False).squeeze(axis)


class PairwiseWordInteraction(nn.Layer):
    """Returns log-probabilities of the grades 1 to 5. Padding never changes them."""

    def __init__(self, vectors: NDArray[np.float32], focus: bool = True) -> None:
        super().__init__()
        frozen = paddle.ParamAttr(trainable=False)
        self.embedding = nn.Embedding(*vectors.shape, weight_attr=frozen)
        self.embedding.weight.set_value(vectors)
        self.dropout = nn.Dropout(DROPOUT)
        self.context = nn.LSTM(vectors.shape[1], HIDDEN_SIZE, direction="bidirect")
        # Planes 0 and 1 are the cosine and the distance of the two directions' sum.
        self.focus = sf.FocusCube(axis=1, indexes=[0, 1]) if focus else None
        self.convolutions = nn.LayerList(
            nn.Conv2D(CHANNEL_COUNT if depth else 13, CHANNEL_COUNT, 3, padding=1)
            for depth in range(CONVOLUTION_COUNT)
        )
        self.grade = nn.Sequential(
            nn.Linear(2 * CHANNEL_COUNT, 64), nn.ReLU(), nn.Linear(64, GRADE_COUNT), nn.LogSoftmax()
        )

    def compute_similarity_cube(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """`[batch, 12, rows, columns]`: three measures on each of four views of the words."""
        words = self.embedding(ids)
        states, _ = self.context(
            self.dropout(words).flatten(0, 1), sequence_length=lengths.flatten()
        )
        forward, backward = states.reshape([-1, 2, ids.shape[2], 2 * HIDDEN_SIZE]).split(2, -1)
        views = (
            compute_similarities(forward + backward)
            + compute_similarities(forward)
            + compute_similarities(backward)
            + compute_similarities(words)
        )
        return paddle.stack(views, 1)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        is_token = (paddle.arange(ids.shape[2]) < lengths.unsqueeze(2)).astype("float32")
        valid = is_token[:, :1].unsqueeze(3) * is_token[:, 1:].unsqueeze(2)
        cube = self.compute_similarity_cube(ids, lengths)
        cube = cube * valid if self.focus is None else self.focus(cube, lengths)
        features = paddle.concat([cube, valid], 1)
        for convolution in self.convolutions:
            features = nn.functional.relu(convolution(features)) * valid
        # Each word's strongest interaction with the other sentence, averaged and maximized.
        pooled_features = paddle.concat(
            [compute_maximum(features, 3), compute_maximum(features, 2)], 2
        )
        mean = pooled_features.sum(2) / is_token.sum([1, 2]).unsqueeze(1)
        return self.grade(paddle.concat([mean, compute_maximum(pooled_features, 2)], 1))
