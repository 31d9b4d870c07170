"""The local function that lets a runtime without the kernel compute an operator's nodes."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, TypeProto, helper, numpy_helper

from ge_plugin.base.tensors import Array
from ge_plugin.project.pattern import Pattern, value_of
from ge_plugin.project.pattern_body import UnfitError, body_for
from onnx_export import DOMAIN, dtypes
from onnx_export.fallback import PATTERN_MARK
from onnx_export.graphs import unused_name


def constant_node(name: str, value: Array) -> onnx.NodeProto:
    return helper.make_node("Constant", [], [name], value=tensor_of(value))


def tensor_of(value: Array) -> TensorProto:
    if (dtype := dtypes.from_numpy(value.dtype)) == TensorProto.BFLOAT16:  # unknown to onnx 1.17
        return TensorProto(data_type=dtype, dims=value.shape, raw_data=value.tobytes())
    return numpy_helper.from_array(value)


def attributes_on(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: value_of(each) for each in node.attribute}


def function_for(
    pattern: Pattern, node: onnx.NodeProto, inputs: Sequence[TypeProto], opset: int, outputs: int
) -> onnx.FunctionProto:
    """It serves other nodes too, as far as that opset lets a function read its attributes."""
    attributes = attributes_on(node)
    types = [helper.make_tensor_type_proto(each.tensor_type.elem_type, None) for each in inputs]
    _, body = body_for(pattern, attributes, types, opset, keep_refs=True)
    nodes = []
    for name, value in body.constants.items():
        if parameter := body.parameters.get(name):
            setting = {**pattern.defaults, **attributes}[parameter]
            nodes += _parameter(name, parameter, isinstance(setting, float), value.dtype)
        else:
            nodes.append(constant_node(name, value))
    return helper.make_function(
        DOMAIN,
        pattern.op_type,
        pattern.inputs,
        pattern.outputs[:outputs],
        [*nodes, *body.nodes],
        [helper.make_opsetid("", opset)],
        attributes=list(pattern.defaults),
        doc_string=PATTERN_MARK,
    )


def attach(
    proto: onnx.ModelProto,
    pattern: Pattern,
    uses: Sequence[tuple[onnx.NodeProto, Sequence[TypeProto]]],
    opset: int,
) -> str | None:
    """Give the model one function for all these nodes, or say why there can be none.

    Overloads would allow several, but ONNX Runtime 1.20 ignores them and runs the wrong one.
    """
    outputs = max(len(node.output) for node, _ in uses)
    try:
        first, *others = (function_for(pattern, *use, opset, outputs) for use in uses)
    except UnfitError as error:
        return str(error)
    if any(other != first for other in others):
        return "its nodes differ in dtype or attributes, and one function cannot compute them all"
    proto.functions.append(first)
    for node, _ in uses:
        # ONNX's inference fails, or crashes, on a call with fewer outputs than its function.
        node.output.extend([""] * (outputs - len(node.output)))
        given = attributes_on(node)
        for name, default in pattern.defaults.items():
            if name not in given and default is not None:
                node.attribute.append(helper.make_attribute(name, default))
    return None


def expand(
    function: onnx.FunctionProto, call: onnx.NodeProto, taken: set[str]
) -> list[onnx.NodeProto]:
    """The function's nodes in the call's place, with names that are not among those `taken`."""
    names = {"": "", **dict(zip(function.input, call.input, strict=False))}
    names |= {
        mine: theirs for mine, theirs in zip(function.output, call.output, strict=False) if theirs
    }
    given: Mapping[str, AttributeProto] = {
        each.name: each for each in (*function.attribute_proto, *call.attribute)
    }
    nodes = [copy.deepcopy(node) for node in function.node]
    for number, node in enumerate(nodes):
        node.name = unused_name(f"{call.name}/{node.op_type}_{number}", taken)
        for name in node.output:
            names.setdefault(name, unused_name(f"{call.name}/{name}", taken))
        node.input[:] = [names.get(name, "") for name in node.input]
        node.output[:] = [names[name] for name in node.output]
        for index, attribute in reversed([*enumerate(node.attribute)]):
            if (ref := attribute.ref_attr_name) in given:
                name = attribute.name
                attribute.CopyFrom(given[ref])
                attribute.name = name
            elif ref:
                del node.attribute[index]
    return nodes


def _parameter(
    name: str, attribute: str, is_float: bool, dtype: np.dtype[Any]
) -> list[onnx.NodeProto]:
    is_cast = dtype != (np.float32 if is_float else np.int64)
    node = helper.make_node("Constant", [], [f"{name}.given" if is_cast else name])
    node.attribute.add(
        name="value_float" if is_float else "value_int",
        type=AttributeProto.FLOAT if is_float else AttributeProto.INT,
        ref_attr_name=attribute,
    )
    cast = helper.make_node("Cast", node.output, [name], to=dtypes.from_numpy(dtype))
    return [node, cast] if is_cast else [node]
