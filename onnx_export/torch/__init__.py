"""AddCustom as a PyTorch operator, and its export. `ge_plugin.torch` adds the kernels."""

from onnx_export.torch.definition import add_custom

__all__ = ["add_custom"]
