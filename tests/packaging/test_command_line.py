from pathlib import Path

import paddle
import pytest
from processes import run_cli, run_python


def test_align():
    lines = run_cli("align", "A man plays the guitar.", "The guitars, a man").stdout.splitlines()
    pairs = [line.split()[:2] for line in lines]
    assert pairs == [
        ["A", "a"],
        ["man", "man"],
        ["plays", "-"],
        ["the", "The"],
        ["guitar", "guitars"],
    ]


def test_align_saves_a_picture(tmp_path):
    run_cli("align", "It costs $5 or $6", "costing $6", "--picture", tmp_path / "words.svg")
    assert "<!-- costing -->" in (tmp_path / "words.svg").read_text()


@pytest.mark.parametrize(
    "name, cause", [("missing/a.png", "No such file"), ("a.doc", "'doc' is not supported")]
)
def test_a_picture_that_cannot_be_saved(name, cause, tmp_path):
    result = run_cli("align", "a", "b", "--picture", tmp_path / name, status=1)
    assert cause in result.stderr and "Traceback" not in result.stderr


def test_align_rejects_an_empty_sentence():
    assert "needs at least one word" in run_cli("align", "...", "word", status=1).stderr


def test_info():
    lines = run_cli(
        "info", SFOCUS_NUM_THREADS=3, SFOCUS_VECTOR_WIDTH="portable"
    ).stdout.splitlines()
    fields = {name: value.strip() for name, value in (line.split(":", 1) for line in lines)}
    assert (fields["threads"], fields["vector width"]) == ("3", "portable")
    assert fields["Paddle"] == paddle.__version__
    assert Path(fields["library"]).is_file()


@pytest.mark.parametrize("option", ["--help", "--version"])
@pytest.mark.parametrize("is_script", [False, True])
def test_help_and_version_compile_nothing(option, is_script, tmp_path):
    script = tmp_path / "paddle-sfocus"
    script.write_text("from paddle_sfocus._cli.commands import main; main()")
    program = [script] if is_script else ["-m", "paddle_sfocus"]
    result = run_python(*program, option, SFOCUS_CACHE_DIR=tmp_path / "cache", CXX="false")
    assert "paddle-sfocus" in result.stdout and not (tmp_path / "cache").exists()
