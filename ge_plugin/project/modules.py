"""Compiles an operator's modules in the cache: its host side, and each build of its kernel."""

import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ge_plugin.base.errors import ProjectError
from ge_plugin.base.files import locked
from ge_plugin.base.installed import built_file, source_root
from ge_plugin.project import toolchain
from ge_plugin.project.compiler_errors import explain
from ge_plugin.project.compiling import cache_key, compile_command, host_cache, precompiled
from ge_plugin.project.discovery import Sources
from ge_plugin.project.include_path import include_folders, include_line
from ge_plugin.project.names import snake_case
from ge_plugin.project.steps import (
    Contents,
    Step,
    StepFailed,
    fingerprint,
    record_path,
    run_steps,
    write_if_changed,
)

MODEL = "libop_sim.so"
_FILE_LIST = "files.txt"


class Modules:
    """Each build gives a copy of its result, which no later one touches, and what it has read."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._tools = toolchain.find_toolchain(sources.op_type)
        self._cache = host_cache()
        key = cache_key(sources.root, sources.op_type, self._tools, built_file(MODEL))
        self.folder = self._cache / f"{sources.entry}-{key}"
        self._includes = toolchain.include_flags(*include_folders(sources))

    def host(self, destination: Path) -> tuple[Path, Contents]:
        with self._building():
            return self._module("host.so", self._host_objects(), destination)

    def kernel(self, name: str, source: str, destination: Path) -> tuple[Path, Contents]:
        with self._building():
            return self._module(f"{name}.so", self._kernel_objects({name: source}), destination)

    def whole(self, kernels: Mapping[str, str]) -> tuple[Path, Contents]:
        """One library with the model, the host side and these kernels, which needs nothing else."""
        with self._building():
            objects = self._host_objects() + self._kernel_objects(kernels)
            names = [step.output for step in objects]
            archives = [built_file("libop_sim.a"), built_file("libop_sim_guard.a")]
            exports = source_root() / "op_sim/project/exports.map"
            command: list[str | Path] = [*self._tools.link, *names, "-o", "liboperator.so"]
            command += ["-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive", "-ldl"]
            command += ["-Xlinker", f"--version-script={exports}"]
            link = Step("liboperator.so", [command], names, archives)
            return self._run([*objects, link], self.folder)

    @contextmanager
    def _building(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder / "lock"):
            # A new file may hide a header that was found further along the include path.
            write_if_changed(self.folder / _FILE_LIST, "\n".join(map(str, self._sources.files)))
            include_folders(self._sources)  # the cache may have gone since
            try:
                yield
            except StepFailed as failure:
                reason = explain(self._sources.op_type, self._sources.root, failure.log)
                raise ProjectError(reason) from None

    def _kernel_facts(self) -> list[Path]:
        """A source that tells the host side how the kernel is compiled, if there is need."""
        text = ""
        if header := self._sources.key_header:
            text += "#define OP_SIM_REGISTER_TEMPLATE_KEYS\n"
            text += '#include "ascendc/host_api/tiling/template_argument.h"\n' + include_line(
                header
            )
        facts = {"kernelNeedsConstantKey": "true"} if self._sources.needs_constant_key else {}
        if self._sources.entry != snake_case(self._sources.op_type):
            facts["kernelEntry"] = f'"{self._sources.entry}"'
        for name, value in facts.items():
            text += '#include "op_sim/registry.h"\n'
            text += f"static auto g_{name} = op_sim::GetRegistry().{name} = {value};\n"
        write_if_changed(self.folder / "kernel_facts.cc", text)
        return [self.folder / "kernel_facts.cc"] if text else []

    def _host_objects(self) -> list[Step]:
        sources, header = self._sources, precompiled(self._tools, "host_std.h")
        paths = sources.host_sources + sources.proto_sources + sources.plugin_sources
        return [
            self._object(
                f"host-{cache_key(path)}.o", path, header, ["-include", "op_sim/host_prelude.h"]
            )
            for path in paths + self._kernel_facts()
        ]

    def _kernel_objects(self, kernels: Mapping[str, str]) -> list[Step]:
        kernel, header = self._sources.kernel, precompiled(self._tools, "kernel_std.h")
        # Only where it must be: kernels also leave out copies and barriers under this macro.
        macro = "#define __CCE_KT_TEST__ 1\n" * self._sources.hides_launch
        write_if_changed(self.folder / "kernel_source.inc", macro + include_line(kernel))
        for name, source in kernels.items():
            write_if_changed(self.folder / f"{name}.cc", source)
        return [self._object(f"{name}.o", self.folder / f"{name}.cc", header) for name in kernels]

    def _object(self, name: str, source: Path, header: Path, flags: Sequence[str] = ()) -> Step:
        for_ccache = [] if self._tools.is_clang else ["-fpch-preprocess"]
        arguments = [*self._includes, *for_ccache, "-include", str(header), *flags]
        compiling = compile_command(self._tools, name, [*arguments, "-c", str(source)])
        command = [*toolchain.launcher(), *compiling]
        reads = [self.folder / _FILE_LIST, record_path(Path(f"{header}.gch"))]
        return Step(name, [command], reads=reads)

    def _module(self, name: str, objects: list[Step], destination: Path) -> tuple[Path, Contents]:
        model = self.folder / MODEL
        model.unlink(missing_ok=True)
        model.symlink_to(built_file(MODEL))
        names = [step.output for step in objects]
        script = Path(__file__).with_name("try_module.py")
        commands: list[list[str | Path]] = [
            [*self._tools.link, *names, MODEL, "-o", name],
            [sys.executable, "-I", "-S", script, model, self.folder / name],
        ]
        return self._run([*objects, Step(name, commands, names, [built_file(MODEL)])], destination)

    def _run(self, steps: list[Step], destination: Path) -> tuple[Path, Contents]:
        read = run_steps(self.folder, steps, self._sources.files)
        built = self.folder / steps[-1].output
        content = read[str(built)]
        copy = destination / f"{built.stem}-{cache_key(content)}.so"
        if fingerprint(copy) != content:
            destination.mkdir(parents=True, exist_ok=True)  # the cache may go at any time
            copy.unlink(missing_ok=True)  # whoever has loaded it keeps its pages
            shutil.copy(built, copy)
        return copy, {
            path: text for path, text in read.items() if not Path(path).is_relative_to(self._cache)
        }
