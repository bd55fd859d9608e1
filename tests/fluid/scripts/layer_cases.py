"""Uses of 1.8's layers and Python operators, as expressions over a fixed set of inputs."""

from types import SimpleNamespace

import numpy as np
import paddle.fluid as fluid
from paddle.fluid import layers as L

rng = np.random.RandomState(0)
LENGTHS = [3, 1, 4]
FEED = {
    # Multiples of 0.25, so that there are ties, halves and exact thresholds.
    "x": (np.round(rng.randn(2, 4, 5, 6) * 12) / 4).astype("float32"),
    "y": rng.randn(2, 4, 5, 6).astype("float32"),
    "m": rng.randn(2, 6).astype("float32"),
    "n": rng.randn(2, 6).astype("float32"),
    "v": rng.randn(6).astype("float32"),
    "i": rng.randint(-9, 10, (2, 6)).astype("int64"),
    "j": rng.choice([-4, -3, 2, 5], (2, 6)).astype("int64"),
    "label": np.array([[1], [4]], "int64"),
    "steps": (rng.randn(8, 12).astype("float32"), LENGTHS),
    "words": (rng.randint(7, size=(8, 1)).astype("int64"), LENGTHS),
    "state": rng.randn(3, 3).astype("float32"),
}


def declare_inputs():
    variables = {}
    for name, value in FEED.items():
        array, lod_level = (value[0], 1) if isinstance(value, tuple) else (value, 0)
        shape = array.shape if name == "v" else (None, *array.shape[1:])
        variables[name] = fluid.data(name, shape, array.dtype.name, lod_level)
    return SimpleNamespace(**variables)


def constant(values, dtype="float32"):
    values = L.assign(np.array(values, "float32"))
    return values if dtype == "float32" else values.astype(dtype)


def append_op(operator, inputs, outputs=("Out",), **attributes):
    """For operators that 1.8.5 has no layer for."""
    block = fluid.default_main_program().global_block()
    results = {slot: block.create_var(dtype="float32") for slot in outputs}
    block.append_op(type=operator, inputs=inputs, outputs=results, attrs=attributes)
    return results[outputs[0]]


def to_int32(x):
    return x.astype("int32")


def to_volume(x):
    return L.reshape(x, [0, 2, 2, 5, 6])


def pad_sequences(x, **options):
    return L.sequence_pad(x, constant([0.5]), **options)


# Each case is an expression over the inputs. Its text names the model.
CASES = []
for name in """
    abs atan ceil cos erf exp floor round sin square sigmoid logsigmoid tanh tanh_shrink
    softplus softsign softshrink hard_shrink thresholded_relu relu relu6 elu selu gelu swish
    hard_swish hard_sigmoid leaky_relu brelu soft_relu stanh mish sign softmax log_softmax mean
    shape size rank isfinite zeros_like ones_like cumsum argmax argmin argsort flatten assign
""".split():
    CASES.append(f"L.{name}(x)")
for name in ["sqrt", "rsqrt", "log", "log1p", "reciprocal"]:
    CASES.append(f"L.{name}(x * x + 0.5)")
for name in ["sum", "mean", "max", "min", "prod"]:
    CASES += [
        f"L.reduce_{name}(m)",
        f"L.reduce_{name}(m, keep_dim=True)",
        f"L.reduce_{name}(y, [1, -1])",
        f"L.reduce_{name}(y, 2, True)",
        f"L.reduce_{name}(v, 0)",
        f"L.reduce_{name}(to_int32(j), 1)",
        f"L.reduce_{name}(steps, 1, True)",
    ]
for name in ["add", "sub", "mul", "div", "max", "min"]:
    CASES += [
        f"L.elementwise_{name}(y, v)",
        f"L.elementwise_{name}(v, y)",
        f"L.elementwise_{name}(y, y[:, :, 0, 0], 0, 'tanh')",
        f"L.elementwise_{name}(y[0, :, :, 0], y, 1)",
        f"L.elementwise_{name}(y, y[0, :, :1, 0], 1)",
        f"L.elementwise_{name}(y, y[0, 0, :, :1], 2)",
        f"L.elementwise_{name}(m[:, 0], n[:, :1])",
        f"L.elementwise_{name}(i, j)",
    ]
for name in ["equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal"]:
    CASES += [
        f"L.cast(L.{name}(x, L.round(x * 2) / 2 + 0.25), 'int32')",
        f"L.cast(L.{name}(i, j[0]), 'int32')",
    ]
for name in ["bilinear", "nearest"]:
    CASES += [
        f"L.resize_{name}(y, [7, 9])",
        f"L.resize_{name}(y, [3, 4], align_corners=False)",
        f"L.resize_{name}(y, [1, 1])",
        f"L.resize_{name}(y, scale=1.5)",
        f"L.resize_{name}(y, scale=2.0, align_corners=False)",
        f"L.resize_{name}(y, scale=0.7, align_corners=False)",
        f"L.resize_{name}(y, [7, 9], data_format='NHWC')",
        f"L.resize_{name}(y, constant([7, 4], 'int32'))",
    ]
for kind in ["max", "avg"]:
    CASES += [
        f"L.pool2d(y, 2, '{kind}', 2)",
        f"L.pool2d(y, 2, '{kind}', 2, ceil_mode=True)",
        f"L.pool2d(y, 2, '{kind}', 2, ceil_mode=True, exclusive=False)",
        f"L.pool2d(y, 3, '{kind}', 2, 1, exclusive=False)",
        f"L.pool2d(y, 3, '{kind}', 2, 1, ceil_mode=True, exclusive=False)",
        f"L.pool2d(y, 3, '{kind}', 2, 'SAME')",
        f"L.pool2d(y, 3, '{kind}', 2, 'SAME', exclusive=False)",
        f"L.pool2d(y, [2, 3], '{kind}', 1, [1, 0, 0, 2], exclusive=False)",
        f"L.pool2d(y, 3, '{kind}', 2, 0, ceil_mode=True, exclusive=False, data_format='NHWC')",
        f"L.pool2d(y, pool_type='{kind}', global_pooling=True, exclusive=False)",
        f"L.adaptive_pool2d(y, [2, 4], '{kind}')",
        f"L.pool3d(to_volume(y), 2, '{kind}', 2, ceil_mode=True, exclusive=False)",
        f"L.adaptive_pool3d(to_volume(y), [1, 2, 4], '{kind}')",
    ]
for kind in ["sum", "average", "sqrt", "max", "first", "last"]:
    CASES.append(f"L.sequence_pool(steps, '{kind}')")
CASES += """
L.acos(L.tanh(y))
L.asin(L.tanh(y))
L.relu6(x, 2.0)
L.round(x[:, :3, 1:4, 1:])
L.round(L.cast(x[:, 0, 0, :3], 'float64'))
append_op('swish', {'X': x}, beta=2.0)
L.elementwise_add(y, L.unsqueeze(v, [1]), 3)
L.strided_slice(x, [3], [4], [-1], [-2])
to_int32(L.equal(1 / x, 1 / x))
L.elementwise_add(L.reshape(v, [6]), L.reshape(v * v, [6, 1]))
L.elementwise_add(L.reshape(v, [6, 1]), L.reshape(v * v, [6]))
L.pool2d(y, 2, 'max', 2, 1, ceil_mode=True)
L.pool2d(y, 2, 'avg', 2, 1, ceil_mode=True, exclusive=False)
L.resize_bilinear(L.slice(y, [2], [0], [L.shape(y)[2]]), scale=0.7, align_corners=False)
L.resize_nearest(y, scale=constant([0.7]), align_corners=False)
L.trace(x, 1, 2, 3)
L.fill_constant([2], 'float64', 0.1)
L.topk(steps, 2)
L.one_hot(words, 7)
L.leaky_relu(x, 2.0)
L.leaky_relu(x, -0.5)
L.swish(x, 2.0)
L.hard_swish(x, 4.0, 5.0, 2.0)
L.hard_sigmoid(x, 0.3, 0.4)
L.hard_shrink(x, 1.0)
L.softshrink(x, 1.0)
L.thresholded_relu(x, 2.0)
L.brelu(x, -1.0, 2.0)
L.soft_relu(x, 2.0)
L.elu(x, 0.5)
L.elu(x, -0.5)
L.selu(x, 1.5, 2.0)
L.stanh(x, 0.5, 2.0)
L.mish(x, 2)
L.gelu(x, True)
L.softplus(x * 10)
L.softmax(x * 30)
L.softmax(x, axis=1)
L.pow(x, 3.0)
L.pow(L.abs(x), constant([0.5]))
L.prelu(x, 'all')
L.prelu(x, 'channel')
L.prelu(x, 'element')
L.prelu(m, 'channel')
L.maxout(x, 2)
L.clip(x, -1.0, 2.0)
L.clip_by_norm(x, 2.0)
L.scale(x, 2.0, 1.0, False)
L.scale(i, 2.5, 0.5)
L.scale(x, constant([3]))
L.cast(x, 'int64')
L.cast(L.cast(x, 'bool'), 'float64')
L.increment(L.mean(x), 2.0, False)
L.elementwise_pow(L.abs(x), y)
L.elementwise_pow(j, j * j // j // j + 1)
L.elementwise_mod(i, j)
L.elementwise_mod(to_int32(i), to_int32(j))
L.elementwise_mod(x, v)
L.elementwise_floordiv(i, j)
L.elementwise_floordiv(to_int32(i), to_int32(j[0]))
[i / 2, i / j, i // 2, i // j, i % 4, i % j, 2 - i, i * 3.0, -i, to_int32(i) / j]
[m * i, i * m, m + n.astype('float64'), m / 4, 1 - m, 2 / m, m**2, 2**m]
[m % 0.75, m * np.float32(2)]
[x * m[:, 0], m - v, L.mean(x) / x, steps * 2 - steps]
[to_int32(y) for y in (x > 0.5, x >= 0.5, m < n, i <= m, x == 1, i != j, 0.5 < x)]
[v[0], v[-1], v[1:2], m[0][0], x[1, 2], x[:, -1, 0::2], x[:, :, 4:0:-2], x[::-1, 1:], steps[:, 1]]
m[0, constant([2], 'int32')]
L.elementwise_add(m, v, act='relu', name='named')
L.similarity_focus(x, 2, [0, 3]) * y
L.similarity_focus(x, 1, [1], 'named') + 1
L.fc(m, 2, name='named', param_attr='weight', bias_attr=True, act='soft_relu')
L.batch_norm(y[:, :1], use_global_stats=True, moving_mean_name='mean')
L.dropout(y, 0.25, True)
L.dropout(y, 0.25, True, dropout_implementation='upscale_in_train')
L.sequence_pad(steps, constant(range(12)), 6)
L.fill_constant_batch_size_like(x, [2, 1], 'int64', 2**40 + 1, 2, 1)
L.exponential_decay(0.1, 2, 0.5)
L.exponential_decay(0.1, 2, 0.5, True) * L.scale(m, 2.0)
L.cast(L.equal(x, x + 1e-9), 'int32')
L.cast(L.equal(y * 1e-9, x * 1e-9), 'int32')
L.cast(L.logical_and(x > 0, y > 0), 'int32')
L.cast(L.logical_xor(L.logical_or(x > 0, y > 0), L.logical_not(x > 1)), 'int32')
L.cast(L.reduce_all(x > -9), 'int32')
L.cast(L.reduce_any(x > 5, 1), 'int32')
L.cast(L.reduce_any(x > 5), 'int32')
L.where(x > 5)
[to_int32(L.has_inf(x)), to_int32(L.has_nan(L.sqrt(x))), to_int32(L.has_inf(1 / x))]
L.sums([x, y, x])
L.concat([L.mean(x), L.mean(y), v[0]])
L.concat([x, y], -1)
L.stack([m, n], 1)
L.stack([L.mean(m), L.reduce_max(n)])
L.unstack(x, 1)
L.unstack(v)
L.split(x, 2, 1)
L.split(x, [1, -1, 2], 3)
L.reshape(x, [0, -1, 3])
L.reshape(m, L.shape(n)[::-1])
L.reshape(x, [L.shape(x)[0], -1])
L.squeeze(x[:, :1], [1])
L.squeeze(x[:, :1, :, :1], [])
L.squeeze(L.mean(x), [0])
L.unsqueeze(m, [0, 3])
L.unsqueeze(m, [-1])
L.unsqueeze(L.mean(m), [1])
L.transpose(x, [0, 3, 1, 2])
L.flatten(x, 0)
L.flatten(x, 2)
L.flatten(x, 4)
L.expand(m, [2, 3])
L.expand(m, [1, constant([2], 'int32')])
L.expand_as(m[:, :3], n)
L.slice(x, [1, 3], [1, -4], [100, -1])
L.slice(x, [2], [constant([1], 'int32')], [4])
L.strided_slice(x, [2, 3], [0, 5], [5, 0], [2, -2])
[x[0], x[:, 1], x[-1, 0, 0, 0], v[2], x[:, ::-1], x[:, 1:4:2]]
L.strided_slice(x, [2, 3], [-1, 5], [-5, -1], [-2, -3])
L.reverse(x, [1, 3])
L.flip(x, [1, 3])
L.roll(x, [1, 2], [1, 3])
L.crop_tensor(x, [2, 2, 3, 3], [0, 1, 1, 2])
L.crop(x, [2, 2, 3, 3], [0, 1, 1, 2])
L.pad(m, [0, 1, 2, 0], 0.5)
L.pad2d(x, [1, 0, 2, 1], pad_value=0.5)
L.pad2d(x, [1, 0, 2, 1], 'reflect')
L.pad2d(x, [1, 0, 2, 1], 'edge', data_format='NHWC')
L.pad_constant_like(x, y[:, :2, :3], 0.5)
L.gather(v, constant([4, 0, 0], 'int32'))
L.gather(L.transpose(m, [1, 0]), label)
L.gather_nd(x, constant([[1, 2], [0, 3]], 'int32'))
L.gather_nd(m, constant([[1, 2]], 'int32'))
L.scatter(x[0], constant([2, 0], 'int32'), y[0, :2])
L.scatter(x[0], constant([2, 2], 'int32'), y[0, :2], overwrite=False)
L.scatter_nd_add(m, constant([[1, 2], [1, 2]], 'int32'), v[:2])
L.index_select(x, constant([2, 0], 'int64'), 1)
L.index_sample(m, label)
L.multiplex([m, n], constant([[1], [0]], 'int32'))
L.one_hot(label, 6)
fluid.one_hot(label, 6)
L.topk(y, 3)
L.topk(x, 3)
L.topk(L.sign(x), 4)
L.topk(L.reshape(x, [2, 120]), 1)
L.topk(L.reshape(x, [2, 120]), 40)
L.topk(y, constant([2], 'int32'))
L.argmax(x, -1)
L.argmax(v)
L.argmin(x, 2)
L.argsort(y, 1, True)
L.argsort(x, -1, True)
L.argsort(L.reshape(x, [2, 120]))
L.cumsum(x, 1, True, True)
L.unique(L.reshape(i, [-1]))
L.tril(m)
L.triu(x, 1)
L.trace(x[0, 0])
L.diag(v)
L.eye(3, 4)
L.range(0, 7, 2, 'int32')
L.linspace(0, 1, 5, 'float32')
L.fill_constant([2, 3], 'int64', 2**40 + 1)
L.fill_constant([L.shape(x)[0], 3], 'float32', 1.5)
L.fill_constant_batch_size_like(x, [-1, 2], 'float32', 1.5)
L.fill_constant_batch_size_like(steps, [-1, 2], 'float32', 1.5)
L.assign(np.arange(6, dtype='int32').reshape(2, 3))
L.sequence_mask(L.reshape(label, [-1]), 6, 'float32')
L.sequence_mask(L.reshape(label, [-1]))
L.shard_index(label, 8, 2, 1)
L.matmul(x, y, transpose_y=True, alpha=0.5)
L.matmul(m, n, transpose_x=True)
L.matmul(v, v)
L.matmul(v, v, True, True)
L.matmul(m, v)
L.matmul(v, m, transpose_y=True)
L.matmul(m[:, :1], v, transpose_y=True)
L.matmul(v, m[:1], transpose_x=True)
L.matmul(x, v)
L.matmul(x, m, transpose_y=True)
L.matmul(steps, L.reshape(m, [12, 1]))
L.mul(x, L.reshape(y, [30, 8]), 2)
L.bmm(x[0], L.transpose(y[0], [0, 2, 1]))
L.dot(v, v)
L.kron(m, n)
L.addmm(m[:, :2], m, L.transpose(n, [1, 0]), 0.5, 2.0)
L.dist(m, n)
L.logsumexp(m)
L.cos_sim(m, n)
L.cos_sim(m, n[:1])
L.cos_sim(x, y)
L.cos_sim(steps, steps * steps)
L.l2_normalize(x, 1)
L.l2_normalize(v, 0)
L.bilinear_tensor_product(m, n, 3)
L.fc(x, 3, act='relu')
L.fc(x, 3, 3)
L.fc(x, 3, 2, bias_attr=False, act='tanh')
L.fc([m, n], 3)
L.fc(L.fc(L.fc(m, 5, act='relu'), 4, act='relu'), 3, act='relu')
L.fc(steps, 3)
L.embedding(label, [7, 3], padding_idx=4)
L.embedding(words, [7, 3])
fluid.embedding(label, [7, 3], padding_idx=-3)
L.conv2d(y, 3, 3, act='relu')
L.conv2d(y, 2, [3, 2], 2, [1, 0], groups=2)
L.conv2d(y, 2, 2, 2, 'SAME')
L.conv2d(y, 2, 2, 1, 'SAME', 2)
L.conv2d(y, 2, 2, padding=[1, 0, 2, 1], dilation=2, data_format='NHWC')
L.conv2d(y, 8, 3, groups=4, use_cudnn=False)
L.conv2d_transpose(y, 2, filter_size=3, stride=2, padding=1)
L.conv2d_transpose(y, 2, [10, 12], 3, 1, 2)
L.conv2d_transpose(y, 4, filter_size=2, groups=4, use_cudnn=False)
L.conv3d(to_volume(y), 2, 2, padding=1)
L.conv3d_transpose(to_volume(y), 2, filter_size=2)
L.batch_norm(y, 'relu')
L.batch_norm(m)
L.batch_norm(L.conv2d(y, 3, 3), epsilon=0.001)
L.batch_norm(L.conv2d(y, 3, 3, bias_attr=False, data_format='NHWC'), data_layout='NHWC')
L.batch_norm(L.conv2d(y, 3, 3, data_format='NHWC'), data_layout='NHWC')
L.batch_norm(L.conv2d_transpose(y, 3, filter_size=2))
L.layer_norm(y)
L.layer_norm(y, False, True, 3)
L.layer_norm(steps)
L.group_norm(y, 2)
L.instance_norm(y)
L.lrn(y, 3, 2.0, 0.1)
L.affine_channel(y, y[0, :, 0, 0], x[0, :, 0, 0])
L.pixel_shuffle(y, 2)
L.shuffle_channel(y, 2)
L.space_to_depth(y[:, :, :4], 2)
L.temporal_shift(y, 2)
L.unfold(y, [2, 3], 2, 1)
L.im2sequence(y, 2, 2)
L.add_position_encoding(y[:, 0], 0.5, 2.0)
L.grid_sampler(y, L.tanh(L.transpose(x[:, :2], [0, 2, 3, 1])))
L.affine_grid(L.reshape(m, [-1, 2, 3]), [2, 1, 3, 4])
L.resize_bilinear(y, scale=1.5, align_corners=False, align_mode=0)
L.resize_bilinear(y, [3, 9], align_corners=False, align_mode=0)
L.resize_trilinear(to_volume(y), [3, 4, 7])
L.adaptive_pool2d(y, 2, require_index=True)
L.cross_entropy(L.softmax(m), label)
L.cross_entropy(L.softmax(m), label, ignore_index=4)
L.cross_entropy(L.softmax(m), L.softmax(n), True)
L.softmax_with_cross_entropy(m, label, return_softmax=True)
L.softmax_with_cross_entropy(m, label, ignore_index=4)
L.softmax_with_cross_entropy(m, L.softmax(n), True)
L.sigmoid_cross_entropy_with_logits(m, L.sigmoid(n), normalize=True)
L.square_error_cost(m, n)
L.mse_loss(m, n)
L.smooth_l1(m, n)
L.huber_loss(m[:, :1], n[:, :1], 0.5)
L.log_loss(L.sigmoid(m[:, :1]), L.sigmoid(n[:, :1]))
L.kldiv_loss(m, L.softmax(n))
L.kldiv_loss(m, L.softmax(n), 'none')
L.rank_loss(L.sigmoid(m[:, :1]), m[:, 1:2], n[:, :1])
L.margin_rank_loss(L.sign(m[:, :1]), m[:, 1:2], n[:, :1])
L.bpr_loss(m, label)
L.label_smooth(L.softmax(m))
L.accuracy(m, label, 3)
L.accuracy(L.sign(m), label, 2)
L.lstm_unit(m, n, m)
L.gru_unit(m, n[:, :2], 6)
L.dynamic_lstm(steps, 12)
L.dynamic_lstm(steps, 12, state, state * 2, use_peepholes=False, is_reverse=True)
L.dynamic_lstm(steps, 12, is_reverse=True, cell_activation='relu', candidate_activation='sigmoid')
L.dynamic_lstm(L.fc(steps, 12), 12)[0]
L.dynamic_lstm(L.fc(steps, 12, bias_attr=False), 12, use_peepholes=False)[0]
L.dynamic_lstm(L.fc(L.embedding(words, [7, 3]), 8), 8, is_reverse=True)[0]
L.dynamic_lstmp(steps, 12, 2)
L.dynamic_gru(steps, 4)
L.dynamic_gru(steps[:, :9], 3, is_reverse=True, h_0=state, origin_mode=True)
L.dynamic_gru(L.fc(steps, 9), 3, candidate_activation='relu')
L.dynamic_gru(L.fc(steps, 9, bias_attr=False), 3, origin_mode=True)
L.sequence_conv(steps, 3, act='relu')
L.sequence_conv(steps, 3, 4, padding_start=0)
L.sequence_softmax(L.fc(steps, 1))
L.sequence_expand(state, steps)
L.sequence_expand(state, steps, 0)
L.sequence_expand_as(state, steps)
L.concat([L.sequence_pool(steps, 'sum'), L.sequence_pool(steps * steps, 'sum')], 1)
L.sequence_pool(L.concat([steps, L.tanh(steps)], 1), 'max')
L.sequence_pool(steps * L.reduce_sum(steps, 1, True), 'sum')
pad_sequences(steps)
pad_sequences(steps, maxlen=6)
L.sequence_unpad(*pad_sequences(steps))
L.sequence_reverse(steps)
L.sequence_concat([steps, steps])
L.sequence_reshape(steps, 6)
L.row_conv(steps, 2)
L.lod_reset(steps, target_lod=[0, 2, 8])
append_op('flatten', {'X': x}, axis=2)
append_op('squeeze', {'X': x[:, :1]}, axes=[1])
append_op('unsqueeze', {'X': x}, axes=[1])
append_op('reshape', {'X': x}, shape=[0, -1])
append_op('transpose', {'X': m}, axis=[1, 0])
append_op('minus', {'X': m, 'Y': n})
append_op('l1_norm', {'X': m})
append_op('squared_l2_norm', {'X': m})
append_op('frobenius_norm', {'X': m}, reduce_all=True)
append_op('p_norm', {'X': v}, axis=0)
L.cond(L.mean(x) > 0, lambda: L.relu6(y, 1.0), lambda: L.leaky_relu(y, 2.0))
""".strip().splitlines()


def evaluate_case(expression, inputs):
    """Returns the list of outputs."""
    result = eval(expression, {**globals(), **vars(inputs)})
    return list(result) if isinstance(result, (list, tuple)) else [result]
