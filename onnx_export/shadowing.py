"""A fault of ONNX Runtime (seen in 1.20 and 1.32) that a fallback with Casts in it can meet.

It inlines a function's values under the same names in a graph and in its subgraphs, and then merges
equal nodes. So a subgraph that read the graph's own Cast may come to read one of its own values.
"""

import onnx
from onnx import TensorProto

from onnx_export import fallback
from onnx_export.errors import OnnxExportError
from onnx_export.graphs import Scope, is_add_custom, is_standard, label, walk


def refuse_shadowing(model: onnx.ModelProto) -> None:
    """Raise if a Cast equals one in the fallback, and a subgraph with AddCustom reads it."""
    if not any(scope.parent for _, scope in walk(model)):
        return
    nodes = [*walk(fallback.inline_functions(model) if model.functions[1:] else model)]
    inlined = {
        (scope, name, _cast_type(node))
        for node, scope in nodes
        if is_add_custom(node)
        for name in node.input
    }
    callers = {scope for scope, _, _ in inlined}
    merged = {
        (scope, output): node
        for node, scope in nodes
        for name, output in zip(node.input, node.output, strict=False)
        if is_standard(node, "Cast") and (scope, name, _cast_type(node)) in inlined
    }
    for node, scope in nodes:
        for name in node.input:
            cast = merged.get((owner := scope.owner_of(name), name))
            if cast and callers.intersection(_below(owner, scope)):
                raise OnnxExportError(
                    f"ONNX Runtime would take the Cast {label(cast)!r} for one in AddCustom's "
                    "fallback, and give a wrong value to the subgraph that reads it. Move that "
                    "Cast into the subgraph, or leave the fallback out."
                )


def _cast_type(node: onnx.NodeProto) -> int:
    names = ("to", fallback.ATTRIBUTES[0])
    return next((each.i for each in node.attribute if each.name in names), TensorProto.FLOAT)


def _below(owner: Scope, scope: Scope) -> list[Scope]:
    return [] if scope is owner or scope.parent is None else [scope, *_below(owner, scope.parent)]
