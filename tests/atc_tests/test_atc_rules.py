import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from click.testing import CliRunner
from convert_models import after_add, relu_model, run_om
from onnx import helper, numpy_helper, version_converter
from support import BFLOAT16, add_custom, add_model, looping_model, make_model, random_array, value

import onnx_export
from ge_plugin import InferenceSession, check
from ge_plugin.atc.chip_rules import documented_limits
from ge_plugin.atc.diagnosis import KNOWN_CODES, explain
from ge_plugin.atc.preparation import prepare
from ge_plugin.cli import main
from ge_plugin.graph.model import read_model
from ge_plugin.native.library import default_library
from ge_plugin.project.operator import ADD_CUSTOM


def test_what_convert_repairs_or_asks_for_is_a_note():
    report = check(relu_model(("n", 4), opset=22, names=("x", "add")))
    assert (report.ok, report.limits) == (True, [])
    expected = ["E16005", "opset 22 to 18", "renames 1 node", "open dimensions"]
    assert all(word in note for word, note in zip(expected, report.notes, strict=True))
    assert check(add_model()).notes == []


def sparse_model():
    model = make_model([add_custom("x", "w", "z")], [value("x", shape=[4])], [value("z")])
    parts = numpy_helper.from_array(np.float32([1]), "w"), numpy_helper.from_array(np.int64([0]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [4]))
    return model


def sparse_constant_model():
    model = sparse_model()
    tensor = model.graph.sparse_initializer.pop()
    model.graph.node.insert(0, helper.make_node("Constant", [], ["w"], "c", sparse_value=tensor))
    return model


def constant_model():
    return make_model([add_custom("w", "w", "z")], [], [value("z")], {"w": np.float32([1])})


@pytest.mark.parametrize(
    ("model", "shapes", "words"),
    [
        (looping_model(2), {}, "inside a Loop"),
        (sparse_model(), {}, "sparse initializer 'w'"),
        (sparse_constant_model(), {}, "sparse Constant 'c'"),
        (constant_model(), {}, "no input"),
        (add_model(("n", 3)), {"x": (0, 3)}, "E10011"),
        (after_add("Pad", 19, [np.zeros(8, np.int64)], mode="wrap"), {}, "mode 'wrap'"),
        (after_add("AveragePool", 19, kernel_shape=[2, 2], dilations=[2, 2]), {}, "'dilations'"),
        (after_add("Sin", 22, dtype=BFLOAT16), {}, "did not take bfloat16"),
        (after_add("DFT", 20, shape=(1, 4, 1)), {}, "redefined in opset 20"),
    ],
)
def test_what_atc_would_still_refuse_is_a_problem(model, shapes, words):
    (problem,) = check(model, input_shapes=shapes).problems
    assert words in problem


def test_the_host_does_not_apply_atcs_rules():
    x = np.float32([1, 2, 3, 4])
    with InferenceSession(looping_model(2)) as session:
        np.testing.assert_array_equal(session.run(None, {"x": x, "y": x})[0], 3 * x)


def test_each_gear_is_inferred():
    model = add_model(("n", 3), (2, 3))
    assert check(model, batch_sizes=[1, 2]).ok
    assert "[4,3]" in check(model, batch_sizes=[1, 4, 2]).problems[0]


@pytest.mark.parametrize(
    "model",
    [
        after_add("Reshape", 21, [np.int64([-1])]),
        after_add("Cast", 21, to=onnx.TensorProto.FLOAT16, saturate=1),
        after_add("AveragePool", 19, kernel_shape=[2, 2], dilations=[1, 1]),
        after_add("GridSample", 20, [random_array((1, 3, 3, 2))], mode="cubic"),
        after_add("Gelu", 20),
        after_add("Gelu", 20, approximate="tanh"),
    ],
    ids=lambda model: model.graph.node[1].op_type,
)
def test_lowering_keeps_the_results(model):
    def result(proto):
        session = onnxruntime.InferenceSession(onnx_export.restore_adds(proto).SerializeToString())
        return session.run(None, {"x": random_array((1, 2, 4, 4))})[0]

    original = read_model(model, [ADD_CUSTOM], "910B4")
    before = original.proto.SerializeToString()
    lowered, _ = prepare(original)
    assert original.proto.SerializeToString() == before
    assert (lowered.opsets[""], len(lowered.operator_nodes)) == (18, 1)
    np.testing.assert_allclose(result(lowered.proto), result(model), rtol=1e-6, atol=1e-6)


def test_onnxs_converter_cannot_replace_our_lowering():
    with pytest.raises(RuntimeError, match="Gelu"):
        version_converter.convert_version(onnx_export.restore_adds(after_add("Gelu", 20)), 18)


def test_constants_reach_atc_as_tensors(convert):
    nodes = [
        helper.make_node("Constant", [], ["half"], value_float=0.5),
        helper.make_node("Constant", [], ["row"], value_floats=[1.0, 2.0]),
        helper.make_node("Constant", [], ["shape"], value_ints=[2, 1]),
        add_custom("x", "half", "a"),
        add_custom("a", "row", "b"),
        helper.make_node("Reshape", ["b", "shape"], ["z"]),
    ]
    om = convert(make_model(nodes, [value("x", shape=[2])], [value("z")]))
    assert run_om(om, np.float32([10, 20])).tolist() == [[11.5], [22.5]]


def test_with_gears_a_tilde_in_an_input_name_is_a_problem():
    model = make_model([add_custom("a~", "a~", "z")], [value("a~", shape=["n"])], [value("z")])
    assert "E10040" in check(model, batch_sizes=[1, 2]).problems[0]


def test_chip_limits_are_not_problems():
    report = check(add_model(), soc="910_9382")
    assert (report.ok, "Atlas A3" in report.limits[0]) == (True, True)
    report = check(add_model(), soc="950PR_9589")
    assert (report.ok, "unsupported on the Ascend 950" in report.limits[0]) == (True, True)
    assert "shape ranges" in documented_limits("ascend310b", ranged=True)[0]
    assert documented_limits("ascend310b", ranged=False) == []
    assert documented_limits("ascend310p", ranged=True) == []


def test_a_dtype_without_a_kernel_is_left_alone_or_flagged():
    model = add_model(dtype="float64")
    assert "float64" in check(model).problems[0]
    model.graph.node[0].op_type, model.graph.node[0].domain = "Add", ""
    result = onnx_export.replace_adds(model, dtypes=default_library().chip("910B4")["dtypes"])
    assert (len(result.replaced), "float64" in result.skipped[0].reason) == (0, True)


def test_check_prints_each_kind_of_finding():
    onnx.save(relu_model(("n", 4)), "model.onnx")
    arguments = ["check", "model.onnx", "--soc=910_9382", "--input-shape=x:1~8,4"]
    printed = CliRunner().invoke(main, arguments).output
    assert "Note: convert spells" in printed
    assert "Chip limit: " in printed
    report = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).output)
    assert [len(report[kind]) for kind in ("problems", "notes", "limits")] == [0, 1, 1]


@pytest.mark.parametrize(
    ("output", "status", "words"),
    [
        ("AttributeError: `np.float_` was removed\nE19999: Inner Error!", 255, "numpy<2"),
        ("ModuleNotFoundError: No module named 'decorator'", 1, "pip install decorator"),
        ("E19999: Inner Error!\nEZ3002: Optype [Conv2D] is unsupported", 255, "with EZ3002"),
        ("Invalid_Argument(E10001): Value [x] is invalid", 255, "with E10001: a flag"),
        ("EZ3002: " + "wall " * 5000, 255, "no kernel"),
        ("Killed", 137, "memory"),
        ("E77777: novel", 255, "atc said: novel"),
        ("E40001: Value [/bin] for environment variable [PATH] is invalid", 255, "libpython"),
        ("atc: line 17: 41 Segmentation fault (core dumped)", 139, "all its optional inputs"),
        ("", -11, "crashed"),
        ("Traceback:\n  raise EOFError\nEOFError\nSegmentation fault", 139, "crashed"),
        ("E20001: Failed to compile Op [a]. (optype: [Resize])", 255, "E20001: the kernel of"),
        ("E10055: The operation is not supported. Reason: x", 255, "static shapes or gears"),
        ("E89999: Inner Error!\nE89999: op[Add] dtypes differ", 255, "add a Cast"),
        ("Process ForkServerPoolWorker-3:\nTraceback:\nEOFError\n", 255, "lack of memory"),
        ("EOFError\nE40021: Failed to compile Op [a]", 255, "lack of memory"),
        ("EOFError\nEZ3003: No supported Ops kernel", 255, "has no kernel"),
        ("EOFError\nE19010: No parser is registered", 255, "no parser"),
        ("TypeError: cannot pickle 'FrameLocalsProxy' object\nEOFError", 255, "too new"),
    ],
    ids=range(19),
)
def test_failures_are_explained_briefly(output, status, words):
    message = explain(output, status, Path("atc.log"), origins=(), searched=())
    assert words in message
    assert message.endswith("Log: atc.log")
    assert len(message) < 800


@pytest.mark.parametrize(
    "lead",
    [
        "        ",
        "E19999  ",
        "E19999: [PID: 7] 2025-01-01-00:00:00.000.000 ",
        "E19999[PID: 7] 2025-01-01-00:00:00.000.000 (E19999):  ",
    ],
)
def test_an_internal_error_is_quoted_by_its_cause(lead):
    output = f"E19999: Inner Error!\n{lead}Node a has no shape\n        TraceBack:\n"
    message = explain(output, 255, Path("atc.log"), origins=(), searched=())
    assert "with E19999" in message
    assert "\natc said: Node a has no shape\n" in message


def test_every_known_code_is_documented():
    page = (Path(__file__).parents[2] / "docs/convert.md").read_text(encoding="utf-8")
    assert [code for code in " ".join(KNOWN_CODES).split() if code not in page] == []
