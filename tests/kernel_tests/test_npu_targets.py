"""The kernel's exact counts and modelled times on an Ascend910B1. No clock is involved."""

import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "npu_counts.py"))
profile = BENCHMARK["profile"]


@pytest.mark.parametrize("pattern", BENCHMARK["PATTERNS"])
def test_close_to_the_minimum(pattern):
    for found in BENCHMARK["ratios"](pattern):
        assert 1 <= found.traffic <= (1.01 if pattern == "same shape" else 1.02)
        assert 1 <= found.imbalance <= 1.01
        assert found.time <= 1


def test_random_broadcasts_are_close_to_the_minimum():
    profiles = BENCHMARK["random_profiles"]().values()
    assert len(profiles) == 200
    assert sum(BENCHMARK["traffic"](found) <= 1.05 for found in profiles) >= 190
    assert max(found["imbalance"] for found in profiles) <= 1.05


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("size", [1 << 20, 1 << 22, 1 << 26])
def test_same_shape_has_no_bank_conflict(dtype, size):
    assert profile(dtype, [size], [size])["bank_conflicts"] == 0


def test_each_core_loads_a_bias_once():
    found = profile("float32", [8192, 768], [768])
    assert found["gm_read_bytes"] == (8192 + found["cores"]) * 768 * 4


@pytest.mark.parametrize("batch", [2, 5, 64])
def test_position_embeddings_are_read_once(batch):
    found = profile("float16", [batch, 577, 768], [577, 768])
    assert found["gm_read_bytes"] == (batch + 1) * 577 * 768 * 2


def test_two_large_operands_that_both_repeat_are_read_once():
    found = profile("float32", [6, 1, 98304], [1, 5, 98304])
    assert found["gm_read_bytes"] == (6 + 5) * 98304 * 4


def test_planes_too_far_apart_for_one_copy_get_one_each():
    found = profile("float32", [2, (1 << 30) + 128], [(1 << 30) + 128])
    assert found["gm_bytes"] == found["min_gm_bytes"]
    assert found["copies_in"] == found["copies_out"] * 3 // 2
