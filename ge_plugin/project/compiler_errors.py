"""Turns a failed build's log into the few lines that matter, at the user's own files."""

import os
import re
from pathlib import Path

from ge_plugin.project.discovery import Project

_MAX_ERRORS = 6
_PLACE = re.compile(r"(?:In file included from|from)?\s*(/[^:]+):(\d+)(?::\d+)?[:,]\s*(.*)")
_ERROR = re.compile(r"(?:fatal )?error: (.*)")
_UNKNOWN_NAME = re.compile(
    r"not a member of|no member named|not declared|not been declared|undeclared identifier"
    r"|does not name a|unknown type name|No such file|file not found|no matching"
)
_GENERATED_NAMESPACE = re.compile(r"\bcore\d{3}_\w+::")


def explain(project: Project, log: Path) -> str:
    lines = [line.strip() for line in log.read_text(errors="replace").splitlines()]
    errors = _errors(project.root, lines) or [
        line.rpartition(": ")[2] if "undefined reference" in line else line
        for line in lines
        if re.search(r"undefined reference|multiple definition|OpDef cannot be read|error:", line)
    ]
    errors = list(dict.fromkeys(_GENERATED_NAMESPACE.sub("", error) for error in errors))
    errors = [error for error in errors if "#error" in error] or errors  # the rest follows from it
    report = [f"{project.op_type} does not build for the host model:"]
    report += [f"  {error}" for error in errors[:_MAX_ERRORS]]
    if any("json.hpp" in error for error in errors):
        report.append("Install nlohmann-json; on Debian it is nlohmann-json3-dev.")
    elif any(map(_UNKNOWN_NAME.search, errors)):
        report.append("If CANN has that name or form, it is not modelled; see docs/modelled.md.")
    return "\n".join([*report, f"The full log is {log}"])


def _errors(root: Path, lines: list[str]) -> list[str]:
    """An error inside our headers is blamed on the nearest line of the user's that led there."""
    places = [(index, match) for index, line in enumerate(lines) if (match := _PLACE.match(line))]
    own = [(index, match) for index, match in places if Path(match[1]).is_relative_to(root)]
    errors = []
    for index, match in places:
        if error := _ERROR.match(match[3]):
            _, place = min(own, key=lambda each: abs(each[0] - index), default=(index, match))
            errors.append(f"{os.path.normpath(place[1])}:{place[2]}: {error[1]}")
    return errors
