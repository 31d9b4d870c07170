"""The peak memory of each command on a model with inline weights, against the file's size.

Usage: peak_memory.py [MEGABYTES [MODEL ...]]. It reads /proc, and so needs Linux.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from rich.console import Console
from rich.table import Table

TARGET = 2.5
WIDTH = 1000
# The operator that reads the weights, the number of tensors, and where they are kept.
MODELS = {
    "100 MatMuls": ("MatMul", 100, "initializers"),
    "1 MatMul": ("MatMul", 1, "initializers"),
    "Constants": ("MatMul", 100, "Constant nodes"),
    "1 Constant": ("MatMul", 1, "Constant nodes"),
    "in an If": ("MatMul", 100, "a branch"),
    "1 in an If": ("MatMul", 1, "a branch"),
    "100 Adds": ("Add", 100, "initializers"),
    "1 Add": ("Add", 1, "initializers"),
}
CLI = "from ge_plugin.cli import main; main({!r}.split())"
# `convert` up to the point where atc would start.
STAGING = """
from pathlib import Path
from ge_plugin.atc import options, plan, staging
from ge_plugin.project.operator import ADD_CUSTOM
choices = options.Options("910B4")
conversion = plan.plan_conversion("custom.onnx", Path("m.om"), [ADD_CUSTOM], choices)
staging.stage_model(conversion.model, Path())
"""
JOBS = {
    "rewrite": CLI.format("rewrite model.onnx -o custom.onnx"),
    "rewrite --fuse": CLI.format("rewrite --fuse model.onnx -o out.onnx"),
    "rewrite --undo": CLI.format("rewrite --undo custom.onnx -o out.onnx"),
    "check": CLI.format("check custom.onnx"),
    "profile": CLI.format("profile custom.onnx"),
    "convert": STAGING,
    "run": CLI.format("run custom.onnx"),
    "verify": CLI.format("verify custom.onnx"),
    "replace_adds": "import onnx_export; onnx_export.replace_adds('model.onnx').save('out.onnx')",
    "fuse": "import ge_plugin; ge_plugin.fuse('model.onnx').save('out.onnx')",
}
# A child's ru_maxrss starts from its parent's, so each job reads its own peak. To that is added
# the peak of its largest child, which is an upper bound on the two together.
REPORT = """
import atexit, os, pathlib, resource, sys
@atexit.register
def report():
    own = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    children = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    pathlib.Path("peak").write_text(str(1024 * (own + children)))
"""


def make_model(size: int, op_type: str, count: int, place: str) -> onnx.ModelProto:
    """x + x, and then a chain of nodes that each read one weight."""
    rng = np.random.default_rng(0)
    other = size // (4 * count * WIDTH)
    nodes, weights = [helper.make_node("Add", ["x", "x"], ["v0"])], []
    for index in range(count):
        is_wide = op_type == "MatMul" and index % 2 == 0
        values = rng.random((WIDTH, other) if is_wide else (other, WIDTH), np.float32)
        values -= 0.5
        values *= 0.1
        weights.append(numpy_helper.from_array(values, f"w{index}"))
        nodes.append(helper.make_node(op_type, [f"v{index}", f"w{index}"], [f"v{index + 1}"]))
    if place == "Constant nodes":
        nodes[:0] = [helper.make_node("Constant", [], [each.name], value=each) for each in weights]
        weights = []
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, WIDTH])
    y = helper.make_tensor_value_info(f"v{count}", TensorProto.FLOAT, [None, None])
    if place == "a branch":
        taken = helper.make_graph(nodes[1:], "taken", [], [y], weights)
        y.name = "same"
        same = helper.make_node("Identity", ["v0"], ["same"])
        spare = helper.make_graph([same], "spare", [], [y])
        y.name = "y"
        nodes[1:] = [helper.make_node("If", ["flag"], ["y"], then_branch=taken, else_branch=spare)]
        weights = [numpy_helper.from_array(np.array(True), "flag")]
    graph = helper.make_graph(nodes, "chain", [x], [y], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def peak_bytes(code: str, folder: Path) -> int:
    command = [sys.executable, "-c", REPORT + code]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return int((folder / "peak").read_text())


def main(megabytes: str = "400", *names: str) -> None:
    ratios: dict[str, list[float]] = {}
    for name in names or MODELS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            onnx.save(make_model(int(megabytes) * 10**6, *MODELS[name]), path)
            size = path.stat().st_size
            ratios[name] = [peak_bytes(code, path.parent) / size for code in JOBS.values()]
    table = Table("", *ratios, title=f"peak memory ÷ file, with {megabytes} MB of inline weights")
    for job, *row in zip(JOBS, *ratios.values(), strict=True):
        table.add_row(job, *(f"{ratio:.2f}" for ratio in row))
    Console(width=120).print(table)
    worst = max(map(max, ratios.values()))
    print(f"The worst is {'within' if worst <= TARGET else 'OVER'} the target of {TARGET:g}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
