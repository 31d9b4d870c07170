"""A module's example arguments, and the `dynamic_shapes` that describe them."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch

from onnx_export.errors import OnnxExportError


def by_name(
    module: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """Name the arguments, in the order of the model's inputs: keywords last, as they were given."""
    if isinstance(module, torch.jit.ScriptModule):
        parameters = module.forward.schema.arguments[1:]  # type: ignore[attr-defined]
        return {**dict(zip((each.name for each in parameters), args, strict=False)), **kwargs}
    signature = inspect.signature(module.forward)
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise OnnxExportError(
            f"The arguments do not fit the module's forward({', '.join(signature.parameters)}): "
            f"{error}. Give an example of each in args or kwargs."
        ) from None
    return {**signature.bind_partial(*args).arguments, **kwargs}


def aligned(spec: Any, value: Any, name: str = "the arguments") -> Any:
    """Return `dynamic_shapes` in the order of the arguments, with axes counted from the front.

    The default exporter hands out the names of sizes by position, and ignores a negative axis.
    On such an axis the TorchScript exporter corrupts its memory. A spec of another structure
    than its value is left for the exporter to judge.
    """
    if isinstance(value, torch.Tensor) and isinstance(spec, dict):
        return {_axis(axis, value.dim(), name): size for axis, size in spec.items()}
    if isinstance(value, Mapping) and isinstance(spec, dict) and spec.keys() <= value.keys():
        return {key: aligned(spec[key], value[key], key) for key in value if key in spec}
    values = list(value.values()) if isinstance(value, Mapping) else value
    if type(spec) in (list, tuple) and isinstance(values, list | tuple):
        names = value if isinstance(value, Mapping) else [name] * len(values)
        if len(spec) == len(values):
            return type(spec)(map(aligned, spec, values, names))
    return spec


def _axis(axis: object, rank: int, name: str) -> int:
    if not isinstance(axis, int) or not -rank <= axis < rank:
        raise OnnxExportError(
            f"dynamic_shapes gives the axis {axis!r} for {name}, which has rank {rank}. "
            "Expected the number of one of its axes, as in {0: 'batch'}."
        )
    return axis % rank
