"""The identity of the operator in ONNX."""

import onnx

from onnx_export.errors import OnnxExportError

DOMAIN = "custom"
OP_TYPE = "AddCustom"
VERSION = 1
MAX_RANK = 8


def make_node(x: str, y: str, z: str, *, name: str | None = None) -> onnx.NodeProto:
    """Return the node `z = AddCustom(x, y)`. Its model must import `DOMAIN` at `VERSION`."""
    for role, value in (("x", x), ("y", y), ("z", z)):
        if not isinstance(value, str) or not value:
            found = repr(value) if isinstance(value, str) else type(value).__name__
            raise OnnxExportError(f"{role} must be the name of a graph value, found {found}.")
    return onnx.helper.make_node(OP_TYPE, [x, y], [z], name=name, domain=DOMAIN)
