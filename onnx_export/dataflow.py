"""Which values of a function-free model are constants, and which are shape arithmetic."""

from collections import defaultdict
from collections.abc import Iterable

import onnx

from onnx_export.graphs import (
    STANDARD_DOMAINS,
    Scope,
    initializers,
    is_standard,
    subgraphs,
    walk,
)

# A name alone is ambiguous, as sibling subgraphs may reuse it.
Value = tuple[Scope, str]

# The inputs, by position, whose values decide the shape of an operator's output.
_SHAPE_INPUTS = {
    "AffineGrid": (1,),
    "BlackmanWindow": (0,),
    "CenterCropPad": (1,),
    "Col2Im": (1, 2),
    "ConstantOfShape": (0,),
    "DFT": (1, 2),
    "Expand": (1,),
    "HammingWindow": (0,),
    "HannWindow": (0,),
    "Loop": (0,),
    "MaxUnpool": (2,),
    "MelWeightMatrix": (0, 1),
    "OneHot": (1,),
    "Pad": (1, 3),
    "Range": (0, 1, 2),
    "Reshape": (1,),
    "Resize": (1, 2, 3),
    "STFT": (1, 3),
    "Slice": (1, 2, 3, 4),
    "Split": (1,),
    "SplitToSequence": (1,),
    "Squeeze": (1,),
    "Tile": (1,),
    "TopK": (1,),
    "Unsqueeze": (1,),
    "Upsample": (1,),
}
_RANDOM = ("Bernoulli", "Dropout", "Multinomial", "Random")


class Dataflow:
    """The nodes of a model, and how values flow between them."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.nodes = list(walk(model))
        # Keyed by id because messages are unhashable; each scope keeps its body alive.
        self._scopes = {id(scope.body): scope for _, scope in self.nodes}
        self._sources: dict[Value, list[Value]] = defaultdict(list)
        self._users: dict[Value, list[Value]] = defaultdict(list)
        self._measured: list[Value] = []
        self._used_as_shape: list[Value] = []
        self._constants: set[Value] = {
            (scope, name)
            for scope in self._scopes.values()
            if isinstance(scope.body, onnx.GraphProto)
            for name in initializers(scope.body)
        }
        for node, scope in self.nodes:
            self._add(node, scope)
        foldable = _reachable(self._measured, self._users) | self._constants
        self._shape_arithmetic = foldable & _reachable(self._used_as_shape, self._sources)

    def is_constant(self, name: str, scope: Scope) -> bool:
        """Say whether the value is an initializer or a Constant, or is computed from those."""
        return _value(name, scope) in self._constants

    def is_shape_arithmetic(self, name: str, scope: Scope) -> bool:
        """Say whether the value is constant or comes from Shape or Size, and decides a shape."""
        return _value(name, scope) in self._shape_arithmetic

    def _add(self, node: onnx.NodeProto, scope: Scope) -> None:
        outputs = [(scope, name) for name in node.output]
        inputs = {i: _value(name, scope) for i, name in enumerate(node.input) if name}
        graphs = list(subgraphs(node))
        standard = node.domain in STANDARD_DOMAINS
        if is_standard(node, "Shape", "Size"):
            self._measured += outputs
            return
        repeatable = not graphs and not node.op_type.startswith(_RANDOM) and (standard or inputs)
        if repeatable and self._constants.issuperset(inputs.values()):
            self._constants.update(outputs)
        for position, value in inputs.items():
            if standard and position in _SHAPE_INPUTS.get(node.op_type, ()):
                self._used_as_shape.append(value)
            else:
                self._connect(value, outputs)
        for graph in graphs:
            inner = self._scopes.get(id(graph), scope)
            # Aligned from the end, because a Loop body's first output is its condition.
            for result, output in zip(reversed(graph.output), reversed(outputs), strict=False):
                self._connect(_value(result.name, inner), [output])

    def _connect(self, source: Value, users: list[Value]) -> None:
        self._users[source] += users
        for user in users:
            self._sources[user].append(source)


def _value(name: str, scope: Scope) -> Value:
    return scope.owner_of(name), name


def _reachable(start: Iterable[Value], edges: dict[Value, list[Value]]) -> set[Value]:
    seen = set(start)
    pending = list(seen)
    while pending:
        found = set(edges.get(pending.pop(), ())) - seen
        seen |= found
        pending += found
    return seen
