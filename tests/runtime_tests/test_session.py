import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import helper
from support import (
    BFLOAT16,
    DTYPES,
    add_custom,
    add_model,
    assert_same_bits,
    branching_model,
    function_model,
    looping_model,
    make_model,
    onnx_type,
    random_array,
    value,
)

import ge_plugin
import onnx_export
from ge_plugin import InferenceSession, ModelError, UsageError


def run(model, **feeds):
    with InferenceSession(model) as session:
        return session.run(None, feeds)


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype_reaches_its_own_kernel(dtype, launches):
    x, y = random_array((5, 37), dtype, 1), random_array((37,), dtype, 2)
    (z,) = run(add_model(x.shape, y.shape, dtype), x=x, y=y)
    assert_same_bits(z, x + y)
    assert launches() == {dtype: 1}


def test_float16_is_not_promoted_between_casts(launches):
    nodes = [
        helper.make_node("Cast", ["x"], ["half"], to=onnx_type("float16")),
        add_custom("half", "half", "sum"),
        helper.make_node("Cast", ["sum"], ["z"], to=onnx_type("float32")),
    ]
    model = make_model(nodes, [value("x", shape=[1])], [value("z")])
    assert run(model, x=np.float32([60000]))[0] == np.inf
    assert launches() == {"float16": 1}


def test_float16_is_not_promoted_after_an_operator_that_onnx_does_not_know(launches):
    nodes = [
        helper.make_node("Gelu", ["x"], ["t"], domain="com.microsoft"),
        add_custom("t", "x", "u"),
        helper.make_node("Tanh", ["u"], ["z"]),
    ]
    model = make_model(nodes, [value("x", "float16", [4])], [value("z", "float16")])
    model.opset_import.add(domain="com.microsoft", version=1)
    run(model, x=random_array((4,), "float16"))
    assert launches() == {"float16": 1}


def test_model_may_be_a_path_bytes_or_proto_and_is_left_alone(tmp_path, launches):
    model = add_model(dtype="float16", name=None)
    before = copy.deepcopy(model)
    path = tmp_path / "模型 1.ONNX"
    path.write_bytes(model.SerializeToString())
    x, y = random_array((2, 3), "float16"), random_array((3,), "float16")
    for source in (path, str(path), path.read_bytes(), model):
        assert_same_bits(run(source, x=x, y=y)[0], x + y)
    assert model == before
    assert launches() == {"float16": 4}


def test_the_kernel_runs_in_place_of_the_fallback(launches):
    rewritten = onnx_export.replace_adds(onnx_export.restore_adds(add_model())).model
    assert rewritten.functions
    run(rewritten, x=random_array((2, 3)), y=random_array((3,)))
    assert launches() == {"float32": 1}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("shapes", [((), ()), ((0, 3), (3,)), ((4, 1, 5), (7, 1)), ((), (9,))])
def test_unknown_rank_takes_any_shape(shapes, dtype):
    x, y = (random_array(shape, dtype, seed) for seed, shape in enumerate(shapes))
    assert_same_bits(run(add_model(None, None, dtype), x=x, y=y)[0], x + y)


@pytest.mark.parametrize("dtype", ["int16", "bfloat16"])
def test_transposed_sliced_and_broadcast_feeds(dtype):
    x = random_array((6, 8), dtype)[::-2, 1::2].T
    y = np.broadcast_to(random_array((3,), dtype), (4, 3))
    assert_same_bits(run(add_model((4, 3), (4, 3), dtype), x=x, y=y)[0], x + y)


def test_lists_and_the_other_byte_order_are_converted():
    (z,) = run(add_model(), x=np.ones((2, 3), ">f4"), y=[1, 2, 3.5])
    assert z.tolist() == [[2, 3, 4.5]] * 2


@pytest.mark.parametrize("x", [[[256]], [[-1]], [np.array([300])]], ids=str)
def test_numbers_that_the_dtype_cannot_hold_are_refused(x):
    model = add_model((1, 1), (1,), "uint8")
    with pytest.raises(UsageError, match=r"input 'x' .* uint8 .* outside 0 to 255"):
        run(model, x=x, y=[0])
    assert run(model, x=[[255]], y=[0])[0].tolist() == [[255]]


def test_bfloat16_mixes_with_other_dtypes():
    nodes = [add_custom("x", "x", "z"), add_custom("i", "i", "j")]
    inputs = [value("x", "bfloat16", [3]), value("i", "int32", [3])]
    model = make_model(nodes, inputs, [value("z", "bfloat16"), value("j", "int32")])
    x, i = random_array((3,), "bfloat16"), random_array((3,), "int32")
    with InferenceSession(model) as session:
        z, j = session.run(None, {"x": x, "i": i})
        (only_j,) = session.run(["j"], {"x": x, "i": i})
    assert_same_bits(z, x + x)
    assert_same_bits(j, i + i)
    assert_same_bits(only_j, i + i)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("flag", [True, False])
def test_if_branches(flag, dtype, launches):
    x, y = random_array((4,), dtype, 1), random_array((4,), dtype, 2)
    (z,) = run(branching_model(dtype), flag=np.array(flag), x=x, y=y)
    assert_same_bits(z, x + (y if flag else x))
    assert launches() == {dtype: 1}


@pytest.mark.parametrize("model", [looping_model(2), function_model()], ids=["loop", "function"])
def test_loops_and_functions(model, launches):
    x, y = random_array((4,), seed=1), random_array((4,), seed=2)
    assert_same_bits(run(model, x=x, y=y)[0], x + y + y)
    assert launches() == {"float32": 2}


def test_concurrent_runs_with_different_shapes(launches):
    def work(seed):
        x, y = random_array((seed * 97 + 1, 33), seed=seed), random_array((33,), seed=seed)
        assert_same_bits(session.run(None, {"x": x, "y": y})[0], x + y)

    session = InferenceSession(add_model(("n", 33), (33,)), threads=2)
    with session, ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(64)))
    assert launches() == {"float32": 64}


def test_optimisations_can_be_turned_off(launches):
    nodes = [add_custom("w", "w", "constant"), helper.make_node("Mul", ["x", "constant"], ["z"])]
    model = make_model(nodes, [value("x", shape=[1])], [value("z")], {"w": np.float32([1])})
    with InferenceSession(model, optimize=False, checked=True) as session:
        for _ in range(3):
            assert session.run(None, {"x": np.float32([3])})[0] == 6
    assert launches() == {"float32": 3}


def test_inputs_and_outputs_are_described():
    with InferenceSession(add_model(("n", 3), (), "bfloat16")) as session:
        specs = session.get_inputs() + session.get_outputs()
    assert [(s.name, s.shape) for s in specs] == [("x", ["n", 3]), ("y", []), ("z", None)]
    assert {(s.type, s.dtype) for s in specs} == {("tensor(bfloat16)", BFLOAT16)}


X, Y = np.ones((2, 3), np.float32), np.ones(3, np.float32)


@pytest.mark.parametrize(
    ("outputs", "feeds", "message"),
    [
        (None, {"x": X, "Y": Y}, "no input 'Y'; its inputs are: 'x', 'y'"),
        (None, {"x": X}, "lacks 'y'"),
        (None, {"x": X.view(np.int32), "y": Y}, "'x' has dtype int32, but .* expects float32"),
        (None, {"x": X.T, "y": Y}, r"'x' has shape \[3,2\], but the model expects \[2,3\]"),
        (None, {"x": X, "y": [[1], [1, 2]]}, "'y' cannot be read"),
        (None, [X, Y], "expected a dict"),
        (["sum"], {"x": X, "y": Y}, "no output 'sum'; its outputs are: 'z'"),
    ],
)
def test_bad_feeds(outputs, feeds, message):
    with InferenceSession(add_model()) as session, pytest.raises(UsageError, match=message):
        session.run(outputs, feeds)


def test_a_run_time_error_is_an_exception_and_the_session_goes_on(capfd):
    with InferenceSession(add_model(None, None, name="skip")) as session:
        with pytest.raises(ModelError, match=r"skip.*\[2, ?3\].*\[2\]") as caught:
            session.run(None, {"x": X, "y": Y[:2]})
        with pytest.raises(ModelError, match="rank"):
            session.run(None, {"x": np.ones([1] * 9, np.float32), "y": Y})
        assert_same_bits(session.run(None, {"x": X, "y": Y})[0], X + Y)
    assert "ONNXRuntimeError" not in str(caught.value)
    assert capfd.readouterr().err == ""


def test_a_closed_session_refuses_to_run():
    with InferenceSession(add_model()) as session:
        pass
    with pytest.raises(UsageError, match="closed"):
        session.run(None, {"x": X, "y": Y})


@pytest.mark.parametrize("soc", ["Ascend910B1", "910b1", " ASCEND910B1 "])
def test_chip_names_take_any_spelling(soc):
    assert ge_plugin.check(add_model(), soc=soc).soc == "Ascend910B1"
    assert sorted(ge_plugin.supported_dtypes(soc)) == sorted([*DTYPES, "bool"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"soc": "Ascend999"}, "unknown chip 'Ascend999'.*Ascend910B4"),
        ({"soc": "Ascend910B"}, "ambiguous.*Ascend910B1"),
        ({"threads": 0}, "threads is 0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(UsageError, match=message):
        InferenceSession(add_model(), **options)


def test_importing_loads_neither_onnxruntime_nor_the_library(child_environment):
    code = (
        "import sys\n"
        "from ge_plugin import *\n"
        "from ge_plugin.native.library import default_library\n"
        "assert 'onnxruntime' not in sys.modules\n"
        "assert default_library.cache_info().currsize == 0"
    )
    subprocess.run([sys.executable, "-c", code], env=child_environment, check=True)


def test_an_opset_too_new_for_onnx_runtime_names_the_limit():
    model = add_model()
    model.opset_import[0].version = 99
    with pytest.raises(ge_plugin.ModelError, match=r"opset 99, but this version takes at most \d+"):
        ge_plugin.InferenceSession(model)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"input_shapes": "x:2,3"}, "input_shapes is a str"),
        ({"feeds": [np.ones(3)]}, "feed is a list"),
        ({"seed": -1}, "seed is -1"),
    ],
)
def test_arguments_of_the_wrong_kind(arguments, message):
    with pytest.raises(ge_plugin.UsageError, match=message):
        ge_plugin.verify(add_model(), **arguments)
