"""What one C++ file of an operator project registers."""

import re
from dataclasses import dataclass
from pathlib import Path

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.S)
_ENTRY = re.compile(r"\b__global__\b[\w\s\"]*?\bvoid\s+(\w+)\s*\(([^()]*)\)\s*\{")
_IMPLEMENTATION = re.compile(r"\b(?:REG_OP|IMPL_OP(?:_INFERSHAPE|_OPTILING)?)\s*\(\s*(\w+)")
_PLUGIN = re.compile(r'\bREGISTER_CUSTOM_OP\s*\(\s*"(\w+)"([^;]*)')


@dataclass(frozen=True, eq=False)
class SourceFile:
    path: Path
    definitions: set[str]  # op types, as in the next three
    implementations: set[str]
    plugins: set[str]
    onnx_plugins: set[str]
    entries: dict[str, list[str]]  # each kernel's parameter names
    has_main: bool
    is_aclnn: bool  # part of a hand-written aclnn API, which no graph uses

    @classmethod
    def read(cls, path: Path) -> "SourceFile":
        text = path.read_text(encoding="utf-8", errors="replace")
        code = _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text)
        plugins = _PLUGIN.findall(code)
        return cls(
            path,
            definitions=set(re.findall(r"\bOP_ADD\s*\(\s*(\w+)", code)),
            implementations=set(_IMPLEMENTATION.findall(code)),
            plugins={name for name, _ in plugins},
            onnx_plugins={name for name, chain in plugins if re.search(r"\bONNX\b", chain)},
            entries={
                name: re.findall(r"(\w+)\s*(?:,|$)", parameters.strip())
                for name, parameters in _ENTRY.findall(code)
            },
            has_main=bool(re.search(r"\bmain\s*\(", code)),
            is_aclnn=bool(re.search(r"\baclOpExecutor\b", code)),
        )
