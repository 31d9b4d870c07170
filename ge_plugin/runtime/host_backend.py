"""Runs a model in ONNX Runtime, with its operators' libraries registered."""

import ctypes
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

from ge_plugin.base.errors import ModelError, UsageError, model_errors
from ge_plugin.base.tensors import BFLOAT16, TensorSpec, declared_shape
from ge_plugin.graph.description import Description, raise_first
from ge_plugin.graph.model import Model
from ge_plugin.graph.requests import Request
from ge_plugin.native.library import OperatorLibrary, attribute_text, option_text
from ge_plugin.project.operator import Operator
from ge_plugin.runtime.ort_habits import copy_settings
from ge_plugin.runtime.weights import weights_in_reach
from onnx_export import DOMAIN, VERSION, dtypes

_LOG_FATAL_ONLY = 4  # each error reaches the caller as an exception already
_MAX_THREADS = 1024


class HostBackend:
    """Uses up the model, which it edits. `library_options` become `op_sim.*` session entries."""

    def __init__(
        self,
        description: Description,
        *,
        threads: int | None = None,
        optimize: bool = True,
        sess_options: Any = None,
        **library_options: object,
    ) -> None:
        model = description.model
        options = _session_options(threads, optimize, sess_options)
        domains = {f"domain.{each.op_type}": _domain(model, each) for each in model.operators}
        signatures = _bind_to_libraries(description)
        for key, value in {"soc": model.soc, **domains, **signatures, **library_options}.items():
            options.add_session_config_entry(f"op_sim.{key}", option_text(value))
        self._libraries = [operator.library for operator in model.operators]
        with (
            model_errors(),
            weights_in_reach(model, options) as source,
            _calling(self._libraries, "ONNX Runtime cannot load the model: "),
        ):
            for library in self._libraries:
                options.register_custom_ops_library(str(library.loaded_path))
            self.session = ort.InferenceSession(
                source,
                options,
                providers=["CPUExecutionProvider"],
                enable_fallback=False,
            )
        self.session.disable_fallback()

        graph = model.proto.graph
        declared = {value.name: value.type for value in (*graph.output, *graph.input)}
        self.inputs = _specs(self.session.get_inputs(), declared)
        self.optional_inputs = _specs(self.session.get_overridable_initializers(), declared)
        self.outputs = _specs(self.session.get_outputs(), declared)
        self._bfloat16_inputs = _bfloat16_names(self.inputs + self.optional_inputs)
        self._bfloat16_outputs = _bfloat16_names(self.outputs)

    def run(
        self, output_names: list[str], feeds: dict[str, Any], run_options: Any = None
    ) -> list[Any]:
        # onnxruntime converts no bfloat16 array in either direction; OrtValues carry the bits.
        with _calling(self._libraries):
            if self._bfloat16_outputs and not self._bfloat16_outputs.isdisjoint(output_names):
                values = {name: _to_ort_value(feed) for name, feed in feeds.items()}
                results = self.session.run_with_ort_values(output_names, values, run_options)
                return [_from_ort_value(result) for result in results]
            for name in self._bfloat16_inputs:
                if name in feeds:
                    feeds[name] = _to_ort_value(feeds[name])
            outputs: list[Any] = self.session.run(output_names, feeds, run_options)
            return outputs

    def close(self) -> None:
        """Nothing to do: ONNX Runtime frees the session once the last run in flight lets go."""


@contextmanager
def _calling(libraries: list[OperatorLibrary], failure: str = "") -> Iterator[None]:
    """Goes around a call of ONNX Runtime, whose errors share no base class."""
    with ExitStack() as stack:
        for library in libraries:
            stack.enter_context(library.calling())
        try:
            yield
        except Exception as error:
            raise ModelError(failure + _reason(error)) from error


def _session_options(threads: int | None, optimize: bool, given: Any) -> Any:
    options = ort.SessionOptions()
    options.log_severity_level = _LOG_FATAL_ONLY
    if given is not None:
        copy_settings(given, options)
    if threads is not None:
        if not isinstance(threads, int | np.integer) or not 1 <= threads <= _MAX_THREADS:
            raise UsageError(f"threads is {threads!r}; expected a number from 1 to {_MAX_THREADS}")
        options.intra_op_num_threads = int(threads)
    if not optimize:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return options


def _bind_to_libraries(description: Description) -> dict[str, str]:
    """Refuse bad nodes, as ONNX Runtime's own words for them are unreadable; respell the rest.

    Gives the session entries that make the libraries register ops with just these nodes' types.
    """
    model = description.model
    _refuse_other_kernels(model)
    raise_first(description.problems)
    signatures: dict[Operator, dict[str, None]] = {}
    for node, operator in model.operator_nodes:
        texts = {"origin": description.plans[node.name].origin}
        texts["attributes"] = attribute_text(list(node.attribute), operator.library)
        node.domain, node.op_type = _domain(model, operator), operator.op_type
        signatures.setdefault(operator, {})
        if request := description.requests.get(node.name):
            texts["output_shapes"] = request.output_shapes
            signature = _signature(request, description.types[node.name].outputs)
            signatures[operator][signature] = None
            node.op_type += f"_{signature}"
            for names in (node.input, node.output):
                names[:] = list(filter(None, names))
        del node.attribute[:]
        node.attribute.extend(
            onnx.helper.make_attribute(f"op_sim.{key}", text) for key, text in texts.items() if text
        )
    for domain in sorted({node.domain for node, _ in model.operator_nodes} - set(model.opsets)):
        model.proto.opset_import.add(domain=domain, version=VERSION)
    for operator in signatures:
        for reason in operator.graph_refusals:
            message = f"{operator.op_type} runs here as aclnn would call it, but {reason}"
            warnings.warn(message, stacklevel=5)  # at the caller of InferenceSession
    return {
        f"signature.{operator.op_type}.{number}": signature
        for operator, found in signatures.items()
        for number, signature in enumerate(found)
    }


def _signature(request: Request, outputs: list[onnx.TypeProto]) -> str:
    """As op_sim/src/ort/register.cc reads it.

    Such a name has one kernel, so ONNX Runtime cannot run a lone float16 node in float32.
    """
    sides = (
        [dtypes.from_numpy(each.dtype) if each else 0 for each in request.inputs],
        [each.tensor_type.elem_type for each in outputs],
    )
    return "_".join("".join(chr(ord("A") + code) for code in side) for side in sides)


def _domain(model: Model, operator: Operator) -> str:
    """ONNX Runtime takes each domain from one library alone."""
    return DOMAIN if operator is model.operators[0] else f"{DOMAIN}.{operator.op_type}"


def _refuse_other_kernels(model: Model) -> None:
    """A result of ONNX Runtime's own kernel must not pass for the operator's."""
    for note in model.fallbacks():
        warnings.warn(note, stacklevel=6)
    for note in model.unclaimed():
        if not model.operator_nodes:
            raise ModelError(note)
        warnings.warn(note, stacklevel=6)  # at the caller of InferenceSession


def _specs(arguments: list[Any], declared: dict[str, onnx.TypeProto]) -> list[TensorSpec]:
    specs = []
    for argument in arguments:
        tensor = re.fullmatch(r"tensor\((\w+)\)", argument.type)
        dtype = dtypes.NUMPY_DTYPES.get(dtypes.from_name(tensor[1])) if tensor else None
        # onnxruntime gives [] both for a scalar and for an unknown rank.
        shape = argument.shape or declared_shape(declared[argument.name])
        specs.append(TensorSpec(argument.name, argument.type, shape, dtype))
    return specs


def _bfloat16_names(specs: list[TensorSpec]) -> set[str]:
    return {spec.name for spec in specs if spec.type == "tensor(bfloat16)"}


def _to_ort_value(feed: Any) -> Any:
    array = np.asarray(feed, order="C")
    if array.dtype == BFLOAT16:
        return ort.OrtValue.ortvalue_from_numpy_with_onnx_type(
            array.view(np.uint16), onnx.TensorProto.BFLOAT16
        )
    return ort.OrtValue.ortvalue_from_numpy(array)


def _from_ort_value(value: Any) -> Any:
    if value.data_type() != "tensor(bfloat16)":
        return np.array(value.numpy())
    array = np.empty(value.shape(), BFLOAT16)
    if array.size:
        ctypes.memmove(array.ctypes.data, value.data_ptr(), array.nbytes)
    return array


def _reason(error: Exception) -> str:
    """ONNX Runtime's message without its status codes, down to the innermost failing node."""
    text = re.sub(r"\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error)).strip()
    # Some messages start with a source file, a line and a C++ signature.
    text = re.sub(r"\S+\.(?:h|cc):\d+ [^()]*\((?:[^()]|\([^()]*\))*\)(?: const)? ", "", text)
    if opset := re.search(r"Opset (\d+) is under development.* till opset (\d+)", text, re.S):
        return (
            f"it imports opset {opset[1]}, but this version takes at most {opset[2]}; "
            "give make_model a lower one in opset_imports, or upgrade onnxruntime"
        )
    failed = re.fullmatch(
        r".*while running \S+ node\. Name:'(.*?)' Status Message: (.*)", text, re.S
    )
    if failed is None:
        return text
    return failed[2] if f"'{failed[1]}'" in failed[2] else f"node {failed[1]!r}: {failed[2]}"
