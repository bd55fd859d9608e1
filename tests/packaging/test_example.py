"""The SICK example, on made-up pairs and word vectors."""

import re
from pathlib import Path

import modes
import numpy as np
import paddle
import pytest

pytest.importorskip("tokenizers", reason="the example needs Python 3.11")

import embeddings
import pwim
import sick
import tokenizers
from model import PairwiseWordInteraction
from processes import run_python
from safetensors.numpy import save_file

needs_paddle_3 = pytest.mark.skipif(not modes.PADDLE_3, reason="the example is for Paddle 3")
SCRIPT = Path(pwim.__file__)
HEADER = "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\n"
ROWS = "1\tA man\tA café\t4.5\tNEUTRAL\n2\tA dog\tNo dog\t1\tNEUTRAL\n"
WORDS = [f"w{number}" for number in range(40)]


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    """Word vectors, and pairs that are as related as the words that they share."""
    data_directory, rng = tmp_path_factory.mktemp("example"), np.random.RandomState(0)
    ids = {word: number for number, word in enumerate(WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, WORDS[0]))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(data_directory / "tokenizer.json"))
    vectors = rng.normal(size=(len(WORDS), 16)).astype("float32")
    save_file({"embeddings.word_embeddings.weight": vectors}, data_directory / "model.safetensors")
    for name, count in zip(sick.SPLITS.values(), [320, 32, 65], strict=True):
        lines = [HEADER]
        for number in range(count):
            drawn, shared = rng.permutation(WORDS), rng.randint(5)
            first, second = drawn[:4], rng.permutation(drawn[4 - shared : 8 + number % 3 - shared])
            lines.append(f"{number}\t{' '.join(first)}\t{' '.join(second)}\t{1 + shared}\t-\n")
        (data_directory / name).write_text("".join(lines))
    return data_directory


@needs_paddle_3
def test_train_export_and_score(data_directory, tmp_path):
    output = run_python(
        SCRIPT, "train", data_directory, tmp_path, "--vectors", data_directory, "--epochs", 6
    ).stdout
    assert float(re.search(r"Test Pearson.*: (.*)", output)[1]) > 0.8
    same, different = (
        float(run_python(SCRIPT, "score", tmp_path, "w1 w2 w3 w4", other).stdout)
        for other in ("w4 w3 w2 w1", "w5 w6 w7 w8")
    )
    assert 1 <= different < same - 1 <= 4


@needs_paddle_3
@pytest.mark.parametrize("focus", [True, False])
def test_predictor_is_independent_of_padding(focus, data_directory, tmp_path):
    vocabulary, vectors = embeddings.read_vectors(str(data_directory))
    paddle.seed(0)
    model = PairwiseWordInteraction(vectors, focus)
    model.eval()
    pairs = [[[1], [2]], [[3, 4, 3], [5, 3]], [[6, 7], [*range(20)]]]
    alone = [
        model(*map(paddle.to_tensor, embeddings.pad_pairs([pair]))).numpy()[0] for pair in pairs
    ]
    pwim.export(model, vocabulary, tmp_path)
    predictor = pwim.open_predictor(tmp_path)
    np.testing.assert_allclose(predictor(*embeddings.pad_pairs(pairs)), alone, atol=1e-4)
    np.testing.assert_allclose(predictor(*embeddings.pad_pairs(pairs[:1])), alone[:1], atol=1e-4)

    (tmp_path / "model.json").write_text("{")
    with pytest.raises(ValueError, match=r"cannot open the model in .*parse error"):
        pwim.open_predictor(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n"),
        HEADER + "\n" + ROWS.replace("A man", '"A man"') + "\t\t\t\t\n",
        "Relatedness_Score\tsentence_a\tsentence_B\n4.5\tA man\tA café\n1\tA dog\tNo dog",
    ],
    ids=["plain", "windows", "spreadsheet", "reordered"],
)
def test_read_pairs(text, tmp_path):
    (tmp_path / "pairs").write_bytes(text.encode())
    assert sick.read_pairs(tmp_path / "pairs") == [("A man", "A café", 4.5), ("A dog", "No dog", 1)]


@pytest.mark.parametrize(
    ("field", "sentence"),
    [
        ('"Stop" is a word', '"Stop" is a word'),
        ('"A" and "B"', '"A" and "B"'),
        ('"An open quote', '"An open quote'),
        ('"""Stop"" is\na word"', '"Stop" is a word'),
    ],
)
def test_quotes_in_a_sentence(field, sentence, tmp_path):
    (tmp_path / "pairs").write_text(HEADER + ROWS.replace("A man", field))
    assert [pair.first for pair in sick.read_pairs(tmp_path / "pairs")] == [sentence, "A dog"]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "expected a tab-separated header"),
        ((HEADER + ROWS).replace("\t", ",").encode(), "line 1: expected a tab-separated header"),
        (HEADER.encode(), "two or more pairs"),
        ((HEADER + ROWS).encode("utf-16"), "not UTF-8"),
        ((HEADER + ROWS[:-12]).encode(), "line 3: expected 5 tab-separated fields, got 3"),
        ((HEADER + ROWS.replace("4.5", "4,5")).encode(), "line 2: .* got '4,5'"),
        ((HEADER + ROWS.replace("4.5", "nan")).encode(), "line 2: .* got 'nan'"),
        ((HEADER + ROWS.replace("A dog", " ")).encode(), "line 3: a sentence is empty"),
    ],
)
def test_malformed_file(content, cause, tmp_path):
    (tmp_path / "pairs").write_bytes(content)
    with pytest.raises(ValueError, match=f"pairs.*{cause}"):
        sick.read_pairs(tmp_path / "pairs")


@needs_paddle_3
@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("train {empty} new", "No such file.*SICK_train.txt"),
        ("train {data} new --vectors {empty}", "cannot read word vectors.*model.safetensors"),
        ("train {data} {data}", "is not empty"),
        ("score {empty} a b", "there is no .*model.json"),
    ],
)
def test_errors_are_one_line(arguments, cause, data_directory, tmp_path):
    arguments = [part.format(empty=tmp_path, data=data_directory) for part in arguments.split()]
    result = run_python(SCRIPT, *arguments, status=1, cwd=tmp_path)
    assert re.match(f"pwim: .*{cause}", result.stderr.splitlines()[-1])
    assert "Traceback" not in result.stderr and not list(tmp_path.iterdir())
