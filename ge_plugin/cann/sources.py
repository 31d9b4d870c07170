"""Where an operator's sources are."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ge_plugin
from ge_plugin.errors import GePluginError


@dataclass(frozen=True)
class OperatorSources:
    """Without `proto`, REG_OP is generated from the OpDef. Without `plugin`, ONNX is not parsed."""

    op_type: str
    host: Path
    kernel: Path
    proto: Path | None = None
    plugin: Path | None = None

    @property
    def vendor(self) -> str:
        """The name of the package's folder under vendors/."""
        return self.op_type.lower()

    def files(self) -> Iterator[tuple[Path, Path]]:
        """Each source file, with its place in CANN's project template."""
        folders = {
            "op_host": self.host,
            "op_kernel": self.kernel,
            "op_proto": self.proto,
            "framework/onnx_plugin": self.plugin,
        }
        for place, folder in folders.items():
            if folder is None:
                continue
            for path in sorted(folder.rglob("*")):
                relative = path.relative_to(folder)
                hidden = any(part.startswith(".") for part in relative.parts)
                if path.is_file() and not hidden and path.name != "CMakeLists.txt":
                    yield path, place / relative

    def digest(self) -> str:
        """Depends on names and contents alone, so a checkout and its wheel agree."""
        digest = hashlib.sha256(self.op_type.encode())
        for path, place in self.files():
            digest.update(bytes(place) + b"\0" + hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()


def add_custom_sources() -> OperatorSources:
    """The checkout's sources when running from one, and otherwise the wheel's copy."""
    package = Path(ge_plugin.__file__).parent
    for root in (package / "sources", package.parent):
        if (root / "op_kernel/add_custom.cpp").is_file():
            return OperatorSources(
                "AddCustom",
                host=root / "op_host",
                kernel=root / "op_kernel",
                proto=root / "op_proto",
                plugin=package / "framework",
            )
    raise GePluginError(
        f"the operator's sources are not in {package / 'sources'}; reinstall ascend-addcustom"
    )
