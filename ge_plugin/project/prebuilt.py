"""The libraries of the projects in operators/, which any install but an editable one has."""

import functools
from pathlib import Path

from ge_plugin.base.errors import GePluginError
from ge_plugin.base.installed import built_file
from ge_plugin.native.library import OperatorLibrary
from ge_plugin.project.discovery import Sources
from ge_plugin.project.steps import contents
from ge_plugin.project.toolchain import debugging


def prebuilt_library(sources: Sources) -> OperatorLibrary | None:
    """None unless one was built from just these sources, and no debugger is to step into it."""
    try:
        library, record = (built_file(f"lib{sources.entry}.{end}") for end in ("so", "sha256"))
    except GePluginError:
        return None
    lines = (line.split(maxsplit=1) for line in record.read_text().splitlines())
    built_from = {str(sources.root / name): digest for digest, name in lines}
    own = contents(path for path in sources.files if path.is_relative_to(sources.root))
    return _loaded(library) if own == built_from and not debugging() else None


@functools.cache
def _loaded(path: Path) -> OperatorLibrary:
    return OperatorLibrary(path)
