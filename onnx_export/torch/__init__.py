"""AddCustom as a PyTorch operator, and its export. `ge_plugin.torch` adds the kernels."""

from onnx_export.torch.definition import add_custom
from onnx_export.torch.exporting import export
from onnx_export.torch.translation import translation_table

__all__ = ["add_custom", "export", "translation_table"]
