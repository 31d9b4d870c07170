"""One operator, whether it comes with this package or from a user's project."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ge_plugin.base.errors import ProjectError, UsageError
from ge_plugin.base.installed import PACKAGE, source_root
from ge_plugin.base.wording import joined
from ge_plugin.native.library import Json, OperatorLibrary, default_library
from ge_plugin.project.device_check import Build, DeviceCheck, Refusals
from ge_plugin.project.discovery import Scan, Sources, find_sources, scan, sources_in
from ge_plugin.project.host_build import build_library
from ge_plugin.project.names import spells
from ge_plugin.project.pattern import FILE, Pattern, load_pattern
from ge_plugin.project.pattern_body import as_reference
from ge_plugin.project.prebuilt import prebuilt_library
from ge_plugin.project.reference import Reference, load_reference
from ge_plugin.project.tiling_fields import plain_struct_layout, read_fields
from ge_plugin.project.toolchain import debugging
from onnx_export import DOMAIN, OP_TYPE, VERSION
from onnx_export.model_io import PathLike

Projects = PathLike | Sequence[PathLike] | None
Names = str | Sequence[str] | None


class Operator:
    """The type and the sources need no compiler. Asking for the rest builds the library, once."""

    how_to_get_nodes: str | None = None  # if a command can put it into a model
    is_default = False  # chosen for want of another

    def __init__(
        self, op_type: str, sources: Callable[[], Sources], flags: Sequence[str] = ()
    ) -> None:
        self.op_type = op_type
        self._find_sources = sources
        self.flags = list(flags)  # those that choose it on a command line, for advice
        self._layouts: dict[str, list[Json]] = {}  # of plain tiling structs

    def __repr__(self) -> str:
        return f"<Operator {self.op_type}>"

    @cached_property
    def sources(self) -> Sources:
        return self._find_sources()

    @property
    def is_prebuilt(self) -> bool:
        """Whether its library came with the package, so that it needs no compiler."""
        return False

    @cached_property
    def library(self) -> OperatorLibrary:
        return build_library(self.sources)

    @cached_property
    def reference(self) -> Reference:
        """The function in reference.py, or else the pattern."""
        path = self.sources.root / "reference.py"
        if os.path.lexists(path):
            return load_reference(path, self._pattern_as_reference)
        return Reference(self._pattern_as_reference())

    @cached_property
    def pattern(self) -> Pattern | None:
        path = self.sources.root / FILE
        return load_pattern(path, self.op_type) if os.path.lexists(path) else None

    def require_pattern_fits(self) -> None:
        """Raise unless nodes that are made from its pattern can reach it."""
        if (pattern := self.pattern) is None:
            return
        if (len(pattern.inputs), len(pattern.outputs)) != (len(self.inputs), len(self.outputs)):
            raise ProjectError(
                f"{pattern.path} has ({', '.join(pattern.inputs)}) => ({', '.join(pattern.outputs)}"
                f"), but the OpDef of {self.op_type} has ({', '.join(self.inputs)}) => "
                f"({', '.join(self.outputs)}); give the function the OpDef's ports, in order"
            )
        if self.origins and (origin := f"{DOMAIN}::{VERSION}::{self.op_type}") not in self.origins:
            raise ProjectError(
                f"a fused node is {origin}; add that origin to the operator's plugin"
            )

    def _pattern_as_reference(self) -> Callable[..., Any] | None:
        return as_reference(self.pattern) if self.pattern else None

    @property
    def inputs(self) -> list[str]:
        return [port["name"] for port in self.library.description["inputs"]]

    @property
    def outputs(self) -> list[str]:
        return [port["name"] for port in self.library.description["outputs"]]

    @property
    def attributes(self) -> dict[str, str]:
        """The type of each, as the OpDef declares it, such as float or ints."""
        return {each["name"]: each["type"] for each in self.library.description["attributes"]}

    @property
    def has_plain_ports(self) -> bool:
        """Whether every node has just one tensor for each port of the OpDef."""
        ports = (*self.library.description["inputs"], *self.library.description["outputs"])
        return bool(self.outputs) and all(port["kind"] == "required" for port in ports)

    @property
    def graph_refusals(self) -> list[str]:
        """Why GE would not put it in a graph, though aclnn can call it and the host runs it."""
        return list(self.library.description["graph_refusals"])

    def tiling_values(self, tiling: Json) -> Json:
        """The fields of a plan's tiling data, by name. Empty if its struct is not known."""
        data, name = bytes.fromhex(tiling["data"]), tiling["struct"]
        if name and name not in self._layouts:
            self._layouts[name] = plain_struct_layout(self.sources, name, len(data))
        return read_fields(data, self._layouts[name] if name else tiling["fields"] or [])

    @property
    def origins(self) -> list[str]:
        """The ONNX nodes that its parser plugin claims; none if it has no plugin."""
        return list(self.library.description["origins"])

    @property
    def chips(self) -> list[Json]:
        return list(self.library.description["chips"])

    @property
    def direct_sources(self) -> tuple[Path, ...]:
        """Those of a library that launches its kernel without aclnn, if it has one."""
        return ()

    def chip(self, soc: str | None) -> Json:
        """The one of `chips` that a user's spelling names, or the operator's default for None."""
        return self.library.chip(soc)

    def refusals(self, builds: Iterable[Build], *, static_shapes: bool, node: str = "") -> Refusals:
        """What CANN's device compiler would refuse in these builds of its kernel."""
        if self.is_prebuilt:  # tests hold these to the rules, which need a compiler's headers
            return Refusals()
        return self._device_check.refusals(builds, static_shapes=static_shapes, node=node)

    @cached_property
    def _device_check(self) -> DeviceCheck:
        return DeviceCheck(self.sources, self.library.description)


class _AddCustom(Operator):
    """Its library is built with the package, and NumPy has its reference."""

    how_to_get_nodes = "`addcustom rewrite` makes them from Add nodes"
    is_default = True

    @property
    def is_prebuilt(self) -> bool:
        return True

    @property
    def direct_sources(self) -> tuple[Path, ...]:
        host = self.sources.root / "op_host"
        return host / "direct/add_custom_direct.asc", host / "add_custom_schedule.cpp"

    @cached_property
    def library(self) -> OperatorLibrary:
        return default_library()

    @cached_property
    def reference(self) -> Reference:
        return Reference(np.add, is_elementwise=True)

    @cached_property
    def pattern(self) -> Pattern | None:
        return None

    def tiling_values(self, tiling: Json) -> Json:
        """They matter to an operator's author, who gives its folder as a project."""
        return {}


def _add_custom_sources() -> Sources:
    root = source_root()
    folders = (root / "op_kernel", root / "op_host", root / "op_proto", PACKAGE / "framework")
    kernel, host, proto, plugin = (
        sorted(path for path in folder.glob("[!.]*") if path.suffix in (".h", ".cc", ".cpp"))
        for folder in folders
    )
    return Sources(
        root,
        OP_TYPE,
        "add_custom",
        ["x", "y", "z", "workspace", "tiling"],
        root / "op_kernel/add_custom.cpp",
        host_sources=_compiled(host),
        proto_sources=_compiled(proto),
        plugin_sources=_compiled(plugin),
        files=[*kernel, *host, *proto, *plugin],
    )


class _AddCustomToDebug(_AddCustom):
    @property
    def is_prebuilt(self) -> bool:
        return False

    @cached_property
    def library(self) -> OperatorLibrary:
        return build_library(self.sources)


class _Shipped(Operator):
    """A project in operators/. Its folder gives its type: bias_gelu holds BiasGeluCustom."""

    how_to_get_nodes = "`addcustom rewrite --fuse` makes them from the subgraphs that it computes"

    def __init__(self, folder: Path) -> None:
        op_type = f"{folder.name.title().replace('_', '')}Custom"
        super().__init__(op_type, lambda: find_sources(folder, op_type), [f"--op={op_type}"])

    @property
    def is_prebuilt(self) -> bool:
        return self._prebuilt is not None

    @cached_property
    def library(self) -> OperatorLibrary:
        return self._prebuilt or build_library(self.sources)

    @cached_property
    def _prebuilt(self) -> OperatorLibrary | None:
        return prebuilt_library(self.sources)


ADD_CUSTOM: Operator = _AddCustom(OP_TYPE, _add_custom_sources)


def built_in_operators() -> list[Operator]:
    """AddCustom, and the projects in operators/. No file of theirs is read until it is needed."""
    add_custom = _AddCustomToDebug(OP_TYPE, _add_custom_sources) if debugging() else ADD_CUSTOM
    return [add_custom, *map(_Shipped, _shipped_folders())]


@cache
def _shipped_folders() -> list[Path]:
    return sorted(kernel.parent for kernel in source_root().glob("operators/*/op_kernel"))


def with_built_in(chosen: Sequence[Operator], types: Collection[str]) -> list[Operator]:
    """With the built-in operators of those types, but for any that a chosen one replaces."""
    missing = set(types) - {each.op_type for each in chosen}
    return [*chosen, *(each for each in built_in_operators() if each.op_type in missing)]


def operators_for(project: Projects, op: Names = None) -> list[Operator]:
    """What `project=` and `op=` choose. Only public functions and commands call this.

    A project gives its only operator, or those of several that `op` names. Any other name is that
    of a built-in operator. With neither argument, the choice is AddCustom.
    """
    folders = [project] if isinstance(project, str | os.PathLike) else list(project or ())
    names = [op] if isinstance(op, str) else list(op or ())
    projects = [(folder, scan(folder)) for folder in folders]
    defined = sorted({op_type for _, found in projects for op_type in found.defined})
    others = [name for name in names if not any(spells(name, each) for each in defined)]
    built_in = [_built_in(name, [found for _, found in projects]) for name in others]
    chosen: dict[str, Operator] = {}
    for folder, found in projects:
        named = [each for name in names for each in sorted(found.defined) if spells(name, each)]
        for name in [*named] if named else (None,):
            operator = _from_project(folder, sources_in(found, name), name)
            first = chosen.setdefault(operator.op_type, operator)
            if first.sources.kernel != operator.sources.kernel:
                raise UsageError(
                    f"{first.sources.root} and {found.root} both define {operator.op_type}; "
                    "give one of them, or rename an operator"
                )
    chosen |= {each.op_type: each for each in built_in}
    return list(chosen.values()) or built_in_operators()[:1]


def one_operator(project: Projects, op: Names = None) -> Operator:
    operator, *others = operators_for(project, op)
    if others:
        raise UsageError(f"{types_of([operator, *others], 'and')} are chosen; choose one operator")
    return operator


def types_of(operators: Iterable[Operator], conjunction: str) -> str:
    """Such as "A, B or C"."""
    return joined([each.op_type for each in operators], conjunction)


def common_chip(operators: Sequence[Operator], soc: str | None) -> str:
    """The chip's full name. With no `soc`, it is the first default that suits all operators."""
    if soc is None:
        names = [each.chip(None)["name"] for each in operators]
        names += [chip["name"] for chip in operators[0].chips]
        shared = set(names).intersection(*({c["name"] for c in each.chips} for each in operators))
        soc = next((name for name in names if name in shared), None)
    for operator in operators:
        soc = operator.chip(soc)["name"]
    return str(soc)


def _from_project(folder: PathLike, sources: Sources, name: str | None) -> Operator:
    flags = [f"--project={folder}", *([f"--op={name}"] if name else [])]
    flags += [f"-I{each}" for each in sources.include_dirs]
    return Operator(sources.op_type, lambda: sources, flags)


def _built_in(name: str, projects: Sequence[Scan]) -> Operator:
    known = built_in_operators()
    for operator in known:
        if spells(name, operator.op_type) or spells(f"{name.strip()}Custom", operator.op_type):
            return operator
    if not projects:
        raise UsageError(
            f"operator {name!r} is chosen, but no project; give its folder too, or choose "
            f"{types_of(known, 'or')}"
        )
    roots = joined([str(each.root) for each in projects], "and")
    defined = [op_type for each in projects for op_type in sorted(each.defined)]
    raise UsageError(
        f"{roots} {'have' if projects[1:] else 'has'} no operator {name!r}; choose one of "
        f"{', '.join(defined or [each.op_type for each in known])} with --op"
    )


def _compiled(paths: list[Path]) -> list[Path]:
    return [path for path in paths if path.suffix != ".h"]
