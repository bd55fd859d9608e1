"""Times the predictor before and after convert: converted.py [OLD [MAX_LENGTH]]

OLD is a 1.8 model directory whose inputs are sequences of word indices.
"""

import functools
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import timing
from paddle import inference

from paddle_sfocus._models.convert import convert_model
from paddle_sfocus._models.files import ModelFiles


def create_predictor(*paths):
    config = inference.Config(*map(str, paths))
    config.disable_glog_info()
    return inference.create_predictor(config)


def predict(predictor, arrays, lods):
    for name in predictor.get_input_names():
        handle = predictor.get_input_handle(name)
        handle.copy_from_cpu(arrays[name])
        if name in lods:
            handle.set_lod(lods[name])
    predictor.run()
    return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()


def compare_predictors(old, new, batch_size, max_length):
    rng, arrays, lods = np.random.default_rng(0), {}, {}
    for name in old.get_input_names():
        lengths = arrays[f"{name}_lengths"] = rng.integers(2, max_length + 1, batch_size)
        arrays[name] = rng.integers(10, size=(lengths.sum(), 1))
        lods[name] = [[0, *np.cumsum(lengths).tolist()]]
    calls = [lambda: predict(old, arrays, lods), lambda: predict(new, arrays, {})]
    difference = np.abs(calls[0]() - calls[1]()).max()
    timers = [functools.partial(timeit.timeit, call, number=1) for call in calls]
    before, after = timing.measure_interleaved(*timers, rounds=300)
    durations = map(timing.format_duration, (before, after))
    timing.print_row(str(batch_size), *durations, f"{after / before:.2f}", f"{difference:.1e}")


def main(directory=timing.ROOT / "tests/fixtures/matcher_1.8.5/model", max_length=7):
    with tempfile.TemporaryDirectory() as output_directory:
        paths, _ = convert_model(ModelFiles.find(Path(directory)), f"{output_directory}/new", False)
        old, new = create_predictor(directory), create_predictor(*paths)
    timing.print_header("Batch", "Old", "Converted", "Ratio", "Difference")
    for batch_size in (1, 6, 64, 512):
        compare_predictors(old, new, batch_size, int(max_length))


if __name__ == "__main__":
    main(*sys.argv[1:])
