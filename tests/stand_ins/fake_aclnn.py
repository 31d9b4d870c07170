"""A strict stand-in for torch_npu and the aclnn libraries, on CPU memory.

It adds with NumPy, so it shows whether the calls follow the rules, and nothing about a device or
the kernel. A call that breaks a rule fails, with the rule as ACL's recent message.
"""

import ctypes
import itertools
import math
import os
import subprocess
import weakref
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_int64
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch

from ge_plugin.acl.binding import ACL_FORMAT_ND, DTYPES

HANDLER = ctypes.CFUNCTYPE(c_int64, c_char_p, ctypes.POINTER(c_int64), c_int)
PARAM_INVALID, FRACTAL_NZ = 161002, 29
DEVICE = 1  # where the tensors are; the current device starts as 0


def build(folder, headers):
    """One library that exports the functions of all three."""
    library, source = folder / "fake_aclnn.so", Path(__file__).with_suffix(".cc")
    command = [os.environ.get("CXX", "c++"), "-std=c++17", "-shared", "-fPIC", "-Wall", "-Werror"]
    subprocess.run([*command, "-isystem", headers, source, "-o", library], check=True)
    return library


def require(condition, rule):
    if not condition:
        raise ValueError(rule)


def integers(address, count):
    return tuple((c_int64 * count).from_address(address)) if count else ()


class TorchNpu:
    """The module. Work on its tensors waits in a queue, and their memory holds junk until then."""

    def __init__(self, soc):
        self.current_device, self.queue, self.queue_failed = 0, [], False
        self.streams = {0: 0x7A0000000000, DEVICE: 0x7B0000000000}
        self.out_of_workspace = False
        self._storages = weakref.WeakSet()
        self.npu = SimpleNamespace(device=self.device, get_device_name=lambda: soc)
        self._C = SimpleNamespace(_npu_getCurrentRawStream=self.drained_stream)
        module = self

        class Tensor(torch.Tensor):
            npu_format = ACL_FORMAT_ND

            def get_device(self):
                return DEVICE

            def contiguous(self):
                return self if self.is_contiguous() else module.tensor(self)

            def new_empty(self, size, dtype=None):
                if dtype and module.out_of_workspace:
                    raise torch.OutOfMemoryError("NPU out of memory")
                # As in PyTorch's deterministic mode, even new memory has a fill in the queue.
                return module.tensor(torch.zeros(size, dtype=dtype or self.dtype))

        self._tensor_class = Tensor

    def tensor(self, values):
        tensor = torch.empty(values.shape, dtype=values.dtype)
        tensor.untyped_storage().fill_(0x55)
        self._storages.add(tensor.untyped_storage())
        target = weakref.ref(tensor.untyped_storage())  # the queue must not keep memory alive

        def write():
            if (storage := target()) is not None:
                torch.empty(0, dtype=values.dtype).set_(storage).view(values.shape).copy_(values)

        self.queue.append(write)
        return tensor.as_subclass(self._tensor_class)

    def tiled(self, values):
        """A tensor in a private format: its memory is not in the order that its strides say."""
        tensor = self.tensor(values.flip(-1))
        tensor.npu_format = FRACTAL_NZ
        tensor.values_in_order = values
        return tensor

    def get_npu_format(self, tensor):
        return tensor.npu_format

    def npu_format_cast(self, tensor, npu_format):
        require(npu_format == ACL_FORMAT_ND, "only casts to ND are modelled")
        return self.tensor(tensor.values_in_order)

    @contextmanager
    def device(self, index):
        previous, self.current_device = self.current_device, index
        try:
            yield
        finally:
            self.current_device = previous

    def drained_stream(self, index):
        while self.queue:
            self.queue.pop(0)()
        return 0 if self.queue_failed else self.streams[index]

    def owns(self, address, size):
        spans = ((each.data_ptr(), each.nbytes()) for each in self._storages)
        return any(start <= address and address + size <= start + n for start, n in spans)


class Aclnn:
    """The libraries. `failures` maps a function's name to the status that it is to return."""

    def __init__(self, library, torch_npu):
        self.tensors, self.executors, self.failures = {}, {}, {}
        self.launches, self.broken_rules = [], []
        self.workspace_size = 4096
        self._torch_npu, self._handles = torch_npu, itertools.count(0x7C0000000000, 8)
        self._message = ctypes.create_string_buffer(512)
        self._handler = HANDLER(self._handle)
        ctypes.CDLL(str(library)).SetHandler(self._handler)

    def _handle(self, name, arguments, count):
        name = name.decode()
        if name in self.failures:
            if name == "aclnnAddCustom":
                del self.executors[arguments[2]]
            self._message.value = b"EZ9999: injected"
            return self.failures[name]
        try:
            return getattr(self, name)(*arguments[:count]) or 0
        except Exception as error:  # ctypes would print it and carry on
            self.broken_rules.append(str(error))
            self._message.value = str(error).encode()[:500]
            return 0 if name == "aclCreateTensor" else PARAM_INVALID

    def aclGetRecentErrMsg(self):
        return ctypes.addressof(self._message)

    def aclCreateTensor(self, dims, rank, dtype, strides, offset, form, stored, stored_rank, data):
        shape, dtype = integers(dims, rank), DTYPES[dtype]
        dense = tuple(step // dtype.itemsize for step in np.empty(shape, dtype).strides)
        require(integers(strides, rank) == dense and offset == 0, "strides are not dense")
        require(integers(stored, stored_rank) == shape, "the storage shape differs")
        require(form == ACL_FORMAT_ND, "the format is not ND")
        handle = next(self._handles)
        self.tensors[handle] = SimpleNamespace(shape=shape, dtype=dtype, address=data)
        return handle

    def aclDestroyTensor(self, tensor):
        require(self.tensors.pop(tensor, None), "no such tensor")

    def aclSetAclOpExecutorRepeatable(self, executor):
        self.executors[executor].repeatable = True

    def aclDestroyAclOpExecutor(self, executor):
        require(self.executors.pop(executor).repeatable, "the executor is not repeatable")

    def aclnnAddCustomGetWorkspaceSize(self, x, y, z, size_out, executor_out):
        require(self._torch_npu.current_device == DEVICE, "wrong device")
        first, second, result = (self.tensors[each] for each in (x, y, z))
        require(first.dtype == second.dtype == result.dtype, "dtypes differ")
        require(np.broadcast_shapes(first.shape, second.shape) == result.shape, "wrong shape")
        executor = next(self._handles)
        self.executors[executor] = SimpleNamespace(tensors=(x, y, z), repeatable=False)
        c_int64.from_address(size_out).value = self.workspace_size
        c_int64.from_address(executor_out).value = executor

    def aclnnAddCustom(self, workspace, size, executor, stream):
        module = self._torch_npu
        require(executor in self.executors, "the executor is used up")
        tensors = [self.tensors[each] for each in self.executors.pop(executor).tensors]
        require(module.current_device == DEVICE, "wrong device")
        require(stream == module.streams[DEVICE], "wrong stream")
        require(not module.queue, "launched ahead of queued work")
        require(size == self.workspace_size, "wrong workspace size")
        require(not size or module.owns(workspace, size), "the workspace is not allocated")
        x, y, z = map(self._array, tensors)
        np.add(x, y, out=z)
        self.launches.append(tensors)

    def _array(self, tensor):
        size = math.prod(tensor.shape) * tensor.dtype.itemsize
        require(self._torch_npu.owns(tensor.address, size), "a tensor is not allocated")
        memory = (ctypes.c_ubyte * size).from_address(tensor.address)
        return np.frombuffer(memory, tensor.dtype).reshape(tensor.shape)

    def require_clean(self):
        require(not self.broken_rules, f"broken rules: {self.broken_rules}")
        require(not self.tensors and not self.executors, "a tensor or an executor leaked")
        require(self._torch_npu.current_device == 0, "the device was not restored")
