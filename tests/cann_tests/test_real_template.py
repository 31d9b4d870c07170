"""Builds the package with a real toolkit's template. Set ASCEND_HOME_PATH to run these.

A full toolkit is used as it is. One with only its text files gets empty libraries and the
stand-ins of closed_tools.py; its CMake files, scripts, headers and installer are still its own.
"""

import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import MIXED

from ge_plugin.base.errors import ToolError
from ge_plugin.cann.package import build_package
from ge_plugin.cann.template_build import PROTO_LIBRARY, TBE, TILING_LIBRARY
from ge_plugin.cann.toolkit import find_toolkit
from ge_plugin.cann.vendors import units_defining, version_mismatch
from ge_plugin.native.library import default_library, supported_dtypes
from ge_plugin.project.operator import ADD_CUSTOM, built_in_operators, operators_for

SOCS = ["Ascend910B4", "Ascend910_9391"]
UNITS = ["ascend910b", "ascend910_93"]
HOST = platform.machine()
OTHER = "aarch64" if HOST == "x86_64" else "x86_64"
ELF_MACHINES = {62: "x86_64", 183: "aarch64"}
LIBRARIES = ("ascendcl", "exe_graph", "graph", "nnopbase", "register", "rt2_registry", "tiling_api")
PLUGIN = "framework/onnx/libcust_onnx_parsers.so"

pytestmark = pytest.mark.skipif(
    not os.environ.get("ASCEND_HOME_PATH"), reason="ASCEND_HOME_PATH names no CANN toolkit"
)


def complete(real, home):
    """A toolkit of links to `real`, with the parts that it lacks filled in."""
    (headers,) = real.glob("*-linux/include")
    high = headers.parent / "ascendc/include/highlevel_api"
    (home / "include/tiling").mkdir(parents=True)
    for path in (*headers.iterdir(), high / "kernel_tiling"):
        (home / "include" / path.name).symlink_to(path)
    for path in (high / "tiling").iterdir():
        (home / "include/tiling" / path.name).symlink_to(path)
    (home / "include/tiling/tiling_api.h").write_text(f'#include "{high}/lib/tiling_api.h"\n')
    for name in ("compiler", "opp", "tools"):
        (home / name).symlink_to(real / name)
    for folder in ("lib64", f"{HOST}-linux/devlib/{OTHER}"):
        (home / folder).mkdir(parents=True)
        for name in LIBRARIES:
            (home / folder / f"lib{name}.a").write_text("!<arch>\n")
    for tool in (home / "toolkit/tools/opbuild/op_build", home / "bin/opc"):
        command = [sys.executable, "-S", str(Path(__file__).with_name("closed_tools.py"))]
        tool.parent.mkdir(parents=True)
        tool.write_text(f'#!/bin/sh\nexec {shlex.join(command)} {tool.name} "$@"\n')
        tool.chmod(0o755)
    return find_toolkit(home)


@pytest.fixture(scope="module")
def toolkit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real") / "a b 中文"
    folder.mkdir()
    (folder / "operator.json").write_text(json.dumps([default_library().describe()]))
    real = find_toolkit()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.setenv("OPERATOR_DESCRIPTION", str(folder / "operator.json"))
        yield real if real.atc else complete(real.home, folder / "cann")


@pytest.fixture(scope="module")
def vendor(toolkit):
    return build_package(ADD_CUSTOM, SOCS, toolkit=toolkit).vendor_dir


def architecture(library):
    return ELF_MACHINES[library.read_bytes()[18]]


def test_prototype_library_holds_our_registration_and_not_the_generated_one(vendor):
    library = (vendor / PROTO_LIBRARY.format(arch=HOST)).read_bytes()
    assert b"the generated prototype" not in library
    assert b"OperatorCreatorRegister" in library
    assert b"InferShapeRange" in library


def test_plugin_registers_every_origin_with_the_old_string_abi(vendor):
    plugin = (vendor / PLUGIN).read_bytes()
    assert b"custom::1::AddCustom" in plugin
    assert b"__cxx11" not in plugin


def test_packaged_kernel_source_is_complete(vendor):
    folder = vendor / TBE / "addcustom_impl/dynamic"
    for source in Path(__file__).parents[2].glob("op_kernel/*"):
        assert (folder / source.name).read_bytes() == source.read_bytes()
    assert "def add_custom(" in (folder / "add_custom.py").read_text()


@pytest.mark.parametrize(("soc", "unit"), [*zip(SOCS, UNITS, strict=True)])
def test_each_chip_gets_a_kernel_for_each_dtype(vendor, soc, unit):
    kernels = list(vendor.glob(f"{TBE}/kernel/{unit}/**/*.o"))
    assert len(kernels) == len(supported_dtypes(soc)) + len(MIXED)
    assert (vendor / TBE / f"kernel/config/{unit}/binary_info_config.json").is_file()


def test_toolkit_accepts_the_package(vendor, toolkit):
    assert toolkit.compiler_info["Version"] in (vendor / "version.info").read_text()
    assert version_mismatch(vendor, toolkit) is None
    assert (vendor / TBE / "op_tiling/liboptiling.so").is_file()


def test_cross_build_serves_atc_here_and_installs_there(toolkit, tmp_path):
    if not shutil.which(f"{OTHER}-linux-gnu-g++"):
        pytest.skip(f"there is no compiler for {OTHER}")
    package = build_package(ADD_CUSTOM, SOCS, toolkit=toolkit, target_arch=OTHER)
    # From a path with a space it would ignore its options and install into ASCEND_OPP_PATH.
    command = [shutil.copy(package.installer, tmp_path), f"--install-path={tmp_path}"]
    subprocess.run(command, check=True, cwd=tmp_path, env={"PATH": os.environ["PATH"]})
    installed = tmp_path / "vendors/addcustom"
    assert {architecture(path) for path in installed.rglob("libcust_*.so")} == {OTHER}
    assert architecture(package.vendor_dir / PLUGIN) == HOST
    for library in (PROTO_LIBRARY, TILING_LIBRARY):
        for arch in (HOST, OTHER):
            assert architecture(package.vendor_dir / library.format(arch=arch)) == arch


def test_op_builds_own_words_are_shown_and_not_cmakes(toolkit, monkeypatch):
    if toolkit.atc:
        pytest.skip("only the stand-in can be told to fail")
    monkeypatch.setenv("OP_BUILD_COMPLAINT", "The dtype size of input[0] is 0.")
    with pytest.raises(ToolError, match=r"op_build.* failed.\n  The dtype size") as caught:
        build_package(ADD_CUSTOM, "Ascend310B4", toolkit=toolkit)
    assert "add_library" not in str(caught.value)


def test_several_operators_link_into_one_package(toolkit, tmp_path, monkeypatch):
    """Leaky has no REG_OP of its own, and the others have."""
    several = Path(__file__).parents[1] / "projects/several"
    operators = [*built_in_operators(), *operators_for(several, "Leaky")]
    (tmp_path / "all.json").write_text(json.dumps([each.library.describe() for each in operators]))
    monkeypatch.setenv("OPERATOR_DESCRIPTION", str(tmp_path / "all.json"))
    vendor = build_package(operators, "910B4", toolkit=toolkit).vendor_dir
    for operator in operators:
        assert "ascend910b" in units_defining(vendor, operator.op_type)
        assert operator.origins[0].encode() in (vendor / PLUGIN).read_bytes()
    prototypes = (vendor / PROTO_LIBRARY.format(arch=HOST)).read_bytes()
    assert toolkit.atc or b"the generated prototype" in prototypes
