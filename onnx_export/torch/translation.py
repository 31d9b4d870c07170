"""How each of PyTorch's two ONNX exporters writes an operator."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnx.defs import OpSchema
from torch.onnx import symbolic_helper

from onnx_export.dtypes import OPERATOR_TYPES
from onnx_export.torch.registration import OnnxForm, TorchOperator
from onnx_export.torch.signature import LIST, Node
from onnx_export.torch.versions import require_dynamo_exporter

Written = dict[TorchOperator, OnnxForm]

_FIRST_TORCHSCRIPT_OPSET = 9
_TENSOR_TYPES = [
    f"tensor({TensorProto.DataType.Name(each).lower()})"
    for each in (*OPERATOR_TYPES, TensorProto.DOUBLE)
]
# The TorchScript exporter's codes for reading an argument, and for writing an attribute.
_READ_AS = {"bool": "b", "int": "i", "float": "f", "string": "s", "floats": "fs"}
_WRITTEN_AS = {
    AttributeProto.FLOAT: "f",
    AttributeProto.FLOATS: "f",
    AttributeProto.INT: "i",
    AttributeProto.INTS: "i",
    AttributeProto.STRING: "s",
    AttributeProto.TENSOR: "t",
}

_operators: list[TorchOperator] = []
_records: ContextVar[tuple[Written, ...]] = ContextVar("records", default=())


def make_exportable(operator: TorchOperator) -> None:
    _operators.append(operator)
    signature = operator.signature
    codes = ["v"] * len(signature.inputs)
    codes += [_READ_AS.get(each.type, "is") for each in signature.keywords.values()]

    def symbolic(graph: Any, *values: Any) -> Any:
        return _write_traced(operator, graph, values)

    parse = symbolic_helper.parse_args(*codes)  # type: ignore[arg-type]
    named = _with_parameters(symbolic, ["_graph_", *signature.arguments, *signature.keywords])
    register = torch.onnx.register_custom_op_symbolic  # type: ignore[attr-defined]
    register(operator.qualified_name, parse(named), _FIRST_TORCHSCRIPT_OPSET)


def translation_table() -> dict[Callable[..., Any], Callable[..., Any]]:
    """Return the `custom_translation_table` that `torch.onnx.export` needs by default.

    It has AddCustom, and every operator that has been loaded so far.
    """
    require_dynamo_exporter()
    return {operator.overload: _translation(operator) for operator in _operators}


@contextmanager
def recording() -> Iterator[Written]:
    """Collect the operators that either exporter writes."""
    written: Written = {}
    token = _records.set((*_records.get(), written))
    try:
        yield written
    finally:
        _records.reset(token)


def _layout(operator: TorchOperator, node: Node) -> tuple[OnnxForm, list[Any], int, int]:
    """The form, the inputs, and how many outputs the ONNX node and the operator have."""
    form, signature = operator.onnx_form(node), operator.signature
    for written in _records.get():
        written[operator] = form
    inputs = list(node.inputs)
    while not signature.takes_lists and inputs[-1] is None:
        inputs.pop()
    return form, inputs, *signature.output_counts(node)


def _translation(operator: TorchOperator) -> Callable[..., Any]:
    from onnxscript import ir, values  # Slow to import, and only this exporter uses it.

    signature = operator.signature

    def translate(*args: Any, **kwargs: Any) -> Any:
        node = signature.node(args, kwargs)
        form, inputs, count, total = _layout(operator, node)
        # An operator with a schema, because the exporter would inline a function.
        schema = _schema(form, len(inputs), count)
        write = values.Op(values.Opset(form.domain, form.version), form.op_type, schema)
        attributes = {each.name: ir.serde.deserialize_attribute(each) for each in form.attributes}
        outputs = write(*inputs, **attributes)
        outputs = [outputs] if count == 1 else list(outputs)
        return signature.result(node, outputs + [None] * (total - count))

    return _with_parameters(translate, [*signature.arguments, *signature.keywords])


def _with_parameters(function: Callable[..., Any], names: Sequence[str]) -> Callable[..., Any]:
    """Both exporters match a call against a function's parameters."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind, default=None) for name in names]
    vars(function)["__signature__"] = inspect.Signature(parameters)
    return function


def _schema(form: OnnxForm, input_count: int, output_count: int) -> OpSchema:
    type_name = AttributeProto.AttributeType.Name
    optional = OpSchema.FormalParameterOption.Optional
    names = [f"port {index}" for index in range(input_count + output_count)]
    ports = [OpSchema.FormalParameter(name, f"T {name}", param_option=optional) for name in names]
    return OpSchema(
        form.op_type,
        form.domain,
        form.version,
        inputs=ports[:input_count],
        outputs=ports[input_count:],
        type_constraints=[(f"T {name}", _TENSOR_TYPES, "") for name in names],
        attributes=[
            OpSchema.Attribute(each.name, getattr(OpSchema.AttrType, type_name(each.type)), "")
            for each in form.attributes
        ],
    )


def _write_traced(operator: TorchOperator, graph: Any, values: Sequence[Any]) -> Any:
    signature = operator.signature
    args = [
        list(value.node().inputs()) if port.kind == LIST else _unless_none(value)
        for port, value in zip(signature.inputs, values, strict=False)
    ]
    node = signature.node(args, dict(zip(signature.keywords, values[len(args) :], strict=True)))
    form, inputs, count, total = _layout(operator, node)
    outputs = graph.op(
        f"{form.domain}::{form.op_type}",
        *(_left_out(graph) if each is None else each for each in inputs),
        outputs=count,
        **{f"{each.name}_{_WRITTEN_AS[each.type]}": _value(each) for each in form.attributes},
    )
    outputs = [outputs] if count == 1 else list(outputs)
    for output, kind in zip(outputs, operator.traced_types(graph, node), strict=False):
        output.setType(kind)
    result = signature.result(node, outputs + [None] * (total - count))
    return graph.op("prim::ListConstruct", *result) if signature.returns_lists else result


def _unless_none(value: Any) -> Any:
    return None if value is None or value.node().mustBeNone() else value


def _left_out(graph: Any) -> Any:
    return graph.op("prim::Constant").setType(torch._C.OptionalType.ofTensor())


def _value(attribute: AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if isinstance(value, TensorProto):
        return torch.tensor(numpy_helper.to_array(value))
    return value.decode() if isinstance(value, bytes) else value
