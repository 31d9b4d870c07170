"""Each AddCustom node against NumPy, on the inputs that it really received."""

import dataclasses
import functools
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ge_plugin.chips import DEFAULT_SOC
from ge_plugin.comparison import compare
from ge_plugin.errors import ModelError
from ge_plugin.feeds import InputShapes, complete_feeds
from ge_plugin.findings import Finding
from ge_plugin.native import Json, default_library
from ge_plugin.prepare import PreparedModel, prepare
from ge_plugin.saturation import saturated
from ge_plugin.session import CheckedRunner
from ge_plugin.tensors import Array, format_shape
from ge_plugin.wording import counted
from onnx_export.model_io import ModelLike

Reference = Callable[..., Any]


@dataclass
class NodeVerdict:
    """One node, over all the times it ran."""

    name: str
    dtype: str | None = None
    runs: int = 0
    elements: int = 0
    mismatches: int = 0
    chip_dependent: int = 0  # differ from NumPy just as the chip's saturation mode makes them
    findings: int = 0
    first_index: tuple[int, ...] | None = None
    max_ulp: int | None = 0  # None when a NaN stands against a number

    @property
    def status(self) -> str:
        if self.runs == 0:
            return "not run"
        if self.mismatches:
            return "mismatch"
        if self.findings:
            return "findings"
        return "chip-dependent" if self.chip_dependent else "exact"


@dataclass(frozen=True)
class VerifyReport:
    soc: str
    nodes: list[NodeVerdict]
    launches: dict[str, int]
    input_shapes: dict[str, tuple[int, ...]]
    findings: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """The kernel ran, nothing differed, and the checker found nothing."""
        return bool(self.launches) and not any(n.mismatches or n.findings for n in self.nodes)

    @property
    def summary(self) -> str:
        counts, total = Counter(node.status for node in self.nodes), len(self.nodes)
        if total == 0:
            return "the model has no AddCustom node; `addcustom rewrite` makes them from Add nodes"
        if self.findings:
            codes = ", ".join(dict.fromkeys(finding.code for finding in self.findings))
            return f"the checker has {counted(len(self.findings), 'finding')}: {codes}"
        if counts["mismatch"]:
            return f"{counts['mismatch']} of {total} AddCustom nodes differ from NumPy"
        if not self.launches:
            return "these inputs launched no AddCustom kernel, so nothing was verified; give others"
        idle = f"; {counts['not run']} did not run on these inputs" if counts["not run"] else ""
        if counts["chip-dependent"]:
            idle += f"; {counts['chip-dependent']} differ only where {self.soc} saturates"
        return f"{counts['exact']} of {total} AddCustom nodes match NumPy bit for bit{idle}"

    def to_dict(self) -> Json:
        """The report as `addcustom verify --json` prints it."""
        nodes = [{**dataclasses.asdict(node), "status": node.status} for node in self.nodes]
        return {"ok": self.ok, "summary": self.summary, **dataclasses.asdict(self), "nodes": nodes}


def verify(
    model: ModelLike,
    feeds: Mapping[str, Any] | None = None,
    *,
    soc: str = DEFAULT_SOC,
    input_shapes: InputShapes | None = None,
    seed: int = 0,
    auto_sync: bool = True,
) -> VerifyReport:
    """Run `model` once under the checker, and compare each AddCustom node with NumPy's sum.

    Inputs that `feeds` lacks get seeded random data, shaped by `input_shapes` where it names them.
    `auto_sync=False` checks a kernel that is compiled with --cce-auto-sync=off.
    """
    prepared = prepare(model, default_library(), soc)
    return verify_prepared(
        prepared, np.add, feeds or {}, input_shapes=input_shapes, seed=seed, auto_sync=auto_sync
    )


def verify_prepared(
    model: PreparedModel,
    reference: Reference,
    feeds: Mapping[str, Any],
    *,
    input_shapes: InputShapes | None = None,
    seed: int = 0,
    auto_sync: bool = True,
) -> VerifyReport:
    from ge_plugin.host_backend import HostBackend  # loads onnxruntime

    saturates = model.library.chip(model.soc)["saturates"]
    judge = _Judge([node.name for node in model.operator_nodes()], reference, saturates)
    if not judge.verdicts:
        return VerifyReport(model.soc, [], {}, {})
    full_range = model.inputs_of_operator_alone()
    with model.library.observing(judge.observe) as observer:
        # Optimisers would fold or merge nodes, which would then look as if they had not run.
        runner = CheckedRunner(
            HostBackend(
                model, optimize=False, checked=True, auto_sync=bool(auto_sync), observer=observer
            )
        )
        try:
            feeds = complete_feeds(
                runner.get_inputs(),
                feeds,
                input_shapes=input_shapes,
                seed=seed,
                full_range=full_range,
            )
            runner.run(None, feeds)
        except ModelError:
            if not judge.stopped:
                raise
        finally:
            runner.close()
    shapes = {name: feed.shape for name, feed in feeds.items() if isinstance(feed, np.ndarray)}
    return VerifyReport(
        model.soc, list(judge.verdicts.values()), dict(judge.launches), shapes, judge.findings
    )


class _Judge:
    def __init__(self, names: list[str], reference: Reference, saturates: bool) -> None:
        self.verdicts = {name: NodeVerdict(name) for name in names}
        self.launches: Counter[str] = Counter()
        self.findings: list[Finding] = []
        self.stopped = False  # a kernel could not finish, which ends the run
        self._reference = reference
        self._saturates = saturates
        self._lock = threading.Lock()

    def observe(self, inputs: list[Array], outputs: list[Array], launch: Json) -> None:
        with self._lock:
            verdict = self.verdicts[launch["node"]]
            verdict.runs += 1
            verdict.dtype = launch["dtype"]
            if launch["cores"]:
                self.launches[launch["dtype"]] += 1
            for fields in launch["findings"]:
                self._note(verdict, Finding.from_json(verdict.name, fields))
            if not launch["finished"]:
                self.stopped = True
                return
            for index, found in enumerate(outputs):
                self._compare(verdict, found, inputs, functools.partial(self._expected, index))

    def _note(self, verdict: NodeVerdict, finding: Finding) -> None:
        if earlier := next(filter(finding.repeats, self.findings), None):
            earlier.count += finding.count
        else:
            self.findings.append(finding)
            verdict.findings += 1

    def _expected(self, index: int, inputs: Sequence[Array]) -> Array:
        with np.errstate(all="ignore"):  # overflow and NaN are results like any other
            result = self._reference(*inputs)
        return np.asarray(result[index] if isinstance(result, tuple) else result)

    def _compare(
        self,
        verdict: NodeVerdict,
        found: Array,
        inputs: list[Array],
        compute: Callable[[Sequence[Array]], Array],
    ) -> None:
        expected = compute(inputs)
        if (found.dtype, found.shape) != (expected.dtype, expected.shape):
            raise ModelError(
                f"node {verdict.name!r} gave {found.dtype}{format_shape(found.shape)}, "
                f"but NumPy gives {expected.dtype}{format_shape(expected.shape)}"
            )
        difference = compare(found, expected)
        if difference.mismatches and self._saturates:
            differing = difference.mismatches
            excused = found == saturated(expected, inputs, compute)
            difference = compare(np.where(excused & (found != expected), expected, found), expected)
            verdict.chip_dependent += differing - difference.mismatches
        verdict.elements += found.size
        verdict.mismatches += difference.mismatches
        if verdict.first_index is None:
            verdict.first_index = difference.first_index
        if verdict.max_ulp is None or difference.max_ulp is None:
            verdict.max_ulp = None
        else:
            verdict.max_ulp = max(verdict.max_ulp, difference.max_ulp)
