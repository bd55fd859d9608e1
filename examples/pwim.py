"""Trains a pairwise word interaction model on SICK, exports it, and scores sentence pairs."""

from __future__ import annotations

import argparse
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import embeddings
import numpy as np
import paddle
import sick
from model import GRADE_COUNT, PairwiseWordInteraction
from numpy.typing import NDArray
from paddle import inference
from paddle.static import InputSpec
from tqdm import tqdm

BATCH_SIZE, LEARNING_RATE = 32, 2e-3
SCALE = np.arange(1, GRADE_COUNT + 1, dtype=np.float32)

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
# From ids and lengths to the grades' log-probabilities.
PredictFunction = Callable[[Ids, Ids], Floats]


class Split:
    def __init__(self, pairs: list[sick.Pair], vocabulary: embeddings.Vocabulary) -> None:
        self.ids = [[vocabulary.encode(text) for text in pair[:2]] for pair in pairs]
        self.scores = np.array([pair.score for pair in pairs], np.float32)

    def generate_batches(self, rng: np.random.Generator) -> Iterator[tuple[Ids, Ids, Floats]]:
        """In random order, each of pairs about as long, which leaves little padding."""
        max_lengths = np.array([max(map(len, pair)) for pair in self.ids])
        order = np.argsort(max_lengths + rng.uniform(0, 3, len(max_lengths)))
        for start in rng.permutation(range(0, len(order), BATCH_SIZE)):
            indices = order[start : start + BATCH_SIZE]
            # Relatedness is symmetric, so either sentence may come first.
            step = rng.choice([1, -1])
            yield (
                *embeddings.pad_pairs([self.ids[index][::step] for index in indices]),
                self.scores[indices],
            )

    def compute_pearson(self, predict: PredictFunction) -> float:
        starts = range(0, len(self.ids), BATCH_SIZE)
        scores = [
            compute_relatedness(predict, self.ids[index : index + BATCH_SIZE]) for index in starts
        ]
        return float(np.corrcoef(np.concatenate(scores), self.scores)[0, 1])


def compute_relatedness(predict: PredictFunction, pairs: list[list[list[int]]]) -> Floats:
    return np.exp(predict(*embeddings.pad_pairs(pairs))) @ SCALE


def fit(model: paddle.nn.Layer, train: Split, trial: Split, epochs: int, seed: int) -> float:
    """Leaves the model at its best epoch on the trial split, and returns that correlation."""
    rng, steps = np.random.default_rng(seed), epochs * -(-len(train.ids) // BATCH_SIZE)
    rate = paddle.optimizer.lr.CosineAnnealingDecay(LEARNING_RATE, steps)
    optimizer = paddle.optimizer.Adam(rate, parameters=model.parameters())
    history, best_weights = [], {}
    with tqdm(total=steps, unit="batch") as progress:
        for epoch in range(epochs):
            model.train()
            for ids, lengths, scores in train.generate_batches(rng):
                # A score of 3.2 is grade 3 with probability 0.8, and 4 with 0.2.
                target = paddle.to_tensor(np.maximum(0, 1 - abs(scores[:, None] - SCALE)))
                log_probabilities = model(paddle.to_tensor(ids), paddle.to_tensor(lengths))
                (-(target * log_probabilities).sum(1).mean()).backward()
                optimizer.step()
                optimizer.clear_grad()
                rate.step()
                progress.update()
            model.eval()
            with paddle.no_grad():
                history.append(
                    trial.compute_pearson(lambda *x: model(*map(paddle.to_tensor, x)).numpy())
                )
            progress.set_postfix(epoch=epoch + 1, trial=f"{history[-1]:.3f}")
            if history[-1] == max(history):
                best_weights = {name: value.numpy() for name, value in model.state_dict().items()}
    model.set_state_dict(best_weights)
    return max(history)


def export(model: paddle.nn.Layer, vocabulary: embeddings.Vocabulary, directory: Path) -> None:
    inputs = [InputSpec([None, 2, None], "int64", "ids"), InputSpec([None, 2], "int64", "lengths")]
    paddle.jit.save(model, str(directory / "model"), inputs)
    shutil.copyfile(vocabulary.path, directory / "tokenizer.json")


def open_predictor(directory: Path) -> PredictFunction:
    files = [directory / "model.json", directory / "model.pdiparams"]
    for file in files:
        if not file.is_file():
            raise ValueError(f"there is no {file}; `train` writes it")
    config = inference.Config(*map(str, files))
    config.disable_glog_info()
    try:
        predictor = inference.create_predictor(config)
    except (RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise ValueError(f"cannot open the model in {directory}: {cause}") from None
    return lambda *inputs: predictor.run(list(map(paddle.to_tensor, inputs)))[0].numpy()


def train(arguments: argparse.Namespace) -> None:
    if arguments.epochs < 1:
        raise ValueError(f"--epochs must be 1 or more, got {arguments.epochs}")
    if arguments.model.exists() and any(arguments.model.iterdir()):
        raise ValueError(f"{arguments.model} is not empty; name a new directory")
    pairs = {split: sick.read_pairs(arguments.data / name) for split, name in sick.SPLITS.items()}
    vocabulary, vectors = embeddings.read_vectors(arguments.vectors)
    splits = {split: Split(pairs[split], vocabulary) for split in pairs}
    arguments.model.mkdir(parents=True, exist_ok=True)

    # Paddle multiplies matrices on one thread by default.
    paddle.base.core.set_num_threads(min(len(os.sched_getaffinity(0)), 4))
    paddle.seed(arguments.seed)
    model = PairwiseWordInteraction(vectors, focus=not arguments.no_focus)
    best = fit(model, splits["train"], splits["trial"], arguments.epochs, arguments.seed)
    export(model, vocabulary, arguments.model)
    print(f"Trial Pearson: {best:.3f}")
    test_pearson = splits["test"].compute_pearson(open_predictor(arguments.model))
    print(f"Test Pearson, exported: {test_pearson:.3f}")


def score(arguments: argparse.Namespace) -> None:
    predict = open_predictor(arguments.model)
    vocabulary = embeddings.Vocabulary(arguments.model / "tokenizer.json")
    pair = [vocabulary.encode(text) for text in arguments.sentences]
    print(f"{compute_relatedness(predict, [pair])[0]:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("train", help="train, export and test a model")
    command.add_argument(
        "data", type=Path, help=f"a directory with {', '.join(sick.SPLITS.values())}"
    )
    command.add_argument("model", type=Path, help="a new directory for the exported model")
    command.add_argument("--no-focus", action="store_true", help="leave out the focus layer")
    command.add_argument("--epochs", type=int, default=8)
    command.add_argument("--seed", type=int, default=0)
    command.add_argument(
        "--vectors",
        default="sentence-transformers/all-MiniLM-L6-v2",
        help="a BERT-like model's name on Hugging Face, or its directory (default: %(default)s)",
    )
    command.set_defaults(action=train)
    command = commands.add_parser("score", help="rate how related two sentences are, from 1 to 5")
    command.add_argument("model", type=Path, help="the directory that train wrote")
    command.add_argument("sentences", nargs=2, metavar="SENTENCE")
    command.set_defaults(action=score)

    arguments = parser.parse_args()
    # Paddle lowers this, and every download would be logged.
    logging.getLogger().setLevel(logging.WARNING)
    if int(paddle.version.major) < 3:
        sys.exit(f"pwim: this example needs Paddle 3, got {paddle.__version__}")
    try:
        arguments.action(arguments)
    except (OSError, ValueError) as error:
        sys.exit(f"pwim: {error}")


if __name__ == "__main__":
    main()
