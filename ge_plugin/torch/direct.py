"""The C interface of op_host/direct/, in ctypes: tile once for each pair of shapes, then launch."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t
from ctypes import c_void_p as handle
from pathlib import Path
from typing import Any, NoReturn

from ge_plugin.base.errors import ToolError

_Input = (c_char_p, POINTER(c_int64), c_size_t)  # the dtype, the shape and the rank
_ERROR_BYTES = 512

# The result type of each function, then its parameter types.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "DirectPlanBytes": (c_size_t,),
    "DirectTile": (c_bool, handle, *_Input, *_Input, c_char_p, c_size_t),
    "DirectLaunch": (c_int, *[handle] * 5),  # the plan, x, y, z and the stream
    "DirectRecentError": (c_char_p,),
}


def _input(dtype: str, shape: Sequence[int]) -> tuple[Any, ...]:
    return dtype.encode(), (c_int64 * len(shape))(*shape), len(shape)


class Library:
    def __init__(self, path: Path) -> None:
        try:
            self._library = ctypes.CDLL(str(path))
            for symbol, (result, *types) in SIGNATURES.items():
                function = getattr(self._library, symbol)
                function.restype, function.argtypes = result, types
        except (OSError, AttributeError) as error:
            raise ToolError(
                f"cannot load the direct launch: {error}. Source CANN's set_env.sh, or delete "
                f"{path} and run `addcustom build` again."
            ) from error
        self.launch = self._library.DirectLaunch

    def tile(self, x_dtype: str, x: Sequence[int], y_dtype: str, y: Sequence[int]) -> Any:
        """A plan for `launch`. It is host memory, and serves every device and stream."""
        plan = (c_int64 * -(-self._library.DirectPlanBytes() // ctypes.sizeof(c_int64)))()
        error = ctypes.create_string_buffer(_ERROR_BYTES)
        inputs = *_input(x_dtype, x), *_input(y_dtype, y)
        if not self._library.DirectTile(plan, *inputs, error, len(error)):
            raise ToolError(f"tiling failed: {error.value.decode(errors='replace')}")
        return plan

    def fail(self, status: int) -> NoReturn:
        """Raise for what `launch` returned."""
        summary = f"the direct launch failed with {status}; see CANN's log in ~/ascend/log"
        detail = (self._library.DirectRecentError() or b"").decode(errors="replace").strip()
        raise ToolError(f"{summary}\nACL says: {detail}" if detail else summary)
