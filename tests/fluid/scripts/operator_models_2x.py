"""Records a model for each case, under Paddle 2.6.2: operator_models_2x.py DIRECTORY"""

import sys
import zlib  # noqa: F401 (Paddle 2.6.2 breaks it unless it is loaded first)
from pathlib import Path

import numpy as np
import paddle as P
import paddle.nn.functional as F  # noqa: F401
from paddle import static

rng = np.random.RandomState(0)
FEED = {
    # Multiples of 0.25, so that there are ties, halves and exact thresholds.
    "x": (np.round(rng.randn(2, 4, 5, 6) * 12) / 4).astype("float32"),
    "y": rng.randn(2, 4, 5, 6).astype("float32"),
    "m": rng.randn(2, 6).astype("float32"),
    "i": rng.randint(-9, 10, (2, 6)).astype("int64"),
    "j": rng.choice([-4, -3, 2, 5], (2, 6)).astype("int64"),
    "label": np.array([1, 4], "int64"),
}
CASES = [
    f"F.{name}(x)"
    for name in """
    relu6 elu selu celu gelu silu swish mish hardswish hardsigmoid hardshrink hardtanh
    softshrink softplus softsign tanhshrink thresholded_relu leaky_relu log_sigmoid softmax
    log_softmax normalize glu
""".split()
]
for name in ["sum", "mean", "max", "min", "prod", "amax", "std", "logsumexp", "argmax"]:
    CASES += [f"P.{name}(m)", f"P.{name}(y, 2, keepdim=True)"]
for mode in ["nearest", "bilinear", "bicubic"]:
    CASES += [
        f"F.interpolate(y, [7, 4], mode='{mode}')",
        f"F.interpolate(y, scale_factor=0.7, mode='{mode}')",
        f"F.interpolate(y, scale_factor=1.5, mode='{mode}')",
    ]
CASES += """
P.round(x)
(1 / x == 1 / x).astype('int32')
[P.trunc(x), P.sign(x), P.frac(x)]
[i // j, i % j, i / j, x % 2, x // 2]
P.sum(i.astype('int32'), 1)
[(x == x + 1e-9).astype('int32'), (y * 1e-9 != x * 1e-9).astype('int32')]
[F.elu(x, -0.5), F.leaky_relu(x, 2.0), F.hardshrink(x, 1.0), F.softplus(x, 2, 3)]
F.avg_pool2d(y, 2, 2, ceil_mode=True, exclusive=False)
F.avg_pool2d(y, 3, 2, 'SAME', exclusive=False)
F.avg_pool2d(y, 3, 2, 1, True, exclusive=False)
F.max_pool2d(y, 2, 2, 1, ceil_mode=True)
F.max_pool2d(y, 2, return_mask=True)
F.adaptive_avg_pool2d(y, [2, 4])
F.interpolate(y, [7, 4], mode='bilinear', align_corners=True)
P.topk(x, 3)
P.topk(x.reshape([2, 120]), 40, largest=False)
[P.argsort(x, -1, True), P.sort(x, 1), P.argmin(x, 1)]
[P.cumsum(x, 1), P.cumsum(m), P.cumprod(m, 1)]
[x[0], x[:, 1], x[-1, 0, 0, 0], x[:, ::-1], x[:, None, 1:4:2], x[:, [2, 0]]]
[P.flatten(x, 1), P.flatten(x), x.squeeze(), x.unsqueeze([0, -1]), x.transpose([0, 3, 1, 2])]
[P.tile(m, [2, 3]), P.expand(m, [3, -1, -1]), P.expand_as(m[:1], m), P.repeat_interleave(m, 2, 1)]
[P.flip(x, [1, 3]), P.roll(x, 2, 3), P.tril(x), P.trace(x[0, 0]), P.diag(m[0])]
[*P.split(x, [1, -1, 2], 3), *P.unbind(x, 1), P.stack([m.mean(), m.max()])]
[P.where(x > 0, x, y), P.masked_select(x, x > 1), P.nonzero(x > 5), P.clip(x, -1, 2)]
[P.gather(x, label, 3), P.index_select(m, label, 1), P.take_along_axis(m, label[:, None], 1)]
[F.pad(x, [1, 0, 2, 1], 'reflect'), F.pad(m, [0, 1, 2, 0], value=0.5), F.one_hot(label, 6)]
[P.matmul(x, y, transpose_y=True), P.matmul(m[0], m[1]), P.matmul(m, m[0]), P.dot(m[0], m[1])]
[P.einsum('bcij,bckj->bcik', x, y), P.linalg.norm(m), P.linalg.norm(y, 1, 2), P.dist(x, y)]
[F.cosine_similarity(x, y), P.pow(x, 2), 2**m, P.maximum(x, m[0]), P.arange(5), P.full_like(m, 0.1)]
[P.full([2], 2**40 + 1, 'int64'), P.full([], 0.1, 'float64'), P.shape(x), P.numel(x)]
[F.cross_entropy(m, label), F.mse_loss(x, y), F.nll_loss(m, label), F.smooth_l1_loss(x, y)]
[F.dropout(y, 0.25, training=False), F.pixel_shuffle(y, 2), F.unfold(y, 2)]
P.nn.Linear(6, 3)(x)
F.relu(P.nn.Linear(6, 3)(m))
P.nn.Embedding(7, 3, 4)(label)
P.nn.BatchNorm2D(3)(P.nn.Conv2D(4, 3, 3)(y))
P.nn.BatchNorm2D(3, data_format='NHWC')(P.nn.Conv2D(6, 3, 2, data_format='NHWC')(y))
P.nn.Conv2DTranspose(4, 2, 3, 2)(y)
P.nn.Conv1D(5, 2, 3)(y[:, 0])
[P.nn.LayerNorm([5, 6])(y), P.nn.GroupNorm(2, 4)(y), P.nn.InstanceNorm2D(4)(y), P.nn.PReLU(4)(x)]
P.nn.LSTM(6, 3, direction='bidirect')(y[:, 0], sequence_length=label)[0]
P.nn.GRU(6, 3)(y[:, 0])[0]
P.nn.MultiHeadAttention(6, 2)(y[:, 0])
""".strip().splitlines()


def record_model(directory, expression):
    main, startup, executor = static.Program(), static.Program(), static.Executor(P.CPUPlace())
    with static.program_guard(main, startup), P.utils.unique_name.guard():
        inputs = {
            name: static.data(name, [None, *array.shape[1:]], array.dtype)
            for name, array in FEED.items()
        }
        result = eval(expression, {**globals(), **inputs})
        outputs = list(result) if isinstance(result, (list, tuple)) else [result]
        block = main.global_block()
        outputs.append(block.create_var(name="mask", dtype="float32"))
        block.append_op(
            type="similarity_focus",
            inputs={"X": inputs["x"][:, :1, :2, :2]},
            outputs={"Out": outputs[-1]},
            attrs={"axis": 1, "indexes": [0]},
        )
    used_names = {name for op in block.ops for name in op.input_arg_names}
    feed = {name: array for name, array in FEED.items() if name in used_names}
    with static.scope_guard(P.base.core.Scope()):
        executor.run(startup)
        prefix, program = str(directory / "model"), main.clone(for_test=True)
        static.save_inference_model(
            prefix, [inputs[name] for name in feed], outputs, executor, program=program
        )
        program, _, targets = static.load_inference_model(prefix, executor)
        results = executor.run(program, feed, targets)
    arrays = {f"input/{name}": array for name, array in feed.items()}
    for index, output in enumerate(results):
        arrays |= {f"output/{index}": output, f"lod/{index}": np.array([], "int64")}
    np.savez(directory / "expected.npz", **arrays)


def main(output_directory):
    P.enable_static()
    P.seed(0)
    for expression in CASES:
        name = expression.replace("P.", "").replace("F.", "").replace("/", "÷")
        record_model(Path(output_directory, name), expression)


if __name__ == "__main__":
    main(sys.argv[1])
