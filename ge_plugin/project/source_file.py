"""What one C++ file of an operator project registers."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ge_plugin.project.conditionals import expanded, live_code

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.S)
_ENTRY = re.compile(r"\b__global__\b[\w\s\"]*?\bvoid\s+(\w+)\s*\(([^()]*)\)\s*\{")
_MACRO = re.compile(r"^[ \t]*#[ \t]*define\b(?:\\\n|.)*", re.M)
_DEFINITION = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")
_IMPLEMENTATION = re.compile(r"\b(?:REG_OP|IMPL_OP(?:_INFERSHAPE|_OPTILING)?)\s*\(\s*(\w+)")
_PLUGIN = re.compile(r'\bREGISTER_CUSTOM_OP\s*\(\s*"(\w+)"([^;]*)')
_TILING = re.compile(r"\bIMPL_OP(?:_OPTILING)?\s*\(\s*(\w+)\s*\)[^;]*\bTiling\s*\(")
# What only aclnn, GE's graph passes or the AI CPU call. No node needs it to reach its kernel.
_OTHER_ROUTES = re.compile(
    r"\b(?:aclOpExecutor|OpExecuteContext|CpuKernelContext|REG_FUSION_PASS|REG_DECOMPOSE_PASS)\b"
)
_CUBE = re.compile(
    rb"__cube__|__mix__\s*\(\s*[^0\s]|KERNEL_TYPE_\w*AIC_|Mmad|REGIST_MATMUL_OBJ|CrossCore"
)
_TELLING = re.compile(
    r"\b(?:OP_ADD|REG_OP|IMPL_OP\w*|REGISTER_CUSTOM_OP|__global__|main|aclOpExecutor)\b"
)


@dataclass(frozen=True, eq=False)
class SourceFile:
    path: Path
    definitions: set[str]  # op types, as in the next three
    implementations: set[str]
    plugins: set[str]
    onnx_plugins: set[str]
    entries: dict[str, list[str]]  # each kernel's parameter names
    all_entries: dict[str, list[str]]  # also those that an #if leaves to another chip or dtype
    has_main: bool
    is_aside: bool  # it serves another route, such as a hand-written aclnn API
    tilings: set[str]  # the op types whose tiling function it registers
    sets_tiling: bool  # on an OpDef
    stated_entries: list[str]  # the names that an OpDef gives its kernel, for one chip or another
    stated_files: list[str]  # and its kernel's file

    @classmethod
    def read(cls, path: Path, root: Path) -> "SourceFile":
        text = path.read_text(
            encoding="utf-16" if is_utf16(path) else "utf-8-sig", errors="replace"
        )
        whole = _without_comments(text)
        code = live_code(whole, path, root, _TELLING)
        plugins = _PLUGIN.findall(code)
        return cls(
            path,
            definitions=set(_DEFINITION.findall(_MACRO.sub("", code))),
            implementations=set(_IMPLEMENTATION.findall(code)),
            plugins={name for name, _ in plugins},
            onnx_plugins={name for name, chain in plugins if re.search(r"\bONNX\b", chain)},
            entries=_entries(code),
            all_entries=_entries(whole),
            has_main=bool(re.search(r"\bmain\s*\(", code)),
            is_aside=bool(_OTHER_ROUTES.search(code)) and not _TILING.search(code),
            tilings=set(_TILING.findall(code)),
            sets_tiling=bool(re.search(r"\bSetTiling\s*\(", code)),
            stated_entries=re.findall(r'"opInterface\.value"\s*,\s*"(\w+)"', code),
            stated_files=re.findall(r'"opFile\.value"\s*,\s*"(\w+)"', code),
        )

    def with_macros_of(self, headers: Iterable[Path]) -> "SourceFile":
        """With the definitions that it makes through the macros of these headers."""
        macros = "\n".join(map(code_of, headers))
        if not re.search(r"\bOP_ADD\b", macros):
            return self
        code = expanded(f"{macros}\n{code_of(self.path)}")
        return replace(self, definitions=set(_DEFINITION.findall(code)))


def code_of(path: Path) -> str:
    return _without_comments(path.read_text(encoding="utf-8-sig", errors="replace"))


def _without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text)


def uses_cube(paths: Iterable[Path]) -> bool:
    """Whether a kernel in these files may have Cube cores."""
    return any(path.is_file() and _CUBE.search(path.read_bytes()) for path in paths)


def is_utf16(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def utf16_message(path: Path) -> str:
    return f"{path} is saved as UTF-16, which the compiler cannot read; save it as UTF-8"


def _entries(code: str) -> dict[str, list[str]]:
    return {
        name: re.findall(r"(\w+)\s*(?:,|$)", parameters.strip())
        for name, parameters in _ENTRY.findall(code)
    }
