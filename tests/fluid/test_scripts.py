"""Fluid scripts give Paddle 1.8.5's numbers. Each gets a process, as it changes the mode."""

import json
import os

import numpy as np
import pytest
from paths import FIXTURES, FLUID_SCRIPTS
from processes import run_cli, run_python

from paddle_sfocus import fluid
from paddle_sfocus._models.files import list_operator_types

MATCHER = FIXTURES / "matcher_1.8.5"


def assert_close(actual, expected, name):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), name
    relative = 1e-4 if expected.dtype.kind == "f" else 0
    np.testing.assert_allclose(actual, expected, rtol=relative, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("resume", [[], [MATCHER / "checkpoint"]], ids=["fresh", "resumed"])
def test_training_script(resume, tmp_path):
    run_cli("run", FLUID_SCRIPTS / "train_matcher.py", tmp_path, *resume)
    actual, expected = np.load(tmp_path / "numbers.npz"), np.load(MATCHER / "numbers.npz")
    for name in ["later_losses", "out"] + ["first_losses"] * (not resume):
        assert_close(actual[name], expected[name], name)


def test_loaders_checkpoints_and_dygraph_training(tmp_path):
    run_cli("run", FLUID_SCRIPTS / "record_workflows.py", tmp_path / "actual.json")
    actual = json.loads((tmp_path / "actual.json").read_text())
    for name, values in json.loads((FIXTURES / "workflows_1.8.5.json").read_text()).items():
        assert_close(np.array(actual[name]), np.array(values), name)


def test_run_module_mixes_paddle_static_and_spawns_a_child(tmp_path):
    (tmp_path / "mixed.py").write_text(
        """if True:
        import multiprocessing, sys, numpy as np, paddle
        import paddle.fluid as fluid

        def train():
            paddle.enable_static()
            with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
                x = paddle.static.data("x", [None, 1, 2, 2])
                mask = fluid.layers.similarity_focus(x, 1, [0])
                out = paddle.sum(paddle.matmul(paddle.sqrt(x), paddle.multiply(mask, x)), axis=-1)
                feed = {"x": np.float32([[[[1, 9], [4, 0]]]])}
                print(paddle.static.Executor().run(feed=feed, fetch_list=[out])[0], flush=True)

        if __name__ == "__main__":
            train()
            child = multiprocessing.get_context("spawn").Process(target=train)
            child.start()
            child.join()
            print(sys.argv[1:])
        """
    )
    printed = run_cli("run", "-m", "mixed", "--flag", cwd=tmp_path).stdout
    assert printed == "[[[21. 18.]]]\n" * 2 + "['--flag']\n"


def test_run_keeps_arguments_main_import_path_and_status(tmp_path):
    (tmp_path / "neighbor.py").write_text("STATUS = 7")
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, paddle, __main__\n"
        "from neighbor import STATUS\n"
        "from paddle.fluid.layers.nn import similarity_focus\n"
        "assert paddle.nn.functional.similarity_focus is similarity_focus\n"
        "print(__name__, __main__.STATUS, sys.argv)\n"
        "sys.exit(STATUS)"
    )
    arguments = ["--help", "--", "a b"]
    printed = run_cli("run", script, *arguments, status=7).stdout
    assert printed == f"__main__ 7 {[str(script), *arguments]}\n"


def test_mode_changes_only_at_the_first_static_call():
    run_python(
        "-c",
        """if True:
        import numpy as np, paddle, paddle_sfocus.fluid as fluid
        assert not hasattr(paddle, "fluid")
        assert not hasattr(paddle.nn.functional, "similarity_focus")
        x = np.array([[[[0.2, 0.5], [0.3, 0.4]]]], "float32")

        class Focus(fluid.dygraph.Layer):
            def forward(self, cube):
                return fluid.layers.similarity_focus(cube, axis=1, indexes=[0])

        def check_dygraph():
            assert Focus()(fluid.dygraph.to_variable(x)).numpy().ravel().tolist() == [0, 1, 1, 0]

        check_dygraph()
        with fluid.dygraph.guard():
            fluid.default_main_program().random_seed = 1
            check_dygraph()
        assert paddle.in_dynamic_mode()
        assert isinstance(fluid.data("x", [None, 2]), fluid.Variable)
        with fluid.dygraph.guard(fluid.CPUPlace()):
            check_dygraph()
        assert not paddle.in_dynamic_mode()
        """,
    )


@pytest.mark.parametrize(
    "statement",
    [
        "fluid.ParallelExecutor",
        "fluid.layers.gru_unit",
        "from paddle_sfocus.fluid.layers import gru_unit",
        "from paddle_sfocus.fluid.dygraph import GRUUnit",
        "import paddle_sfocus.fluid.contrib",
        "fluid.layers.embedding(None, [2, 2], is_distributed=True)",
        "fluid.layers.fc(paddle.ones([2, 2]), 2)",
        "fluid.CompiledProgram(fluid.Program()).with_data_parallel(places=[1, 2])",
    ],
)
def test_unsupported_api_raises(statement):
    import paddle

    with pytest.raises(
        (AttributeError, ImportError, NotImplementedError),
        match=r"is outside the paddle_sfocus fluid shim; see docs/shim\.md",
    ):
        exec(statement, {"fluid": fluid, "paddle": paddle})
    assert paddle.in_dynamic_mode()


def test_fetched_value_converts_to_a_number():
    run_python(
        "-c",
        """if True:
        import math, pickle, numpy as np, paddle_sfocus.fluid as fluid
        mean = fluid.layers.mean(fluid.data("x", [2]))
        (loss,) = fluid.Executor().run(feed={"x": np.float32([1, 4])}, fetch_list=[mean])
        assert loss.shape == (1,) and "%f %d" % (loss, loss) == "2.500000 2"
        assert float(0 + loss / 2) == 1.25 and not math.isnan(loss)
        assert type(loss.mean()) is np.float32 and repr(loss) == repr(np.float32([2.5]))
        assert type(pickle.loads(pickle.dumps(loss))) is np.ndarray
        """,
    )


def test_saved_model_uses_the_original_operator(tmp_path):
    run_cli("run", FLUID_SCRIPTS / "train_matcher.py", tmp_path)
    operators = list_operator_types((tmp_path / "model" / "__model__").read_bytes())
    assert "similarity_focus" in operators and "sfocus_mask" not in operators


@pytest.mark.heavy
def test_paddle_1_8_5_opens_models_that_the_shim_saves(tmp_path):
    """SFOCUS_PADDLE_1_PYTHON must name a Python that has Paddle 1.8.5."""
    run_cli("run", FLUID_SCRIPTS / "resave_models.py", "save", tmp_path)
    executable = os.environ["SFOCUS_PADDLE_1_PYTHON"]
    result = run_python(
        FLUID_SCRIPTS / "resave_models.py", "check", tmp_path, executable=executable
    )
    assert int(result.stdout.split()[0]) > 100
