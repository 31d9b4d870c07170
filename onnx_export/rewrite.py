"""Turning Add into AddCustom, and back."""

from dataclasses import dataclass, field
from pathlib import Path

import onnx

from onnx_export import opsets
from onnx_export.fallback import PATTERN_MARK, detach, refuse_other_definition
from onnx_export.graphs import is_add_custom, label, walk
from onnx_export.inference import refuse_invalid_nodes
from onnx_export.model_io import (
    LoadedModel,
    ModelLike,
    PathLike,
    handed_back,
    load_model,
    refuse_overwrite,
    save_model,
)
from onnx_export.node import DOMAIN, OP_TYPE
from onnx_export.selection import DTypes, Patterns, Selection
from onnx_export.sites import are_plain, find_additions
from onnx_export.spelling import (
    attach_fallback,
    declare_alike,
    put_casts_before,
    ready_for_standard_nodes,
)

_FIRST_IR_WITH_DOMAINS = 3


@dataclass(frozen=True)
class SkippedAdd:
    """An Add that was left alone, and why."""

    name: str
    reason: str


@dataclass(frozen=True)
class FusibleAdd:
    """An Add that was replaced, so that the "bias", "LayerNorm" or "GELU" around it cannot fuse."""

    name: str
    pattern: str


@dataclass(frozen=True)
class RewriteResult:
    """The rewritten model and what changed. A node with no name goes by its output's."""

    model: onnx.ModelProto = field(repr=False)
    replaced: list[str]
    skipped: list[SkippedAdd]
    _source: Path | None = field(default=None, repr=False)
    fusible: list[FusibleAdd] = field(default_factory=list)

    def save(self, path: PathLike) -> Path:
        """Write the model, with its external weights beside it. The input is never replaced."""
        refuse_overwrite(path, self._source)
        return save_model(self.model, path, base_dir=self._source and self._source.parent)


def replace_adds(
    model: ModelLike | LoadedModel,
    *,
    dtypes: DTypes | None = None,
    include: Patterns | None = None,
    exclude: Patterns | None = None,
    skip_constants: bool = False,
    skip_fusible: bool = False,
    fallback: bool = True,
) -> RewriteResult:
    """Replace Add with AddCustom in a copy of the model, in If branches and functions too.

    Args:
        model: A path, bytes or a ModelProto. External weights are not loaded.
        dtypes: Replace only Adds of these dtypes, given as names or NumPy dtypes.
        include: Replace only Adds whose name matches one of these fnmatch patterns.
        exclude: Leave Adds whose name matches one of these patterns.
        skip_constants: Leave Adds that have a constant input, such as a bias.
        skip_fusible: Leave Adds that are part of a bias, a LayerNorm or a GELU.
        fallback: Define AddCustom in a local function, for tools that lack the kernel.
    """
    selection = Selection(dtypes, include, exclude, skip_constants, skip_fusible)
    loaded = load_model(model)
    proto = loaded.proto
    refuse_other_definition(proto)
    additions = find_additions(loaded)
    refuse_invalid_nodes(additions)

    were_standard = [each for each in additions if not is_add_custom(each.node)]
    replaced, skipped, fusible = [], [], []
    fused = [node for f in proto.functions if f.doc_string == PATTERN_MARK for node in f.node]
    for addition in additions:
        node = addition.node
        if is_add_custom(node) or any(node is each for each in fused):
            continue
        if reason := selection.reason_to_skip(addition):
            skipped.append(SkippedAdd(label(node), reason))
        else:
            node.op_type, node.domain = OP_TYPE, DOMAIN
            replaced.append(label(node))
            if addition.pattern:
                fusible.append(FusibleAdd(label(node), addition.pattern))

    detach(proto)
    opsets.import_custom(proto)
    if replaced:
        proto.ir_version = max(proto.ir_version, _FIRST_IR_WITH_DOMAINS)
    if fallback:
        ours = [each for each in additions if is_add_custom(each.node)]
        if not are_plain(ours):
            declare_alike(each for each in were_standard if is_add_custom(each.node))
        attach_fallback(loaded, ours)
    return RewriteResult(handed_back(proto, model), replaced, skipped, loaded.path, fusible)


def restore_adds(model: ModelLike | LoadedModel) -> onnx.ModelProto:
    """Return a copy with the standard Add in place of every AddCustom.

    For bool that is Or, and in mixed precision a Cast comes first.
    The opset rises only if Add needs that: to 14 for 8- and 16-bit integers, say.
    """
    loaded = load_model(model)
    proto = loaded.proto
    refuse_other_definition(proto)
    additions = [addition for addition in find_additions(loaded) if is_add_custom(addition.node)]
    refuse_invalid_nodes(additions)

    detach(proto)
    opsets.import_custom(proto)
    sites = [(a, a.sites[0]) for a in ready_for_standard_nodes(loaded, additions) if a.sites]
    importers = opsets.importers_using_add_custom(proto)
    put_casts_before(proto, [(a, s.narrow_input) for a, s in sites if s.narrow_input is not None])
    for addition, site in sites:
        if site.result_type == onnx.TensorProto.BOOL:
            addition.node.op_type = "Or"
            addition.node.ClearField("domain")
    for node, _ in walk(proto):
        if is_add_custom(node):
            node.op_type = "Add"
            node.ClearField("domain")
    for importer in importers:
        version = opsets.version_of(importer) or opsets.ensure_standard(proto)
        opsets.set_version(importer, "", version)
        opsets.drop_unused_custom(importer)
    return handed_back(proto, model)
