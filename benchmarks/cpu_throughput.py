"""AddCustom on the host model beside ONNX Runtime's built-in Add and NumPy, in turns in one run."""

from __future__ import annotations

import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as ort_state
from rich.console import Console
from rich.table import Table
from timing import KI, MI, add_model, median_seconds, open_session

import ge_plugin
from ge_plugin.native.library import default_library
from onnx_export import dtypes

Shapes = tuple[list[int], list[int]]

SIZES = {"1 Ki": KI, "64 Ki": 64 * KI, "1 Mi": MI, "16 Mi": 16 * MI}
HEADLINE_DTYPES = ("float32", "int32", "float16")


def bias(elements: int) -> Shapes:
    width = min(1024, elements // 4)
    return [elements // width, width], [width]


def per_channel(elements: int) -> Shapes:
    side = {KI: 8, 64 * KI: 32}.get(elements, 64)
    channels = min(64, elements // side**2)
    return [elements // (channels * side**2), channels, side, side], [channels, 1, 1]


PATTERNS: dict[str, Callable[[int], Shapes]] = {
    "same shape": lambda elements: ([elements], [elements]),
    "scalar": lambda elements: ([elements], []),
    "bias": bias,
    "per channel": per_channel,
}


def runner(
    dtype: str, arrays: list[Any], threads: int, *, custom: bool, replay: bool = True
) -> Callable[[], object]:
    session = open_session(add_model(dtype, custom=custom), threads, replay=replay)
    feeds = dict(zip("xy", arrays, strict=True))
    if dtype != "bfloat16":
        return lambda: session.run(None, feeds)
    wrap, element = onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type, dtypes.from_name(dtype)
    values = {name: wrap(array.view(np.uint16), element) for name, array in feeds.items()}
    return lambda: session.run_with_ort_values(["z"], values)


def operands(dtype: str, shapes: Shapes) -> list[Any]:
    return [np.full(shape, 3, dtype) for shape in shapes]


def against_built_in(dtype: str, shapes: Shapes, threads: int, *, replay: bool = True) -> float:
    arrays = operands(dtype, shapes)
    before = default_library().launch_counts().get(dtype, 0)
    peer, ours = median_seconds(
        [runner(dtype, arrays, threads, custom=c, replay=replay) for c in (False, True)]
    )
    if default_library().launch_counts().get(dtype, 0) == before:
        sys.exit(f"the {dtype} kernel did not run")
    return peer / ours


def headline(console: Console, dtype: str) -> None:
    table = Table("pattern", "threads", *SIZES, title=f"{dtype} throughput, built-in Add = 1")
    counted = []
    for pattern, shapes in PATTERNS.items():
        for threads in (1, 2):
            row = [against_built_in(dtype, shapes(size), threads) for size in SIZES.values()]
            table.add_row(pattern, str(threads), *(f"{ratio:.2f}" for ratio in row))
            counted += row[1:] if dtype == "float16" else row
    scope = " from 64 Ki up" if dtype == "float16" else ""
    mean = statistics.geometric_mean(counted)
    table.caption = f"geometric mean{scope} {mean:.2f}, lowest {min(counted):.2f}"
    console.print(table)


def other_dtype(dtype: str) -> tuple[str, str]:
    """Geometric means over the patterns, against the built-in Add and against NumPy."""
    built_in, numpy = [], []
    for shapes in PATTERNS.values():
        x, y = arrays = operands(dtype, shapes(MI))
        runs = [lambda x=x, y=y: x + y, runner(dtype, arrays, 1, custom=True)]
        peer, ours = median_seconds(runs)
        numpy.append(peer / ours)
        try:
            built_in.append(against_built_in(dtype, shapes(MI), 1))
        except (ort_state.NotImplemented, ort_state.InvalidGraph):  # bfloat16 and bool
            continue
    means = [
        f"{statistics.geometric_mean(each):.2f}" if each else "none" for each in (built_in, numpy)
    ]
    return means[0], means[1]


def without_replay(console: Console) -> None:
    table = Table("dtype", *SIZES, title="With replay off, 1 thread, built-in Add = 1")
    for dtype in HEADLINE_DTYPES:
        means = (
            statistics.geometric_mean(
                against_built_in(dtype, shapes(size), 1, replay=False)
                for shapes in PATTERNS.values()
            )
            for size in SIZES.values()
        )
        table.add_row(dtype, *(f"{mean:.2f}" for mean in means))
    console.print(table)


def recording_cost(console: Console) -> None:
    table = Table("pattern", *SIZES, title="The run that records, float32; the run before it = 1")
    for pattern, shapes in PATTERNS.items():
        row = []
        for size in SIZES.values():
            arrays = operands("float32", shapes(size))
            runs = (runner("float32", arrays, 1, custom=True) for _ in range(7))
            times = [timeit.repeat(run, number=1, repeat=3) for run in runs]
            row.append(f"{statistics.median(third / second for _, second, third in times):.1f}")
        table.add_row(pattern, *row)
    console.print(table)


def main() -> None:
    console = Console(width=100)
    for dtype in HEADLINE_DTYPES:
        headline(console, dtype)
    table = Table("dtype", "built-in Add = 1", "NumPy = 1", title="1 Mi elements, 1 thread")
    for dtype in ge_plugin.supported_dtypes():
        table.add_row(dtype, *other_dtype(dtype))
    console.print(table)
    without_replay(console)
    recording_cost(console)


if __name__ == "__main__":
    main()
