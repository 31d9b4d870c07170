"""addcustom rewrite"""

import dataclasses
from collections import Counter
from pathlib import Path

import click

import onnx_export
from ge_plugin.base.chips import DEFAULT_SOC
from ge_plugin.base.errors import UsageError
from ge_plugin.base.wording import counted, joined
from ge_plugin.cli import grouping, options
from ge_plugin.cli.files import require_new_output
from ge_plugin.cli.output import print_json, print_table, say
from ge_plugin.fusion import fusing
from ge_plugin.fusion.record import folded_into
from ge_plugin.fusion.result import FuseResult
from ge_plugin.fusion.unfusing import unfuse
from ge_plugin.native.library import supported_dtypes
from ge_plugin.project.operator import Names, Projects, operators_for
from ge_plugin.runtime.feeds import Dims, InputShapes
from onnx_export import DOMAIN, OP_TYPE
from onnx_export.graphs import is_add_custom, label, walk
from onnx_export.model_io import LoadedModel, external_files, load_model, save_model


@click.command()
@options.model
@click.option("-o", "--output", type=options.OUTPUT_FILE, required=True, help="The model to write.")
@click.option(
    "--fuse",
    is_flag=True,
    help="Replace subgraphs that match operators' patterns, and fold Casts into Adds.",
)
@click.option(
    "--undo", is_flag=True, help="Turn fused nodes and AddCustom back into standard ones."
)
@options.project
@options.op
@options.soc
@options.input_shapes
@options.dims
@click.option("--include", multiple=True, metavar="PATTERN", help="Only nodes named like this.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="No nodes named like this.")
@click.option("--skip-constants", is_flag=True, help="Only where neither input is a constant.")
@click.option(
    "--skip-fusible",
    is_flag=True,
    help="Leave the Adds of a bias, LayerNorm or GELU, which GE can fuse.",
)
@click.option(
    "--fallback/--no-fallback",
    default=True,
    help="Carry a function that lets the model run without the operator library.",
)
@grouping.everything
@options.as_json
def rewrite(
    model: Path,
    output: Path,
    fuse: bool,
    undo: bool,
    project: Projects,
    op: Names,
    soc: str | None,
    input_shapes: InputShapes,
    dims: Dims,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    skip_constants: bool,
    skip_fusible: bool,
    fallback: bool,
    everything: bool,
    as_json: bool,
) -> None:
    """Fuse subgraphs into operators, or turn Add nodes into AddCustom, or undo either."""
    if undo and (include or exclude or skip_constants or skip_fusible):
        raise UsageError(
            "--undo restores every node; drop --include, --exclude and the --skip options"
        )
    if fuse and (skip_constants or skip_fusible):
        raise UsageError("the --skip options choose among Add nodes; drop them, or --fuse")
    if not (fuse or undo) and (project or op or input_shapes or dims):
        raise UsageError("--project, --op, --dim and --input-shape are for patterns; add --fuse")
    dtypes = None if fuse and not undo else supported_dtypes(DEFAULT_SOC if soc is None else soc)
    loaded = load_model(model)
    require_new_output(output, [model, *external_files(loaded)])

    if undo:
        _undo(loaded, output, project, op, as_json)
        return
    if fuse:
        fused = fusing.fuse(
            loaded,
            project=project,
            op=op,
            soc=soc,
            input_shapes=input_shapes,
            dims=dims,
            include=include or None,
            exclude=exclude or None,
            fallback=fallback,
        )
        fused.save(output)
        if as_json:
            print_json({"output": str(output), **fused.to_dict()})
        else:
            _show_fused(fused, output, everything)
        return

    result = onnx_export.replace_adds(
        loaded,
        dtypes=dtypes,
        include=include or None,
        exclude=exclude or None,
        skip_constants=skip_constants,
        skip_fusible=skip_fusible,
        fallback=fallback,
    )
    result.save(output)
    if as_json:
        print_json(
            {
                "output": str(output),
                "replaced": list(result.replaced),
                "skipped": [*map(dataclasses.asdict, result.skipped)],
                "fusible": [*map(dataclasses.asdict, result.fusible)],
            }
        )
    else:
        _show(result, output, everything)


def _undo(loaded: LoadedModel, output: Path, project: Projects, op: Names, as_json: bool) -> None:
    proto, adds, fused = loaded.proto, [], []
    nodes = [node for node, _ in walk(proto) if node.domain == DOMAIN]
    chosen = [each.op_type for each in operators_for(project, op)]
    if takes_adds := not op or OP_TYPE in chosen:
        adds = [label(node) for node in nodes if is_add_custom(node) and not folded_into(node)]
    # Fused nodes go first, as AddCustom's dtypes may be unknown behind them.
    is_fused = not all(is_add_custom(node) and not folded_into(node) for node in nodes)
    if is_fused:
        result = unfuse(loaded, project=project, op=op)
        proto, fused = result.model, result.restored
    if takes_adds:
        proto = onnx_export.restore_adds(proto if is_fused else loaded)
    save_model(proto, output, base_dir=loaded.base_dir)
    if as_json:
        print_json({"output": str(output), "restored": [*adds, *fused]})
        return
    counts = [counted(len(adds), "Add node")] if adds or not fused else []
    counts += [f"the subgraphs of {counted(len(fused), 'fused node')}"] if fused else []
    say(f"Restored {joined(counts, 'and')}. Wrote {output}")


def _show_fused(result: FuseResult, output: Path, everything: bool) -> None:
    made = Counter(each.op_type for each in result.fused)
    replaced = counted(sum(len(each.replaced) for each in result.fused), "node")
    into = joined([f"{count} {op_type}" for op_type, count in made.items()], "and")
    nothing = "Fused nothing" + ("" if result.skipped else ", as no subgraph matches a pattern")
    say(f"{f'Fused {replaced} into {into}' if made else nothing}. Wrote {output}")
    if everything:
        rows = ((each.name, " ".join(each.replaced)) for each in result.fused)
        print_table(("fused", "in place of"), rows)
    headers = ("left alone", "operator", "reason")
    grouping.print_grouped(headers, result.skipped, dataclasses.astuple, everything=everything)
    for note in result.notes:
        say(f"Note: {note}")


def _show(result: onnx_export.RewriteResult, output: Path, everything: bool) -> None:
    total = counted(len(result.replaced) + len(result.skipped), "Add node")
    say(f"Replaced {len(result.replaced)} of {total}. Wrote {output}")
    headers = ("left as Add", "reason")
    grouping.print_grouped(headers, result.skipped, dataclasses.astuple, everything=everything)
    if result.fusible:
        patterns = Counter(each.pattern for each in result.fusible)
        counts = ", ".join(f"{count} in a {pattern}" for pattern, count in patterns.items())
        say(
            f"GE can no longer fuse {len(result.fusible)} of those replaced: {counts}. "
            "--skip-fusible leaves them."
        )
        headers = ("replaced", "part of a")
        grouping.print_grouped(headers, result.fusible, dataclasses.astuple, everything=everything)
