"""Programs written against a release keep working. Add to released_names.txt; never take away."""

import inspect
import json
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import click
import onnx
import pytest
from click.testing import CliRunner
from support import add_model

from ge_plugin.cli import main

LINES = Path(__file__).with_name("released_names.txt").read_text().splitlines()
FLAGS = [line.split()[1:] for line in LINES if line.startswith("addcustom ")]
FIELDS = [line.split()[1] for line in LINES if line.startswith("json ")]
NAMES = [line for line in LINES if not line.startswith(("addcustom ", "json "))]


def is_kept(line):
    if base := re.fullmatch(r"(\S+) is a (\w+)", line):
        return base[2] in [each.__name__ for each in pkgutil.resolve_name(base[1]).__mro__]
    if argument := re.fullmatch(r"([\w.]+)\((\w+)(?:: (\w+))?\)( is optional)?", line):
        function, name, place, optional = argument.groups()
        found = pkgutil.resolve_name(function)
        parameters = inspect.signature(
            found.__init__ if inspect.isclass(found) else found
        ).parameters
        if (parameter := parameters.get(name)) is None:
            return False
        if optional:
            return parameter.default is not parameter.empty
        if place == "keyword" or parameter.kind == parameter.VAR_KEYWORD:
            return parameter.kind != parameter.POSITIONAL_ONLY
        return parameter.kind != parameter.KEYWORD_ONLY and [*parameters].index(name) == int(place)
    path, _, name = line.rpartition(".")
    owner = pkgutil.resolve_name(path)
    return hasattr(owner, name) or name in getattr(owner, "__dataclass_fields__", ())


@pytest.mark.parametrize("needs_torch", [False, True])
def test_python_names_and_signatures(needs_torch):
    if needs_torch:
        pytest.importorskip("torch")
    names = [line for line in NAMES if (".torch." in line) == needs_torch]
    assert names
    assert [line for line in names if not is_kept(line)] == []


def test_every_public_name_is_there_after_a_plain_import(child_environment):
    code = (
        "import ge_plugin\n"
        "ge_plugin.project.open_project, ge_plugin.acl.device_soc, ge_plugin.om.is_om\n"
        "assert all(getattr(ge_plugin, name).__name__ == name for name in ge_plugin.__all__)\n"
        "assert set(ge_plugin.__all__) <= set(dir(ge_plugin))"
    )
    subprocess.run([sys.executable, "-c", code], env=child_environment, check=True)


def test_flags():
    def flags_of(verb):
        root = click.Context(main, **main.context_settings)
        command = main.get_command(root, verb)
        parameters = command.get_params(click.Context(command, root))
        return {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}

    assert [(verb, flag) for verb, flag in FLAGS if flag not in flags_of(verb)] == []


def paths_in(value, path):
    yield path
    if isinstance(value, dict):
        for key, each in value.items():
            yield from paths_in(each, f"{path}.{key}")
    elif isinstance(value, list):
        for each in value:
            yield from paths_in(each, f"{path}[]")


def missing_fields(verb, *reports):
    found = {path for report in reports for path in paths_in(json.loads(report), verb)}
    return {field for field in FIELDS if field.startswith(f"{verb}.")} - found


@pytest.mark.parametrize("verb", sorted({field.partition(".")[0] for field in FIELDS} - {"launch"}))
def test_json_fields(verb, tmp_path):
    onnx.save(add_model(), tmp_path / "model.onnx")
    output = ["-o", str(tmp_path / "out.onnx")] if verb == "rewrite" else []
    result = CliRunner().invoke(main, [verb, str(tmp_path / "model.onnx"), "--json", *output])
    assert result.exit_code == 0, result.output
    assert missing_fields(verb, result.stdout) == set()


def launch_reports(folder):
    """Of a program with a finding, and of one with Cube cores."""
    programs = Path(__file__).parent / "launch_tests/programs"
    for name, *case in (("cases", "kernel overruns into padding"), ("mixed", "dumps", "0")):
        source, report = programs / f"{name}.asc", folder / f"{name}.json"
        options = ["--profile", "--report", str(report)]
        CliRunner().invoke(main, ["launch", str(source), *options, "--", *case])
        yield report.read_text()


@pytest.mark.usefixtures("project_cache")
def test_json_fields_of_a_launch(tmp_path):
    assert missing_fields("launch", *launch_reports(tmp_path)) == set()
