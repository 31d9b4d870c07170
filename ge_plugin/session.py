"""InferenceSession: one interface in front of whichever backend runs the model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from ge_plugin.chips import DEFAULT_SOC
from ge_plugin.errors import UsageError
from ge_plugin.feeds import checked_feed, unknown_name
from ge_plugin.native import default_library
from ge_plugin.prepare import prepare
from ge_plugin.tensors import TensorSpec
from onnx_export.model_io import ModelLike


class Backend(Protocol):
    """Runs a model on feeds that have been checked already."""

    inputs: list[TensorSpec]
    optional_inputs: list[TensorSpec]
    outputs: list[TensorSpec]

    def run(self, output_names: list[str], feeds: dict[str, Any]) -> list[Any]: ...

    def close(self) -> None: ...


class CheckedRunner:
    """Checks names, dtypes and shapes, so that every backend refuses bad feeds alike."""

    def __init__(self, backend: Backend) -> None:
        self._backend: Backend | None = backend
        self._inputs = backend.inputs
        self._outputs = {spec.name: spec for spec in backend.outputs}
        self._output_names = [spec.name for spec in backend.outputs]
        self._required = {spec.name for spec in backend.inputs}
        self._feedable = {spec.name: spec for spec in backend.inputs + backend.optional_inputs}

    def get_inputs(self) -> list[TensorSpec]:
        return list(self._inputs)

    def get_outputs(self) -> list[TensorSpec]:
        return [self._outputs[name] for name in self._output_names]

    def run(self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any]) -> list[Any]:
        """Compute the named outputs, or all for None. Several threads may call this at once."""
        backend = self._backend
        if backend is None:
            raise UsageError("the session is closed; open a new one")
        names = self._checked_outputs(output_names) if output_names else self._output_names
        return backend.run(names, self._checked_feeds(input_feed))

    def close(self) -> None:
        """Release the model. Arrays that `run` returned stay valid."""
        backend, self._backend = self._backend, None
        if backend is not None:
            backend.close()

    def _checked_outputs(self, names: Sequence[str]) -> list[str]:
        if isinstance(names, str):
            raise UsageError(f"output names must be a list or None; write [{names!r}]")
        for name in names:
            if name not in self._outputs:
                raise unknown_name("output", name, self._outputs)
        return list(names)

    def _checked_feeds(self, input_feed: Mapping[str, Any]) -> dict[str, Any]:
        if not hasattr(input_feed, "items"):
            raise UsageError(
                f"the feed is a {type(input_feed).__name__}; expected a dict from name to array"
            )
        feeds = {}
        for name, value in input_feed.items():
            spec = self._feedable.get(name)
            if spec is None:
                raise unknown_name("input", name, [each.name for each in self._inputs])
            feeds[name] = checked_feed(spec, value)
        if not feeds.keys() >= self._required:
            missing = ", ".join(map(repr, sorted(self._required - feeds.keys())))
            raise UsageError(f"the feed lacks {missing}; give an array for every input")
        return feeds


class InferenceSession(CheckedRunner):
    """Runs an ONNX model in ONNX Runtime, with each AddCustom node on the host model of `soc`.

    `threads` sizes the thread pool. `optimize=False` turns graph optimisations off. `checked`
    is passed to the host model as its option of that name.
    """

    def __init__(
        self,
        model: ModelLike,
        *,
        soc: str = DEFAULT_SOC,
        checked: bool = False,
        threads: int | None = None,
        optimize: bool = True,
    ) -> None:
        from ge_plugin.host_backend import HostBackend  # loads onnxruntime

        prepared = prepare(model, default_library(), soc)
        super().__init__(
            HostBackend(prepared, threads=threads, optimize=optimize, checked=bool(checked))
        )

    def __enter__(self) -> InferenceSession:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
