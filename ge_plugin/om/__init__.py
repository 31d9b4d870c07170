"""Reads what an .om file says about itself, without CANN and without its weights."""

from ge_plugin.om.container import is_om
from ge_plugin.om.summary import OmInfo, OmTensor, read_om

__all__ = ["OmInfo", "OmTensor", "is_om", "read_om"]
