"""Compiles a translated kernel for the host model, and runs it there."""

import ctypes
import functools
import hashlib
import re
from collections.abc import Sequence

from ge_plugin.base.errors import UsageError
from ge_plugin.base.files import cache_root, locked
from ge_plugin.base.wording import counted, printable
from ge_plugin.native.findings import Finding
from ge_plugin.native.library import Json, load
from ge_plugin.project.bare_model import bare_model, bare_model_folder, modelled_chip
from ge_plugin.project.compiling import cache_key
from ge_plugin.project.discovery import Sources
from ge_plugin.project.modules import Modules
from ge_plugin.project.steps import write_if_changed
from ge_plugin.pypto.cpp.writer import Place
from ge_plugin.pypto.errors import KernelError
from ge_plugin.pypto.program import Port, Program, quoted, refusal
from ge_plugin.pypto.source import HEADERS, kernel_source

# The chips that a kernel can be translated for, by the names that an OpDef gives them.
UNITS = {"ascend950": "a5", "ascend910b": "a2", "ascend910_93": "a3"}
SCRATCH_BYTES = 4096  # as in pypto_tiles.h
_SELECT_BYTES = 8192
_SHOWN_FINDINGS = 5
_ENTRY = "pypto_kernel"
# The checker words its advice for Ascend C.
_ADVICE = {
    "pass the buffer through a queue, or set and wait for ": (
        "give the tile a mutex, or put sync_src and sync_dst between them for "
    ),
    **{f"PipeBarrier<PIPE_{pipe}>": f"pl.system.bar_{pipe.lower()}()" for pipe in ("MTE2", "MTE3")},
}
_WHOLE_UB = re.compile(r"the buffer from pypto_tiles\.h:\d+")


def chips() -> list[Json]:
    return [chip for chip in bare_model().chips.values() if chip["unit"] in UNITS]


@functools.cache
def chip_named(name: str) -> Json:
    """By a chip's own name, or by PyPTO Pro's for an architecture, such as a5."""
    for chip in chips():
        if name.lower() == UNITS[chip["unit"]]:
            return chip
    found = modelled_chip(name)
    if found["unit"] not in UNITS:
        raise UsageError(
            f"a Python kernel is not translated for {found['name']}; choose a5, a2, a3, or one of "
            f"{', '.join(chip['name'] for chip in chips())}"
        )
    return found


def require_room(program: Program, chip: Json) -> None:
    needs = program.needs
    selects = chip["select_takes_ub"] and any(name == "Select" for name, _ in needs.instructions)
    extra = SCRATCH_BYTES * needs.scratch + _SELECT_BYTES * selects
    if needs.last_tile and needs.tile_bytes + extra > chip["ub_bytes"]:
        kept = f", of which this kernel's calls take {extra} as scratch space" if extra else ""
        raise refusal(
            needs.last_tile,
            f"a tile ends at byte {needs.tile_bytes} of UB, but {chip['name']} has "
            f"{chip['ub_bytes']}{kept}; use lower addresses, or smaller or fewer tiles",
        )


class HostKernel:
    """A program on one chip. Threads may share it."""

    def __init__(self, program: Program, chip: Json) -> None:
        require_room(program, chip)
        self._program, self._soc, self._model = program, chip["name"], bare_model()
        self._chip = chip
        self._entries: dict[tuple[int, ...], int] = {}

    def run(self, cores: int, memory: Sequence[tuple[int, int]], tiling: bytes) -> None:
        """`memory` has the address and the bytes of each port."""
        ports = self._program.ports
        owners = _owners(ports, memory)
        if owners not in self._entries:
            self._entries[owners] = _build(self._program, self._chip, owners)
        tensors = [
            (port.parameter.name.encode(), address, size, port.is_written)
            for port, (address, size) in zip(ports, memory, strict=True)
        ]
        if findings := self._model.run(self._entries[owners], self._soc, cores, tensors, tiling):
            raise KernelError(self._report(findings), findings)

    def _report(self, findings: Sequence[Finding]) -> str:
        lines = [f"{self._program.name} has {counted(len(findings), 'finding')} on {self._soc}:"]
        for finding in findings:
            if finding.buffer and "pypto_tiles.h" in finding.buffer:  # the one buffer of all tiles
                finding.message = _WHOLE_UB.sub("UB", finding.message)
                finding.buffer = "UB"
            for theirs, ours in _ADVICE.items():
                finding.message = finding.message.replace(theirs, ours)
        for finding in findings[:_SHOWN_FINDINGS]:
            lines += [
                printable(str(finding)),
                *quoted(Place(finding.file or "", finding.line or 0)),
            ]
        return "\n".join(lines)


def _owners(ports: Sequence[Port], memory: Sequence[tuple[int, int]]) -> tuple[int, ...]:
    """For each port, the one through which the kernel reaches its memory.

    The checker takes arguments to be apart, so a written tensor that is given twice must be one.
    """
    owners = [*range(len(ports))]
    for written in (index for index, port in enumerate(ports) if port.is_written):
        start, size = memory[written]
        for other, (address, length) in enumerate(memory):
            if max(start, address) >= min(start + size, address + length):
                continue
            if memory[other] != memory[written]:
                raise UsageError(
                    f"{ports[other].parameter.name} shares part of its memory with "
                    f"{ports[written].parameter.name}, which the kernel writes. The checker cannot "
                    "follow that; pass a copy, or the same tensor for both"
                )
            owners[other] = written
    return tuple(owners)


def _build(program: Program, chip: Json, owners: Sequence[int]) -> int:
    """The address of a function that takes the kernel's arguments as an array."""
    text = kernel_source(program, "Kernel", _ENTRY, python_lines=True)
    root = cache_root() / "host" / f"pypto-{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    root.mkdir(parents=True, exist_ok=True)
    kernel = root / "kernel.cpp"
    with locked(root / "lock"):
        write_if_changed(kernel, text)
    addresses = "".join(f"a[{index}], " for index in owners)
    name = f"core{chip['core_version']}-{cache_key(owners)}"
    build = f"""#include "op_sim/kernel_prelude.h"
#define __CCE_AICORE__ {chip["core_version"]}
#define __NPU_ARCH__ {chip["npu_arch"]}
#include "kernel_source.inc"
extern "C" __attribute__((visibility("default"))) void OpSimEnter(uint8_t *const *a)
{{
    {_ENTRY}({addresses}nullptr, nullptr);
}}
"""
    sources = Sources(root, program.name, _ENTRY, [], kernel, [], [], [], [kernel], [HEADERS])
    module, _ = Modules(sources).kernel(name, build, bare_model_folder())
    return ctypes.cast(load(module).OpSimEnter, ctypes.c_void_p).value or 0
