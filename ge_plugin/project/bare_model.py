"""The host model with no operator in it, which knows every chip and runs bare kernels."""

import functools
import shutil
import threading
from pathlib import Path

from ge_plugin.base.chips import find_chip
from ge_plugin.base.files import cache_root
from ge_plugin.base.installed import built_file
from ge_plugin.native.bare_kernel import BareModel
from ge_plugin.native.library import Json
from ge_plugin.project.modules import MODEL
from onnx_export.scratch import Scratch

_loading = threading.Lock()


def bare_model() -> BareModel:
    with _loading:
        return _loaded()[0]


def bare_model_folder() -> Path:
    """Where its kernels must be loaded from."""
    with _loading:
        return _loaded()[1].path


def modelled_chip(soc: str) -> Json:
    chips = bare_model().chips
    return chips[find_chip(soc, list(chips))]


@functools.cache
def _loaded() -> tuple[BareModel, Scratch]:
    (parent := cache_root() / "host/loaded").mkdir(parents=True, exist_ok=True)
    copies = Scratch("kernels-", parent)
    return BareModel(Path(shutil.copy(built_file(MODEL), copies.path))), copies
