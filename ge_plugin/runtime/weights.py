"""Lets ONNX Runtime find the weights of a model that it gets as bytes."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import onnx
import onnxruntime as ort
from google.protobuf.message import EncodeError

from ge_plugin.base.errors import ModelError
from ge_plugin.graph.model import Model
from onnx_export import deferred
from onnx_export.scratch import scratch_folder
from onnx_export.weights import byte_count, embed, extent_of, external_tensors, tensors

_FOLDER_OPTION = "session.model_external_initializers_file_folder_path"
# Older versions lack the option but take absolute locations, which newer ones refuse.
_HAS_FOLDER_OPTION = tuple(map(int, ort.__version__.split(".")[:2])) >= (1, 23)
_MIN_BYTES_SPILLED = 1 << 24
_ALIGNMENT = 64

_Placed = list[tuple[onnx.TensorProto, Path]]


@contextmanager
def weights_in_reach(model: Model, options: Any) -> Iterator[bytes | str]:
    """Goes around the making of a session, and yields the model to give it.

    Each tensor is pointed at its real file, as ONNX Runtime follows no link out of the folder.
    Loading the model has judged the locations and the links already.
    """
    if (folder := model.base_dir) is None:
        yield _serialized(model.proto)
        return
    # Keyed by id because messages are unhashable; the values keep them alive.
    main = {id(tensor): tensor for tensor in model.proto.graph.initializer}
    placed, inline = [], []
    for tensor in external_tensors(model.proto):
        if _HAS_FOLDER_OPTION or id(tensor) in main:
            placed.append((tensor, (folder / extent_of(tensor).location).resolve()))
        else:  # the nodes go to onnx's checker, which refuses an absolute location
            embed(tensor, folder)
    for tensor in tensors(model.proto):
        if (found := deferred.find(tensor)) and (_HAS_FOLDER_OPTION or id(tensor) in main):
            inline.append((tensor, found))
    with ExitStack() as stack:
        if sum(byte_count(tensor) for tensor, _ in inline) >= _MIN_BYTES_SPILLED:
            with suppress(OSError, UnicodeError):  # with no usable disk, memory will do
                placed += _spill(inline, _scratch_file(stack))
        deferred.load_all(model.proto)
        _point_at(placed, options)
        source: bytes | str = (data := _serialized(model.proto))
        if placed and not _HAS_FOLDER_OPTION:  # its optimisers read no file unless the model is one
            with suppress(OSError, UnicodeError):
                (file := _scratch_file(stack)).write_bytes(data)
                source = str(file)
        yield source


def _serialized(proto: onnx.ModelProto) -> bytes:
    try:
        return bytes(proto.SerializeToString())
    except (EncodeError, ValueError) as error:  # over 2 GiB
        raise ModelError(f"ONNX Runtime cannot load the model: {error}") from error


def _scratch_file(stack: ExitStack) -> Path:
    file = stack.enter_context(scratch_folder()).resolve() / "data"
    str(file).encode()  # ONNX Runtime takes only paths in UTF-8
    return file


def _spill(inline: list[tuple[onnx.TensorProto, deferred.Deferred]], file: Path) -> _Placed:
    """Make them external, so that ONNX Runtime maps them and does not copy them three times.

    The model's own file will not do: its tensors are not aligned, and it may be written to while
    the session lives. This one may go once it is mapped.
    """
    offsets = []
    with file.open("wb") as writer:
        for _, found in inline:
            writer.write(bytes(-writer.tell() % _ALIGNMENT))
            offsets.append(writer.tell())
            writer.writelines(found.blocks())
    for (tensor, found), offset in zip(inline, offsets, strict=True):
        tensor.ClearField("raw_data")
        tensor.ClearField("external_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in (("location", ""), ("offset", offset), ("length", found.field.length)):
            tensor.external_data.add(key=key, value=str(value))
    return [(tensor, file) for tensor, _ in inline]


def _point_at(placed: _Placed, options: Any) -> None:
    if placed and _HAS_FOLDER_OPTION:
        folder = Path(os.path.commonpath([file.parent for _, file in placed]))
        options.add_session_config_entry(_FOLDER_OPTION, str(folder))
        placed = [(tensor, file.relative_to(folder)) for tensor, file in placed]
    for tensor, file in placed:
        for entry in tensor.external_data:
            if entry.key == "location":
                entry.value = str(file)
