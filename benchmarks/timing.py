"""Sessions and timing for the CPU benchmarks."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Sequence

import onnx
import onnxruntime
from onnx import helper

import ge_plugin
import onnx_export
from onnx_export import dtypes

KI, MI = 1 << 10, 1 << 20


def add_model(dtype: str, *, custom: bool) -> onnx.ModelProto:
    x, y, z = (helper.make_tensor_value_info(name, dtypes.from_name(dtype), None) for name in "xyz")
    built_in = helper.make_node("Or" if dtype == "bool" else "Add", "xy", "z")
    node = onnx_export.make_node("x", "y", "z") if custom else built_in
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("custom", 1)]
    graph = helper.make_graph([node], "add", [x, y], [z])
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def open_session(
    model: onnx.ModelProto, threads: int, *, replay: bool = True
) -> onnxruntime.InferenceSession:
    """Both sides get the same options, with graph optimisations off."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    # An idle session's spinning threads would take a core from the one being timed.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("op_sim.replay", str(int(replay)))
    options.register_custom_ops_library(ge_plugin.get_library_path())
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def median_seconds(
    runs: Sequence[Callable[[], object]],
    rounds: int = 15,
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """Takes turns, so that a change in the machine's load meets all alike."""

    def timed(run: Callable[[], object], repeats: int) -> float:
        start = clock()
        for _ in range(repeats):
            run()
        return (clock() - start) / repeats

    warm = [min(timed(run, 1) for _ in range(3)) for run in runs]
    repeats = max(1, round(0.003 / max(warm)))
    samples = [[timed(run, repeats) for run in runs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]
