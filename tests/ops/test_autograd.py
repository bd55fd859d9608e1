"""focus_cube against the unfused formula, for each autograd feature, mode and source of lengths.

The expected value is the formula's in dygraph. Where the formula lacks that value in another mode,
focus_cube must raise, or equal the formula in that mode. docs/api.md lists those cases.
"""

import functools

import modes
import numpy as np
import paddle
import pytest
from paddle.distributed.fleet.utils import recompute

import paddle_sfocus as sf

FLOOR = 0.25
LENGTHS = np.array([[3, 4], [2, 3]])
X = np.random.RandomState(0).uniform(0.5, 1.5, (2, 2, 3, 4))
X[1, :, 2:] = X[1, :, :, 3:] = 0


def apply_fused(x, lengths):
    return sf.focus_cube(x, 1, [0], floor=FLOOR, lengths=lengths)


def apply_formula(x, lengths):
    weights = (1 - FLOOR) * sf.similarity_focus(x, 1, [0], lengths=lengths) + FLOOR
    if lengths is None:
        return x * weights
    rows, columns = lengths.detach().astype("int64").reshape([2, 2, 1, 1, 1]).unbind(1)
    is_valid = (paddle.arange(3).unsqueeze(1) < rows) & (paddle.arange(4) < columns)
    return x * (weights * is_valid.astype(x.dtype))


def count_valid_cells(x):
    return paddle.stack(
        [paddle.count_nonzero(x[:, 0, :, 0], 1), paddle.count_nonzero(x[:, 0, 0], 1)], 1
    )


LENGTH_SOURCES = {
    "absent": lambda x, lengths: None,
    "input": lambda x, lengths: lengths,
    "count_nonzero": lambda x, lengths: count_valid_cells(x),
    "cast": lambda x, lengths: (x[:, 0, 0, :2] * 0 + lengths.astype(x.dtype)).astype("int32"),
}


def differentiate(y, x, output_gradient=None):
    if paddle.in_dynamic_mode():
        return paddle.grad(y, x, output_gradient, create_graph=True)[0]
    return paddle.static.gradients(y, x, output_gradient)[0]


# Features that are part of the model, and so of its graph. Each maps (focus, x) to a tensor, whose
# gradient the test takes. The direct term in x makes a dropped path a wrong value, not an error.


def compute_first_order(focus, x):
    y = focus(x)
    return y * y + x * x


def compute_under_no_grad(focus, x):
    with paddle.no_grad():
        y = focus(x)
    return y * x


def compute_with_gradient_reenabled(focus, x):
    with paddle.no_grad(), paddle.enable_grad():
        y = focus(x)
    return y * x


def compute_with_stopped_output(focus, x):
    y = focus(x)
    y.stop_gradient = True
    return y * x


def compute_second_order(focus, x):
    gradient = differentiate(compute_first_order(focus, x) * x, x)
    return gradient * gradient


def compute_third_order(focus, x):
    def activate(y):
        # Paddle 3.3 has no third derivative of a product under PIR, and no tanh under the old IR.
        return y * y if modes.PADDLE_3 and type(y) is paddle.static.Variable else y.tanh()

    return activate(differentiate(activate(differentiate(activate(focus(x)), x)), x))


def compute_jvp(focus, x):
    """By the double-backward method, as paddle.incubate.autograd.jvp does."""
    y = compute_first_order(focus, x)
    cotangent = paddle.ones_like(y)
    cotangent.stop_gradient = False
    return differentiate(differentiate(y, x, cotangent), cotangent, x.detach()).detach() * x


def compute_with_recompute(focus, x):
    return recompute(lambda x: compute_first_order(focus, x), x * 1, preserve_rng_state=False)


INNER_FEATURES = {
    "first_order": compute_first_order,
    "no_grad": compute_under_no_grad,
    "enable_grad": compute_with_gradient_reenabled,
    "stop_gradient": compute_with_stopped_output,
    "second_order": compute_second_order,
    "third_order": compute_third_order,
    "jvp": compute_jvp,
    "recompute": compute_with_recompute,
}


# Features that the caller applies to a dygraph callable. Each maps (model, x, lengths) to results.


def call_under_no_grad(model, x, lengths):
    with paddle.no_grad():
        y = model(x, lengths)
    return [y, y.stop_gradient]


def call_with_gradient_penalty(model, x, lengths):
    compute_second_order(lambda x: model(x, lengths), x).backward()
    return [x.grad]


def call_to_third_order(model, x, lengths):
    compute_third_order(lambda x: model(x, lengths), x).backward()
    return [x.grad]


def call_hessian(model, x, lengths):
    flat = x.detach().flatten()
    flat.stop_gradient = False
    loss = compute_first_order(lambda x: model(x, lengths), flat.reshape(x.shape)).sum()
    return [paddle.autograd.hessian(loss, flat)[:]]


def call_jvp(model, x, lengths):
    return paddle.incubate.autograd.jvp(lambda x: model(x, lengths) * x, x, x.detach())


def call_with_hooks(model, x, lengths):
    hidden, observed = x * 2, []
    y = model(hidden, lengths)
    for tensor in (hidden, y):
        tensor.register_hook(lambda gradient: observed.append(gradient + 0) or gradient + 1)
    (y * y).backward()
    return [*observed, x.grad]


def call_with_recompute(model, x, lengths, use_reentrant=True):
    y = recompute(model, x * 2, lengths, preserve_rng_state=False, use_reentrant=use_reentrant)
    (y * y).backward()
    return [x.grad]


def call_with_retained_graph(model, x, lengths):
    y = model(x, lengths)
    (y * y).backward(retain_graph=True)
    (y * 3).backward()
    return [x.grad]


def call_with_freed_graph(model, x, lengths):
    y = model(x * 2, lengths)
    (y * y).backward()
    for differentiate_again in (lambda: (y * 3).backward(), lambda: paddle.grad(y, x)):
        with pytest.raises((RuntimeError, SystemError, ValueError), match="retain_graph"):
            differentiate_again()
    return [x.grad]


def call_with_overwritten_lengths(model, x, lengths):
    y = model(x, lengths)
    # Writes to the same memory, and bypasses the in-place version check.
    lengths.set_value(np.ones_like(LENGTHS))
    (y * y).backward()
    return [x.grad]


def call_with_inplace_output(model, x, lengths):
    y = model(x, lengths).scale_(3)
    (y * y).backward()
    return [x, x.grad]


OUTER_FEATURES = {
    "no_grad": call_under_no_grad,
    "second_order": call_with_gradient_penalty,
    "third_order": call_to_third_order,
    "hessian": call_hessian,
    "jvp": call_jvp,
    "hooks": call_with_hooks,
    "recompute": call_with_recompute,
    "non_reentrant_recompute": lambda *arguments: call_with_recompute(*arguments, False),
    "retained_graph": call_with_retained_graph,
    "freed_graph": call_with_freed_graph,
    "overwritten_lengths": call_with_overwritten_lengths,
    "inplace_output": call_with_inplace_output,
}


def apply_with_source(implementation, source, x, lengths):
    return implementation(x, LENGTH_SOURCES[source](x, lengths))


def run_inner_feature(feature, mode, implementation, source, gradient=True):
    compute = INNER_FEATURES[feature]

    def focus(x, lengths):
        return apply_with_source(implementation, source, x * 2, lengths)

    def model(x, lengths):
        x.stop_gradient = False
        return compute(lambda x: focus(x, lengths), x)

    shapes = [X.shape, LENGTHS.shape]
    # The predictor has no backward pass, so it is compared on the values alone.
    return [modes.run_in_mode(mode, model, X, LENGTHS, shapes=shapes, gradient=gradient)]


def run_outer_feature(feature, mode, implementation, source):
    def function(x, lengths):
        return apply_with_source(implementation, source, x, lengths)

    if mode == "jit_load" and not modes.PADDLE_3:
        pytest.skip(modes.NO_LOADED_GRADIENT)
    model = modes.make_callable(mode, function, [X, LENGTHS], [X.shape, LENGTHS.shape])
    inputs = paddle.to_tensor(X, stop_gradient=False), paddle.to_tensor(LENGTHS)
    return list(map(np.array, OUTER_FEATURES[feature](model, *inputs)))


def is_equal(actual, expected):
    return len(actual) == len(expected) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=1e-9, atol=1e-12)
        for a, b in zip(actual, expected, strict=True)
    )


def catch_error(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return error


def assert_behaves_as_formula(run, mode, source):
    """`run(mode, implementation, source)` returns a list of arrays."""
    if not modes.PADDLE_3 and isinstance(
        catch_error(run, "dygraph", apply_formula, source), Exception
    ):
        pytest.skip("Paddle 2.6 cannot compute this for the formula")
    expected = run("dygraph", apply_formula, source)
    actual = catch_error(run, mode, apply_fused, source)
    if not isinstance(actual, Exception) and is_equal(actual, expected):
        return
    formula = catch_error(run, mode, apply_formula, source)
    if isinstance(actual, Exception):
        if not isinstance(formula, Exception) and is_equal(formula, expected):
            raise actual
    else:
        assert not isinstance(formula, Exception) and is_equal(actual, formula)


@pytest.mark.parametrize("source", LENGTH_SOURCES)
@pytest.mark.parametrize("mode", modes.ALL)
@pytest.mark.parametrize("feature", INNER_FEATURES)
def test_feature_inside_model(feature, mode, source):
    run = functools.partial(run_inner_feature, feature, gradient=mode != "predictor")
    uses_old_ir = mode == "old_ir" or (mode != "dygraph" and not modes.PADDLE_3)
    if feature == "jvp" and uses_old_ir and not modes.PADDLE_3:
        pytest.skip("Paddle 2.6's static.gradients confuses the variables of a double backward")
    if feature == "third_order" and uses_old_ir and mode != "predictor":
        with pytest.raises((RuntimeError, TypeError), match=r"sfocus_cube_grad_grad|sum\(\)"):
            run(mode, apply_fused, source)
    else:
        assert_behaves_as_formula(run, mode, source)


@pytest.mark.parametrize("source", LENGTH_SOURCES)
@pytest.mark.parametrize("mode", modes.CALLABLE)
@pytest.mark.parametrize("feature", OUTER_FEATURES)
def test_feature_around_model(feature, mode, source):
    assert_behaves_as_formula(functools.partial(run_outer_feature, feature), mode, source)
