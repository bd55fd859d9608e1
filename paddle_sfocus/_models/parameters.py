"""Paddle's binary format for parameters.

Paddle's own reader accepts truncated files, and its writer ignores errors.
"""

from __future__ import annotations

import io
import math
import os
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import paddle
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from .._compat import old_ir
from .._compat.old_ir import Variable
from .._compat.tensors import get_numpy_dtype

Values = dict[str, NDArray[Any]]


def read_parameters(path: Path, variables: Sequence[Variable]) -> Values:
    """`path` is a combined file, or a directory with a file for each variable."""
    if path.is_dir():
        return {item.name: _read_file(path / item.name, [item])[item.name] for item in variables}
    return _read_file(path, variables) if variables or path.exists() else {}


def read_tensor_file(path: Path) -> NDArray[Any]:
    """Reads a file of one tensor, of any shape and dtype."""
    with path.open("rb") as stream:
        value = _read_tensor(stream, path, path.name, None)
        if stream.read(1):
            raise ValueError(f"{path} holds several parameters, whose names it does not store")
    return value.copy()


def parse_parameters(content: bytes, variables: Sequence[Variable]) -> Values:
    return _read_stream(io.BytesIO(content), "the parameter buffer", variables)


def write_parameters(path: Path, values: Sequence[NDArray[Any]]) -> None:
    with path.open("wb") as stream:
        for value in values:
            data_type = int(old_ir.convert_dtype(value.dtype))
            header = old_ir.VarTypeProto.TensorDesc(data_type=data_type, dims=value.shape)
            # Format version, LoD level count, tensor version, header size.
            stream.write(struct.pack("<IQIi", 0, 0, 0, header.ByteSize()))
            stream.write(header.SerializeToString())
            stream.write(np.ascontiguousarray(value).data)


def get_scope_value(name: str) -> NDArray[Any]:
    variable = paddle.static.global_scope().find_var(name)
    if variable is None or not variable.get_tensor()._is_initialized():
        raise ValueError(f"{name} has no value in the current scope; run the startup program first")
    return np.array(variable.get_tensor())


def set_scope_values(values: Mapping[str, NDArray[Any]], place: Any) -> None:
    """With `place` None, each variable stays on its device."""
    for name, value in values.items():
        tensor = paddle.static.global_scope().var(name).get_tensor()
        current = tensor._place() if tensor._is_initialized() else None
        is_on_gpu = current is not None and current.is_gpu_place()
        default = (
            paddle.CUDAPlace(current.gpu_device_id())
            if current and is_on_gpu
            else paddle.CPUPlace()
        )
        tensor.set(value, default if place is None else place)


def validate_value(variable: Variable, dtype: Any, shape: Sequence[int], source: object) -> None:
    if dtype != (expected_dtype := get_numpy_dtype(variable)):
        raise ValueError(
            f"{variable.name} must have dtype {expected_dtype}, got {dtype} in {source}"
        )
    expected = list(variable.shape)
    if list(shape) != expected and min(expected, default=0) >= 0:
        raise ValueError(
            f"{variable.name} must have shape {expected}, got {list(shape)} in {source}"
        )


def _read_file(path: Path, variables: Sequence[Variable]) -> Values:
    if not path.is_file():
        raise FileNotFoundError(f"the parameter file {path} is missing")
    with path.open("rb") as stream:
        return _read_stream(stream, path, variables)


def _read_stream(stream: BinaryIO, source: object, variables: Sequence[Variable]) -> Values:
    values = {item.name: _read_tensor(stream, source, item.name, item) for item in variables}
    if stream.read(1):
        raise ValueError(f"{source} holds more parameters than the model has")
    return values


def _read_tensor(
    stream: BinaryIO, source: object, name: str, variable: Variable | None
) -> NDArray[Any]:
    start, size = stream.tell(), stream.seek(0, os.SEEK_END)
    stream.seek(start)

    def read_exact(byte_count: int) -> bytes:
        if not 0 <= byte_count <= size - stream.tell():
            raise ValueError(f"{source} is truncated or damaged at parameter {name}")
        return stream.read(byte_count)

    _, lod_level_count = struct.unpack("<IQ", read_exact(12))
    for _ in range(lod_level_count):
        read_exact(*struct.unpack("<Q", read_exact(8)))
    _, header_size = struct.unpack("<Ii", read_exact(8))
    try:
        header = old_ir.VarTypeProto.TensorDesc.FromString(read_exact(header_size))
        dtype = old_ir.get_proto_dtype(header.data_type)
    except (DecodeError, TypeError):
        raise ValueError(f"{source} is damaged at parameter {name}") from None
    if variable is not None:
        validate_value(variable, dtype, header.dims, source)
    data = read_exact(math.prod(header.dims) * dtype.itemsize)
    return np.frombuffer(data, dtype).reshape(header.dims)
