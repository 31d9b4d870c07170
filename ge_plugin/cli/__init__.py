"""The `addcustom` command. Each verb is a module of this package."""

from typing import Any

import click

from ge_plugin.cli import check, demo, rewrite, run, verify
from ge_plugin.cli.output import printable
from ge_plugin.errors import GePluginError, UsageError
from onnx_export import OnnxExportError


class _Failure(click.ClickException):
    def __init__(self, error: Exception) -> None:
        super().__init__("\n".join(map(printable, str(error).splitlines())))


class _WrongUsage(_Failure):
    exit_code = 2


class _Verbs(click.Group):
    """Turns errors into one message on stderr and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise _WrongUsage(error) from error
        except BrokenPipeError:
            raise  # click ends quietly on it
        except (GePluginError, OnnxExportError, OSError) as error:
            raise _Failure(error) from error


@click.group(
    cls=_Verbs,
    commands=[demo.demo, rewrite.rewrite, check.check, run.run, verify.verify],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="ascend-addcustom")
def main() -> None:
    """Put custom::AddCustom into ONNX models, then check, run and verify them on any CPU.

    Start with `addcustom demo`.
    """
