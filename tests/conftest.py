import os
import zlib  # noqa: F401 (Paddle 2.6.2 breaks it unless it is loaded first)

import legacy_kernel as legacy_kernel_module
import numpy as np
import pytest

from paddle_sfocus import _library

# By default SOT runs a graph of fewer than 10 operators in dygraph.
os.environ["MIN_GRAPH_SIZE"] = "0"


@pytest.fixture
def rng(request):
    """Seeded by the test's name."""
    return np.random.RandomState(list(request.node.name.encode()))


@pytest.fixture(scope="session")
def legacy_kernel():
    if not legacy_kernel_module.PYTHON:
        pytest.skip(legacy_kernel_module.SKIP_REASON)
    with legacy_kernel_module.LegacyKernelClient() as kernel:
        yield kernel


@pytest.fixture(params=["avx512", "avx2", "portable"])
def simd_target(request):
    default = _library.get_simd_target()
    try:
        _library.set_simd_target(request.param)
    except ValueError:
        pytest.skip(f"this processor has no {request.param}")
    yield
    _library.set_simd_target(default)
