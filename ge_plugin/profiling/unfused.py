"""The traffic of standard nodes, if each were a kernel that moves its tensors just once."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import onnx
from onnx import TensorProto, TypeProto, helper

from ge_plugin.fusion.functions import attributes_on
from ge_plugin.fusion.probes import is_settled
from ge_plugin.fusion.record import Folded, folded_into, is_fused, replaced_by
from ge_plugin.graph.description import Description
from ge_plugin.graph.requests import shape_of
from ge_plugin.graph.type_flow import NodeTypes
from ge_plugin.project.operator import Operator
from ge_plugin.project.pattern_body import UnfitError, make_body
from onnx_export import dtypes
from onnx_export.graphs import is_standard, subgraphs

_NO_KERNEL = ("Constant", "Flatten", "Identity", "Reshape", "Shape", "Size", "Squeeze", "Unsqueeze")
_READ_WHAT_THEY_WRITE = ("Gather", "GatherElements", "GatherND", "Slice")


@dataclass(frozen=True)
class Unfused:
    replaced: dict[str, dict[str, int]] = field(default_factory=dict)  # NodeProfile's, by node
    standard_bytes: int = 0
    uncounted: int = 0  # standard nodes with an open shape, or in a subgraph


def count_unfused(description: Description) -> Unfused:
    model, replaced, total, uncounted = description.model, {}, 0, 0
    for node, scope in model.nodes:
        types = description.types[node.name]
        if operator := model.operator_of(node):
            if folded := folded_into(node):
                figures = _unfolded(folded, types)
            else:
                figures = _replaced(node, operator, types.inputs, model.opsets.get("", 1))
            if figures:
                replaced[node.name] = figures
        elif not any(subgraphs(node)):
            moved = None if scope.parent else _moved(node, types.inputs, types.outputs)
            total, uncounted = total + (moved or 0), uncounted + (moved is None)
    return Unfused(replaced, total, uncounted)


def _unfolded(folded: Folded, types: NodeTypes) -> dict[str, int] | None:
    narrow, other = types.inputs[folded.place], types.inputs[1 - folded.place]
    wide = helper.make_tensor_type_proto(TensorProto.FLOAT, shape_of(narrow))
    nodes = [[wide, other, *types.outputs], *([] if folded.is_shared else [[narrow, wide]])]
    moved = _bytes(each for tensors in nodes for each in tensors)
    return None if moved is None else {"replaced_nodes": len(nodes), "replaced_gm_bytes": moved}


def _replaced(
    node: onnx.NodeProto, operator: Operator, inputs: Sequence[TypeProto], opset: int
) -> dict[str, int] | None:
    pattern = operator.pattern if is_fused(node) else None
    if not pattern or not (found := replaced_by(node, pattern)) or not all(map(is_settled, inputs)):
        return None
    spelling, gemm_biases = found
    try:
        body = make_body(pattern, spelling, attributes_on(node), inputs, opset)
    except UnfitError:
        return None
    sizes = []
    for number, each in enumerate(body.nodes):
        read, written = (
            [body.types.get(n, TypeProto()) for n in ns] for ns in (each.input, each.output)
        )
        if number in gemm_biases:  # the Gemm read the bias, and wrote its result in any case
            sizes.append(min(_bytes([operand]) or 0 for operand in read))
        elif (moved := _moved(each, read, written)) is None:
            return None
        else:
            sizes.append(moved)
    return {"replaced_nodes": len(sizes) - len(gemm_biases), "replaced_gm_bytes": sum(sizes)}


def _moved(
    node: onnx.NodeProto, inputs: Sequence[TypeProto], outputs: Sequence[TypeProto]
) -> int | None:
    if is_standard(node, *_NO_KERNEL):
        return 0
    if is_standard(node, *_READ_WHAT_THEY_WRITE):
        inputs = [*outputs[:1], *inputs[1:]]
    tensors = dict(zip((*node.input, *node.output), (*inputs, *outputs), strict=False))
    return _bytes(each for name, each in tensors.items() if name)


def _bytes(tensors: Iterable[TypeProto]) -> int | None:
    total = 0
    for each in tensors:
        dtype = dtypes.NUMPY_DTYPES.get(each.tensor_type.elem_type)
        if dtype is None or not is_settled(each):
            return None
        total += math.prod(shape_of(each) or ()) * dtype.itemsize
    return total
