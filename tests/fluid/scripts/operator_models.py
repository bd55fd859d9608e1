"""Records one model for each layer case, under Paddle 1.8.5: operator_models.py DIRECTORY"""

import functools
import os
import sys

from layer_cases import CASES, FEED, declare_inputs, evaluate_case, to_int32
from model_recording import record_model
from paddle import fluid


def build_outputs(expression):
    inputs = declare_inputs()
    outputs = evaluate_case(expression, inputs)
    # Saving applies `scale` to each output, which has no kernel for bool.
    outputs = [to_int32(y) if y.dtype == fluid.core.VarDesc.VarType.BOOL else y for y in outputs]
    return [*outputs, fluid.layers.similarity_focus(inputs.x[:, :1, :2, :2], 1, [0])]


def select_cases():
    # A schedule's value depends on how often the model has run.
    return [case for case in CASES if "_decay(" not in case and "warmup(" not in case]


def record_case(output_directory, case):
    directory = os.path.join(output_directory, case.replace("L.", "").replace("/", "÷"))
    record_model(directory, functools.partial(build_outputs, case), FEED)


if __name__ == "__main__":
    for case in select_cases():
        record_case(sys.argv[1], case)
