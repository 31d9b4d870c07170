"""Watches the launches of a run, and compares each with its operator's reference."""

import functools
import math
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from ge_plugin.base.comparison import Tolerance, compare
from ge_plugin.base.errors import ModelError, ProjectError
from ge_plugin.base.tensors import Array, format_shape
from ge_plugin.base.wording import counted
from ge_plugin.graph.model import Model
from ge_plugin.native.findings import Finding
from ge_plugin.native.library import Json
from ge_plugin.project.operator import Operator
from ge_plugin.project.reference import Reference
from ge_plugin.verification.approximation import ApproximateCall, SkewedRuns, least_rtol
from ge_plugin.verification.mismatch import describe_mismatch
from ge_plugin.verification.report import NodeVerdict
from ge_plugin.verification.saturation import saturated

References = Mapping[Operator, Reference]
Dump = dict[str, Array]  # by "node:value", and "node:value:expected"

_PART_ELEMENTS = 1 << 20


class _Node:
    """What a launch does not say. Make it before a session respells the node."""

    def __init__(self, model: Model, node: onnx.NodeProto, operator: Operator) -> None:
        self.operator = operator
        self.inputs, self.outputs = list(node.input), list(node.output)
        self.skewed = SkewedRuns(model, node, operator)
        ports = operator.library.description["outputs"]
        self.optional_outputs = sum(port["kind"] == "optional" for port in ports)


class Judge:
    def __init__(self, model: Model, references: References, dump: Dump | None = None) -> None:
        """`dump` gets each node's arrays, from its first run that fails or else its last."""
        self.verdicts = {node.name: NodeVerdict(node.name) for node, _ in model.operator_nodes}
        self.operators = {node.name: each for node, each in model.operator_nodes}
        self.launches: Counter[str] = Counter()
        self.findings: list[Finding] = []
        self.signatures: dict[str, list[str]] = {}  # the dtypes of each node that ran
        self.tolerances: set[Tolerance] = set()  # those of the outputs that were compared
        self.stopped = False  # a kernel could not finish, which ends the run
        self._first: dict[object, Finding] = {}
        self._nodes = {node.name: _Node(model, node, each) for node, each in model.operator_nodes}
        self._references = references
        self._dump = dump
        self._saturates = model.chip["saturates"]
        self._lock = threading.Lock()

    def observe(self, given: list[Array | None], outputs: list[Array | None], launch: Json) -> None:
        with self._lock:
            verdict, node = self.verdicts[launch["node"]], self._nodes[launch["node"]]
            had_failed = verdict.mismatches or verdict.findings
            verdict.runs += 1
            verdict.dtype = launch["dtype"]
            verdict.attributes = launch["attributes"]
            self.signatures[verdict.name] = launch["signature"]
            if launch["cores"]:
                self.launches[launch["dtype"]] += 1
            for fields in launch["findings"]:
                self._note(verdict, Finding.from_json(verdict.name, fields))
            arrays = _named(node.inputs, given)
            if launch["finished"]:
                calls = [ApproximateCall(**fields) for fields in launch["approximate"]]
                verdict.approximate = list(dict.fromkeys([*verdict.approximate, *calls]))
                verdict.elements += sum(found.size for found in outputs if found is not None)
                expected = self._judge(verdict, given, outputs, approximate=bool(calls))
                arrays |= _named(node.outputs, outputs) | expected
            else:
                self.stopped = True
            if self._dump is not None and not had_failed:
                self._dump |= {f"{verdict.name}:{name}": arrays[name].copy() for name in arrays}

    def _judge(
        self,
        verdict: NodeVerdict,
        given: list[Array | None],
        outputs: list[Array | None],
        approximate: bool,
    ) -> Dump:
        """Gives what was expected."""
        node = self._nodes[verdict.name]
        reference = self._references[node.operator]
        if reference.compute is None:
            return {}
        verdict.compared = True
        inputs = [each for each in given if each is not None]
        compute = functools.partial(_with_gaps, reference.compute, given, verdict.attributes)
        wanted = {}
        for index, found in enumerate(outputs):
            if found is None:
                continue
            name, tolerance = node.outputs[index], reference.tolerance(found.dtype.name)
            self.tolerances.add(tolerance)
            output = functools.partial(_output, compute, index, len(outputs), node.optional_outputs)
            needs_whole = approximate or self._dump is not None or not reference.is_elementwise
            if not needs_whole and _equal_in_parts(found, inputs, output):
                continue
            wanted[name] = expected = _Expected(inputs, output, self._saturates, tolerance)
            _compare(verdict, found, expected)
            if verdict.first_mismatch is None and (at := verdict.first_index) is not None:
                store = node.operator.library.last_store(found, at)
                verdict.first_mismatch = describe_mismatch(
                    name, at, found, expected.values, _named(node.inputs, given), store
                )
                verdict.first_output = name if len(outputs) > 1 else None
        if approximate and not (verdict.mismatches or verdict.findings):
            for skewed in node.skewed.on(given, outputs):
                _compare_skewed(verdict, skewed, [*wanted.values()])
        return {f"{name}:expected": each.values for name, each in wanted.items()}

    def _note(self, verdict: NodeVerdict, finding: Finding) -> None:
        if earlier := self._first.get(finding.identity):
            earlier.count += finding.count
        else:
            self._first[finding.identity] = finding
            self.findings.append(finding)
            verdict.findings += 1


class _Expected:
    """One output of the reference."""

    def __init__(
        self,
        inputs: list[Array],
        compute: Callable[[Sequence[Array]], Array],
        saturates: bool,
        tolerance: Tolerance,
    ) -> None:
        self.values = compute(inputs)
        self.saturates = saturates
        self.tolerance = tolerance
        self._saturated = functools.cache(lambda: saturated(self.values, inputs, compute))

    def excuse(self, found: Array) -> Array:
        """`found`, with the expected value wherever the chip's saturation explains another."""
        if not self.saturates:
            return found
        return np.where((found == self._saturated()) & (found != self.values), self.values, found)


def _named(names: list[str], arrays: list[Array | None]) -> dict[str, Array]:
    return {name: each for name, each in zip(names, arrays, strict=False) if each is not None}


def _equal_in_parts(
    found: Array, inputs: list[Array], compute: Callable[[Sequence[Array]], Array]
) -> bool:
    """Spares a second array as large as the output, unless there is a difference to explain."""
    shape = np.broadcast_shapes(*(each.shape for each in inputs))
    if found.size <= _PART_ELEMENTS or found.shape != shape:
        return False
    parts = np.nditer([found, *inputs], ["external_loop", "buffered"], buffersize=_PART_ELEMENTS)
    for part, *operands in parts:
        expected = compute(operands)
        if expected.dtype != part.dtype or compare(part, expected).mismatches:
            return False
    return True


def _compare(verdict: NodeVerdict, found: Array, wanted: _Expected) -> None:
    expected, tolerance = wanted.values, wanted.tolerance
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise ModelError(
            f"node {verdict.name!r} gave {found.dtype}{format_shape(found.shape)}, "
            f"but NumPy gives {expected.dtype}{format_shape(expected.shape)}; "
            "the reference must return the output's dtype and shape"
        )
    difference = compare(found, expected, tolerance)
    if (differing := difference.mismatches) and wanted.saturates:
        difference = compare(wanted.excuse(found), expected, tolerance)
        verdict.chip_dependent += differing - difference.mismatches
    verdict.mismatches += difference.mismatches
    if verdict.first_index is None:
        verdict.first_index = difference.first_index
    if verdict.max_ulp is None or difference.max_ulp is None:
        verdict.max_ulp = None
    else:
        verdict.max_ulp = max(verdict.max_ulp, difference.max_ulp)


def _compare_skewed(
    verdict: NodeVerdict, outputs: list[Array] | None, wanted: list[_Expected]
) -> None:
    passes, rtol = (False, math.inf) if outputs is None else (True, 0.0)
    for output, expected in zip(outputs or (), wanted, strict=False):
        found, tolerance = expected.excuse(output), expected.tolerance
        passes &= not compare(found, expected.values, tolerance).mismatches
        rtol = max(rtol, least_rtol(found, expected.values, float(tolerance.atol)))
    if verdict.passes_with_device_error is not None:
        passes &= verdict.passes_with_device_error
        rtol = max(rtol, math.inf if verdict.rtol_needed is None else verdict.rtol_needed)
    verdict.passes_with_device_error = passes
    verdict.rtol_needed = rtol if math.isfinite(rtol) else None


def _with_gaps(
    reference: Callable[..., Any], given: list[Array | None], attributes: Json, *inputs: Array
) -> Any:
    """Calls the reference with None in the place of each optional input that is left out."""
    present = iter(inputs)
    return reference(*(None if each is None else next(present) for each in given), **attributes)


def _output(
    reference: Callable[..., Any], index: int, count: int, spare: int, inputs: Sequence[Array]
) -> Array:
    """`spare` more results may follow, for optional outputs that the node does not take."""
    with np.errstate(all="ignore"):  # overflow and NaN are results like any other
        result = reference(*inputs)
    results = result if isinstance(result, tuple) else () if result is None else (result,)
    if not count <= len(results) <= count + spare:
        raise ProjectError(
            f"the reference returns {counted(len(results), 'array')}, but the operator has "
            f"{counted(count, 'output')}; return an array, or a tuple with one for each"
        )
    return np.asarray(results[index])
