"""The rules that decide whether an Add becomes AddCustom."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

import numpy.typing as npt

from onnx_export.dtypes import OPERATOR_TYPES, from_name, from_numpy, to_name, to_numpy
from onnx_export.errors import OnnxExportError
from onnx_export.graphs import label
from onnx_export.inference import find_problem
from onnx_export.node import MAX_RANK
from onnx_export.sites import Addition, Site

Patterns = str | Iterable[str]
DTypes = npt.DTypeLike | Iterable[npt.DTypeLike]

_LOOPS = ("Loop", "Scan", "SequenceMap")


class Selection:
    """The options of `replace_adds`, checked."""

    def __init__(
        self,
        dtypes: DTypes | None,
        include: Patterns | None,
        exclude: Patterns | None,
        skip_constants: bool,
        skip_fusible: bool = False,
    ) -> None:
        self._elem_types = OPERATOR_TYPES if dtypes is None else _elem_types(dtypes)
        self._include = ["*"] if include is None else name_patterns("include", include)
        self._exclude = [] if exclude is None else name_patterns("exclude", exclude)
        self._skip_constants = skip_constants
        self._skip_fusible = skip_fusible

    def reason_to_skip(self, addition: Addition) -> str | None:
        """Say why the Add must stay, or return None if it can be replaced at all its sites."""
        name = label(addition.node)
        if first_match(name, self._include) is None:
            return "its name matches no include pattern"
        if pattern := first_match(name, self._exclude):
            return f"its name matches the exclude pattern {pattern!r}"
        if any(attribute.name == "broadcast" for attribute in addition.node.attribute):
            return "it has the legacy broadcast attribute; convert the model to opset 7 or later"
        if not addition.sites:
            return "its dtype is unknown, because its function is never called"
        reasons = map(self._reason_at, addition.sites)
        return find_problem(addition) or next(filter(None, reasons), None)

    def _reason_at(self, site: Site) -> str | None:
        if loop := next((op_type for op_type in site.enclosing if op_type in _LOOPS), None):
            return f"it runs inside a {loop}"
        if not site.elem_types:
            return "its dtype is unknown; record the type of an input in value_info"
        elem_type = site.elem_types[0]
        if elem_type not in OPERATOR_TYPES:
            return f"AddCustom does not support the dtype {to_name(elem_type)}"
        if not site.is_plain:
            return "it is invalid, as Add does not take bool; use Or"
        if site.is_shape_arithmetic and to_numpy(elem_type).kind in "iu":
            return "it is shape arithmetic, which must stay visible to shape inference"
        if elem_type not in self._elem_types:
            chosen = ", ".join(map(to_name, self._elem_types)) or "none"
            return f"its dtype {to_name(elem_type)} is not among those selected ({chosen})"
        rank = max(len(shape or ()) for shape in site.shapes)
        if rank > MAX_RANK:
            return f"its rank {rank} is over the limit of {MAX_RANK}"
        if self._skip_fusible and site.pattern:
            return f"it is part of a {site.pattern}, which GE can fuse"
        if self._skip_constants and site.has_constant_input:
            return "one of its inputs is a constant"
        return None


def first_match(name: str, patterns: list[str]) -> str | None:
    # Equality first, so that a name with brackets can be given as it is.
    return next((p for p in patterns if name == p or fnmatchcase(name, p)), None)


def _as_list(given: object) -> list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return list(given)
    return [given]


def name_patterns(option: str, given: Patterns) -> list[str]:
    patterns = _as_list(given)
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise OnnxExportError(f"{option} takes a name pattern or several, found {given!r}.")
    return patterns


def _elem_types(given: DTypes) -> tuple[int, ...]:
    items = _as_list(given)
    chosen = [from_name(item) if isinstance(item, str) else from_numpy(item) for item in items]
    for elem_type in chosen:
        if elem_type not in OPERATOR_TYPES:
            raise OnnxExportError(
                f"AddCustom does not support the dtype {to_name(elem_type)}. "
                f"Choose from {', '.join(map(to_name, OPERATOR_TYPES))}."
            )
    return tuple(elem_type for elem_type in OPERATOR_TYPES if elem_type in chosen)
