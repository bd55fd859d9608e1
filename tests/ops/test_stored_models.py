"""Models saved by each release still load and give their recorded output. Never re-record one."""

import modes
import numpy as np
import pytest
from paddle import inference
from paths import FIXTURES
from processes import run_python

STORED = FIXTURES / "stored"
MODELS = sorted(str(path.relative_to(STORED).with_suffix("")) for path in STORED.rglob("*.npz"))
JIT_LOAD = """if True:
    import sys, zlib, numpy as np, paddle, paddle_sfocus
    for prefix in sys.argv[1:]:
        *inputs, expected = (item for _, item in sorted(np.load(prefix + ".npz").items()))
        outputs = paddle.jit.load(prefix)(*map(paddle.to_tensor, inputs))
        output = outputs if paddle.is_tensor(outputs) else outputs[0]
        np.testing.assert_allclose(output.numpy(), expected, atol=1e-5)
"""


def skip_if_too_new(model):
    if "/pir" in model and not modes.PADDLE_3:
        pytest.skip("Paddle 2.6 cannot read PIR models")


def test_every_operator_is_stored_in_both_irs():
    operators = ["sfocus_cube", "sfocus_mask", "sfocus_match"]
    assert {f"0.1.0/{ir}/{name}" for ir in ("old_ir", "pir") for name in operators} < set(MODELS)
    operators = ["sfocus_lstm", "sfocus_match_v2"]
    assert {f"0.2.0/{ir}/{name}" for ir in ("old_ir", "pir") for name in operators} < set(MODELS)
    assert {"0.2.0/pir/sfocus_gru", "0.2.0/pir/sfocus_sequence_index"} < set(MODELS)


def test_version_1_match_still_matches_minus_infinity():
    predictor = inference.create_predictor(
        modes.make_predictor_config(STORED / "0.1.0/old_ir/sfocus_match")
    )
    inputs = [np.full((1, 1, 2, 2), -np.inf, "float32"), np.int64([[2, 2]])]
    assert modes.run_predictor(predictor, inputs).tolist() == [[0, 1]]


@pytest.mark.parametrize("model", MODELS)
def test_in_the_predictor(model):
    skip_if_too_new(model)
    *inputs, expected = (item for _, item in sorted(np.load(STORED / f"{model}.npz").items()))
    predictor = inference.create_predictor(modes.make_predictor_config(STORED / model))
    np.testing.assert_allclose(modes.run_predictor(predictor, inputs), expected, atol=1e-5)


@pytest.mark.parametrize("ir", ["pir", "old_ir"])
def test_through_jit_load(ir):
    skip_if_too_new(f"/{ir}")
    prefixes = [STORED / model for model in MODELS if f"/{ir}/" in model]
    run_python("-c", JIT_LOAD, *prefixes, FLAGS_enable_pir_api=int(ir == "pir"))
