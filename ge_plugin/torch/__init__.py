"""AddCustom for PyTorch. Importing this gives the operator its CPU and NPU kernels."""

from importlib.util import find_spec

import torch

from ge_plugin.torch import cpu, npu, vendor
from ge_plugin.torch.exporting import export
from onnx_export.torch import add_custom
from onnx_export.torch.definition import NAME

__all__ = ["add_custom", "export"]

torch.library.impl(NAME, "CPU", cpu.add)
# torch_npu's dispatch key, which can be used before torch_npu is imported.
torch.library.impl(NAME, "PrivateUse1", npu.add)

if find_spec("torch_npu"):
    vendor.expose_cached_builds()
