"""Traversal of a model's graphs, subgraphs and local functions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import onnx

from onnx_export.node import DOMAIN, OP_TYPE

STANDARD_DOMAINS = ("", "ai.onnx")


@dataclass(eq=False)
class Scope:
    """A graph or function body, and where it sits. Lookups are cached on first use."""

    body: onnx.GraphProto | onnx.FunctionProto
    parent: Scope | None = None
    enclosing: tuple[str, ...] = ()
    """Op types of the nodes around this body, outermost first. Callers are not included."""
    function: onnx.FunctionProto | None = None

    def type_of(self, name: str) -> onnx.TypeProto | None:
        """Return the recorded type of a value visible here, or None if there is none."""
        if name in self._types:
            return self._types[name]
        if self.parent is None or name in self.defined:
            return None
        return self.parent.type_of(name)

    def owner_of(self, name: str) -> Scope:
        """Return the scope that defines a value. Sibling subgraphs may reuse a name."""
        if self.parent is None or name in self.defined:
            return self
        return self.parent.owner_of(name)

    @cached_property
    def defined(self) -> set[str]:
        names = {output for node in self.body.node for output in node.output}
        if isinstance(self.body, onnx.FunctionProto):
            return names.union(self.body.input)
        return names.union((value.name for value in self.body.input), initializers(self.body))

    @cached_property
    def _types(self) -> dict[str, onnx.TypeProto]:
        values = list(self.body.value_info)
        types = {}
        if isinstance(self.body, onnx.GraphProto):
            values += [*self.body.output, *self.body.input]
            types = initializers(self.body)
        for value in values:
            has_shape = value.type.tensor_type.HasField("shape")
            if has_shape or (value.type.WhichOneof("value") and value.name not in types):
                types[value.name] = value.type
        return types


def is_add_custom(node: onnx.NodeProto) -> bool:
    """Say whether the node is `custom::AddCustom`."""
    return node.op_type == OP_TYPE and node.domain == DOMAIN


def is_standard(node: onnx.NodeProto, *op_types: str) -> bool:
    """Say whether the node is one of these standard ONNX operators."""
    return node.op_type in op_types and node.domain in STANDARD_DOMAINS


def label(node: onnx.NodeProto) -> str:
    """Return the node's name, or its first output's if it has none."""
    return str(node.name or next(iter(node.output), node.op_type))


def initializers(graph: onnx.GraphProto) -> dict[str, onnx.TypeProto]:
    """Return the type of each of the graph's own initializers, dense or sparse."""
    tensors = [(tensor, tensor.dims) for tensor in graph.initializer]
    tensors += [(sparse.values, sparse.dims) for sparse in graph.sparse_initializer]
    return {t.name: onnx.helper.make_tensor_type_proto(t.data_type, dims) for t, dims in tensors}


def names_in(model: onnx.ModelProto) -> set[str]:
    """Return the names of all nodes and values."""
    names = {name for node, _ in walk(model) for name in (node.name, *node.output)}
    return names.union(*(scope.defined for scope in scopes(model)))


def unused_name(wanted: str, taken: set[str]) -> str:
    """Return a name like `wanted` that was not in `taken`, and now is."""
    while wanted in taken:
        wanted += "_"
    taken.add(wanted)
    return wanted


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    """Yield the graphs that the node holds as attributes."""
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield attribute.g
        yield from attribute.graphs


def scopes(model: onnx.ModelProto) -> Iterator[Scope]:
    """Yield the main graph, then each local function, each followed by its subgraphs."""
    for root in _roots(model):
        yield from _nested(root)


def walk(model: onnx.ModelProto) -> Iterator[tuple[onnx.NodeProto, Scope]]:
    """Yield every node with its scope, in order, a node's subgraphs straight after it.

    Each local function is visited once, after the main graph. That includes the fallback.
    """
    for root in _roots(model):
        yield from walk_scope(root)


def walk_scope(scope: Scope) -> Iterator[tuple[onnx.NodeProto, Scope]]:
    """Yield the nodes of one body and of its subgraphs."""
    for node in scope.body.node:
        yield node, scope
        for child in _children(node, scope):
            yield from walk_scope(child)


def _roots(model: onnx.ModelProto) -> list[Scope]:
    return [Scope(model.graph), *(Scope(f, function=f) for f in model.functions)]


def _children(node: onnx.NodeProto, scope: Scope) -> Iterator[Scope]:
    for graph in subgraphs(node):
        yield Scope(graph, scope, (*scope.enclosing, node.op_type), scope.function)


def _nested(scope: Scope) -> Iterator[Scope]:
    yield scope
    for node in scope.body.node:
        for child in _children(node, scope):
            yield from _nested(child)
