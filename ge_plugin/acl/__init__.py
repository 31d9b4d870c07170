"""Runs an .om on an NPU through CANN's libascendcl. Importing this makes no ACL call."""

from ge_plugin.acl.runtime import device_count, device_soc

__all__ = ["device_count", "device_soc"]
