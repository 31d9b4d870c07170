"""addcustom verify"""

from pathlib import Path

import click

from ge_plugin import verification
from ge_plugin.chips import DEFAULT_SOC
from ge_plugin.cli import device_options, options
from ge_plugin.cli.files import read_arrays
from ge_plugin.cli.output import print_json, print_table, say
from ge_plugin.errors import ModelError, UsageError
from ge_plugin.feeds import InputShapes
from ge_plugin.om import is_om
from ge_plugin.om_verification import OmReport, OutputVerdict, verify_om
from ge_plugin.tensors import format_shape


@click.command()
@options.model
@click.option("--om", type=options.PATH, help="Compare this .om on an NPU with MODEL on the host.")
@click.option(
    "--rtol", type=float, help="Relative tolerance of --om; by dtype and precision if unset."
)
@click.option(
    "--atol", type=float, help="Absolute tolerance of --om; by dtype and precision if unset."
)
@device_options.soc
@device_options.device
@options.input_files
@options.input_shapes
@options.seed
@click.option(
    "--auto-sync/--no-auto-sync",
    default=True,
    help="Count on the compiler's automatic synchronisation.",
)
@options.as_json
def verify(
    model: Path,
    om: Path | None,
    rtol: float | None,
    atol: float | None,
    soc: str | None,
    device_id: int,
    input_files: dict[str, Path],
    input_shapes: InputShapes,
    seed: int,
    auto_sync: bool,
    as_json: bool,
) -> None:
    """Compare each AddCustom node with NumPy, bit for bit, or an .om with the host."""
    if is_om(model):
        raise UsageError(f"{model} is an .om; give the .onnx as MODEL, and this file with --om")
    if om is None and (rtol, atol) != (None, None):
        raise UsageError("--rtol and --atol need --om; without it the comparison is bit for bit")
    feeds = read_arrays(input_files)
    report: verification.VerifyReport | OmReport
    if om is None:
        soc = DEFAULT_SOC if soc is None else soc
        report = verification.verify(
            model, feeds, soc=soc, input_shapes=input_shapes, seed=seed, auto_sync=auto_sync
        )
    else:
        report = verify_om(
            model,
            om,
            feeds,
            soc=soc,
            input_shapes=input_shapes,
            seed=seed,
            rtol=rtol,
            atol=atol,
            device_id=device_id,
        )
    if as_json:
        print_json(report.to_dict())
    elif isinstance(report, OmReport):
        show_om(report)
    else:
        show(report)
    if not report.ok:
        raise ModelError(report.summary)


def show(report: verification.VerifyReport) -> None:
    print_table(
        ("node", "dtype", "elements", "mismatches", "first index", "max ULP", "result"),
        map(_row, report.nodes),
    )
    for finding in report.findings:
        say(str(finding))
    _say_inputs(report.input_shapes)
    if report.launches:
        launches = (f"{count} {dtype}" for dtype, count in report.launches.items())
        say(f"Kernel launches on the host model of {report.soc}: {', '.join(launches)}")
    if report.ok:
        say(f"{report.summary}. The checker found nothing.")


def show_om(report: OmReport) -> None:
    print_table(
        ("output", "dtype", "elements", "mismatches", "largest error", "cosine", "rtol", "atol"),
        map(_output_row, report.outputs),
    )
    _say_inputs(report.input_shapes)
    precision = report.precision or "not recorded, so taken as atc's default, fp16"
    say(f"Chip: {report.soc}. Precision: {precision}.")
    if report.ok:
        say(f"{report.summary[0].upper()}{report.summary[1:]}.")


def _say_inputs(shapes: InputShapes) -> None:
    if shapes:
        listed = (f"{name} {format_shape(shape)}" for name, shape in shapes.items())
        say(f"Inputs: {', '.join(listed)}")


def _output_row(output: OutputVerdict) -> tuple[object, ...]:
    error = "not finite" if output.max_error is None else f"{output.max_error:.3g}"
    cosine = None if output.cosine is None else f"{output.cosine:.6f}"
    counts = (output.elements, output.mismatches)
    return (output.name, output.dtype, *counts, error, cosine, output.rtol, output.atol)


def _row(node: verification.NodeVerdict) -> tuple[object, ...]:
    if node.runs == 0:
        return (node.name, None, None, None, None, None, node.status)
    first = None if node.first_index is None else format_shape(node.first_index)
    ulp = "NaN" if node.max_ulp is None else node.max_ulp
    return (node.name, node.dtype, node.elements, node.mismatches, first, ulp, node.status)
