"""Giving the TorchScript exporter the options of the default one."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch

from onnx_export.errors import OnnxExportError
from onnx_export.model_io import load_model, save_model
from onnx_export.torch.arguments import by_name


def export_traced(
    module: torch.nn.Module,
    args: tuple[Any, ...],
    path: Path,
    *,
    kwargs: dict[str, Any],
    dynamic_shapes: Any,
    input_names: Sequence[str] | None,
    **options: Any,
) -> None:
    """Export with `dynamo=False`, naming inputs and dimensions as the default exporter does."""
    inputs = list(_inputs(module, args, kwargs, dynamic_shapes))
    names = list(input_names or ())
    names += [name for name, _ in inputs[len(names) :]]
    axes = {name: _axes(name, spec) for name, (_, spec) in zip(names, inputs, strict=False)}
    if not isinstance(module, torch.jit.ScriptModule):
        module, args, kwargs = _positional(module, list(kwargs)), (*args, *kwargs.values()), {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # The caller chose this exporter.
        torch.onnx.export(
            module,
            args,
            str(path),
            kwargs=kwargs,  # Even if empty, or a dict that ends args would be taken for it.
            dynamo=False,
            input_names=names,
            dynamic_axes=axes,
            **options,
        )
    model = load_model(path).proto
    _forget_invented_sizes(model.graph)
    save_model(model, path)


def _positional(module: torch.nn.Module, keywords: list[str]) -> torch.nn.Module:
    """Return a shallow copy whose `forward` takes these keywords as its last positional arguments.

    The exporter passes every parameter by position, and turns numeric defaults into inputs.
    """

    def forward(*values: Any) -> Any:
        split = len(values) - len(keywords)
        return module.forward(*values[:split], **dict(zip(keywords, values[split:], strict=True)))

    copy = object.__new__(type(module))  # copy.copy refuses a parametrized module.
    vars(copy).update(vars(module), forward=forward)
    return copy


def _inputs(
    module: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any], dynamic_shapes: Any
) -> Iterator[tuple[str, Any]]:
    """Yield the name of each graph input, and its entry in `dynamic_shapes`."""
    arguments = by_name(module, args, kwargs)
    if isinstance(dynamic_shapes, list | tuple) and len(dynamic_shapes) == len(arguments):
        dynamic_shapes = dict(zip(arguments, dynamic_shapes, strict=True))
    for name, value, spec in _children("the arguments", arguments, dynamic_shapes):
        yield from _leaves(name, value, spec)


def _leaves(name: str, value: Any, spec: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | list | tuple):
        for key, child, child_spec in _children(name, value, spec):
            yield from _leaves(f"{name}_{key}", child, child_spec)
    elif isinstance(value, torch.Tensor | int | float):  # This exporter makes numbers inputs.
        yield name, spec


def _children(name: str, value: Any, spec: Any) -> Iterator[tuple[Any, Any, Any]]:
    children, specs = _by_key(value), _by_key(spec)
    if specs is None or children is None or not specs.keys() <= children.keys():
        raise OnnxExportError(
            f"dynamic_shapes gives {spec!r} for {name}. Expected entries for "
            f"{list(children or ())}, as in torch.export.export."
        )
    for key, child in children.items():
        yield key, child, specs.get(key)


def _by_key(items: Any) -> dict[Any, Any] | None:
    if isinstance(items, list | tuple):
        return dict(enumerate(items))
    return dict(items or {}) if items is None or isinstance(items, Mapping) else None


def _axes(name: str, spec: Any) -> dict[int, str]:
    sizes = _by_key(spec)
    if sizes is None:
        raise OnnxExportError(
            f"dynamic_shapes gives {spec!r} for {name}. Expected its axes, as in {{0: 'batch'}}."
        )
    return {
        axis: size if isinstance(size, str) else getattr(size, "__name__", f"{name}_{axis}")
        for axis, size in sizes.items()
        if not (size is None or isinstance(size, int) or size == torch.export.Dim.STATIC)
    }


def _forget_invented_sizes(graph: onnx.GraphProto) -> None:
    # Inference would keep a name like "Reluz_dim_0" in place of the input's "batch".
    given = {dim.dim_param for value in graph.input for dim in value.type.tensor_type.shape.dim}
    for value in (*graph.value_info, *graph.output):
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param not in given:
                dim.ClearField("dim_param")
