"""Check, run, verify, profile and convert ONNX models that hold custom::AddCustom."""

from ge_plugin.atc import convert
from ge_plugin.checking import CheckReport, check
from ge_plugin.errors import (
    GePluginError,
    MissingCannError,
    ModelError,
    ProjectError,
    ToolError,
    UsageError,
)
from ge_plugin.findings import Finding
from ge_plugin.native import get_library_path, supported_dtypes
from ge_plugin.om import OmInfo, read_om
from ge_plugin.om_verification import OmReport, verify_om
from ge_plugin.profiling import ProfileReport, profile
from ge_plugin.session import InferenceSession
from ge_plugin.verification import VerifyReport, verify

__all__ = [
    "CheckReport",
    "Finding",
    "GePluginError",
    "InferenceSession",
    "MissingCannError",
    "ModelError",
    "OmInfo",
    "OmReport",
    "ProfileReport",
    "ProjectError",
    "ToolError",
    "UsageError",
    "VerifyReport",
    "check",
    "convert",
    "get_library_path",
    "profile",
    "read_om",
    "supported_dtypes",
    "verify",
    "verify_om",
]
