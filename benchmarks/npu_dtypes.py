"""Modelled times of AddCustom for each dtype, on an Ascend910B1. Nothing runs on an NPU."""

from collections.abc import Callable

import numpy as np
from rich.console import Console
from rich.table import Table

from ge_plugin.native.library import Operand, default_library

MIB = 1 << 20
ROW_BYTES = 3072  # 768 float32
DTYPES = ["float16", "bfloat16", "int16", "int32", "int8", "bool", "int64"]
# The shape of y, for an x of [rows, columns].
PATTERNS: dict[str, Callable[[int, int], list[int]]] = {
    "same shape": lambda rows, columns: [rows, columns],
    "scalar": lambda rows, columns: [],
    "bias": lambda rows, columns: [columns],
}
OUTPUT_BYTES = (4 * MIB, 32 * MIB, 256 * MIB)


def modelled_us(x: str, y: str, pattern: str, output_bytes: int) -> float:
    itemsize = max(np.dtype(x).itemsize, np.dtype(y).itemsize)
    shape = [output_bytes // ROW_BYTES, ROW_BYTES // itemsize]
    operands = [Operand(np.dtype(x), shape), Operand(np.dtype(y), PATTERNS[pattern](*shape))]
    profile = default_library().plan(operands, soc="910B1", profile=True)["profile"]
    return float(profile["modelled_us"])


def ratio(x: str, y: str, pattern: str, output_bytes: int) -> float:
    float32 = modelled_us("float32", "float32", pattern, output_bytes)
    return modelled_us(x, y, pattern, output_bytes) / float32


def main() -> None:
    sizes = " / ".join(str(size // MIB) for size in OUTPUT_BYTES)
    title = f"Ascend910B1: modelled time with float32 as 1, for outputs of {sizes} MiB"
    table = Table("x + y", *PATTERNS, title=title)
    for x, y in [*((each, each) for each in DTYPES), ("float16", "float32")]:
        cells = (" / ".join(f"{ratio(x, y, p, n):.2f}" for n in OUTPUT_BYTES) for p in PATTERNS)
        table.add_row(x if x == y else f"{x} + {y}", *cells)
    Console(width=110).print(table)


if __name__ == "__main__":
    main()
