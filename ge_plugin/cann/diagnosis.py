"""Finds what on this machine would stop a model from being built, converted or run on an NPU."""

import json
import os
import platform
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from ge_plugin.base.errors import MissingCannError, ProjectError, ToolError
from ge_plugin.base.process import run_tool
from ge_plugin.base.wording import counted, joined
from ge_plugin.cann import vendors
from ge_plugin.cann.package import find_cached_vendor_dirs
from ge_plugin.cann.sources import is_our_vendor, sources_of
from ge_plugin.cann.staging import find_template
from ge_plugin.cann.template_build import TBE, find_cmake
from ge_plugin.cann.toolkit import CUSTOM_OPP_PATH, Toolkit, find_toolkit
from ge_plugin.project.operator import Operator, built_in_operators
from ge_plugin.project.toolchain import find_toolchain
from onnx_export.scratch import scratch_folder

# What CANN's operator compiler imports, and the name that pip knows each by.
_ATC_MODULES = {
    "attr": "attrs",
    "decorator": "decorator",
    "numpy": "numpy",
    "psutil": "psutil",
    "scipy": "scipy",
    "sympy": "sympy",
}
_PROBE_SECONDS = 120

Environment = dict[str, str]


@dataclass(frozen=True)
class Finding:
    """A problem makes the NPU route fail. A warning rules out only a part of it."""

    topic: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    fix: str | None = None


def diagnose(operators: Sequence[Operator], *, atc_python: Path | None = None) -> list[Finding]:
    try:
        toolkit = find_toolkit()
    except MissingCannError as error:
        missing = Finding("toolkit", "problem", "no CANN installation was found", str(error))
        return [missing, _compiler()]
    environment = toolkit.environment(python=atc_python)
    on_device = toolkit.environment(for_device=True)
    return [
        Finding("toolkit", "ok", f"CANN {toolkit.version} at {toolkit.home}"),
        *_atc(toolkit, environment),
        _built_in_operators(toolkit),
        _build_tools(toolkit, environment),
        _compiler(),
        _devices(toolkit, on_device),
        *_shell(toolkit, on_device),
        # Operators that share a package share its findings.
        *dict.fromkeys(
            found
            for each in operators
            for found in _packages(toolkit, environment, each, operators)
        ),
    ]


def _atc(toolkit: Toolkit, environment: Environment) -> Iterator[Finding]:
    if toolkit.atc is None:
        fix = "install the full CANN toolkit to convert models here"
        status: Literal["warning", "problem"] = "warning" if toolkit.acl_library else "problem"
        yield Finding("atc", status, f"{toolkit.home / 'bin'} holds no atc", fix)
        return
    if os.access(toolkit.atc, os.X_OK):
        yield Finding("atc", "ok", str(toolkit.atc))
    else:
        fix = "run as the toolkit's owner, or reinstall it with --install-for-all"
        yield Finding("atc", "problem", f"this user cannot run {toolkit.atc}", fix)
    yield _atc_python(environment)
    yield from _libpython(environment)


def _atc_python(environment: Environment) -> Finding:
    another = "choose another Python with --atc-python"
    python = shutil.which("python3", path=environment["PATH"])
    if python is None:
        return Finding("python", "problem", "PATH holds no python3 for atc", another)
    result = _probe(environment, "modules", *_ATC_MODULES, "tbe", python=python)
    if "error" in result:
        return Finding("python", "problem", f"{python} failed: {result['error']}", another)
    name, failures = f"{python} ({result['version']})", result["failures"]
    if missing := [package for module, package in _ATC_MODULES.items() if module in failures]:
        fix = f"run `{shlex.join([python, '-m', 'pip', 'install', *missing])}`, or {another}"
        return Finding("python", "problem", f"{name} cannot import {', '.join(missing)}", fix)
    if failures:
        detail = f"{name} cannot import CANN's compiler, tbe: {failures['tbe']}"
        fix = f"install the Python and NumPy versions that this CANN release lists, or {another}"
        return Finding("python", "problem", detail, fix)
    return Finding("python", "ok", f"{name} has the modules that atc needs")


def _libpython(environment: Environment) -> Iterator[Finding]:
    python = shutil.which("python3", path=environment["PATH"])
    result = _probe(environment, "libpython", python=python) if python else {}
    if result.get("found"):
        yield Finding("libpython", "ok", f"atc can find {result['name']}")
    elif "name" in result:  # otherwise the Python itself has been reported
        if folder := result["elsewhere"]:
            fix = f"add {folder} to LD_LIBRARY_PATH"
        else:
            fix = (
                "install it (python3-dev on Debian), or choose a Python that was built with "
                "--enable-shared with --atc-python"
            )
        yield Finding("libpython", "problem", f"atc would not find {result['name']}", fix)


def _built_in_operators(toolkit: Toolkit) -> Finding:
    """They come in a package of their own for each chip family, which is easy to miss."""
    tbe = toolkit.opp / "built-in" / TBE
    fix = (
        "install your chip's operator package into this toolkit: Ascend-cann-kernels-CHIP up to "
        "CANN 8.3, or Ascend-cann-CHIP-ops from 8.5"
    )
    if toolkit.atc is not None and not any(tbe.glob("config/*/*.json")):
        detail = f"atc would know no standard operator: {tbe / 'config'} describes none"
        return Finding("operators", "problem", detail, fix)
    if units := sorted(path.name for path in tbe.glob("kernel/ascend*")):
        return Finding("operators", "ok", f"built-in kernels for {', '.join(units)}")
    detail = f"PyTorch and dynamic shapes need built-in kernels, and {tbe / 'kernel'} holds none"
    return Finding("operators", "warning", detail, fix)


def _build_tools(toolkit: Toolkit, environment: Environment) -> Finding:
    try:
        find_template(toolkit)
        cmake = find_cmake(environment)
    except ToolError as error:
        return Finding("build", "warning", "the package cannot be built here", str(error))
    return Finding("build", "ok", f"the project template, make, a compiler and {cmake}")


def _compiler() -> Finding:
    """The one that builds for the host model."""
    try:
        compiler = find_toolchain("any other kernel").compile[0]
    except ProjectError as error:
        ready = [each.op_type for each in built_in_operators() if each.is_prebuilt]
        detail = f"without one, the host model runs only {joined(ready, 'and')}"
        return Finding("compiler", "warning", detail if ready else "none works", str(error))
    return Finding("compiler", "ok", f"{compiler} builds kernels for the host model")


def _devices(toolkit: Toolkit, environment: Environment) -> Finding:
    fix = (
        "converting needs no device. To run an .om, install the driver, check `npu-smi info`, "
        "and make sure that this user or container can open /dev/davinci*"
    )
    if toolkit.acl_library is None:
        detail = f"{toolkit.home / 'lib64'} holds no libascendcl.so"
        return Finding("devices", "warning", detail, "install CANN's runtime to run an .om here")
    result = _probe(environment, "devices", str(toolkit.acl_library))
    if "error" in result:
        return Finding("devices", "warning", f"ACL did not start: {result['error']}", fix)
    if not result["count"]:
        return Finding("devices", "warning", "ACL sees no device", fix)
    return Finding("devices", "ok", f"{counted(result['count'], 'device')}, {result['soc']}")


def _shell(toolkit: Toolkit, environment: Environment) -> Iterator[Finding]:
    """We set up the tools that we start, but ACL loads into the user's process as it stands."""
    if toolkit.acl_library is None:
        return
    load = ("library", str(toolkit.acl_library))
    error = _probe(dict(os.environ), *load).get("error")
    if error and "error" not in _probe(environment, *load):
        script = shlex.quote(str(toolkit.set_env or "set_env.sh"))
        detail = f"an .om will not run from this shell, where libascendcl.so fails to load: {error}"
        yield Finding("shell", "warning", detail, f"run `source {script}` before starting Python")


def _packages(
    toolkit: Toolkit, environment: Environment, operator: Operator, chosen: Sequence[Operator]
) -> Iterator[Finding]:
    sources = sources_of(operator)
    flags = (each.flags or [f"--op={each.op_type}"] * (len(chosen) > 1) for each in chosen)
    target = shlex.join(["--soc", "CHIP", *dict.fromkeys(chain.from_iterable(flags))])
    rebuild = f"run `addcustom install {target}` with this toolkit, or remove that folder"
    searched = vendors.environment_vendor_dirs()
    for folder in searched:
        if not os.access(folder, os.R_OK) or (folder / "vendors").is_dir():
            detail = f"{CUSTOM_OPP_PATH} names {folder}, which is not a readable vendor folder"
            yield Finding("search path", "warning", detail, "name the folder vendors/NAME itself")
    config = vendors.config_path(toolkit.opp)
    try:
        searched += [config.parent / name for name in vendors.read_priority(config)]
    except ToolError as error:
        yield Finding("config.ini", "problem", f"CANN cannot use {config}", str(error))

    readable = (folder.resolve() for folder in searched if os.access(folder, os.R_OK))
    installed = [f for f in dict.fromkeys(readable) if vendors.units_defining(f, sources.op_type)]
    if len(installed) > 1:
        names = " and ".join(map(str, installed))
        detail = f"{names} each define {sources.op_type}, and CANN uses the first"
        fix = f"take all but one out of {CUSTOM_OPP_PATH} and {config}"
        yield Finding("vendors", "problem", detail, fix)
    elif installed and not is_our_vendor(installed[0].name, sources.op_type):
        detail = f"another vendor, {installed[0]}, defines {sources.op_type}"
        fix = f"take it out of {CUSTOM_OPP_PATH} and {config}, or atc run by hand will use it"
        yield Finding("vendors", "warning", detail, fix)
    built = find_cached_vendor_dirs(chosen, toolkit) or find_cached_vendor_dirs(operator, toolkit)
    cached = [f for f in built if f.resolve() not in installed]
    ours = [folder for folder in installed if is_our_vendor(folder.name, sources.op_type)] + cached
    if not ours:
        detail = f"the {sources.op_type} package is neither built nor installed"
        fix = f"run `addcustom build {target}`; `addcustom convert` also builds it"
        yield Finding("package", "warning", detail, fix)
    for folder in ours:
        units = ", ".join(vendors.units_defining(folder, sources.op_type))
        state = "built" if folder in cached else "installed"
        yield Finding("package", "ok", f"{state} for {units} at {folder}")
        if mismatch := vendors.version_mismatch(folder, toolkit):
            detail = f"CANN skips {folder} silently: it {mismatch}"
            yield Finding("version", "problem", detail, rebuild)
        if not sources.has_plugin:
            detail = f"{sources.op_type} has no ONNX plugin, so atc cannot parse its nodes"
            yield Finding("plugin", "warning", detail, "add one under framework/onnx_plugin")
        elif toolkit.atc is not None:
            yield from _plugins(folder, environment, rebuild)


def _plugins(vendor_dir: Path, environment: Environment, rebuild: str) -> Iterator[Finding]:
    plugins = sorted(vendor_dir.glob("framework/**/*.so"))
    if not plugins:
        yield Finding("plugin", "problem", f"{vendor_dir} holds no ONNX plugin", rebuild)
    for plugin in plugins:
        if error := _probe(environment, "library", str(plugin)).get("error"):
            detail = f"atc would find no parser: {plugin.name} fails to load on "
            yield Finding("plugin", "problem", f"{detail}{platform.machine()}: {error}", rebuild)
        else:
            yield Finding("plugin", "ok", f"{plugin.name} loads")


def _probe(
    environment: Environment, *arguments: str, python: str = sys.executable
) -> dict[str, Any]:
    """Run a function of probe.py in a child process; a failure comes back under "error"."""
    with scratch_folder() as scratch:
        # A copy, so that our modules beside it do not shadow the ones that it imports.
        script = shutil.copy(Path(__file__).with_name("probe.py"), scratch)
        result, log = scratch / "result.json", scratch / "log"
        command = [python, str(script), str(result), *arguments]
        try:
            status = run_tool(
                command, log=log, cwd=scratch, env=environment, timeout=_PROBE_SECONDS
            )
        except ToolError as error:
            return {"error": str(error).partition(";")[0]}  # the advice after it names the log
        if result.exists():
            return dict(json.loads(result.read_bytes()))
        ending = f"crashed with signal {-status}" if status < 0 else f"ended with status {status}"
        last_words = log.read_text(encoding="utf-8", errors="replace").splitlines()[-1:]
        return {"error": ": ".join([f"the process {ending}", *last_words])}
