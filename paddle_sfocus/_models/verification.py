"""Compares a converted model with the program that it came from, on generated input."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray

from .._compat import old_ir
from .._compat.old_ir import Program, Variable
from .._compat.tensors import get_numpy_dtype
from .lod_removal import get_lengths_name

Arrays = list[NDArray[Any]]

# Tried in turn for the unknown dimensions after the first.
UNKNOWN_DIMENSION_SIZES = (8, 32, 2, 1)
# A rounding difference can change a pick between nearly equal cells, but not on every input.
MAX_COMPARISON_COUNT = 3
RELATIVE_TOLERANCE = 1e-3


def summarize_error(error: Exception) -> str:
    """Returns one line of a Paddle error, without its call stack and source location."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    summary = next((line for line in lines if re.match(r"\w+Error: |\(\w+\) ", line)), None)
    return re.sub(r" \(at /.*", "", summary or (lines[-1] if lines else type(error).__name__))


def generate_lengths(variable: Variable, batch_size: int, size: int, variant: int) -> NDArray[Any]:
    """Returns lengths of at most `size`, unless `variable` has a fixed number of rows."""
    if (row_count := variable.shape[0]) >= 0:
        return np.diff(np.arange(batch_size + 1, dtype="int64") * row_count // batch_size)
    return np.minimum(2 + (2 * np.arange(batch_size, dtype="int64") + variant) % 3, size)


def generate_feeds(inputs: Sequence[Variable]) -> Iterator[Arrays]:
    """Yields candidate inputs of the converted model, of which the old model may reject any."""
    rng = np.random.default_rng(0)

    def generate_array(variable: Variable, batch_size: int, size: int, low: float) -> NDArray[Any]:
        sizes = [batch_size] + [size] * len(variable.shape)
        shape = [given if given >= 0 else sizes[axis] for axis, given in enumerate(variable.shape)]
        dtype = get_numpy_dtype(variable)
        # Every embedding table and label set is likely to contain 0 and 1.
        values = (
            rng.uniform(low, 1, shape) if dtype.kind == "f" else rng.integers(low > 0, 2, shape)
        )
        return np.asarray(values).astype(dtype)

    def generate_feed(batch_size: int, size: int, low: float, is_aligned: bool) -> Arrays:
        feed: Arrays = []
        for index, variable in enumerate(inputs):
            if get_lengths_name(variable):
                variant = 0 if is_aligned else index
                lengths = generate_lengths(variable, batch_size, size, variant)
                feed += [generate_array(variable, int(lengths.sum()), size, low), lengths]
            else:
                feed.append(generate_array(variable, batch_size, size, low))
        return feed

    # Inputs get different lengths, unless the model combines their steps.
    alignments = (False, True) if any(map(get_lengths_name, inputs)) else (False,)
    for options in itertools.product((2, 1), UNKNOWN_DIMENSION_SIZES, (-1, 0.1), alignments):
        yield generate_feed(*options)


def run_old_program(program: Program, feed: Arrays) -> Arrays:
    arrays, tensors = iter(feed), {}
    for name in old_ir.get_feed_names(program):
        tensors[name] = next(arrays)
        if get_lengths_name(program.global_block().var(name)):
            lengths = [next(arrays).tolist()]
            tensors[name] = old_ir.create_lod_tensor(tensors[name], lengths, paddle.CPUPlace())
    with old_ir.guard():
        results = paddle.static.Executor(paddle.CPUPlace()).run(
            program,
            tensors,
            old_ir.get_fetch_names(program),
            return_numpy=False,
        )
    return list(map(np.array, results))


def run_with_jit_load(prefix: Path, feed: Arrays) -> Arrays:
    with old_ir.dygraph_guard(paddle.CPUPlace()):
        outputs = paddle.jit.load(str(prefix))(*map(paddle.to_tensor, feed))
        return [output.numpy() for output in paddle.utils.flatten(outputs)]


def run_with_predictor(prefix: Path, feed: Arrays) -> Arrays:
    config = paddle.inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")
    config.disable_glog_info()
    predictor = paddle.inference.create_predictor(config)
    for name, array in zip(predictor.get_input_names(), feed, strict=True):
        predictor.get_input_handle(name).copy_from_cpu(array)
    predictor.run()
    return [
        predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()
    ]


def describe_difference(actual: Arrays, expected: Arrays) -> str | None:
    for index, (a, b) in enumerate(zip(actual, expected, strict=True)):
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return (
                f"output {index} is {a.dtype} {list(a.shape)} instead of {b.dtype} {list(b.shape)}"
            )
        error = np.abs(a.astype("float64") - b).max(initial=0)
        scale = np.abs(b).max(initial=0) if b.dtype.kind == "f" else 0
        if not error <= RELATIVE_TOLERANCE * scale + 1e-6:
            return f"output {index} differs by {error:.3g}"
    return None


def compare_models(program: Program, prefix: Path) -> str:
    """Raises ValueError on a mismatch. The parameters of `program` must be in the current scope."""
    inputs = [program.global_block().var(name) for name in old_ir.get_feed_names(program)]
    differences, reason = [], "its outputs were not finite"
    for feed in generate_feeds(inputs):
        try:
            expected = run_old_program(program, feed)
        except Exception as error:
            reason = summarize_error(error)
            continue
        if not all(np.isfinite(output).all() for output in expected):
            continue
        if describe_difference(run_old_program(program, feed), expected):
            reason = "its outputs are random"
            break
        if not (difference := find_difference(prefix, feed, expected)):
            return "The old and the new model give the same outputs on generated input."
        differences.append(difference)
        if len(differences) == MAX_COMPARISON_COUNT:
            break
    if differences:
        raise ValueError(f"the converted model does not match the old one: {differences[0]}")
    try:
        with old_ir.dygraph_guard(paddle.CPUPlace()):
            paddle.jit.load(str(prefix))
    except Exception as error:
        raise ValueError(f"the converted model does not load: {summarize_error(error)}") from None
    return f"The models were not compared: no generated input suits the old model ({reason})."


def find_difference(prefix: Path, feed: Arrays, expected: Arrays) -> str | None:
    for name, run in [("jit.load", run_with_jit_load), ("the predictor", run_with_predictor)]:
        try:
            difference = describe_difference(run(prefix, feed), expected)
        except Exception as error:
            difference = summarize_error(error)
        if difference:
            return f"in {name}, {difference}"
    return None
