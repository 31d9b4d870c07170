"""Exporting a module to a model that is ready for atc and ONNX Runtime."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import onnx
import torch

from onnx_export import opsets, rewrite, weights
from onnx_export.errors import OnnxExportError
from onnx_export.inference import infer_shapes
from onnx_export.model_io import PathLike, atomic_output, save_model
from onnx_export.selection import DTypes
from onnx_export.torch import arguments
from onnx_export.torch.registration import OperandError, dtype_name
from onnx_export.torch.torchscript import export_traced
from onnx_export.torch.translation import recording, translation_table
from onnx_export.torch.versions import HAS_DYNAMO_EXPORTER, require_dynamo_exporter

# The last that atc takes, and the first that the default exporter writes without converting.
DEFAULT_OPSET = 18

TorchDTypes = DTypes | torch.dtype | Sequence[torch.dtype]

_PAGE_BYTES = 4096


def export(
    module: torch.nn.Module | torch.export.ExportedProgram,
    args: tuple[Any, ...] | torch.Tensor,
    path: PathLike,
    *,
    dynamic_shapes: dict[str, Any] | Sequence[Any] | None = None,
    kwargs: dict[str, Any] | None = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    opset_version: int = DEFAULT_OPSET,
    dynamo: bool = HAS_DYNAMO_EXPORTER,
    replace_adds: bool = False,
    dtypes: TorchDTypes | None = None,
    fallback: bool = True,
) -> rewrite.RewriteResult:
    """Write the module in eval mode as ONNX, with each `add_custom` as a typed AddCustom node.

    Weights too large for one file go beside it, in `<path>.data`. `kwargs`, `input_names`,
    `output_names` and `dynamo` are as in `torch.onnx.export`; `dynamo` is the default from
    PyTorch 2.7.

    Args:
        dynamic_shapes: As in `torch.export.export`, for either exporter. A size may be a name.
        opset_version: The model gets this opset, or is not written.
        replace_adds: Turn ordinary additions into AddCustom too.
        dtypes: Replace only additions of these dtypes.
        fallback: Define AddCustom in a local function, for tools that lack the kernel.

    Returns:
        The model, the ordinary additions that were replaced, and those that were left.
    """
    if not isinstance(module, torch.nn.Module | torch.export.ExportedProgram):
        raise OnnxExportError(
            f"Expected a torch.nn.Module or an ExportedProgram, found {type(module).__name__}."
        )
    args = (args,) if isinstance(args, torch.Tensor) else args
    if not isinstance(args, tuple | list):
        raise OnnxExportError(
            f"Expected args to be a tensor or a tuple of the module's arguments, found "
            f"{type(args).__name__}. Pass keyword arguments as kwargs."
        )
    args, kwargs = tuple(args), kwargs or {}
    if isinstance(module, torch.nn.Module):
        dynamic_shapes = arguments.aligned(dynamic_shapes, arguments.by_name(module, args, kwargs))
    options: dict[str, Any] = {
        "kwargs": kwargs,
        "dynamic_shapes": dynamic_shapes,
        "input_names": _listed(input_names),
        "output_names": _listed(output_names),
        "opset_version": opset_version,
    }
    path = Path(path).absolute()
    with atomic_output(path) as staged:
        raw = Path(tempfile.mkdtemp(dir=staged.parent), path.name)
        with recording() as written:
            _run_exporter(module, args, raw, dynamo, options)
        result = rewrite.replace_adds(
            raw, dtypes=_named(dtypes), include=None if replace_adds else (), fallback=fallback
        )
        _require_opset(result.model, opset_version)
        for form in written.values():  # PyTorch may import any domain at version 1.
            opsets.set_version(result.model, form.domain, form.version)
        model = infer_shapes(save_model(result.model, raw))
        data = staged.with_name(f"{path.name}.data")
        _gather_weights(model, raw.parent, data)
        _require_valid(save_model(model, staged), opset_version)
        if data.exists():
            data.replace(path.with_name(data.name))
    skipped = result.skipped if replace_adds else []
    return rewrite.RewriteResult(model, result.replaced, skipped, path)


def _listed(names: Sequence[str] | None) -> Sequence[str] | None:
    # PyTorch would take each letter of a string for a name.
    return [names] if isinstance(names, str) else names


def _named(dtypes: Any) -> Any:
    """Replace PyTorch's dtypes with their names."""
    if isinstance(dtypes, list | tuple | set):
        return [_named(each) for each in dtypes]
    return dtype_name(dtypes) if isinstance(dtypes, torch.dtype) else dtypes


def _run_exporter(
    module: torch.nn.Module | torch.export.ExportedProgram,
    args: tuple[Any, ...],
    path: Path,
    dynamo: bool,
    options: dict[str, Any],
) -> None:
    with _eval_mode(module), _operand_errors():
        if dynamo:
            torch.onnx.export(
                module,
                # Without kwargs, a dict in the last place is taken for them.
                args if options["kwargs"] else (*args, {}),
                path,
                dynamo=True,
                custom_translation_table=translation_table(),
                external_data=False,  # Large weights go outside regardless.
                verbose=False,
                **options,
            )
        elif isinstance(module, torch.nn.Module):
            export_traced(module, args, path, **options)
        else:
            require_dynamo_exporter()
            raise OnnxExportError("An ExportedProgram needs the default exporter, dynamo=True.")


@contextmanager
def _operand_errors() -> Iterator[None]:
    """Raise the operator's own error, which the exporter buries in advice to report a bug."""
    try:
        yield
    except torch.onnx.OnnxExporterError as error:
        cause = error.__cause__
        while cause and not isinstance(cause, OperandError):
            cause = cause.__cause__
        if cause:
            raise cause from None
        raise


@contextmanager
def _eval_mode(module: object) -> Iterator[None]:
    parts = module.modules() if isinstance(module, torch.nn.Module) else ()
    modes = [(part, part.training) for part in parts]
    try:
        if isinstance(module, torch.nn.Module) and any(training for _, training in modes):
            module.eval()
        yield
    finally:
        for part, training in modes:
            part.training = training


def _require_opset(model: onnx.ModelProto, wanted: int) -> None:
    # When its conversion fails, PyTorch logs that and writes another opset.
    found = opsets.version_of(model)
    if found not in (None, wanted):
        raise OnnxExportError(
            f"The module could not be exported at opset {wanted}: it came out at opset {found}. "
            f"Pass opset_version={found}, or try the other exporter with the option dynamo."
        )


def _require_valid(path: Path, opset: int) -> None:
    try:
        onnx.checker.check_model(path)
    except onnx.checker.ValidationError as error:
        cause = str(error).strip().partition("\n")[0]
        raise OnnxExportError(
            f"PyTorch wrote a model that is not valid at opset {opset}: {cause}. Try another "
            f"opset_version (the default is {DEFAULT_OPSET}), or the other exporter."
        ) from error


def _gather_weights(model: onnx.ModelProto, folder: Path, target: Path) -> None:
    """Move external weights into one file.

    The TorchScript exporter names a file after each tensor, so two models would share files.
    """
    extents = [(tensor, weights.extent_of(tensor)) for tensor in weights.external_tensors(model)]
    starts: dict[PurePosixPath, int] = {}
    for tensor, extent in extents:
        if extent.location not in starts:
            source = folder / extent.location
            starts[extent.location] = _append(source, target)
        offset = starts[extent.location] + extent.offset
        del tensor.external_data[:]
        for key, value in ("location", target.name), ("offset", offset), ("length", extent.length):
            tensor.external_data.add(key=key, value=str(value))


def _append(source: Path, target: Path) -> int:
    """Move a file to the end of another, aligned for memory mapping, and return its offset."""
    if not target.exists():
        source.replace(target)
        return 0
    with source.open("rb") as reader, target.open("ab") as writer:
        writer.write(bytes(-writer.tell() % _PAGE_BYTES))
        start = writer.tell()
        shutil.copyfileobj(reader, writer)
    source.unlink()
    return start
