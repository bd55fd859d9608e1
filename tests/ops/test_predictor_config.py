"""The defaults of paddle.inference.Config for models with and without our operators."""

import gc
import shutil
from pathlib import Path

import modes
import numpy as np
import paddle
import pytest
from paddle.inference import Config, create_predictor
from paths import FIXTURES

import paddle_sfocus as sf

MODEL = FIXTURES / "dense_1.8.5"
PROGRAM, PARAMETERS = (str(MODEL / "combined" / name) for name in ("__model__", "__params__"))
NUMBERS = np.load(MODEL / "numbers.npz")


def set_buffer(config):
    program, parameters = Path(PROGRAM).read_bytes(), Path(PARAMETERS).read_bytes()
    config.set_model_buffer(program, len(program), parameters, len(parameters))


SETTERS = {
    "directory": lambda config: config.set_model(str(MODEL / "separate")),
    "files": lambda config: config.set_model(PROGRAM, PARAMETERS),
    "program_first": lambda config: (
        config.set_prog_file(PROGRAM),
        config.set_params_file(PARAMETERS),
    ),
    "program_last": lambda config: (
        config.set_params_file(PARAMETERS),
        config.set_prog_file(PROGRAM),
    ),
    "buffer": set_buffer,
}


def assert_predicts(config):
    inputs = [NUMBERS[name] for name in ("shift", "cube", "gain")]
    np.testing.assert_allclose(
        modes.run_predictor(create_predictor(config), inputs), NUMBERS["out"], atol=1e-4
    )


@pytest.mark.parametrize("setter", SETTERS)
def test_onednn_starts_disabled(setter):
    config = Config()
    SETTERS[setter](config)
    assert not config.mkldnn_enabled()
    assert_predicts(config)
    config.enable_mkldnn()
    assert config.mkldnn_enabled()


@pytest.mark.parametrize("setter", SETTERS)
def test_earlier_explicit_choice_is_kept(setter):
    config = Config()
    config.enable_mkldnn()
    SETTERS[setter](config)
    assert config.mkldnn_enabled()


def test_copy_outlives_its_source_and_reports_the_users_paths():
    config = Config(Config(PROGRAM, PARAMETERS))
    gc.collect()
    assert (config.prog_file(), config.params_file()) == (PROGRAM, PARAMETERS)
    assert not config.mkldnn_enabled()
    assert_predicts(config)


def test_only_models_with_our_operators_change(tmp_path):
    x, default = [np.ones((1, 1, 2, 2), "float32")], Config().mkldnn_enabled()
    modes.save_model(modes.Wrapped(sf.FocusCube(1, [0])), tmp_path / "ours", x)
    modes.save_model(
        modes.Wrapped(lambda x: paddle.scale(x, name="similarity_focus")), tmp_path / "other", x
    )
    config, other = (modes.make_predictor_config(tmp_path / name) for name in ("ours", "other"))
    assert (config.mkldnn_enabled(), other.mkldnn_enabled()) == (False, default)
    config.set_model(other.prog_file(), other.params_file())
    assert config.mkldnn_enabled() == default


def test_truncated_parameters_are_rejected(tmp_path):
    shutil.copytree(MODEL / "separate", tmp_path, dirs_exist_ok=True)
    damaged = tmp_path / "conv2d_0.w_0"
    damaged.write_bytes(damaged.read_bytes()[:-4])
    with pytest.raises(ValueError, match=r"conv2d_0\.w_0 is truncated"):
        Config(str(tmp_path))
