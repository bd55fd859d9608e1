"""Recorded 1.8.5 and 2.6.2 models give their recorded outputs on every route."""

import json
import os
import tarfile

import pytest
from modes import PADDLE_3
from paths import FIXTURES, FLUID_SCRIPTS
from processes import run_python, run_test_program

ARCHIVE = FIXTURES / "models.tar.xz"
# Models that no route loads, and the cause that each must name.
REJECTED = {
    "bpr_loss(": "no operator bpr_loss",
    "diag(v)": "no operator diag",
    "dynamic_lstmp(": "no operator lstmp",
    "mish(x, 2)": "mish with threshold=2",
    "pad_constant_like(": "no operator pad_constant_like",
    "sequence_concat(": "no operator sequence_concat",
    "sequence_reshape(": "no operator sequence_reshape",
    "space_to_depth(": "no operator space_to_depth",
}
# Models that only convert rejects.
UNCONVERTIBLE = {
    "row_conv(": "the operator row_conv requires LoD",
    "unique(": "does not match the old one",
    "rejected_im2sequence": "operator sequence_pool requires the LoD of an output of im2sequence",
}


def find_cause(causes, name):
    return next((cause for key, cause in causes.items() if name.startswith(key)), None)


def check_models(directory, names):
    result = run_test_program("model_routes.py", directory, *names, timeout=1500)
    outcomes, errors = json.loads(result.stdout), {}
    assert sorted(outcomes) == sorted(names)
    for name, routes in outcomes.items():
        for route, outcome in routes.items():
            cause = find_cause(REJECTED, name)
            if route in ("jit_load", "new_predictor"):
                cause = cause or find_cause(UNCONVERTIBLE, name)
            if cause:
                is_expected = outcome.startswith("rejected") and cause in outcome
            else:
                is_expected = outcome == "ok"
            if not PADDLE_3:
                # Paddle 2.6 still has some of the removed operators.
                is_expected |= outcome == "ok"
                # Its predictor raises on a 2.x model with no parameters.
                is_expected |= route == "old_predictor" and "to be loaded is 0" in outcome
            if not is_expected:
                errors[name, route] = outcome
    assert errors == {}


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(directory, filter="data")
    return directory


@pytest.mark.parametrize("group", ["operators_1.8.5", "operators_2.6.2", "random_1.8.5"])
def test_recorded_models(group, recordings):
    check_models(recordings / group, sorted(os.listdir(recordings / group)))


def test_recorded_sequence_models(tmp_path):
    with tarfile.open(FIXTURES / "sequences_1.8.5.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    check_models(tmp_path / "models", sorted(os.listdir(tmp_path / "models")))


@pytest.mark.heavy
def test_500_random_models(tmp_path):
    """SFOCUS_PADDLE_1_PYTHON must name a Python that has Paddle 1.8.5."""
    executable = os.environ["SFOCUS_PADDLE_1_PYTHON"]
    run_python(FLUID_SCRIPTS / "random_models.py", tmp_path, 500, 1000, executable=executable)
    check_models(tmp_path, os.listdir(tmp_path))
