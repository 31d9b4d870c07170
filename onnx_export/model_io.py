"""Reading and writing models, leaving their weights on disk."""

import filecmp
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, EncodeError, Message

from onnx_export import deferred, weights
from onnx_export.encoding import encode
from onnx_export.errors import OnnxExportError
from onnx_export.scratch import scratch_folder

PathLike = str | os.PathLike[str]
ModelLike = PathLike | bytes | onnx.ModelProto

_MAX_PROTOBUF_BYTES = 2**31 - 1
_FIRST_IR_WITH_OPSETS = 3


@dataclass(frozen=True)
class LoadedModel:
    """A private copy of a model, and where it came from if that was a file.

    A file's large inline tensors are `deferred`. A function that is given one of these in place of
    a model edits it, and leaves them so.
    """

    proto: onnx.ModelProto
    base_dir: Path | None = None
    path: Path | None = None


def load_model(model: ModelLike | LoadedModel) -> LoadedModel:
    """Read or copy a model. A file's weights are checked but not loaded."""
    if isinstance(model, LoadedModel):
        return model
    if isinstance(model, onnx.ModelProto):
        _require_complete(model, "The ModelProto")
        proto = onnx.ModelProto()
        proto.CopyFrom(model)
        return LoadedModel(proto)
    if isinstance(model, bytes | bytearray | memoryview):
        return LoadedModel(_parse(bytes(model), "The byte string"))
    if not isinstance(model, str | os.PathLike):
        raise OnnxExportError(
            f"Expected a path, bytes or an onnx.ModelProto, found {type(model).__name__}."
        )
    try:
        return _load_file(Path(model))
    except OSError as error:
        raise OnnxExportError(f"Cannot read {model}: {error.strerror}.") from error


def handed_back(proto: onnx.ModelProto, source: ModelLike | LoadedModel) -> onnx.ModelProto:
    """Load the inline weights for a caller who gave a path, and may now change that file."""
    if isinstance(source, str | os.PathLike):
        deferred.load_all(proto)
    return proto


def external_files(loaded: LoadedModel) -> list[Path]:
    """Return the files that hold the model's external weights, each once."""
    if loaded.base_dir is not None:
        locations = weights.checked_locations(loaded.proto, loaded.base_dir)
        return [loaded.base_dir / location for location in locations]
    if weights.external_tensors(loaded.proto):
        raise OnnxExportError(
            "The model has external weights, but was given in memory, so their folder is "
            "unknown. Pass the model's path instead."
        )
    return []


def save_model(proto: onnx.ModelProto, path: PathLike, *, base_dir: PathLike | None = None) -> Path:
    """Write a model whole or not at all, and return its path.

    External weights are streamed from `base_dir`, the folder the model was read from, to the
    output's folder. Without `base_dir` they must be there already.
    """
    if not isinstance(proto, onnx.ModelProto):
        raise OnnxExportError(f"Expected an onnx.ModelProto, found {type(proto).__name__}.")
    path = Path(path)
    try:
        copies = _weights_to_copy(proto, path, None if base_dir is None else Path(base_dir))
    except OSError as error:
        raise OnnxExportError(f"Cannot write {path}: {error}.") from error
    blocks = _serialize(proto)
    with ExitStack() as undo:
        with atomic_output(path) as temporary:
            with temporary.open("wb") as file:
                file.writelines(blocks)
            for source, target in copies:
                with atomic_output(target) as temporary_weights:
                    weights.copy_file(source, temporary_weights)
                undo.callback(target.unlink, missing_ok=True)
        undo.pop_all()
    return path


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` only if the block succeeds.

    It has the same file name and does not exist yet. Missing folders are created.
    """
    path = Path(path)
    try:
        if (real := destination(path)).exists() and not real.is_file():
            kind = "a directory" if real.is_dir() else "not a regular file"
            raise OnnxExportError(f"Cannot write {path}: it is {kind}. Give a file name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(".partial-", path.parent) as folder:
            temporary = folder / path.name
            yield temporary
            with temporary.open("rb") as file:
                os.fsync(file.fileno())
            temporary.replace(path)
    except OSError as error:
        raise OnnxExportError(f"Cannot write {path}: {error.strerror or error}.") from error


def destination(path: PathLike) -> Path:
    """Return what `path` will name once its folders exist, as `new/../x` does not before."""
    return Path(os.path.normpath(Path(os.path.realpath(Path(path).parent), Path(path).name)))


def refuse_overwrite(output: PathLike, *inputs: PathLike | None) -> None:
    """Raise if `output` is one of the inputs, under any name."""
    for source in inputs:
        try:
            same = source is not None and destination(output).samefile(source)
        except OSError:
            continue
        if same:
            raise OnnxExportError(
                f"Writing {output} would replace the input {source}. Choose another name."
            )


def _load_file(path: Path) -> LoadedModel:
    if path.is_dir():
        raise OnnxExportError(f"{path} is a directory. Give the path of an .onnx file.")
    if not path.exists():
        raise OnnxExportError(f"{path} does not exist. Give the path of an .onnx file.")
    if path.suffix.lower() == ".asc":
        raise OnnxExportError(
            f"{path} is not an ONNX model but an Ascend C program. Run it with `addcustom launch`."
        )
    if not path.is_file() or path.stat().st_size > _MAX_PROTOBUF_BYTES:
        raise OnnxExportError(
            f"{path} is not an ONNX model, which is a regular file under 2 GiB. "
            "Give the .onnx file, not its external weights."
        )
    proto = _parse(deferred.read_without_weights(path), str(path))
    deferred.load_settings(proto)
    # Not resolved: in a Hugging Face cache the weights are beside the link, not its target.
    path = path.absolute()
    loaded = LoadedModel(proto, path.parent, path)
    for file in external_files(loaded):
        # Such a cache links the model too. A plain model has no reason to point elsewhere.
        if not path.is_symlink() and not file.resolve().is_relative_to(path.parent.resolve()):
            raise OnnxExportError(
                f"The external weights file {file} is a link to {file.resolve()}, outside the "
                "model's folder. Replace the link with a copy."
            )
    return loaded


def _parse(data: bytes, source: str) -> onnx.ModelProto:
    if not data:
        raise OnnxExportError(f"{source} is empty. Expected an ONNX model.")
    if data.startswith(b"version https://git-lfs"):
        raise OnnxExportError(f"{source} is a Git LFS pointer, not a model. Run `git lfs pull`.")
    proto = onnx.ModelProto()
    try:
        proto.ParseFromString(data)
    except DecodeError as error:
        raise OnnxExportError(
            f"{source} is not an ONNX model, or is truncated: it does not parse as binary "
            "protobuf. Export or download it again."
        ) from error
    _require_complete(proto, source)
    return proto


def _require_complete(proto: onnx.ModelProto, source: str) -> None:
    # Protobuf accepts other messages, and a model cut off between two fields.
    parts = {
        "graph": proto.HasField("graph"),
        "IR version": proto.ir_version > 0,
        "opset import": bool(proto.opset_import) or proto.ir_version < _FIRST_IR_WITH_OPSETS,
    }
    for part, present in parts.items():
        if not present:
            raise OnnxExportError(
                f"{source} is not an ONNX model, or is truncated: it has no {part}. "
                "Export or download it again."
            )
    for message in (proto.graph, *proto.functions, *proto.opset_import):
        _require_utf8_names(message, source)


def _require_utf8_names(message: Any, source: str) -> None:
    # Protobuf gives bytes for a string that is not UTF-8. In free text that does no harm.
    if isinstance(message, onnx.TensorProto):  # ListFields would copy its data.
        named = [(message.DESCRIPTOR.fields_by_name["name"], message.name)]
    else:
        named = message.ListFields()
    for field, value in named:
        if field.name in ("doc_string", "metadata_props"):
            continue
        if field.type == field.TYPE_MESSAGE:
            for item in [value] if isinstance(value, Message) else value:
                _require_utf8_names(item, source)
        elif field.type == field.TYPE_STRING:
            for item in [value] if isinstance(value, str | bytes) else value:
                if isinstance(item, bytes):
                    raise OnnxExportError(
                        f"{source} holds the name {item!r}, but ONNX names are UTF-8. Export or "
                        "download it again, or rename that."
                    )


def _serialize(proto: onnx.ModelProto) -> Iterator[bytes]:
    too_large = OnnxExportError(
        "The model is over protobuf's limit of 2 GiB. Store its weights outside it, with "
        "onnx.save(..., save_as_external_data=True)."
    )
    try:
        size, blocks = encode(proto)
    except (EncodeError, ValueError) as error:
        raise too_large from error
    if size > _MAX_PROTOBUF_BYTES:
        raise too_large
    return blocks


def _weights_to_copy(
    proto: onnx.ModelProto, path: Path, base_dir: Path | None
) -> list[tuple[Path, Path]]:
    real = destination(path)
    folder = real.parent if base_dir is None else base_dir
    try:
        locations = weights.checked_locations(proto, folder)
    except OnnxExportError as error:
        if base_dir is not None:
            raise
        raise OnnxExportError(f"{error} To have it copied, pass its folder as base_dir.") from None
    copies = []
    for location in locations:
        source, target = folder / location, real.parent / location
        refuse_overwrite(path, source)
        if target == real:
            raise OnnxExportError(f"{path} is where the weights belong. Choose another name.")
        if not os.path.lexists(target):
            copies.append((source, target))
        elif not _same_content(source, target):
            raise OnnxExportError(
                f"The model's weights belong in {target}, but a different file is there. "
                "Remove it, or write to another folder."
            )
    return copies


def _same_content(source: Path, target: Path) -> bool:
    return target.is_file() and (
        source.samefile(target) or filecmp.cmp(source, target, shallow=False)
    )
