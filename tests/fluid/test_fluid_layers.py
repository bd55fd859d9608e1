"""The shim's layers, Python operators and optimizers against recordings from Paddle 1.8.5."""

import gzip
import json
import re

import numpy as np
import pytest
from paths import FIXTURES, FLUID_SCRIPTS
from processes import run_cli

from paddle_sfocus import fluid
from paddle_sfocus.fluid._graph import NAME_COUNTER_GAP


def read_recording(path):
    return json.loads(gzip.decompress(path.read_bytes()))


EXPECTED = read_recording(FIXTURES / "layers_1.8.5.json.gz")
VALID_CASES = [name for name, record in EXPECTED["cases"].items() if "error" not in record]


def is_covered(case):
    names = re.findall(r"\bL\.(\w+)", case)
    return set(names) <= set(fluid.layers.__all__) and not re.search(r"fluid\.(?!clip)", case)


@pytest.fixture(scope="module")
def actual(tmp_path_factory):
    output = tmp_path_factory.mktemp("layers") / "layers.json.gz"
    run_cli("run", FLUID_SCRIPTS / "record_layers.py", output)
    return read_recording(output)


def assert_same_tensor(actual, expected, name, noise):
    """`noise` is the absolute rounding error of a value that should be 0."""
    # 1.8's squeeze and argmax could leave the shape [] on a tensor of one element.
    assert actual[:2] == [expected[0], expected[1] or [1]], f"dtype and shape of {name}"
    assert actual[2] == expected[2] or "@GRAD" in name, f"LoD of {name}"
    norm = expected[3][0]
    tolerance = 1e-4 * norm + noise if expected[0].startswith("float") else 0
    np.testing.assert_allclose(actual[3], expected[3], rtol=0, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("case", list(filter(is_covered, VALID_CASES)))
def test_case_equals_paddle_1_8_5(case, actual):
    expected, record = EXPECTED["cases"][case], actual["cases"][case]
    assert "error" not in record, record["error"]
    noise = 1e-16 if case.startswith("O.") else 1e-6
    for index, pair in enumerate(zip(record["outputs"], expected["outputs"], strict=True)):
        assert_same_tensor(*pair, f"output {index}", noise)
    # 1.8 declared an unknown padded length, and an unknown k, as 1.
    shapes = [[max(size, -1) for size in shape] or [1] for shape in expected["static_shapes"]]
    assert record["static_shapes"] == shapes or re.match(
        r"(gradient of )?(.*pad_sequences\(steps\)|L.topk\(y, c)", case
    )
    assert record["persistables"] == expected["persistables"]

    # A name denotes the tensor that it denoted in 1.8, or does not exist.
    for name, summary in expected["variables"].items():
        is_input_gradient = re.fullmatch(r"\w+@GRAD", name)
        if summary and (name in record["variables"] or is_input_gradient):
            assert record["variables"].get(name), name
            assert_same_tensor(record["variables"][name], summary, name, noise)
    # So do the names of any later layers.
    for key in record["counters"].keys() | expected["counters"].keys():
        if key in {"tmp", *LAYER_NAME_KEYS}:
            count = record["counters"].get(key, 0)
            assert count == expected["counters"].get(key, 0) or count >= NAME_COUNTER_GAP, key


def test_layers_on_dygraph_tensors(actual):
    cases = [case for case in VALID_CASES if f"dygraph {case}" in actual["cases"]]
    assert len(cases) > 200
    failures = {}
    for case in cases:
        record = actual["cases"][f"dygraph {case}"]
        try:
            assert "error" not in record, record["error"]
            for pair in zip(record["outputs"], EXPECTED["cases"][case]["outputs"], strict=True):
                assert_same_tensor(*pair, case, 1e-6)
        except AssertionError as error:
            failures[case] = str(error)
    assert not failures


LAYER_NAME_KEYS = {
    key
    for case in filter(is_covered, VALID_CASES)
    for key in EXPECTED["cases"][case]["counters"]
    if any(name.startswith(f"{key}_0.tmp") for name in EXPECTED["cases"][case]["variables"])
}


def test_every_layer_and_optimizer_has_a_case():
    text = " ".join(filter(is_covered, VALID_CASES))
    names = [f"L.{name}(" for name in fluid.layers.__all__ if name != "data"]
    names += [f"O.{name}(" for name in fluid.optimizer.__all__ if not name.endswith("Optimizer")]
    assert [name for name in names if name not in text] == []


def test_argument_names_and_defaults(actual):
    # Two are Paddle's own, and a DataLoader is made by from_generator.
    other_names = ["dygraph.Layer", "dygraph.no_grad", "io.DataLoader"]
    signatures = {
        name: value for name, value in actual["signatures"].items() if name not in other_names
    }
    assert signatures == {name: EXPECTED["signatures"][name] for name in signatures}


def test_random_layers_draw_from_the_same_distributions(actual):
    assert len(EXPECTED["distributions"]) == 11
    for name, statistics in EXPECTED["distributions"].items():
        tolerance = 0.07 * statistics[0]
        np.testing.assert_allclose(
            actual["distributions"][name], statistics, atol=tolerance, err_msg=name
        )
