"""Just enough of protobuf's encoding to step over a model's weights, or to stream them."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import onnx
from google.protobuf.message import DecodeError, Message

# The fields on the way from a model to its initializers and its Constant nodes' values.
PATHS_TO_WEIGHTS: dict[type[Message], dict[str, type[Message]]] = {
    onnx.ModelProto: {"graph": onnx.GraphProto, "functions": onnx.FunctionProto},
    onnx.GraphProto: {"initializer": onnx.TensorProto, "node": onnx.NodeProto},
    onnx.FunctionProto: {"node": onnx.NodeProto},
    onnx.NodeProto: {"attribute": onnx.AttributeProto},
    onnx.AttributeProto: {"t": onnx.TensorProto, "g": onnx.GraphProto, "graphs": onnx.GraphProto},
}

_VARINT, _WITH_LENGTH = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


class Field(NamedTuple):
    """Offsets in a file. Only a string, a message or a packed list has content."""

    number: int
    start: int
    content: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.content


def fields(file: BinaryIO, start: int, end: int) -> Iterator[Field]:
    """Yield the fields of the message between two offsets, without reading their content."""
    while start < end:
        file.seek(start)
        number, kind = divmod(_read_varint(file), 8)
        length = _read_varint(file) if kind == _WITH_LENGTH else 0
        if kind == _VARINT:
            _read_varint(file)
        elif kind != _WITH_LENGTH and kind not in _FIXED_BYTES:
            raise DecodeError(f"a field of wire type {kind}")
        content = file.tell() + _FIXED_BYTES.get(kind, 0)
        if content + length > end:
            raise DecodeError("a field that ends after its message")
        yield Field(number, start, content, content + length)
        start = content + length


def header(number: int, length: int) -> bytes:
    """Return what comes before `length` bytes of a field's content."""
    return _varint(number * 8 + _WITH_LENGTH) + _varint(length)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _read_varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        if not (byte := file.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise DecodeError("a number with no end")
