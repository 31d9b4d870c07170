"""A model while it is fused or unfused."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from functools import cached_property

import onnx

from ge_plugin.fusion.probes import Probes
from ge_plugin.fusion.view import Constants, View, constants_in
from ge_plugin.graph.model import model_of, name_nodes
from ge_plugin.project.operator import Operator, built_in_operators, common_chip
from ge_plugin.runtime.feeds import Dims, InputShapes
from onnx_export import DOMAIN, fallback, opsets
from onnx_export.graphs import names_in, subgraphs, walk
from onnx_export.model_io import LoadedModel, ModelLike, load_model
from onnx_export.skeleton import make_skeleton

Views = Iterator[tuple[onnx.GraphProto, View, str | None]]


class Workpiece:
    """Each node has a name of its own, and the operators' functions are set aside."""

    def __init__(
        self,
        source: ModelLike | LoadedModel,
        chosen: Sequence[Operator],
        soc: str | None = None,
        input_shapes: InputShapes | None = None,
        dims: Dims | None = None,
    ) -> None:
        self.soc = common_chip(chosen, soc)
        loaded = load_model(source)
        self.path, self.folder, proto = loaded.path, loaded.base_dir, loaded.proto
        ours = {each.op_type for each in (*chosen, *built_in_operators())}
        self.functions: dict[str, onnx.FunctionProto] = {}
        for index, function in reversed([*enumerate(proto.functions)]):
            is_ours = function.name in ours or function.doc_string == fallback.PATTERN_MARK
            if function.domain == DOMAIN and is_ours:
                self.functions[function.name] = proto.functions.pop(index)
        # A subgraph may begin in one function and end in another.
        self.inlined_functions = len(proto.functions)
        self.proto = fallback.inline_functions(proto) if proto.functions else proto
        name_nodes(self.proto)
        self.opset = opsets.ensure_standard(self.proto)

        skeleton = make_skeleton(LoadedModel(self.proto, self.folder))
        skeleton.functions.extend(self.functions.values())
        self.probes = Probes(model_of(skeleton, None, chosen, self.soc), input_shapes, dims)

    @cached_property
    def names(self) -> set[str]:
        """Of all nodes and values. Whoever makes another adds it."""
        return names_in(self.proto)

    def views(self) -> Views:
        """Each graph after its subgraphs, with the type of the loop that it runs in, if any."""
        return self._views(self.proto.graph, ChainMap(), None)

    def _views(self, graph: onnx.GraphProto, outer: Constants, loop: str | None) -> Views:
        constants = constants_in(graph, outer, self.proto.ir_version, self.folder)
        for node in graph.node:
            inner_loop = loop if node.op_type == "If" else node.op_type
            for inner in subgraphs(node):
                yield from self._views(inner, constants, inner_loop)
        yield graph, View(graph.node, [value.name for value in graph.output], constants), loop

    def nodes_of(self, op_type: str) -> list[onnx.NodeProto]:
        return [n for n, _ in walk(self.proto) if (n.domain, n.op_type) == (DOMAIN, op_type)]

    def finished(self) -> onnx.ModelProto:
        self.proto.functions.extend(self.functions[name] for name in sorted(self.functions))
        opsets.drop_unused_custom(self.proto)
        return self.proto
