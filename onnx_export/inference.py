"""Type and shape inference through AddCustom nodes."""

import onnx

from onnx_export import fallback
from onnx_export.errors import OnnxExportError
from onnx_export.graphs import is_add_custom, label, subgraphs
from onnx_export.model_io import LoadedModel, ModelLike, handed_back, load_model
from onnx_export.sites import Addition, additions_in, find_additions
from onnx_export.skeleton import infer, make_skeleton

# To follow values through an Add, onnx allocates a record for each element of a 1-D input.
_MAX_VECTOR_FOLLOWED = 1 << 16


def infer_shapes(model: ModelLike) -> onnx.ModelProto:
    """Return a copy with the dtype and shape of its values recorded, in subgraphs too.

    Inference passes through local functions, but their bodies are not annotated: their types
    belong to each call. External weights stay on disk.
    """
    loaded = load_model(model)
    additions = find_additions(loaded)
    refuse_invalid_nodes(additions)
    shapes = (shape for addition in additions for site in addition.sites for shape in site.shapes)
    lengths = (shape[0] for shape in shapes if shape and len(shape) == 1)
    follow_values = all(isinstance(n, str) or n <= _MAX_VECTOR_FOLLOWED for n in lengths)
    try:
        inferred = infer(_wide_first(loaded, additions), strict=True, follow_values=follow_values)
    except OnnxExportError:
        # Following values, onnx fails on valid models too, as when two branches reuse a name.
        inferred = infer(_wide_first(loaded, additions), strict=True, follow_values=False)
    _copy_annotations(inferred.graph, loaded.proto.graph, "output", "value_info")
    return handed_back(loaded.proto, model)


def refuse_invalid_nodes(additions: list[Addition]) -> None:
    """Raise for the first AddCustom node that is not a valid addition.

    ONNX's inference names no shapes, and reports nothing once it has met an unknown operator.
    """
    for addition in additions:
        if is_add_custom(addition.node) and (problem := find_problem(addition)):
            raise OnnxExportError(
                f"AddCustom node {label(addition.node)!r} is invalid: {problem}. It takes two "
                "inputs whose shapes broadcast, and gives one output. They have one dtype, or one "
                "is float32 and the other float16 or bfloat16."
            )


def find_problem(addition: Addition) -> str | None:
    """Say why a node cannot be AddCustom on any chip, if there is a reason."""
    node = addition.node
    if len(node.input) != 2 or len(node.output) != 1 or not all([*node.input, *node.output]):
        return f"it has the inputs {list(node.input)} and the outputs {list(node.output)}"
    if names := [
        repr(each.name) for each in node.attribute if each.name not in fallback.ATTRIBUTES
    ]:
        return f"it has attributes that AddCustom lacks: {', '.join(names)}"
    conflicts = (site.conflict(may_widen=is_add_custom(node)) for site in addition.sites)
    return next(filter(None, conflicts), None)


def _wide_first(loaded: LoadedModel, additions: list[Addition]) -> onnx.ModelProto:
    """A skeleton in which each AddCustom has the type of its first input, as Add has."""
    skeleton = make_skeleton(loaded)
    for addition, copy in zip(additions, additions_in(skeleton), strict=True):
        places = {site.narrow_input for site in addition.sites}
        if not is_add_custom(addition.node) or 0 not in places:
            continue
        if 1 in places:
            raise OnnxExportError(
                f"AddCustom node {label(addition.node)!r} gets its float32 input first in one call "
                "of its function, and second in another, which ONNX's inference cannot follow. "
                "Pass the model through replace_adds, which inlines such a function."
            )
        copy.node.input.reverse()
    return skeleton


def _copy_annotations(source: onnx.GraphProto, target: onnx.GraphProto, *fields: str) -> None:
    for field in fields:
        target.ClearField(field)
        getattr(target, field).extend(getattr(source, field))
    for source_node, target_node in zip(source.node, target.node, strict=True):
        for graphs in zip(subgraphs(source_node), subgraphs(target_node), strict=True):
            _copy_annotations(*graphs, "input", "output", "value_info")
