"""Conversions between ONNX element types, NumPy dtypes and their names."""

from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt
from onnx import TensorProto

from onnx_export.errors import OnnxExportError

# The element types that AddCustom is defined for. A chip may compute fewer.
OPERATOR_TYPES: tuple[int, ...] = (
    TensorProto.FLOAT,
    TensorProto.FLOAT16,
    TensorProto.BFLOAT16,
    TensorProto.INT8,
    TensorProto.INT16,
    TensorProto.INT32,
    TensorProto.INT64,
    TensorProto.UINT8,
    TensorProto.UINT16,
    TensorProto.UINT32,
    TensorProto.UINT64,
    TensorProto.BOOL,
)
# AddCustom also takes one of these with float32, in either order, and gives float32.
NARROW_FLOATS: tuple[int, ...] = (TensorProto.FLOAT16, TensorProto.BFLOAT16)

# onnx.helper has such a table, but in onnx 1.17 it maps bfloat16 and float8 to float32.
_SCALARS: dict[int, Any] = {
    TensorProto.FLOAT: np.float32,
    TensorProto.FLOAT16: np.float16,
    TensorProto.BFLOAT16: ml_dtypes.bfloat16,
    TensorProto.DOUBLE: np.float64,
    TensorProto.INT8: np.int8,
    TensorProto.INT16: np.int16,
    TensorProto.INT32: np.int32,
    TensorProto.INT64: np.int64,
    TensorProto.UINT8: np.uint8,
    TensorProto.UINT16: np.uint16,
    TensorProto.UINT32: np.uint32,
    TensorProto.UINT64: np.uint64,
    TensorProto.BOOL: np.bool_,
    TensorProto.STRING: np.object_,
    TensorProto.COMPLEX64: np.complex64,
    TensorProto.COMPLEX128: np.complex128,
    TensorProto.FLOAT8E4M3FN: ml_dtypes.float8_e4m3fn,
    TensorProto.FLOAT8E4M3FNUZ: ml_dtypes.float8_e4m3fnuz,
    TensorProto.FLOAT8E5M2: ml_dtypes.float8_e5m2,
    TensorProto.FLOAT8E5M2FNUZ: ml_dtypes.float8_e5m2fnuz,
}
NUMPY_DTYPES: dict[int, np.dtype[Any]] = {key: np.dtype(value) for key, value in _SCALARS.items()}


def widens(narrow: int, wide: int) -> bool:
    """Say whether AddCustom widens an input of the first element type beside one of the second."""
    return narrow in NARROW_FLOATS and wide == TensorProto.FLOAT


def to_numpy(elem_type: int) -> np.dtype[Any]:
    """Return the NumPy dtype of an ONNX element type."""
    if elem_type not in NUMPY_DTYPES:
        raise OnnxExportError(f"The ONNX element type {to_name(elem_type)} has no NumPy dtype.")
    return NUMPY_DTYPES[elem_type]


def from_numpy(dtype: npt.DTypeLike) -> int:
    """Return the ONNX element type of a NumPy dtype or scalar type."""
    try:
        resolved = np.dtype(dtype)
    except (TypeError, ValueError) as error:
        raise _unknown(dtype) from error
    if dtype is None:  # NumPy reads None as float64.
        raise _unknown(dtype)
    return TensorProto.STRING if resolved.kind in "OSU" else from_name(resolved.name)


def to_name(elem_type: int) -> str:
    """Return NumPy's name for an element type, such as "float32", or failing that ONNX's."""
    if elem_type in NUMPY_DTYPES and elem_type != TensorProto.STRING:
        return NUMPY_DTYPES[elem_type].name
    if elem_type in TensorProto.DataType.values():
        return str(TensorProto.DataType.Name(elem_type)).lower()
    return f"type {elem_type}"


def from_name(name: str) -> int:
    """Return the element type with this NumPy or ONNX name, in any letter case.

    "float" is float32, as in ONNX.
    """
    wanted = name.strip().lower()
    for onnx_name, elem_type in TensorProto.DataType.items():
        if elem_type and wanted in (onnx_name.lower(), to_name(elem_type)):
            return int(elem_type)
    raise _unknown(name)


def _unknown(dtype: object) -> OnnxExportError:
    names = ", ".join(map(to_name, OPERATOR_TYPES))
    return OnnxExportError(f"Unknown dtype {dtype!r}. AddCustom takes {names}.")
