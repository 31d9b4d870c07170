"""Runs the python and sh blocks of each page, and applies its diffs, in one scratch folder.

A cpp block whose first line is a comment such as `// add.asc` is saved there under that name.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(python|sh|diff|cpp(?=\n// \w+\.asc\n))\n(.*?)^```$", re.M | re.S)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def edits(diff):
    """The file, the old lines and the new lines of each hunk."""
    for path, hunks in re.findall(r"^--- \S+\n\+\+\+ (\S+)\n((?:(?!--- ).*\n)+)", diff, re.M):
        for hunk in re.split(r"^@@.*\n", hunks, flags=re.M)[1:]:
            lines = hunk.splitlines()
            old, new = (
                "".join(f"{line[1:]}\n" for line in lines if not line.startswith(other))
                for other in "+-"
            )
            yield path, old, new


def script_for(page):
    """One program, so that a Python block sees the names of those before it."""
    lines = ["import linecache, pathlib, subprocess", "names = {'__name__': '__main__'}"]
    for number, (language, code) in enumerate(blocks(page)):
        if language == "python":
            # As a notebook does, so that a Python kernel's source can be read.
            cell, text = f"{page.name}-{number}", code.splitlines(keepends=True)
            lines.append(f"linecache.cache[{cell!r}] = (0, None, {text!r}, {cell!r})")
            lines.append(f"exec(compile({code!r}, {cell!r}, 'exec'), names)")
        elif language == "cpp":
            lines.append(f"pathlib.Path({code.split()[1]!r}).write_text({code!r})")
        elif language == "diff":
            for path, old, new in edits(code):
                lines.append(f"file = pathlib.Path({path!r}); text = file.read_text()")
                lines.append(f"assert text.count({old!r}) == 1, (file, {old!r})")
                lines.append(f"file.write_text(text.replace({old!r}, {new!r}))")
        else:
            lines.append(f"subprocess.run(['sh', '-ec', {code!r}], check=True)")
    return "\n".join(lines)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, project_cache, child_environment):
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


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


def links(page):
    """The file and the anchor of each link within the checkout."""
    without_code = re.sub(r"`[^`]*`", "", prose(page))
    found = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)]*)\)", without_code)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {file for file, _ in links(ROOT / "README.md")}
    assert [page.name for page in ROOT.glob("docs/*.md") if page.resolve() not in linked] == []
