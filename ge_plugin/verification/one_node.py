"""Models of a single node, for verifying an operator that no model holds yet."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ge_plugin.base.errors import UsageError
from ge_plugin.base.tensors import Array, TensorSpec
from ge_plugin.native.library import Json, Operand
from ge_plugin.project.operator import Operator
from ge_plugin.runtime.feeds import InputShapes, checked_shapes
from onnx_export import DOMAIN, VERSION, OnnxExportError, dtypes

_OPSET = 17
_BOOLEANS = {"true": 1, "1": 1, "false": 0, "0": 0}
_PARSERS: dict[str, Any] = {
    "float": float,
    "int": int,
    "bool": lambda text: _BOOLEANS[text.strip().lower()],
    "string": str,
}
_LISTS = {"ints": "INTS", "bools": "INTS", "floats": "FLOATS", "strings": "STRINGS"}


@dataclass(frozen=True)
class OneNode:
    """An operator on a chip, with its attributes and the shapes of any inputs that are fixed."""

    operator: Operator
    soc: str
    attributes: Sequence[onnx.AttributeProto]
    input_shapes: InputShapes

    def signatures(self, dtype_names: Sequence[str] = ()) -> list[list[str]]:
        """The dtypes of all ports, in each combination whose first input has a named dtype."""
        known: list[list[str]] = self.operator.chip(self.soc)["signatures"]
        firsts = list(dict.fromkeys(signature[0] for signature in known))
        wanted = [*map(_numpy_name, dtype_names)] or firsts
        if missing := [name for name in wanted if name not in firsts]:
            raise UsageError(
                f"{self.operator.op_type} does not take {missing[0]!r} on {self.soc}; "
                f"choose from {', '.join(firsts)}"
            )
        return [signature for signature in known if signature[0] in wanted]

    def signature(self, dtype_names: Sequence[str], feeds: Mapping[str, Array]) -> list[str]:
        """The one that best suits the arrays given, and float32 where that leaves a choice."""
        given = [feeds[name].dtype.name if name in feeds else "" for name in self.operator.inputs]
        return max(
            self.signatures(dtype_names),
            key=lambda each: (sum(map(str.__eq__, each, given)), each[0] == "float32"),
        )

    def model(self, signature: Sequence[str], shape: Sequence[int] | None) -> onnx.ModelProto:
        """`shape` is that of each input that `input_shapes` does not name."""
        inputs = self._shapes(shape)
        # An input that the kernel overwrites needs another name as an output.
        outputs = [
            f"{name}_out" if name in inputs else name
            for name in self.operator.outputs or self.operator.inputs[:1]
        ]
        signature = signature if self.operator.outputs else [*signature, signature[0]]
        values = [
            helper.make_tensor_value_info(name, dtypes.from_name(dtype), inputs.get(name))
            for name, dtype in zip([*inputs, *outputs], signature, strict=True)
        ]
        domain, version, op_type = self._origin().split("::")
        domain = "" if domain == "ai.onnx" else domain
        node = helper.make_node(op_type, list(inputs), outputs, op_type, domain=domain)
        node.attribute.extend(self.attributes)
        graph = helper.make_graph([node], op_type, values[: len(inputs)], values[len(inputs) :])
        opsets = [helper.make_opsetid(*each) for each in {"": _OPSET, domain: int(version)}.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def inputs(self, signature: Sequence[str], shape: Sequence[int]) -> list[TensorSpec]:
        return [
            TensorSpec(name, dtype, [*sizes], dtypes.to_numpy(dtypes.from_name(dtype)))
            for dtype, (name, sizes) in zip(signature, self._shapes(shape).items(), strict=False)
        ]

    def ports(self, dtype_names: Sequence[str], shape: Sequence[int] | None) -> list[TensorSpec]:
        """The inputs as far as they are known before their data is read."""
        flat: Sequence[int | None] = [None] if shape is None else shape
        return [
            TensorSpec(
                name,
                dtype,
                [*self.input_shapes.get(name, flat)],
                dtypes.to_numpy(dtypes.from_name(dtype)),
            )
            for name, dtype in zip(
                self.operator.inputs, self.signature(dtype_names, {}), strict=False
            )
        ]

    def plan(self, signature: Sequence[str], shape: Sequence[int], *, probe: bool) -> Json:
        operands = [
            Operand(dtypes.to_numpy(dtypes.from_name(dtype)), sizes)
            for dtype, sizes in zip(signature, self._shapes(shape).values(), strict=False)
        ]
        return self.operator.library.plan(
            operands, soc=self.soc, origin=self._origin(), attributes=self.attributes, probe=probe
        )

    def free_inputs(self) -> list[str]:
        ports = self.operator.inputs
        fixed = checked_shapes(self.input_shapes, dict.fromkeys(ports))
        return [name for name in ports if name not in fixed]

    def _shapes(self, shape: Sequence[int] | None) -> dict[str, Sequence[int]]:
        if (free := self.free_inputs()) and shape is None:
            shapes = shlex.quote(";".join(f"{name}:8,2048" for name in free))
            raise UsageError(
                f"input {free[0]!r} has no shape; give a MODEL, --sweep, or shapes that "
                f"{self.operator.op_type} takes, written as --shape 16384 or --input-shape {shapes}"
            )
        return {name: self.input_shapes.get(name, shape or ()) for name in self.operator.inputs}

    def _origin(self) -> str:
        origins = [each for each in self.operator.origins if each.count("::") == 2]
        return str(origins[0]) if origins else f"{DOMAIN}::{VERSION}::{self.operator.op_type}"


def parse_attributes(operator: Operator, texts: Mapping[str, str]) -> list[onnx.AttributeProto]:
    """Typed as the OpDef declares them. One that a plugin renames is typed by its look."""
    declared = operator.attributes
    if texts and not declared:
        raise UsageError(f"{operator.op_type} has no attributes; leave out --attr")
    attributes = []
    for name, text in texts.items():
        kinds = [declared[name]] if name in declared else ["int", "float", "string"]
        for kind in kinds:
            try:
                attributes.append(_attribute(name, kind, text))
                break
            except (ValueError, KeyError):
                continue
        else:
            raise UsageError(f"attribute {name!r} is {text!r}; expected a value of type {kinds[0]}")
    return attributes


def _attribute(name: str, kind: str, text: str) -> onnx.AttributeProto:
    """A list is written 1,2,3, and a list of lists 1,2;3,4."""
    if kind == "int lists":
        rows = [[*map(int, row.split(","))] for row in text.split(";")]
        return helper.make_attribute(name, numpy_helper.from_array(np.array(rows, np.int64)))
    if kind in _LISTS:
        items = [*map(_PARSERS[kind[:-1]], filter(None, re.split("[,\uff0c]", text.strip(" []"))))]
        return helper.make_attribute(
            name, items, attr_type=getattr(onnx.AttributeProto, _LISTS[kind])
        )
    return helper.make_attribute(name, _PARSERS[kind](text))


def _numpy_name(name: str) -> str:
    try:
        return dtypes.to_name(dtypes.from_name(name))
    except OnnxExportError:
        return name
