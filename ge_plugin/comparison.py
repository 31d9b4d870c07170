"""Bit-for-bit comparison of two arrays."""

from dataclasses import dataclass

import numpy as np

from ge_plugin.tensors import Array, is_float

_CHUNK = 1 << 20  # bounds the temporaries


@dataclass(frozen=True)
class Difference:
    mismatches: int
    first_index: tuple[int, ...] | None
    max_ulp: int | None  # None when a NaN stands against a number


def compare(found: Array, expected: Array) -> Difference:
    """Compare arrays of one dtype and shape. Any NaN equals any NaN; -0 differs from +0."""
    bits = np.dtype(f"u{found.itemsize}")
    flat_found, flat_expected = found.reshape(-1), expected.reshape(-1)
    mismatches, first, max_ulp, lone_nan = 0, None, 0, False
    for start in range(0, found.size, _CHUNK):
        left, right = flat_found[start : start + _CHUNK], flat_expected[start : start + _CHUNK]
        wrong = np.flatnonzero(left.view(bits) != right.view(bits))
        if is_float(found.dtype):
            with np.errstate(invalid="ignore"):
                left_nan, right_nan = np.isnan(left[wrong]), np.isnan(right[wrong])
            lone_nan |= bool(np.any(left_nan != right_nan))
            wrong = wrong[~(left_nan & right_nan)]
        if wrong.size == 0:
            continue
        mismatches += wrong.size
        if first is None:
            first = tuple(map(int, np.unravel_index(start + wrong[0], found.shape)))
        a, b = _ordinals(left[wrong]), _ordinals(right[wrong])
        max_ulp = max(max_ulp, int((np.maximum(a, b) - np.minimum(a, b)).max()))
    return Difference(mismatches, first, None if lone_nan else max_ulp)


def _ordinals(values: Array) -> Array:
    """Unsigned integers in the order of `values`, with neighbouring values one apart."""
    bits: Array = values.view(f"u{values.itemsize}")
    sign = bits.dtype.type(1 << (8 * values.itemsize - 1))
    if is_float(values.dtype):
        magnitude = bits & ~sign
        bits = np.where(bits & sign, sign - magnitude, sign + magnitude)
    elif values.dtype.kind == "i":
        bits = bits ^ sign
    return bits
