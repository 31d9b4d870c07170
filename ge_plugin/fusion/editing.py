"""Edits of one graph that keep it sorted and leave nothing dead behind."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import onnx

from ge_plugin.fusion.view import reads
from onnx_export.graphs import is_standard, subgraphs


def replace_nodes(graph: onnx.GraphProto, changes: Mapping[str, Sequence[onnx.NodeProto]]) -> None:
    """Put other nodes, or none, in the place of each node that `changes` names."""
    if not changes:
        return
    nodes = _sorted([new for node in graph.node for new in changes.get(node.name, [node])])
    # Sorting in place spares a copy of the weights that Constant nodes hold.
    places = {node.name: place for place, node in enumerate(nodes)}
    gone = {name for node in graph.node if node.name in changes for name in node.output}
    gone -= {name for node in nodes for name in node.output}
    for index in reversed(range(len(graph.node))):
        if graph.node[index].name in changes:
            del graph.node[index]
    graph.node.extend(node for added in changes.values() for node in added)
    graph.node.sort(key=lambda node: places[node.name])
    _forget(graph, gone)


def drop_unread(graph: onnx.GraphProto, candidates: Iterable[str]) -> None:
    """Remove those of these constants that nothing reads any more, in subgraphs too."""
    candidates = set(candidates)
    for node in graph.node:
        for inner in subgraphs(node):
            drop_unread(inner, candidates)
    uses = Counter(name for node in graph.node for name in reads(node))
    uses.update(value.name for value in (*graph.output, *graph.input))
    gone = set()
    for index in reversed(range(len(graph.node))):
        node = graph.node[index]
        is_plain = is_standard(node, "Constant", "Identity", "Cast")
        if is_plain and node.output[0] in candidates and not uses[node.output[0]]:
            uses.subtract(node.input)
            candidates.update(node.input)
            gone.add(node.output[0])
            del graph.node[index]
    for index in reversed(range(len(graph.initializer))):
        if (name := graph.initializer[index].name) in candidates and not uses[name]:
            gone.add(name)
            del graph.initializer[index]
    _forget(graph, gone)


def _forget(graph: onnx.GraphProto, names: set[str]) -> None:
    for index in reversed(range(len(graph.value_info))):
        if graph.value_info[index].name in names:
            del graph.value_info[index]


def _sorted(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """As near to the given order as it can be. A reader of an inner output may have to wait."""
    makers = {name: place for place, node in enumerate(nodes) for name in node.output if name}
    needs = [{makers[n] for n in reads(node) if n in makers} - {p} for p, node in enumerate(nodes)]
    followers: list[list[int]] = [[] for _ in nodes]
    for place, earlier in enumerate(needs):
        for each in earlier:
            followers[each].append(place)
    ready, order = [place for place, earlier in enumerate(needs) if not earlier], []
    while ready:
        order.append(done := heapq.heappop(ready))
        for place in followers[done]:
            needs[place].remove(done)
            if not needs[place]:
                heapq.heappush(ready, place)
    order += [place for place, earlier in enumerate(needs) if earlier]  # the model had a circle
    return [nodes[place] for place in order]
