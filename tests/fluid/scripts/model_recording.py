"""Saves inference models with their inputs and outputs, under Paddle 1.8.5."""

import os

import numpy as np
import paddle.fluid as fluid


def create_feed_tensor(value):
    """`value` is an array, or an array and its sequence lengths."""
    if isinstance(value, tuple):
        return fluid.create_lod_tensor(value[0], [value[1]], fluid.CPUPlace())
    return value


def record_model(directory, build_outputs, feed, seed=1, params_filename=None):
    """Writes the model and expected.npz into `directory`. Unused inputs are left out."""
    main, startup = fluid.Program(), fluid.Program()
    startup.random_seed = seed
    executor = fluid.Executor(fluid.CPUPlace())
    with fluid.program_guard(main, startup), fluid.unique_name.guard():
        outputs = build_outputs()
    used_names = {
        name for op in main._prune(outputs).global_block().ops for name in op.input_arg_names
    }
    feed = {name: value for name, value in feed.items() if name in used_names}
    if not main.global_block().all_parameters():
        params_filename = None  # 1.8.5 cannot load an empty combined file.
    with fluid.scope_guard(fluid.Scope()):
        executor.run(startup)
        # Biases start at 0 and variances at 1, which would hide errors.
        rng = np.random.RandomState(seed)
        for parameter in main.global_block().all_parameters():
            tensor = fluid.global_scope().find_var(parameter.name).get_tensor()
            value = np.array(tensor)
            noise = rng.randint(1, 9, value.shape) / 32
            tensor.set((np.round(value * 32) / 32 + noise).astype(value.dtype), fluid.CPUPlace())
        fluid.io.save_inference_model(
            directory, list(feed), outputs, executor, main, params_filename=params_filename
        )
        program, _, targets = fluid.io.load_inference_model(
            directory, executor, params_filename=params_filename
        )
        tensors = {name: create_feed_tensor(value) for name, value in feed.items()}
        results = executor.run(program, tensors, targets, return_numpy=False)

    arrays = {}
    for name, value in feed.items():
        if isinstance(value, tuple):
            value, arrays["lengths/" + name] = value
        arrays["input/" + name] = value
    for index, result in enumerate(results):
        arrays[f"output/{index}"] = np.array(result)
        arrays[f"lod/{index}"] = np.array(result.lod(), "int64")
    np.savez(os.path.join(directory, "expected.npz"), **arrays)
