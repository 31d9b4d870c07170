"""The library as ONNX Runtime's users meet it, without InferenceSession."""

import ctypes

import onnxruntime as ort
import pytest
from onnx import helper
from support import add_custom, add_model, assert_same_bits, make_model, random_array, value

import ge_plugin
import onnx_export


def open_session(model, **config):
    options = ort.SessionOptions()
    for key, text in config.items():
        options.add_session_config_entry(f"op_sim.{key}", text)
    options.register_custom_ops_library(ge_plugin.get_library_path())
    return ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def test_mixed_dtypes_without_annotations(launches):
    declared = {"float32": [], "int64": None, "uint8": ["n", 3], "int16": ["n", 1]}
    actual = {"float32": (), "int64": (2, 1, 5), "uint8": (4, 3), "int16": (4, 1)}
    nodes = []
    for name in declared:
        nodes.append(add_custom(name, name, f"{name}_twice"))
        nodes.append(add_custom(f"{name}_twice", name, f"{name}_thrice"))
    nodes.append(helper.make_node("Shape", ["int64_twice"], ["shape"]))
    inputs = [value(name, name, shape) for name, shape in declared.items()]
    outputs = [value(f"{name}_thrice", None) for name in declared] + [value("shape", None)]
    model = make_model(nodes, inputs, outputs)
    feeds = {name: random_array(shape, name) for name, shape in actual.items()}

    for session in (open_session(model), ge_plugin.InferenceSession(model)):
        *sums, shape = session.run(None, feeds)
        for found, x in zip(sums, feeds.values(), strict=True):
            assert_same_bits(found, x + x + x)
        assert shape.tolist() == [2, 1, 5]
    assert launches() == dict.fromkeys(declared, 4)


def test_mixed_precision_and_bool_pass_their_types_on(launches):
    dtypes = {"h": "float16", "x": "float32", "p": "bool"}
    nodes = [add_custom(*names) for names in ("hxa", "ahb", "ppq")]
    model = make_model(
        nodes, [value(*each, [64]) for each in dtypes.items()], [value(name, None) for name in "bq"]
    )
    h, x, p = (random_array(64, dtype) for dtype in dtypes.values())
    b, q = open_session(model).run(None, {"h": h, "x": x, "p": p})
    assert_same_bits(b, h + x + h)
    assert_same_bits(q, p)
    assert launches() == {"float16": 1, "float32": 1, "bool": 1}


def test_the_kernel_wins_over_the_fallback(launches):
    model = onnx_export.replace_adds(onnx_export.restore_adds(add_model())).model
    x, y = random_array((2, 3)), random_array((3,))
    assert_same_bits(open_session(model, soc="910b1").run(None, {"x": x, "y": y})[0], x + y)
    assert launches() == {"float32": 1}


def test_errors_are_exceptions():
    with pytest.raises(Exception, match="Ascend910B4"):
        open_session(add_model(), soc="Ascend999")
    session = open_session(add_model(None, None))
    with pytest.raises(Exception, match="broadcast"):
        session.run(None, {"x": random_array((2,)), "y": random_array((3,))})


def test_a_runtime_that_is_too_old_gets_a_readable_error():
    messages, asked, status = [], [], 0x5EED

    @ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p)
    def create_status(_code, message):
        messages.append(message.decode())
        return status

    api = (ctypes.c_void_p * 1)(ctypes.cast(create_status, ctypes.c_void_p))
    version = ctypes.create_string_buffer(b"1.12.1")

    @ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_uint32)
    def get_api(wanted):
        asked.append(wanted)
        return ctypes.addressof(api) if wanted <= 12 else None

    @ctypes.CFUNCTYPE(ctypes.c_void_p)
    def get_version_string():
        return ctypes.addressof(version)

    functions = (ctypes.cast(each, ctypes.c_void_p) for each in (get_api, get_version_string))
    api_base = (ctypes.c_void_p * 2)(*functions)
    register = ctypes.CDLL(ge_plugin.get_library_path()).RegisterCustomOps
    register.restype = ctypes.c_void_p

    assert register(None, api_base) == status
    assert asked[0] == 20
    (message,) = messages
    assert "1.20" in message
    assert "1.12.1" in message
