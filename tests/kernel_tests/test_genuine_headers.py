"""Compiles the operator against a real toolkit's headers. Set ASCEND_HOME_PATH to run these."""

import configparser
import itertools
import os
import runpy
import subprocess
from pathlib import Path

import pytest
from kernel_oracle import CHIPS

from ge_plugin.scaffold.writing import create_project

ROOT = Path(__file__).parents[2]
HOME = Path(os.environ.get("ASCEND_HOME_PATH", ""))
HOST_SOURCES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("op_proto/*.cc", "op_host/*.cpp", "ge_plugin/framework/*.cc")
    for path in ROOT.glob(pattern)
)
ARCHITECTURES = {
    "ascend910b": ["-D__CCE_AICORE__=220", "-D__DAV_C220__"],
    "ascend310p": ["-D__CCE_AICORE__=200", "-D__DAV_M200__"],
    "ascend310b": ["-D__CCE_AICORE__=300", "-D__DAV_M300__"],
}
KERNEL_FLAGS = ["-std=c++17", "-DASCENDC_CPU_DEBUG=1", "-D__CCE_KT_TEST__=1", "-DASCENDC_DEBUG=1"]
CPP_TYPES = {"float32": "float", "float16": "half", "bool": "bool"}
KERNELS = sorted(
    {
        (chip["unit"], x, y)
        for chip in CHIPS.values()
        for x, y, _ in chip["signatures"]
        if chip["unit"] in ARCHITECTURES
    }
)

pytestmark = pytest.mark.skipif(
    not os.environ.get("ASCEND_HOME_PATH"), reason="ASCEND_HOME_PATH names no CANN toolkit"
)


@pytest.fixture(scope="module")
def platform():
    found = [path.parent for path in sorted(HOME.glob("*-linux/include"))]
    assert found, f"{HOME} has no <arch>-linux/include, so it is not a CANN toolkit"
    return found[0]


def assert_compiles(platform, source, *flags):
    ascendc = platform / "ascendc/include"
    folders = [
        platform / "include",
        HOME / "tools/tikicpulib/lib/include",
        *(ascendc / "basic_api" / part for part in ("", "impl", "interface")),
        ascendc / "highlevel_api",
    ]
    command = [os.environ.get("CXX", "c++"), "-fsyntax-only", "-Wall", "-Werror", *flags]
    command += [f"-isystem{folder}" for folder in folders]
    result = subprocess.run([*command, ROOT / source], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("library", ["OP_BUILD", "OP_PROTO_LIB", "OP_TILING_LIB"])
def test_definition_in_each_of_its_roles(platform, library):
    assert_compiles(platform, "op_host/add_custom_def.cpp", "-std=c++11", f"-D{library}")


def test_a_toolkit_is_asked_for_the_950_only_if_it_knows_that_chip(platform):
    command = [os.environ.get("CXX", "c++"), "-E", f"-isystem{platform / 'include'}"]
    source = subprocess.check_output([*command, ROOT / "op_host/add_custom_def.cpp"], text=True)
    knows = any(platform.glob("data/platform_config/Ascend950*.ini"))
    assert ('AddConfig("ascend950")' in source) == knows


@pytest.mark.parametrize("source", HOST_SOURCES)
def test_host_source(platform, source):
    assert_compiles(platform, source, "-std=c++11", "-D_GLIBCXX_USE_CXX11_ABI=0")


@pytest.mark.parametrize(("unit", "x", "y"), KERNELS)
def test_kernel(platform, unit, x, y):
    assert_compiles(
        platform,
        "op_kernel/add_custom.cpp",
        *KERNEL_FLAGS,
        *ARCHITECTURES[unit],
        f"-DDTYPE_X={CPP_TYPES.get(x, x + '_t')}",
        f"-DDTYPE_Y={CPP_TYPES.get(y, y + '_t')}",
        # The real build generates this one.
        "-DGET_TILING_DATA(name, arg)=const AddCustomOp::AddCustomTilingData name{}",
    )


def test_a_new_project(platform, tmp_path):
    root = create_project("SampleCustom", tmp_path)
    for source in [*root.rglob("*.cc"), *root.glob("op_host/*.cpp")]:
        assert_compiles(platform, source, "-std=c++11", "-D_GLIBCXX_USE_CXX11_ABI=0")
    for unit, dtype in itertools.product(("ascend910b", "ascend310b"), ("float", "half")):
        assert_compiles(
            platform,
            root / "op_kernel/sample_custom.cpp",
            *KERNEL_FLAGS,
            *ARCHITECTURES[unit],
            f"-DDTYPE_X={dtype}",
            "-DGET_TILING_DATA(name, arg)=const SampleCustomOp::TilingData name{}",
        )


@pytest.mark.parametrize("name", ["add_layer_norm", "bias_gelu", "masked_sum"])
def test_a_fused_operator(platform, name):
    root = ROOT / "operators" / name
    for source in [*root.rglob("*.cc"), *root.glob("op_host/*.cpp")]:
        assert_compiles(platform, source, "-std=c++11", "-D_GLIBCXX_USE_CXX11_ABI=0")
    tiling = name.title().replace("_", "") + "CustomOp::TilingData"
    for unit, dtype in zip(ARCHITECTURES, ["bfloat16_t", "half", "float"], strict=True):
        assert_compiles(
            platform,
            root / f"op_kernel/{name}_custom.cpp",
            *KERNEL_FLAGS,
            *ARCHITECTURES[unit],
            f"-DDTYPE_X={dtype}",
            f"-DGET_TILING_DATA(name, arg)=const {tiling} name{{}}",
        )


def test_a_python_kernel(platform, tmp_path, project_cache):
    kernels = runpy.run_path(str(ROOT / "tests/pypto_tests/pypto_kernels.py"))
    root = kernels["write_every_call"](tmp_path)
    for source in [*root.rglob("*.cc"), *root.glob("op_host/*.cpp")]:
        assert_compiles(platform, source, "-std=c++11", "-D_GLIBCXX_USE_CXX11_ABI=0")
    assert_compiles(
        platform,
        root / "op_kernel/every_call.cpp",
        *KERNEL_FLAGS,
        *ARCHITECTURES["ascend910b"],
        "-Wno-unused-variable",  # as the Python has them
        "-Wno-format",  # only a CPU build passes the format to C's printf
        "-DGET_TILING_DATA(name, arg)=const EveryCallOp::TilingData name{}",
    )


def test_the_operator_that_uses_matmul(platform, tmp_path):
    # A toolkit has these two as links, which a copy of its headers may lack.
    links = {"lib/matmul_intf.h": "matmul/matmul_intf.h", "tiling/tiling_api.h": "tiling_api.h"}
    for link, target in links.items():
        (tmp_path / link).parent.mkdir()
        (tmp_path / link).write_text(f"#include <lib/{target}>\n")
    more = [f"-idirafter{tmp_path}", f"-idirafter{platform}/ascendc/include/highlevel_api/lib"]
    root = ROOT / "operators/linear"
    for source in [*root.rglob("*.cc"), *root.glob("op_host/*.cpp")]:
        assert_compiles(platform, source, "-std=c++11", "-D_GLIBCXX_USE_CXX11_ABI=0", *more)
    for dtype in ("bfloat16_t", "half", "float"):
        assert_compiles(
            platform,
            root / "op_kernel/linear_custom.cpp",
            *KERNEL_FLAGS,
            *ARCHITECTURES["ascend910b"],
            *more,
            f"-DDTYPE_X={dtype}",
            "-DGET_TILING_DATA(name, arg)=const LinearCustomOp::TilingData name{}",
        )


@pytest.mark.parametrize("soc", CHIPS)
def test_chip_table(platform, soc):
    table = configparser.ConfigParser(strict=False, interpolation=None, allow_no_value=True)
    if not table.read(platform / f"data/platform_config/{soc}.ini"):
        pytest.skip(f"this toolkit does not know {soc}")
    split = table["SoCInfo"]["core_type_list"] == "CubeCore,VectorCore"
    cores = table["SoCInfo"].getint("vector_core_cnt" if split else "ai_core_cnt")
    assert CHIPS[soc]["vector_cores"] == cores
    reserved = 256 if CHIPS[soc]["npu_arch"] == 2201 else 0
    assert CHIPS[soc]["ub_bytes"] == table["AICoreSpec"].getint("ub_size") - reserved
    assert CHIPS[soc]["unit"] == table["version"]["Short_SoC_version"].lower()
