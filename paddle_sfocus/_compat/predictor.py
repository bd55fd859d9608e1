"""Safe defaults in paddle.inference.Config for models that contain one of our operators.

Such a model starts with oneDNN off, since oneDNN silently miscomputes many of the subgraphs that
surround these operators. If it is in the old format, the predictor receives its upgraded program.
The methods are wrapped on the class, which also reaches code that imported it before this package.
"""

from __future__ import annotations

import dataclasses
import functools
import os
import re
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paddle.inference import Config

from .._models import files, parameters
from .old_ir import Program
from .version import IS_PADDLE_3

OPERATOR_PATTERN = r"similarity_focus|sequence_pad|sfocus_\w+"
UNSAFE_PASSES = [
    # The fused GRU is wrong with an initial state and empty sequences.
    "fc_gru_fuse_pass",
    "mul_gru_fuse_pass",
    # These remove a product that another operator still reads.
    "matmul_scale_fuse_pass",
    "matmul_v2_scale_fuse_pass",
    # This drops one of two equal outputs.
    "common_subexpression_elimination_pass",
]
# These fuse a batch normalization as if its channels came first.
CHANNEL_FIRST_PASSES = [
    f"{convolution}{bias}_bn_fuse_pass"
    for convolution in ("conv", "conv_transpose", "depthwise_conv")
    for bias in ("", "_eltwiseadd")
]
PATH_SETTERS = ("set_model", "set_prog_file", "set_params_file")
ONEDNN_SWITCH_PATTERN = r"(en|dis)able_(mkldnn|onednn)(_bfloat16|_int8)?"


@dataclasses.dataclass
class ConfigState:
    # Whether the user has called enable_onednn() or one of its relatives.
    has_explicit_onednn: bool = False
    was_onednn_disabled: bool = False
    unsafe_passes: list[str] = dataclasses.field(default_factory=list)
    # Holds the upgraded program, and is deleted with the last Config that refers to it.
    upgrade_directory: tempfile.TemporaryDirectory[str] | None = None
    # The user's path for each path that points into upgrade_directory.
    user_paths: dict[str, str] = dataclasses.field(default_factory=dict)


_states: weakref.WeakKeyDictionary[Config, ConfigState] = weakref.WeakKeyDictionary()
# Paddle's own methods.
_methods: dict[str, Callable[..., Any]] = {}


def get_state(config: Config) -> ConfigState:
    return _states.setdefault(config, ConfigState())


def is_pir_model(content: bytes) -> bool:
    return content.startswith(b"{")


def contains_our_operator(content: bytes) -> bool:
    if is_pir_model(content):
        return bool(re.search(rf'"#":\s*"\w+\.({OPERATOR_PATTERN})"'.encode(), content))
    return bool(re.search(OPERATOR_PATTERN.encode(), content)) and any(
        re.fullmatch(OPERATOR_PATTERN, name) for name in files.list_operator_types(content)
    )


def set_onednn_default(config: Config, is_our_model: bool) -> None:
    state = get_state(config)
    if state.has_explicit_onednn:
        return
    if is_our_model and config.mkldnn_enabled():
        _methods["disable_mkldnn"](config)
        state.was_onednn_disabled = True
    elif state.was_onednn_disabled and not is_our_model:
        _methods["enable_mkldnn"](config)
        state.was_onednn_disabled = False


def delete_unsafe_passes(config: Config) -> None:
    for name in get_state(config).unsafe_passes:
        config.delete_pass(name)
    if get_state(config).unsafe_passes and not IS_PADDLE_3:
        # Paddle 2.6 corrupts the same graphs even after these deletions.
        config.switch_ir_optim(False)


def apply_safe_defaults(config: Config, content: bytes, source_name: object) -> Program | None:
    """Returns the upgraded program, if `content` is one of our models in the old format."""
    is_our_model = contains_our_operator(content)
    set_onednn_default(config, is_our_model)
    program, unsafe_passes = None, UNSAFE_PASSES * is_our_model
    if is_our_model and not is_pir_model(content):
        program = files.parse_program(content, source_name)
        ops = (op for block in program.blocks for op in block.ops if op.type == "batch_norm")
        if any(op.attr("data_layout") == "NHWC" for op in ops):
            unsafe_passes += CHANNEL_FIRST_PASSES
    get_state(config).unsafe_passes = unsafe_passes
    delete_unsafe_passes(config)
    return program


def prepare_model_files(config: Config) -> None:
    """Runs after each change of a path."""
    model_directory = config.model_dir()
    path = Path(model_directory, "__model__") if model_directory else Path(config.prog_file())
    content = path.read_bytes() if os.path.isfile(path) and os.access(path, os.R_OK) else b""
    if (program := apply_safe_defaults(config, content, path)) is None:
        return
    variables, params_file = files.list_persistables(program), config.params_file()
    if params_file != os.devnull and os.path.exists(params_file or model_directory):
        # Paddle would load a truncated file without an error.
        parameters.read_parameters(Path(params_file or model_directory), variables)
    if params_file and not variables:
        # A model without parameters has no such file, but Paddle would open it.
        _methods["set_params_file"](config, os.devnull)
    state = get_state(config)
    state.upgrade_directory = tempfile.TemporaryDirectory(prefix="paddle_sfocus-")
    directory = Path(state.upgrade_directory.name)
    (directory / path.name).write_bytes(program.desc.serialize_to_string())
    if model_directory:
        for entry in set(os.listdir(model_directory)) - {path.name}:
            (directory / entry).symlink_to(Path(model_directory, entry).absolute())
        state.user_paths = {str(directory): model_directory}
        _methods["set_model"](config, str(directory))
    else:
        state.user_paths = {str(directory / path.name): config.prog_file()}
        _methods["set_prog_file"](config, str(directory / path.name))


def initialize(name: str, config: Config, *arguments: Any) -> None:
    _methods[name](config, *arguments)
    if arguments and isinstance(arguments[0], Config):
        _states[config] = dataclasses.replace(get_state(arguments[0]))
    elif arguments:
        prepare_model_files(config)


def set_path(name: str, config: Config, *arguments: Any) -> None:
    _methods[name](config, *arguments)
    if not config.model_from_memory():
        prepare_model_files(config)


def get_path(name: str, config: Config) -> str:
    path = _methods[name](config)
    return str(get_state(config).user_paths.get(path, path))


def set_model_buffer(
    name: str, config: Config, content: Any, size: int, values: Any, values_size: int
) -> None:
    program_bytes = (content.encode() if isinstance(content, str) else bytes(content))[:size]
    if (program := apply_safe_defaults(config, program_bytes, "the model buffer")) is not None:
        if isinstance(values, bytes):
            parameters.parse_parameters(values[:values_size], files.list_persistables(program))
        content = program.desc.serialize_to_string()
        size = len(content)
    _methods[name](config, content, size, values, values_size)


def switch_onednn(name: str, config: Config, *arguments: Any, **options: Any) -> None:
    get_state(config).has_explicit_onednn = True
    _methods[name](config, *arguments, **options)


def switch_device(name: str, config: Config, *arguments: Any, **options: Any) -> None:
    """Paddle starts from the new device's list of passes."""
    _methods[name](config, *arguments, **options)
    delete_unsafe_passes(config)


def install_predictor_defaults() -> None:
    wrappers: dict[str, Any] = {
        **dict.fromkeys(PATH_SETTERS, set_path),
        **dict.fromkeys(("model_dir", "prog_file"), get_path),
        **{
            name: switch_onednn for name in dir(Config) if re.fullmatch(ONEDNN_SWITCH_PATTERN, name)
        },
        **dict.fromkeys(("enable_use_gpu", "disable_gpu"), switch_device),
        "set_model_buffer": set_model_buffer,
        "__init__": initialize,
    }
    for name, wrapper in wrappers.items():
        _methods[name] = getattr(Config, name)
        setattr(Config, name, bind_method_name(wrapper, name))


def bind_method_name(wrapper: Callable[..., Any], name: str) -> Callable[..., Any]:
    @functools.wraps(_methods[name])
    def method(config: Config, *arguments: Any, **options: Any) -> Any:
        return wrapper(name, config, *arguments, **options)

    return method
