"""The `addcustom` command. Each verb is a module of this package."""

import ast
import atexit
import gc
import importlib
import warnings
from pathlib import Path
from typing import Any

import click

from ge_plugin.base.wording import printable

# In the order of `--help`.
_VERBS = (
    "demo",
    "rewrite",
    "check",
    "run",
    "verify",
    "profile",
    "launch",
    "convert",
    "inspect",
    "compare",
    "build",
    "install",
    "doctor",
    "new",
)
# What the progress line calls the work of each verb that can take long.
_DOING = {
    "demo": "Running the demo",
    "rewrite": "Rewriting",
    "check": "Checking",
    "run": "Running",
    "verify": "Verifying",
    "profile": "Profiling",
    "convert": "Converting",
    "compare": "Comparing",
    "inspect": "Reading",
    "build": "Building",
    "install": "Installing",
    "doctor": "Examining this machine",
}
_INTERRUPTED = 130  # as a shell reports Ctrl-C


class _Failure(click.ClickException):
    def __init__(self, error: Exception) -> None:
        super().__init__("\n".join(map(printable, str(error).splitlines())))


class _WrongUsage(_Failure):
    exit_code = 2


class _Verbs(click.Group):
    """Imports only the verb that runs, and turns its errors into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _VERBS:
            return None
        module = importlib.import_module(f"{__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(verb, _summary(verb)) for verb in _VERBS])

    def invoke(self, ctx: click.Context) -> Any:
        # These load ONNX, for which `--help` should not wait.
        from ge_plugin.base.errors import GePluginError, UsageError
        from onnx_export import OnnxExportError

        previous, warnings.formatwarning = warnings.formatwarning, _format_warning
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise _WrongUsage(error) from error
        except KeyboardInterrupt:
            click.echo("\nAborted!", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except (GePluginError, OnnxExportError, OSError) as error:
            raise _Failure(error) from error
        finally:
            warnings.formatwarning = previous


def _format_warning(message: Warning | str, *_: Any, **__: Any) -> str:
    """Python's own form quotes a line of our source, which means nothing to a command's user."""
    return f"Warning: {printable(str(message))}\n"


def _summary(verb: str) -> str:
    """The first paragraph of a command's docstring, read without importing what the verb needs."""
    module = ast.parse(Path(__file__).with_name(f"{verb}.py").read_bytes())
    functions = {each.name: each for each in module.body if isinstance(each, ast.FunctionDef)}
    return (ast.get_docstring(functions[verb]) or "").partition("\n\n")[0]


@click.group(
    cls=_Verbs,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="ascend-addcustom")
def main() -> None:
    """Put custom::AddCustom into ONNX models, run them on any CPU, and convert them for an NPU.

    Start with `addcustom demo`.
    """
    from ge_plugin.cli.progress import showing_progress  # `--help` should not wait for rich

    # Python's last search for garbage, among all that ONNX loads, would add 0.1 s to each command.
    atexit.register(gc.freeze)
    context = click.get_current_context()
    if doing := _DOING.get(context.invoked_subcommand or ""):
        context.with_resource(showing_progress(doing))
