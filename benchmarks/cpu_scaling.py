"""Time and extra memory of a float32 add on the host model, up to 160 Mi elements."""

from __future__ import annotations

import resource

import numpy as np
from rich.console import Console
from rich.table import Table
from timing import MI, add_model, median_seconds, open_session

SIZES = (20, 40, 80, 160)


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    # The tensors come first and are bound in place, so what the peak gains is the library's.
    tensors = {name: np.ones(max(SIZES) * MI, np.float32) for name in "xyz"}
    before = peak_mib()
    session = open_session(add_model("float32", custom=True), 2)
    runs = []
    for size in SIZES:
        binding = session.io_binding()
        for name, array in tensors.items():
            bind = binding.bind_output if name == "z" else binding.bind_input
            bind(name, "cpu", 0, np.float32, [size * MI], array.ctypes.data)
        runs.append(lambda binding=binding: session.run_with_iobinding(binding))
    seconds = median_seconds(runs, rounds=7)

    table = Table("elements", "time for each, 20 Mi = 1", title="float32, 2 threads")
    for size, taken in zip(SIZES, seconds, strict=True):
        table.add_row(f"{size} Mi", f"{taken / size / (seconds[0] / SIZES[0]):.2f}")
    table.caption = f"extra memory {peak_mib() - before:.1f} MiB, with the session"
    Console().print(table)


if __name__ == "__main__":
    main()
