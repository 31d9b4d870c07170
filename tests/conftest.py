import os
from collections import Counter
from pathlib import Path

import pytest


@pytest.fixture
def launches():
    """A function that gives the kernel launches, by dtype, since the test began."""
    from ge_plugin.native import default_library

    before = Counter(default_library().launch_counts())
    return lambda: dict(Counter(default_library().launch_counts()) - before)


@pytest.fixture
def child_environment():
    """Makes a child process import the same packages as the tests, installed or not."""
    import ge_plugin

    roots = [str(Path(ge_plugin.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, roots))}
