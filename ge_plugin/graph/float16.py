"""The float32 constants of a model that float16 cannot hold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ge_plugin.base.errors import model_errors
from ge_plugin.base.tensors import Array
from onnx_export import deferred
from onnx_export.graphs import STANDARD_DOMAINS, is_standard, scopes, walk

OVERFLOWS, VANISHES = "overflows", "vanishes"

_ROUNDS_TO_INFINITY = 65520.0  # halfway from the largest float16 to the next power of two
_ROUNDS_TO_ZERO = 2.0**-25  # half of the smallest
# These hand a constant on, so the nodes after them are the ones that compute with it.
_CARRIERS = ("Cast", "CastLike", "Expand", "Identity", "Reshape", "Squeeze", "Unsqueeze")
_UNHARMED: dict[str, tuple[str, ...]] = {
    # An infinite bound does what a huge one did. So does an upper one in Min, or a lower in Max.
    OVERFLOWS: ("Clip",),
    # A trained layer whose weights have all decayed was dead in float32 too.
    VANISHES: ("BatchNormalization", "Conv", "ConvTranspose", "Gemm", "MatMul", "PRelu"),
}
_Readers = Mapping[str, list[onnx.NodeProto]]


@dataclass(frozen=True)
class Float16Constant:
    """`name` is that of a tensor or of an attribute, and `value` is its farthest from zero."""

    name: str
    value: float
    effect: str
    nodes: list[str]  # those that compute with it
    followers: list[str]  # the next nodes, which may get it unchanged, as Sqrt does an epsilon


def float16_effect(farthest: float) -> str | None:
    """What float16 does to a tensor, given its finite value that is farthest from zero.

    A tensor vanishes only as a whole. Trained weights hold tiny values that do no harm as zeros.
    """
    if abs(farthest) >= _ROUNDS_TO_INFINITY:
        return OVERFLOWS
    return VANISHES if 0 < abs(farthest) <= _ROUNDS_TO_ZERO else None


def farthest_finite(array: Array) -> float:
    ends = np.array([array.min(initial=0), array.max(initial=0)])
    if not np.isfinite(ends).all():
        return farthest_finite(array[np.isfinite(array)])
    return float(ends[np.abs(ends).argmax()])


def constants_outside_float16(proto: onnx.ModelProto) -> list[Float16Constant]:
    """Weights that are still in an external file are not read."""
    readers = defaultdict(list)
    for node, _ in walk(proto):
        for name in filter(None, node.input):
            readers[name].append(node)
    found = []
    for name, array, holder in _constants(proto):
        value = farthest_finite(array)
        if (effect := float16_effect(value)) is None:
            continue
        users = [holder] if holder else _users(name, readers, array.dtype == np.float32)
        unharmed = () if holder and effect == VANISHES else _UNHARMED[effect]
        if effect == OVERFLOWS:
            unharmed += ("Min" if value > 0 else "Max",)
        if hurt := [node for node in users if not is_standard(node, *unharmed)]:
            results = () if holder else (output for node in hurt for output in node.output)
            followers = (node for result in results for node in readers.get(result, ()))
            found.append(Float16Constant(name, value, effect, _names(hurt), _names(followers)))
    return found


def _names(nodes: Iterable[onnx.NodeProto]) -> list[str]:
    return list(dict.fromkeys(node.name for node in nodes))


def _constants(proto: onnx.ModelProto) -> Iterator[tuple[str, Array, onnx.NodeProto | None]]:
    """Each constant's name and values, with its node if it is an attribute."""
    tensors = [(t.name, t) for s in scopes(proto) for t in getattr(s.body, "initializer", ())]
    for node, _ in walk(proto):
        for attribute in node.attribute if node.domain in STANDARD_DOMAINS else ():
            is_source = node.op_type in ("Constant", "ConstantOfShape") and node.output
            if attribute.type in (attribute.FLOAT, attribute.FLOATS):
                array = np.array(helper.get_attribute_value(attribute), np.float32)
                yield (node.output[0], array, None) if is_source else (attribute.name, array, node)
            elif is_source and attribute.HasField("t"):
                tensors.append((node.output[0], attribute.t))
    for name, tensor in tensors:
        is_float = tensor.data_type in (TensorProto.FLOAT, TensorProto.DOUBLE)
        if is_float and tensor.data_location != TensorProto.EXTERNAL:
            try:
                yield name, _values(tensor), None
            except ValueError:  # its data does not fit its shape, which is for the runtime to say
                continue


def _values(tensor: TensorProto) -> Array:
    """Of a tensor that is still in the model's file, only the farthest of each block."""
    if (found := deferred.find(tensor)) is None:
        return numpy_helper.to_array(tensor)
    dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
    with model_errors():
        return np.array([farthest_finite(np.frombuffer(b, dtype)) for b in found.blocks()], dtype)


def _users(name: str, readers: _Readers, is_float32: bool) -> Iterator[onnx.NodeProto]:
    pending, seen = [(name, is_float32)], {name}
    while pending:
        name, is_float32 = pending.pop()
        for node in readers.get(name, ()):
            if not is_standard(node, *_CARRIERS):
                yield from [node] if is_float32 else []
            elif node.input[0] == name and node.output and node.output[0] not in seen:
                casts = [
                    each.i == TensorProto.FLOAT for each in node.attribute if each.name == "to"
                ]
                seen.add(node.output[0])
                pending.append((node.output[0], casts[0] if casts else is_float32))
