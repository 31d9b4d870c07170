"""Replaces the subgraphs that match operators' patterns."""

import functools
from collections.abc import Sequence

from ge_plugin.base.errors import ModelError, ProjectError, model_errors
from ge_plugin.base.progress import stage
from ge_plugin.base.wording import counted
from ge_plugin.fusion import functions
from ge_plugin.fusion.casts import Folding, renew_fallback
from ge_plugin.fusion.result import FuseResult
from ge_plugin.fusion.workpiece import Workpiece
from ge_plugin.project.operator import Names, Operator, Projects, built_in_operators, operators_for
from ge_plugin.project.pattern import FILE, Pattern
from ge_plugin.runtime.feeds import Dims, InputShapes
from onnx_export import DOMAIN, OP_TYPE, VERSION, opsets
from onnx_export.model_io import LoadedModel, ModelLike, handed_back
from onnx_export.selection import Patterns, first_match, name_patterns


def fuse(
    model: ModelLike | LoadedModel,
    *,
    project: Projects = None,
    op: Names = None,
    soc: str | None = None,
    input_shapes: InputShapes | None = None,
    dims: Dims | None = None,
    include: Patterns | None = None,
    exclude: Patterns | None = None,
    fallback: bool = True,
) -> FuseResult:
    """In a copy of the model, replace each subgraph that an operator's pattern.onnxtxt describes.

    The operators are those of `project` and then the shipped ones, or with `op` just those chosen.
    Last, AddCustom takes in each Cast to float32 that only additions read.
    Each judges a match for `soc`, at the sizes of `input_shapes` and `dims` or at trial sizes.
    `include` and `exclude` are fnmatch patterns for the name of any node of a match.
    `fallback` adds the pattern as a local function, for runtimes that lack the kernel.
    """
    from ge_plugin.fusion.search import Search  # onnxscript is slow to import

    chosen = operators_for(project, op)
    patterns = _patterns([each for each in chosen if not each.is_default], with_shipped=not op)
    # A project's own AddCustom would get the nodes, and may not widen.
    folds = next((each.is_default for each in chosen if each.op_type == OP_TYPE), not op)
    with model_errors():
        keep = functools.partial(
            _reason_to_keep,
            ["*"] if include is None else name_patterns("include", include),
            [] if exclude is None else name_patterns("exclude", exclude),
        )
        work = Workpiece(model, chosen, soc, input_shapes, dims)
        needed_a_kernel = OP_TYPE not in work.functions and bool(work.nodes_of(OP_TYPE))
        search, folding = Search(work, patterns, keep), Folding(work, keep)
        with stage("matching patterns"):
            search.run()
            if folds:
                folding.run()
    notes = [f"inlined {counted(work.inlined_functions, 'local function')}"]
    notes = notes if work.inlined_functions else []
    notes += folding.notes()
    if search.fused or folding.fused:
        _import_domain(work)
    for pattern in patterns.values():
        if not any(each.op_type == pattern.op_type for each in search.fused):
            continue
        work.functions.pop(pattern.op_type, None)
        known = next(iter(work.probes))
        uses = [
            (node, search.input_types.get(node.name) or known[node.name].inputs)
            for node in work.nodes_of(pattern.op_type)
        ]
        if fallback and (reason := functions.attach(work.proto, pattern, uses, work.opset)):
            notes.append(_no_fallback(pattern.op_type, reason))
    result = LoadedModel(work.finished(), work.folder)
    wanted = fallback and not needed_a_kernel
    if folding.fused and (reason := renew_fallback(result, wanted=wanted)):
        notes.append(_no_fallback(OP_TYPE, reason))
    fused, skipped = search.fused + folding.fused, search.skipped + folding.skipped
    with model_errors():
        return FuseResult(handed_back(result.proto, model), fused, skipped, [], notes, work.path)


def _no_fallback(op_type: str, reason: str) -> str:
    return f"{op_type} has no fallback, so stock ONNX Runtime cannot run the model: {reason}"


def _patterns(chosen: Sequence[Operator], with_shipped: bool) -> dict[Operator, Pattern]:
    """The user's operators come first, and among equals the one that fuses most nodes."""
    for operator in chosen:
        if operator.pattern is None:
            raise ProjectError(
                f"{operator.op_type} has no pattern, so there is nothing to look for; "
                f"write a function of that name in {operator.sources.root / FILE}"
            )
    replaced = {each.op_type for each in chosen}
    shipped = [
        each for each in built_in_operators() if with_shipped and each.op_type not in replaced
    ]
    patterns: dict[Operator, Pattern] = {}
    for group in (chosen, shipped):
        found = [(each, each.pattern) for each in group if each.pattern]
        patterns |= dict(sorted(found, key=lambda pair: -len(pair[1].spellings[0].steps)))
    return patterns


def _reason_to_keep(include: list[str], exclude: list[str], names: Sequence[str]) -> str | None:
    if not any(first_match(name, include) for name in names):
        return "no name in it matches an include pattern"
    found = next(filter(None, (first_match(name, exclude) for name in names)), None)
    return found and f"a name in it matches the exclude pattern {found!r}"


def _import_domain(work: Workpiece) -> None:
    if (found := opsets.version_of(work.proto, DOMAIN)) not in (None, VERSION):
        raise ModelError(
            f"the model imports the domain {DOMAIN!r} at version {found}, but fused nodes need "
            f"version {VERSION}; import that version, or move the other operators elsewhere"
        )
    opsets.set_version(work.proto, DOMAIN, VERSION)
