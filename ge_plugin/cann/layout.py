"""Fits a project of any layout to CANN's template.

The template compiles the sources that lie directly in its folders, takes the kernel from the file
named after the entry, and packs only op_kernel/ for atc to compile again. So sources move there,
with the files that they include and no other operator's, and the #include lines follow them.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ge_plugin.project import Project

HOST, KERNEL, PROTO = Path("op_host"), Path("op_kernel"), Path("op_proto")
PLUGIN = Path("framework/onnx_plugin")

_INCLUDE = re.compile(rb'^((?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*)["<]([^">\n]+)[">]', re.M)
_PROTOTYPE = re.compile(rb"^\s*REG_OP\s*\(", re.M)


def lay_out(project: Project) -> dict[Path, bytes]:
    """The content of each place in the template. Line numbers stay as they are."""
    includes = _Includes(project)
    # Sources in PROTO displace the generated prototype, so they must bring their own.
    prototypes = includes.reached_from(project.proto_sources)
    has_prototype = any(_PROTOTYPE.search(path.read_bytes()) for path in prototypes)
    places = {project.kernel: KERNEL / f"{project.entry}.cpp"}

    def settle(path: Path, place: Path) -> None:
        while place in places.values():
            place = place.with_stem(f"{place.stem}_")
        places.setdefault(path, place)

    for folder, sources in (
        (HOST, project.host_sources),
        (PROTO if has_prototype else HOST, project.proto_sources),
        (PLUGIN, project.plugin_sources),
    ):
        for path in sources:
            settle(path, folder / path.name)
    for_kernel = includes.reached_from([project.kernel])
    for path in includes.reached_from(places):
        place = path.relative_to(project.root)
        is_stray = path in for_kernel and not place.is_relative_to(KERNEL)
        settle(path, KERNEL / place if is_stray else place)
    return {place: includes.redirected(path, places) for path, place in places.items()}


class _Includes:
    def __init__(self, project: Project) -> None:
        self._files = set(project.files)
        sources = (project.kernel, *project.host_sources, *project.proto_sources)
        self._folders = [*dict.fromkeys(path.parent for path in sources), project.root]

    def reached_from(self, sources: Iterable[Path]) -> list[Path]:
        reached = list(sources)
        for path in reached:
            for match in _INCLUDE.finditer(path.read_bytes()):
                if (found := self._find(path, match[2])) and found not in reached:
                    reached.append(found)
        return reached

    def redirected(self, path: Path, places: Mapping[Path, Path]) -> bytes:
        def redirect(match: re.Match[bytes]) -> bytes:
            if (found := self._find(path, match[2])) is None:
                return match[0]
            relative = os.path.relpath(places[found], places[path].parent)
            return b'%s"%s"' % (match[1], os.fsencode(relative))

        return _INCLUDE.sub(redirect, path.read_bytes())

    def _find(self, includer: Path, spelt: bytes) -> Path | None:
        """The project's file of that name; None for a header of CANN or the system."""
        name = os.fsdecode(spelt)
        for folder in (includer.parent, *self._folders):
            if (path := Path(os.path.normpath(folder / name))) in self._files:
                return path
        # The project's own CMake files may put any of its folders on the include path.
        return min((path for path in self._files if str(path).endswith(f"/{name}")), default=None)
