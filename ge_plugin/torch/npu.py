"""The kernels for torch_npu's tensors: a direct launch, or the generated aclnn API.

Both run on the current stream.
"""

import functools
import importlib
import shlex
import warnings
from typing import Any, Literal, get_args

import torch

from ge_plugin.acl.binding import ACL_FORMAT_ND
from ge_plugin.base.errors import MissingCannError, ToolError, UsageError
from ge_plugin.cann.direct import library_path
from ge_plugin.cann.toolkit import find_toolkit
from ge_plugin.torch import aclnn, direct, vendor
from ge_plugin.torch.aclnn_arguments import Generated
from ge_plugin.torch.calls import Binding, Call
from onnx_export.torch.registration import dtype_name

Route = Literal["auto", "direct", "aclnn"]

# NCHW, NHWC, ND and NCDHW. Other formats store tiles, which strides do not describe.
_PLAIN_FORMATS = (0, 1, ACL_FORMAT_ND, 30)
_MAX_PLANS = 4096

_route: Route = "auto"


def set_npu_route(route: Route) -> Route:
    """Choose how AddCustom reaches an NPU in this process, and return the choice before.

    "auto" launches directly if `addcustom build` has made the library, and else through aclnn.
    """
    global _route
    if route not in get_args(Route):
        raise UsageError(f"unknown route {route!r}; expected one of {', '.join(get_args(Route))}")
    before, _route = _route, route
    return before


def run(binding: Binding, /, *args: Any, **kwargs: Any) -> Any:
    return _kernel(binding, _route).run(*args, **kwargs)


class _Kernel:
    """What both routes do around a launch."""

    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._torch_npu: Any = importlib.import_module("torch_npu")
        # A machine's devices are all alike.
        self._chip = binding.operator.chip(self._torch_npu.npu.get_device_name())

    def run(self, /, *args: Any, **kwargs: Any) -> Any:
        node, like = self._binding.open(args, kwargs)
        device = like.get_device()
        with self._torch_npu.npu.device(device):
            node = node._replace(inputs=[self._plain(each, device) for each in node.inputs])
            call = self._binding.prepare(node, like, self._chip["name"])
            # Any copies may be freed before the kernel has run: the allocator hands their memory
            # only to later work on the same stream.
            if any(each is not None and each.numel() for each in call.outputs):
                self._launch(call, like)
        return self._binding.defined.signature.result(node, call.outputs)

    def _launch(self, call: Call, like: torch.Tensor) -> None:
        raise NotImplementedError

    def _plain(self, tensor: torch.Tensor | None, device: int) -> torch.Tensor | None:
        is_there = tensor is not None and tensor.get_device() == device
        if is_there and self._torch_npu.get_npu_format(tensor) not in _PLAIN_FORMATS:
            tensor = self._torch_npu.npu_format_cast(tensor, ACL_FORMAT_ND)
        return tensor

    def _drained_stream(self, device: int) -> int:
        """The current stream, once it has all the work that PyTorch has accepted so far.

        torch_npu launches from a queue on another thread. This getter waits for that queue, not
        for the device. No tensor operation may come between it and our launch.
        """
        stream: int = self._torch_npu._C._npu_getCurrentRawStream(device)
        if not stream:
            raise ToolError(
                "torch_npu could not empty its task queue, so an earlier operator has failed; "
                "run with ASCEND_LAUNCH_BLOCKING=1 to find it"
            )
        return stream


class _Aclnn(_Kernel):
    def __init__(self, binding: Binding) -> None:
        super().__init__(binding)
        operator = binding.operator
        self._generated = Generated(binding.defined.signature, operator.library.description)
        self._api = aclnn.load(
            vendor.find_api_library(operator, self._chip),
            self._generated.name,
            self._generated.parameter_types(),
        )

    def _launch(self, call: Call, like: torch.Tensor) -> None:
        with self._api.prepared(self._generated.arguments(call)) as prepared:
            size = prepared.workspace_size
            workspace = like.new_empty(size, dtype=torch.uint8) if size else None
            address = None if workspace is None else workspace.data_ptr()
            prepared.launch(address, self._drained_stream(like.get_device()))


class _Direct(_Kernel):
    """For two inputs and one output."""

    def __init__(self, binding: Binding) -> None:
        super().__init__(binding)
        name, op_type = self._chip["name"], binding.operator.op_type
        path = library_path(binding.operator, find_toolkit(), self._chip)
        if path is None:
            raise MissingCannError(f"{op_type} has no direct launch on {name}; use aclnn")
        if not path.is_file():
            command = shlex.join(["addcustom", "build", "--soc", name])
            raise MissingCannError(f"the direct launch of {op_type} is not built. Run `{command}`.")
        self._library = direct.Library(path)
        # The plan and the result's shape and dtype, for operands that have passed every check.
        self._plans: dict[tuple[Any, ...], tuple[Any, torch.Size, torch.dtype]] = {}

    def run(self, x: torch.Tensor, y: torch.Tensor, /) -> Any:
        """Operands like earlier ones need only the checks of what the key does not hold."""
        module, device = self._torch_npu, x.get_device()
        known = self._plans.get(_key(x, y))
        if (
            known is None
            or not (x.is_contiguous() and y.is_contiguous())
            or module.get_npu_format(x) not in _PLAIN_FORMATS
            or module.get_npu_format(y) not in _PLAIN_FORMATS
            or module.npu.current_device() != device
        ):
            return super().run(x, y)
        z = x.new_empty(known[1], dtype=known[2])
        self._start(known[0], x, y, z, device)
        return z

    def _launch(self, call: Call, like: torch.Tensor) -> None:
        (x, y), (z,) = call.node.inputs, call.outputs
        key = _key(x, y)
        known = self._plans.get(key)
        if known is None:
            if len(self._plans) >= _MAX_PLANS:
                self._plans.clear()
            plan = self._library.tile(dtype_name(x.dtype), x.shape, dtype_name(y.dtype), y.shape)
            known = self._plans[key] = plan, z.shape, z.dtype
        self._start(known[0], x, y, z, like.get_device())

    def _start(
        self, plan: Any, x: torch.Tensor, y: torch.Tensor, z: torch.Tensor, device: int
    ) -> None:
        addresses = x.data_ptr(), y.data_ptr(), z.data_ptr()
        if status := self._library.launch(plan, *addresses, self._drained_stream(device)):
            self._library.fail(status)


def _key(x: torch.Tensor, y: torch.Tensor) -> tuple[Any, ...]:
    return x.shape, y.shape, x.dtype, y.dtype, x.get_device(), y.get_device()


@functools.cache
def _kernel(binding: Binding, route: Route) -> _Kernel:
    if route == "aclnn" or not binding.operator.direct_sources:
        return _Aclnn(binding)
    try:
        return _Direct(binding)
    except ToolError as error:
        if route == "direct":
            raise
        if not isinstance(error, MissingCannError):
            warnings.warn(f"{error} Calls go through aclnn instead.", stacklevel=2)
    return _kernel(binding, "aclnn")
