"""Operators: finding their sources, and building them for the host model."""

import os

from ge_plugin.base.errors import ProjectError
from ge_plugin.native.library import OperatorLibrary
from ge_plugin.project.discovery import Sources, find_sources
from ge_plugin.project.host_build import build_library
from ge_plugin.project.operator import one_operator

__all__ = ["Project", "ProjectError", "library_for", "open_project"]


class Project(Sources):
    """One operator of a project. Paths are absolute."""

    def library(self) -> OperatorLibrary:
        return _with_a_kernel(self)


def open_project(path: str | os.PathLike[str], op: str | None = None) -> Project:
    """The operator `op` of the project in a folder; with only one there, `op` may be None."""
    return Project(**vars(find_sources(path, op)))


def library_for(project: str | os.PathLike[str] | None, op: str | None = None) -> OperatorLibrary:
    """The library of a project's operator, built if need be, or else of a built-in one."""
    operator = one_operator(project, op)
    return operator.library if operator.is_prebuilt else _with_a_kernel(operator.sources)


def _with_a_kernel(sources: Sources) -> OperatorLibrary:
    """These two doors raise for a kernel that does not build. An `Operator` waits for a node."""
    library = build_library(sources)
    library.load_first_kernel()
    return library
