"""Goes through a model's graphs, and puts a node in the place of each match that fits."""

from collections.abc import Mapping

import numpy as np
import onnx
from onnx import TypeProto, helper

from ge_plugin.fusion.biases import Bias, find_biases, with_biases_apart
from ge_plugin.fusion.editing import drop_unread, replace_nodes
from ge_plugin.fusion.functions import constant_node
from ge_plugin.fusion.matching import Finder, Match, Orders
from ge_plugin.fusion.record import describe_replaced
from ge_plugin.fusion.refusals import Filter, RefusalError, require_free
from ge_plugin.fusion.result import FusedNode, SkippedMatch
from ge_plugin.fusion.verdict import Fit, Judge
from ge_plugin.fusion.view import View, reads
from ge_plugin.fusion.workpiece import Workpiece
from ge_plugin.project.operator import Operator
from ge_plugin.project.pattern import Pattern
from ge_plugin.project.pattern_body import make_attribute
from onnx_export import DOMAIN, dtypes
from onnx_export.graphs import unused_name

# A Gemm adds its bias for nothing, so there must be more to fuse than that and one node.
_FEWEST_WITH_A_BIAS = 3


class Search:
    """Earlier operators get the nodes that several could take."""

    def __init__(self, work: Workpiece, patterns: Mapping[Operator, Pattern], keep: Filter) -> None:
        self.fused: list[FusedNode] = []
        self.skipped: list[SkippedMatch] = []
        self.input_types: dict[str, list[TypeProto]] = {}  # of the new nodes, by name
        self._work, self._keep = work, keep
        self._patterns = [(each, found, Orders(found)) for each, found in patterns.items()]
        self._judge = Judge(work.probes, work.soc, work.opset)
        self._changes: dict[str, list[onnx.NodeProto]] = {}
        self._owners: dict[str, onnx.NodeProto] = {}  # the new node for each that it replaces
        self._released: set[str] = set()  # the values that the replaced nodes read

    def run(self) -> None:
        for graph, view, loop in self._work.views():
            self._visit(graph, view, loop)
        drop_unread(self._work.proto.graph, self._released)

    def _visit(self, graph: onnx.GraphProto, view: View, loop: str | None) -> None:
        self._changes = {}
        self._search(view, {}, loop)
        if biases := find_biases(view, self._work.opset, self._owners):
            self._search(with_biases_apart(view, biases), biases, loop)
        replace_nodes(graph, self._changes)

    def _search(self, view: View, biases: Mapping[str, Bias], loop: str | None) -> None:
        finder = Finder(view)
        for operator, pattern, orders in self._patterns:
            for ways in finder.matches(pattern, orders):
                reasons = []
                for match in ways:
                    if not self._is_open(operator, match, biases):
                        continue
                    try:
                        self._require_free(match, loop)
                        fit = self._judge.fit(operator, pattern, match, view, biases)
                        self._require_no_circle(pattern, fit, view)
                    except RefusalError as refusal:
                        reasons.append((match.nodes[-1].name, operator.op_type, str(refusal)))
                    else:
                        self._fuse(pattern, fit, biases)
                        break
                else:
                    self.skipped += [SkippedMatch(*each) for each in reasons[:1]]

    def _is_open(self, operator: Operator, match: Match, biases: Mapping[str, Bias]) -> bool:
        """False for what is not worth a word: a match seen before, or one that saves nothing."""
        names = [node.name for node in match.nodes]
        if any(self._owners[n].op_type == operator.op_type for n in names if n in self._owners):
            return False
        if not biases:
            return True
        holders = {each.name for bias in biases.values() for each in (bias.gemm, bias.last)}
        has_bias = any(name in biases for name in names)
        return has_bias and len(names) >= _FEWEST_WITH_A_BIAS and holders.isdisjoint(names)

    def _require_free(self, match: Match, loop: str | None) -> None:
        require_free(self._keep, [node.name for node in match.nodes], loop)
        for node in match.nodes:
            if owner := self._owners.get(node.name):
                raise RefusalError(f"its {node.op_type} went into {owner.op_type}")

    def _require_no_circle(self, pattern: Pattern, fit: Fit, view: View) -> None:
        """One node cannot give an output before it has all its inputs."""
        match = fit.match
        inside = {node.name for node in match.nodes}
        pending = [match.values[name] for name in _late_inputs(pattern, match)]
        seen: set[str] = set()
        while pending:
            if (node := view.producers.get(pending.pop())) is None or node.name in seen:
                continue
            if node.name in inside:
                raise RefusalError(f"one of its inputs depends on the result of its {node.op_type}")
            seen.add(node.name)
            pending += reads(self._owners.get(node.name, node))

    def _fuse(self, pattern: Pattern, fit: Fit, biases: Mapping[str, Bias]) -> None:
        match, taken = fit.match, self._work.names
        real = [*dict.fromkeys(node.name for node in match.nodes if node.name not in biases)]
        name = unused_name(f"{real[-1]}/{pattern.op_type}", taken)
        added, inputs = [], []
        for port, value_type in zip(pattern.inputs, fit.input_types, strict=True):
            inputs.append(match.values.get(port) or unused_name(f"{name}/{port}", taken))
            if port in match.spelling.filled:
                dtype = dtypes.to_numpy(value_type.tensor_type.elem_type)
                added.append(
                    constant_node(inputs[-1], np.array(match.spelling.filled[port], dtype))
                )
                added[-1].name = unused_name(f"{inputs[-1]}/Constant", taken)
        steps = [number for number, node in enumerate(match.nodes) if node.name in biases]
        record = describe_replaced(match.spelling, steps)
        node = helper.make_node(pattern.op_type, inputs, fit.outputs, name, record, DOMAIN)
        node.attribute.extend(make_attribute(*each) for each in sorted(match.attributes.items()))
        for number in steps:
            biases[match.nodes[number].name].take_from_gemm()
        self._changes |= {each: [] for each in real} | {real[-1]: [*added, node]}
        self._owners |= {each.name: node for each in match.nodes}
        self._released.update(each for old in match.nodes for each in old.input)
        self.input_types[name] = fit.input_types
        self.fused.append(FusedNode(name, pattern.op_type, real, dict(match.attributes)))


def _late_inputs(pattern: Pattern, match: Match) -> set[str]:
    """Those that some output does not depend on. Only they can close a circle."""
    sources = {name: {name} for name in pattern.inputs if name in match.values}
    every = set(sources)
    for step in match.spelling.steps:
        operands = (sources.get(each, ()) for each in step.inputs if isinstance(each, str))
        sources |= dict.fromkeys(step.outputs, set().union(*operands))
    return every - every.intersection(*(sources[name] for name in pattern.outputs))
