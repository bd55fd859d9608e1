"""Pretrained word vectors, and sentences as padded batches of their ids."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

# Cubes grow with the product of two lengths. SICK's longest sentence has under 40 pieces.
MAX_TOKEN_COUNT = 256


class Vocabulary:
    """Splits sentences into word pieces."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.tokenizer = Tokenizer.from_file(path).compile()
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot read the tokenizer {path}: {error}") from None

    def encode(self, sentence: str) -> list[int]:
        ids: list[int] = self.tokenizer.encode(
            sentence, add_special_tokens=False, padding=None, truncation=None
        ).ids
        if not 0 < len(ids) <= MAX_TOKEN_COUNT:
            raise ValueError(f"a sentence needs 1 to {MAX_TOKEN_COUNT} word pieces, got {len(ids)}")
        return ids


def read_vectors(source: str) -> tuple[Vocabulary, NDArray[np.float32]]:
    """The vocabulary and input embeddings of a BERT-like model, from a directory or the hub."""
    try:
        is_directory = Path(source).is_dir() or source.startswith((".", "/"))
        tokenizer, weights = (
            Path(source, name) if is_directory else Path(hf_hub_download(source, name))
            for name in ("tokenizer.json", "model.safetensors")
        )
        with safe_open(weights, "numpy") as file:
            names = [name for name in file.keys() if "word_embeddings" in name]  # noqa: SIM118
            if not names:
                raise ValueError("model.safetensors has no word_embeddings")
            vectors = file.get_tensor(names[0]).astype(np.float32)
    except Exception as error:  # Each library has its own, for the network and for formats.
        cause = " ".join(str(error).split())
        raise ValueError(f"cannot read word vectors from {source}: {cause}") from None
    return Vocabulary(tokenizer), vectors / vectors.std()


def pad_pairs(pairs: Sequence[Sequence[list[int]]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The model's input: ids `[batch, 2, max_lengths]` and lengths `[batch, 2]`."""
    lengths = np.array([list(map(len, pair)) for pair in pairs], np.int64)
    ids = np.zeros((*lengths.shape, lengths.max()), np.int64)
    ids[np.arange(lengths.max()) < lengths[..., None]] = [
        piece for pair in pairs for sentence in pair for piece in sentence
    ]
    return ids, lengths
