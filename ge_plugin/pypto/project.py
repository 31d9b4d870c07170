"""Writes a translated kernel as an ordinary operator project."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ge_plugin.base.errors import UsageError
from ge_plugin.native.library import Json
from ge_plugin.project.bare_model import bare_model
from ge_plugin.pypto import host
from ge_plugin.pypto.language import DataType, is_integer
from ge_plugin.pypto.program import Port, Program
from ge_plugin.pypto.signature import ScalarParameter, TensorParameter
from ge_plugin.pypto.source import HEADERS, TEMPLATE, kernel_source, tiling_struct
from ge_plugin.scaffold import writing
from ge_plugin.scaffold.names import KEYWORDS, operator_names

Sizes = Sequence[int | str]
_SIZE_OF_INPUT = re.compile(r"(\w+)\.shape\[(\d{1,2})\]")
# CANN adds these to the arguments of a kernel, or of an aclnn call.
_TAKEN = ("workspace", "tiling", "executor", "stream")


def write_project(
    program: Program,
    folder: str | os.PathLike[str],
    name: str,
    cores: int | None,
    shapes: Mapping[str, Sizes],
) -> Path:
    op_type, entry = operator_names(name)
    _require_node_form(program)
    inputs = [port for port in program.ports if not port.is_written]
    outputs = [port for port in program.ports if port.is_written]
    attributes = [each for each in program.parameters if isinstance(each, ScalarParameter)]
    all_cores = "platform.GetCoreNumAiv()" if program.needs.block_index else "1"
    values = writing.name_spellings(op_type, entry) | {
        "tiling_struct": tiling_struct(program),
        "tiling": _indented(1, _tiling(program, op_type, inputs, outputs, attributes)),
        "workspace": "platform.GetLibApiWorkSpaceSize()" if program.needs.core_barrier else "0",
        "cores": all_cores if cores is None else str(cores),
        "definition": _indented(2, _definition(program, attributes)),
        "configs": "\n".join(map(_config, _units(program))),
        "prototype": _indented(1, _prototype(program, attributes)),
        "inputs": _indented(1, (_row(port, _input_sizes(port)) for port in inputs)),
        "outputs": _indented(
            1, (_row(port, _output_sizes(port, inputs, shapes)) for port in outputs)
        ),
    }
    files = dict(writing.rendered(TEMPLATE, entry, values))
    for path, text in writing.rendered(writing.TEMPLATE, entry, values):
        if path.startswith(("framework/", "addcustom.json")):
            files[path] = text.replace("    return SUCCESS;\n", _parsing(attributes))
    files |= {f"op_kernel/{path.name}": path.read_text() for path in HEADERS.glob("*.h")}
    files[f"op_kernel/{entry}.cpp"] = kernel_source(
        program, f"{op_type}Op", entry, header=f"{entry}_tiling_data.h"
    )
    root = Path(folder).expanduser()
    writing.write_new_files(root, files, "remove that project, or give another folder")
    return root


def _require_node_form(program: Program) -> None:
    names = [each.name.upper() for each in program.parameters]  # as CANN's macros have them
    for each in program.parameters:
        if not isinstance(each, TensorParameter | ScalarParameter):
            raise UsageError(
                f"{each.name} is a dataclass, which a node cannot give; make each field a scalar "
                "parameter, and so an attribute"
            )
        is_word = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", each.name)
        if (
            not is_word
            or each.name in (*KEYWORDS.split(), *_TAKEN)
            or names.count(each.name.upper()) > 1
        ):
            raise UsageError(f"CANN cannot take {each.name!r} as a port or an attribute; rename it")
    for port in program.ports:
        if port.parameter.shape is None:
            raise UsageError(
                f"{port.parameter.name} is a pointer, which has no shape; use pl.Tensor"
            )
        if port.is_read and port.is_written:
            raise UsageError(
                f"the kernel both reads and writes {port.parameter.name}, but a node's output "
                "starts with no values; give it one tensor for each use"
            )
    if len({port.is_written for port in program.ports}) < 2:
        raise UsageError("a node needs a tensor that the kernel only reads, and one that it writes")


def _units(program: Program) -> list[str]:
    """Those whose UB holds the tiles, and which have each call in its dtype."""
    model, units, reasons = bare_model().describe_model(), [], []
    for unit, chip in {chip["unit"]: chip for chip in host.chips()}.items():
        try:
            host.require_room(program, chip)
            _require_instructions(program, chip, model)
            units.append(unit)
        except UsageError as error:
            reasons.append(error)
    if not units:
        raise reasons[-1]
    return units


def _config(unit: str) -> str:
    line = f'        AICore().AddConfig("{unit}");'
    if host.UNITS[unit] != "a5":
        return line
    reason = "        // A CANN without this header does not know the Ascend 950."
    return "\n".join([reason, '#if __has_include("platform/soc_spec.h")', line, "#endif"])


def _require_instructions(program: Program, chip: Json, model: Json) -> None:
    column = model["architectures"].index(chip["architecture"])
    known = {row["name"]: row["dtypes"][column] for row in model["instructions"]}
    for name, dtype in sorted(program.needs.instructions):
        spellings = {dtype, " to ".join(dict.fromkeys(dtype.split(" to ")))}
        if name in known and not spellings & set(known[name]):
            raise UsageError(f"the kernel needs {name} for {dtype}, which {chip['name']} lacks")


def _indented(depth: int, lines: Iterator[str]) -> str:
    return "\n".join("    " * depth + line for line in lines)


def _attribute_type(attribute: ScalarParameter) -> str:
    return (
        "Bool"
        if attribute.dtype is DataType.BOOL
        else "Float"
        if attribute.dtype.is_float
        else "Int"
    )


def _tiling(
    program: Program,
    op_type: str,
    inputs: Sequence[Port],
    outputs: Sequence[Port],
    attributes: Sequence[ScalarParameter],
) -> Iterator[str]:
    for side, ports in (("Input", inputs), ("Output", outputs)):
        for index, port in enumerate(ports):
            shape = f"context->Get{side}Shape({index})->GetStorageShape()"
            for axis, size in enumerate(port.shape):
                if isinstance(size, str):
                    yield f"data->{size} = {shape}.GetDim({axis});"
    members = {field.parameter: field.name for field in program.fields}
    for index, each in enumerate(attributes):
        value = f"*context->GetAttrs()->Get{_attribute_type(each)}({index})"
        if _attribute_type(each) == "Int" and each.dtype is not DataType.INT64:
            least, most = each.dtype.limits[0], min(each.dtype.limits[1], 2**63 - 1)
            yield f"if ({value} < {least}LL || {value} > {most}LL) {{"
            message = f"{op_type}: {each.name} must be from {least} to {most}"
            yield f'    fprintf(stderr, "{message}\\n");'
            yield "    return ge::GRAPH_FAILED;"
            yield "}"
        yield f"data->{members[each.name]} = {value};"


def _definition(program: Program, attributes: Sequence[ScalarParameter]) -> Iterator[str]:
    for port in program.ports:
        name = port.parameter.name
        declared = f'Output("{name}")' if port.is_written else f'Input("{name}").AutoContiguous()'
        yield f"declare({declared}, ge::{port.parameter.dtype.ge});"
    for each in attributes:
        yield f'Attr("{each.name}").AttrType(REQUIRED).{_attribute_type(each)}();'


def _prototype(program: Program, attributes: Sequence[ScalarParameter]) -> Iterator[str]:
    for port in program.ports:
        side = "OUTPUT" if port.is_written else "INPUT"
        yield f".{side}({port.parameter.name}, TensorType({{{port.parameter.dtype.ge}}}))"
    for each in attributes:
        yield f".REQUIRED_ATTR({each.name}, {_attribute_type(each)})"


def _parsing(attributes: Sequence[ScalarParameter]) -> str:
    copies = (
        f'    if (onnx_attributes::Copy{_attribute_type(each)}(node, op, "{each.name}")'
        " != SUCCESS) {\n        return FAILED;\n    }\n"
        for each in attributes
    )
    return "".join([*copies, "    return SUCCESS;\n"])


def _row(port: Port, sizes: Sequence[str]) -> str:
    parameter = port.parameter
    shape = ", ".join("DYNAMIC" if isinstance(size, str) else str(size) for size in port.shape)
    texts = f'"{parameter.name}", "{parameter.dtype} [{shape}]"'
    return f"{{{texts}, ge::{parameter.dtype.ge}, {{{', '.join(sizes)}}}}},"


def _input_sizes(port: Port) -> list[str]:
    return [f"{{{'ANY' if isinstance(size, str) else size}, 0, 0}}" for size in port.shape]


def _output_sizes(port: Port, inputs: Sequence[Port], shapes: Mapping[str, Sizes]) -> list[str]:
    """Unless `shapes` says otherwise, a DYNAMIC size is that of the first input that is alike."""
    name, sizes = port.parameter.name, []
    axes = {
        (each.parameter.name, axis): f"{{ANY, {index}, {axis}}}"
        for index, each in enumerate(inputs)
        for axis in range(len(each.shape))
    }
    for axis, size in enumerate(shapes.get(name, port.shape)):
        source = None
        if is_integer(size) and int(size) > 0:
            sizes.append(f"{{{size}, 0, 0}}")
            continue
        if name not in shapes:
            alike = (each for each in inputs if len(each.shape) == len(port.shape))
            open_there = (each for each in alike if isinstance(each.shape[axis], str))
            source = next(((each.parameter.name, axis) for each in open_there), None)
        elif found := _SIZE_OF_INPUT.fullmatch(str(size)):
            source = (found[1], int(found[2]))
        if source not in axes:
            example = f"{inputs[0].parameter.name}.shape[0]"
            raise UsageError(
                f"axis {axis} of the output {name} has no known size; "
                f"in shapes={{{name!r}: [...]}}, "
                f"give each axis a positive number or an input's size, such as {example!r}"
            )
        sizes.append(axes[source])
    return sizes
