"""Each AddCustom node against NumPy, on the inputs that it really received."""

import dataclasses
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ge_plugin.chips import DEFAULT_SOC
from ge_plugin.comparison import compare
from ge_plugin.errors import ModelError
from ge_plugin.feeds import InputShapes, complete_feeds
from ge_plugin.native import Json, default_library
from ge_plugin.prepare import PreparedModel, prepare
from ge_plugin.session import CheckedRunner
from ge_plugin.tensors import Array, format_shape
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
    first_index: tuple[int, ...] | None = None
    max_ulp: int | None = 0  # None when a NaN stands against a number

    @property
    def status(self) -> str:
        if self.runs == 0:
            return "not run"
        return "mismatch" if self.mismatches else "exact"


@dataclass(frozen=True)
class VerifyReport:
    soc: str
    nodes: list[NodeVerdict]
    launches: dict[str, int]
    input_shapes: dict[str, tuple[int, ...]]

    @property
    def ok(self) -> bool:
        """The kernel ran, and nothing differed."""
        return bool(self.launches) and not any(node.mismatches for node in self.nodes)

    @property
    def summary(self) -> str:
        counts, total = Counter(node.status for node in self.nodes), len(self.nodes)
        if total == 0:
            return "the model has no AddCustom node; `addcustom rewrite` makes them from Add nodes"
        if counts["mismatch"]:
            return f"{counts['mismatch']} of {total} AddCustom nodes differ from NumPy"
        if not self.launches:
            return "these inputs launched no AddCustom kernel, so nothing was verified; give others"
        idle = f"; {counts['not run']} did not run on these inputs" if counts["not run"] else ""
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
) -> VerifyReport:
    """Run `model` once and compare what each AddCustom node wrote with NumPy's sum.

    Inputs that `feeds` lacks get seeded random data, shaped by `input_shapes` where it names them.
    """
    prepared = prepare(model, default_library(), soc)
    return verify_prepared(prepared, np.add, feeds or {}, input_shapes=input_shapes, seed=seed)


def verify_prepared(
    model: PreparedModel,
    reference: Reference,
    feeds: Mapping[str, Any],
    *,
    input_shapes: InputShapes | None = None,
    seed: int = 0,
) -> VerifyReport:
    from ge_plugin.host_backend import HostBackend  # loads onnxruntime

    judge = _Judge([node.name for node in model.operator_nodes()], reference)
    if not judge.verdicts:
        return VerifyReport(model.soc, [], {}, {})
    full_range = model.inputs_of_operator_alone()
    with model.library.observing(judge.observe) as observer:
        # Optimisers would fold or merge nodes, which would then look as if they had not run.
        runner = CheckedRunner(HostBackend(model, optimize=False, checked=True, observer=observer))
        try:
            feeds = complete_feeds(
                runner.get_inputs(),
                feeds,
                input_shapes=input_shapes,
                seed=seed,
                full_range=full_range,
            )
            runner.run(None, feeds)
        finally:
            runner.close()
    shapes = {name: feed.shape for name, feed in feeds.items() if isinstance(feed, np.ndarray)}
    return VerifyReport(model.soc, list(judge.verdicts.values()), dict(judge.launches), shapes)


class _Judge:
    def __init__(self, names: list[str], reference: Reference) -> None:
        self.verdicts = {name: NodeVerdict(name) for name in names}
        self.launches: Counter[str] = Counter()
        self._reference = reference
        self._lock = threading.Lock()

    def observe(self, inputs: list[Array], outputs: list[Array], launch: Json) -> None:
        with np.errstate(all="ignore"):  # overflow and NaN are results like any other
            result = self._reference(*inputs)
        wanted = result if isinstance(result, tuple) else (result,)
        with self._lock:
            verdict = self.verdicts[launch["node"]]
            verdict.runs += 1
            verdict.dtype = launch["dtype"]
            if launch["cores"]:
                self.launches[launch["dtype"]] += 1
            for found, expected in zip(outputs, wanted, strict=True):
                _record(verdict, found, np.asarray(expected))


def _record(verdict: NodeVerdict, found: Array, expected: Array) -> None:
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise ModelError(
            f"node {verdict.name!r} gave {found.dtype}{format_shape(found.shape)}, "
            f"but NumPy gives {expected.dtype}{format_shape(expected.shape)}"
        )
    difference = compare(found, expected)
    verdict.elements += found.size
    verdict.mismatches += difference.mismatches
    if verdict.first_index is None:
        verdict.first_index = difference.first_index
    if verdict.max_ulp is None or difference.max_ulp is None:
        verdict.max_ulp = None
    else:
        verdict.max_ulp = max(verdict.max_ulp, difference.max_ulp)
