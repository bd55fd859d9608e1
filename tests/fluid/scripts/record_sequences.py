"""Records sequence models and LSTM gradients under Paddle 1.8.5: record_sequences.py DIRECTORY

It writes models/NAME, with model_recording.py, and lstm/NAME.npz.
"""

import os
import sys

import numpy as np
import paddle.fluid as fluid
from model_recording import create_feed_tensor, record_model
from paddle.fluid import layers as L

rng = np.random.RandomState(0)


def generate_floats(*shape):
    return rng.randn(*shape).astype("float32")


FEED = {
    "x": (generate_floats(11, 12), [2, 5, 1, 3]),
    "state": generate_floats(4, 3),
    # Empty sequences at the start and in the middle.
    "gaps": (generate_floats(5, 12), [0, 3, 0, 2]),
    "other": (generate_floats(11, 1), [4, 1, 3, 3]),
}
POOL_TYPES = ["sum", "average", "sqrt", "max", "first", "last"]
CASES = {
    "pool_empty": "[L.sequence_pool(gaps, kind, pad_value=0.5) for kind in POOL_TYPES]",
    "pool_rank_3": "[L.sequence_pool(L.reshape(x, [-1, 3, 4]), kind) for kind in POOL_TYPES]",
    "lstm_empty": "L.dynamic_lstm(gaps, 12, state, state * 2, is_reverse=True)",
    "lstm_activations": "L.dynamic_lstm(x, 12, gate_activation='tanh', cell_activation='identity',"
    " candidate_activation='relu')",
    "lstm_saturated": "L.dynamic_lstm(L.fc(x * 30, 32), 32)",
    "gru_empty": "[L.dynamic_gru(L.fc(gaps, 9, act='tanh'), 3, h_0=state)]",
    "gru_activations": "[L.dynamic_gru(x, 4, is_reverse=True, gate_activation='tanh',"
    " candidate_activation='identity')]",
    "gru_origin_mode": "[L.dynamic_gru(L.fc(x, 9, act='tanh'), 3, h_0=state, origin_mode=True)]",
    "conv_empty": "[L.sequence_conv(gaps, 3, 5), L.sequence_conv(gaps, 2, 1)]",
    "softmax_empty": "[L.sequence_softmax(L.fc(gaps, 1))]",
    "pad_empty": "L.sequence_pad(gaps, L.fill_constant([1], 'float32', 2))",
    "pad_integers": "L.sequence_pad(L.cast(x, 'int64'), L.fill_constant([1], 'int64', -1), 6)",
    "reverse_empty": "L.sequence_pad(L.sequence_reverse(gaps), L.zeros([1], 'float32'))",
    "expand_rows": "[L.sequence_expand(state, gaps)]",
    "expand_sequences": "[L.sequence_pool(L.sequence_expand(x, gaps), 'last'),"
    " L.sequence_expand(x, other)]",
    "attention": "[L.sequence_pool(x * L.sequence_softmax(L.fc("
    "x + L.sequence_expand(L.sequence_last_step(gaps), x), 1)), 'sum')]",
    "lod_from_variable": "[L.sequence_pool(L.lod_reset(x, other), 'sum')]",
    "lod_from_attribute": "[L.sequence_pool(L.lod_reset(x, target_lod=[0, 4, 11]), 'sum')]",
    "lod_from_unpad": "[L.sequence_pool(L.sequence_unpad(*L.sequence_pad("
    "x, L.fill_constant([1], 'float32', 2))), 'average')]",
    "batch_size": "[L.fill_constant_batch_size_like(y, [-1, 2], 'float32', 1) for y in"
    " (L.fc(x, 2), L.sequence_pool(x, 'sum'), L.transpose(x, [1, 0]))]",
    "rejected_im2sequence": "[L.sequence_pool(L.im2sequence(L.reshape(state, [2, 1, 2, 3]), 2),"
    " 'sum')]",
}
LSTM_OPTIONS = {
    "default": {},
    "reverse": {"is_reverse": True, "use_peepholes": False},
    "relu": {"cell_activation": "sigmoid", "candidate_activation": "relu"},
    "identity": {"gate_activation": "tanh", "cell_activation": "identity"},
}


def declare_input(name, value):
    array = value[0] if isinstance(value, tuple) else value
    return fluid.data(name, (None, *array.shape[1:]), array.dtype.name, int(array is not value))


def evaluate_case(expression):
    inputs = {name: declare_input(name, value) for name, value in FEED.items()}
    return list(eval(expression, {**globals(), **inputs}))


def record_lstm(path, options):
    """The loss is sum(hidden * hidden_grad). 1.8.5 ignores the gradient of the cell output."""
    bias_width = 21 if options.get("use_peepholes", True) else 12
    shapes = {"h_0": (4, 3), "c_0": (4, 3), "hidden_grad": (11, 3)}
    feed = {"x": FEED["x"], **{name: generate_floats(*shapes[name]) for name in sorted(shapes)}}
    values = {"weight": generate_floats(3, 12) / 2, "bias": generate_floats(1, bias_width) / 2}
    weight, bias = (
        fluid.ParamAttr(name, fluid.initializer.NumpyArrayInitializer(values[name]))
        for name in ("weight", "bias")
    )
    with fluid.program_guard(fluid.Program(), fluid.Program()), fluid.scope_guard(fluid.Scope()):
        inputs = {name: declare_input(name, value) for name, value in feed.items()}
        for variable in inputs.values():
            variable.stop_gradient = False
        hidden, cell = L.dynamic_lstm(
            inputs["x"], 12, inputs["h_0"], inputs["c_0"], weight, bias, **options
        )
        fluid.backward.append_backward(L.reduce_sum(hidden * inputs["hidden_grad"]))
        fetches = {name + "_grad": name + "@GRAD" for name in ("x", "h_0", "c_0", *values)}
        fetches.update(hidden=hidden, cell=cell)
        executor = fluid.Executor(fluid.CPUPlace())
        executor.run(fluid.default_startup_program())
        tensors = {name: create_feed_tensor(value) for name, value in feed.items()}
        results = executor.run(feed=tensors, fetch_list=[*fetches.values()], return_numpy=False)
    values.update({name: np.array(results[index]) for index, name in enumerate(fetches)})
    feed["x"], feed["lengths"] = feed["x"]
    np.savez(path, options=repr(options), **feed, **values)


def main(directory):
    for name, expression in CASES.items():
        path = os.path.join(directory, "models", name)
        record_model(path, lambda expression=expression: evaluate_case(expression), FEED)
    os.mkdir(os.path.join(directory, "lstm"))
    for name, options in LSTM_OPTIONS.items():
        record_lstm(os.path.join(directory, "lstm", name), options)


if __name__ == "__main__":
    main(*sys.argv[1:])
