"""A user's operator on the host model. Its kernel is compiled for each node that needs another."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ge_plugin.base.errors import OperatorError, ProjectError
from ge_plugin.base.files import cache_root
from ge_plugin.base.installed import built_file
from ge_plugin.native.guarded import GuardedLibrary
from ge_plugin.native.library import OperatorLibrary, load
from ge_plugin.project import toolchain
from ge_plugin.project.compiler_errors import is_refusal
from ge_plugin.project.discovery import Sources
from ge_plugin.project.modules import MODEL, Modules
from ge_plugin.project.names import require_argument_order, require_origins
from ge_plugin.project.source_file import uses_cube
from ge_plugin.project.steps import Contents, changed
from onnx_export.scratch import Scratch


class KernelBuildError(ProjectError):
    """The kernel does not build for the host model. The host side does, and stays usable."""

    @property
    def is_refusal(self) -> bool:
        """Whether the model knows that CANN would refuse it too. Otherwise it may be right."""
        return is_refusal(str(self))


def not_run(op_type: str, reason: Exception) -> str:
    """On one line, as a report's warnings are."""
    lines = (line.strip() for line in str(reason).splitlines())
    said = " ".join(line if line.endswith((":", ".")) else f"{line}." for line in lines if line)
    return (
        f"the kernel of {op_type} was not run, so nothing is known of its faults; only a device "
        f"can tell. {said.removesuffix('.')}"
    )


class ProjectLibrary(GuardedLibrary):
    """All its parts are made from one state of the sources, and loaded from copies of its own."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._settings = toolchain.settings()
        self._modules = Modules(sources)
        self._lock = threading.Lock()
        self._kernels: set[str] = set()
        self._whole: OperatorLibrary | None = None
        (parent := cache_root() / "host/loaded").mkdir(parents=True, exist_ok=True)
        self._copies = Scratch("library-", parent)
        host, self._read = self._modules.host(self._copies.path)
        try:
            super().__init__(Path(shutil.copy(built_file(MODEL), self._copies.path)), host)
        except OperatorError as error:
            raise ProjectError(str(error)) from error
        require_origins(self.description["origins"])
        ports = [port["name"] for side in ("inputs", "outputs") for port in self.description[side]]
        ports += ["output_shapes"] * self.description["computes_shapes"]
        require_argument_order(sources.entry, sources.entry_parameters, ports)

    def is_current(self, sources: Sources) -> bool:
        same = vars(sources) == vars(self._sources) and toolchain.settings() == self._settings
        return same and not changed(self._read)

    def load_kernel(self, name: str, source: str) -> None:
        with self._lock:
            if name not in self._kernels:
                with self._adding_kernels():
                    module, read = self._modules.kernel(name, source, self._copies.path)
                self._adopt(read)
                load(module)
                self._kernels.add(name)

    def load_first_kernel(self) -> None:
        """That of the default chip's first dtypes, to learn whether the kernel builds at all."""
        name = self.chip(None)["kernels"][0]
        self.load_kernel(name, self.kernel_sources()[name])

    @property
    def path(self) -> Path:
        """One file with every build of the kernel, for a program that cannot ask us for them."""
        with self._lock:
            if self._whole is None or not self._whole.path.is_file():
                kernels = self.kernel_sources(uses_cube=uses_cube(self._sources.files))
                with self._adding_kernels():
                    path, read = self._modules.whole(kernels)
                self._adopt(read)
                self._whole = OperatorLibrary(path)
            return self._whole.path

    def launch_counts(self) -> dict[str, int]:
        counts = super().launch_counts()
        for dtype, count in (self._whole.launch_counts() if self._whole else {}).items():
            counts[dtype] = counts.get(dtype, 0) + count
        return counts

    @contextmanager
    def _adding_kernels(self) -> Iterator[None]:
        self._refuse_mixing(changed(self._read))
        try:
            yield
        except ProjectError as error:
            raise KernelBuildError(str(error)) from error

    def _adopt(self, read: Contents) -> None:
        self._refuse_mixing(
            [path for path in read if self._read.get(path, read[path]) != read[path]]
        )
        self._read = {**self._read, **read}

    def _refuse_mixing(self, paths: list[str]) -> None:
        if paths:
            raise ProjectError(
                f"{paths[0]} has changed since {self.op_type} was loaded, and a node now needs "
                "its kernel for other dtypes or another chip; start again, to run one version"
            )


_libraries: dict[tuple[Path, str], ProjectLibrary] = {}


def build_library(sources: Sources) -> ProjectLibrary:
    """The library for the sources as they are now. Several processes may ask at once."""
    key = (sources.root, sources.op_type)
    library = _libraries.get(key)
    if library is None or not library.is_current(sources):
        library = _libraries[key] = ProjectLibrary(sources)
    return library
