"""Every Python example in the docs runs, and the docs name everything public."""

import re

import pytest
from modes import PADDLE_3
from paths import ROOT
from processes import run_python

import paddle_sfocus as sf
from paddle_sfocus import fluid


def read_examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("index", [0, 1], ids=["before", "after"])
def test_migration_example(index):
    run_python("-c", read_examples("docs/migration.md")[index])


def test_sequence_model_example():
    run_python("-c", read_examples("docs/migration.md")[2], cwd=ROOT)


def test_shim_page_lists_every_layer():
    page = (ROOT / "docs/shim.md").read_text()
    assert [name for name in fluid.layers.__all__ if f"`{name}`" not in page] == []


def test_readme_example():
    run_python("-c", read_examples("README.md")[0])


def test_links_lead_to_files():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]
    link = r'(?:\]\(|src=")([^)"#:]+)[)"#]'
    targets = [page.parent / name for page in pages for name in re.findall(link, page.read_text())]
    assert targets and [target for target in targets if not target.exists()] == []


def test_api_examples(tmp_path):
    code = "\n".join(read_examples("docs/api.md"))
    assert [name for name in sf.__all__ if f"sf.{name}(" not in code] == ["Ties"]
    advice_for_paddle_2 = "" if PADDLE_3 else "import zlib\n"
    run_python("-c", advice_for_paddle_2 + code, cwd=tmp_path)


def test_data_parallel_example(tmp_path):
    (tmp_path / "train.py").write_text(read_examples("docs/install.md")[0])
    run_python("train.py", cwd=tmp_path, GLOO_SOCKET_IFNAME="lo")
