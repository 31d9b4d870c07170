"""A Cast to float32 goes into the addition that reads it."""

import json

import onnx
import pytest
from fusion_models import addcustom, assert_equivalent, feeds_for, model_of, op_types, stock
from support import assert_same_bits

import ge_plugin
import onnx_export

INPUTS = "(float16[B, S, 8] h, float16[8] k, T[B, S, 8] x, T[8] g, T[8] b)"
PORTS = f"{INPUTS} => (T[B, S, 8] y)"
WIDEN = "w = Cast <to = 1> (h)"
SIZES = {"B": 4, "S": 16}


def assert_same_results(fused, model):
    """From the fallback and from the kernel."""
    assert_equivalent(fused, model, tolerance=0)
    feeds = feeds_for(model)
    assert_same_bits(ge_plugin.InferenceSession(fused).run(None, feeds)[0], stock(model, feeds)[0])


@pytest.mark.parametrize(
    ("body", "left", "bytes_for_each"),
    [
        (f"{WIDEN} y = Add(w, x)", "AddCustom", 8),
        (f"{WIDEN} s = Add(x, x) t = Add(s, w) y = Add(t, b)", "Add AddCustom Add", 8),
        (f"{WIDEN} s = Add(x, w) n = Neg(s) y = Add(w, n)", "AddCustom Neg AddCustom", 10),
        (f"v = Cast <to = 1> (k) {WIDEN} y = Add(v, w)", "Cast AddCustom", 8),
    ],
)
def test_folding_saves_what_it_says_and_is_undone(body, left, bytes_for_each):
    model = model_of(body, PORTS)
    result = ge_plugin.fuse(model, dims=SIZES)

    assert op_types(result.model) == left.split()
    assert_same_results(result.model, model)
    saved = bytes_for_each * 4 * 16 * 8
    assert result.notes == [
        f"folding 1 Cast into AddCustom saves {saved:,} bytes of GM traffic in a run"
    ]
    nodes = ge_plugin.profile(result.model, dims=SIZES).nodes
    assert sum(node.replaced_gm_bytes - node.min_gm_bytes for node in nodes) == saved
    assert ge_plugin.fuse(result.model).model == result.model

    plain = ge_plugin.unfuse(result.model).model
    assert sorted(op_types(plain)) == sorted(op_types(model))
    assert not any(node.doc_string for node in plain.graph.node)
    assert not plain.functions and plain.opset_import == model.opset_import
    assert_equivalent(plain, model, tolerance=0)


@pytest.mark.parametrize(
    ("body", "options", "reason"),
    [
        (f"{WIDEN} s = Add(w, x) y = Mul(s, w)", {}, "also used by Mul 'y'"),
        ("y = Cast <to = 1> (h) s = Add(y, x)", {}, "also used by the graph's outputs"),
        (f"{WIDEN} y = Add(w, w)", {}, "widens only one"),
        (f"{WIDEN} y = Add(w, x)", {"exclude": "w"}, "exclude pattern"),
        (
            "n = Cast <to = 16> (x) w = Cast <to = 1> (n) y = Add(w, x)",
            {"soc": "310P3"},
            "bfloat16",
        ),
        ("n = Cast <to = 6> (x) w = Cast <to = 1> (n) y = Add(w, x)", {}, None),
        ("n = Cast <to = 10> (half) w = Cast <to = 1> (n) y = Add(w, x)", {}, None),
        (f"{WIDEN} y = Add(w, x)", {"op": "AddLayerNormCustom"}, None),
    ],
)
def test_what_is_left_alone(body, options, reason):
    model = model_of(body, PORTS)
    result = ge_plugin.fuse(model, **options)
    assert (result.model, result.fused) == (model, [])
    assert [reason in each.reason for each in result.skipped] == ([True] if reason else [])


def test_a_branch_is_folded_and_a_loop_is_not():
    model = model_of(
        f"""c = Constant <value = bool {{1}}> () n = Constant <value = int64 {{2}}> ()
        r = If(c) <then_branch = p() => (float[B, S, 8] t) {{ {WIDEN} t = Add(w, x) }},
                   else_branch = q() => (float[B, S, 8] e) {{ e = Neg(x) }}>
        y = Loop(n, c, r) <body = l(int64 i, bool go, float[B, S, 8] a)
            => (bool on, float[B, S, 8] z) {{
            on = Identity(go) v = Cast <to = 1> (h) z = Add(v, a) }}>""",
        PORTS,
    )
    result = ge_plugin.fuse(model)
    assert len(result.fused) == 1
    assert ["inside a Loop" in each.reason for each in result.skipped] == [True]
    assert "--dim gives the total" in result.notes[0]
    assert_same_results(result.model, model)
    assert_equivalent(ge_plugin.unfuse(result.model).model, model, tolerance=0)


def test_a_fallback_that_onnx_runtime_would_get_wrong_is_left_out():
    model = model_of(
        f"""c = ReduceMax <keepdims = 0> (b) go = Greater(c, half)
        v = Cast <to = 1> (h) {WIDEN} s = Add(w, x)
        y = If(go) <then_branch = p() => (float[B, S, 8] t) {{
                        u = Cast <to = 1> (k) a = Add(u, v) t = Mul(a, s) }},
                    else_branch = q() => (float[B, S, 8] e) {{ e = Neg(s) }}>""",
        PORTS,
    )
    result = ge_plugin.fuse(model)
    assert (len(result.fused), len(result.model.functions)) == (2, 0)
    assert "AddCustom has no fallback" in result.notes[-1]
    assert_equivalent(ge_plugin.unfuse(result.model).model, model, tolerance=0)


def test_add_custom_takes_the_cast_and_other_nodes_keep_their_fallback():
    model = model_of("d = Add(h, h) w = Cast <to = 1> (d) y = Add(w, x)", PORTS)
    rewritten = onnx_export.replace_adds(model).model
    fused = ge_plugin.fuse(rewritten, op="AddCustom").model
    assert op_types(fused) == ["AddCustom", "AddCustom"]
    assert_equivalent(fused, model, tolerance=1e-3)  # ONNX Runtime may skip rounding d to float16
    plain = ge_plugin.unfuse(fused).model
    assert op_types(plain) == op_types(rewritten)
    assert plain.functions == rewritten.functions
    assert not ge_plugin.fuse(rewritten, fallback=False).model.functions


@pytest.mark.parametrize(
    "body",
    [
        f"s = Add(x, x) n = LayerNormalization(s, g, b) {WIDEN} t = Add(w, n)",
        "s = Add(h, h) n = LayerNormalization(s, k, k) w = Cast <to = 1> (n) t = Add(w, x)",
    ],
)
def test_other_tools_know_the_dtypes_behind_a_node_with_no_fallback(body):
    model = model_of(f"{body} y = Neg(t)", PORTS)
    fused = ge_plugin.fuse(model, fallback=False).model
    assert op_types(fused) == ["AddLayerNormCustom", "AddCustom", "Neg"]

    (total,) = [v for v in onnx_export.infer_shapes(fused).graph.value_info if v.name == "t"]
    assert total.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    for each in onnx_export.restore_adds(fused), onnx_export.replace_adds(fused).model:
        assert_equivalent(ge_plugin.unfuse(each).model, model, tolerance=2e-3)


@pytest.mark.parametrize("order", [1, -1])
def test_an_add_behind_an_unknown_operator_keeps_its_fallback(order):
    body = f"u = com.microsoft.Gelu(h) d = Add(u, h) n = Neg(d) {WIDEN} y = Add(w, x)"
    model = found = model_of(body, f"{INPUTS} => (T[B, S, 8] y, float16[B, S, 8] n)")
    model.opset_import.add(domain="com.microsoft", version=1)
    for step in (onnx_export.replace_adds, ge_plugin.fuse)[::order]:
        found = step(found).model
    assert op_types(found) == ["Gelu", "AddCustom", "Neg", "AddCustom"]
    assert_equivalent(found, model, tolerance=2e-3)
    assert onnx_export.replace_adds(found).model == found


@pytest.mark.parametrize("flags", [[], ["--no-fallback"]])
def test_patterns_come_first_and_the_command_undoes_both(flags, tmp_path):
    body = f"""{WIDEN} s = Add(w, x) n = LayerNormalization(s, g, b)
        v = Cast <to = 1> (k) y = Add(v, n)"""
    model = model_of(body, PORTS)
    original, fused, plain = (tmp_path / f"{name}.onnx" for name in ("original", "fused", "plain"))
    onnx.save(model, original)

    said = addcustom("rewrite", original, "-o", fused, "--fuse", *flags)
    assert "Fused 4 nodes into 1 AddLayerNormCustom and 1 AddCustom" in said
    assert op_types(onnx.load(fused)) == ["Cast", "AddLayerNormCustom", "AddCustom"]
    if not flags:
        assert_equivalent(onnx.load(fused), model)
    report = json.loads(addcustom("rewrite", fused, "-o", plain, "--undo", "--json"))
    assert len(report["restored"]) == 2
    assert op_types(onnx.load(plain)) == op_types(model)
    assert_equivalent(onnx.load(plain), model)
