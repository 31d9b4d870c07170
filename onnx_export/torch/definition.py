"""`torch.ops.custom.add_custom`. Its shapes are worked out here, so export needs no library."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from onnx_export import dtypes
from onnx_export.node import MAX_RANK, OP_TYPE
from onnx_export.torch.registration import OnnxForm, OperandError, TorchOperator
from onnx_export.torch.signature import Node, Port, Signature
from onnx_export.torch.translation import make_exportable
from onnx_export.torch.versions import HAS_VMAP_RULES

_DTYPES = {getattr(torch, name): name for name in map(dtypes.to_name, dtypes.OPERATOR_TYPES)}
_NARROW = [getattr(torch, dtypes.to_name(each)) for each in dtypes.NARROW_FLOATS]
_AUTOCAST_KEYS = ("AutocastCPU", "AutocastPrivateUse1")  # The second is torch_npu's.

# Uncached, this is a large part of a small call. Only real sizes can be keys, not symbolic ones.
_cached_broadcast = functools.lru_cache(maxsize=1024)(torch.broadcast_shapes)


def add_custom(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Return `x + y`, broadcast, as a new contiguous tensor of the dtype that `torch.add` gives.

    Both have one device, and one dtype unless one is float32 and the other float16 or bfloat16.
    """
    if torch.jit.is_scripting():  # type: ignore[attr-defined]
        result: torch.Tensor = torch.ops.custom.add_custom(x, y)
    else:
        result = _call(x, y)
    return result


def _call(x: torch.Tensor, y: torch.Tensor) -> Any:
    if isinstance(x, torch.Tensor) and isinstance(y, torch.Tensor) and x.dtype != y.dtype:
        x, y = _promoted(x, y)
    return ADDITION.call(x, y)


def _is_mixed(x: torch.Tensor, y: torch.Tensor) -> bool:
    return any(a.dtype == torch.float32 and b.dtype in _NARROW for a, b in ((x, y), (y, x)))


def _narrows(wide: torch.Tensor, other: torch.Tensor) -> bool:
    """As for `+`, a float32 tensor without dimensions takes the dtype of one that has some."""
    return other.dtype in _NARROW and wide.dtype == torch.float32 and wide.dim() == 0 < other.dim()


def _promoted(x: torch.Tensor, y: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    return (x.to(y.dtype) if _narrows(x, y) else x), (y.to(x.dtype) if _narrows(y, x) else y)


def shape_of_sum(
    x: torch.Tensor, y: torch.Tensor, broadcast: Callable[..., torch.Size] = _cached_broadcast
) -> torch.Size:
    """Raise for operands that no chip could add."""
    if x.dtype != y.dtype and not _is_mixed(x, y):
        raise OperandError(
            "add_custom takes tensors of one dtype, or float32 with float16 or bfloat16, but x is "
            f"{x.dtype} and y is {y.dtype}. Convert one with y.to(x.dtype)."
        )
    if _narrows(x, y) or _narrows(y, x):
        raise OperandError(
            "torch.ops.custom.add_custom would give float32 here, but for torch.add a tensor with "
            "no dimensions does not widen the other. Convert one, as the function add_custom does "
            "except under torch.fx and torch.jit.script."
        )
    if x.dtype not in _DTYPES:
        raise OperandError(
            f"add_custom does not take {x.dtype}. Convert to one of {', '.join(_DTYPES.values())}."
        )
    if (rank := max(x.dim(), y.dim())) > MAX_RANK:
        raise OperandError(
            f"add_custom takes at most {MAX_RANK} dimensions, found {rank}. Merge some with "
            "reshape."
        )
    try:
        return broadcast(x.shape, y.shape)
    except RuntimeError:
        raise OperandError(
            f"add_custom cannot broadcast the shapes {list(x.shape)} and {list(y.shape)}. Counted "
            "from the last, each pair of sizes must be equal or include a 1."
        ) from None


class _Addition(TorchOperator):
    def empty_outputs(self, node: Node) -> Sequence[torch.Tensor]:
        x, y = node.inputs
        like, shape = self.device_of(node), shape_of_sum(x, y, torch.broadcast_shapes)
        return [like.new_empty(shape, dtype=torch.promote_types(x.dtype, y.dtype))]

    def save(self, ctx: Any, node: Node) -> None:
        ctx.shapes = [operand.shape for operand in node.inputs]

    def backward(self, ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        return tuple(
            gradients[0].sum_to_size(shape) if needed else None
            for shape, needed in zip(ctx.shapes, ctx.needs_input_grad, strict=True)
        )

    def onnx_form(self, node: Node) -> OnnxForm:
        return OnnxForm(OP_TYPE)

    def traced_types(self, graph: Any, node: Node) -> Sequence[Any]:
        # The exporter infers types for standard nodes only. It drops this Add, which nothing uses.
        kind = graph.op("Add", *node.inputs).type()
        # It gives the narrow dtype if that comes first, or if neither input has dimensions.
        is_wide = any(each.type().scalarType() == "Float" for each in node.inputs)
        return [kind.with_dtype(torch.float32) if is_wide else kind]


def _autocast(key: str, x: torch.Tensor, y: torch.Tensor) -> Any:
    """Promote mixed floats: autocast narrows a layer's output, but not the shortcut around it."""
    x, y = _promoted(x, y)
    if x.is_floating_point() and y.is_floating_point() and not _is_mixed(x, y):
        dtype = torch.result_type(x, y)
        x, y = x.to(dtype), y.to(dtype)
    with torch._C._ExcludeDispatchKeyGuard(torch.DispatchKeySet(getattr(torch.DispatchKey, key))):
        return torch.ops.custom.add_custom.default(x, y)


def _batched(
    _info: object, axes: tuple[int | None, ...], *operands: torch.Tensor
) -> tuple[torch.Tensor, int]:
    """Add a whole batch of `vmap` in one launch, with its axis ahead of all that broadcast."""
    x, y = (
        operand.unsqueeze(0) if axis is None else operand.movedim(axis, 0)
        for operand, axis in zip(operands, axes, strict=True)
    )
    while x.dim() != y.dim():
        x, y = (x.unsqueeze(1), y) if x.dim() < y.dim() else (x, y.unsqueeze(1))
    return torch.ops.custom.add_custom(x, y), 0


ADDITION = _Addition("add_custom", Signature([Port("x"), Port("y")], [Port("z")]))
make_exportable(ADDITION)
if HAS_VMAP_RULES:  # Without a rule, PyTorch calls the operator for each sample.
    torch.library.register_vmap(ADDITION.qualified_name, _batched)
for _key in _AUTOCAST_KEYS:
    torch.library.impl(ADDITION.qualified_name, _key, functools.partial(_autocast, _key))
