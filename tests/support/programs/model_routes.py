"""Runs recorded models through each route that users have: model_routes.py DIRECTORY NAMES...

DIRECTORY holds models from model_recording.py. Prints a JSON object that maps each model's name
and route to "ok", "rejected: ...", "wrong: ...", "failed: ..." or "fatal".
"""

import json
import multiprocessing
import os
import sys
import tempfile
import zlib  # noqa: F401 (Paddle 2.6.2 breaks it unless it is loaded first)
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import paddle
import paddle.jit.sot  # Otherwise each child process would import it.
from paddle import inference

from paddle_sfocus import fluid
from paddle_sfocus._compat.version import IS_PADDLE_3
from paddle_sfocus._models.convert import convert_model
from paddle_sfocus._models.files import ModelFiles
from paddle_sfocus._models.verification import summarize_error


class Model:
    def __init__(self, directory):
        self.directory, self.files = directory, ModelFiles.find(directory)
        self.arrays = dict(np.load(directory / "expected.npz"))
        count = sum(key.startswith("output/") for key in self.arrays)
        self.outputs = [self.arrays[f"output/{index}"] for index in range(count)]
        self.lods = [self.arrays[f"lod/{index}"].tolist() for index in range(count)]

    def get_input(self, name):
        """`name` may be one of the lengths that convert adds."""
        return self.arrays.get(f"input/{name}", self.get_lengths(name.removesuffix("_lengths")))

    def get_lengths(self, name):
        return self.arrays.get(f"lengths/{name}")


def run_with_shim(model):
    executor = fluid.Executor(fluid.CPUPlace())
    program, names, targets = fluid.io.load_inference_model(str(model.directory), executor)
    feed = {name: model.get_input(name) for name in names}
    for name in names:
        if (lengths := model.get_lengths(name)) is not None:
            feed[name] = fluid.create_lod_tensor(feed[name], [lengths.tolist()], fluid.CPUPlace())
    results = executor.run(program, feed, targets, return_numpy=False)
    if [result.lod() for result in results] != model.lods:
        raise AssertionError(f"LoD {[result.lod() for result in results]} != {model.lods}")
    return list(map(np.array, results))


def run_predictor(model, config, with_lod):
    config.disable_glog_info()
    predictor = inference.create_predictor(config)
    for name in predictor.get_input_names():
        handle = predictor.get_input_handle(name)
        handle.copy_from_cpu(model.get_input(name))
        if with_lod and (lengths := model.get_lengths(name)) is not None:
            handle.set_lod([[0, *np.cumsum(lengths).tolist()]])
    predictor.run()
    return [
        predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()
    ]


def run_with_old_predictor(model):
    combined = [*model.directory.glob("*params*")]
    paths = [model.files.program, *combined] if combined else [model.directory]
    if model.files.program.suffix:
        paths = [model.files.program, model.files.parameters]
    return run_predictor(model, inference.Config(*map(str, paths)), with_lod=True)


def run_with_jit_load(model, prefix):
    names = inference.create_predictor(make_config(prefix)).get_input_names()
    outputs = paddle.jit.load(prefix)(*(paddle.to_tensor(model.get_input(name)) for name in names))
    return [output.numpy() for output in paddle.utils.flatten(outputs)]


def run_with_new_predictor(model, prefix):
    return run_predictor(model, make_config(prefix), with_lod=False)


def make_config(prefix):
    return inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")


def check_route(run, model, *arguments):
    try:
        for actual, expected in zip(run(model, *arguments), model.outputs, strict=True):
            tolerance = 2e-5 * np.abs(expected[np.isfinite(expected)]).max(initial=1)
            tolerance *= expected.dtype.kind == "f"
            np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, strict=True)
    except AssertionError as error:
        return "wrong: " + " ".join(str(error).split())[:250]
    except Exception as error:
        is_rejection = isinstance(error, ValueError) and str(error).startswith("cannot load")
        return f"rejected: {error}" if is_rejection else f"failed: {summarize_error(error)}"
    return "ok"


def check_model(directory, results):
    """Runs in a child process, which a crash or the shim's change of mode cannot outlive."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(1, 2)
    model = Model(directory)
    results.put(("old_predictor", check_route(run_with_old_predictor, model)))
    with tempfile.TemporaryDirectory() as output_directory:
        prefix = f"{output_directory}/model"
        for route, run in CONVERTED_ROUTES.items():
            try:
                if not os.path.exists(f"{prefix}.json"):
                    convert_model(model.files, prefix, overwrite=False)
                results.put((route, check_route(run, model, prefix)))
            except ValueError as error:
                results.put((route, f"rejected: {error}"))
    results.put(("shim", check_route(run_with_shim, model)))


CONVERTED_ROUTES = {"jit_load": run_with_jit_load, "new_predictor": run_with_new_predictor}
CONVERTED_ROUTES = CONVERTED_ROUTES if IS_PADDLE_3 else {}


def check_in_child_process(directory):
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    process = context.Process(target=check_model, args=(directory, results))
    process.start()
    process.join(timeout=120)
    process.kill()
    outcomes = dict.fromkeys(["old_predictor", *CONVERTED_ROUTES, "shim"], "fatal")
    while not results.empty():
        outcomes.update([results.get()])
    return outcomes


def main(directory, *names):
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        outcomes = pool.map(check_in_child_process, [Path(directory, name) for name in names])
        print(json.dumps(dict(zip(names, outcomes, strict=True))))


if __name__ == "__main__":
    main(*sys.argv[1:])
