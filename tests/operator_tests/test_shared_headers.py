"""The package's build includes `NAME_kernel.h` once for all dtypes, and CANN's once for each."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = sorted(ROOT.glob("op_kernel/*_kernel.h")) + sorted(ROOT.glob("operators/*/*/*_kernel.h"))
PER_BUILD = re.compile(r"\b(?:(?:ORIG_)?DTYPE|FORMAT|TILING_KEY)_\w+")


@pytest.mark.parametrize("shared", SHARED, ids=lambda path: path.name)
def test_only_the_entry_uses_a_macro_that_differs_between_builds(shared):
    entry = shared.with_name(shared.name.replace("_kernel.h", ".cpp"))
    users = [path for path in shared.parent.iterdir() if PER_BUILD.search(path.read_text())]
    assert users == [entry]
