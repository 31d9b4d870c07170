"""What an operator's parser plugin, inference and tiling make of each of its nodes."""

import copy
import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import onnx
from onnx import TensorProto, TypeProto, helper

from ge_plugin.base.errors import OperatorError
from ge_plugin.base.tensors import declared_shape, format_shape
from ge_plugin.base.wording import counted
from ge_plugin.graph.model import Model
from ge_plugin.graph.requests import Request, Shape, make_request, operand, shape_of
from ge_plugin.native.library import Json
from ge_plugin.project.host_build import KernelBuildError, not_run
from ge_plugin.project.operator import Operator
from onnx_export import dtypes

Ranges = Mapping[str, tuple[list[int], list[int]]]  # a model input's smallest and largest shape


@dataclass
class NodePlan:
    """One node. What could not be worked out before run time is None."""

    name: str
    origin: str | None = None
    ge_type: str | None = None
    dtype: str | None = None
    input_shapes: list[Shape] = field(default_factory=list)
    output_shapes: list[Shape] = field(default_factory=list)
    cores: int | None = None
    tile_elements: int | None = None
    ub_bytes: int | None = None
    problem: str | None = None
    input_dtypes: list[str] = field(default_factory=list)  # `dtype` is the first of them
    attributes: Json = field(default_factory=dict)  # as the operator sees them, with defaults
    tiling_key: int | None = None
    tiling_data: Json = field(default_factory=dict)  # the fields of a project's tiling struct


class Planner:
    """Parses, infers and tiles nodes with their operator's own C++. Like nodes share one answer.

    `probe` also starts each kernel without data, to find its tile and UB use.
    """

    def __init__(self, model: Model, ranges: Ranges, probe: bool) -> None:
        self.plans: list[NodePlan] = []
        self.requests: dict[str, Request] = {}
        self.notes: dict[Hashable, str] = {}
        self.not_run: dict[Operator, str] = {}
        self._model = model
        self._ranges = ranges
        self._probe = probe
        self._answers: dict[Hashable, Json] = {}
        graph = model.proto.graph
        self._declared = {
            each.name: each.type for each in (*graph.input, *graph.value_info, *graph.output)
        }

    def infer(
        self,
        node: onnx.NodeProto,
        operator: Operator,
        inputs: list[TypeProto],
        constants: Mapping[str, TensorProto],
    ) -> list[TypeProto]:
        present = [each for name, each in zip(node.input, inputs, strict=True) if name]
        plan = NodePlan(node.name, input_shapes=[*map(shape_of, present)])
        self.plans.append(plan)
        try:
            self._require_signature(node, operator)
            plan.origin = self._origin(node, operator)
            outputs = self._plan(plan, node, operator, inputs, constants)
            self._require_declared_dtypes(node.output, outputs)
            return outputs
        except OperatorError as error:
            operands = ", ".join(map(describe_type, present))
            reason = str(error).removeprefix(f"{operator.op_type} node '{node.name}': ")
            plan.problem = f"node {node.name!r} ({operands}): {reason}"
            return []

    def _require_signature(self, node: onnx.NodeProto, operator: Operator) -> None:
        # The library judges the nodes whose tensors are not simply one for each port.
        is_plain = operator.has_plain_ports and all(a.name != "in_place" for a in node.attribute)
        if not is_plain and not any(node.output):
            raise OperatorError("it has no output; give it one, also for an input that it writes")
        for role, names, ports in (
            ("input", node.input, operator.inputs),
            ("output", node.output, operator.outputs),
        ):
            if is_plain and (len(names) != len(ports) or not all(names)):
                raise OperatorError(
                    f"{operator.op_type} takes {counted(len(ports), role)} ({', '.join(ports)}), "
                    f"but the node has {sum(map(bool, names))}: {list(names)}"
                )
        if undefined := [
            name for name in filter(None, node.input) if name not in self._model.value_names
        ]:
            raise OperatorError(f"nothing in the model produces its input {undefined[0]!r}")
        # The attributes of a node of another type are its plugin's to use or ignore.
        if (
            is_plain
            and node.attribute
            and node.op_type == operator.op_type
            and not operator.attributes
        ):
            raise OperatorError(
                f"{node.op_type} takes no attributes; remove {node.attribute[0].name!r}"
            )

    def _require_declared_dtypes(self, names: Sequence[str], outputs: list[TypeProto]) -> None:
        for name, output in zip(names, outputs, strict=False):
            declared = self._declared.get(name, output).tensor_type.elem_type
            if declared not in (0, output.tensor_type.elem_type):
                raise OperatorError(
                    f"it gives {dtypes.to_name(output.tensor_type.elem_type)}, but the model "
                    f"declares {name!r} as {dtypes.to_name(declared)}; correct the declaration"
                )

    def _origin(self, node: onnx.NodeProto, operator: Operator) -> str:
        origins = self._model.origins[operator]
        if (origin := origins.of(node, self._model.opsets)) is None:
            raise OperatorError(
                f"the model imports no opset for domain {node.domain!r}; add one to opset_import"
            )
        if not origins.has_plugin and origin not in origins:
            raise OperatorError(
                f"it is {origin}, but with no ONNX plugin the operator takes only {origins}; "
                "change the node's domain, or add a plugin that claims it"
            )
        return origin

    def _plan(
        self,
        plan: NodePlan,
        node: onnx.NodeProto,
        operator: Operator,
        inputs: list[TypeProto],
        constants: Mapping[str, TensorProto],
    ) -> list[TypeProto]:
        named = list(zip(node.input, inputs, strict=True))
        if not all(each.tensor_type.elem_type for name, each in named if name):
            if any(each.WhichOneof("value") not in (None, "tensor_type") for each in inputs):
                raise OperatorError("every input must be a tensor")
            if (signature := self._only_signature(node, operator, inputs)) is None:
                return []
            named = [
                (name, helper.make_tensor_type_proto(dtype, declared_shape(each)))
                for dtype, (name, each) in zip(signature, named, strict=False)
            ]
        described = operator.library.description
        values = constants if described["read_inputs"] else {}
        # What the model declares would only keep like nodes from sharing an answer.
        declared = (
            {} if described["infers_shapes"] and described["infers_dtypes"] else self._declared
        )
        request = make_request(
            [
                operand(each, self._ranges.get(name, ()), values.get(name)) if name else None
                for name, each in named
            ],
            [self._declared.get(name, each) for name, each in named],
            [declared.get(name, TypeProto()) for name in node.output],
            with_shapes=not described["infers_shapes"],
        )
        answer = self._answer(node, operator, plan.origin, request)
        self.requests[node.name] = request
        outputs = answer["outputs"][: len(node.output)]
        plan.ge_type, plan.attributes = answer["op_type"], dict(answer["attributes"])
        plan.input_dtypes = [each.dtype.name for each in request.inputs if each]
        plan.dtype = next(iter(plan.input_dtypes), None)
        plan.output_shapes = [copy.copy(output["shape"]) for output in outputs]
        if tiling := answer["tiling"]:
            plan.cores, plan.ub_bytes = tiling["cores"], tiling["ub_bytes"]
            plan.tile_elements, plan.tiling_key = tiling["tile_elements"], tiling["key"]
            plan.tiling_data = operator.tiling_values(tiling) if self._probe else {}
            for text in tiling["warnings"]:
                self.notes.setdefault(
                    text, f"node {node.name!r} has a fault that a device survives: {text}"
                )
        if labels := sorted(set(answer["input_formats"]) - {"ND"}):
            self.notes[operator, "formats"] = (
                f"{operator.op_type} has no kernel for format ND, so its inputs are taken as they "
                f"are for {' and '.join(labels)}; on a device GE may transpose them first"
            )
        return [_type(output) for output in outputs]

    def _answer(
        self, node: onnx.NodeProto, operator: Operator, origin: str | None, request: Request
    ) -> Json:
        """A refusal is not kept, since its words may name the node."""
        attributes = list(node.attribute)
        key = (operator, origin, request, *(each.SerializeToString() for each in attributes))
        plan = functools.partial(
            operator.library.plan,
            request.inputs,
            soc=self._model.soc,
            name=node.name,
            origin=origin,
            attributes=attributes,
            outputs=request.outputs,
        )
        if key not in self._answers and self._probe and operator not in self.not_run:
            try:
                self._answers[key] = plan(probe=True)
            except KernelBuildError as error:
                if error.is_refusal:
                    raise
                self.not_run[operator] = not_run(operator.op_type, error)
            except OperatorError as error:
                if "not-modelled" not in str(error):
                    raise
                self.not_run[operator] = not_run(operator.op_type, error)
        if key not in self._answers:
            self._answers[key] = plan(probe=False)
        return self._answers[key]

    def _only_signature(
        self, node: onnx.NodeProto, operator: Operator, inputs: list[TypeProto]
    ) -> list[int] | None:
        """The dtypes of all ports, if those that are known leave the operator no choice."""
        ports = [*inputs, *(self._declared.get(name, TypeProto()) for name in node.output)]
        if len(ports) != len(operator.inputs + operator.outputs) or not all(node.input):
            return None
        known = [port.tensor_type.elem_type for port in ports]
        signatures = operator.chip(self._model.soc)["signatures"]
        fitting = [
            signature
            for signature in ([*map(dtypes.from_name, names)] for names in signatures)
            if all(found in (0, wanted) for found, wanted in zip(known, signature, strict=True))
        ]
        if operator.is_default and len(fitting) > 1:  # mixed precision has to be declared
            fitting = [signature for signature in fitting if len({*signature}) == 1]
        return fitting[0] if len(fitting) == 1 else None


def _type(output: Json) -> TypeProto:
    shape = output["shape"] and [None if size < 0 else size for size in output["shape"]]
    return helper.make_tensor_type_proto(dtypes.from_name(output["dtype"]), shape)


def describe_type(value_type: TypeProto) -> str:
    element_type = value_type.tensor_type.elem_type
    dtype = dtypes.to_name(element_type) if element_type else "?"
    return dtype + format_shape(declared_shape(value_type))
