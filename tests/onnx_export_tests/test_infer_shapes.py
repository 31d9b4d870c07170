import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx_export_models import annotation, parse

from onnx_export import OnnxExportError, fallback, infer_shapes

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("attached", [False, True])
@pytest.mark.parametrize("opset", [6, 11, 13, 21])
@pytest.mark.parametrize("dtype", ["float", "bfloat16", "int8", "uint64"])
def test_the_output_gets_the_broadcast_shape_and_dtype(dtype, opset, attached):
    model = parse(
        f"""g({dtype}[N,1,4] x, {dtype}[3,4] y) => (z) {{
            t = custom.AddCustom(x, y) z = Identity(t) }}""",
        opset,
    )
    if attached:
        fallback.attach(model)
    before = model.SerializeToString()
    inferred = infer_shapes(model)
    expected = (TensorProto.DataType.Value(dtype.upper()), ["N", 3, 4])
    assert annotation(inferred.graph, "t") == annotation(inferred.graph, "z") == expected
    assert (inferred.graph.node, inferred.functions) == (model.graph.node, model.functions)
    assert inferred.opset_import == model.opset_import
    assert model.SerializeToString() == before


def test_subgraphs_and_each_call_of_a_function_are_inferred():
    model = parse("""g(float[N,4] x, int8[2] y, bool c) => (z, w) {
        z = If(c) <then_branch = a() => (t) { s = custom.AddCustom(x, x) t = Relu(s) },
                   else_branch = b() => (e) { e = local.F(x) }>
        w = local.F(y) }
        <domain: "local", opset_import: ["custom": 1]>
        F(u) => (v) { v = custom.AddCustom(u, u) }""")
    graph = infer_shapes(model).graph
    assert annotation(graph, "z") == (TensorProto.FLOAT, ["N", 4])
    assert annotation(graph.node[0].attribute[0].g, "s") == (TensorProto.FLOAT, ["N", 4])
    assert annotation(graph, "w") == (TensorProto.INT8, [2])


def test_computed_shapes_are_followed():
    model = parse("""g(float[2,3] x) => (z) {
        s = Shape(x) d = custom.AddCustom(s, s) z = ConstantOfShape(d) }""")
    assert annotation(infer_shapes(model).graph, "z")[1] == [4, 6]


def test_small_external_tensors_are_read_and_all_stay_external(tmp_path):
    model = parse("g(float[1] x) => (z) { t = custom.AddCustom(x, w) z = Reshape(t, shape) }")
    for name, array in (("w", np.ones(4096, np.float32)), ("shape", np.array([-1, 64]))):
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    assert infer_shapes(model).graph.initializer == model.graph.initializer
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    graph = infer_shapes(tmp_path / "m.onnx").graph
    assert annotation(graph, "z")[1] == [64, 64]
    assert not any(tensor.raw_data for tensor in graph.initializer)


@pytest.mark.parametrize(
    ("inputs", "call", "message"),
    [
        ("float[N,3] x, float[4] y", "x, y", r"'z'.*\[N,3\] and \[4\] do not broadcast"),
        ("float[3] x, int32[3] y", "x, y", "'z'.*float32 and int32"),
        ("float[3] x", "x", r"'z'.*inputs \['x'\]"),
    ],
)
def test_an_invalid_node_is_named_even_after_an_unknown_operator(inputs, call, message):
    model = parse(f"g({inputs}) => (z, u) {{ u = other.F(x) z = custom.AddCustom({call}) }}")
    with pytest.raises(OnnxExportError, match=message):
        infer_shapes(model)


def test_a_failure_in_a_standard_node_is_an_error():
    model = parse("g(float[2,3] x) => (z) { t = custom.AddCustom(x, x) z = MatMul(t, t) }")
    with pytest.raises(OnnxExportError, match="MatMul"):
        infer_shapes(model)


def test_minus_one_is_an_unknown_size():
    model = parse("g(float[-1,3] x, float[2,3] y) => (z) { z = custom.AddCustom(x, y) }")
    graph = infer_shapes(model).graph
    assert annotation(graph, "z")[1] == [2, 3]
    assert graph.input == model.graph.input


def test_sibling_branches_may_give_their_sums_one_name():
    model = parse("""g(bool c, float[2] x, float[2] y) => (z) { z = If(c) <
        then_branch = a() => (t) { t = custom.AddCustom(x, x) },
        else_branch = b() => (t) { t = custom.AddCustom(y, y) }> }""")
    assert annotation(infer_shapes(model).graph, "z") == (TensorProto.FLOAT, [2])
