"""Learning-rate schedules. Each is a formula of the step, for static graphs and dygraph alike."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

from ..._compat import old_ir
from ..._compat.old_ir import Variable
from .._graph import apply_op, in_dygraph_guard, require_static_inputs, skip_internal_names
from .._parameters import create_persistable_variable
from ._tables import LAYERS
from ._tensors import assign, cast, fill_constant

STEP_COUNTER_NAME = "@LR_DECAY_COUNTER@"
Formula = Callable[[Variable], Variable]


@dataclasses.dataclass
class DygraphSchedule:
    """Returns the next rate on each call."""

    formula: Formula
    step_num: int

    def __call__(self) -> Variable:
        self.step_num += 1
        return self.formula(fill_constant([1], "float32", self.step_num - 1))


def make_schedule(formula: Formula, first_step: int = 0, variable_name: str | None = None) -> Any:
    """Returns a variable, or in dygraph a DygraphSchedule."""
    if in_dygraph_guard.get():
        return DygraphSchedule(formula, first_step)
    require_static_inputs("a learning-rate schedule")
    skip_internal_names()
    program = old_ir.default_main_program()
    with old_ir.schedule_role_guard(program):
        if not program.global_block().has_var(STEP_COUNTER_NAME):
            counter = create_persistable_variable(STEP_COUNTER_NAME, [1], "int64", first_step - 1)
            apply_op("increment", {"X": counter}, None, {"Out": counter}, step=1.0)
        rate = formula(cast(program.global_block().var(STEP_COUNTER_NAME), "float32"))
        # 1.8's checkpoints hold this variable.
        if variable_name:
            return assign(rate, create_persistable_variable(variable_name, [1], "float32", 0))
        return rate


def make_decay(
    name: str, compute_factor: Callable[[float, Variable], Variable]
) -> Callable[..., Any]:
    def decay(
        learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool = False
    ) -> Any:
        def compute_rate(step: Variable) -> Variable:
            periods = step / decay_steps
            return learning_rate * compute_factor(
                decay_rate, LAYERS["floor"](periods) if staircase else periods
            )

        return make_schedule(compute_rate)

    decay.__name__ = decay.__qualname__ = name
    return decay


exponential_decay = make_decay("exponential_decay", lambda rate, periods: rate**periods)
natural_exp_decay = make_decay(
    "natural_exp_decay", lambda rate, periods: LAYERS["exp"](-rate * periods)
)
inverse_time_decay = make_decay(
    "inverse_time_decay", lambda rate, periods: 1 / (1 + rate * periods)
)


def select_before(step: Variable, boundary: float, before: Any, after: Any) -> Variable:
    is_before = cast(step < float(boundary), "float32")
    return is_before * before + (1 - is_before) * after


def piecewise_decay(boundaries: Sequence[int], values: Sequence[float]) -> Any:
    if len(values) != len(boundaries) + 1:
        raise ValueError(f"values must have {len(boundaries) + 1} entries, got {len(values)}")

    def compute_rate(step: Variable) -> Variable:
        rate = fill_constant([1], "float32", values[-1])
        for boundary, value in reversed(list(zip(boundaries, values, strict=False))):
            rate = select_before(step, boundary, float(value), rate)
        return rate

    return make_schedule(compute_rate, variable_name="learning_rate")


def polynomial_decay(
    learning_rate: float,
    decay_steps: int,
    end_learning_rate: float = 0.0001,
    power: float = 1.0,
    cycle: bool = False,
) -> Any:
    def compute_rate(step: Variable) -> Variable:
        cycle_count = LAYERS["clip"](LAYERS["ceil"](step / decay_steps), 1, 2**31 if cycle else 1)
        remaining = LAYERS["relu"](1 - step / (cycle_count * decay_steps))
        return (learning_rate - end_learning_rate) * remaining**power + end_learning_rate

    return make_schedule(compute_rate)


def noam_decay(d_model: int, warmup_steps: int, learning_rate: float = 1.0) -> Any:
    def compute_rate(step: Variable) -> Variable:
        factor = LAYERS["elementwise_min"](step**-0.5, step * warmup_steps**-1.5)
        return learning_rate * d_model**-0.5 * factor

    return make_schedule(compute_rate, first_step=1)


def cosine_decay(learning_rate: float, step_each_epoch: int, epochs: int) -> Any:
    def compute_rate(step: Variable) -> Variable:
        epoch = LAYERS["floor"](step / step_each_epoch)
        return learning_rate / 2 * (LAYERS["cos"](epoch * (math.pi / epochs)) + 1)

    return make_schedule(compute_rate)


def linear_lr_warmup(learning_rate: Any, warmup_steps: int, start_lr: float, end_lr: float) -> Any:
    # In dygraph, 1.8 started at step 1 and left out the offset start_lr.
    is_eager = in_dygraph_guard.get()

    def compute_rate(step: Variable) -> Variable:
        later_rate = learning_rate() if callable(learning_rate) else learning_rate
        ramp = (0 if is_eager else start_lr) + (end_lr - start_lr) * (step / warmup_steps)
        return select_before(step, warmup_steps, ramp, later_rate)

    return make_schedule(compute_rate, int(is_eager), "learning_rate_warmup")
