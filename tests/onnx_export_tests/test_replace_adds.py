import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_export_models import LOCAL, all_nodes, binary, parse, run

import onnx_export
from onnx_export import OnnxExportError, replace_adds, restore_adds

DTYPES = ["float", "float16", "bfloat16"] + [
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
]
X = np.arange(4, dtype=np.float32)
NESTED = f"""
g(float[4] x, bool c) => (float[4] z) {{
    z = If(c) <then_branch = a() => (float[4] t) {{ t = Add(x, x) }},
               else_branch = b() => (float[4] e) {{ e = local.Outer(x) }}>
}}
{LOCAL} Outer(p) => (q) {{ r = local.Inner(p) q = Add(r, p) }}
{LOCAL} Inner(u) => (v) {{ v = Add(u, u) }}
"""
TWICE = f"{LOCAL} Twice(u) => (v) {{ v = Add(u, u) }}"


def rewrite(model, **options):
    """Rewrite, checking what must hold for every valid model."""
    before = model.SerializeToString()
    result = replace_adds(model, **options)
    assert model.SerializeToString() == before
    onnx.checker.check_model(result.model, full_check=True)
    customs = [n.name or n.output[0] for n in all_nodes(result.model) if n.op_type == "AddCustom"]
    assert sorted(customs) == sorted(result.replaced)
    again = replace_adds(result.model, **options)
    assert (again.model, again.replaced, again.skipped) == (result.model, [], result.skipped)
    assert restore_adds(result.model) == model
    return result


def reasons(result):
    return {skipped.name: skipped.reason for skipped in result.skipped}


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_operator_dtype_is_replaced(dtype):
    assert rewrite(binary(dtype=dtype)).replaced == ["z"]


@pytest.mark.parametrize("opset", [6, 7, 11, 13, 14, 18, 21])
def test_the_opset_is_kept(opset):
    result = rewrite(binary(opset=opset))
    assert [(i.domain, i.version) for i in result.model.opset_import] == [
        ("", opset),
        ("custom", 1),
    ]


def test_names_and_metadata_survive():
    model = binary()
    model.graph.node[0].name, model.graph.node[0].doc_string = "残差 1", "why"
    model.graph.node[0].metadata_props.add(key="layer", value="3")
    model.metadata_props.add(key="author", value="me")
    result = rewrite(model)
    assert result.replaced == ["残差 1"]
    assert result.model.graph.node[0].doc_string == "why"
    assert result.model.metadata_props == model.metadata_props


def test_branches_and_nested_functions_are_reached_and_run_without_the_library():
    result = rewrite(parse(NESTED))
    assert result.replaced == ["t", "q", "v"]
    for condition, factor in ((True, 2), (False, 3)):
        np.testing.assert_array_equal(run(result.model, x=X, c=np.array(condition))[0], factor * X)


def test_the_fallback_can_be_left_out_and_taken_off():
    bare = replace_adds(binary(), fallback=False).model
    onnx.checker.check_model(bare, full_check=True)
    assert not bare.functions
    assert replace_adds(replace_adds(binary()).model, fallback=False).model == bare


@pytest.mark.parametrize(("second", "replaced"), [("int32", ["v"]), ("double", [])])
def test_a_function_is_rewritten_only_if_every_call_allows_it(second, replaced):
    model = parse(f"""g(float[4] x, {second}[4] y) => (float[4] a, {second}[4] b) {{
        a = local.Twice(x) b = local.Twice(y) }} {TWICE}""")
    assert rewrite(model).replaced == replaced


def test_a_dtype_set_by_a_default_attribute_is_found():
    model = parse(f"""g(float[4] x) => (float[4] z) {{ z = local.F(x) }}
        {LOCAL} F<to: int = 11>(u) => (w) {{
            c = Cast<to: int = @to>(u) v = Add(c, c) w = Cast<to = 1>(v) }}""")
    assert "float64" in reasons(replace_adds(model))["v"]


def test_a_function_that_is_never_called_is_left():
    model = parse(
        f"g(float[4] x) => (float[4] z) {{ z = Relu(x) }} {TWICE}", imports=', "local": 1'
    )
    assert "never called" in reasons(rewrite(model))["v"]


def test_loop_bodies_are_left_with_the_functions_they_call():
    model = parse(f"""g(float[4] x, int64 n, bool c) => (float[4] z) {{
        a = local.Twice(x)
        b = Loop(n, c, a) <body = l(int64 i, bool go, float[4] s) => (bool on, float[4] o) {{
            on = Identity(go) t = Add(s, x) o = local.Twice(t) }}>
        z = Add(b, x) }} {TWICE}""")
    result = rewrite(model)
    assert result.replaced == ["z"]
    assert reasons(result) == dict.fromkeys("tv", "it runs inside a Loop")


def test_scan_bodies_are_left():
    model = parse("""g(float[4] x, float[3,4] xs) => (float[4] z) {
        z = Scan(x, xs) <num_scan_inputs = 1,
            body = b(float[4] s, float[4] r) => (float[4] o) { o = Add(s, r) }> }""")
    assert "Scan" in reasons(rewrite(model))["o"]


def test_shape_arithmetic_is_left_but_other_integer_adds_are_not():
    model = parse(f"""g(float[N] x, int64[1] k, bool c) => (float[A] z, int64[1] n, float[B] e) {{
        s = Shape(x)
        grown = Add(s, k)
        doubled = local.Twice(grown)
        chosen = If(c) <then_branch = a() => (int64[1] t) {{ t = Add(doubled, k) }},
                        else_branch = b() => (int64[1] f) {{ f = Identity(s) }}>
        z = ConstantOfShape(chosen)
        n = Add(s, s)
        given = Add(k, k)
        e = Expand(x, given) }} {TWICE}""")
    result = rewrite(model)
    assert result.replaced == ["n", "given"]
    assert list(reasons(result)) == ["grown", "t", "v"]
    assert all("shape arithmetic" in reason for reason in reasons(result).values())


def test_a_shape_computed_from_constants_is_left():
    model = parse("""g(float[6] x) => (float[2,3] z) <int64[2] a = {1, 2}, int64[2] b = {1, 1}> {
        shape = Add(a, b) r = Reshape(x, shape) z = Add(r, r) }""")
    result = rewrite(model)
    assert result.replaced == ["z"]
    assert "shape arithmetic" in reasons(result)["shape"]


def test_sibling_branches_may_give_one_name_two_types():
    model = parse("""g(float[4] x, bool c) => (float[4] z) { z = If(c) <
        then_branch = a() => (float[4] t) { v = Cast<to=11>(x) d = Add(v, v) t = Cast<to=1>(d) },
        else_branch = b() => (float[4] e) { v = Relu(x) e = Add(v, v) }> }""")
    assert rewrite(model).replaced == ["e"]


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (binary(dtype="double"), "does not support the dtype float64"),
        (binary(x="[1,1,1,1,1,1,1,1,4]", z="[1,1,1,1,1,1,1,1,4]"), "rank 9"),
        (binary("Add<broadcast = 1>", x="[2,4]", z="[2,4]", opset=6), "legacy broadcast"),
        (binary(y="[3]"), "[4] and [3] do not broadcast"),
        (parse("g(float x) => (float o) { t = other.F(x) z = Add(t, t) o = Abs(z) }"), "unknown"),
    ],
    ids=["dtype", "rank", "legacy", "shapes", "unknown"],
)
def test_a_skipped_add_has_a_reason_and_changes_nothing(model, reason):
    result = replace_adds(model)
    assert reason in reasons(result)["z"]
    assert result.model == model


@pytest.mark.parametrize(
    ("options", "replaced"),
    [
        ({"include": "enc/*"}, ["enc/a", "enc/b[0]"]),
        ({"include": ["dec/*", "enc/b[0]"]}, ["enc/b[0]", "dec/c"]),
        ({"include": "enc/*", "exclude": ("*a",)}, ["enc/b[0]"]),
        ({"include": []}, []),
        ({"skip_constants": True}, ["enc/a"]),
        ({"dtypes": "Float32"}, ["enc/a", "enc/b[0]", "dec/c"]),
        ({"dtypes": np.float32}, ["enc/a", "enc/b[0]", "dec/c"]),
        ({"dtypes": np.dtype("float16")}, []),
        ({"dtypes": [ml_dtypes.bfloat16, "int8"]}, []),
    ],
)
def test_selection(options, replaced):
    model = parse("""g(float[1] x) => (float[1] z) <float[1] w = {1}> {
        a = Add(x, x) b = Add(a, w) k = Constant<value_float = 2.0>() n = Neg(k) z = Add(n, b) }""")
    adds = [node for node in model.graph.node if node.op_type == "Add"]
    for node, name in zip(adds, ["enc/a", "enc/b[0]", "dec/c"], strict=True):
        node.name = name
    result = rewrite(model, **options)
    assert result.replaced == replaced
    assert len(result.skipped) == 3 - len(replaced)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtypes": "flaot"}, "flaot.*float32"),
        ({"dtypes": float}, "float64"),
        ({"include": 3}, "3"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(OnnxExportError, match=message):
        replace_adds(binary(), **options)


def test_another_version_of_the_domain_is_refused():
    model = binary()
    model.opset_import.add(domain="custom", version=2)
    with pytest.raises(OnnxExportError, match="version 2"):
        replace_adds(model)


@pytest.mark.parametrize("action", [replace_adds, restore_adds])
def test_another_meaning_of_add_custom_is_refused(action):
    model = replace_adds(binary()).model
    model.functions[0].node[0].op_type = "Mul"
    with pytest.raises(OnnxExportError, match="not a single Add"):
        action(model)


def test_recursive_functions_are_refused():
    model = parse(f"""g(float x) => (float z) {{ z = local.F(x) }}
        {LOCAL} F(u) => (v) {{ v = local.F(u) }}""")
    with pytest.raises(OnnxExportError, match="calls itself"):
        replace_adds(model)


@pytest.mark.parametrize("opset", [11, 13])
@pytest.mark.parametrize("dtype", ["int8", "uint16"])
def test_narrow_integers_raise_the_opset_to_14(dtype, opset):
    model = parse(
        f"""g({dtype}[4] x) => ({dtype}[1,4] z) {{
            t = local.F(x) z = Unsqueeze{"<axes = [0]>(t)" if opset < 13 else "(t, axes)"} }}
        <domain: "local", opset_import: ["custom": 1]> F(u) => (v) {{ v = custom.AddCustom(u, u) }}
        """,
        opset,
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([0]), "axes"))
    x = np.array([1, 2, 100, 127], dtype)
    restored = restore_adds(model)
    assert "custom" not in {entry.domain for entry in restored.opset_import}
    for result in (restored, replace_adds(model).model):
        onnx.checker.check_model(result, full_check=True)
        assert result.opset_import[0].version == 14
    evaluator = ReferenceEvaluator(restored)
    np.testing.assert_array_equal(evaluator.run(None, {"x": x})[0], [x + x])


def test_restore_keeps_the_domain_for_its_other_operators():
    model = parse("g(float x) => (float z) { t = custom.AddCustom(x, x) z = custom.Other(t) }")
    restored = restore_adds(model)
    assert [node.op_type for node in restored.graph.node] == ["Add", "Other"]
    assert restored.opset_import == model.opset_import


def test_make_node():
    node = onnx_export.make_node("a", "b", "c", name="n")
    assert node == onnx.helper.make_node("AddCustom", ["a", "b"], ["c"], name="n", domain="custom")
    with pytest.raises(OnnxExportError, match="y must be the name"):
        onnx_export.make_node("a", X, "c")


@pytest.mark.download
def test_all_88_adds_of_minilm_are_replaced():
    hub = pytest.importorskip("huggingface_hub")
    try:
        path = hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except OSError as error:
        pytest.skip(f"offline: {error}")
    result = replace_adds(path)
    assert (len(result.replaced), result.skipped) == (88, [])
    onnx.checker.check_model(result.model, full_check=True)
    round_trips = restore_adds(result.model) == onnx.load(path)  # Too large for pytest to diff.
    assert round_trips
