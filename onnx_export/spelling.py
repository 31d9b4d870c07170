"""AddCustom in standard nodes, which depends on its dtypes: in the fallback, or in its place."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import onnx
from onnx import TensorProto, helper

from onnx_export import dtypes, fallback
from onnx_export.errors import OnnxExportError
from onnx_export.graphs import Scope, label, names_in, unused_name
from onnx_export.model_io import LoadedModel
from onnx_export.shadowing import refuse_shadowing
from onnx_export.sites import Addition, are_plain, find_add_customs
from onnx_export.upgrade import upgrade_for_add

# ONNX Runtime adds neither bool nor bfloat16, and 1.20 may refuse a Cast from float16 to itself.
# These sums, cast back, are what AddCustom gives.
_SUMMED_AS: dict[int, int] = {
    TensorProto.BOOL: TensorProto.INT32,
    TensorProto.FLOAT16: TensorProto.FLOAT,
    TensorProto.BFLOAT16: TensorProto.FLOAT,
}


def ready_for_standard_nodes(loaded: LoadedModel, additions: list[Addition]) -> list[Addition]:
    """Raise the opset and inline functions if need be, in place. The fallback must be off.

    `additions` are the model's AddCustom nodes. Returns them anew, or none if each is a plain Add.
    """
    upgrade_for_add(loaded.proto, [site for addition in additions for site in addition.sites])
    return [] if are_plain(additions) else find_add_customs(loaded)


def attach_fallback(loaded: LoadedModel, additions: list[Addition]) -> None:
    """Give the model the function that computes these, its AddCustom nodes, in place."""
    fallback.detach(loaded.proto)
    running = [each for each in ready_for_standard_nodes(loaded, additions) if each.sites]
    types = [_result_type(addition) for addition in running]
    if not types:
        fallback.attach(loaded.proto)
    elif set(types) == {TensorProto.BOOL}:
        fallback.attach(loaded.proto, "Or")
    elif set(types) == {TensorProto.FLOAT}:
        fallback.attach(loaded.proto, "float32")
        refuse_shadowing(loaded.proto)
    else:
        fallback.attach(loaded.proto, "typed")
        for addition, result in zip(running, types, strict=True):
            values = _SUMMED_AS.get(result, result), result
            addition.node.attribute.extend(map(helper.make_attribute, fallback.ATTRIBUTES, values))
        refuse_shadowing(loaded.proto)


def declare_inputs(node: onnx.NodeProto, scope: Scope, elem_types: Sequence[int]) -> None:
    """Record their dtypes. Behind a node that ONNX cannot infer, nothing else tells them."""
    for name, elem_type in zip(node.input, elem_types, strict=True):
        owner = scope.owner_of(name)
        if not (owner.type_of(name) or onnx.TypeProto()).tensor_type.elem_type:
            values = owner.body.value_info
            value = next((each for each in values if each.name == name), None)
            (value or values.add(name=name)).type.tensor_type.elem_type = elem_type


def declare_alike(additions: Iterable[Addition]) -> None:
    """Give an input of unknown dtype that of the other, in nodes that are known not to widen."""
    for each in additions:
        for site in () if each.scope.function else each.sites:
            if site.has_untyped_input and site.result_type:
                declare_inputs(each.node, each.scope, [site.result_type] * len(each.node.input))


def put_casts_before(model: onnx.ModelProto, inputs: Sequence[tuple[Addition, int]]) -> None:
    """Widen each node's input at that place to float32, with one Cast for a value in a graph."""
    taken = names_in(model)
    by_scope: dict[Scope, dict[str, int]] = defaultdict(dict)
    for addition, place in inputs:
        by_scope[addition.scope][addition.node.output[0]] = place
    for scope, places in by_scope.items():
        nodes = scope.body.node
        widened: dict[str, list[tuple[int, onnx.NodeProto]]] = defaultdict(list)
        for index, node in reversed([*enumerate(nodes)]):
            if node.output and node.output[0] in places:
                widened[node.input[places[node.output[0]]]].append((index, node))
        # Each goes before its first reader; the last first, so that the other indices hold.
        for narrow, readers in sorted(widened.items(), key=lambda each: -each[1][-1][0]):
            wide = unused_name(f"{narrow}/float32", taken)
            for _, node in readers:
                if str(node.doc_string).startswith("Fused from "):  # no longer true
                    node.ClearField("doc_string")
                node.input[places[node.output[0]]] = wide
            name = unused_name(f"{wide}/Cast", taken)
            cast = helper.make_node("Cast", [narrow], [wide], name, to=TensorProto.FLOAT)
            nodes.insert(readers[-1][0], cast)


def _result_type(addition: Addition) -> int:
    site = addition.sites[0]
    found = site.result_type
    # Beside a narrow float, an untyped input may be float32, and a Cast would quietly round it.
    if found is None or (site.has_untyped_input and found in dtypes.NARROW_FLOATS):
        raise OnnxExportError(
            f"The dtype of AddCustom node {label(addition.node)!r} is unknown, and the fallback "
            "needs it in a model that adds bool or mixed dtypes. Record the types of its inputs "
            "in value_info, or leave the fallback out."
        )
    return found
