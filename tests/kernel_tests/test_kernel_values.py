import itertools
import math
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernel_oracle import (
    BUILDS,
    CHIPS,
    MIXED_BUILDS,
    assert_adds,
    assert_shapes_add,
    random_bits,
    tiling,
)
from support import DTYPES

pytestmark = pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")

SIZES = [1, 2, 3, 5, 7, 8, 16, 17, 31, 32, 64, 77, 128, 129, 256, 512, 1000, 1024, 4099, 40000]


@st.composite
def broadcast_shapes(draw, limit):
    """Shapes of rank 0 to 8 whose output has at most `limit` elements."""
    x, y, output = [], [], []
    for _ in range(draw(st.integers(0, 8))):
        size = draw(st.sampled_from([n for n in SIZES if n * math.prod(output) <= limit]))
        side = draw(st.sampled_from(["both", "x", "y"]))
        place = draw(st.integers(0, len(output)))
        output.insert(place, size)
        x.insert(place, 1 if side == "y" else size)
        y.insert(place, 1 if side == "x" else size)
    while y and y[0] == 1 and draw(st.booleans()):
        del y[0]
    return draw(st.permutations([x, y]))


@pytest.mark.parametrize("dtype", [*DTYPES, "bool"])
@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(data=st.data())
def test_any_broadcast_on_any_chip(dtype, data):
    soc = data.draw(st.sampled_from([name for name in CHIPS if dtype in CHIPS[name]["dtypes"]]))
    x_shape, y_shape = data.draw(broadcast_shapes(data.draw(st.sampled_from([3000, 1_500_000]))))
    assert_shapes_add(x_shape, y_shape, dtype, soc, data.draw(st.integers(0, 1000)))


@pytest.mark.parametrize(("soc", "dtype"), BUILDS)
def test_every_short_length(soc, dtype):
    for length in range(1, 131):
        assert_shapes_add([length], [length], dtype, soc)
        assert_shapes_add([length], [], dtype, soc)


@pytest.mark.parametrize(("soc", "dtype"), BUILDS)
def test_lengths_around_tile_and_core_boundaries(soc, dtype):
    size = np.dtype(dtype).itemsize
    largest = tiling([1 << 30], [1 << 30], dtype, soc)
    cores, tile = largest["cores"], largest["tile_elements"]
    small = [512, 16384, 2 * 16384, 3 * 16384, cores * 16384, cores * 32768]
    edges = [*(count // size for count in small), *(cores * tile * tiles for tiles in (1, 2, 3))]
    for edge, step in itertools.product(edges, (-1, 0, 1)):
        assert_shapes_add([edge + step], [edge + step], dtype, soc)


PATTERNS = {
    "short row": ([2, 9], [9]),
    "short column": ([3, 126], [3, 1]),
    "bias": ([5, 77, 768], [768]),
    "per channel": ([2, 64, 56, 56], [64, 1, 1]),
    "unaligned channel": ([3, 40, 55, 55], [40, 1, 1]),
    "attention mask": ([5, 12, 77, 77], [5, 1, 1, 77]),
    "aligned attention mask": ([3, 4, 64, 512], [3, 1, 1, 512]),
    "short sweeps": ([300, 12, 16, 16], [300, 1, 1, 16]),
    "few short rows": ([16, 64], [16, 1]),
    "narrow rows": ([400_000, 3], [3]),
    "narrow columns": ([200_000, 7], [200_000, 1]),
    "rows longer than a tile": ([9, 65536], [65536]),
    "unaligned long rows": ([9, 50257], [50257]),
    "unaligned long columns": ([9, 50257], [9, 1]),
    "outer": ([700, 1], [1, 1024]),
    "unaligned outer": ([701, 1], [1, 1023]),
    "interleaved": ([5, 1, 7, 1, 3, 1, 9, 1], [1, 6, 1, 4, 1, 11, 1, 5]),
    "position embeddings": ([3, 300, 768], [300, 768]),
    "both repeat": ([13, 1, 2624], [1, 21, 2624]),
    "repeats along two axes": ([3, 5, 2, 24001], [5, 1, 24001]),
    "both gathered in each plane": ([11, 3, 1, 3000, 1], [3, 2, 1, 5]),
    "mask with a period past a chunk": ([3, 6, 197, 197], [3, 1, 1, 197]),
    "sweeps just short of a chunk": ([200, 12, 13, 13], [200, 1, 1, 13]),
    "empty": ([4, 0, 3], [1, 3]),
}


@pytest.mark.parametrize(("soc", "dtype"), BUILDS)
@pytest.mark.parametrize("pattern", PATTERNS)
def test_pattern_on_either_side(pattern, soc, dtype):
    for x_shape, y_shape in itertools.permutations(PATTERNS[pattern]):
        assert_shapes_add(x_shape, y_shape, dtype, soc)


@pytest.mark.parametrize(("soc", "x_dtype", "y_dtype"), MIXED_BUILDS)
def test_mixed_precision(soc, x_dtype, y_dtype):
    names = ["short row", "bias", "per channel", "attention mask", "aligned attention mask"]
    names += ["unaligned long rows", "both repeat", "interleaved", "empty"]
    # Rows of 136 floats are whole blocks, but those of 136 halves are not.
    pairs = [*(PATTERNS[name] for name in names), ([70, 3, 5, 136], [70, 1, 5, 136])]
    pairs += [([length], other) for length in (*range(1, 35), 300_001) for other in ([length], [])]
    for pair in pairs:
        for shapes in itertools.permutations(pair):
            assert_shapes_add(*shapes, x_dtype, soc, y_dtype=y_dtype)


@pytest.mark.parametrize(
    ("soc", "x_dtype", "y_dtype"), [*MIXED_BUILDS, *((*build, build[1]) for build in BUILDS)]
)
def test_random_broadcasts_that_keep_all_cores_busy(soc, x_dtype, y_dtype):
    """Only these are cut into planes, and most of Hypothesis's shapes are too small."""
    choose = random.Random(f"{soc} {x_dtype} {y_dtype}")
    for rank in (2, 3, 4, 6):
        output = [choose.choice(SIZES[1:-5])] + [2] * (rank - 1)
        while math.prod(output) < 1 << 20:
            axis = choose.randrange(1, rank)
            output[axis] += choose.randint(1, output[axis])
        x_shape, y_shape, side = [], [], None
        for size in output:
            side = choose.choice([each for each in ("both", "x", "y") if each != side])
            x_shape.insert(0, 1 if side == "y" else size)
            y_shape.insert(0, 1 if side == "x" else size)
        assert_shapes_add(x_shape, y_shape, x_dtype, soc, y_dtype=y_dtype)


@pytest.mark.parametrize(
    ("soc", "dtype"), [build for build in BUILDS if np.dtype(build[1]).itemsize == 1]
)
def test_every_pair_of_bytes(soc, dtype):
    values = np.arange(256, dtype=np.uint8).view(dtype)
    assert_adds(np.repeat(values, 256), np.tile(values, 256), soc)
    assert_adds(np.tile(values, (256, 2)), values[:, None], soc)
    # Two bytes may share a lane, so each value must meet each other one in both its halves.
    assert_adds(np.repeat(values, 256)[1:], np.tile(values, 256)[1:], soc)
    assert_adds(np.tile(np.roll(values, 1), (256, 2)), values[:, None], soc)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_every_16_bit_float_against_random_ones(dtype):
    values = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    assert_adds(values, random_bits([24, 1], dtype, 1))
    assert_adds(values, np.roll(values, 1))  # neighbours round to even
    assert_adds(values, random_bits([3, 1], "float32", 1))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_carries_between_halves(dtype):
    halves = np.array(
        [0, 1, 2, 0x7FFFFFFF, 0x80000000, 0x80000001, 0xFFFFFFFE, 0xFFFFFFFF], np.uint64
    )
    values = (halves[:, None] << np.uint64(32) | halves).reshape(-1).view(dtype)
    assert_adds(values[:, None], values)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_outputs_large_enough_to_stream(dtype):
    for other in ([8300, 1024], [1024], [8300, 1]):
        assert_shapes_add([8300, 1024], other, dtype)


def test_checking_takes_no_more_memory_for_larger_tensors(child_environment):
    program = """
import pathlib, numpy
from ge_plugin.native.library import default_library
x, z = numpy.ones(1 << 26, "float32"), numpy.ones(1 << 26, "float32")
for size in (1 << 20, 1 << 26):
    default_library().run([x[:size], x[:size]], outputs=[z[:size]], soc="310B1", checked=True)
    # Not ru_maxrss, which starts from the parent's.
    print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program], env=child_environment, cwd="/"
    )
    small_kib, large_kib = map(int, output.split())
    assert large_kib - small_kib < 512


def test_loops_for_cpus_without_avx2(child_environment, tmp_path):
    tests = [f"{__file__}::{test.__name__}" for test in BASELINE_TESTS]
    program = (
        "import sys, pytest; from ge_plugin.native.library import default_library;"
        "assert default_library().describe()['simd'] == 'baseline';"
        "sys.exit(pytest.main(['-q', '-p', 'no:cacheprovider', *sys.argv[1:]]))"
    )
    result = subprocess.run(
        [sys.executable, "-c", program, *tests],
        env={**child_environment, "OP_SIM_BASELINE": "1"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


BASELINE_TESTS = [
    test_every_short_length,
    test_every_pair_of_bytes,
    test_every_16_bit_float_against_random_ones,
    test_carries_between_halves,
]
