"""Records every variable of each layer and optimizer case: record_layers.py OUTPUT

Under Paddle 1.8.5 it writes the fixture, and through the shim the values to compare with it.
"""

import contextlib
import gzip
import inspect
import json
import re
import sys
from types import SimpleNamespace

import numpy as np
import paddle.fluid as fluid
from layer_cases import CASES, FEED, declare_inputs, evaluate_case
from model_recording import create_feed_tensor
from paddle.fluid import initializer
from paddle.fluid import layers as L
from seeding import generate_values, set_weights

CPU = fluid.CPUPlace()
# Their contents are specific to a kernel's implementation.
AUXILIARY_SLOTS = """
    XShape Mask BatchGate BatchCellPreAct BatchResetHiddenPrev BatchHidden MatchX MaxIndex
    ReserveSpace SavedMean SavedVariance Mean Variance XNorm YNorm Activated Norm
""".split()
# 1.8.5 has no gradient for these, or a wrong one.
FORWARD_ONLY = ["dropout(", "decay(", " % 0.75", "elementwise_mod(", "(m, keep_dim=True)"]
FORWARD_ONLY += ["leaky_relu(x, ", "hard_swish(x, ", "soft_relu(x, ", "elu(x, -", "gather(v"]
FORWARD_ONLY += ["with_cross_entropy(m, label, ignore", "L.rank_loss("]
# Dygraph has no LoD and no layer functions with parameters, and its Python operators are today's.
STATIC_ONLY = re.compile(
    r"steps|words|decay|fc|conv2d|embedding|(batch|layer)_norm|create_|v\[0]|/|%|^[^L]"
)
SHIM_CASES = """
L.sequence_first_step(steps)
L.sequence_last_step(steps)
L.fill_constant_batch_size_like(L.reshape(steps, [-1, 6]), [-1, 2], 'float32', 1.5)
m * L.create_parameter([6], 'float32')
m * L.create_global_var([6], 0.5, 'float32', True, name='named')
L.ones([2, 3], 'int64')
L.zeros([2, 3], 'float32')
""".strip().splitlines()
OPTIMIZER_CASES = """
O.SGD(0.1)
O.SGD(L.exponential_decay(0.1, 2, 0.5), regularization=R.L2Decay(0.1))
O.SGD(0.1, parameter_list=['dense'])
O.Adam(0.1)
O.Adam(0.1, 0.5, 0.9, 1e-3, regularization=R.L2Decay(0.1), name='named')
O.Adam(L.exponential_decay(0.1, 2, 0.5, True), lazy_mode=True)
O.Momentum(0.1, 0.9, regularization=R.L1Decay(0.01))
O.Momentum(0.1, 0.5, use_nesterov=True)
O.Adagrad(0.1, initial_accumulator_value=0.1)
O.DecayedAdagrad(0.1)
O.RMSProp(0.1)
O.RMSProp(0.1, 0.9, 1e-3, 0.5, True)
O.Adadelta(0.1)
O.Adamax(0.1, 0.5)
O.SGD(0.1, grad_clip=fluid.clip.GradientClipByValue(0.01))
O.SGD(0.1, grad_clip=fluid.clip.GradientClipByNorm(0.01), regularization=R.L2Decay(0.1))
O.Adam(0.1, grad_clip=fluid.clip.GradientClipByGlobalNorm(0.01))
O.SGD(L.natural_exp_decay(0.1, 2, 0.5))
O.SGD(L.inverse_time_decay(0.1, 2, 0.5, True))
O.SGD(L.piecewise_decay([1, 3], [0.1, 0.05, 0.01]))
O.SGD(L.polynomial_decay(0.1, 2, 0.01, 2.0))
O.SGD(L.polynomial_decay(0.1, 2, cycle=True))
O.SGD(L.noam_decay(16, 2))
O.SGD(L.cosine_decay(0.1, 2, 3))
O.SGD(L.linear_lr_warmup(L.exponential_decay(0.1, 2, 0.5), 2, 0.01, 0.1))
""".strip().splitlines()


def summarize(tensor):
    """Returns the dtype, shape and LoD, the norm, and three random projections."""
    array = np.array(tensor)
    flat = np.nan_to_num(array.astype("float64").ravel()).clip(-1e18, 1e18)
    projections = np.random.RandomState(0).uniform(-1, 1, (3, flat.size)) @ flat
    numbers = [float(f"{value:.8g}") for value in (np.linalg.norm(flat), *projections)]
    return [array.dtype.name, array.shape, getattr(tensor, "lod", list)(), numbers]


def get_name_counters():
    generator = inspect.getmodule(fluid.unique_name.switch).generator
    return {key: count for key, count in generator.ids.items() if "." not in key}


def run_program(main, startup, outputs, step_count):
    """Returns the summary of each output, of each variable that has a value, and the counters."""
    block = main.global_block()
    slots = {name: slot for op in block.ops for slot in op.output_names for name in op.output(slot)}
    names = [
        name
        for name, variable in block.vars.items()
        if (variable.persistable or slots.get(name, "XShape") not in AUXILIARY_SLOTS)
        and variable.type != fluid.core.VarDesc.VarType.SELECTED_ROWS
        and not any(part in name for part in ("@RENAME", ".part_", "_generated_var"))
        and (not name.endswith("@GRAD") or name[:-5] in FEED or block.var(name[:-5]).persistable)
    ]
    feed = {name: create_feed_tensor(value) for name, value in FEED.items() if name in block.vars}
    with fluid.scope_guard(fluid.Scope()):
        executor = fluid.Executor(CPU)
        executor.run(startup)
        set_weights(main)
        for step in range(step_count):
            if "words" in feed:  # Some rows of a sparse embedding have no gradient in later steps.
                feed["words"] = create_feed_tensor(
                    (FEED["words"][0] // (step + 1), FEED["words"][1])
                )
            results = executor.run(main, feed, [*outputs, *names], return_numpy=False)
    summaries = list(map(summarize, results))
    return {
        "outputs": summaries[: len(outputs)],
        "static_shapes": [output.shape for output in outputs],
        "variables": {**dict.fromkeys(block.vars), **dict(zip(names, summaries[len(outputs) :]))},
        "persistables": sorted(name for name in names if block.var(name).persistable),
        "counters": get_name_counters(),
    }


def record_layer_case(expression, with_gradients):
    main, startup = fluid.Program(), fluid.Program()
    with fluid.program_guard(main, startup), fluid.unique_name.guard():
        inputs = declare_inputs()
        for name in ("x", "y", "m", "n", "v", "steps", "state"):
            getattr(inputs, name).stop_gradient = False
        outputs = evaluate_case(expression, inputs)
        if with_gradients:
            loss = L.mean(L.fc(inputs.state, 1, name="anchor"))
            if outputs[0].dtype == loss.dtype:
                loss = loss + L.mean(L.square(L.square(outputs[0] * 0.25 + 0.3)))
            fluid.optimizer.SGD(0.1).minimize(loss)
        return run_program(main, startup, outputs, 3 if "decay(" in expression else 1)


def record_dygraph_case(expression):
    with fluid.dygraph.guard(CPU):
        arrays = {name: value for name, value in FEED.items() if not isinstance(value, tuple)}
        inputs = SimpleNamespace(
            **{name: fluid.dygraph.to_variable(arrays[name]) for name in arrays}
        )
        outputs = evaluate_case(expression, inputs)
        return {"outputs": [summarize(output.numpy()) for output in outputs]}


def record_optimizer_case(expression, loss_scale, dtype, is_sparse):
    main, startup = fluid.Program(), fluid.Program()
    with fluid.program_guard(main, startup), fluid.unique_name.guard():
        words = declare_inputs().words
        vectors = L.embedding(words, [9, 3], is_sparse, param_attr="table", dtype=dtype)
        hidden = L.fc(vectors, 3, act="tanh", param_attr="dense")
        slow = fluid.ParamAttr(learning_rate=0.5, regularizer=fluid.regularizer.L2Decay(0.01))
        frozen = fluid.ParamAttr(trainable=False, initializer=initializer.Constant(0.5))
        loss = L.mean(L.square(L.fc(hidden, 1, param_attr=slow, bias_attr=frozen))) * loss_scale
        modules = {"O": fluid.optimizer, "R": fluid.regularizer, "L": L, "fluid": fluid}
        eval(expression, modules).minimize(loss)
        return run_program(main, startup, [loss], 4)


def record_cases():
    """The shim leaves out what it does not cover, and 1.8.5 what it cannot compute."""
    records = {}

    def try_record(name, function, *arguments):
        try:
            records[name] = function(*arguments)
        except Exception as error:
            if "outside the paddle_sfocus fluid shim" not in str(error):
                records[name] = {"error": " ".join(str(error).split())[-300:]}

    for case in CASES + SHIM_CASES:
        if "append_op" not in case:
            try_record(case, record_layer_case, case, False)
            if hasattr(fluid, "install") and not STATIC_ONLY.search(case):
                try_record(f"dygraph {case}", record_dygraph_case, case)
            if not any(text in case for text in FORWARD_ONLY):
                try_record(f"gradient of {case}", record_layer_case, case, True)
    for case in OPTIMIZER_CASES:
        for options in [(1, "float32", False), (1e-7, "float64", False), (1, "float32", True)]:
            try_record(f"{case} with {options}", record_optimizer_case, case, *options)
    return records


def record_distributions():
    """The standard deviation and percentiles of each initializer and of dropout."""
    initializers = {
        "Constant": initializer.Constant(0.5),
        "Uniform": initializer.Uniform(-0.1, 0.3),
        "Normal": initializer.Normal(loc=1.0, scale=0.5),
        "Xavier": initializer.Xavier(),
        "XavierNormal": initializer.Xavier(uniform=False),
        "MSRA": initializer.MSRA(),
        "MSRANormal": initializer.MSRA(uniform=False),
        "NumpyArray": initializer.NumpyArrayInitializer(generate_values("array", [300, 400])),
        "default_fc": None,
    }
    x = fluid.data("x", [None, 300])
    for name, method in initializers.items():
        L.fc(x, 400, param_attr=fluid.ParamAttr(name, method))
    L.conv2d(L.reshape(x, [-1, 12, 5, 5]), 1000, 3, param_attr="default_conv2d")
    names = [*initializers, "default_conv2d"]
    executor = fluid.Executor(CPU)
    executor.run(fluid.default_startup_program())
    samples = executor.run(
        feed={"x": np.ones([300, 300], "float32")}, fetch_list=[*names, L.dropout(x, 0.25)]
    )
    return {
        name: [float(sample.std()), *map(float, np.percentile(sample, [5, 50, 95]))]
        for name, sample in zip([*names, "dropout"], samples)
    }


def record_signatures():
    signatures = {}
    for module in ("layers", "optimizer", "regularizer", "io", "dygraph", "clip"):
        for name in [*getattr(fluid, module).__all__, "RMSProp", "is_parameter", "is_persistable"]:
            function = getattr(getattr(fluid, module), name, None)
            # Functions implemented in C have no signature.
            with contextlib.suppress(TypeError, ValueError):
                signatures[f"{module}.{name}"] = [
                    f"{key}={None if key == 'type' else parameter.default!r}"
                    for key, parameter in inspect.signature(function).parameters.items()
                    if parameter.kind != parameter.KEYWORD_ONLY
                ]
    return signatures


if __name__ == "__main__":
    recorded = {
        "signatures": record_signatures(),
        "distributions": record_distributions(),
        "cases": record_cases(),
    }
    with gzip.GzipFile(sys.argv[1], "wb", mtime=0) as file:
        file.write(json.dumps(recorded).encode())
