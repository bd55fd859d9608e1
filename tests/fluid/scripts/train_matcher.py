"""A fluid script that trains a sentence matcher: train_matcher.py OUTPUT_DIRECTORY [CHECKPOINT]

It saves its numbers, a checkpoint from halfway and an inference model. Given a checkpoint, it runs
only the second half.
"""

import os
import sys

import numpy as np
import paddle.fluid as fluid
from paddle.fluid import layers
from seeding import generate_values, set_weights

SIDE = 7


def encode(words):
    vectors = layers.embedding(words, [11, 4], is_sparse=True, param_attr="vectors")
    gates = layers.fc(vectors, 12, param_attr="gates", bias_attr=False)
    states, _ = layers.dynamic_lstm(gates, 12, param_attr="lstm", bias_attr="lstm_bias")
    return layers.sequence_pad(states, layers.assign(np.zeros(1, "float32")), SIDE)[0]


def build_network():
    inputs = [layers.data(name, [1], dtype="int64", lod_level=1) for name in ("query", "answer")]
    inputs.append(layers.data("label", [1], dtype="int64"))
    query, answer = encode(inputs[0]), encode(inputs[1])
    dot = layers.matmul(query, answer, transpose_y=True)
    shifted = layers.elementwise_add(dot, layers.reduce_sum(query, 2), axis=0, act="tanh")
    cube = layers.concat([layers.unsqueeze(dot, [1]), layers.unsqueeze(shifted, [1])], 1)
    cube = cube * (0.9 * layers.similarity_focus(cube, 1, [0, 1]) + 0.1)
    slow = fluid.ParamAttr(learning_rate=0.5, regularizer=fluid.regularizer.L2Decay(0.1))
    features = layers.batch_norm(
        layers.conv2d(cube, 3, 3, param_attr=slow, bias_attr=False), "tanh"
    )
    probabilities = layers.fc(features, 2, act="softmax")
    return inputs, probabilities, layers.mean(layers.cross_entropy(probabilities, inputs[2]))


def main(directory, checkpoint=None):
    train, test, startup = fluid.Program(), fluid.Program(), fluid.Program()
    with fluid.program_guard(train, startup), fluid.unique_name.guard():
        inputs, _, loss = build_network()
        rate = layers.exponential_decay(0.02, 2, 0.5)
        fluid.optimizer.Adam(rate, regularization=fluid.regularizer.L2Decay(0.01)).minimize(loss)
    with fluid.program_guard(test, startup), fluid.unique_name.guard():
        _, probabilities, _ = build_network()
    test = test.clone(for_test=True)

    place = fluid.CPUPlace()
    executor = fluid.Executor(place)
    executor.run(startup)
    set_weights(train)
    fluid.global_scope().find_var("vectors").get_tensor().set(
        generate_values("pretrained", [11, 4]), place
    )
    rng = np.random.RandomState(3)
    batch = [
        [rng.randint(11, size=rng.randint(1, SIDE + 1)) for _ in "qa"] + [[n % 2]] for n in range(5)
    ]
    feed = fluid.DataFeeder(inputs, place, train).feed(batch)

    def run_steps():
        return [executor.run(train, feed, [loss])[0] for _ in range(3)]

    numbers = {}
    if checkpoint:
        fluid.io.load_persistables(executor, checkpoint, train, "state")
    else:
        numbers["first_losses"] = run_steps()
        fluid.io.save_persistables(executor, os.path.join(directory, "checkpoint"), train, "state")
    numbers["later_losses"] = run_steps()
    (numbers["out"],) = executor.run(test, feed, [probabilities])
    for name in ("query", "answer"):
        numbers[name], numbers[name + "_lod"] = np.array(feed[name]), feed[name].lod()
    names = ["query", "answer"]
    fluid.io.save_inference_model(
        os.path.join(directory, "model"), names, [probabilities], executor, test
    )
    np.savez(os.path.join(directory, "numbers.npz"), **numbers)


if __name__ == "__main__":
    main(*sys.argv[1:])
