"""addcustom verify"""

from pathlib import Path

import click

from ge_plugin import verification
from ge_plugin.cli import options
from ge_plugin.cli.files import read_arrays
from ge_plugin.cli.output import print_json, print_table, say
from ge_plugin.errors import ModelError
from ge_plugin.feeds import InputShapes
from ge_plugin.tensors import format_shape


@click.command()
@options.model
@options.soc
@options.input_files
@options.input_shapes
@options.seed
@options.as_json
def verify(
    model: Path,
    soc: str,
    input_files: dict[str, Path],
    input_shapes: InputShapes,
    seed: int,
    as_json: bool,
) -> None:
    """Compare each AddCustom node with NumPy, bit for bit."""
    feeds = read_arrays(input_files)
    report = verification.verify(model, feeds, soc=soc, input_shapes=input_shapes, seed=seed)
    if as_json:
        print_json(report.to_dict())
    else:
        show(report)
    if not report.ok:
        raise ModelError(report.summary)


def show(report: verification.VerifyReport) -> None:
    print_table(
        ("node", "dtype", "elements", "mismatches", "first index", "max ULP", "result"),
        map(_row, report.nodes),
    )
    if report.input_shapes:
        shapes = (f"{name} {format_shape(shape)}" for name, shape in report.input_shapes.items())
        say(f"Inputs: {', '.join(shapes)}")
    if report.launches:
        launches = (f"{count} {dtype}" for dtype, count in report.launches.items())
        say(f"Kernel launches on the host model of {report.soc}: {', '.join(launches)}")
    if report.ok:
        say(f"{report.summary}.")


def _row(node: verification.NodeVerdict) -> tuple[object, ...]:
    if node.runs == 0:
        return (node.name, None, None, None, None, None, node.status)
    first = None if node.first_index is None else format_shape(node.first_index)
    ulp = "NaN" if node.max_ulp is None else node.max_ulp
    return (node.name, node.dtype, node.elements, node.mismatches, first, ulp, node.status)
