"""Loads the NumPy reference that a user wrote for an operator."""

import copy
import runpy
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ge_plugin.base.comparison import Tolerance
from ge_plugin.base.errors import ProjectError, UsageError
from ge_plugin.base.tensors import Array
from ge_plugin.project.own_imports import OwnImports
from onnx_export import OnnxExportError, dtypes

ByDtype = float | Mapping[str, float]  # for all dtypes, or for those that are named
Ranges = list[tuple[float, float]]  # each from low to high, with both ends


@dataclass(frozen=True)
class Reference:
    compute: Callable[..., Any] | None  # None when there is nothing to compare with
    rtol: ByDtype = 0.0
    atol: ByDtype = 0.0
    input_ranges: Mapping[str, Ranges] = field(default_factory=dict)  # by port; others take all
    is_elementwise: bool = False  # with broadcasting, so that it can be computed in parts

    def within(self, rtol: float | None, atol: float | None) -> "Reference":
        """With these in place of its own, where they are given."""
        Tolerance(rtol or 0.0, atol or 0.0)  # refuses a bad number
        return replace(
            self, rtol=self.rtol if rtol is None else rtol, atol=self.atol if atol is None else atol
        )

    def tolerance(self, dtype: str) -> Tolerance:
        """For an output of this dtype."""
        return Tolerance(
            *(
                each.get(dtype, 0.0) if isinstance(each, Mapping) else each
                for each in (self.rtol, self.atol)
            )
        )


def load_reference(
    path: Path, otherwise: Callable[[], Callable[..., Any] | None] = lambda: None
) -> Reference:
    """A file that holds only settings gets its function from `otherwise`."""
    if not path.is_file():
        raise UsageError(f"{path} is not a file; expected Python that defines reference()")
    imports = OwnImports(path.resolve().parent)
    with imports.visible(), _blaming(path):
        names = runpy.run_path(str(path))
    function: Any = names.get("reference")
    has_only_settings = function is None and names.keys() & {"RTOL", "ATOL", "INPUT_RANGES"}
    borrowed = otherwise() if has_only_settings else None
    if not callable(function) and borrowed is None:
        raise ProjectError(f"{path} defines no reference(); write `def reference(x, y): ...` there")

    def compute(*inputs: Array, **attributes: object) -> Any:
        with (
            imports.visible(),
            _blaming(path, f"; it got {len(inputs)} inputs and the attributes {attributes}"),
        ):
            # The arrays are the running model's own memory.
            return function(*(copy.deepcopy(each) for each in inputs), **attributes)

    try:
        rtol, atol = (_by_dtype(name, names.get(name.upper(), 0.0)) for name in ("rtol", "atol"))
        return Reference(
            borrowed or compute, rtol, atol, _input_ranges(names.get("INPUT_RANGES", {}))
        )
    except UsageError as error:
        raise ProjectError(f"{path}: {error}") from error


def _by_dtype(name: str, written: Any) -> ByDtype:
    for value in written.values() if isinstance(written, Mapping) else [written]:
        Tolerance(**{name: value})  # refuses a bad number
    if not isinstance(written, Mapping):
        return float(written)
    return {_dtype_name(name.upper(), key): float(value) for key, value in written.items()}


def _dtype_name(setting: str, key: Any) -> str:
    try:
        return dtypes.to_name(
            dtypes.from_name(key) if isinstance(key, str) else dtypes.from_numpy(np.dtype(key))
        )
    except (OnnxExportError, TypeError) as error:
        raise UsageError(
            f'{setting} has the key {key!r}; expected a dtype, as in {{"float16": 1e-3}}'
        ) from error


def _input_ranges(written: Any) -> dict[str, Ranges]:
    try:
        found = {
            name: [(float(low), float(high)) for low, high in np.atleast_2d(ranges)]
            for name, ranges in written.items()
        }
        if all(low <= high for ranges in found.values() for low, high in ranges):
            return found
    except (AttributeError, TypeError, ValueError):
        pass
    raise UsageError(
        f"INPUT_RANGES is {written!r}; expected a (low, high) or a list of them for an input, "
        'such as {"x": (0, 10), "y": [(-4, -1), (1, 4)]}'
    )


@contextmanager
def _blaming(path: Path, context: str = "") -> Iterator[None]:
    """Turn an exception in the user's code into one line that names its place."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        where = f"{path}:{lines[-1]}" if lines else path
        raise ProjectError(f"{where}: {type(error).__name__}: {error}{context}") from error
