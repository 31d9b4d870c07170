"""The binding of the guarded model, which takes a user's operator in modules (op_sim/guard/)."""

import ctypes
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ge_plugin.native.callbacks import Callback, in_main_thread, relaying_signals
from ge_plugin.native.library import OperatorLibrary, answer, load
from onnx_export.scratch import ENDING_SIGNALS, raise_exit

_Builder = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p)


class Interrupts:
    """Stops the operator's code on a signal whose handler is waiting to raise an exception."""

    def __init__(self, model: ctypes.CDLL) -> None:
        self._c = model
        self._c.OpSimInterruptOn.argtypes = [ctypes.c_uint64]
        self._interrupting = 0

    @contextmanager
    def allowed(self) -> Iterator[None]:
        if not in_main_thread():
            yield
            return
        outer = self._interrupting
        self._interrupting = sum(
            1 << number
            for number in (signal.SIGINT, *ENDING_SIGNALS)
            if signal.getsignal(number) in (signal.default_int_handler, raise_exit)
        )
        try:
            self._c.OpSimInterruptOn(self._interrupting)
            yield
        finally:
            self._interrupting = outer
            self._c.OpSimInterruptOn(outer)


class GuardedLibrary(OperatorLibrary):
    """`model` is a copy of libop_sim.so that nothing else has loaded, with `host` beside it."""

    def __init__(self, model: Path, host: Path) -> None:
        load(model)
        load(host)
        super().__init__(model)
        self._c.OpSimKernelSources.argtypes = [ctypes.c_bool]
        self._c.OpSimKernelSources.restype = ctypes.c_char_p
        self._c.OpSimSetKernelBuilder.argtypes = [_Builder]
        self._failures: dict[int, BaseException] = {}  # by thread
        self._interrupts = Interrupts(self._c)
        self._builder = Callback(_Builder, self._on_missing_kernel, self._on_failure)
        self._c.OpSimSetKernelBuilder(self._builder.pointer)

    def kernel_sources(self, *, uses_cube: bool = False) -> dict[str, str]:
        """By name, the source of each build that the OpDef asks for."""
        return answer(self._c.OpSimKernelSources(uses_cube))

    def load_kernel(self, name: str, source: str) -> None:
        """Compile a build that a node needs, and load it from beside the model."""
        raise NotImplementedError

    @contextmanager
    def calling(self) -> Iterator[None]:
        with relaying_signals(), self._interrupts.allowed():
            try:
                yield
            finally:
                if (failure := self._failures.pop(threading.get_ident(), None)) is not None:
                    raise failure from failure.__cause__

    def _on_missing_kernel(self, name: bytes, source: bytes) -> None:
        self.load_kernel(os.fsdecode(name), os.fsdecode(source))

    def _on_failure(self, failure: BaseException) -> None:
        self._failures[threading.get_ident()] = failure
