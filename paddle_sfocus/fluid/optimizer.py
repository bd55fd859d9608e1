"""fluid.optimizer, as a table over Paddle's optimizer operators.

Today's optimizer classes differ in arithmetic and state names, and accept no variable as a rate.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._compat.old_ir import Variable
from . import _unsupported
from ._graph import apply_op
from ._optimizer_base import Accumulator, Optimizer, densify_gradient
from ._signatures import REQUIRED, make_signature


class _Adam(Optimizer):
    def _apply_operator(self, inputs: dict[str, Variable], outputs: dict[str, Any]) -> None:
        beta2_power = inputs["Beta2Pow"]
        if inputs["Param"].name in self._sparse_names:
            # Paddle's sparse kernel advances the powers before it uses them.
            if self._arguments["lazy_mode"]:
                beta2_power = beta2_power * self._arguments["beta2"]
            else:
                # Today's applies another epsilon to the rows that have no gradient.
                inputs["Grad"] = densify_gradient(inputs["Param"], inputs["Grad"])
                for slot, beta in [("Beta1Pow", "beta1"), ("Beta2Pow", "beta2")]:
                    _scale_in_place(inputs[slot], self._arguments[beta])
                    inputs[slot] = outputs[f"{slot}Out"] = apply_op("assign", {"X": inputs[slot]})
        # 1.8 added epsilon before the bias correction, and today's operator adds it afterwards.
        epsilon = self._arguments["epsilon"]
        inputs["EpsilonTensor"] = apply_op("rsqrt", {"X": 1 - beta2_power}) * epsilon
        super()._apply_operator(inputs, outputs)


class _Adamax(Optimizer):
    def _apply_operator(self, inputs: dict[str, Variable], outputs: dict[str, Any]) -> None:
        power = outputs.pop("Beta1PowOut")
        super()._apply_operator(inputs, outputs)
        _scale_in_place(power, self._arguments["beta1"])


class _Adadelta(Optimizer):
    def _apply_operator(self, inputs: dict[str, Variable], outputs: dict[str, Any]) -> None:
        # 1.8 ignored the learning rate, and computed the step from the averages after their update.
        inputs["LearningRate"] = inputs["LearningRate"] * 0
        super()._apply_operator(inputs, outputs)
        epsilon, parameter = self._arguments["epsilon"], inputs["Param"]
        ratio = (inputs["AvgSquaredUpdate"] + epsilon) / (inputs["AvgSquaredGrad"] + epsilon)
        step = apply_op("sqrt", {"X": ratio}) * inputs["Grad"]
        apply_op("assign", {"X": parameter - step}, None, {"Out": parameter})


def _scale_in_place(x: Variable, factor: float) -> None:
    apply_op("scale", {"X": x}, None, {"Out": x}, scale=factor)


def _define_optimizer(
    name: str,
    operator: str,
    parameters: Mapping[str, Any],
    accumulators: Mapping[str, Accumulator],
    base: type[Optimizer] = Optimizer,
    **attribute_names: str | None,
) -> type[Optimizer]:
    """`attribute_names` maps a parameter to its attribute if the names differ, or to None."""
    names = {
        key: key for key in parameters if key not in {*_COMMON, "learning_rate"}
    } | attribute_names
    namespace = {
        "__module__": __name__,
        "__signature__": make_signature(parameters),
        "OPERATOR": operator,
        "ATTRIBUTE_NAMES": {key: value for key, value in names.items() if value},
        "ACCUMULATORS": accumulators,
    }
    return type(f"{name}Optimizer", (base,), namespace)


_RATE = {"learning_rate": REQUIRED}
_COMMON = dict.fromkeys(["parameter_list", "regularization", "grad_clip", "name"])
_ADAM_PARAMETERS = {
    "learning_rate": 0.001,
    "beta1": 0.9,
    "beta2": 0.999,
    "epsilon": 1e-8,
    **_COMMON,
}
_BETA1_POWER = Accumulator("beta1_pow_acc", "beta1", is_scalar=True)

SGD = SGDOptimizer = _define_optimizer("SGD", "sgd", _RATE | _COMMON, {})
Momentum = MomentumOptimizer = _define_optimizer(
    "Momentum",
    "momentum",
    {**_RATE, "momentum": REQUIRED, "parameter_list": None, "use_nesterov": False, **_COMMON},
    {"Velocity": Accumulator("velocity")},
    momentum="mu",
)
Adagrad = AdagradOptimizer = _define_optimizer(
    "Adagrad",
    "adagrad",
    {**_RATE, "epsilon": 1e-6, **_COMMON, "initial_accumulator_value": 0.0},
    {"Moment": Accumulator("moment", "initial_accumulator_value")},
    initial_accumulator_value=None,
)
DecayedAdagrad = DecayedAdagradOptimizer = _define_optimizer(
    "DecayedAdagrad",
    "decayed_adagrad",
    {**_RATE, "decay": 0.95, "epsilon": 1e-6, **_COMMON},
    {"Moment": Accumulator("moment")},
)
RMSProp = RMSPropOptimizer = _define_optimizer(
    "RMSProp",
    "rmsprop",
    {**_RATE, "rho": 0.95, "epsilon": 1e-6, "momentum": 0.0, "centered": False, **_COMMON},
    {
        "Moment": Accumulator("momentum"),
        "MeanSquare": Accumulator("mean_square"),
        "MeanGrad": Accumulator("mean_grad"),
    },
    rho="decay",
)
Adadelta = AdadeltaOptimizer = _define_optimizer(
    "Adadelta",
    "adadelta",
    {**_RATE, "epsilon": 1e-6, "rho": 0.95, **_COMMON},
    {
        "AvgSquaredGrad": Accumulator("_avg_squared_grad"),
        "AvgSquaredUpdate": Accumulator("_avg_squared_update"),
    },
    _Adadelta,
)
Adamax = AdamaxOptimizer = _define_optimizer(
    "Adamax",
    "adamax",
    _ADAM_PARAMETERS,
    {"Moment": Accumulator("moment"), "InfNorm": Accumulator("inf_norm"), "Beta1Pow": _BETA1_POWER},
    _Adamax,
)
Adam = AdamOptimizer = _define_optimizer(
    "Adam",
    "adam",
    _ADAM_PARAMETERS | {"lazy_mode": False},
    {
        "Moment1": Accumulator("moment1"),
        "Moment2": Accumulator("moment2"),
        "Beta1Pow": _BETA1_POWER,
        "Beta2Pow": Accumulator("beta2_pow_acc", "beta2", is_scalar=True),
    },
    _Adam,
)

__all__ = [name for name, value in globals().items() if hasattr(value, "OPERATOR")]
_unsupported.install_unsupported_hook(__name__)
