"""MiniLM with AddCustom, and with the fused operators, beside the original. Downloads it."""

from __future__ import annotations

import statistics
import time

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from rich.console import Console
from rich.table import Table
from timing import median_seconds, open_session

import ge_plugin
import onnx_export

SHAPES = ((1, 16), (1, 77), (1, 128), (8, 128))
PAIRS = 7  # where a session's weights happen to lie moves its time by up to 2 %


def time_rewritten(
    original: onnx.ModelProto, rewritten: onnx.ModelProto, threads: int
) -> list[float]:
    """The ratio of two new sessions' times, for each shape."""
    sessions = [open_session(model, threads) for model in (original, rewritten)]
    ratios = []
    for batch, length in SHAPES:
        feeds = {each.name: np.ones((batch, length), np.int64) for each in sessions[0].get_inputs()}
        runs = [lambda s=s, f=feeds: s.run(None, f) for s in sessions]
        peer, ours = median_seconds(runs, max(7, 1600 // (batch * length)))
        ratios.append(ours / peer)
    return ratios


def time_fused(original: onnx.ModelProto) -> Table:
    """One thread's CPU time, which other work on the machine disturbs least."""
    headers = (f"{batch} x {length}" for batch, length in SHAPES)
    table = Table(*headers, title="Fused MiniLM's time, original = 1")
    sessions = [
        ge_plugin.InferenceSession(model, threads=1, optimize=False)
        for model in (original, ge_plugin.fuse(original, fallback=False).model)
    ]
    generator, row = np.random.default_rng(0), []
    for shape in SHAPES:
        feeds = {each.name: np.ones(shape, np.int64) for each in sessions[0].get_inputs()}
        feeds["input_ids"] = generator.integers(0, 30000, shape)
        runs = [lambda s=s, f=feeds: s.run(None, f) for s in sessions]
        peer, ours = median_seconds(runs, 25, time.thread_time)
        row.append(f"{ours / peer:.2f}")
    table.add_row(*row)
    return table


def main() -> None:
    try:
        original = onnx.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    except OSError as error:
        print(f"MiniLM is left out, since it cannot be downloaded: {error}")
        return
    rewritten = onnx_export.replace_adds(original, fallback=False).model
    headers = (f"{batch} x {length}" for batch, length in SHAPES)
    table = Table("threads", *headers, title="Rewritten MiniLM's time, original = 1")
    for threads in (1, 2):
        pairs = (time_rewritten(original, rewritten, threads) for _ in range(PAIRS))
        medians = map(statistics.median, zip(*pairs, strict=True))
        table.add_row(str(threads), *(f"{ratio:.2f}" for ratio in medians))
    Console().print(table)
    Console().print(time_fused(original))


if __name__ == "__main__":
    main()
