"""What an installed wheel does on a machine with no compiler and an empty cache."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx.parser
import onnxruntime
import pytest
from click.testing import CliRunner
from onnx import helper
from support import make_model, value

import ge_plugin
from ge_plugin.base.installed import source_root
from ge_plugin.cli import main
from ge_plugin.project import library_for
from ge_plugin.project.discovery import find_sources
from ge_plugin.project.operator import built_in_operators, one_operator
from ge_plugin.project.prebuilt import prebuilt_library

pytestmark = pytest.mark.skipif(
    source_root() == Path(__file__).parents[2], reason="an editable install compiles its operators"
)

SHAPES = {
    "AddLayerNormCustom": [(5, 40), (5, 40), (40,), (40,)],
    "BiasGeluCustom": [(5, 40), (40,)],
    "LinearCustom": [(5, 40), (40, 24), (24,)],
    "MaskedSumCustom": [(2, 5, 40), (2, 5, 1), (2, 5, 1)],
}
BLOCK = """
    <ir_version: 8, opset_import: ["" : 20]>
    block (float[4, 64] x, float[64] b, float[64] gamma, float[64] beta) => (float[4, 64] y) {
        biased = Add(x, b)
        active = Gelu(biased)
        total = Add(active, x)
        y = LayerNormalization (total, gamma, beta)
    }
"""


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("CXX", "CMAKE_CXX_COMPILER_LAUNCHER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(one_operator(None, "BiasGeluCustom").sources.root, tmp_path / "copy")


def addcustom(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    return result


def one_node(op_type, dtype="float32"):
    names = one_operator(None, op_type).inputs
    inputs = [value(name, dtype, shape) for name, shape in zip(names, SHAPES[op_type], strict=True)]
    node = helper.make_node(op_type, names, ["y"], "node", domain="custom")
    return make_model([node], inputs, [value("y", dtype)])


def test_the_demo():
    addcustom("demo")


def test_every_built_in_operator_is_tried_here():
    assert [each.op_type for each in built_in_operators()] == ["AddCustom", *SHAPES]


@pytest.mark.parametrize("op_type", SHAPES)
def test_every_chip_and_dtype_is_verified_and_profiled(op_type):
    for chip in {each["unit"]: each for each in one_operator(None, op_type).chips}.values():
        for dtype in chip["dtypes"]:
            model = one_node(op_type, dtype)
            report = ge_plugin.verify(model, soc=chip["name"])
            assert report.compared and report.ok, report.summary
            (node,) = ge_plugin.profile(model, soc=chip["name"]).nodes
            assert node.gm_bytes >= node.min_gm_bytes > 0


def test_a_model_is_fused_checked_and_run():
    onnx.save(onnx.parser.parse_model(BLOCK), "block.onnx")
    said = addcustom("rewrite", "block.onnx", "-o", "fused.onnx", "--fuse").output
    assert "1 AddLayerNormCustom and 1 BiasGeluCustom" in said
    for verb in ("check", "verify", "profile", "run"):
        assert "compiler" not in addcustom(verb, "fused.onnx").output


def test_pytorch_loads_an_operator():
    torch = pytest.importorskip("torch")
    from ge_plugin.torch import load

    x, bias = torch.linspace(-3, 3, 120).reshape(3, 40), torch.linspace(0, 1, 40)
    expected = torch.nn.functional.gelu(x + bias)
    torch.testing.assert_close(load(op="BiasGeluCustom")(x, bias), expected)


def test_plain_onnx_runtime_takes_a_library():
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(str(library_for(None, "LinearCustom").path))
    session = onnxruntime.InferenceSession(one_node("LinearCustom").SerializeToString(), options)
    random = np.random.default_rng(0)
    x, weight, bias = (random.integers(-3, 4, s).astype("float32") for s in SHAPES["LinearCustom"])
    (y,) = session.run(None, {"x": x, "weight": weight, "bias": bias})
    np.testing.assert_array_equal(y, np.maximum(x @ weight + bias, 0))


@pytest.mark.parametrize("file", ["op_kernel/tiles.h", "op_host/bias_gelu_custom.cpp", "new.h"])
def test_a_library_serves_only_the_sources_that_it_was_built_from(copy, file):
    assert prebuilt_library(find_sources(copy)) is not None
    with (copy / file).open("a") as source:
        source.write("\n")
    assert prebuilt_library(find_sources(copy)) is None


def test_what_must_be_compiled_says_so(copy):
    onnx.save(one_node("BiasGeluCustom"), "model.onnx")
    Path("mine.asc").write_text("int main() {}")
    for subject, arguments in [
        ("BiasGeluCustom", ["verify", "model.onnx", "--project", copy]),
        ("BiasGeluCustom", ["verify", "model.onnx", "--op", "BiasGeluCustom", "--debug"]),
        ("mine.asc", ["launch", "mine.asc"]),
    ]:
        said = " ".join(addcustom(*arguments, status=1).output.split())
        assert f"compiling {subject} needs a C++17 compiler, and c++ is not on PATH" in said


def test_doctor_names_the_operators_that_run():
    report, _ = json.JSONDecoder().raw_decode(CliRunner().invoke(main, ["doctor", "--json"]).stdout)
    (finding,) = [each for each in report["findings"] if each["topic"] == "compiler"]
    assert finding["status"] == "warning"
    assert all(op_type in finding["detail"] for op_type in ("AddCustom", *SHAPES))
