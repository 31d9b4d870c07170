"""What each Add and AddCustom node receives, at every place where it runs.

A node in a local function runs once for each call, with that call's types. So the nodes are
numbered, the functions of a skeleton are inlined, and the copies are traced back by number.
"""

from dataclasses import dataclass, field

import onnx

from onnx_export import dtypes, fallback
from onnx_export.dataflow import Dataflow
from onnx_export.fusions import Fusions
from onnx_export.graphs import Scope, is_add_custom, is_standard, walk
from onnx_export.model_io import LoadedModel
from onnx_export.skeleton import infer, make_skeleton

Shape = tuple[int | str, ...]

_TAG = "onnx_export.site:"


@dataclass(frozen=True)
class Site:
    """One place where a node runs."""

    elem_types: tuple[int, ...]
    """The distinct element types known for its operands, in their order."""
    shapes: tuple[Shape | None, ...]
    enclosing: tuple[str, ...]
    has_constant_input: bool
    is_shape_arithmetic: bool
    pattern: str | None = None
    """What a graph compiler would fuse it into: a bias, a LayerNorm or a GELU."""
    has_untyped_input: bool = False

    @property
    def narrow_input(self) -> int | None:
        """In mixed precision, the place of the input that is not float32."""
        if len(self.elem_types) != 2:
            return None
        x, y = self.elem_types
        return 0 if dtypes.widens(x, y) else 1 if dtypes.widens(y, x) else None

    @property
    def result_type(self) -> int | None:
        if self.narrow_input is not None:
            return onnx.TensorProto.FLOAT
        return next(iter(self.elem_types), None)

    @property
    def is_plain(self) -> bool:
        """Whether the standard Add would take these dtypes, as far as they are known."""
        return self.narrow_input is None and self.result_type != onnx.TensorProto.BOOL

    def conflict(self, *, may_widen: bool) -> str | None:
        """Say why the inputs cannot be added, if that is certain."""
        if len(self.elem_types) > 1 and (self.narrow_input is None or not may_widen):
            names = " and ".join(map(dtypes.to_name, self.elem_types))
            return f"its inputs have different dtypes, {names}"
        known = [shape for shape in self.shapes if shape is not None]
        for sizes in zip(*map(reversed, known), strict=False):
            if len({size for size in sizes if isinstance(size, int)} - {1}) > 1:
                shapes = " and ".join(f"[{','.join(map(str, shape))}]" for shape in known)
                return f"its input shapes {shapes} do not broadcast"
        return None


@dataclass(frozen=True)
class Addition:
    """An Add or AddCustom node of the model itself. It has no sites if it never runs."""

    node: onnx.NodeProto
    scope: Scope
    sites: list[Site] = field(default_factory=list)

    @property
    def pattern(self) -> str | None:
        return next((site.pattern for site in self.sites if site.pattern), None)


def find_additions(loaded: LoadedModel) -> list[Addition]:
    """Return the model's Add and AddCustom nodes in order, leaving out the fallback's."""
    additions = additions_in(loaded.proto)
    skeleton = make_skeleton(loaded)
    for number, addition in enumerate(additions_in(skeleton)):
        addition.node.doc_string = f"{_TAG}{number}"
    flow = Dataflow(_infer_widening(fallback.inline_functions(skeleton)))
    fusions = Fusions(flow)
    for node, scope in flow.nodes:
        if node.doc_string.startswith(_TAG):
            additions[int(node.doc_string.removeprefix(_TAG))].sites.append(
                _site(node, scope, flow, fusions)
            )
    return additions


def are_plain(additions: list[Addition]) -> bool:
    """Say whether the standard Add could stand for each, wherever it runs."""
    return all(site.is_plain for each in additions for site in each.sites)


def find_add_customs(loaded: LoadedModel) -> list[Addition]:
    """Return the AddCustom nodes, each of which is one thing in standard nodes wherever it runs.

    If the calls of a local function disagree on that, the model's functions are inlined, in place.
    """
    found = [each for each in find_additions(loaded) if is_add_custom(each.node)]
    if are_plain(found) or all(
        len({site.elem_types for site in each.sites}) <= 1 for each in found
    ):
        return found
    loaded.proto.CopyFrom(fallback.inline_functions(loaded.proto))
    return find_add_customs(loaded)


def _infer_widening(skeleton: onnx.ModelProto) -> onnx.ModelProto:
    """Add has the type of its first input, so AddCustom's float32 input stands first meanwhile."""
    nodes = [node for node, _ in walk(skeleton)]
    ours = {n for n, node in enumerate(nodes) if is_add_custom(node) and len(node.input) == 2}
    swapped: set[int] = set()
    while True:
        inferred = infer(skeleton, strict=False, follow_values=False)
        typed = list(walk(inferred))
        if not (late := _narrow_first(typed, ours)):
            break
        for number in late:
            nodes[number].input.reverse()
        swapped ^= late
    for number in swapped:
        typed[number][0].input.reverse()
    return inferred


def _narrow_first(typed: list[tuple[onnx.NodeProto, Scope]], ours: set[int]) -> set[int]:
    """Those of our nodes whose float32 input comes second, once the earlier ones are swapped.

    It guesses which values a swap widens, or a chain would take a round of inference for each node.
    The first node found rests on no guess. In a valid model, later rounds correct any other.
    """
    found: set[int] = set()
    widened: set[str] = set()
    for number, (node, scope) in enumerate(typed):
        types = (
            onnx.TensorProto.FLOAT if name in widened else _tensor_type(name, scope).elem_type
            for name in node.input
        )
        if number in ours and dtypes.widens(*types):
            found.add(number)
        if number in found or (widened.intersection(node.input) and not is_standard(node, "Cast")):
            widened.update(
                name
                for name in node.output
                if _tensor_type(name, scope).elem_type in dtypes.NARROW_FLOATS
            )
    return found


def additions_in(model: onnx.ModelProto) -> list[Addition]:
    """Return the nodes of `find_additions`, without their sites."""
    return [
        Addition(node, scope)
        for node, scope in walk(model)
        if (is_standard(node, "Add") or is_add_custom(node))
        and not fallback.is_fallback(scope.function)
    ]


def _tensor_type(name: str, scope: Scope) -> onnx.TypeProto.Tensor:
    return (scope.type_of(name) or onnx.TypeProto()).tensor_type


def _inputs(node: onnx.NodeProto, scope: Scope) -> list[onnx.TypeProto.Tensor]:
    return [_tensor_type(name, scope) for name in node.input]


def _site(node: onnx.NodeProto, scope: Scope, flow: Dataflow, fusions: Fusions) -> Site:
    inputs = _inputs(node, scope)
    outputs = [_tensor_type(name, scope) for name in node.output]
    # An input of unknown type is taken to have the output's, or else the other input's.
    typed = [t for each in inputs for t in ([each] if each.elem_type else outputs)] or outputs
    return Site(
        elem_types=tuple(dict.fromkeys(t.elem_type for t in typed if t.elem_type)),
        shapes=tuple(map(_shape, inputs)),
        has_untyped_input=not all(each.elem_type for each in inputs),
        enclosing=scope.enclosing,
        has_constant_input=any(flow.is_constant(name, scope) for name in node.input),
        is_shape_arithmetic=any(flow.is_shape_arithmetic(name, scope) for name in node.output),
        pattern=fusions.pattern_of((scope, next(iter(node.output), ""))),
    )


def _shape(tensor: onnx.TypeProto.Tensor) -> Shape | None:
    if not tensor.HasField("shape"):
        return None
    return tuple(
        dim.dim_value if dim.HasField("dim_value") else dim.dim_param or "?"
        for dim in tensor.shape.dim
    )
