"""A light stand-in for a model, on which ONNX's own tools can work out types and shapes."""

from typing import Any

import onnx
from google.protobuf.message import Message

from onnx_export import fallback, opsets, weights
from onnx_export.errors import OnnxExportError
from onnx_export.graphs import STANDARD_DOMAINS, is_add_custom, walk
from onnx_export.model_io import LoadedModel

_MAY_HOLD_TENSORS = (
    onnx.GraphProto,
    onnx.FunctionProto,
    onnx.NodeProto,
    onnx.AttributeProto,
    onnx.SparseTensorProto,
)


def make_skeleton(loaded: LoadedModel) -> onnx.ModelProto:
    """Copy a model without its fallback or the data of its large tensors."""
    skeleton = onnx.ModelProto()
    _copy_fields(loaded.proto, skeleton)
    fallback.detach(skeleton)
    if loaded.base_dir is not None:
        for tensor in weights.external_tensors(skeleton):
            if not weights.is_large(tensor):
                weights.embed(tensor, loaded.base_dir)
    return skeleton


def infer(skeleton: onnx.ModelProto, *, strict: bool, follow_values: bool) -> onnx.ModelProto:
    """Run ONNX's inference with AddCustom standing as Add. The skeleton is left so."""
    version = opsets.ensure_standard(skeleton)
    for node, _ in walk(skeleton):
        if node.domain in STANDARD_DOMAINS:  # Inference does not know it as "ai.onnx".
            node.domain = ""
    if version < opsets.ADD_BROADCASTS_SINCE:
        # Inference, unlike the checker, lets a function use a newer opset than its model.
        fallback.detach(skeleton)
        opsets.import_custom(skeleton)
        skeleton.functions.append(fallback.make_function(opsets.ADD_TAKES_ALL_TYPES_SINCE))
    else:
        for node, scope in walk(skeleton):
            if is_add_custom(node):
                node.op_type, node.domain = "Add", ""
                if scope.function is not None and opsets.version_of(scope.function) is None:
                    opsets.set_version(scope.function, "", version)
    try:
        return onnx.shape_inference.infer_shapes(
            skeleton, strict_mode=strict, data_prop=follow_values
        )
    except (
        onnx.shape_inference.InferenceError,
        onnx.checker.ValidationError,
        RuntimeError,
        ValueError,
    ) as error:
        # The lines after the first are its consequences.
        cause = str(error).strip().partition("\n")[0]
        raise OnnxExportError(f"Shape inference failed: {cause}") from error


def _copy(source: Message, target: Any) -> None:
    if isinstance(source, onnx.TensorProto) and weights.is_large(source):
        target.name, target.data_type = source.name, source.data_type
        target.dims.extend(source.dims)
        target.data_location = onnx.TensorProto.EXTERNAL
    elif isinstance(source, _MAY_HOLD_TENSORS):
        _copy_fields(source, target)
    else:
        target.CopyFrom(source)
    if isinstance(target, onnx.ValueInfoProto):
        # Some exporters write -1 for an unknown size, which inference would take literally.
        for dim in target.type.tensor_type.shape.dim:
            if dim.dim_value < 0:
                dim.ClearField("dim_value")


def _copy_fields(source: Message, target: Any) -> None:
    target.SetInParent()
    for field, value in source.ListFields():
        if isinstance(value, Message):
            _copy(value, getattr(target, field.name))
        elif field.message_type is not None:
            for item in value:
                _copy(item, getattr(target, field.name).add())
        elif isinstance(value, bytes) and field.type == field.TYPE_STRING:
            continue  # Free text that is not UTF-8, which protobuf reads but will not assign.
        elif isinstance(value, str | bytes | int | float):
            setattr(target, field.name, value)
        else:
            getattr(target, field.name).extend(value)
