"""What all of fluid's optimizers share, in static graphs and in dygraph."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from inspect import Signature
from typing import Any, ClassVar

import numpy as np
import paddle
from paddle.utils import unique_name

from .._compat import old_ir, tensors
from .._compat.old_ir import Program, Variable
from . import _graph
from ._graph import apply_op
from ._parameters import create_persistable_variable
from ._unsupported import raise_unsupported

DENSE_ONLY_OPERATORS = ("adadelta", "adamax", "decayed_adagrad")
Pairs = list[tuple[Variable, Variable]]


@dataclasses.dataclass(frozen=True)
class Accumulator:
    """State that an optimizer keeps for each parameter."""

    # Part of the variable's name, and so of 1.8's checkpoints.
    name: str
    # The constructor argument that gives its initial value; None for 0.
    initial_argument: str | None = None
    is_scalar: bool = False


class Optimizer:
    __signature__: ClassVar[Signature]
    OPERATOR: ClassVar[str]
    # The attribute for each constructor argument, and the accumulator for each input slot.
    ATTRIBUTE_NAMES: ClassVar[Mapping[str, str]]
    ACCUMULATORS: ClassVar[Mapping[str, Accumulator]]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        bound = self.__signature__.bind(*arguments, **options)
        bound.apply_defaults()
        self._arguments = bound.arguments
        parameters = self._arguments["parameter_list"]
        self._parameter_list = None if parameters is None else list(parameters)
        self._state: dict[tuple[str, str], Variable] = {}
        self._loaded_state: dict[str, Any] = {}

    def minimize(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameter_list: Sequence[Variable | str] | None = None,
        no_grad_set: set[Variable | str] | None = None,
    ) -> tuple[list[Any], Pairs]:
        pairs = self.backward(loss, startup_program, parameter_list, no_grad_set)
        return self.apply_optimize(loss, startup_program, pairs), pairs

    def backward(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameter_list: Sequence[Variable | str] | None = None,
        no_grad_set: set[Variable | str] | None = None,
        callbacks: Any = None,
    ) -> Pairs:
        """In dygraph, only collects the gradients that `loss.backward()` has computed."""
        parameters: Any = parameter_list or self._parameter_list
        if not isinstance(loss, tensors.EagerTensor):
            with old_ir.program_guard(loss.block.program, startup_program):
                return append_backward(loss, parameters, no_grad_set, callbacks)
        if parameters is None:
            raise ValueError("in dygraph, an optimizer requires parameter_list")
        return [
            (item, item.grad) for item in parameters if item.trainable and item.grad is not None
        ]

    def apply_optimize(
        self, loss: Variable, startup_program: Program | None, params_grads: Pairs
    ) -> list[Any]:
        if isinstance(loss, tensors.EagerTensor):
            return self.apply_gradients(params_grads)
        with old_ir.program_guard(loss.block.program, startup_program):
            return self.apply_gradients(params_grads)

    def apply_gradients(self, params_grads: Pairs) -> list[Any]:
        """Returns the operators that it appends."""
        pairs = sorted(
            (pair for pair in params_grads if pair[1] is not None), key=lambda pair: pair[0].name
        )
        if not pairs:
            return []
        parameter = pairs[0][0]
        if isinstance(parameter, tensors.EagerTensor):
            with paddle.no_grad():
                self._update_parameters(pairs)
            return []
        _graph.skip_internal_names()
        block = parameter.block
        op_count = len(block.ops)
        with old_ir.optimizer_role_guard(block.program, *pairs[0]):
            self._update_parameters(pairs)
        return list(block.ops[op_count:])

    def clear_gradients(self) -> None:
        for parameter in self._parameter_list or []:
            parameter.clear_gradient()

    def state_dict(self) -> dict[str, Any]:
        state = self._loaded_state | {variable.name: variable for variable in self._state.values()}
        if hasattr(rate := self._arguments["learning_rate"], "step_num"):
            state["global_step"] = paddle.to_tensor([rate.step_num])
        return state

    def set_dict(self, state_dict: Mapping[str, Any]) -> None:
        if hasattr(rate := self._arguments["learning_rate"], "step_num"):
            if "global_step" not in state_dict:
                raise ValueError("the optimizer's state has no global_step")
            rate.step_num = int(np.array(state_dict["global_step"]).item())
        self._loaded_state = {key: value for key, value in state_dict.items() if "@@" not in key}
        self._state.clear()

    def _update_parameters(self, pairs: Pairs) -> None:
        rate, first_parameter = self._arguments["learning_rate"], pairs[0][0]
        is_eager = isinstance(first_parameter, tensors.EagerTensor)
        if callable(rate):
            rate = rate()
        elif is_eager and not paddle.is_tensor(rate):
            rate = paddle.to_tensor([rate], first_parameter.dtype)
        elif not isinstance(rate, tensors.TENSOR_TYPES):
            name = unique_name.generate("learning_rate")
            rate = create_persistable_variable(name, [1], first_parameter.dtype, rate)
        # As in 1.8, set_gradient_clip must cover every parameter, and the last one's clip applies.
        clips = [getattr(parameter, "gradient_clip_attr", None) for parameter, _ in pairs]
        clip = self._arguments["grad_clip"] or (clips[-1] if all(clips) else None)
        # In 1.8, clipping kept a gradient sparse, and weight decay made it dense.
        self._sparse_names = {
            parameter.name
            for parameter, gradient in pairs
            if not (
                old_ir.is_dense(gradient)
                or parameter.regularizer
                or self._arguments["regularization"]
            )
        }
        if clip and self._sparse_names and self._arguments.get("lazy_mode"):
            # Clipping makes the gradients dense.
            raise_unsupported("lazy_mode with clipped sparse gradients")
        for parameter, gradient in clip(pairs) if clip else pairs:
            factor = parameter.optimize_attr["learning_rate"]
            parameter_rate = rate if factor == 1 else rate * float(factor)
            if rate.dtype != parameter.dtype:
                parameter_rate = parameter_rate.astype(parameter.dtype)
            inputs = {
                "Param": parameter,
                "Grad": self._add_decay(parameter, gradient),
                "LearningRate": parameter_rate,
            }
            state = {
                slot: self._get_state(parameter, item) for slot, item in self.ACCUMULATORS.items()
            }
            outputs = {f"{slot}Out": value for slot, value in {"Param": parameter, **state}.items()}
            self._apply_operator(inputs | state, outputs)

    def _add_decay(self, parameter: Variable, gradient: Variable) -> Variable:
        if not (regularizer := parameter.regularizer or self._arguments["regularization"]):
            return gradient
        is_l1 = isinstance(regularizer, paddle.regularizer.L1Decay)
        decay = apply_op("sign", {"X": parameter}) if is_l1 else parameter
        decay = apply_op("scale", {"X": decay}, scale=regularizer._coeff)
        # As in 1.8, a static graph's dense gradient variable includes the decay.
        is_overwritten = old_ir.is_dense(gradient) and not isinstance(gradient, tensors.EagerTensor)
        return apply_op(
            "sum",
            {"X": [gradient, decay]},
            None,
            {"Out": gradient if is_overwritten else parameter.dtype},
        )

    def _get_state(self, parameter: Variable, accumulator: Accumulator) -> Variable:
        is_eager, key = (
            isinstance(parameter, tensors.EagerTensor),
            (parameter.name, accumulator.name),
        )
        if is_eager and key in self._state:
            return self._state[key]
        name_key = "_".join(
            filter(None, [parameter.name, self._arguments["name"], accumulator.name])
        )
        shape = [1] if accumulator.is_scalar else parameter.shape
        value = self._arguments.get(accumulator.initial_argument or "", 0)
        if is_eager:
            name = f"{name_key}_0"
            if self._loaded_state and name not in self._loaded_state:
                raise ValueError(f"the optimizer's state has no {name}")
            array = np.array(self._loaded_state.get(name, np.full(shape, value, "float32")))
            self._state[key] = paddle.to_tensor(array, parameter.dtype)
            self._state[key].name = name
        else:
            name = unique_name.generate(name_key)
            self._state[key] = create_persistable_variable(name, shape, parameter.dtype, value)
        return self._state[key]

    def _apply_operator(self, inputs: dict[str, Variable], outputs: dict[str, Any]) -> None:
        if self.OPERATOR in DENSE_ONLY_OPERATORS and not old_ir.is_dense(inputs["Grad"]):
            raise TypeError(f"{type(self).__name__} requires dense gradients; set is_sparse=False")
        attributes = {name: self._arguments[key] for key, name in self.ATTRIBUTE_NAMES.items()}
        apply_op(self.OPERATOR, inputs, None, outputs, **attributes)


def densify_gradient(parameter: Variable, gradient: Variable) -> Variable:
    if old_ir.is_dense(gradient):
        return gradient
    zeros = apply_op("fill_any_like", {"X": parameter}, value=0.0)
    return apply_op("sum", {"X": [zeros, gradient]})


def append_backward(
    loss: Variable,
    parameter_list: Sequence[Variable | str] | None = None,
    no_grad_set: set[Variable | str] | None = None,
    callbacks: Any = None,
    checkpoints: Any = None,
) -> Pairs:
    _graph.require_static_inputs("append_backward", loss)
    pairs = paddle.static.append_backward(loss, parameter_list, no_grad_set, callbacks, checkpoints)
    return [(parameter, _graph.adopt_variable(gradient)) for parameter, gradient in pairs]


def gradients(
    targets: Any, inputs: Any, target_gradients: Any = None, no_grad_set: Any = None
) -> list[Variable | None]:
    _graph.require_static_inputs("gradients", targets, inputs)
    results = paddle.static.gradients(targets, inputs, target_gradients, no_grad_set)
    return [None if result is None else _graph.adopt_variable(result) for result in results]
