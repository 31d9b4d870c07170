import subprocess
import sys

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx_export_models import LOCAL, parse, run

from onnx_export import OnnxExportError, dtypes, fallback, graphs, replace_adds

MODEL = f"""g(float[2] x, bool c) => (float[2] z) <float[1] w = {{1}}> {{
    z = If(c) <then_branch = a() => (float[2] t) {{ t = Add(x, w) }},
               else_branch = b() => (float[2] e) {{ e = local.F(x) }}> }}
    {LOCAL} F(u) => (v) {{ v = Add(u, u) }}"""


def test_walk_gives_each_node_its_scope():
    found = {node.output[0]: scope for node, scope in graphs.walk(parse(MODEL))}
    assert [(name, scope.enclosing) for name, scope in found.items()] == [
        ("z", ()),
        ("t", ("If",)),
        ("e", ("If",)),
        ("v", ()),
    ]
    assert (found["t"].function, found["v"].function.name) == (None, "F")
    assert found["t"].type_of("w") == onnx.helper.make_tensor_type_proto(TensorProto.FLOAT, [1])
    assert found["t"].type_of("x") == onnx.helper.make_tensor_type_proto(TensorProto.FLOAT, [2])
    assert found["t"].type_of("e") is found["v"].type_of("x") is None


@pytest.mark.parametrize("attached", [False, True])
def test_inlining_keeps_add_custom(attached):
    inlined = fallback.inline_functions(replace_adds(parse(MODEL), fallback=attached).model)
    onnx.checker.check_model(inlined, full_check=True)
    assert [function.name for function in inlined.functions] == ["AddCustom"] * attached
    assert sum(graphs.is_add_custom(node) for node, _ in graphs.walk(inlined)) == 2
    fallback.attach(inlined)
    assert list(run(inlined, x=np.ones(2, np.float32), c=np.array(False))[0]) == [2, 2]


@pytest.mark.parametrize(
    ("elem_type", "scalar", "name"),
    [
        (TensorProto.FLOAT, np.float32, "float32"),
        (TensorProto.BFLOAT16, ml_dtypes.bfloat16, "bfloat16"),
        (TensorProto.DOUBLE, np.float64, "float64"),
        (TensorProto.UINT64, np.uint64, "uint64"),
        (TensorProto.BOOL, np.bool_, "bool"),
        (TensorProto.STRING, object, "string"),
    ],
)
def test_dtype_conversions(elem_type, scalar, name):
    assert (dtypes.to_numpy(elem_type), dtypes.to_name(elem_type)) == (np.dtype(scalar), name)
    assert dtypes.from_numpy(scalar) == dtypes.from_name(name.upper()) == elem_type


def test_an_undefined_type_has_no_dtype():
    with pytest.raises(OnnxExportError, match="undefined"):
        dtypes.to_numpy(TensorProto.UNDEFINED)


def test_the_package_needs_no_runtime():
    script = "import sys, onnx_export; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "onnx_export" in modules
    assert not {"ge_plugin", "onnxruntime", "torch"}.intersection(modules)
