"""Check, run and verify ONNX models that hold custom::AddCustom."""

from ge_plugin.checking import CheckReport, check
from ge_plugin.errors import GePluginError, ModelError, UsageError
from ge_plugin.native import get_library_path, supported_dtypes
from ge_plugin.session import InferenceSession
from ge_plugin.verification import VerifyReport, verify

__all__ = [
    "CheckReport",
    "GePluginError",
    "InferenceSession",
    "ModelError",
    "UsageError",
    "VerifyReport",
    "check",
    "get_library_path",
    "supported_dtypes",
    "verify",
]
