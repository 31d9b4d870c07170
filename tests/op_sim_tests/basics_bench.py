"""Runs one call of the project in tests/projects/basics."""

import functools

import numpy as np
from onnx.helper import make_attribute

COUNT = 4096


def call_id(name):
    return functools.reduce(lambda h, c: (h ^ c) * 16777619 % 2**32, name.encode(), 2166136261)


class Bench:
    """Random x and y, and in `z` what the kernel's output starts as."""

    def __init__(self, library, soc, dtype):
        self.library, self.soc = library, soc
        self.random = np.random.default_rng(3)
        self.x, self.y = self.random.normal(0, 4, (2, COUNT)).astype(dtype)
        self.word = f"u{self.x.itemsize}"
        self.block = 32 // self.x.itemsize
        self.width = 8 * self.block

    @functools.cached_property
    def z(self):
        return self.y.copy()

    def places(self, lanes, repeats, block_stride, repeat_stride):
        """The index of each lane of each repeat."""
        blocks, within = np.divmod(np.arange(lanes), self.block)
        starts = np.arange(repeats)[:, None] * repeat_stride + blocks * block_stride
        return starts * self.block + within

    def run(self, name, *values, checked=True):
        attributes = list(
            map(make_attribute, ["call", *"abcdefg"], [call_id(name), *map(int, values)])
        )
        (z,), launch = self.library.run(
            [self.x, self.y], soc=self.soc, attributes=attributes, checked=checked
        )
        return z, launch["findings"] if checked else []

    def check(self, name, *values):
        for checked in (True, False):
            z, findings = self.run(name, *values, checked=checked)
            assert findings == []
            np.testing.assert_array_equal(z.view(self.word), self.z.view(self.word))
