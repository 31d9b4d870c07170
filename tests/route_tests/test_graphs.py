"""Export, convert, load, run and compare: through the stand-ins, and with `-m npu` on a device."""

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from onnx import helper
from support import (
    DTYPES,
    MIXED,
    add_custom,
    add_model,
    assert_same_bits,
    branching_model,
    function_model,
    make_model,
    random_array,
    save_with_external_weights,
    value,
)

import ge_plugin
import onnx_export
from ge_plugin.cli import main
from ge_plugin.om import read_om


def run(om, **feeds):
    with ge_plugin.InferenceSession(om) as session:
        (output,) = session.run(None, feeds)
    return output


def require_dtype(route, dtype):
    if dtype not in ge_plugin.supported_dtypes(route.soc):
        pytest.skip(f"{route.soc} has no {dtype} kernel")


def relu_then_add(x_shape, opset=17):
    nodes = [helper.make_node("Relu", ["x"], ["r"]), helper.make_node("Add", ["r", "y"], ["z"])]
    inputs = [value("x", shape=x_shape), value("y", shape=[x_shape[-1]])]
    model = make_model(nodes, inputs, [value("z", shape=x_shape)], opset=opset)
    return onnx_export.replace_adds(model).model


def exact_in_float16(shape, seed=0):
    """A chip without a float32 Cube unit runs the standard operators in float16."""
    return random_array(shape, "float16", seed).astype("float32")


@pytest.mark.parametrize("dtype", [*DTYPES, "bool"])
def test_each_dtype(route, dtype):
    require_dtype(route, dtype)
    x, y = random_array([37, 1031], dtype), random_array([1031], dtype, 1)
    if x.dtype.kind == "i" and x.itemsize > 1:  # overflow has a test of its own
        x, y = x // 2, y // 2
    assert_same_bits(run(route.convert(add_model(x.shape, y.shape, dtype)), x=x, y=y), x + y)


@pytest.mark.parametrize("dtypes", MIXED, ids=str)
def test_mixed_precision(route, dtypes):
    for dtype in dtypes:
        require_dtype(route, dtype)
    x, y = random_array([37, 1031], dtypes[0]), random_array([1031], dtypes[1], 1)
    inputs = [value("x", x.dtype, x.shape), value("y", y.dtype, y.shape)]
    model = make_model([add_custom("x", "y", "z")], inputs, [value("z", shape=x.shape)])
    assert_same_bits(run(route.convert(model), x=x, y=y), x + y)


@pytest.mark.parametrize(
    ("x_shape", "y_shape"),
    [
        ([1], [1]),
        ([1_000_003], [1_000_003]),
        ([4099], []),
        ([2, 9], [9]),
        ([3, 126], [3, 1]),
        ([8, 77, 768], [768]),
        ([64, 1, 1], [2, 64, 56, 56]),
        ([2, 12, 77, 77], [2, 1, 1, 77]),
        ([701, 1], [1, 1023]),
    ],
    ids=str,
)
def test_each_broadcast(route, x_shape, y_shape):
    x, y = random_array(x_shape, "float16"), random_array(y_shape, "float16", 1)
    assert_same_bits(run(route.convert(add_model(x_shape, y_shape, "float16")), x=x, y=y), x + y)


def test_float32_is_not_computed_in_float16(route):
    x, y = np.float32([60000, 2048]), np.float32([60000, 1])
    assert run(route.convert(add_model([2], [2])), x=x, y=y).tolist() == [120000, 2049]


@pytest.mark.parametrize("dtype", ["int16", "int32", "float16", "float32"])
def test_overflow_is_recorded(route, dtype, record_property, capsys):
    """No source says how a 310P or 310B overflows in all of these, so the answer is printed."""
    largest = (np.iinfo if "int" in dtype else np.finfo)(dtype).max
    x = np.full(8, largest, dtype)
    with np.errstate(over="ignore"):
        behaviours = {(x + x)[0]: "as NumPy", largest: "saturates"}
    found = run(route.convert(add_model([8], [8], dtype)), x=x, y=x)[0]
    behaviour = behaviours.get(found, f"gives {found}")
    record_property(f"{dtype} overflow on {route.soc}", behaviour)
    if route.is_device:
        with capsys.disabled():
            print(f"\n{dtype} overflow on {route.soc}: {behaviour}")
    assert behaviour == "as NumPy" or (behaviour == "saturates" and "310" in route.soc)


@pytest.mark.parametrize("opset", [11, 17, 21])
def test_beside_a_standard_operator(route, opset):
    om = route.convert(relu_then_add([4, 33], opset))
    x, y = exact_in_float16([4, 33]), exact_in_float16([33], 1)
    assert read_om(om).ops["AddCustom"] == 1
    assert_same_bits(run(om, x=x, y=y), np.maximum(x, 0) + y)


@pytest.mark.parametrize(
    ("options", "shapes"),
    [
        ({"input_shapes": {"x": [3, 5, 33]}}, [[3, 5, 33]]),
        ({"input_shapes": {"x": [-1, 5, 33]}, "batch_sizes": [1, 4]}, [[4, 5, 33], [1, 5, 33]]),
        (
            {"input_shapes": {"x": [-1, -1, 33]}, "dim_gears": [[1, 2], [3, 9]]},
            [[1, 2, 33], [3, 9, 33]],
        ),
        ({"input_shapes": {"x": [(1, 8), (1, 999), 33]}}, [[1, 1, 33], [8, 999, 33], [2, 7, 33]]),
    ],
    ids=["static", "batch gears", "dimension gears", "ranges"],
)
def test_shapes(route, options, shapes):
    if "310B" in route.soc and isinstance(options["input_shapes"]["x"][0], tuple):
        pytest.skip("CANN has no shape ranges on this chip")
    om = route.convert(relu_then_add(["batch", "length", 33]), **options)
    with ge_plugin.InferenceSession(om) as session:
        for shape in shapes:
            x, y = exact_in_float16(shape), exact_in_float16([33], 1)
            assert_same_bits(session.run(["z"], {"x": x, "y": y})[0], np.maximum(x, 0) + y)


def test_if_branches(route):
    om = route.convert(branching_model())
    x, y = random_array([4]), random_array([4], seed=1)
    assert_same_bits(run(om, flag=np.array(True), x=x, y=y), x + y)
    assert_same_bits(run(om, flag=np.array(False), x=x, y=y), x + x)


def test_local_functions(route):
    x, y = random_array([4]), random_array([4], seed=1)
    assert_same_bits(run(route.convert(function_model()), x=x, y=y), x + y + y)


def test_external_weights_under_a_path_that_atc_refuses(route, tmp_path):
    folder = tmp_path / "我的 models+1"
    folder.mkdir()
    x, weight = random_array([50, 40]), random_array([50, 40], seed=1)
    model = save_with_external_weights(folder / "m.onnx", weight)
    om = ge_plugin.convert(model, folder / "a.om b.om", soc=route.soc)
    assert_same_bits(run(om, x=x), x + weight)


def test_outputs_keep_their_names(route):
    nodes = [add_custom("x", "y", "sum:0", "sum:0"), add_custom("sum:0", "y", "again", "a:1:b")]
    inputs = [value("x", shape=[8]), value("y", shape=[8])]
    om = route.convert(make_model(nodes, inputs, [value("again"), value("sum:0")]))
    x, y = random_array([8]), random_array([8], seed=1)
    with ge_plugin.InferenceSession(om) as session:
        first, second = session.run(["sum:0", "again"], {"x": x, "y": y})
    assert_same_bits(first, x + y)
    assert_same_bits(second, x + y + y)


def test_commands(route, tmp_path):
    model, om = str(tmp_path / "m.onnx"), str(tmp_path / "m.om")
    onnx.save(relu_then_add([4, 33]), model)
    for command in (
        ["convert", model, "-o", om, "--soc", route.soc],
        ["inspect", om],
        ["run", om, "--repeat", "3"],
        ["verify", model, "--om", om],
    ):
        result = CliRunner().invoke(main, command)
        assert result.exit_code == 0, result.output


def test_demo_takes_this_route(route):
    result = CliRunner().invoke(main, ["demo"])
    assert result.exit_code == 0, result.output
    assert f"on device 0 ({route.soc})" in result.output
