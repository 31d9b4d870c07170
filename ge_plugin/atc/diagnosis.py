"""Turning atc's output into one message: the code, its meaning and the likely fix."""

import re
import signal
from collections.abc import Collection, Sequence
from pathlib import Path

_PYTHON_FIX = "or choose another Python for atc with --atc-python"
_DETAILS = "read the lines after it in the log; passing --log=debug makes atc say more"

# CANN 8.5 renumbered several E19xxx codes as E13xxx.
KNOWN_CODES = {
    "E10001 E10003": (
        "a flag has a value or path that atc does not take",
        "correct the flags passed through, and see that this CANN release knows the chip",
    ),
    "E10002 E10011 E10016": (
        "--input_shape is malformed, holds a 0 or names no input",
        "give shapes with --input-shape, which is checked before atc starts",
    ),
    "E10009 E10012 E10018 E10031 E10035 E10036 E10040": (
        "the gears do not fit each other or the shapes",
        "give them with --batch-sizes or --dim-gears, which are checked before atc starts",
    ),
    "E16001 E16004": ("the model has no input, output or graph", "export it again"),
    "E16005": (
        "the parser met an empty domain in a model with several opset imports",
        "give atc the copy that convert prepares, not the original",
    ),
    "E19010 E13010 E16002": (
        "no parser is registered for an operator",
        "export the model at opset 11 to 15, replace the operator, or install a plugin for it",
    ),
    "E19009 E13009": ("two nodes have one name", "rename the node that atc names"),
    "E19000 E13000 E19005 E13005": (
        "atc cannot open or parse a file",
        "check the files named in the flags passed through, and the free space in TMPDIR",
    ),
    "E10501 EZ0501": (
        "an operator's prototype is not loaded",
        "run `addcustom doctor`, and build the package with the toolkit that converts",
    ),
    "EZ3002 EZ3003": (
        "an operator has no kernel for this dtype, format or chip",
        "for a standard operator try --precision fp16, and see that CANN's kernels for the chip "
        "are installed; for a custom one, build its package for this chip",
    ),
    "E40021 EB0000": ("a kernel failed to compile", "run `addcustom doctor`, then " + _DETAILS),
    "E40001": (
        "atc refuses an environment variable, often PATH because its python3 has no libpython",
        "name a Python that has a shared libpython with --atc-python, or add that library's folder "
        "to LD_LIBRARY_PATH",
    ),
    "E40020 EC0010": (
        "atc's compiler cannot import a Python module",
        f"`addcustom doctor` lists the modules; install them, {_PYTHON_FIX}",
    ),
    "E19999 EZ9999": ("an internal error, often failed shape inference", _DETAILS),
}
_ADVICE = {code: advice for codes, advice in KNOWN_CODES.items() for code in codes.split()}
# From 8.5 a title comes first, as in "Invalid_Argument(E10001): ".
_ERROR_LINE = re.compile(r"\b(E[0-9A-Z][0-9]{4})\)?:[ \t]*(.*)")
# The cause follows this heading on a line of its own, where most releases repeat the code.
_INNER_HEADING = re.compile(r"(E[0-9A-Z]9999): Inner Error!\s*?\n(?:\1:?|(?=[ \t]))")
_STAMP = re.compile(r"^(\[PID: ?\d+\] ?)?(\d{4}-\d\d-\d\d-[\d:.]+ ?)?(\w*\(E\w{5}\): *)?")
_MAX_QUOTED = 300


def explain(
    output: str, status: int, log: Path, *, origins: Collection[str], searched: Sequence[str]
) -> str:
    """`origins` are those that our plugin registers, and `searched` is where GE looked for it."""
    errors = _ERROR_LINE.findall(_INNER_HEADING.sub(r"\1: ", output))
    # An internal error usually trails, and sometimes leads, the one that says something.
    errors.sort(key=lambda error: error[0].endswith("9999"))
    if errors:
        code, said = errors[0][0], _STAMP.sub("", errors[0][1])
        headline = f"atc failed with {code}"
        meaning, fix = _ADVICE.get(code, ("see CANN's error code reference", _DETAILS))
    else:
        said = output.strip().rpartition("\n")[2]
        headline = f"atc failed with status {status}"
        meaning, fix = "it gave no error code", "run `addcustom doctor`, and read the log"
        if status in (-signal.SIGKILL, 128 + signal.SIGKILL):
            meaning, fix = (
                "it was killed, most often for lack of memory",
                ("set TE_PARALLEL_COMPILER=1, or convert on a machine with more memory"),
            )
    ours = re.findall(r"[\w.]+::\d+::\w+", "\n".join(text for _, text in errors))
    if origin := next((each for each in ours if each in origins), None):
        meaning = f"no parser is registered for {origin}, so its plugin was not loaded"
        fix = (
            f"atc searched {', '.join(searched) or 'no vendor folder'}. It skips in silence a "
            "package built for another CANN release or whose library does not load; "
            "`addcustom doctor` finds both"
        )
    elif python := _python_trouble(output, [code for code, _ in errors]):
        meaning, fix = python
    lines = [f"{headline}: {meaning}.", f"atc said: {said[:_MAX_QUOTED]}" if said else ""]
    return "\n".join(filter(None, [*lines, f"Fix: {fix}.", f"Log: {log}"]))


def _python_trouble(output: str, codes: Sequence[str]) -> tuple[str, str] | None:
    if codes and codes[0].startswith(("E10", "E13", "E16", "E190")):
        return None  # flags and parsing do not depend on Python
    if re.search(r"np\.float_|numpy\.core\.multiarray failed|NumPy 2\.0 release", output):
        return (
            "atc's compiler needs NumPy 1, and the python3 on PATH has NumPy 2",
            f"install 'numpy<2' there, {_PYTHON_FIX}",
        )
    if missing := re.search(r"No module named '?(\w+)", output):
        module = missing[1]
        meaning = f"atc's compiler cannot import {module} from the python3 on PATH"
        if module in ("te", "tbe"):
            return meaning, "it is part of CANN; source the toolkit's set_env.sh"
        package = {"attr": "attrs", "absl": "absl-py", "google": "protobuf", "yaml": "pyyaml"}
        return meaning, f"run `python3 -m pip install {package.get(module, module)}`, {_PYTHON_FIX}"
    return None
