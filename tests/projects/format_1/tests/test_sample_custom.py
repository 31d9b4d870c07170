"""Runs the operator inside a graph, in ONNX Runtime, under the checker."""

from pathlib import Path

import numpy as np
import pytest
from onnx import helper

import ge_plugin

PROJECT = Path(__file__).resolve().parents[1]
OP_TYPE = "SampleCustom"
ATTRIBUTES = {}


def make_model(dtype, x_shape, y_shape):
    """The operator between two standard nodes."""
    element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    nodes = [
        helper.make_node("Identity", ["x"], ["before"]),
        helper.make_node(OP_TYPE, ["before", "y"], ["after"], domain="custom", **ATTRIBUTES),
        helper.make_node("Identity", ["after"], ["z"]),
    ]
    x, y, z = (
        helper.make_tensor_value_info(name, element_type, shape)
        for name, shape in (("x", x_shape), ("y", y_shape), ("z", None))
    )
    graph = helper.make_graph(nodes, "test", [x, y], [z])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("custom", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


@pytest.mark.parametrize("soc", ["Ascend910B4", "Ascend310B4"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("shape", [(), (7,), (3, 43), (8, 2048), (1_000_003,)], ids=str)
def test_matches_the_reference(shape, dtype, soc):
    report = ge_plugin.verify(make_model(dtype, shape, shape), project=PROJECT, soc=soc)
    assert report.compared
    assert report.ok, "\n".join([report.summary, *map(str, report.findings)])


def test_an_empty_batch_gives_an_empty_result():
    model, empty = make_model("float32", ["N", 4], ["N", 4]), np.zeros((0, 4), np.float32)
    with ge_plugin.InferenceSession(model, project=PROJECT, checked=True) as session:
        (z,) = session.run(None, {"x": empty, "y": empty})
    assert z.shape == (0, 4)


def test_unequal_shapes_are_refused():
    with pytest.raises(ge_plugin.ModelError, match="must be equal"):
        ge_plugin.InferenceSession(make_model("float32", [2, 3], [3, 2]), project=PROJECT)
