"""Runs the kernel between guard bytes and holds it against NumPy."""

import math

import numpy as np
from support import assert_same_bits

from ge_plugin.native.library import Operand, default_library

GUARD = 64
CHIPS = {chip["name"]: chip for chip in default_library().describe()["chips"]}
# Each build of the kernel, on one chip that runs it.
BUILDS = [
    (soc, dtype)
    for soc in ("Ascend910B4", "Ascend310P3", "Ascend310B4")
    for dtype in CHIPS[soc]["dtypes"]
]
# The 950 differs from A2 only in how it adds these.
BUILDS += [("Ascend950PR_9589", dtype) for dtype in ("int8", "bfloat16", "int64", "bool")]
MIXED_BUILDS = [
    (soc, x, y)
    for soc in ("Ascend910B4", "Ascend310P3", "Ascend310B4", "Ascend950PR_9589")
    for x, y, _ in CHIPS[soc]["signatures"]
    if x != y
]


def random_bits(shape, dtype, seed):
    """Any bit pattern, so floats include denormals, infinities and NaN."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if dtype == "bool":  # half are false
        data = np.random.default_rng(seed).integers(-255, 256, shape, np.int16)
        return np.asarray(np.maximum(data, 0), np.uint8).view(bool)
    return np.frombuffer(np.random.default_rng(seed).bytes(size), dtype).reshape(shape)


def tiling(x_shape, y_shape, dtype, soc="910B4"):
    operands = [Operand(np.dtype(dtype), shape) for shape in (x_shape, y_shape)]
    return default_library().plan(operands, soc=soc)["tiling"]


def expected_sum(x, y, soc):
    if x.dtype == bool:
        return np.asarray((x.view(np.uint8) | y.view(np.uint8)) != 0)
    with np.errstate(all="ignore"):
        total = np.asarray(x + y)
    if "310" in soc and total.dtype == "float16":
        return np.where(np.isnan(total), np.float16(0), np.clip(total, -65504, 65504)).astype(
            "float16"
        )
    if "310" in soc and total.dtype in ("int16", "int32"):
        limits = np.iinfo(total.dtype)
        return np.asarray(np.clip(x.astype("int64") + y, limits.min, limits.max), total.dtype)
    return total


def assert_adds(x, y, soc="910B4"):
    """Once with every shortcut, and once under the checker with no help from the compiler."""
    expected = expected_sum(x, y, soc)
    nans = np.flatnonzero(expected != expected)
    for checked in (False, True):
        memory = np.full(expected.nbytes + 2 * GUARD, 0xA5, np.uint8)
        z = memory[GUARD:-GUARD].view(expected.dtype).reshape(expected.shape)

        _, launch = default_library().run(
            [x, y], soc=soc, outputs=[z], checked=checked, auto_sync=False
        )

        assert launch["findings"] == []
        assert (memory[:GUARD] == 0xA5).all() and (memory[-GUARD:] == 0xA5).all()
        # IEEE 754 leaves a NaN's payload open.
        z.flat[nans] = np.where(z.flat[nans] != z.flat[nans], expected.flat[nans], z.flat[nans])
        assert_same_bits(z, expected)


def assert_shapes_add(x_shape, y_shape, dtype, soc="910B4", seed=0, y_dtype=None):
    x, y = random_bits(x_shape, dtype, seed), random_bits(y_shape, y_dtype or dtype, seed + 1)
    assert_adds(x, y, soc)
