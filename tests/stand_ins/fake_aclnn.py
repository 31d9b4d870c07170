"""A strict stand-in for torch_npu and the aclnn libraries, on CPU memory.

aclnn computes with NumPy, so it shows whether the calls follow the rules, and nothing about a
device or the kernel. A call that breaks a rule fails, with the rule as ACL's recent message.
"""

import ctypes
import itertools
import math
import os
import struct
import subprocess
import weakref
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_float, c_int, c_int64
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from support import MIXED

from ge_plugin.acl.binding import ACL_FORMAT_ND, DTYPES

HANDLER = ctypes.CFUNCTYPE(c_int64, c_char_p, ctypes.POINTER(c_int64), c_int)
LAUNCH_HANDLER = ctypes.CFUNCTYPE(c_int, c_int64, *[ctypes.POINTER(c_int64)] * 2)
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
        self.npu.current_device = lambda: self.current_device
        self._C = SimpleNamespace(_npu_getCurrentRawStream=self.drained_stream)
        module = self

        class Tensor(torch.Tensor):
            npu_format = ACL_FORMAT_ND

            def get_device(self):
                return DEVICE

            def contiguous(self):
                return self if self.is_contiguous() else module.tensor(self)

            def copy_(self, source):
                module.queue.append(lambda: torch.Tensor.copy_(self, source))
                return self

            def new_empty(self, size, dtype=None):
                if dtype == torch.uint8 and module.out_of_workspace:
                    raise torch.OutOfMemoryError("NPU out of memory")
                # As in PyTorch's deterministic mode, even new memory has a fill in the queue.
                return module.tensor(torch.zeros(size, dtype=dtype or self.dtype))

        self._tensor_class = Tensor

    def tensor(self, values):
        values = values.as_subclass(torch.Tensor)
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

    def room_at(self, address):
        """The bytes from there to the end of its allocation."""
        spans = ((each.data_ptr(), each.nbytes()) for each in self._storages)
        return next((start + n - address for start, n in spans if 0 <= address - start < n), 0)

    def owns(self, address, size):
        return size <= self.room_at(address)

    def require_launch(self, stream):
        require(self.current_device == DEVICE, "wrong device")
        require(stream == self.streams[DEVICE], "wrong stream")
        require(not self.queue, "launched ahead of queued work")


class Runtime:
    """What <<<>>> reaches in a library from fake_bisheng.py, which then runs the real kernel."""

    def __init__(self, library, torch_npu):
        self.launches, self.failure = [], 0
        self.library, self._torch_npu = ctypes.CDLL(str(library)), torch_npu
        self._handler = LAUNCH_HANDLER(self._launch)
        self.library.SetLaunchHandler(self._handler)

    def _launch(self, stream, tensors, sizes):
        try:
            require(not self.failure, "EZ9999: injected")
            self._torch_npu.require_launch(stream)
            for index in range(3):
                sizes[index] = self._torch_npu.room_at(tensors[index])
                require(sizes[index], "a tensor is not allocated")
        except Exception as error:  # ctypes would print it and carry on
            self.library.SetError(0, str(error).encode())
            return self.failure or PARAM_INVALID
        self.launches.append(tensors[:3])
        return 0


class Aclnn:
    """The libraries. `failures` maps a function's name to the status that it is to return."""

    def __init__(self, library, torch_npu):
        self.objects, self.executors, self.failures = {}, {}, {}
        self.formats = {ACL_FORMAT_ND}  # those that the operator takes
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
            if name.startswith("aclDestroy") and name != "aclDestroyAclOpExecutor":
                return self._destroy(name.removeprefix("aclDestroy"), *arguments[:count]) or 0
            return getattr(self, name)(*arguments[:count]) or 0
        except Exception as error:  # ctypes would print it and carry on
            self.broken_rules.append(str(error))
            self._message.value = str(error).encode()[:500]
            return 0 if name.startswith("aclCreate") else PARAM_INVALID

    def aclGetRecentErrMsg(self):
        return ctypes.addressof(self._message)

    def aclCreateTensor(self, dims, rank, dtype, strides, offset, form, stored, stored_rank, data):
        shape, dtype = integers(dims, rank), DTYPES[dtype]
        dense = tuple(step // dtype.itemsize for step in np.empty(shape, dtype).strides)
        require(integers(strides, rank) == dense and offset == 0, "strides are not dense")
        require(integers(stored, stored_rank) == shape, "the storage shape differs")
        require(form in self.formats, "the format is not the operator's")
        return self._create("Tensor", SimpleNamespace(shape=shape, dtype=dtype, address=data))

    def aclCreateScalar(self, value, dtype):
        data = ctypes.string_at(value, DTYPES[dtype].itemsize)
        return self._create("Scalar", np.frombuffer(data, DTYPES[dtype])[0])

    def aclCreateIntArray(self, values, size):
        return self._create("IntArray", integers(values, size))

    def aclCreateFloatArray(self, values, size):
        return self._create("FloatArray", tuple((c_float * size).from_address(values)))

    def aclCreateBoolArray(self, values, size):
        return self._create("BoolArray", tuple((c_bool * size).from_address(values)))

    def aclCreateTensorList(self, items, size):
        return self._create("TensorList", integers(items, size))

    def aclCreateScalarList(self, items, size):
        return self._create("ScalarList", integers(items, size))

    def _create(self, kind, value):
        handle = next(self._handles)
        self.objects[handle] = kind, value
        return handle

    def _get(self, kind, handle, optional=False):
        if optional and not handle:
            return None
        found, value = self.objects.get(handle, (None, None))
        require(found == kind, f"no such {kind}")
        return value

    def _destroy(self, kind, handle):
        value = self._get(kind, handle)
        del self.objects[handle]
        for item in value if kind.endswith("List") else ():
            self._destroy(kind.removesuffix("List"), item)

    def aclSetAclOpExecutorRepeatable(self, executor):
        self.executors[executor].repeatable = True

    def aclDestroyAclOpExecutor(self, executor):
        require(self.executors.pop(executor).repeatable, "the executor is not repeatable")

    def aclnnAddCustomGetWorkspaceSize(self, x, y, z, *answers):
        first, second, result = (self._get("Tensor", each) for each in (x, y, z))
        x_dtype, y_dtype, z_dtype = (each.dtype.name for each in (first, second, result))
        is_mixed = (x_dtype, y_dtype) in MIXED and z_dtype == "float32"
        require(is_mixed or x_dtype == y_dtype == z_dtype, "dtypes differ")
        require(np.broadcast_shapes(first.shape, second.shape) == result.shape, "wrong shape")
        self._prepare(np.add, (x, y, z), *answers)

    def aclnnAffineV2GetWorkspaceSize(self, x, bias, factor, rows, *rest):
        bits, steps, negate, word, ints, floats, bools, y, copy, *answers = rest
        factor, rows = self._get("Scalar", factor, True), self._get("IntArray", rows, True)
        arrays = map(self._get, ("IntArray", "FloatArray", "BoolArray"), (ints, floats, bools))
        shift = sum(n * at for each in arrays for at, n in enumerate(each, 1))
        shift += struct.unpack("d", struct.pack("q", bits))[0] + steps + len(ctypes.string_at(word))
        scale = (1 if factor is None else float(factor)) * (-1 if negate else 1)
        kept = slice(rows and rows[0])
        require(x and y, "a required tensor is null")

        def compute(x, bias, y, copy):
            y[:] = (x[kept] * scale + shift + (0 if bias is None else bias[kept])).ravel()
            if copy is not None:
                copy[:] = x[kept]

        self._prepare(compute, (x, bias, y, copy), *answers)

    def aclnnListsGetWorkspaceSize(self, xs, forgotten, ys, total, *answers):
        xs, ys = self._get("TensorList", xs), self._get("TensorList", ys)

        def compute(total, *arrays):
            total[:] = 100 + sum(x[0] for x in arrays[: len(xs)])
            for x, y in zip(arrays[: len(xs)], arrays[len(xs) :], strict=True):
                y[:] = x * 2.5

        self._prepare(compute, (total, *xs, *ys), *answers)

    def aclnnBumpGetWorkspaceSize(self, x, *answers):
        self._prepare(lambda x: np.add(x, 1, out=x), (x,), *answers)

    def _prepare(self, compute, tensors, size_out, executor_out):
        require(self._torch_npu.current_device == DEVICE, "wrong device")
        executor = next(self._handles)
        self.executors[executor] = SimpleNamespace(
            compute=compute, tensors=tensors, repeatable=False
        )
        c_int64.from_address(size_out).value = self.workspace_size
        c_int64.from_address(executor_out).value = executor

    def _launch(self, workspace, size, executor, stream):
        module = self._torch_npu
        require(executor in self.executors, "the executor is used up")
        prepared = self.executors.pop(executor)
        tensors = [self._get("Tensor", each, optional=True) for each in prepared.tensors]
        module.require_launch(stream)
        require(size == self.workspace_size, "wrong workspace size")
        require(not size or module.owns(workspace, size), "the workspace is not allocated")
        prepared.compute(*(each and self._array(each) for each in tensors))
        self.launches.append(tensors)

    aclnnAddCustom = aclnnAffineV2 = aclnnLists = aclnnBump = _launch

    def _array(self, tensor):
        size = math.prod(tensor.shape) * tensor.dtype.itemsize
        require(self._torch_npu.owns(tensor.address, size), "a tensor is not allocated")
        memory = (ctypes.c_ubyte * size).from_address(tensor.address)
        return np.frombuffer(memory, tensor.dtype).reshape(tensor.shape)

    def require_clean(self):
        require(not self.broken_rules, f"broken rules: {self.broken_rules}")
        require(not self.objects and not self.executors, "an object or an executor leaked")
        require(self._torch_npu.current_device == 0, "the device was not restored")
