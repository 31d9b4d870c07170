"""Keeping opset imports in step with the nodes that need them."""

import onnx

from onnx_export.errors import OnnxExportError
from onnx_export.graphs import STANDARD_DOMAINS, Scope, is_add_custom, walk, walk_scope
from onnx_export.node import DOMAIN, VERSION

Importer = onnx.ModelProto | onnx.FunctionProto

ADD_BROADCASTS_SINCE = 7
ADD_TAKES_ALL_TYPES_SINCE = 14


def all_importers(model: onnx.ModelProto) -> list[Importer]:
    """Return the model and its local functions, each of which has its own imports."""
    return [model, *model.functions]


def version_of(importer: Importer, domain: str = "") -> int | None:
    """Return the imported version of a domain, by default the standard one."""
    names = STANDARD_DOMAINS if domain in STANDARD_DOMAINS else (domain,)
    return next((entry.version for entry in importer.opset_import if entry.domain in names), None)


def set_version(importer: Importer, domain: str, version: int) -> None:
    """Import a domain at this version, whether or not it was imported before."""
    if version_of(importer, domain) is None:
        importer.opset_import.add(domain=domain)
    names = STANDARD_DOMAINS if domain in STANDARD_DOMAINS else (domain,)
    for entry in importer.opset_import:
        if entry.domain in names:
            entry.version = version


def ensure_standard(model: onnx.ModelProto) -> int:
    """Import the standard domain if the model does not, and return its version."""
    versions = (version_of(importer) for importer in all_importers(model))
    version = next(filter(None, versions), ADD_TAKES_ALL_TYPES_SINCE)
    set_version(model, "", version)
    return version


def importers_using_add_custom(model: onnx.ModelProto) -> list[Importer]:
    """Return the model and the local functions that hold an AddCustom node."""

    def uses(body: onnx.GraphProto | onnx.FunctionProto) -> bool:
        return any(is_add_custom(node) for node, _ in walk_scope(Scope(body)))

    functions = [function for function in model.functions if uses(function)]
    return [model, *functions] if functions or uses(model.graph) else []


def import_custom(model: onnx.ModelProto) -> None:
    """Import AddCustom's domain wherever the node is used."""
    for importer in importers_using_add_custom(model):
        found = version_of(importer, DOMAIN)
        if found not in (None, VERSION):
            raise OnnxExportError(
                f"The model imports the domain {DOMAIN!r} at version {found}, but AddCustom needs "
                f"version {VERSION}. Import that version, or move the other operators elsewhere."
            )
        set_version(importer, DOMAIN, VERSION)


def drop_unused_custom(importer: Importer) -> None:
    """Remove the import of AddCustom's domain unless something else in it needs it."""
    nodes = walk(importer) if isinstance(importer, onnx.ModelProto) else walk_scope(Scope(importer))
    if any(node.domain == DOMAIN for node, _ in nodes):
        return
    for index in reversed(range(len(importer.opset_import))):
        if importer.opset_import[index].domain == DOMAIN:
            del importer.opset_import[index]
