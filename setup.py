"""Ships the C++ sources in the package, and the compiled library too if Paddle is at hand."""

import importlib.metadata
import importlib.util
import shutil
import sys
import sysconfig
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

# False in pip's isolated builds; the library is then compiled at first import.
PADDLE_IS_IMPORTABLE = importlib.util.find_spec("paddle") is not None


def paddle_requirement() -> str:
    """The CPU and GPU builds overwrite each other's files, so keep whichever is installed."""
    # An isolated build cannot import from the target environment, but can look into it.
    installed = importlib.metadata.distributions(
        name="paddlepaddle-gpu", path=[sysconfig.get_path("platlib")]
    )
    return f"paddlepaddle{'-gpu' if any(True for _ in installed) else ''}>=2.6.2,<3.4"


class BuildWithOperators(build_py):
    editable_mode = False

    def run(self) -> None:
        package = Path(self.build_lib, "paddle_sfocus").absolute()
        # An earlier build's files would otherwise ship too.
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        if self.editable_mode:
            return
        shutil.copytree("csrc", package / "csrc")
        if PADDLE_IS_IMPORTABLE:
            # Importing paddle_sfocus itself would compile a second library, into the cache.
            sys.path.append(str(package))
            sys.dont_write_bytecode = True
            from _jit.build import compile_library, get_library_name
            from _jit.nvcc import find_nvcc

            nvcc = find_nvcc()
            compile_library(package / get_library_name(bool(nvcc)), nvcc)


class MaybeCompiled(Distribution):
    def has_ext_modules(self) -> bool:
        return PADDLE_IS_IMPORTABLE


setup(
    # Paddle imports setuptools without requiring it.
    install_requires=[paddle_requirement(), "numpy", "setuptools"],
    cmdclass={"build_py": BuildWithOperators},
    distclass=MaybeCompiled,
)
