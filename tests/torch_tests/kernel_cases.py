"""Operands and the oracle that the CPU, stand-in and device tests share."""

import math

import numpy as np
import support
import torch

from onnx_export import dtypes

DTYPES = [getattr(torch, dtypes.to_name(each)) for each in dtypes.OPERATOR_TYPES]
MIXED = [[getattr(torch, name) for name in pair] for pair in support.MIXED]
SHAPES = [((), ()), ((3, 1), (5,)), ((2, 1, 4), ()), ((1031,), (1031,)), ((0, 3), (1, 3))]
# Each makes two operands from two 6 x 6 tensors.
VIEWS = {
    "transposed": lambda a, b: (a.T, b),
    "stepped": lambda a, b: (a[::2, 1::2], b[1::2, ::2]),
    "offset": lambda a, b: (a[1:], b.flatten()[7:13]),
    "one expanded": lambda a, b: (a, b[0].expand(6, 6)),
    "both expanded": lambda a, b: (a[0].expand(4, 6), b[1].expand(4, 6)),
    "expanded across": lambda a, b: (a[:, :1].expand(6, 6), b[0].expand(6, 6)),
    "expanded past the other": lambda a, b: (a[0].expand(2, 3, 6), b[:1]),
    "odd stride on a unit axis": lambda a, b: (a[:1].T, b[:, :1]),
    "channels last": lambda a, b: (each.view(2, 3, 2, 3).permute(0, 3, 1, 2) for each in (a, b)),
    "same tensor": lambda a, b: (a, a),
}


def sample(shape, dtype=torch.float32, seed=0):
    generator = torch.Generator().manual_seed(seed)
    if dtype.is_floating_point:
        return torch.randn(shape, generator=generator).to(dtype)
    if dtype == torch.bool:
        return torch.rand(shape, generator=generator) < 0.5
    size = (math.prod(shape), 8)
    bits = torch.randint(256, size, generator=generator, dtype=torch.uint8)
    return bits.flatten().view(torch.int64).to(dtype).reshape(shape)


def assert_is_sum(z, x, y):
    """Bit for bit. NumPy adds the integers, as PyTorch cannot add the wide unsigned ones."""
    z, x, y = (each.cpu().as_subclass(torch.Tensor) for each in (z, x, y))
    floats = x.dtype.is_floating_point
    expected = x + y if floats else torch.from_numpy(np.asarray(np.add(x.numpy(), y.numpy())))
    assert z.is_contiguous()
    torch.testing.assert_close(z, expected, rtol=0, atol=0)
