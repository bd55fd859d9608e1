"""Aligns the words of two sentences by their spelling, to show the operator at work."""

from __future__ import annotations

import re
import unicodedata

import numpy as np
import paddle
from numpy.typing import NDArray

from ..functional import similarity_focus

# Chinese and Japanese put no spaces between words, so each character counts as one.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(f"[{UNSPACED}]|[^\\s{UNSPACED}]+")


def split_words(sentence: str) -> list[str]:
    pieces = WORD.findall(unicodedata.normalize("NFC", sentence))
    words = [word for piece in pieces if (word := piece.strip(".,;:!?\"'()“”。，、；：！？"))]  # noqa: RUF001
    if not words:
        raise ValueError(f"a sentence needs at least one word, got {sentence!r}")
    return words


def extract_character_ngrams(word: str) -> set[str]:
    padded = f" {word.casefold()} "
    return {
        padded[start : start + size] for size in (2, 3) for start in range(len(padded) - size + 1)
    }


def compute_spelling_scores(rows: list[str], columns: list[str]) -> NDArray[np.float32]:
    """The cosine between each two words' sets of character n-grams."""
    left, right = (list(map(extract_character_ngrams, words)) for words in (rows, columns))
    cosines = [[len(a & b) / (len(a) * len(b)) ** 0.5 for b in right] for a in left]
    return np.array(cosines, np.float32)


def format_alignment(rows: list[str], columns: list[str], scores: NDArray[np.float32]) -> str:
    mask = similarity_focus(paddle.to_tensor(scores[None, None]), 1, [0]).numpy()[0, 0]
    left, right = (max(map(len, words)) for words in (rows, columns))
    lines = []
    for word, mask_row, row_scores in zip(rows, mask, scores, strict=True):
        column = mask_row.argmax()
        matched_word = (
            f"{columns[column]:{right}}  {row_scores[column]:.2f}" if mask_row.any() else "-"
        )
        lines.append(f"{word:>{left}}  {matched_word}")
    return "\n".join(lines)
