"""Each layer of op_sim/src includes only those below it, as the preprocessor sees them."""

import os
import subprocess
from pathlib import Path

import pytest

OP_SIM = Path(__file__).parents[2] / "op_sim"
MACHINE = {"model", "simd", "machine"}
MAY_INCLUDE = {
    "model": set(),
    "simd": {"model"},
    "machine": MACHINE,
    "isa": MACHINE,
    "high": MACHINE | {"isa"},
    "matmul": MACHINE | {"isa"},
    "check": MACHINE,
    "profile": MACHINE,
    "replay": MACHINE,
    "launch": MACHINE | {"check", "replay"},
    "cann": {"model"},
    "tiling": {"model"},
    "ge": MACHINE | {"cann"},
    "api": MACHINE | {"isa", "check", "profile", "replay", "launch", "ge"},
    "ort": MACHINE | {"check", "replay", "launch", "ge", "api"},
}


@pytest.mark.parametrize("layer", sorted(each.name for each in (OP_SIM / "src").iterdir()))
def test_a_layer_includes_only_lower_ones(layer):
    sources = [each.relative_to(OP_SIM) for each in (OP_SIM / "src" / layer).glob("*.cc")]
    # Without the standard headers, which -MG lets be missing, this takes no time.
    command = [os.environ.get("CXX") or "c++", "-M", "-MG", "-nostdinc", "-Isrc", "-Iinclude"]
    done = subprocess.run(
        [*command, *sources], cwd=OP_SIM, capture_output=True, text=True, check=True
    )
    files = done.stdout.split()
    assert {each.split("/")[1] for each in files if each.startswith("src/")} - MAY_INCLUDE[
        layer
    ] <= {layer}
    if layer in ("machine", "check", "profile", "replay", "launch"):
        assert "include/op_sim/instructions.def" not in files
        assert not [
            each for each in files if each.startswith(("include/graph", "include/register"))
        ]
