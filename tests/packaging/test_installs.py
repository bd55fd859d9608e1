"""Real installs in new environments, used from outside the checkout.

They need the package index, git, uv, and Python 3.10, 3.11 and 3.13 where uv can find them.
"""

import os
import shutil
import subprocess

import pytest
from paths import ROOT

pytestmark = pytest.mark.heavy
SMOKE_TEST_SCRIPT = """
import paddle, paddle_sfocus as sf
x = paddle.to_tensor([[[[0.8, 0.1], [0.4, 0.5]]], [[[0.2, 0.5], [0.3, 0.4]]]])
assert sf.similarity_focus(x, 1, [0]).flatten().tolist() == [1, 0, 0, 1, 0, 1, 1, 0]
"""


def run_command(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


class Environment:
    def __init__(self, directory, python, *packages):
        self.directory, self.python = directory, directory / "my env" / "bin" / "python"
        # pyenv, if present, would hide every Python but the one in .python-version.
        variables = {**os.environ, "PYENV_VERSION": python}
        run_command("uv", "venv", "--python", python, directory / "my env", env=variables)
        self.run_uv("install", "pip", "setuptools>=80", *packages)

    def run_uv(self, action, *arguments):
        return run_command("uv", "pip", action, "--python", self.python, *arguments)

    def run_pip(self, *arguments):
        return run_command(self.python, "-m", "pip", *arguments)

    def run_and_detect_compilation(self, **variables):
        variables = {**os.environ, "SFOCUS_CACHE_DIR": str(self.directory / "cache"), **variables}
        result = run_command(
            self.python, "-I", "-c", SMOKE_TEST_SCRIPT, cwd=self.directory, env=variables
        )
        return "compiling the operators" in result.stderr


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The working tree in each form that users install from."""
    directory = tmp_path_factory.mktemp("sources")
    clone = directory / "clone"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run_command(*git, *step)
    # This builds the wheel from the sdist.
    run_command("uv", "build", "--out-dir", directory, clone)
    return {
        "git": [f"git+{clone.as_uri()}"],
        "sdist": list(directory.glob("*.tar.gz")),
        "wheel": list(directory.glob("*.whl")),
        "editable": ["-e", clone],
    }


@pytest.fixture(
    scope="module",
    params=[("3.10", "paddlepaddle==2.6.2"), ("3.11", "paddlepaddle==3.0.0"), ("3.13",)],
    ids=["oldest", "3.0.0", "newest"],
)
def environment(request, tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("install"), *request.param)


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("form", ["git", "sdist", "wheel", "editable"])
def test_install(environment, sources, installer, form):
    environment.run_uv("uninstall", "paddle_sfocus")
    first = not (environment.directory / "cache").exists()
    getattr(environment, f"run_{installer}")("install", *sources[form])
    assert environment.run_and_detect_compilation() == first


def test_compiled_wheel_needs_no_compiler_until_paddle_or_a_source_changes(sources, tmp_path):
    environment = Environment(tmp_path, "3.11", "paddlepaddle==3.0.0")
    environment.run_pip(
        "wheel", "--no-build-isolation", "--no-deps", "-w", tmp_path, *sources["sdist"]
    )
    environment.run_pip("install", *tmp_path.glob("*.whl"))
    assert not environment.run_and_detect_compilation(PATH="")

    environment.run_uv("install", "paddlepaddle>3.1,<3.4")
    assert environment.run_and_detect_compilation()
    assert not environment.run_and_detect_compilation()

    (source,) = tmp_path.glob(
        "my env/lib/*/site-packages/paddle_sfocus/csrc/sfocus/common/sort_key.h"
    )
    source.write_text(source.read_text() + "\n")
    assert environment.run_and_detect_compilation()


def test_pyinstaller_bundles_the_library(sources, tmp_path):
    environment = Environment(tmp_path, "3.13", "pyinstaller", *sources["wheel"])
    (tmp_path / "main.py").write_text(SMOKE_TEST_SCRIPT)
    variables = {**os.environ, "SFOCUS_CACHE_DIR": str(tmp_path / "cache")}
    pyinstaller = [environment.python, "-I", "-m", "PyInstaller", "--collect-binaries", "paddle"]
    run_command(*pyinstaller, "main.py", cwd=tmp_path, env=variables)
    shutil.rmtree(tmp_path / "cache")
    application = tmp_path / "dist" / "main" / "main"
    run_command(application, env={**variables, "PATH": "/usr/bin:/bin", "CXX": "no-such-compiler"})

    (library,) = application.parent.glob("_internal/paddle_sfocus/*.so")
    library.unlink()
    result = subprocess.run([application], capture_output=True, text=True, timeout=120)
    assert result.returncode == 1 and "--add-binary" in result.stderr


def test_the_gpu_build_of_paddle_is_kept(sources, tmp_path):
    environment = Environment(tmp_path, "3.11", "paddlepaddle-gpu==2.6.2")
    for flags in ([], ["--no-deps"]):
        environment.run_uv("uninstall", "paddle_sfocus")
        environment.run_pip("install", *flags, sources["editable"][1])
        installed = environment.run_pip("freeze").stdout
        assert "paddlepaddle-gpu==" in installed and "paddlepaddle==" not in installed
    assert environment.run_and_detect_compilation()
