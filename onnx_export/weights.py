"""Finding, checking and copying a model's weights without loading them."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import onnx

from onnx_export import dtypes
from onnx_export.errors import OnnxExportError
from onnx_export.graphs import scopes

_BLOCK_BYTES = 1 << 20
_MAX_ELEMENTS_READ = 1024
# ONNX packs the types that are narrower than a byte. Their names give their width, as in INT4.
_BITS = {
    number: int(width[0])
    for name, number in onnx.TensorProto.DataType.items()
    if (width := re.search(r"\d+", name))
} | {number: 8 * dtype.itemsize for number, dtype in dtypes.NUMPY_DTYPES.items()}


@dataclass(frozen=True)
class Extent:
    """Where an external tensor's bytes are, relative to the model's folder."""

    location: PurePosixPath
    offset: int
    length: int


def tensors(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    """Yield every initializer and tensor attribute, in subgraphs and functions too."""
    for scope in scopes(model):
        attributes = [attribute for node in scope.body.node for attribute in node.attribute]
        sparse: list[onnx.SparseTensorProto] = []
        if isinstance(scope.body, onnx.GraphProto):
            yield from scope.body.initializer
            sparse += scope.body.sparse_initializer
        else:
            attributes += scope.body.attribute_proto
        for attribute in attributes:
            if attribute.HasField("t"):
                yield attribute.t
            yield from attribute.tensors
            if attribute.HasField("sparse_tensor"):
                sparse.append(attribute.sparse_tensor)
            sparse += attribute.sparse_tensors
        for tensor in sparse:
            yield from (tensor.values, tensor.indices)


def is_large(tensor: onnx.TensorProto) -> bool:
    """Inference reads the values of shapes, axes, pads and scales. Larger tensors are weights."""
    return math.prod(tensor.dims) > _MAX_ELEMENTS_READ


def byte_count(tensor: onnx.TensorProto) -> int:
    """Return the size of the tensor's raw data, or 0 if that of its elements is not known."""
    return int(math.prod(tensor.dims) * _BITS.get(tensor.data_type, 0) + 7) // 8


def external_tensors(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    """Return the tensors whose bytes are in another file."""
    return [t for t in tensors(model) if t.data_location == onnx.TensorProto.EXTERNAL]


def extent_of(tensor: onnx.TensorProto) -> Extent:
    """Read an external tensor's reference, refusing one that leaves the model's folder."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    text = entries.get("location", "")
    location = PurePosixPath(os.path.normpath(text))
    if location.is_absolute() or location.parts[:1] in ((), ("..",)) or "\0" in text:
        raise OnnxExportError(
            f"The weights of {tensor.name!r} are said to be in {text!r}, which is not a file "
            "inside the model's folder. Export the model again with a relative location."
        )
    if tensor.data_type not in _BITS and not entries.get("length"):
        raise OnnxExportError(
            f"The weights of {tensor.name!r} have no length, and the size of their element type, "
            f"{dtypes.to_name(tensor.data_type)}, is not known. Upgrade onnx, or export the model "
            "again with a length for each tensor."
        )
    needed = byte_count(tensor)
    offset, length = entries.get("offset") or "0", entries.get("length") or str(needed)
    if not (offset.isdecimal() and length.isdecimal() and int(length) >= needed):
        raise OnnxExportError(
            f"The weights of {tensor.name!r} have offset {offset!r} and length {length!r}; "
            f"expected whole numbers and {needed} bytes. Export the model again."
        )
    return Extent(location, int(offset), int(length))


def checked_locations(model: onnx.ModelProto, folder: Path) -> list[PurePosixPath]:
    """Return each external file's location once, having seen that it holds its tensors."""
    locations: dict[PurePosixPath, None] = {}
    for tensor in external_tensors(model):
        extent = extent_of(tensor)
        file = folder / extent.location
        if not file.is_file():
            raise OnnxExportError(
                f"The external weights of {tensor.name!r} are missing: there is no file {file}. "
                "Keep the weights file beside the model."
            )
        size, end = file.stat().st_size, extent.offset + extent.length
        if size < end:
            raise OnnxExportError(
                f"The external weights file {file} is truncated: it has {size} bytes and "
                f"{tensor.name!r} ends at byte {end}. Copy or download it again."
            )
        locations[extent.location] = None
    return list(locations)


def embed(tensor: onnx.TensorProto, folder: Path) -> None:
    """Load one external tensor in place. onnx's loader would refuse a symbolic link."""
    extent = extent_of(tensor)
    try:
        with (folder / extent.location).open("rb") as file:
            file.seek(extent.offset)
            tensor.raw_data = file.read(extent.length)
    except OSError as error:
        raise OnnxExportError(f"Cannot read the weights of {tensor.name!r}: {error}.") from error
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")


def copy_file(source: Path, target: Path) -> None:
    """Stream a file to a new one, leaving holes for blocks of zeros.

    A link will not do: onnx refuses symbolic links, and refuses both ends of a hard link.
    """
    zeros = bytes(_BLOCK_BYTES)
    with source.open("rb") as reader, target.open("wb") as writer:
        while block := reader.read(_BLOCK_BYTES):
            if block == zeros:
                writer.seek(len(block), os.SEEK_CUR)
            else:
                writer.write(block)
        writer.truncate()
