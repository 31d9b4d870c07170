"""Raising a model's opset until the standard Add can do what its AddCustom nodes do."""

import onnx
import onnx.version_converter
from onnx import TensorProto

from onnx_export import fallback, opsets, weights
from onnx_export.errors import OnnxExportError
from onnx_export.graphs import is_standard, walk
from onnx_export.sites import Site

_ADD_TAKES_TYPE_SINCE: dict[int, int] = {
    TensorProto.INT32: 6,
    TensorProto.INT64: 6,
    TensorProto.UINT32: 6,
    TensorProto.UINT64: 6,
    TensorProto.BFLOAT16: 13,
    TensorProto.INT8: 14,
    TensorProto.INT16: 14,
    TensorProto.UINT8: 14,
    TensorProto.UINT16: 14,
}


def upgrade_for_add(model: onnx.ModelProto, sites: list[Site]) -> None:
    """Raise the opset in place, if Add needs that at these sites. The fallback must be off."""
    if not sites:
        return
    current, needed = opsets.ensure_standard(model), max(map(_opset_needed, sites))
    if current >= needed:
        return
    if current == 13 and not any(_is_training_batch_norm(node) for node, _ in walk(model)):
        # Otherwise opset 14 only adds dtypes and optional attributes, so functions can stay.
        for importer in opsets.all_importers(model):
            opsets.set_version(importer, "", needed)
        return
    inlined = fallback.inline_functions(model)  # The converter drops functions.
    try:
        converted = onnx.version_converter.convert_version(inlined, needed)
    except (
        RuntimeError,
        ValueError,
        onnx.version_converter.ConvertError,
        onnx.shape_inference.InferenceError,
    ) as error:
        raise OnnxExportError(
            f"The standard Add needs opset {needed} for this model's dtypes and shapes, and "
            f"converting from opset {current} failed: {error}. Export it at opset {needed}."
        ) from error
    _keep_external_references(inlined, converted)
    # Take only what conversion changes, as the converter loses some metadata.
    for field in ("node", "initializer", "input"):
        model.graph.ClearField(field)
        getattr(model.graph, field).extend(getattr(converted.graph, field))
    del model.functions[:]
    for entry in converted.opset_import:
        opsets.set_version(model, entry.domain, entry.version)


def _keep_external_references(original: onnx.ModelProto, converted: onnx.ModelProto) -> None:
    # The converter of onnx 1.17 forgets where external tensors are.
    external: dict[str, onnx.TensorProto] = {}
    for tensor in weights.external_tensors(original):
        if not tensor.name or external.setdefault(tensor.name, tensor) != tensor:
            raise OnnxExportError(
                "The model needs a newer opset, and cannot be converted because its external "
                f"tensors lack unique names (found {tensor.name!r}). Export it at opset 14."
            )
    for tensor in weights.tensors(converted):
        if tensor.name in external:
            tensor.CopyFrom(external[tensor.name])


def _opset_needed(site: Site) -> int:
    broadcasts = len(set(site.shapes) - {None}) > 1
    for_types = (_ADD_TAKES_TYPE_SINCE.get(elem_type, 1) for elem_type in site.elem_types)
    # From that opset on, Cast too has today's form.
    return max([1 if site.is_plain and not broadcasts else opsets.ADD_BROADCASTS_SINCE, *for_types])


def _is_training_batch_norm(node: onnx.NodeProto) -> bool:
    return is_standard(node, "BatchNormalization") and len(node.output) > 1
