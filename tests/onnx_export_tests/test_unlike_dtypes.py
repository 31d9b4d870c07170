"""AddCustom where it is no plain Add: for bool, and in mixed precision."""

from unittest import mock

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto
from onnx.shape_inference import infer_shapes as infer_with_onnx
from onnx_export_models import all_nodes, annotation, parse, run
from support import assert_same_bits, random_array

import ge_plugin
from onnx_export import OnnxExportError, infer_shapes, replace_adds, restore_adds
from onnx_export.model_io import load_model
from onnx_export.sites import find_additions

ONNX_NAMES = {"float32": "float"}
# The bytes that the first release's replace_adds gave for z = Add(x, y), on int32[3].
RELEASED = (
    "08083a540a1c0a01780a017912017a2209416464437573746f6d3a06637573746f6d1201675a0f0a0178120a0a08"
    "080612040a0208035a0f0a0179120a0a08080612040a020803620f0a017a120a0a08080612040a02080342040a00"
    "1011420a0a06637573746f6d1001ca01320a09416464437573746f6d2201782201792a017a3a0e0a01780a017912"
    "017a22034164644a040a0010115206637573746f6d"
)


def model_for(pairs, opset=17):
    """A node for each pair of dtypes, with feeds and NumPy's results."""
    inputs, outputs, nodes, feeds, sums = [], [], [], {}, []
    for n, pair in enumerate(pairs):
        x, y = random_array((3, 40), pair[0], n), random_array((40,), pair[1], n + 9)
        feeds |= {f"x{n}": x, f"y{n}": y}
        sums.append(x + y)
        names = [ONNX_NAMES.get(each.dtype.name, each.dtype.name) for each in (x, y, sums[-1])]
        inputs.append(f"{names[0]}[3,40] x{n}, {names[1]}[40] y{n}")
        outputs.append(f"{names[2]}[3,40] z{n}")
        nodes.append(f"z{n} = custom.AddCustom(x{n}, y{n})")
    text = f"g({', '.join(inputs)}) => ({', '.join(outputs)}) {{ {' '.join(nodes)} }}"
    return parse(text, opset), feeds, sums


def assert_gives(model, feeds, expected):
    onnx.checker.check_model(model, full_check=True)
    for found, wanted in zip(run(model, **feeds), expected, strict=True):
        assert_same_bits(found, wanted)


BOOL, WIDENED = ("bool", "bool"), [("float16", "float32"), ("float32", "float16")]
EVERY_KIND = [BOOL, *WIDENED, *((name, name) for name in ("float16", "float32", "int32", "int64"))]


@pytest.mark.parametrize("opset", [9, 17])
@pytest.mark.parametrize(
    ("pairs", "body"),
    [
        ([BOOL], "Or"),
        ([*WIDENED, ("float32", "float32")], "Cast Cast Add"),
        (EVERY_KIND, "Cast Cast Add Cast"),
    ],
)
def test_the_fallback_and_the_restored_model_need_no_kernel(pairs, body, opset):
    model, feeds, sums = model_for(pairs, opset)
    attached = replace_adds(model).model

    assert [node.op_type for node in attached.functions[0].node] == body.split()
    assert_gives(attached, feeds, sums)
    assert replace_adds(attached).model == attached
    assert replace_adds(attached, fallback=False).model == model
    restored = restore_adds(attached)
    assert not restored.functions
    assert {node.op_type for node in restored.graph.node} <= {"Add", "Cast", "Or"}
    assert_gives(restored, feeds, sums)


def test_our_own_tools_pass_over_the_fallbacks_attributes():
    model, feeds, sums = model_for(EVERY_KIND)
    attached = infer_shapes(replace_adds(model).model)
    for found, wanted in zip(
        ge_plugin.InferenceSession(attached).run(None, feeds), sums, strict=True
    ):
        assert_same_bits(found, wanted)
    assert ge_plugin.verify(attached).ok
    assert (
        ge_plugin.check(attached, soc="310P3").problems
        == ge_plugin.check(model, soc="310P3").problems
    )
    assert not ge_plugin.check(attached, soc="910B4").problems


def test_bfloat16_in_the_fallback():
    """Casts stand around the nodes, as ONNX Runtime takes no such array from NumPy."""
    model = parse("""g(float[99] x, float[99] y) => (float[99] mixed, float[99] alike) {
        a = Cast<to = 16>(x) b = Cast<to = 16>(y) mixed = custom.AddCustom(a, y)
        c = custom.AddCustom(a, b) alike = Cast<to = 1>(c) }""")
    x, y = random_array(99), random_array(99, seed=1)
    a, b = x.astype("bfloat16"), y.astype("bfloat16")
    assert_gives(replace_adds(model).model, {"x": x, "y": y}, [a + y, (a + b).astype("float32")])


def test_float16_in_the_fallback_beside_standard_nodes():
    model = parse("""g(float16[99] h, float16[99] k, float[99] x) => (float16[99] z, float[99] y) {
        y = custom.AddCustom(h, x) n = Neg(k) z = custom.AddCustom(n, h) }""")
    h, k, x = random_array(99, "float16"), random_array(99, "float16", 1), random_array(99, seed=2)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(replace_adds(model).model.SerializeToString(), options)
    assert_same_bits(session.run(["z"], {"h": h, "k": k, "x": x})[0], h - k)


def test_inference_follows_a_chain_of_widenings():
    steps = " ".join(
        f"s{n + 1} = custom.AddCustom(h, r{n}) r{n + 1} = Relu(s{n + 1})" for n in range(5)
    )
    model = parse(f"g(float16[N,1] h, float[4] r0) => (float[N,4] r5) {{ {steps} }}")
    inferred = infer_shapes(model)
    assert inferred.graph.node == model.graph.node
    for name in ("s1", "r3", "s5"):
        assert annotation(inferred.graph, name) == (TensorProto.FLOAT, ["N", 4])
    assert [node.op_type for node in restore_adds(model).graph.node].count("Cast") == 1


def test_a_long_chain_of_widenings_takes_two_rounds_of_inference():
    """Each step adds a float16 branch to a float32 stream, in either order."""
    operands = (f"b{n}, r{n}" if n % 3 else f"r{n}, b{n}" for n in range(60))
    steps = " ".join(
        f"h{n} = Cast<to = 10>(r{n}) b{n} = Relu(h{n}) "
        f"s{n} = custom.AddCustom({pair}) r{n + 1} = Neg(s{n})"
        for n, pair in enumerate(operands)
    )
    model = parse(f"g(float[4] r0) => (float[4] r60) {{ {steps} }}")
    with mock.patch("onnx.shape_inference.infer_shapes", wraps=infer_with_onnx) as rounds:
        additions = find_additions(load_model(model))
    assert rounds.call_count == 2
    assert [each.sites[0].narrow_input for each in additions] == [1, 0, 0] * 20


def test_a_value_that_stays_narrow_behind_a_widening():
    model = parse("""g(float16[4] h, float[4] x) => (float[4] z) {
        s = custom.AddCustom(h, x) narrow = CastLike(s, h)
        alike = custom.AddCustom(h, narrow) wide = custom.AddCustom(alike, s)
        late = custom.AddCustom(narrow, x) z = Add(wide, late) }""")
    graph = infer_shapes(model).graph
    assert graph.node == model.graph.node
    found = [annotation(graph, name)[0] for name in ("alike", "wide", "late")]
    assert found == [TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.FLOAT]


def test_a_function_whose_calls_differ_is_inlined():
    model = parse("""g(float16[4] h, float[4] x, bool[4] p) => (float[4] a, float[4] b, bool[4] c) {
        a = local.F(h, x) b = local.F(x, h) c = local.F(p, p) }
        <domain: "local", opset_import: ["": 17, "custom": 1]>
        F(u, v) => (w) { w = custom.AddCustom(u, v) }""")
    h, x, p = (random_array(4, dtype) for dtype in ("float16", "float32", "bool"))
    for each in replace_adds(model).model, restore_adds(model):
        assert_gives(each, {"h": h, "x": x, "p": p}, [h + x, h + x, p])
    with pytest.raises(OnnxExportError, match="first in one call"):
        infer_shapes(model)


def test_a_cast_is_restored_in_each_branch():
    model = parse("""g(float16[4] h, float[4] x, bool c) => (float[4] z) { z = If(c) <
        then_branch = a() => (float[4] t) { t = custom.AddCustom(h, x) },
        else_branch = b() => (float[4] e) { n = Neg(x) e = custom.AddCustom(n, h) }> }""")
    h, x = random_array(4, "float16"), random_array(4, seed=1)
    for each in replace_adds(model).model, restore_adds(model):
        for c, z in (True, h + x), (False, h - x):
            assert_gives(each, {"h": h, "x": x, "c": np.array(c)}, [z])


@pytest.mark.parametrize("other", ["", "d = custom.AddCustom(c, c)"])
def test_no_fallback_is_written_that_onnx_runtime_would_get_wrong(other):
    def model(outer, inner):
        return parse(f"""g(float16[4] h, float16[4] k, float[4] x, bool c) => (float[4] z) {{
            {outer} t = custom.AddCustom(h, x) {other} z = If(c) <
            then_branch = a() => (float[4] p) {{ {inner} u = custom.AddCustom(k, v) p = Mul(u,t) }},
            else_branch = b() => (float[4] q) {{ q = Neg(t) }}> }}""")

    cast = "v = Cast<to = 1>(h)"
    with pytest.raises(OnnxExportError, match=r"Cast 'v'.*Move that Cast into the subgraph"):
        replace_adds(model(cast, ""))
    h, k, x = random_array(4, "float16"), random_array(4, "float16", 1), random_array(4, seed=2)
    feeds = {"h": h, "k": k, "x": x, "c": np.array(True)}
    expected = [(k + h.astype("float32")) * (h + x)]
    assert_gives(replace_adds(model("", cast)).model, feeds, expected)
    assert_gives(restore_adds(model(cast, "")), feeds, expected)


@pytest.mark.parametrize("first", ["u", "h"])
def test_a_node_of_unknown_dtype_gets_no_guessed_fallback(first):
    model = parse(f"""g(float16[4] h, float[4] x) => (float[4] z, float[4] w) {{
        z = custom.AddCustom(h, x) u = other.U(x)
        v = custom.AddCustom({first}, u) w = other.U(v) }}""")
    with pytest.raises(OnnxExportError, match=r"'v' is unknown.*value_info"):
        replace_adds(model)


@pytest.mark.parametrize(("x", "y"), [("bool", "bool"), ("float16", "float")])
def test_an_invalid_standard_add_is_not_given_a_meaning(x, y):
    result = replace_adds(parse(f"g({x}[4] x, {y}[4] y) => ({y}[4] z) {{ z = Add(x, y) }}"))
    assert (result.replaced, len(result.skipped)) == ([], 1)


def test_a_model_of_the_first_release_keeps_its_meaning():
    stored = onnx.load_from_string(bytes.fromhex(RELEASED))
    x, y = random_array(3, "int32"), random_array(3, "int32", seed=1)
    assert replace_adds(stored).model == stored
    assert [node.op_type for node in all_nodes(restore_adds(stored))] == ["Add"]
    assert_gives(stored, {"x": x, "y": y}, [x + y])
    assert_same_bits(ge_plugin.InferenceSession(stored).run(None, {"x": x, "y": y})[0], x + y)
