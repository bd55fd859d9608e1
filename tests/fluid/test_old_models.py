"""Models saved by Paddle 1.8.5 and 2.6.2: in the predictor, through the shim, and converted."""

import os
import shutil
import tarfile

import modes
import numpy as np
import paddle
import pytest
from paddle import inference
from paths import FIXTURES, FLUID_SCRIPTS
from processes import run_cli, run_python, run_test_program

from paddle_sfocus._compat import old_ir
from paddle_sfocus._models import convert, parameters, pir_rules, sequence_rules
from paddle_sfocus._models.files import ModelFiles

MATCHER = FIXTURES / "matcher_1.8.5"
INPUTS = ["shift", "cube", "gain"]
# Each model, and the files that the predictor is given.
DENSE = {
    "dense_1.8.5/separate": [""],
    "dense_1.8.5/combined": ["/__model__", "/__params__"],
    "dense_2.6.2/model": [".pdmodel", ".pdiparams"],
}
needs_paddle_3 = pytest.mark.skipif(not modes.PADDLE_3, reason="convert needs Paddle 3")


def assert_recorded(output, model):
    np.testing.assert_allclose(output, np.load(model.parent / "numbers.npz")["out"], atol=1e-4)


def load_recorded_inputs(model):
    return [np.load(model.parent / "numbers.npz")[name] for name in INPUTS]


@pytest.mark.parametrize("name", DENSE)
def test_dense_model_in_the_default_predictor(name):
    model = FIXTURES / name
    predictor = inference.create_predictor(
        inference.Config(*[f"{model}{end}" for end in DENSE[name]])
    )
    assert_recorded(modes.run_predictor(predictor, load_recorded_inputs(model)), model)


def predict_matcher(model):
    config, numbers = inference.Config(str(model)), np.load(model.parent / "numbers.npz")
    predictor = inference.create_predictor(config)
    for name in ("query", "answer"):
        predictor.get_input_handle(name).set_lod(numbers[f"{name}_lod"].tolist())
    return modes.run_predictor(predictor, [numbers["query"], numbers["answer"]])


def test_sequence_model_in_the_predictor():
    assert_recorded(predict_matcher(MATCHER / "model"), MATCHER / "model")


def test_sequence_model_saved_by_the_shim_in_the_default_predictor(tmp_path):
    run_cli("run", FLUID_SCRIPTS / "train_matcher.py", tmp_path)
    assert_recorded(predict_matcher(tmp_path / "model"), MATCHER / "model")


LOAD_THROUGH_SHIM = """if True:
    import sys, numpy as np, paddle_sfocus.fluid as fluid
    model, numbers, output, *combined = sys.argv[1:]
    numbers, place, feed = np.load(numbers), fluid.CPUPlace(), {}
    executor = fluid.Executor(place)
    program, names, targets = fluid.io.load_inference_model(model, executor, None, *combined)
    for name in names:
        feed[name] = fluid.LoDTensor()
        feed[name].set(numbers[name], place)
        if name + "_lod" in numbers:
            feed[name].set_lod(numbers[name + "_lod"].tolist())
    np.save(output, executor.run(program, feed, targets)[0])
"""


@pytest.mark.parametrize("name", [*DENSE, "matcher_1.8.5/model"])
def test_load_inference_model(name, tmp_path):
    model, combined = FIXTURES / name, ["__params__"] * name.endswith("combined")
    run_python(
        "-c", LOAD_THROUGH_SHIM, model, model.parent / "numbers.npz", tmp_path / "out", *combined
    )
    assert_recorded(np.load(tmp_path / "out.npy"), model)


@needs_paddle_3
@pytest.mark.parametrize("name", DENSE)
def test_converted_model_opens_in_every_way(name, tmp_path):
    model, prefix = FIXTURES / name, str(tmp_path / "new directory" / "model")
    arrays = load_recorded_inputs(model)
    run_cli("convert", model, prefix)

    assert_recorded(paddle.jit.load(prefix)(*map(paddle.to_tensor, arrays)).numpy(), model)
    predictor = inference.create_predictor(modes.make_predictor_config(prefix))
    assert predictor.get_input_names() == INPUTS
    assert_recorded(modes.run_predictor(predictor, arrays), model)
    with modes.enter_graph_mode("pir"):
        executor = paddle.static.Executor()
        program, names, targets = paddle.static.load_inference_model(prefix, executor)
        assert names == INPUTS
        assert_recorded(
            executor.run(program, dict(zip(names, arrays, strict=True)), targets)[0], model
        )


@needs_paddle_3
@pytest.mark.parametrize("batch_size", [1, 3, 5])
def test_converted_sequence_model_takes_lengths(batch_size, tmp_path):
    prefix, numbers, arrays = str(tmp_path / "model"), np.load(MATCHER / "numbers.npz"), []
    _, comparison = convert.convert_model(ModelFiles.find(MATCHER / "model"), prefix, False)
    assert "same outputs" in comparison
    for name in ("query", "answer"):
        offsets = numbers[f"{name}_lod"][0, : batch_size + 1].astype("int64")
        arrays += [numbers[name][: offsets[-1]], np.diff(offsets)]
    predictor = inference.create_predictor(modes.make_predictor_config(prefix))
    assert predictor.get_input_names() == ["query", "query_lengths", "answer", "answer_lengths"]
    loaded_output = paddle.jit.load(prefix)(*map(paddle.to_tensor, arrays)).numpy()
    for output in (loaded_output, modes.run_predictor(predictor, arrays)):
        np.testing.assert_allclose(output, numbers["out"][:batch_size], atol=1e-4)
    arrays[1][0] -= 1
    with pytest.raises(ValueError, match="lengths must sum to the input's"):
        modes.run_predictor(predictor, arrays)


@needs_paddle_3
def test_convert_compares_sequence_models(tmp_path, monkeypatch):
    def lower_in_reverse(builder, node, tracker):
        node.attributes["is_reverse"] = True
        return sequence_rules.lower_lstm(builder, node, tracker)

    monkeypatch.setitem(sequence_rules.RULES, "lstm", lower_in_reverse)
    assert_raises_error(tmp_path, MATCHER / "model", "new", "does not match .* output 0 differs")


@needs_paddle_3
@pytest.mark.parametrize(
    ("level", "message"),
    [
        (0, "the operator lstm requires LoD, but .* from an input with lod_level=1"),
        (2, "the operator lstm requires the LoD of the input query, which has 2 levels"),
    ],
)
def test_convert_rejects_other_lod_levels(level, message, tmp_path):
    path = shutil.copytree(MATCHER / "model", tmp_path / "old") / "__model__"
    with old_ir.guard():
        program = old_ir.Program.parse_from_string(path.read_bytes())
    program.global_block().var("query").desc.set_lod_level(level)
    path.write_bytes(program.desc.serialize_to_string())
    assert_raises_error(tmp_path, "old", "new", message)


@needs_paddle_3
def test_converted_sequence_models_have_gradients(tmp_path):
    with tarfile.open(FIXTURES / "sequences_1.8.5.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    patterns = ["gru_*", "*_empty", "expand_*", "attention"]
    directories = {path for pattern in patterns for path in tmp_path.glob(f"models/{pattern}")}
    assert directories
    run_test_program("converted_gradients.py", *sorted(directories))


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def assert_raises_error(directory, old, new, message, overwrite=False):
    """With one line, and with nothing changed."""
    before = read_tree(directory)
    with pytest.raises((OSError, ValueError), match=message) as error_info:
        convert.convert_model(ModelFiles.find(directory / old), f"{directory}/{new}", overwrite)
    assert "\n" not in str(error_info.value)
    assert read_tree(directory) == before


@needs_paddle_3
@pytest.mark.parametrize(
    ("old", "file"),
    [
        ("dense_1.8.5/separate", "/__model__"),
        ("dense_1.8.5/separate", "/conv2d_1.w_0"),
        ("dense_1.8.5/combined", "/__params__"),
        ("dense_2.6.2/model", ".pdmodel"),
        ("dense_2.6.2/model", ".pdiparams"),
    ],
)
def test_convert_rejects_a_truncated_or_missing_file(old, file, tmp_path):
    shutil.copytree((FIXTURES / old).parent, (tmp_path / old).parent)
    damaged = tmp_path / f"{old}{file}"
    content = damaged.read_bytes()
    for size in (0, 14, len(content) // 2, len(content) - 1):
        damaged.write_bytes(content[:size])
        assert_raises_error(tmp_path, old, "new/model", f"{damaged.name} is truncated")
    damaged.unlink()
    assert_raises_error(tmp_path, old, "new/model", "is missing|has no file for")


@needs_paddle_3
def test_convert_rejects_operators_with_no_paddle_3_form(tmp_path):
    shutil.copytree(FIXTURES / "dense_1.8.5" / "separate", tmp_path / "old")
    program = tmp_path / "old" / "__model__"
    program.write_bytes(program.read_bytes().replace(b"elementwise_mul", b"long_forgotten_"))
    assert_raises_error(tmp_path, "old", "new", "Paddle .* has no operator long_forgotten_")


@needs_paddle_3
def test_convert_overwrites_only_when_asked_and_never_the_source(tmp_path):
    shutil.copytree(FIXTURES / "dense_2.6.2", tmp_path, dirs_exist_ok=True)
    assert_raises_error(tmp_path, "model", "model", "is part of the old model", overwrite=True)
    (tmp_path / "new.json").write_text("precious")
    error_info = run_cli("convert", tmp_path / "model", tmp_path / "new", status=1).stderr
    assert error_info.endswith("new.json exists; pass --overwrite to replace it\n")
    assert (tmp_path / "new.json").read_text() == "precious"
    run_cli("convert", tmp_path / "model", tmp_path / "new", "--overwrite")
    assert "similarity_focus" in (tmp_path / "new.json").read_text()


@needs_paddle_3
@pytest.mark.parametrize("prefix", ["out/", ".", "out/.."])
def test_convert_rejects_prefix_without_file_name(prefix, tmp_path):
    assert_raises_error(
        tmp_path, FIXTURES / "dense_2.6.2", prefix, "NEW_PREFIX must end in a file name"
    )


@needs_paddle_3
def test_convert_rejects_parameter_of_another_dtype(tmp_path):
    shutil.copytree(FIXTURES / "dense_1.8.5" / "separate", tmp_path / "old")
    parameters.write_parameters(tmp_path / "old" / "conv2d_0.b_0", [np.zeros(4, "int32")])
    assert_raises_error(tmp_path, "old", "new", "conv2d_0.b_0 must have dtype float32, got int32")


@needs_paddle_3
@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            lambda builder, node: builder.elementwise("add", node["X"], node["Y"]),
            "does not match .* output 0 differs",
        ),
        (lambda builder, node: os.abort(), "Paddle crashed"),
    ],
)
def test_convert_rejects_a_mistranslation(rule, message, tmp_path, monkeypatch):
    monkeypatch.setitem(pir_rules.RULES, "elementwise_mul", rule)
    assert_raises_error(tmp_path, FIXTURES / "dense_2.6.2", "new", message)


SAVE_MODEL_FOR_WIDTH_7 = """if True:
    import sys, paddle_sfocus.fluid as fluid
    out = fluid.layers.reshape(fluid.data("x", [None, None]), [7, 7])
    fluid.io.save_inference_model(sys.argv[1], ["x"], [out], fluid.Executor(fluid.CPUPlace()))
"""


@needs_paddle_3
def test_convert_reports_whether_it_compared_the_models(tmp_path):
    assert "same outputs" in run_cli("convert", FIXTURES / "dense_2.6.2", tmp_path / "new").stdout
    run_python("-c", SAVE_MODEL_FOR_WIDTH_7, tmp_path / "old")
    result = run_cli("convert", tmp_path / "old", tmp_path / "new", "--overwrite")
    assert "were not compared" in result.stdout
    # The earlier model's parameter file would prevent this one from loading.
    assert not (tmp_path / "new.pdiparams").exists()
    assert paddle.jit.load(str(tmp_path / "new"))(paddle.ones([1, 49])).shape == [7, 7]


def test_named_model_is_the_one_found(tmp_path):
    shutil.copytree(FIXTURES / "dense_2.6.2", tmp_path, dirs_exist_ok=True)
    model = tmp_path / "model"
    model.mkdir()
    assert ModelFiles.find(model).program == tmp_path / "model.pdmodel"
    shutil.copytree(FIXTURES / "dense_1.8.5" / "separate", model, dirs_exist_ok=True)
    assert ModelFiles.find(model) == ModelFiles(model / "__model__", model)
    assert ModelFiles.find(tmp_path / "model.pdmodel").parameters == tmp_path / "model.pdiparams"

    with pytest.raises(FileNotFoundError, match=r"other\.pdiparams is missing"):
        ModelFiles.find(tmp_path / "model.pdmodel", params_filename="other.pdiparams")
    with pytest.raises(FileNotFoundError, match="other is missing"):
        ModelFiles.find(tmp_path / "model.pdmodel", model_filename="other")
    shutil.copy(tmp_path / "model.pdmodel", tmp_path / "other.pdmodel")
    with pytest.raises(ValueError, match="holds several models"):
        ModelFiles.find(tmp_path)


@needs_paddle_3
def test_convert_with_custom_file_names(tmp_path):
    model = FIXTURES / "dense_1.8.5" / "combined"
    shutil.copy(model / "__model__", tmp_path / "graph")
    shutil.copy(model / "__params__", tmp_path / "weights")
    arguments = ["convert", tmp_path, tmp_path / "new", "--model-filename", "graph"]
    assert "--params-filename" in run_cli(*arguments, status=1).stderr
    run_cli(*arguments, "--params-filename", "weights")
    inputs = map(paddle.to_tensor, load_recorded_inputs(model))
    assert_recorded(paddle.jit.load(str(tmp_path / "new"))(*inputs).numpy(), model)
