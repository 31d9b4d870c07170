"""addcustom check"""

from pathlib import Path

import click

from ge_plugin import checking
from ge_plugin.cli import options
from ge_plugin.cli.output import print_json, print_table, say
from ge_plugin.feeds import InputShapes
from ge_plugin.tensors import format_shape
from ge_plugin.wording import counted


@click.command()
@options.model
@options.soc
@options.input_shapes
@options.as_json
def check(model: Path, soc: str, input_shapes: InputShapes, as_json: bool) -> None:
    """Show how each AddCustom node is parsed, inferred and tiled."""
    report = checking.check(model, soc=soc, input_shapes=input_shapes)
    if as_json:
        print_json(report.to_dict())
    else:
        show(report)
    report.raise_for_problems()


def show(report: checking.CheckReport) -> None:
    print_table(
        ("node", "GE type", "dtype", "inputs", "output", "cores", "tile", "UB bytes"),
        (
            (
                node.name,
                "refused" if node.problem else node.ge_type,
                node.dtype,
                " ".join(map(format_shape, node.input_shapes)),
                " ".join(map(format_shape, node.output_shapes)) or None,
                node.cores,
                node.tile_elements,
                node.ub_bytes,
            )
            for node in report.nodes
        ),
    )
    if not report.nodes:
        say("The model has no AddCustom node; `addcustom rewrite` makes them from Add nodes.")
    elif report.ok:
        say(
            f"{counted(len(report.nodes), 'AddCustom node')}, no problem found for {report.soc} "
            f"({counted(report.vector_cores, 'vector core')}, {report.ub_bytes} bytes of UB each)."
        )
        if untiled := sum(node.cores is None for node in report.nodes):
            say(
                f"{untiled} will be tiled at run time, since a shape or dtype is not known yet; "
                "--input-shape sets open dimensions."
            )
