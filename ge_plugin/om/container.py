"""The .om container: a header, then for each model a table of partitions and their data."""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

MAGIC = b"IMOD"
ZIP_MAGIC = b"PK\x03\x04"
HEADER_BYTES = 256
_MODEL_COUNT_VERSION = 0x20000000  # older headers have text where the count is
_MODEL_DEF = 0
_FLOW_MODEL, _BUNDLE = 3, 5
_MAX_PARTITIONS = 4096
_MAX_MODELS = 65536
_MAX_GRAPH_BYTES = (1 << 31) - 1  # protobuf's limit


class FormatError(Exception):
    """What is wrong with the file, as the end of a sentence that starts with its name."""


@dataclass(frozen=True)
class Container:
    dynamic: bool
    model_defs: list[bytes]


def is_om(model: object) -> bool:
    """Whether a path or bytes is meant as an .om: by its first bytes, else by its suffix."""
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model[:4]) == MAGIC
    if not isinstance(model, str | os.PathLike):
        return False
    path = Path(model).expanduser()
    if path.suffix.lower() in (".om", ".om2"):
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(4) == MAGIC
    except (OSError, ValueError):
        return False


def read_container(file: BinaryIO, size: int) -> Container:
    header = file.read(HEADER_BYTES)
    if header.startswith(ZIP_MAGIC):
        raise FormatError("is a ZIP archive, as om2 files are; convert again without --mode=7")
    if not header.startswith(MAGIC):
        found = f"starts with {header[:4]!r}" if header else "is empty"
        raise FormatError(f"{found}, but an .om starts with {MAGIC!r}; give atc's output")
    if len(header) < HEADER_BYTES:
        raise _damaged(f"it has {size} bytes, fewer than a header")
    header_bytes, version = struct.unpack_from("<II", header, 4)
    short_length, encrypted, _, model_type = struct.unpack_from("<IBBB", header, 76)
    (model_count,) = struct.unpack_from("<I", header, 156)
    long_length, _, dynamic = struct.unpack_from("<QBB", header, 184)
    if encrypted:
        raise FormatError("is encrypted; give a plain .om")
    if model_type == _BUNDLE:
        raise FormatError("is a bundle of models, which is not supported; give a plain .om")
    declared = header_bytes + (long_length or short_length)
    if header_bytes != HEADER_BYTES or declared != size:
        raise _damaged(f"its header declares {declared} bytes, but it has {size}")
    models = max(model_count, 1) if version >= _MODEL_COUNT_VERSION else 1
    if models > _MAX_MODELS:
        raise _damaged(f"it declares {models} models")
    # A flow model's first graph is the whole network; its parts lie beside the weights.
    wide = long_length != 0 or model_type == _FLOW_MODEL
    graphs = [_read_model(file, size, wide=wide) for _ in range(models)]
    return Container(bool(dynamic) or models > 1, graphs)


def _read_model(file: BinaryIO, size: int, *, wide: bool) -> bytes:
    graph = None
    for kind, length in list(_read_table(file, wide=wide)):
        if length > size - file.tell():
            raise _damaged(f"a partition of {length} bytes runs past its end")
        if kind == _MODEL_DEF and length <= _MAX_GRAPH_BYTES:
            graph = file.read(length)
        else:
            file.seek(length, os.SEEK_CUR)
    if graph is None:
        raise _damaged("it holds no graph")
    return graph


def _read_table(file: BinaryIO, *, wide: bool) -> Iterator[tuple[int, int]]:
    # GE reads the data back to back in table order, and so ignores the offsets.
    head, entry = ("<I4x", "<I12xQ") if wide else ("<I", "<I4xI")
    (count,) = struct.unpack(head, _read_exactly(file, struct.calcsize(head)))
    if count > _MAX_PARTITIONS:
        raise _damaged(f"it declares {count} partitions")
    return struct.iter_unpack(entry, _read_exactly(file, count * struct.calcsize(entry)))


def _read_exactly(file: BinaryIO, count: int) -> bytes:
    data = file.read(count)
    if len(data) != count:
        raise _damaged("it ends inside a partition table")
    return data


def _damaged(reason: str) -> FormatError:
    return FormatError(f"is truncated or damaged: {reason}; copy or convert it again")
