"""The finding `device-compiler` in each command, and our own kernels against the rules."""

import json
import shutil
from pathlib import Path

import onnx
import pytest
from click.testing import CliRunner
from support import add_custom, edit, make_model, value

from ge_plugin.cli import main
from ge_plugin.project.device_check import DeviceCheck, Refusals, all_builds
from ge_plugin.project.operator import built_in_operators, operators_for
from ge_plugin.scaffold.writing import create_project

pytestmark = pytest.mark.usefixtures("project_cache")

KERNEL = "op_kernel/sample_custom.cpp"
FAULTS = """Add(z, x, y, count);
        float length = static_cast<float>(tiling_.tileLength);
        T sum = x.GetValue(0); sum += y.GetValue(0); z.SetValue(0, sum);
        double wide = 1;
        Helper();"""
VERIFY = ("verify", "--shape", "16")
RULES = ["unsigned-cast", "half-arithmetic", "double", "host-call"]


def run(*arguments, status):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def places(result):
    report, _ = json.JSONDecoder().raw_decode(result.stdout)
    assert all(each["code"] == "device-compiler" for each in report["findings"])
    return sorted((Path(each["file"]).name, each["line"]) for each in report["findings"])


def save_model(path, shape):
    model = make_model([add_custom("x", "x", "z")], [value("x", shape=shape)], [value("z")])
    model.graph.node[0].op_type = "SampleCustom"
    onnx.save(model, path)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One path for every test, so that the host side is compiled once."""
    return tmp_path_factory.mktemp("rules") / "算子 one"


@pytest.fixture
def project(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return create_project("SampleCustom", folder)


@pytest.fixture
def faults(project):
    """The place of each of RULES."""
    edit(project / KERNEL, "// One core's", "inline void Helper() {}\n// One core's")
    line = edit(project / KERNEL, "Add(z, x, y, count);", FAULTS)
    return [("sample_custom.cpp", line + step) for step in range(1, 5)]


@pytest.mark.parametrize("operator", built_in_operators(), ids=repr)
def test_built_in_operators_keep_every_rule_in_every_build(operator):
    """No command applies the rules to one that came compiled."""
    check = DeviceCheck(operator.sources, operator.library.description)
    assert check.refusals(all_builds(operator.chips), static_shapes=True) == Refusals()


def test_the_template_keeps_every_rule_in_every_build(project):
    (operator,) = operators_for(project)
    assert operator.refusals(all_builds(operator.chips), static_shapes=True) == Refusals()


def test_verify_judges_the_dtype_that_ran(project, faults):
    verify = (*VERIFY, "--project", project, "--dtype")
    assert places(run(*verify, "float16", "--json", status=1)) == faults
    assert places(run(*verify, "float32", "--json", status=1)) == [faults[0], *faults[2:]]
    output = run(*verify, "float16", status=1).output
    for rule, (file, line) in zip(RULES, faults, strict=True):
        (text,) = [each for each in output.splitlines() if f"(rule {rule})" in each]
        assert text.startswith(f"[device-compiler] {file}:{line}, node ")
    assert "Go through int32_t" in output
    assert "found nothing" not in output


def test_check_build_and_convert_judge_every_dtype_of_the_chip(project, faults, tmp_path):
    model, own = save_model(tmp_path / "float32.onnx", [16]), ("--project", project)
    assert places(run("check", model, *own, "--json", status=1)) == faults
    assert places(run("build", *own, "--json", status=1)) == faults
    for command in ("check", model), ("build",):
        output = run(*command, *own, status=1).output
        assert f"[device-compiler] sample_custom.cpp:{faults[1][1]}: for float16, " in output
    convert = ("convert", model, "-o", tmp_path / "m.om", "--soc", "910b4", *own)
    assert f"[device-compiler] sample_custom.cpp:{faults[0][1]}" in run(*convert, status=1).output


def test_the_tiling_variable_is_const_only_for_static_shapes(project, tmp_path):
    edit(project / KERNEL, "const TilingData &tiling", "TilingData &tiling")
    own = ("--project", project)
    for command in VERIFY, ("check", save_model(tmp_path / "static.onnx", [16])):
        assert "(rule const-tiling)" in run(*command, *own, status=1).output
    run("check", save_model(tmp_path / "open.onnx", ["n"]), *own, status=0)
    (operator,) = operators_for(project)
    assert operator.refusals(all_builds(operator.chips), static_shapes=False) == Refusals()


def test_a_rule_that_is_off_is_named_in_the_report(project, faults, monkeypatch):
    settings = {"format": 1, "device_rules_off": ["unsigned-cast", "Double"]}
    (project / "addcustom.json").write_text(json.dumps(settings), encoding="utf-8-sig")
    verify = (*VERIFY, "--project", project, "--dtype", "float16")
    assert places(run(*verify, "--json", status=1)) == [faults[1], faults[3]]
    monkeypatch.setenv("ADDCUSTOM_DEVICE_RULES_OFF", "half-arithmetic, host-call")
    output = run(*verify, status=0).output
    assert all(f"rule {rule} is switched off" in output for rule in RULES)


@pytest.mark.parametrize(
    ("listed", "message"), [(["doubles"], "no rule 'doubles'; the rules"), ("double", "a list")]
)
def test_a_wrong_switch_is_explained(project, listed, message):
    (project / "addcustom.json").write_text(json.dumps({"format": 1, "device_rules_off": listed}))
    assert message in run(*VERIFY, "--project", project, status=1).output


def test_a_kernel_that_clang_cannot_read_gets_a_note_and_no_finding(project):
    hidden = (
        "#ifndef ASCENDC_CPU_DEBUG\nvendor_intrinsic();\n#endif\ndouble d; Add(z, x, y, count);"
    )
    line = edit(project / KERNEL, "Add(z, x, y, count);", f"\n{hidden}") + 2
    output = run(*VERIFY, "--project", project, status=0).output
    assert "rules were not applied" in output
    assert f"sample_custom.cpp:{line}: use of undeclared identifier 'vendor_intrinsic'" in output


def test_the_standard_library_in_a_kernel_is_named_as_the_cause(project):
    verify = (*VERIFY, "--project", project)
    edit(project / KERNEL, '#include "kernel', '#include <vector>\n#include "kernel')
    run(*verify, status=0)
    edit(project / KERNEL, "Add(z, x, y, count);", "std::vector<T> v(2); Add(z, x, y, count);")
    assert "std::vector::vector, which is in the host's standard" in run(*verify, status=1).output
    edit(project / KERNEL, "<vector>", "<map>")
    assert "sample_custom.cpp:1: the kernel includes <map>, but" in run(*verify, status=1).output
