"""Model builders and array helpers that the tests share."""

import ml_dtypes
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = ["float32", "float16", "bfloat16"]
DTYPES = FLOATS + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
# The pairs of unlike dtypes that AddCustom takes. Their sum is float32.
MIXED = [pair for narrow in FLOATS[1:] for pair in ((narrow, "float32"), ("float32", narrow))]


def onnx_type(dtype):
    dtype = np.dtype(dtype)
    return TensorProto.BFLOAT16 if dtype == BFLOAT16 else helper.np_dtype_to_tensor_dtype(dtype)


def value(name, dtype="float32", shape=None):
    """A graph input or output; with `dtype=None` it has no type at all."""
    if dtype is None:
        return helper.make_empty_tensor_value_info(name)
    return helper.make_tensor_value_info(name, onnx_type(dtype), shape)


def add_custom(x, y, z, name=None):
    return helper.make_node("AddCustom", [x, y], [z], name, domain="custom")


def make_model(nodes, inputs, outputs, weights=None, *, functions=(), opset=17):
    """A model with no fallback function, so that only the kernel can compute its nodes."""
    tensors = [numpy_helper.from_array(array, name) for name, array in (weights or {}).items()]
    domains = {"": opset, "custom": 1, **{function.domain: 1 for function in functions}}
    return helper.make_model(
        helper.make_graph(nodes, "test", inputs, outputs, tensors),
        opset_imports=[helper.make_opsetid(*entry) for entry in domains.items()],
        functions=functions,
        ir_version=8,
    )


def add_model(x_shape=(2, 3), y_shape=(3,), dtype="float32", *, y_dtype=None, name="add"):
    """z = AddCustom(x, y)"""
    inputs = [value("x", dtype, x_shape), value("y", y_dtype or dtype, y_shape)]
    return make_model([add_custom("x", "y", "z", name)], inputs, [value("z", dtype)])


def branching_model(dtype="float32"):
    """z = x + y if flag else x + x"""

    def branch(name, other):
        node = add_custom("x", other, f"{name}_z", name)
        return helper.make_graph([node], name, [], [value(f"{name}_z", dtype)])

    node = helper.make_node(
        "If", ["flag"], ["z"], then_branch=branch("then", "y"), else_branch=branch("else", "x")
    )
    inputs = [value("flag", "bool", []), value("x", dtype, [4]), value("y", dtype, [4])]
    return make_model([node], inputs, [value("z", dtype)])


def looping_model(trips):
    """z = x, then z += y `trips` times"""
    body = helper.make_graph(
        [add_custom("total", "y", "next", "step"), helper.make_node("Identity", ["go"], ["again"])],
        "body",
        [value("i", "int64", []), value("go", "bool", []), value("total", shape=[4])],
        [value("again", "bool", []), value("next")],
    )
    loop = helper.make_node("Loop", ["trips", "", "x"], ["z"], body=body)
    inputs = [value("x", shape=[4]), value("y", shape=[4])]
    return make_model([loop], inputs, [value("z")], {"trips": np.array(trips, np.int64)})


def function_model():
    """z = (x + y) + y, through two calls of one local function"""
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("custom", 1)]
    body = [add_custom("a", "b", "c", "inner")]
    function = helper.make_function("local", "Shift", ["a", "b"], ["c"], body, opsets)
    calls = [
        helper.make_node("Shift", ["x", "y"], ["t"], domain="local"),
        helper.make_node("Shift", ["t", "y"], ["z"], domain="local"),
    ]
    inputs = [value("x", shape=[4]), value("y", shape=[4])]
    return make_model(calls, inputs, [value("z")], functions=[function])


def save_with_external_weights(path, weight):
    """Save z = AddCustom(x, w), with w in weights.bin beside the model."""
    inputs = [value("x", weight.dtype, weight.shape)]
    nodes = [add_custom("x", "w", "z", "add")]
    model = make_model(nodes, inputs, [value("z", weight.dtype)], {"w": weight})
    onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    return path


def random_array(shape, dtype="float32", seed=0):
    """Normal floats, or integers over their whole range."""
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(generator.random(shape) < 0.5)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.asarray(generator.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    return generator.standard_normal(shape).astype(dtype)


def assert_same_bits(found, expected):
    expected = np.asarray(expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    found, expected = (each.view(f"u{each.itemsize}") for each in (found, expected))
    if not np.array_equal(found, expected):  # many times faster than the call that explains
        np.testing.assert_array_equal(found, expected)


def edit(path, old, new):
    """Replace text in a file, and give the line of its first place."""
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    return text[: text.index(old)].count("\n") + 1
