"""Models whose inline weights are large enough to reach ONNX Runtime through a file."""

import os
import subprocess
import sys
import tempfile

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import add_custom, assert_same_bits, make_model, random_array, value

import ge_plugin

TABLE = random_array((4500, 1000))

PEAKS = """
import pathlib, sys, onnx_export
from click.testing import CliRunner
from ge_plugin.cli import main

def peak_after(*commands):
    for command in commands:
        result = CliRunner().invoke(main, command)
        assert result.exit_code == 0, result.output
    return 1024 * int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

for name in ("small.onnx", "large.onnx"):  # the first loads all that is not weights
    rewrites = (f"rewrite {flag} {name} -o out.onnx" for flag in ("", "--fuse", "--undo"))
    print(peak_after(*rewrites, f"check {name}", f"profile {name}"))
    print(peak_after(f"run {name}", f"verify {name}"))
    onnx_export.replace_adds(name).save("out.onnx")
    print(peak_after())
"""


def lookup(table, place="initializer"):
    """z = table[7] + x. A tensor of an odd size comes first, to leave the table unaligned."""
    nodes = [helper.make_node("Gather", ["table", "i"], ["row"])]
    weights = {"odd": np.zeros(20001, np.int8), "i": np.array(7), "table": table}
    if place == "Constant":
        tensor = numpy_helper.from_array(weights.pop("table"))
        nodes.insert(0, helper.make_node("Constant", [], ["table"], value=tensor))
    elif place == "branch":
        nodes[0].output[0] = "inner"
        body = make_model(nodes, [], [value("inner", shape=[1000])], weights).graph
        nodes = [helper.make_node("If", ["flag"], ["row"], then_branch=body, else_branch=body)]
        weights = {"flag": np.array(True)}
    nodes += [add_custom("row", "x", "z")]
    return make_model(nodes, [value("x", shape=[1000])], [value("z", shape=[1000])], weights)


def assert_looks_up(session):
    assert_same_bits(session.run(None, {"x": TABLE[0]})[0], TABLE[7] + TABLE[0])


@pytest.mark.parametrize("place", ["initializer", "Constant", "branch"])
def test_a_session_needs_no_file_once_it_is_open(tmp_path, monkeypatch, place):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    onnx.save(lookup(TABLE, place), path := tmp_path / "模型 1.onnx")
    with ge_plugin.InferenceSession(path, optimize=False) as session:
        path.write_bytes(b"")
        assert [*tmp_path.iterdir()] == [path]
        assert_looks_up(session)


def test_a_session_opens_with_no_temporary_folder(tmp_path, monkeypatch):
    onnx.save(lookup(TABLE), tmp_path / "model.onnx")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert_looks_up(ge_plugin.InferenceSession(tmp_path / "model.onnx"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_session_opens_with_a_temporary_folder_named_in_gbk(tmp_path, monkeypatch):
    onnx.save(lookup(TABLE), tmp_path / "model.onnx")
    (folder := tmp_path / os.fsdecode("临时文件".encode("gbk"))).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert_looks_up(ge_plugin.InferenceSession(tmp_path / "model.onnx"))


def test_inline_and_external_weights_go_together(tmp_path):
    model = lookup(TABLE)
    index = model.graph.initializer[1]
    index.CopyFrom(numpy_helper.from_array(np.full(100, 7), "i"))
    onnx.external_data_helper.set_external_data(index, "index.bin")
    model.graph.output[0].CopyFrom(value("z"))
    onnx.save(model, tmp_path / "model.onnx")
    (z,) = ge_plugin.InferenceSession(tmp_path / "model.onnx").run(None, {"x": TABLE[0]})
    assert_same_bits(z, TABLE[[7] * 100] + TABLE[0])


@pytest.mark.parametrize("name", ["sizes", "passed_on"])
@pytest.mark.parametrize("in_a_node", [False, True])
def test_inference_can_read_a_long_list_of_sizes(tmp_path, in_a_node, name):
    model, sizes = lookup(TABLE), numpy_helper.from_array(np.ones(len(TABLE), np.int64))
    if in_a_node:
        model.graph.node.append(helper.make_node("Constant", [], ["sizes"], value=sizes))
    else:
        sizes.name = "sizes"
        model.graph.initializer.append(sizes)
    model.graph.node.append(helper.make_node("Identity", ["sizes"], ["passed_on"]))
    model.graph.node.append(helper.make_node("SplitToSequence", ["table", name], ["rows"]))
    onnx.save(model, tmp_path / "model.onnx")
    assert_looks_up(ge_plugin.InferenceSession(tmp_path / "model.onnx"))


def test_inference_can_read_float_indices(tmp_path):
    indices = np.arange(5000, dtype=np.float32) % 3
    nodes = [helper.make_node("OneHot", ["indices", "depth", "x"], ["z"])]
    weights = {"table": TABLE, "indices": indices, "depth": np.float32([3])}
    model = make_model(nodes, [value("x", shape=[2])], [value("z")], weights)
    model.opset_import[0].version = 9
    onnx.save(model, path := tmp_path / "model.onnx")
    (z,) = ge_plugin.InferenceSession(path).run(None, {"x": np.float32([0, 1])})
    assert_same_bits(z, np.eye(3, dtype=np.float32)[indices.astype(int)])


@pytest.mark.parametrize("is_external", [False, True])
def test_optimisers_can_read_the_weights(tmp_path, is_external):
    """One folds the Mul into the Conv."""
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["c"]),
        helper.make_node("Mul", ["c", "k"], ["z"]),
    ]
    weights = {"w": TABLE.reshape(4500, 1000, 1, 1), "k": np.array(2, np.float32)}
    model = make_model(nodes, [value("x", shape=[1, 1000, 1, 1])], [value("z")], weights)
    onnx.save(model, path := tmp_path / "model.onnx", save_as_external_data=is_external)
    x = np.eye(1, 1000, dtype=np.float32).reshape(1, 1000, 1, 1)
    (z,) = ge_plugin.InferenceSession(path).run(None, {"x": x})
    assert_same_bits(z.ravel(), 2 * TABLE[:, 0])


def test_a_weight_that_float16_cannot_hold_is_still_found(tmp_path):
    table = TABLE.copy()
    table[-1, -2:] = -1e6, np.inf
    onnx.save(lookup(table), tmp_path / "model.onnx")
    (node,) = ge_plugin.verify(tmp_path / "model.onnx").float16_nodes
    assert (node.op_type, node.value) == ("Gather", -1e6)


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
def test_no_command_keeps_copies_of_the_weights(tmp_path, child_environment):
    large = np.tile(TABLE, (4, 1))
    onnx.save(lookup(TABLE[:8]), tmp_path / "small.onnx")
    onnx.save(lookup(large), tmp_path / "large.onnx")
    command = [sys.executable, "-c", PEAKS]
    peaks = [
        *map(int, subprocess.check_output(command, cwd=tmp_path, env=child_environment).split())
    ]
    reading, running, returning = ((peak - peaks[2]) / large.nbytes for peak in peaks[3:])
    assert reading < 0.25
    assert running < 2.5
    assert returning < 2.5
