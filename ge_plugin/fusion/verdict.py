"""Whether an operator can take the place of a match."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TypeProto, helper, numpy_helper

from ge_plugin.base.errors import OperatorError, UsageError
from ge_plugin.base.tensors import declared_shape
from ge_plugin.fusion.agreement import require_agreement
from ge_plugin.fusion.biases import Bias
from ge_plugin.fusion.matching import Match, attributes_of, bind
from ge_plugin.fusion.probes import Probes, Types, is_settled
from ge_plugin.fusion.refusals import RefusalError, reader_outside, require_settled
from ge_plugin.fusion.view import View
from ge_plugin.graph.planning import describe_type
from ge_plugin.graph.requests import operand
from ge_plugin.project.operator import Operator
from ge_plugin.project.pattern import Pattern, Ref
from ge_plugin.project.pattern_body import defaults_of, is_same, make_attribute
from onnx_export import DOMAIN, VERSION, dtypes

_AXIS_IS_ONE_AXIS_SINCE = 13  # before it, these took all axes from `axis` on
_FLATTENING = ("Softmax", "LogSoftmax", "Hardmax")


@dataclass(frozen=True)
class Fit:
    """An accepted match. Its attributes are complete."""

    match: Match
    outputs: list[str]  # the model's names, without the optional ones that nothing reads
    input_types: list[TypeProto]


class Judge:
    def __init__(self, probes: Probes, soc: str, opset: int) -> None:
        self._probes, self._soc, self._opset = probes, soc, opset
        self._compared: set[tuple[str, int, str]] = set()

    def fit(
        self,
        operator: Operator,
        pattern: Pattern,
        match: Match,
        view: View,
        biases: Mapping[str, Bias],
    ) -> Fit:
        names = {node.name for node in match.nodes}
        outputs = [match.values[name] for name in pattern.outputs]
        _require_private(match, pattern, view, names)
        types = self._types(pattern, match, biases)
        self._compare_attributes(pattern, match, view, types)

        operator.require_pattern_fits()
        ports = operator.library.description["outputs"]
        while (
            outputs[1:]
            and ports[len(outputs) - 1]["kind"] == "optional"
            and reader_outside(outputs[-1], view, names) is None
        ):
            outputs.pop()
        given = [types[match.values[name]] for name in pattern.inputs if name in match.values]
        number = helper.make_tensor_type_proto(given[0].tensor_type.elem_type, [])
        inputs = [types.get(match.values.get(name, ""), number) for name in pattern.inputs]
        values = [view.constants.get(match.values.get(name, "")) for name in pattern.inputs]
        seen = self._ask(operator, match, inputs, values, [types[name] for name in outputs])
        key = (operator.op_type, match.spelling.number, repr(match.attributes))
        if key not in self._compared:
            self._compared.add(key)
            require_agreement(operator, pattern, match, inputs, seen)
        return Fit(match, outputs, inputs)

    def _types(
        self, pattern: Pattern, match: Match, biases: Mapping[str, Bias]
    ) -> dict[str, TypeProto]:
        ports = [match.values[n] for n in (*pattern.inputs, *pattern.outputs) if n in match.values]
        for probe in self._probes:
            types: dict[str, TypeProto] = {}
            for node in match.nodes:
                types |= _around(node, probe, biases.get(node.name))
            if all(is_settled(types[name]) for name in ports):
                break
        require_settled({name: types[name] for name in ports})
        for bias in filter(None, (biases.get(node.name) for node in match.nodes)):
            result, added = (declared_shape(types[name]) or [] for name in bias.add.input)
            if len(added) != 1 or result[-1:] != added:
                raise RefusalError(f"the bias of {bias.gemm.name!r} is not on its last axis")
            columns = declared_shape(probe[bias.gemm.name].outputs[0]) or []
            if columns[-1:] != added:
                raise RefusalError(f"the bias of {bias.gemm.name!r} is not one for each column")
        return types

    def _compare_attributes(
        self, pattern: Pattern, match: Match, view: View, types: Mapping[str, TypeProto]
    ) -> None:
        for step, node in zip(match.spelling.steps, match.nodes, strict=True):
            ours = defaults_of(step.op_type, match.spelling.opset)
            theirs = defaults_of(step.op_type, self._opset)
            wanted = {**theirs, **ours, **step.attributes}
            found = {**ours, **theirs, **attributes_of(node, view)}
            counted_on = node.output[0] if node.op_type == "Unsqueeze" else [*node.input, ""][0]
            rank = len(declared_shape(types.get(counted_on, TypeProto())) or ())
            for name in sorted({*wanted, *found}):
                mine, other = wanted.get(name), found.get(name)
                if isinstance(mine, Ref):
                    fits = other is not None and bind(pattern, mine, other, match.attributes)
                elif name in ("axis", "axes") and rank and mine is not None and other is not None:
                    fits = is_same(*(np.mod(np.ravel(each), rank) for each in (other, mine)))
                else:
                    fits = is_same(other, mine)
                if not fits:
                    expected = f"@{mine.name}" if isinstance(mine, Ref) else repr(mine)
                    raise RefusalError(
                        f"its {node.op_type} has {name}={other!r}, and the pattern has {expected}"
                    )
            eras = {each >= _AXIS_IS_ONE_AXIS_SINCE for each in (self._opset, match.spelling.opset)}
            if (
                node.op_type in _FLATTENING
                and len(eras) > 1
                and found["axis"] not in (-1, rank - 1)
            ):
                raise RefusalError(f"{node.op_type} means something else at opset {self._opset}")

    def _ask(
        self,
        operator: Operator,
        match: Match,
        inputs: Sequence[TypeProto],
        values: Sequence[Any],
        outputs: Sequence[TypeProto],
    ) -> dict[str, Any]:
        """Runs its plugin, inference and tiling, and gives the attributes as they see them."""
        library = operator.library
        reads_values = library.description["read_inputs"]
        tensors = [
            numpy_helper.from_array(each) if reads_values and each is not None else None
            for each in values
        ]
        try:
            answer = library.plan(
                [operand(each, (), value) for each, value in zip(inputs, tensors, strict=True)],
                soc=operator.chip(self._soc)["name"],
                origin=f"{DOMAIN}::{VERSION}::{operator.op_type}",
                attributes=[make_attribute(*each) for each in match.attributes.items()],
                outputs=[operand(each, (), None) for each in outputs],
                probe=False,
            )
        except (OperatorError, UsageError) as error:
            raise RefusalError.of_operator(operator.op_type, inputs, error) from error
        for given, wanted in zip(answer["outputs"], outputs, strict=False):
            result = helper.make_tensor_type_proto(dtypes.from_name(given["dtype"]), given["shape"])
            if describe_type(result) != describe_type(wanted):
                raise RefusalError(
                    f"it would give {describe_type(result)}, not {describe_type(wanted)}"
                )
        seen: dict[str, Any] = dict(answer["attributes"])
        for name, value in match.attributes.items():
            if not is_same(seen.get(name, value), value):
                raise RefusalError(f"its plugin turns {name}={value!r} into {seen[name]!r}")
        return seen


def _around(node: onnx.NodeProto, probe: Types, bias: Bias | None) -> dict[str, TypeProto]:
    if bias:
        result = probe[bias.last.name].outputs[0]
        inputs, outputs = [result, probe[bias.gemm.name].inputs[2]], [result]
    else:
        inputs, outputs = probe[node.name].inputs, probe[node.name].outputs
    return dict(zip((*node.input, *node.output), (*inputs, *outputs), strict=True))


def _require_private(match: Match, pattern: Pattern, view: View, names: Container[str]) -> None:
    inputs = {match.values.get(name) for name in pattern.inputs}
    outputs = {match.values[name] for name in pattern.outputs}
    if len(outputs) < len(pattern.outputs):
        raise RefusalError("one value would be two of its outputs")
    for node in match.nodes:
        for name in filter(None, node.output):
            if name in inputs:
                raise RefusalError(f"the result of its {node.op_type} would also be an input")
            if name not in outputs and (reader := reader_outside(name, view, names)):
                raise RefusalError(f"the result of its {node.op_type} is also used by {reader}")
