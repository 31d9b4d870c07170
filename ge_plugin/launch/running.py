"""Builds a direct-launch program for the host model, and runs it under the checker."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ge_plugin.base.chips import DEFAULT_SOC
from ge_plugin.base.errors import UsageError
from ge_plugin.launch.program import AnyPath, Program
from ge_plugin.launch.report import LaunchReport
from ge_plugin.project.bare_model import modelled_chip
from ge_plugin.project.device_check import Refusals
from onnx_export.scratch import exit_on_termination


@dataclass(frozen=True)
class BuiltProgram:
    soc: str
    executable: Path
    refusals: Refusals

    def run(
        self,
        arguments: Sequence[str],
        *,
        profile: bool = False,
        timelines: bool = False,
        auto_sync: bool = True,
        on_interrupt: Callable[[LaunchReport], None] = lambda _report: None,
    ) -> LaunchReport:
        """The program has this process's folder, input and output."""
        findings, notes = list(self.refusals.findings), list(self.refusals.unchecked)
        report = LaunchReport(self.soc, self.executable, 0, findings, notes=notes)
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", errors="replace") as records:
            settings = {
                "OP_SIM_REPORT": records.name,
                "OP_SIM_SOC": self.soc,
                "OP_SIM_PROFILE": str(int(profile or timelines)),
                "OP_SIM_TIMELINES": str(int(timelines)),
                "OP_SIM_NO_AUTO_SYNC": str(int(not auto_sync)),
            }
            try:
                with exit_on_termination():
                    command = [os.fspath(self.executable), *arguments]
                    status = subprocess.run(command, env={**os.environ, **settings}).returncode
            except (KeyboardInterrupt, SystemExit):
                report.read(records)
                on_interrupt(report)
                raise
            report.read(records)
        report.status = status if status >= 0 else 128 - status
        if status < 0:
            report.notes.append(f"a signal ended the program: {signal.strsignal(-status)}")
        return report


def build_program(
    files: Iterable[AnyPath],
    defines: Mapping[str, object],
    include_dirs: Iterable[AnyPath],
    soc: str | None,
) -> BuiltProgram:
    chip = modelled_chip(DEFAULT_SOC if soc is None else soc)
    program = Program.of(files, defines, include_dirs, chip)
    with ThreadPoolExecutor(1) as pool:  # Clang reads the sources while they compile
        refusals = pool.submit(program.refusals)
        return BuiltProgram(chip["name"], program.build(), refusals.result())


def launch_program(
    files: AnyPath | Iterable[AnyPath],
    arguments: Sequence[object] = (),
    *,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[AnyPath] = (),
    soc: str | None = None,
    profile: bool = False,
    auto_sync: bool = True,
) -> LaunchReport:
    """Build an .asc program for the host model, and run it under the checker in the current folder.

    A program that does not build raises ProjectError. Its own failure, and findings, do not raise.
    """
    if isinstance(arguments, str):
        raise UsageError(f"arguments is {arguments!r}; expected a list, such as [{arguments!r}]")
    paths = [files] if isinstance(files, str | os.PathLike) else files
    built = build_program(paths, defines or {}, include_dirs, soc)
    return built.run([*map(str, arguments)], profile=profile, auto_sync=auto_sync)
