"""Lets ONNX Runtime find the weights of a model that it gets as bytes."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import onnx
import onnxruntime as ort

from ge_plugin.graph.model import Model
from onnx_export import deferred
from onnx_export.graphs import walk
from onnx_export.scratch import scratch_folder
from onnx_export.weights import byte_count, embed, extent_of, external_tensors, tensors

_FOLDER_OPTION = "session.model_external_initializers_file_folder_path"
# Older versions lack the option but take absolute locations, which newer ones refuse.
_HAS_FOLDER_OPTION = tuple(map(int, ort.__version__.split(".")[:2])) >= (1, 23)
_MIN_BYTES_SPILLED = 1 << 24
_ALIGNMENT = 64
# Inference reads these inputs however long they are, and refuses external ones.
_READ_BY_INFERENCE = {"OneHot": 0, "Split": 1, "SplitToSequence": 1}

_Placed = list[tuple[onnx.TensorProto, Path]]


@contextmanager
def weights_in_reach(model: Model, options: Any) -> Iterator[None]:
    """Goes around the making of a session.

    Each tensor is pointed at its real file, as ONNX Runtime follows no link out of the folder.
    Loading the model has judged the locations and the links already.
    """
    if (folder := model.base_dir) is None:
        yield
        return
    # Keyed by id because messages are unhashable; the values keep them alive.
    main = {id(tensor): tensor for tensor in model.proto.graph.initializer}
    placed, inline = [], []
    for tensor in external_tensors(model.proto):
        if _HAS_FOLDER_OPTION or id(tensor) in main:
            placed.append((tensor, (folder / extent_of(tensor).location).resolve()))
        else:  # the nodes go to onnx's checker, which refuses an absolute location
            embed(tensor, folder)
    _load_what_inference_reads(model.proto)
    for tensor in tensors(model.proto):
        if (found := deferred.find(tensor)) and (_HAS_FOLDER_OPTION or id(tensor) in main):
            inline.append((tensor, found))
    with ExitStack() as stack:
        if sum(byte_count(tensor) for tensor, _ in inline) >= _MIN_BYTES_SPILLED:
            with suppress(OSError):  # with no room on the disk, memory will do
                placed += _spill(inline, stack.enter_context(scratch_folder()) / "weights")
        deferred.load_all(model.proto)
        _point_at(placed, options)
        yield


def _load_what_inference_reads(proto: onnx.ModelProto) -> None:
    nodes = [node for node, _ in walk(proto)]
    ports = ((node, _READ_BY_INFERENCE.get(node.op_type, len(node.input))) for node in nodes)
    names = {node.input[port] for node, port in ports if port < len(node.input)}
    values = [each.t for n in nodes if names.intersection(n.output) for each in n.attribute]
    for tensor in (*values, *(each for each in tensors(proto) if each.name in names)):
        deferred.load(tensor)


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
    file = file.resolve()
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
