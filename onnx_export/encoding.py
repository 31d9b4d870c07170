"""The bytes that SerializeToString would give for a model, made one tensor at a time."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import onnx
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.unknown_fields import UnknownFieldSet

from onnx_export import deferred, weights, wire


@dataclass(frozen=True)
class _Later:
    """A tensor's bytes, which are fetched only when they are written."""

    length: int
    blocks: Callable[[], Iterable[bytes]]

    def __len__(self) -> int:
        return self.length


_Piece = bytes | _Later


def encode(model: onnx.ModelProto) -> tuple[int, Iterator[bytes]]:
    """Return the size of the model's file, and its content in blocks."""
    pieces = _pieces(model)
    blocks = (
        block for each in pieces for block in ([each] if isinstance(each, bytes) else each.blocks())
    )
    return sum(map(len, pieces)), blocks


def _pieces(message: Any) -> list[_Piece]:
    if not any(_large_tensors(message)):
        return [message.SerializeToString()]
    if len(UnknownFieldSet(message)):  # From a newer ONNX. Only protobuf can write those.
        message = copy.deepcopy(message)
        for tensor in _large_tensors(message):
            deferred.load(tensor)
        return [message.SerializeToString()]
    if isinstance(message, onnx.TensorProto):
        return _tensor_pieces(message)
    return [piece for field, value in message.ListFields() for piece in _field(field, value)]


def _tensor_pieces(tensor: onnx.TensorProto) -> list[_Piece]:
    if not tensor.HasField("raw_data"):
        return [tensor.SerializeToString()]
    found, by_number = deferred.find(tensor), {}
    for field, value in tensor.ListFields():
        if field.name != "raw_data":
            by_number[field.number] = _field(field, value)
        elif found:
            data = _Later(found.field.length, found.blocks)
            by_number[found.field.number] = _framed(found.field.number, [data])
        else:
            data = _Later(len(value), lambda: [tensor.raw_data])
            by_number[field.number] = _framed(field.number, [data])
    return [piece for number in sorted(by_number) for piece in by_number[number]]


def _field(field: Any, value: Any) -> list[_Piece]:
    contents: Iterable[list[_Piece]]
    if field.type == field.TYPE_MESSAGE:
        contents = map(_pieces, _items(value))
    elif field.type == field.TYPE_STRING:  # Protobuf will not assign text that is not UTF-8.
        contents = ([each.encode() if isinstance(each, str) else each] for each in _items(value))
    else:
        holder = GetMessageClass(field.containing_type)
        return [holder(**{field.name: value}).SerializeToString()]
    return [piece for content in contents for piece in _framed(field.number, content)]


def _framed(number: int, content: list[_Piece]) -> list[_Piece]:
    return [wire.header(number, sum(map(len, content))), *content]


def _items(value: Any) -> Iterable[Any]:
    return [value] if isinstance(value, Message | str | bytes) else value


def _large_tensors(message: Message) -> Iterator[onnx.TensorProto]:
    if isinstance(message, onnx.TensorProto) and weights.is_large(message):
        yield message
    for name in wire.PATHS_TO_WEIGHTS.get(type(message), ()):
        for item in _items(getattr(message, name)):
            yield from _large_tensors(item)
