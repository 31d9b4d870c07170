"""File handling that the build cache and installation share."""

import fcntl
import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ge_plugin.cann.toolkit import CUSTOM_OPP_PATH
from ge_plugin.errors import UsageError

SET_ENV = "bin/set_env.bash"


@contextmanager
def locked(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Keep other processes and threads out. The lock ends with its process, however that ends."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)  # NFS locks only writable files
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def require_listable(folder: Path, remedy: str) -> None:
    if os.pathsep in str(folder):
        raise UsageError(f"{folder} holds a colon, so {CUSTOM_OPP_PATH} cannot name it; {remedy}")


def write_set_env(vendor_dir: Path, final_dir: Path) -> None:
    """The installer's script names the folder it was unpacked in; this one names `final_dir`."""
    folders = {CUSTOM_OPP_PATH: final_dir, "LD_LIBRARY_PATH": final_dir / "op_api/lib"}
    lines = (
        f'export {name}={shlex.quote(str(folder))}"${{{name}:+:${name}}}"\n'
        for name, folder in folders.items()
    )
    script = vendor_dir / SET_ENV
    script.parent.mkdir(exist_ok=True)
    script.unlink(missing_ok=True)
    script.write_bytes(os.fsencode("".join(lines)))
