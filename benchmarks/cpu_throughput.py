"""Times AddCustom on the host model beside ONNX Runtime's built-in Add, interleaved in one run."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Sequence

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from rich.console import Console
from rich.table import Table

import ge_plugin
import onnx_export

KI, MI = 1 << 10, 1 << 20
SIZES = {"1 Ki": KI, "64 Ki": 64 * KI, "1 Mi": MI, "16 Mi": 16 * MI}


def add_model(dtype: str) -> onnx.ModelProto:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    x, y, z = (helper.make_tensor_value_info(name, element, None) for name in "xyz")
    graph = helper.make_graph([helper.make_node("Add", ["x", "y"], ["z"])], "add", [x, y], [z])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def open_session(model: onnx.ModelProto, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # An idle session's spinning threads would take a core from the one being timed.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.register_custom_ops_library(ge_plugin.get_library_path())
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def median_seconds(runs: Sequence[Callable[[], object]], rounds: int = 15) -> list[float]:
    """Takes turns, so that a change in the machine's load meets all alike."""

    def timed(run: Callable[[], object], repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            run()
        return (time.perf_counter() - start) / repeats

    warm = [min(timed(run, 1) for _ in range(3)) for run in runs]
    repeats = max(1, round(0.003 / max(warm)))
    samples = [[timed(run, repeats) for run in runs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def throughput_ratio(elements: int, threads: int) -> float:
    model = add_model("float32")
    rewritten = onnx_export.replace_adds(model, fallback=False).model
    built_in, ours = open_session(model, threads), open_session(rewritten, threads)
    feeds = {name: np.ones(elements, np.float32) for name in "xy"}
    peer, own = median_seconds([lambda: built_in.run(None, feeds), lambda: ours.run(None, feeds)])
    return peer / own


def main() -> None:
    table = Table("threads", *SIZES, title="Same-shape float32 throughput, built-in Add = 1")
    for threads in (1, 2):
        table.add_row(
            str(threads), *(f"{throughput_ratio(n, threads):.2f}" for n in SIZES.values())
        )
    Console().print(table)


if __name__ == "__main__":
    main()
