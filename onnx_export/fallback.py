"""The local function that makes AddCustom standard nodes wherever no kernel is registered.

Inliners turn the node back into those while the function is attached, and the version converter
drops it. Detach it before such a step and attach it last.
"""

import graphlib
from typing import Literal

import onnx
import onnx.inliner
import onnx.parser

from onnx_export import opsets
from onnx_export.errors import OnnxExportError
from onnx_export.graphs import STANDARD_DOMAINS, Scope, is_add_custom, is_standard, walk, walk_scope
from onnx_export.node import DOMAIN, OP_TYPE

# The doc string of a fused operator's fallback, whose nodes are no part of the graph.
PATTERN_MARK = "The fallback of an Ascend C operator, written from its pattern.onnxtxt."

# ONNX has no operator that promotes types, and ONNX Runtime 1.20 ignores overloads. So a model gets
# the simplest body that serves all its nodes. The last serves any, as each node tells it two types.
Body = Literal["Add", "Or", "float32", "typed"]
ATTRIBUTES = ("fallback_sum_type", "fallback_result_type")
_BODIES: dict[Body, str] = {
    "Add": "(x, y) => (z) { z = Add(x, y) }",
    "Or": "(x, y) => (z) { z = Or(x, y) }",
    "float32": "(x, y) => (z) { a = Cast<to = 1>(x) b = Cast<to = 1>(y) z = Add(a, b) }",
    "typed": """<fallback_sum_type, fallback_result_type> (x, y) => (z) {
        a = Cast<to: int = @fallback_sum_type>(x)
        b = Cast<to: int = @fallback_sum_type>(y)
        total = Add(a, b)
        z = Cast<to: int = @fallback_result_type>(total)
    }""",
}


def is_fallback(function: onnx.FunctionProto | None) -> bool:
    """Say whether a local function defines `custom::AddCustom`."""
    return function is not None and (function.domain, function.name) == (DOMAIN, OP_TYPE)


def make_function(opset: int, body: Body = "Add") -> onnx.FunctionProto:
    """Return the fallback, written for this version of the standard domain."""
    function = onnx.parser.parse_function(
        f'<domain: "{DOMAIN}", opset_import: ["": {opset}]> {OP_TYPE} {_BODIES[body]}'
    )
    for node in function.node:  # The parser sets them to nothing.
        node.ClearField("domain")
    return function


def attach(model: onnx.ModelProto, body: Body = "Add") -> None:
    """Give a model that uses AddCustom the fallback and the imports it needs, in place."""
    detach(model)
    opsets.import_custom(model)
    if opsets.importers_using_add_custom(model):
        model.functions.append(make_function(opsets.ensure_standard(model), body))


def detach(model: onnx.ModelProto) -> None:
    """Remove the fallback in place, if it is there, with the attributes that only it reads."""
    _take_out(model)
    for node, _ in walk(model):
        for index in reversed(range(len(node.attribute) if is_add_custom(node) else 0)):
            if node.attribute[index].name in ATTRIBUTES:
                del node.attribute[index]


def refuse_other_definition(model: onnx.ModelProto) -> None:
    """Raise if the model defines AddCustom as anything but the sum of its inputs."""
    ours = [_outline(make_function(1, body)) for body in _BODIES]
    if any(_outline(function) not in ours for function in filter(is_fallback, model.functions)):
        raise OnnxExportError(
            f"The model has its own function {DOMAIN}::{OP_TYPE}, which is not a single Add, "
            "so a rewrite would change its results. Rename or inline that function."
        )


def _outline(function: onnx.FunctionProto) -> list[object]:
    """What a function computes, whatever its values are called."""
    values = [*function.input, *(name for node in function.node for name in node.output)]
    numbers = {name: number for number, name in enumerate(values)}
    steps = [
        (
            is_standard(node, node.op_type) and node.op_type,
            sorted(numbers.get(name, -1) for name in node.input),
            [(each.name, each.i, each.ref_attr_name) for each in node.attribute],
        )
        for node in function.node
    ]
    return [*steps, [numbers.get(name) for name in function.output]]


def _take_out(model: onnx.ModelProto) -> list[onnx.FunctionProto]:
    places = [index for index, function in enumerate(model.functions) if is_fallback(function)]
    return [model.functions.pop(index) for index in reversed(places)]


def inline_functions(model: onnx.ModelProto) -> onnx.ModelProto:
    """Return a copy with every local function inlined, except that AddCustom nodes stay.

    The copy has the fallback if the model had it.
    """
    result = onnx.ModelProto()
    result.CopyFrom(model)
    fallbacks = _take_out(result)
    if result.functions:
        _refuse_recursion(result)
        _pass_default_attributes(result)
        _share_imports(result)
        try:
            result = onnx.inliner.inline_local_functions(result, convert_version=True)
        except (RuntimeError, ValueError, onnx.checker.ValidationError) as error:
            raise OnnxExportError(f"Cannot inline the model's local functions: {error}") from error
    if fallbacks and opsets.importers_using_add_custom(result):
        opsets.import_custom(result)
        opsets.set_version(fallbacks[0], "", opsets.ensure_standard(result))
        result.functions.append(fallbacks[0])
    return result


def _callee(node: onnx.NodeProto) -> tuple[str, str, str]:
    return node.domain, node.op_type, node.overload


def _refuse_recursion(model: onnx.ModelProto) -> None:
    # Older inliners overflow the stack on a cycle.
    calls = {
        (f.domain, f.name, f.overload): {_callee(node) for node, _ in walk_scope(Scope(f))}
        for f in model.functions
    }
    try:
        graphlib.TopologicalSorter(calls).prepare()
    except graphlib.CycleError as error:
        domain, name, _ = error.args[1][0]
        raise OnnxExportError(
            f"The local function {domain}::{name} calls itself, which ONNX does not allow."
        ) from None


def _pass_default_attributes(model: onnx.ModelProto) -> None:
    # Older inliners drop an attribute that the call leaves to its default.
    defaults = {(f.domain, f.name, f.overload): f.attribute_proto for f in model.functions}
    for node, _ in walk(model):
        given = {attribute.name for attribute in node.attribute}
        node.attribute.extend(a for a in defaults.get(_callee(node), ()) if a.name not in given)


def _share_imports(model: onnx.ModelProto) -> None:
    # The inliner converts a function whose versions differ from the model's, which needs types
    # that it may not have. In a valid model the operators are the same in both versions.
    for function in model.functions:
        for entry in function.opset_import:
            version = opsets.version_of(model, entry.domain)
            if version is None:
                opsets.set_version(model, entry.domain, entry.version)
            elif entry.domain not in STANDARD_DOMAINS or _means_the_same(function, version):
                entry.version = version


def _means_the_same(function: onnx.FunctionProto, version: int) -> bool:
    own = opsets.version_of(function) or version
    nodes = [node for node, _ in walk_scope(Scope(function)) if node.domain in STANDARD_DOMAINS]
    try:
        return all(
            onnx.defs.get_schema(node.op_type, max(own, version)).since_version <= min(own, version)
            for node in nodes
        )
    except onnx.defs.SchemaError:
        return False
