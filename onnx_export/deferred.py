"""Large inline weights, left in the model's file until something needs their bytes.

Protobuf copies a tensor whenever its model is parsed, copied, inlined or serialized, and frees
none until the whole model goes. So such a tensor's `raw_data` holds only a short note of where
its bytes are. The note survives ONNX's own tools, and never leaves this process.
"""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import onnx
from google.protobuf.message import DecodeError, Message
from onnx import TensorProto

from onnx_export import weights, wire
from onnx_export.errors import OnnxExportError
from onnx_export.graphs import is_standard, walk

_MIN_BYTES = 1 << 14
_BLOCK_BYTES = 1 << 20
# Inference reads these inputs however long they are.
_READ_BY_INFERENCE = {"OneHot": 0, "Split": 1, "SplitToSequence": 1}
# A tensor or attribute with more is a list of strings or numbers, each in a field of its own.
_MAX_FIELDS: dict[type[Message], int] = {TensorProto: 100, onnx.AttributeProto: 100}
# Secret, so that no model can pass off another file as its weights.
_MARK = secrets.token_bytes(16)
# Packed floats are laid out as raw data is. Integers in their own fields are not.
_PLAIN_FIELDS: dict[int, int] = {
    TensorProto.FLOAT: TensorProto.FLOAT_DATA_FIELD_NUMBER,
    TensorProto.DOUBLE: TensorProto.DOUBLE_DATA_FIELD_NUMBER,
}


@dataclass(frozen=True)
class Deferred:
    """The field of a file that holds a tensor's bytes."""

    path: str
    stamp: str
    field: wire.Field

    def blocks(self) -> Iterator[bytes]:
        """Yield the bytes as `raw_data` would hold them, in whole elements."""
        with self._open() as file:
            for start in range(self.field.content, self.field.end, _BLOCK_BYTES):
                yield self._checked(file, start, min(start + _BLOCK_BYTES, self.field.end))

    def encoded(self) -> bytes:
        with self._open() as file:
            return self._checked(file, self.field.start, self.field.end)

    def _checked(self, file: BinaryIO, start: int, end: int) -> bytes:
        data = _read(file, start, end)
        if _stamp(file) != self.stamp:
            raise OnnxExportError(f"{self.path} changed while it was being read. Try again.")
        return data

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        try:
            with Path(self.path).open("rb") as file:
                yield file
        except OSError as error:
            raise OnnxExportError(f"Cannot read {self.path}: {error.strerror}.") from error


def read_without_weights(path: Path) -> bytes:
    """Return a model's encoding with notes for its large tensors. Then call `load_settings`."""
    with path.open("rb") as file:
        try:
            return _Reader(file, path).message(onnx.ModelProto, 0, os.fstat(file.fileno()).st_size)
        except (DecodeError, RecursionError):
            file.seek(0)
            return file.read()  # Protobuf is the judge of what is a model.


def find(tensor: TensorProto) -> Deferred | None:
    """Return where the tensor's bytes are, unless it has them itself."""
    if not (data := tensor.raw_data).startswith(_MARK):
        return None
    path, stamp, field = json.loads(data.removeprefix(_MARK))
    return Deferred(path, stamp, wire.Field(*field))


def load(tensor: TensorProto) -> None:
    """Make a tensor what it is in its file, in place."""
    if found := find(tensor):
        tensor.ClearField("raw_data")
        tensor.MergeFromString(found.encoded())


def load_all(model: onnx.ModelProto) -> None:
    for tensor in weights.tensors(model):
        load(tensor)


def load_settings(model: onnx.ModelProto) -> None:
    """Load the tensors that inference or a plugin may read.

    Those are the attributes of any node but a Constant, and the inputs in `_READ_BY_INFERENCE`.
    Optimisers remove nodes on the way to such an input, so any integers may end up there.
    """
    nodes = [node for node, _ in walk(model)]
    ports = ((node, _READ_BY_INFERENCE.get(node.op_type, len(node.input))) for node in nodes)
    read = {node.input[port] for node, port in ports if port < len(node.input)}
    for node in nodes:
        if not is_standard(node, "Constant") or read.intersection(node.output):
            for attribute in node.attribute:
                load(attribute.t)
    for tensor in weights.tensors(model) if read else ():
        if tensor.name in read or tensor.data_type in (TensorProto.INT32, TensorProto.INT64):
            load(tensor)


class _Reader:
    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file = file
        self._source = str(path.absolute()), _stamp(file)

    def message(self, kind: type[Message], start: int, end: int) -> bytes:
        if kind is TensorProto:
            return self._tensor(start, end)
        numbered = kind.DESCRIPTOR.fields_by_name
        inner = {numbered[name].number: each for name, each in wire.PATHS_TO_WEIGHTS[kind].items()}
        parts, done = [], start
        for field in self._fields(kind, start, end):
            if field.number in inner and field.length >= _MIN_BYTES:
                content = self.message(inner[field.number], field.content, field.end)
                parts.append(_read(self._file, done, field.start))
                parts += [wire.header(field.number, len(content)), content]
                done = field.end
        return b"".join([*parts, _read(self._file, done, end)])

    def _fields(self, kind: type[Message], start: int, end: int) -> Iterator[wire.Field]:
        return islice(wire.fields(self._file, start, end), _MAX_FIELDS.get(kind))

    def _tensor(self, start: int, end: int) -> bytes:
        data = max(self._fields(TensorProto, start, end), key=lambda field: field.length)
        if data.length >= _MIN_BYTES:
            rest = _read(self._file, start, data.start) + _read(self._file, data.end, end)
            if _is_all_data_of(TensorProto.FromString(rest), data):
                note = _MARK + json.dumps([*self._source, data]).encode()
                return rest + wire.header(TensorProto.RAW_DATA_FIELD_NUMBER, len(note)) + note
        return _read(self._file, start, end)


def _is_all_data_of(tensor: TensorProto, data: wire.Field) -> bool:
    """An odd tensor is loaded as it is, for the runtime to accept or refuse."""
    has_more = tensor.HasField("raw_data") or tensor.float_data or tensor.double_data
    return (
        data.number in (TensorProto.RAW_DATA_FIELD_NUMBER, _PLAIN_FIELDS.get(tensor.data_type))
        and not (has_more or tensor.int32_data or tensor.int64_data or tensor.uint64_data)
        and tensor.data_location != TensorProto.EXTERNAL
        and weights.is_large(tensor)
        and data.length == weights.byte_count(tensor)
    )


def _read(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)


def _stamp(file: BinaryIO) -> str:
    status = os.fstat(file.fileno())
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
