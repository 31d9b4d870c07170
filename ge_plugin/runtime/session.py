"""InferenceSession: one interface in front of whichever backend runs the model."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import onnx

from ge_plugin.base.chips import DEFAULT_SOC, find_chip
from ge_plugin.base.errors import UsageError, unknown_name
from ge_plugin.base.tensors import TensorSpec
from ge_plugin.graph.description import describe
from ge_plugin.graph.model import Model, read_model
from ge_plugin.om import OmInfo, is_om, read_om
from ge_plugin.project.operator import Names, Operator, Projects, operators_for
from ge_plugin.runtime import ort_habits
from ge_plugin.runtime.feeds import checked_feed
from ge_plugin.runtime.om_backend import OmBackend
from onnx_export.model_io import ModelLike
from onnx_export.scratch import scratch_folder

if TYPE_CHECKING:
    from ge_plugin.runtime.host_backend import HostBackend

OmLike = str | os.PathLike[str] | bytes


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
        return self._open().run(
            self._checked_outputs(output_names), self._checked_feeds(input_feed)
        )

    def close(self) -> None:
        """Release the model. Arrays that `run` returned stay valid."""
        backend, self._backend = self._backend, None
        if backend is not None:
            backend.close()

    def _open(self) -> Backend:
        if (backend := self._backend) is None:
            raise UsageError("the session is closed; open a new one")
        return backend

    def _checked_outputs(self, names: Sequence[str] | None) -> list[str]:
        if not names:
            return self._output_names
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
    """Runs an .om on NPU `device_id`, or an ONNX model in ONNX Runtime.

    It knows the built-in operators, and those of `project`, a folder or a list of them; `op` picks
    from a project that has several. An ONNX model has their nodes run on the host model of `soc`:
    by default Ascend910B4, or else the first chip that all its operators have.
    `threads` sizes the thread pool. `optimize=False` turns graph optimisations off. `checked`
    runs each kernel under the checker, and a finding is an error. An .om knows its own chip.

    `sess_options`, `providers`, `provider_options` and `path_or_bytes` are onnxruntime's, so that
    code written for it runs. The kind of model decides where it runs, not `providers`.
    """

    def __init__(
        self,
        model_or_om: ModelLike | None = None,
        sess_options: Any = None,
        providers: ort_habits.Providers | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        *,
        path_or_bytes: ModelLike | None = None,
        soc: str | None = None,
        checked: bool = False,
        threads: int | None = None,
        optimize: bool = True,
        device_id: int = 0,
        project: Projects = None,
        op: Names = None,
    ) -> None:
        source = path_or_bytes if model_or_om is None else model_or_om
        if source is None or (path_or_bytes is not None and model_or_om is not None):
            raise UsageError("a session takes one model; give a path, bytes or an onnx.ModelProto")
        ort_habits.require_session_options(sess_options)
        soc = ort_habits.config_entry(sess_options, "op_sim.soc") if soc is None else soc
        operators = operators_for(project, op)
        self._host: HostBackend | None = None
        self._sess_options = sess_options
        if not isinstance(source, onnx.ModelProto) and is_om(source):
            if checked:
                raise UsageError("checked=True needs the host model; give the .onnx, not the .om")
            self._provider = ort_habits.NPU_PROVIDER
            asked = ort_habits.options_for(self._provider, providers, provider_options)
            device_id = ort_habits.device_in(asked, device_id)
            self._provider_options = {"device_id": str(device_id)}
            super().__init__(open_om(source, operators, soc=soc, device_id=device_id))
        else:
            self._provider, self._provider_options = ort_habits.HOST_PROVIDER, {}
            ort_habits.options_for(self._provider, providers, provider_options)
            self._host = open_on_host(
                read_model(source, operators, soc),
                threads=threads,
                optimize=optimize,
                sess_options=sess_options,
                checked=bool(checked)
                or ort_habits.config_entry(sess_options, "op_sim.checked") == "1",
                replay=ort_habits.config_entry(sess_options, "op_sim.replay") != "0",
            )
            super().__init__(self._host)

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: Any = None,
    ) -> list[Any]:
        """Compute the named outputs, or all for None. Several threads may call this at once.

        An onnxruntime.RunOptions applies to an ONNX model, and is ignored for an .om.
        """
        if run_options is None or (host := self._host) is None:
            return super().run(output_names, input_feed)
        if not hasattr(run_options, "terminate"):
            raise UsageError(
                f"run_options is a {type(run_options).__name__}; expected an onnxruntime.RunOptions"
            )
        names, feeds = self._checked_outputs(output_names), self._checked_feeds(input_feed)
        return host.run(names, feeds, run_options)

    def close(self) -> None:
        """Release the model. Arrays that `run` returned stay valid."""
        self._host = None
        super().close()

    def get_overridable_initializers(self) -> list[TensorSpec]:
        return [spec for name, spec in self._feedable.items() if name not in self._required]

    def get_providers(self) -> list[str]:
        return [self._provider]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {self._provider: dict(self._provider_options)}

    def set_providers(
        self,
        providers: ort_habits.Providers | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        """The session stays where it is, and warns if another provider is preferred."""
        asked = ort_habits.options_for(self._provider, providers, provider_options)
        if (device := self._provider_options.get("device_id")) and (
            ort_habits.device_in(asked, int(device)) != int(device)
        ):
            raise UsageError(f"the session is on device {device}; open a new one for another")

    def get_session_options(self) -> Any:
        import onnxruntime

        return self._sess_options or onnxruntime.SessionOptions()

    def get_modelmeta(self) -> ort_habits.ModelMetadata:
        """As in onnxruntime. For an .om, each field is empty."""
        self._open()
        if self._host is None:
            return ort_habits.ModelMetadata()
        theirs = self._host.session.get_modelmeta()
        # A copy, as onnxruntime's object would keep the session alive after `close`.
        names = ort_habits.ModelMetadata.__dataclass_fields__
        return ort_habits.ModelMetadata(**{name: getattr(theirs, name) for name in names})

    def end_profiling(self) -> str:
        """The file that `sess_options.enable_profiling` wrote, or "" if there is none."""
        self._open()
        return "" if self._host is None else str(self._host.session.end_profiling())

    def disable_fallback(self) -> None:
        """Nothing to do: a session never falls back on another provider."""

    def __enter__(self) -> InferenceSession:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_on_host(model: Model, **options: Any) -> HostBackend:
    """This uses up `model`. The options are HostBackend's."""
    from ge_plugin.runtime.host_backend import HostBackend  # loads onnxruntime

    # A kernel's faults are left to the run, which has the data and reports them as findings.
    return HostBackend(describe(model, thorough=False), **options)


def open_om(
    om: OmLike, operators: Sequence[Operator], *, soc: str | None, device_id: int
) -> OmBackend:
    """CANN is pointed at the built packages of the operators, if there are any."""
    if isinstance(om, bytes):
        with scratch_folder() as folder:
            path = folder / "model.om"
            path.write_bytes(om)
            return open_om(path, operators, soc=soc, device_id=device_id)
    path = Path(om).expanduser()
    info = read_om(path)
    chip_of_om(info, soc)
    return OmBackend(path, info, device_id, operators)


def chip_of_om(info: OmInfo, asked: str | None) -> str:
    """The chip that an .om was built for, which must be the one `asked` for, if any."""
    if asked is None or not info.soc:
        return info.soc or asked or DEFAULT_SOC
    try:
        return find_chip(asked, [info.soc])
    except UsageError:
        raise UsageError(
            f"the .om was built for {info.soc}, not {asked}; leave the chip out, or convert again"
        ) from None
