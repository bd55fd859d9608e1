"""Records training loops, loaders and checkpoints: record_workflows.py OUTPUT

Under Paddle 1.8.5 it writes the fixture, and through the shim the values to compare with it.
"""

import functools
import json
import sys
import tempfile

import numpy as np
import paddle.fluid as fluid
from paddle.fluid import dygraph
from paddle.fluid import layers as L
from seeding import generate_values, set_weights

CPU = fluid.CPUPlace()
CUBES, TARGETS = generate_values("cubes", [6, 2, 4, 4]), generate_values("targets", [6, 1])
FEED = {"cube": CUBES, "target": TARGETS}
WORKFLOWS = {}


def register(*variants):
    def add_variants(function):
        for variant in variants:
            WORKFLOWS[f"{function.__name__}: {variant}"] = functools.partial(function, variant)

    return add_variants


def declare_inputs():
    return [fluid.data(name, [None, *value.shape[1:]]) for name, value in FEED.items()]


def build_model(cube, target):
    score = L.fc(cube * L.similarity_focus(cube, 1, [0]), 1)
    return L.mse_loss(score, target)


def start_training(loss):
    fluid.optimizer.Adam(0.05).minimize(loss)
    executor = fluid.Executor(CPU)
    executor.run(fluid.default_startup_program())
    set_weights(fluid.default_main_program())
    return executor


@register(
    "fluid.CompiledProgram(main)",
    "fluid.CompiledProgram(main).with_data_parallel(loss.name, fluid.BuildStrategy(), places=CPU)",
)
def train(expression):
    names = {"main": fluid.default_main_program(), "loss": build_model(*declare_inputs())}
    forward_program = eval(expression, globals(), names)
    fluid.clip.set_gradient_clip(fluid.clip.GradientClipByValue(1e-7))
    executor = start_training(names["loss"])
    programs = [eval(expression, globals(), names), forward_program] * 3
    return [executor.run(program, FEED, [names["loss"]])[0] for program in programs]


@register(
    "set_sample_generator(lambda: zip(CUBES, TARGETS), 4, False, CPU)",
    "set_sample_list_generator(fluid.io.batch(lambda: zip(CUBES, TARGETS), 2), CPU)",
    "set_batch_generator(lambda: iter([(CUBES, TARGETS)]), CPU)",
)
def iterate_loader(call):
    inputs = declare_inputs()
    loader = fluid.io.DataLoader.from_generator(inputs, capacity=2)
    eval(f"loader.{call}", globals(), {"loader": loader})
    loss = build_model(*inputs)
    executor = start_training(loss)
    return [executor.run(feed=feed, fetch_list=[loss])[0] for _ in range(2) for feed in loader()]


@register(2)
def start_reader(batch_size):
    inputs = declare_inputs()
    reader = fluid.io.PyReader(inputs, capacity=2, iterable=False)
    reader.decorate_sample_generator(lambda: zip(CUBES, TARGETS), batch_size)
    loss = build_model(*inputs)
    executor, losses = start_training(loss), []
    for _ in range(2):
        reader.start()
        try:
            while True:
                losses += executor.run(fetch_list=[loss])
        except fluid.core.EOFException:
            reader.reset()
    return losses


@register(
    "io.save_params(executor, path); io.load_params(executor, path)",
    "io.save_params(executor, path, filename='a'); io.load_params(executor, path, filename='a')",
    "io.save_persistables(executor, path); io.load_persistables(executor, path)",
    "io.save_vars(executor, path, vars=first); io.load_vars(executor, path, vars=first)",
    "fluid.save(main, path); fluid.load(main, path)",
    "io.save_params(executor, path); fluid.load(main, path, executor)",
    "fluid.save(main, path); fluid.set_program_state(main, fluid.load_program_state(path))",
    "io.save_params(executor, path); fluid.set_program_state(main, io.load_program_state(path))",
)
def restore_checkpoint(statements):
    main, loss = fluid.default_main_program(), build_model(*declare_inputs())
    executor, losses = start_training(loss), []
    with tempfile.TemporaryDirectory() as directory:
        names = {"io": fluid.io, "executor": executor, "main": main, "path": f"{directory}/model"}
        for statement in ["", *statements.split("; ")]:
            exec(statement, globals(), {**names, "first": main.all_parameters()[:1]})
            losses += [executor.run(main, FEED, [loss])[0] for _ in range(2)]
    return losses


@register("cube")
def compute_gradients(name):
    inputs = declare_inputs()
    inputs[0].stop_gradient = False
    loss = build_model(*inputs)
    gradients = fluid.gradients(loss, fluid.default_main_program().global_block().var(name))
    executor = fluid.Executor(CPU)
    executor.run(fluid.default_startup_program())
    set_weights(fluid.default_main_program())
    return executor.run(feed=FEED, fetch_list=gradients)


@register((0.5, 0.25))
def average_accuracy(values):
    metric = fluid.metrics.Accuracy()
    for weight, value in enumerate(values, 1):
        metric.update(np.float32([value]), weight)
    return [metric.eval()]


class Matcher(dygraph.Layer):
    def __init__(self):
        super().__init__()
        self.embedding = dygraph.Embedding([5, 4], padding_idx=0)
        self.convolution = dygraph.Conv2D(2, 3, 3, padding=1, act="leaky_relu")
        self.pool = dygraph.Pool2D(2, "avg", 2)
        self.linear = dygraph.Linear(12, 1, act="tanh")
        for name, parameter in self.state_dict().items():
            parameter.set_value(generate_values(name, parameter.shape))

    def forward(self, cube):
        vectors = self.embedding(dygraph.to_variable(np.int64([0, 1, 4, 1])))
        cube = L.concat(L.split(L.elementwise_add(cube, vectors[:, ::-1]), 2)[::-1], -1)
        features = self.pool(self.convolution(cube * L.similarity_focus(cube, 1, [0])))
        return self.linear(L.reshape(features, [-1, 12]))


@register(
    "SGD(0.1, regularization=fluid.regularizer.L2Decay(0.1), {})",
    "SGD(L.piecewise_decay([1, 2], [0.1, 0.05, 0.01]), {})",
    "SGD(L.exponential_decay(0.1, 2, 0.5), {})",
    "SGD(L.noam_decay(16, 2), {})",
    "SGD(L.linear_lr_warmup(0.1, 3, 0.01, 0.1), {})",
    "Momentum(0.1, 0.9, grad_clip=fluid.clip.GradientClipByGlobalNorm(0.01), {})",
    *(
        f"{name}(0.01, {{}})"
        for name in "Adam Adamax Adagrad DecayedAdagrad RMSProp Adadelta".split()
    ),
)
def train_in_dygraph(call):
    with dygraph.guard(CPU), tempfile.TemporaryDirectory() as directory:
        model, losses = Matcher(), []
        call = call.format("parameter_list=model.parameters()")
        optimizer = eval(f"fluid.optimizer.{call}", globals(), {"model": model})
        for step in range(5):
            if step == 1:
                fluid.save_dygraph(model.state_dict(), f"{directory}/model")
                if optimizer.state_dict():
                    fluid.save_dygraph(optimizer.state_dict(), f"{directory}/model")
            if step == 3:
                parameters, optimizer_state = fluid.load_dygraph(f"{directory}/model")
                model.set_dict(parameters)
                optimizer.set_dict(optimizer_state or {})
            cube, target = map(dygraph.to_variable, (CUBES, TARGETS))
            loss = L.mean(L.square_error_cost(model(cube), target))
            loss.backward()
            optimizer.minimize(loss)
            model.clear_gradients()
            losses.append(loss.numpy())
        return losses


def record_workflow(function):
    programs = fluid.program_guard(fluid.Program(), fluid.Program())
    with programs, fluid.unique_name.guard(), fluid.scope_guard(fluid.Scope()):
        return np.array(function()).tolist()


if __name__ == "__main__":
    fluid.default_main_program()
    lines = [
        f"{json.dumps(name)}: {json.dumps(record_workflow(function))}"
        for name, function in WORKFLOWS.items()
    ]
    with open(sys.argv[1], "w") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")
