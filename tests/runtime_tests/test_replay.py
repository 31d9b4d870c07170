"""From a shape's third run on, a session replays the kernel's calls."""

import numpy as np
import onnxruntime
import pytest
from onnx import helper
from support import add_model, assert_same_bits, make_model, random_array, value

from ge_plugin import InferenceSession, supported_dtypes

RUNS = 5
SHAPES = [
    ([70001], [70001]),
    ([3, 9, 768], [768]),
    ([2, 5, 32, 32], [5, 1, 1]),
    ([2, 12, 77, 77], [2, 1, 1, 77]),
    ([4099, 7], [4099, 1]),
    ([20000], []),
]


@pytest.mark.parametrize("dtype", supported_dtypes())
def test_add_follows_its_inputs_from_run_to_run(dtype):
    session = InferenceSession(add_model(None, None, dtype))
    for x_shape, y_shape in SHAPES:
        for run in range(RUNS):
            # The second operand stays, as weights do, until the last run.
            x = random_array(x_shape, dtype, seed=run)
            y = random_array(y_shape, dtype, seed=RUNS + run // (RUNS - 1))
            with np.errstate(all="ignore"):
                assert_same_bits(session.run(None, {"x": x, "y": y})[0], x + y)


@pytest.mark.usefixtures("project_cache")
def test_a_fused_operator_gives_the_same_bits_with_replay_off():
    node = helper.make_node("BiasGeluCustom", ["x", "bias"], ["y"], domain="custom")
    model = make_model(
        [node], [value("x", "float32"), value("bias", "float32")], [value("y", "float32")]
    )
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("op_sim.replay", "0")
    replaying, plain = InferenceSession(model), InferenceSession(model, options)
    for width in (77, 1536):
        for run in range(RUNS):
            feeds = {"x": random_array([100, width], seed=run), "bias": random_array([width])}
            assert_same_bits(replaying.run(None, feeds)[0], plain.run(None, feeds)[0])
