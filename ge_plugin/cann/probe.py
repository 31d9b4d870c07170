"""Loads CANN's code for `doctor`, as a child process: a broken driver or plugin can crash or hang.

Usage: probe.py RESULT_FILE PROBE ARGUMENT... It also runs under atc's Python, which may be 3.7.
"""

from __future__ import annotations

import ctypes
import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any


def modules(*names: str) -> dict[str, Any]:
    failures = {}
    for name in names:
        try:
            importlib.import_module(name)
        except Exception as error:
            failures[name] = f"{type(error).__name__}: {error}"
    return {"version": sys.version.split()[0], "failures": failures}


def library(path: str) -> dict[str, Any]:
    ctypes.CDLL(path, os.RTLD_NOW | os.RTLD_LOCAL)  # as atc loads a plugin
    return {}


def devices(path: str) -> dict[str, Any]:
    acl = ctypes.CDLL(path)
    count = ctypes.c_uint32()
    for name, argument in (("aclInit", None), ("aclrtGetDeviceCount", ctypes.byref(count))):
        status = getattr(acl, name)(argument)
        if status:
            return {"error": f"{name} returned {status}"}
    acl.aclrtGetSocName.restype = ctypes.c_char_p
    soc = acl.aclrtGetSocName() if count.value else None
    acl.aclFinalize()
    return {"count": count.value, "soc": soc and soc.decode(errors="replace")}


def main(result_file: str, probe: str, *arguments: str) -> None:
    try:
        result = globals()[probe](*arguments)
    except (OSError, AttributeError) as error:
        result = {"error": str(error)}
    Path(result_file).write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
