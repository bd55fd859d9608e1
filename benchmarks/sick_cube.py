"""Writes the benchmark's real input, for the option --real. Needs the extra `example`."""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))

import embeddings
import sick

PAIR_COUNT, SIDE = 128, 32


def build_cube(pairs, vocabulary, vectors):
    """The planes are dot product, cosine, negated distance, and 1 in the padding."""
    words = np.zeros((2, len(pairs), SIDE, vectors.shape[1]), "float32")
    for sample, pair in enumerate(pairs):
        for side, sentence in enumerate(pair[:2]):
            ids = vocabulary.encode(sentence)[:SIDE]
            words[side, sample, : len(ids)] = vectors[ids]
    rows, columns = words[0, :, :, None], words[1, :, None]
    dot = (rows * columns).sum(-1)
    norms = np.linalg.norm(rows, axis=-1) * np.linalg.norm(columns, axis=-1)
    distance = np.linalg.norm(rows - columns, axis=-1)
    is_valid = norms > 0
    planes = [dot, dot / (norms + 1e-12), -distance * is_valid, ~is_valid]
    return np.stack(planes, 1, dtype="float32")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help=f"holds {sick.SPLITS['test']}")
    parser.add_argument("output", help="an .npz file")
    arguments = parser.parse_args()
    pairs = sick.read_pairs(arguments.directory / sick.SPLITS["test"])[:PAIR_COUNT]
    model = embeddings.read_vectors("sentence-transformers/all-MiniLM-L6-v2")
    np.savez(arguments.output, **{"sick.x": build_cube(pairs, *model)})


if __name__ == "__main__":
    main()
