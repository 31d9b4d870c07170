"""The Ascend 310P and 310B: fewer dtypes, and only saturation mode."""

import json

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from support import add_model

import ge_plugin
import onnx_export
from ge_plugin.cli import main

SOCS = ["310P1", "310p3", "Ascend310B1", "310b4"]
OVERFLOWS = {
    "float16": ([60000, -60000, np.inf, 1], [60000, -60000, -np.inf, 2], [65504, -65504, 0, 3]),
    "int16": ([32767, -32768, 1], [1, -1, 2], [32767, -32768, 3]),
    "int32": ([2**31 - 1, -(2**31), 1], [1, -1, 2], [2**31 - 1, -(2**31), 3]),
}


def feeds_for(dtype, x, y):
    return add_model([len(x)], [len(y)], dtype), {"x": np.array(x, dtype), "y": np.array(y, dtype)}


@pytest.mark.parametrize("soc", SOCS)
@pytest.mark.parametrize("dtype", OVERFLOWS)
def test_overflow_clamps_and_is_called_chip_dependent(soc, dtype):
    x, y, clamped = OVERFLOWS[dtype]
    model, feeds = feeds_for(dtype, x, y)
    with ge_plugin.InferenceSession(model, soc=soc, checked=True) as session:
        assert session.run(None, feeds)[0].tolist() == clamped

    report = ge_plugin.verify(model, feeds, soc=soc)
    (node,) = report.nodes
    assert (node.status, node.chip_dependent, node.mismatches) == ("chip-dependent", len(x) - 1, 0)
    assert report.ok and "saturat" in report.summary
    assert ge_plugin.verify(model, feeds, soc="910B4").nodes[0].status == "exact"


@pytest.mark.parametrize("soc", SOCS)
def test_bytes_still_wrap(soc):
    model, feeds = feeds_for("int8", [127, -128], [1, -1])
    assert ge_plugin.verify(model, feeds, soc=soc).nodes[0].status == "exact"


@pytest.mark.parametrize("soc", SOCS)
def test_rewrite_and_check_follow_the_chips_dtypes(soc, tmp_path):
    dtypes = {"bool", "float32", "float16", "int32", "int16", "int8", "uint8"}
    assert set(ge_plugin.supported_dtypes(soc)) == dtypes
    model = add_model(dtype="int64")
    assert "has no kernel for int64" in ge_plugin.check(model, soc=soc).problems[0]

    onnx.save(onnx_export.restore_adds(model), tmp_path / "in.onnx")
    paths = [str(tmp_path / "in.onnx"), "-o", str(tmp_path / "out.onnx")]
    result = CliRunner().invoke(main, ["rewrite", *paths, "--soc", soc, "--json"])
    report = json.loads(result.output)
    assert report["replaced"] == [] and "int64" in report["skipped"][0]["reason"]
