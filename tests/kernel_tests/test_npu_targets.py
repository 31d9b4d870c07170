"""The kernel's exact counts and modelled times on an Ascend910B1. No clock is involved."""

import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "npu_counts.py"))
profile = BENCHMARK["profile"]


@pytest.mark.parametrize("pattern", BENCHMARK["PATTERNS"])
def test_close_to_the_minimum(pattern):
    for found in BENCHMARK["ratios"](pattern):
        assert 1 <= found.traffic <= (1.01 if pattern == "same shape" else 1.1)
        assert 1 <= found.imbalance <= 1.05
        assert found.time <= 2


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("size", [1 << 20, 1 << 22, 1 << 26])
def test_same_shape_has_no_bank_conflict(dtype, size):
    assert profile(dtype, [size], [size])["bank_conflicts"] == 0


def test_each_core_loads_a_bias_once():
    found = profile("float32", [8192, 768], [768])
    assert found["gm_read_bytes"] == (8192 + found["cores"]) * 768 * 4
