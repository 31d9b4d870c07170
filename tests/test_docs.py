"""Runs the python and sh blocks of each page, in order, in one scratch folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def script_for(page):
    """One program, so that a Python block sees the names of those before it."""
    lines = ["import subprocess", "names = {'__name__': '__main__'}"]
    for language, code in blocks(page):
        if language == "python":
            lines.append(f"exec(compile({code!r}, {page.name!r}, 'exec'), names)")
        else:
            lines.append(f"subprocess.run(['sh', '-ec', {code!r}], check=True)")
    return "\n".join(lines)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, child_environment):
    if page.name == "pytorch.md":
        pytest.importorskip("torch")
    commands, scratch = tmp_path / "bin", tmp_path / "scratch"
    commands.mkdir()
    scratch.mkdir()
    for name, arguments in (("python", ""), ("addcustom", "-m ge_plugin")):
        command = commands / name
        command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n')
        command.chmod(0o755)
    environment = {**child_environment, "PATH": f"{commands}{os.pathsep}{os.environ['PATH']}"}

    result = subprocess.run(
        [sys.executable, "-c", script_for(page)],
        cwd=scratch,
        env=environment,
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
