"""Large inline tensors stay in their file. Protobuf's own parser and writer are the oracle."""

from unittest.mock import Mock

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_export_models import parse

from onnx_export import (
    OnnxExportError,
    deferred,
    infer_shapes,
    replace_adds,
    restore_adds,
    save_model,
    weights,
    wire,
)
from onnx_export.model_io import load_model

COUNT = 5000
UNKNOWN_FIELD = b"\xf8\x7f\x01"


def weight(name, dtype=np.float32):
    values = np.random.default_rng(len(name)).integers(0, 100, COUNT * 4).astype(dtype)
    return numpy_helper.from_array(values, name)


def constant(name):
    return helper.make_node("Constant", [], [name], value=weight(""))


def everywhere():
    """Seven of its tensors can stay in the file."""
    model = parse("g(float[4] x) => (float[4] z) { z = Add(x, x) }")
    graph = model.graph
    graph.initializer.extend([weight("raw"), weight("bytes", np.int8)])
    graph.initializer[0].data_location = TensorProto.DEFAULT  # as after onnx.load
    graph.initializer[0].doc_string = "说明"
    for name in ("FLOAT", "DOUBLE", "INT64"):
        data_type = TensorProto.DataType.Value(name)
        graph.initializer.append(helper.make_tensor(name, data_type, [COUNT], [-7] * COUNT))
    short = weight("short")
    short.dims[0] += 1
    graph.initializer.append(short)
    body = helper.make_graph([constant("inner")], "body", [], [], [weight("own")])
    graph.node.append(helper.make_node("Other", [], ["o"], domain="x", body=body, table=weight("")))
    model.opset_import.add(domain="x", version=1)
    function = helper.make_function("x", "F", [], ["c"], [constant("c")], model.opset_import)
    model.functions.append(function)
    return model


def write(folder, model):
    (path := folder / "model.onnx").write_bytes(model.SerializeToString())
    return path


def test_a_model_is_written_as_it_was_read(tmp_path):
    path = write(tmp_path, model := everywhere())
    proto = load_model(path).proto
    assert sum(bool(deferred.find(tensor)) for tensor in weights.tensors(proto)) == 7
    assert save_model(proto, tmp_path / "a.onnx").read_bytes() == path.read_bytes()
    assert save_model(model, tmp_path / "b.onnx").read_bytes() == path.read_bytes()
    deferred.load_all(proto)
    assert proto == model


@pytest.mark.parametrize(
    "part", [lambda m: m, lambda m: m.graph.initializer[0], lambda m: m.functions[0].node[0]]
)
def test_fields_of_a_newer_onnx_and_text_in_another_encoding_are_kept(tmp_path, part):
    model = everywhere()
    part(model).MergeFromString(UNKNOWN_FIELD)
    model.graph.doc_string = "####"
    data = model.SerializeToString().replace(b"####", "加法".encode("gbk"))
    (path := tmp_path / "model.onnx").write_bytes(data)
    assert save_model(load_model(path).proto, tmp_path / "out.onnx").read_bytes() == data


@pytest.mark.parametrize("call", [lambda m: replace_adds(m).model, restore_adds, infer_shapes])
def test_a_caller_gets_a_whole_model(tmp_path, call):
    path = write(tmp_path, model := everywhere())
    found = call(path)
    path.unlink()
    assert found == call(model)


def test_weights_survive_an_opset_conversion(tmp_path):
    model = parse("g(int8[4] x) => (int8[4] z) { z = custom.AddCustom(x, x) }", opset=11)
    model.graph.node.extend([constant("a"), constant("b")])
    model.graph.initializer.append(weight("w"))
    restored = restore_adds(write(tmp_path, model))
    assert restored.opset_import[0].version == 14
    assert restored == restore_adds(model)


def test_long_lists_of_numbers_and_strings_are_left_to_protobuf(tmp_path, monkeypatch):
    """Stepping over each in Python would make a tree ensemble or a vocabulary slow to read."""
    model = everywhere()
    model.graph.node.append(helper.make_node("Constant", [], ["f"], value_floats=[1.0] * COUNT))
    model.graph.initializer.append(numpy_helper.from_array(np.full(COUNT, "word", object), "s"))
    monkeypatch.setattr(wire, "Field", made := Mock(wraps=wire.Field))
    proto = load_model(path := write(tmp_path, model)).proto
    assert 0 < made.call_count < COUNT / 10
    assert save_model(proto, tmp_path / "out.onnx").read_bytes() == path.read_bytes()


def test_a_truncated_file_is_refused(tmp_path):
    data = everywhere().SerializeToString()
    for length in range(1, len(data) - 100, 9973):
        (tmp_path / "model.onnx").write_bytes(data[:length])
        with pytest.raises(OnnxExportError, match="truncated"):
            load_model(tmp_path / "model.onnx")


def test_a_file_that_changes_meanwhile_gives_no_output(tmp_path):
    proto = load_model(path := write(tmp_path, everywhere())).proto
    onnx.save(parse("g(float x) => (float z) { z = Add(x, x) }"), path)
    with pytest.raises(OnnxExportError, match="changed while it was being read"):
        save_model(proto, tmp_path / "out.onnx")
    path.unlink()
    with pytest.raises(OnnxExportError, match="Cannot read"):
        save_model(proto, tmp_path / "out.onnx")
    assert not list(tmp_path.iterdir())
