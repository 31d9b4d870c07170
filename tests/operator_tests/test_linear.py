"""LinearCustom against NumPy, and the checker on each of its flags."""

import re
import shutil

import numpy as np
import onnxruntime
import pytest
from fused_cases import ROOT, assert_verifies, one_node, run
from support import BFLOAT16, assert_same_bits

import ge_plugin
from ge_plugin.project import library_for

pytestmark = pytest.mark.usefixtures("project_cache")
# The last has more tiles than a chip has slots.
PRODUCTS = [((1,), 1), ((129, 77), 3), ((2, 3, 50, 600), 130), ((1100, 17), 770)]


def shapes_of(x, columns):
    return [x, (x[-1], columns), (columns,)]


@pytest.mark.parametrize(
    ("soc", "dtype"),
    [("Ascend910B4", "float32"), ("Ascend910B1", "float16"), ("Ascend910_9392", "bfloat16")],
)
def test_it_matches_numpy(soc, dtype):
    for (x, columns), activation in zip(PRODUCTS, ["relu", "none", "gelu", "relu"], strict=True):
        assert_verifies("linear", shapes_of(x, columns), soc, dtype, activation=activation)


@pytest.mark.parametrize("dtype", ["float32", "float16", BFLOAT16])
def test_whole_numbers_are_exact(dtype):
    random = np.random.default_rng(0)
    for x, columns in [*PRODUCTS, ((0, 5), 3), ((2, 66_000), 2)]:
        arrays = [random.integers(-3, 4, shape) for shape in shapes_of(x, columns)]
        (y,) = run("linear", [each.astype(dtype) for each in arrays])
        assert_same_bits(y, np.maximum(arrays[0] @ arrays[1] + arrays[2], 0).astype(dtype))


def test_its_library_for_plain_onnx_runtime_has_the_cube_cores_builds():
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(str(library_for(ROOT / "linear").path))
    shapes, random = shapes_of((5, 40), 24), np.random.default_rng(0)
    session = onnxruntime.InferenceSession(one_node("linear", shapes).SerializeToString(), options)
    x, weight, bias = (random.integers(-3, 4, shape).astype("float32") for shape in shapes)
    (y,) = session.run(None, {"x": x, "weight": weight, "bias": bias})
    assert_same_bits(y, np.maximum(x @ weight + bias, 0))


@pytest.mark.parametrize(
    ("shapes", "attributes", "message"),
    [
        ([(2, 3), (4, 5), (5,)], {}, r"x is \[2, 3\], weight is \[4, 5\]"),
        ([(2, 3), (3, 5), (3,)], {}, r"bias is \[3\]"),
        ([(3,), (3,), (3,)], {}, r"weight is \[3\]"),
        ([(2, 0), (0, 5), (5,)], {}, "K must be at least 1"),
        ([(2**30, 3), (3, 5), (5,)], {}, "each size at most 536870912"),
        ([(2, 3), (3, 5), (5,)], {"activation": "tanh"}, "use 'none', 'relu' or 'gelu'"),
    ],
)
def test_refusals(shapes, attributes, message):
    with pytest.raises(ge_plugin.ModelError, match=message):
        ge_plugin.InferenceSession(one_node("linear", shapes, **attributes))


def test_removing_any_one_flag_or_barrier_is_reported(tmp_path):
    """One build serves for all: the nth such call is left out when K is n."""
    project = shutil.copytree(ROOT / "linear", tmp_path / "linear")
    kernel = project / "op_kernel/linear_custom.cpp"
    calls = []

    def optional(call):
        calls.append(call[0])
        return f"if (g_depth != {len(calls)}) {call[0]}"

    text = re.sub(r"(CrossCore\w+Flag|PipeBarrier).*;", optional, kernel.read_text())
    text = text.replace("namespace LinearCustomOp {", "int g_depth;\nnamespace LinearCustomOp {", 1)
    kernel.write_text(
        text.replace("AscendC::TPipe", "g_depth = tilingData.cube.Ka; AscendC::TPipe")
    )

    def codes(depth):
        # With 41 tiles, the first of 20 blocks comes back to its first slot.
        model = one_node("linear", shapes_of((3, depth), 41 * 128), "float16", activation="gelu")
        report = ge_plugin.verify(model, project=project, soc="Ascend910B4", auto_sync=False)
        # The global variable is no part of the operator.
        return {finding.code for finding in report.findings} - {"device-compiler"}

    assert sum(call.startswith("CrossCore") for call in calls) == 4
    assert codes(len(calls) + 1) == set()
    for depth, call in enumerate(calls, 1):
        expected = {"CrossCoreSet": "deadlock", "CrossCoreWai": "core-race"}
        assert expected.get(call[:12], "read-after-write") in codes(depth), call
