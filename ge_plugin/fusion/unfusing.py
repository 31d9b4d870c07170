"""Puts standard nodes back in the place of fused ones."""

import onnx

from ge_plugin.base.errors import ModelError, model_errors
from ge_plugin.fusion.casts import renew_fallback, unfold
from ge_plugin.fusion.editing import replace_nodes
from ge_plugin.fusion.functions import expand, function_for
from ge_plugin.fusion.record import is_fused
from ge_plugin.fusion.result import FuseResult
from ge_plugin.fusion.workpiece import Workpiece
from ge_plugin.project.operator import Names, Projects, built_in_operators, operators_for
from onnx_export import DOMAIN, OP_TYPE
from onnx_export.graphs import subgraphs
from onnx_export.model_io import LoadedModel, ModelLike, handed_back


def unfuse(
    model: ModelLike | LoadedModel, *, project: Projects = None, op: Names = None
) -> FuseResult:
    """In a copy of the model, replace each fused node by standard nodes that compute the same.

    They come from the model's fallback function, or else from the operator's pattern. With `op`,
    only the chosen operators' nodes are replaced. A folded Cast goes back before its addition, and
    AddCustom is otherwise left to `onnx_export.restore_adds`.
    """
    chosen = operators_for(project, op)
    operators = {each.op_type: each for each in (*built_in_operators(), *chosen)}
    wanted = {each.op_type for each in chosen} if op else None
    with model_errors():
        work = Workpiece(model, chosen if project else built_in_operators()[:1])
    restored: list[str] = []

    def function_of(node: onnx.NodeProto) -> onnx.FunctionProto | None:
        is_left = node.op_type == OP_TYPE and not is_fused(node)
        if node.domain != DOMAIN or is_left or node.op_type not in (wanted or [node.op_type]):
            return None
        if node.op_type in work.functions:
            return work.functions[node.op_type]
        if node.op_type in operators and (pattern := operators[node.op_type].pattern):
            inputs = next(iter(work.probes))[node.name].inputs
            return function_for(pattern, node, inputs, work.opset, len(pattern.outputs))
        if is_fused(node):
            raise ModelError(
                f"node {node.name!r} is a {node.op_type}, and the model has no fallback for it; "
                "give the operator's folder with --project"
            )
        return None

    def visit(graph: onnx.GraphProto) -> None:
        changes = {}
        for node in graph.node:
            for inner in subgraphs(node):
                visit(inner)
            if function := function_of(node):
                changes[node.name] = expand(function, node, work.names)
        restored.extend(changes)
        replace_nodes(graph, changes)

    visit(work.proto.graph)
    work.functions = {name: each for name, each in work.functions.items() if work.nodes_of(name)}
    result = LoadedModel(work.finished(), work.folder)
    if OP_TYPE in (wanted or [OP_TYPE]) and (unfolded := unfold(result.proto)):
        restored += unfolded
        renew_fallback(result, wanted=OP_TYPE in work.functions)
    with model_errors():
        return FuseResult(handed_back(result.proto, model), restored=restored, _source=work.path)
