"""Exact counts and a modelled NPU time for each node, from the kernel run without data."""

import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

from ge_plugin.atc.shapes import choose_shapes
from ge_plugin.checking import NodePlan, Shape, check_prepared
from ge_plugin.chips import DEFAULT_SOC
from ge_plugin.errors import ModelError
from ge_plugin.feeds import InputShapes
from ge_plugin.native import Json, Operand, default_library
from ge_plugin.prepare import prepare
from ge_plugin.wording import counted
from onnx_export import dtypes
from onnx_export.model_io import ModelLike

MAX_ELEMENTS = 2**32  # every instruction is visited, so the work grows with the output


@dataclass(frozen=True)
class NodeProfile:
    """One node. Figures are None while a shape is open, and times on a chip with no cost model."""

    name: str
    dtype: str | None
    input_shapes: list[Shape]
    gm_bytes: int | None = None
    gm_read_bytes: int | None = None
    gm_written_bytes: int | None = None
    min_gm_bytes: int | None = None
    copies_in: int | None = None
    copies_out: int | None = None
    smallest_copy_bytes: int | None = None
    largest_copy_bytes: int | None = None
    vector_instructions: int | None = None
    scalar_instructions: int | None = None
    bank_conflicts: int | None = None
    ub_bytes: int | None = None
    cores: int | None = None
    imbalance: float | None = None
    modelled_us: float | None = None
    launch_us: float | None = None
    bound: str | None = None
    slowest_core: int | None = None
    busy_us: dict[str, float] | None = None


@dataclass(frozen=True)
class ProfileReport:
    """Counts are exact. Times are modelled, never measured."""

    soc: str
    vector_cores: int
    nodes: list[NodeProfile]

    @property
    def notes(self) -> list[str]:
        """Why figures are missing, if any are."""
        if not self.nodes:
            return ["the model has no AddCustom node; `addcustom rewrite` makes them from Add"]
        notes = []
        if unknown := sum(node.gm_bytes is None for node in self.nodes):
            notes.append(
                f"no figures for {unknown} of {counted(len(self.nodes), 'node')}, since a shape "
                "or dtype is not known before run time; --input-shape sets open dimensions"
            )
        if any(node.gm_bytes is not None and node.modelled_us is None for node in self.nodes):
            notes.append(f"{self.soc} has no modelled time, as no measurement stands behind one")
        return notes

    def to_dict(self) -> Json:
        """The report as `addcustom profile --json` prints it."""
        return {**dataclasses.asdict(self), "notes": self.notes}


class Event(NamedTuple):
    pipe: str
    instruction: str
    start_us: float  # since the core started, so after the launch
    duration_us: float
    bytes: int


class CoreTimeline(NamedTuple):
    core: int
    events: list[Event]
    truncated: bool


def profile(
    model: ModelLike, *, soc: str = DEFAULT_SOC, input_shapes: InputShapes | None = None
) -> ProfileReport:
    """Count what the kernel does for each AddCustom node, and model its time on an NPU.

    No data is read or computed. A node that the operator refuses raises ModelError.
    """
    prepared = prepare(model, default_library(), soc)
    (shapes,) = choose_shapes(prepared.proto.graph, input_shapes).cases()
    checked = check_prepared(prepared, shapes)
    checked.raise_for_problems()
    figures: dict[str, Json] = {}
    nodes = []
    for plan in checked.nodes:
        key = f"{plan.dtype}{plan.input_shapes}"
        if key not in figures:
            figures[key] = _figures(plan, checked.soc)
        nodes.append(NodeProfile(plan.name, plan.dtype, plan.input_shapes, **figures[key]))
    return ProfileReport(checked.soc, checked.vector_cores, nodes)


def timelines(node: NodeProfile, soc: str, max_events: int) -> list[CoreTimeline]:
    """The first `max_events` of each core, for a node that has a modelled time."""
    return [
        CoreTimeline(each["core"], [Event(*event) for event in each["events"]], each["truncated"])
        for each in _simulate(node, soc, max_events)["timeline"]
    ]


def _figures(plan: NodePlan, soc: str) -> Json:
    if plan.cores is None:
        return {}
    elements = max(math.prod(shape or ()) for shape in plan.output_shapes)
    if elements > MAX_ELEMENTS:
        raise ModelError(
            f"node {plan.name!r} gives {elements} elements, but profile takes at most "
            f"{MAX_ELEMENTS}; choose smaller shapes"
        )
    return {key: value for key, value in _simulate(plan, soc, 0).items() if key != "timeline"}


def _simulate(node: NodePlan | NodeProfile, soc: str, max_events: int) -> Json:
    dtype = dtypes.to_numpy(dtypes.from_name(str(node.dtype)))
    operands = [Operand(dtype, shape) for shape in node.input_shapes]
    plan = default_library().plan(operands, soc=soc, name=node.name, profile=True, trace=max_events)
    answer: Json = plan["profile"]
    return answer
