"""The sources of a direct-launch program, and its build for the host model."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from ge_plugin.base.errors import ProjectError, UsageError
from ge_plugin.base.files import locked
from ge_plugin.base.installed import built_file, source_root
from ge_plugin.native.library import Json
from ge_plugin.project import launch_syntax, toolchain
from ge_plugin.project.compiler_errors import explain
from ge_plugin.project.compiling import cache_key, compile_command, host_cache, precompiled
from ge_plugin.project.device_check import Refusals, refusals_in, rules_off
from ge_plugin.project.device_rules.cache import verdict_on
from ge_plugin.project.device_rules.unit import Unit
from ge_plugin.project.source_file import is_utf16, uses_cube, utf16_message
from ge_plugin.project.steps import Step, StepFailed, record_path, run_steps, write_if_changed

AnyPath = str | PathLike[str]

_SUFFIXES = (".asc", ".cpp", ".cc", ".cxx")
_ASCEND = re.compile(rb"__global__|__aicore__|kernel_operator\.h|(?<!<)<<<(?!<)")
_MAX_SOURCE_BYTES = 64 << 20
_PRELUDE = "op_sim/program_prelude.h"
_PRINTING = ("printf", "__printf_chk", "puts", "putchar")  # see op_sim/aclrt/muting.cc
_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?")


@dataclass(frozen=True)
class Program:
    files: tuple[Path, ...]
    defines: tuple[tuple[str, str], ...]
    include_dirs: tuple[Path, ...]
    core_version: int
    npu_arch: int

    @classmethod
    def of(
        cls,
        files: Iterable[AnyPath],
        defines: Mapping[str, object],
        include_dirs: Iterable[AnyPath],
        chip: Json,
    ) -> "Program":
        paths = tuple(dict.fromkeys(_source(Path(each)) for each in files))
        if not paths:
            raise UsageError("no source file was given; expected one such as add.asc")
        for name in defines:
            if not _MACRO.fullmatch(name):
                raise UsageError(f"{name!r} is no name for a macro; expected NAME or NAME=VALUE")
        folders = tuple(Path(each).resolve() for each in include_dirs)
        for folder in folders:
            if not folder.is_dir():
                raise UsageError(f"{folder} is not a folder; give one that holds headers")
        values = tuple((name, str(value)) for name, value in defines.items())
        return cls(paths, values, folders, chip["core_version"], chip["npu_arch"])

    @cached_property
    def ascend_files(self) -> list[Path]:
        """The others are plain C++ for the host."""
        first, *others = self.files
        return [first, *(each for each in others if _is_ascend(each))]

    def build(self) -> Path:
        """Gives the executable, in the cache."""
        tools = toolchain.find_toolchain(self.files[0].name)
        whole = [built_file(f"libop_sim_{part}.a") for part in ("aclrt", "guard")]
        model = built_file("libop_sim.a")
        folder = host_cache() / f"program-{cache_key(self, tools, model)}"
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / "lock"):
            # A new file may hide a header that was found further along the include path.
            write_if_changed(listing := folder / "files.txt", "\n".join(self._headers))
            try:
                objects = [self._object(path, tools, listing) for path in self.files]
                names = [step.output for step in objects]
                command: list[str | Path] = [*tools.link_program, "-o", "program"]
                command += [f"-Wl,--wrap={name}" for name in _PRINTING]
                # The runtime comes first, so that it is ready for the program's global objects.
                command += ["-Wl,--whole-archive", *whole, "-Wl,--no-whole-archive", model]
                command += [*names, model, "-ldl"]
                link = Step("program", [command], names, [*whole, model])
                run_steps(folder, [*objects, link], self.files)
            except StepFailed as failure:
                raise ProjectError(self._why(failure.log)) from None
        return folder / "program"

    def refusals(self) -> Refusals:
        """What CANN's device compiler would refuse."""
        prologue = "".join(f"#define {name} {value}\n" for name, value in self._macros)
        arch = self.core_version, self.npu_arch
        units = (
            Unit(path, *arch, _api_folders(), self.include_dirs, prologue, _PRELUDE)
            for path in self.ascend_files
        )
        off = rules_off(self.files[0].parent)
        return refusals_in((("", verdict_on(unit)) for unit in units), off, static_shapes=False)

    @cached_property
    def _macros(self) -> list[tuple[str, str]]:
        """Host code is built once, so a program with Cube cores asks for their kind as it runs."""
        paths = [*self.ascend_files, *map(Path, self._headers)]
        return [*self.defines, *[("OP_SIM_ANY_CORE", "1")] * uses_cube(paths)]

    @cached_property
    def _headers(self) -> list[str]:
        folders = {*self.include_dirs, *(path.parent for path in self.files)}
        return sorted(str(path) for folder in folders for path in folder.glob("*.h*"))

    def _object(self, path: Path, tools: toolchain.Toolchain, listing: Path) -> Step:
        name = f"{cache_key(path)}.o"
        flags = [f"-D{macro}={value}" for macro, value in self._macros]
        flags += toolchain.include_flags(*_api_folders(), *self.include_dirs)
        if path not in self.ascend_files:
            command = compile_command(tools, name, [*flags, "-x", "c++", "-c", str(path)])
            return Step(name, [[*toolchain.launcher(), *command]], reads=[listing])
        header, text = precompiled(tools, "kernel_std.h"), f"{name}.ii"
        flags += [f"-D__CCE_AICORE__={self.core_version}", f"-D__NPU_ARCH__={self.npu_arch}"]
        flags += [] if tools.is_clang else ["-fpch-preprocess"]
        flags += ["-include", str(header), "-include", _PRELUDE, "-MD", "-MF", f"{name}.d"]
        script = Path(launch_syntax.__file__)
        commands: list[list[str | Path]] = [
            [*tools.compile, *flags, "-MT", name, "-E", "-x", "c++", path, "-o", text],
            [sys.executable, "-I", "-S", script, text],
            [*toolchain.launcher(), *tools.compile, "-c", text, "-o", name],
            ["rm", text],
        ]
        return Step(name, commands, reads=[listing, script, record_path(Path(f"{header}.gch"))])

    def _why(self, log: Path) -> str:
        first, said = self.files[0], log.read_text(errors="replace")
        if re.search(r"__CCE_AICORE__' was not declared|identifier '__CCE_AICORE__", said):
            plain = ", ".join(each.name for each in self.files if each not in self.ascend_files)
            return (
                f"a file that is built as plain C++ ({plain}) includes Ascend C; end its name in "
                ".asc, or move the kernels out of the header that it includes"
            )
        if re.search(r"undefined (reference to .|symbol: )main\b", said):
            if re.search(rb"\bint\s+main\s*\(", first.read_bytes()):
                return (
                    f"{first} has a main function, but it is not compiled; check the #if around "
                    "it. Host code sees __NPU_ARCH__ here, and ASCENDC_CPU_DEBUG is not defined"
                )
            return (
                f"{first} has no main function. Add one that launches the kernel with <<<>>>, or "
                "name the file that has it too; an operator project goes to "
                "`addcustom verify --project` instead"
            )
        return explain(first.name, first.parent, log)


def _api_folders() -> tuple[Path, ...]:
    return source_root() / "op_sim/include", source_root() / "op_sim/aclrt/include"


def _is_ascend(path: Path) -> bool:
    return path.suffix.lower() == ".asc" or bool(_ASCEND.search(path.read_bytes()))


def _source(path: Path) -> Path:
    expected = "expected Ascend C or C++ source, such as add.asc"
    if not path.is_file():
        found = "is not a file" if path.exists() else "does not exist"
        raise UsageError(f"{path} {found}; {expected}. The program's own arguments go after --")
    if path.suffix.lower() not in _SUFFIXES:
        advice = " A model goes to `addcustom run`." * (path.suffix.lower() in (".onnx", ".om"))
        raise UsageError(f"{path} ends in none of {', '.join(_SUFFIXES)}; {expected}.{advice}")
    if path.stat().st_size > _MAX_SOURCE_BYTES:
        raise UsageError(f"{path} is over {_MAX_SOURCE_BYTES >> 20} MiB; {expected}")
    if is_utf16(path):
        raise ProjectError(utf16_message(path))
    if b"\0" in path.read_bytes():
        raise UsageError(f"{path} is not text; {expected}")
    return path.resolve()
