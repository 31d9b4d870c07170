"""The direct launch, against stand-ins for bisheng and torch_npu. The real kernel runs, checked."""

import functools
import json
import os
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

import pytest
from click.testing import CliRunner

torch = pytest.importorskip("torch")

from kernel_cases import DTYPES, MIXED, SHAPES, VIEWS, assert_is_sum, sample  # noqa: E402
from stand_ins import fake_aclnn, fake_bisheng  # noqa: E402
from stand_ins.fake_toolkit import make_toolkit  # noqa: E402

from ge_plugin import MissingCannError, ToolError, UsageError  # noqa: E402
from ge_plugin.cann.direct import library_path  # noqa: E402
from ge_plugin.cann.toolkit import find_toolkit  # noqa: E402
from ge_plugin.cli import main  # noqa: E402
from ge_plugin.project.operator import ADD_CUSTOM  # noqa: E402
from ge_plugin.torch import direct, npu, set_npu_route  # noqa: E402
from onnx_export.torch.registration import dtype_name  # noqa: E402

# What the dispatcher does for torch_npu's tensors.
add = functools.partial(
    torch.ops.custom.add_custom.default.redispatch,
    torch.DispatchKeySet(torch.DispatchKey.PrivateUse1),
)


def build(*arguments):
    result = CliRunner().invoke(main, ["build", *arguments])
    assert result.exit_code == 0, result.output
    return result.output


def libraries(*arguments):
    output = build("--json", *arguments)
    return json.loads(output[output.index("{") :])["direct_libraries"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("direct") / "昇腾 $x"
    fake_bisheng.install(make_toolkit(folder / "cann", version="9.0.0"))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ASCEND_")]:
            patch.delenv(name)
        patch.setenv("ASCEND_HOME_PATH", str(folder / "cann"))
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        # A2 and A3 share one, and a 310P has none.
        (path,) = libraries("--soc", "910B4,910_9391,310P3")
        yield Path(path)


@pytest.fixture
def torch_npu(library, monkeypatch):
    module = fake_aclnn.TorchNpu("Ascend910B4")
    module.__spec__ = ModuleSpec("torch_npu", None)
    module.current_device = fake_aclnn.DEVICE
    monkeypatch.setitem(sys.modules, "torch_npu", module)
    monkeypatch.setattr(npu, "_route", "auto")
    npu._kernel.cache_clear()
    yield module
    npu._kernel.cache_clear()


@pytest.fixture(autouse=True)
def runtime(library, torch_npu):
    return fake_aclnn.Runtime(library, torch_npu)


@pytest.fixture
def tilings(monkeypatch):
    made, tile = [], direct.Library.tile
    monkeypatch.setattr(direct.Library, "tile", lambda *given: made.append(given) or tile(*given))
    return made


@pytest.fixture
def pair(torch_npu):
    """Their plan is cached, so what a test varies must be noticed on the short way."""
    x, y = (torch_npu.tensor(sample((6, 6), seed=seed)) for seed in (0, 1))
    assert_is_sum(add(x, y), x, y)
    return x, y


@pytest.mark.parametrize("dtype", DTYPES, ids=dtype_name)
def test_dtypes_and_shapes_are_each_tiled_once(runtime, torch_npu, tilings, dtype):
    expected = []
    for seed in (0, 2):
        for x_shape, y_shape in SHAPES:
            x, y = sample(x_shape, dtype, seed), sample(y_shape, dtype, seed + 1)
            operands = torch_npu.tensor(x), torch_npu.tensor(y)
            z = add(*operands)
            assert_is_sum(z, x, y)
            expected += [[each.data_ptr() for each in (*operands, z)]] if z.numel() else []
    assert runtime.launches == expected
    assert len(tilings) == len(expected) // 2


def test_a_plan_serves_no_other_dtype_or_order(torch_npu):
    for dtype in (torch.float32, torch.int32, torch.float16, torch.bfloat16):
        x, y = (torch_npu.tensor(sample(shape, dtype)) for shape in ((40, 1), (40, 40)))
        assert_is_sum(add(x, y), x, y)
        assert_is_sum(add(y, x), x, y)


@pytest.mark.parametrize("dtypes", MIXED, ids=str)
def test_mixed_precision_with_a_new_plan_and_a_cached_one(torch_npu, dtypes):
    x, y = map(torch_npu.tensor, map(sample, ((40, 1), (40, 40)), dtypes))
    for _ in range(2):
        assert_is_sum(add(x, y), x, y)


def test_the_cache_of_plans_is_bounded(torch_npu, tilings, monkeypatch):
    monkeypatch.setattr(npu, "_MAX_PLANS", 2)
    for size in (1, 2, 1, 3, 1):
        x = torch_npu.tensor(sample((size,)))
        assert_is_sum(add(x, x), x, x)
    assert len(tilings) == 4


@pytest.mark.parametrize("view", VIEWS)
def test_views(pair, view):
    x, y = VIEWS[view](*pair)
    for _ in range(2):
        assert_is_sum(add(x, y), x, y)


def test_a_private_format_is_cast_first(torch_npu, pair):
    x = sample((6, 6), seed=2)
    assert_is_sum(add(torch_npu.tiled(x), pair[1]), x, pair[1])
    assert_is_sum(add(pair[1], torch_npu.tiled(x)), x, pair[1])


def test_each_call_takes_the_current_stream_of_its_own_device(torch_npu, pair):
    for current in (0, fake_aclnn.DEVICE):
        torch_npu.current_device = current
        torch_npu.streams[fake_aclnn.DEVICE] += 8
        assert_is_sum(add(*pair), *pair)
        assert torch_npu.current_device == current


def test_operands_that_differ_from_the_cached_ones_are_still_refused(torch_npu, pair):
    with pytest.raises(RuntimeError, match="tensors of one dtype"):
        add(pair[0], torch_npu.tensor(sample((6, 6), torch.int32)))
    with pytest.raises(RuntimeError, match="cannot broadcast"):
        add(pair[0], torch_npu.tensor(sample((5, 6))))
    with pytest.raises(RuntimeError, match="on one device"):
        add(pair[0], torch.empty(6, 6, device="meta"))


def test_only_the_launchs_own_failure_is_raised(runtime, pair):
    runtime.failure = 207001
    with pytest.raises(ToolError, match=r"direct launch failed with 207001.*\nACL says: EZ9999"):
        add(*pair)
    runtime.failure = 0
    runtime.library.SetError(107000, b"of someone else's call")
    assert_is_sum(add(*pair), *pair)


def test_a_failed_queue_stops_the_launch(runtime, torch_npu, pair):
    torch_npu.queue_failed = True
    with pytest.raises(ToolError, match="an earlier operator has failed"):
        add(*pair)
    assert len(runtime.launches) == 1


def test_tiling_gives_its_reason(library):
    for dtype, reason in (("float32", "3 and 2 do not broadcast"), ("int4", "no kernel for int4")):
        with pytest.raises(ToolError, match=reason):
            direct.Library(library).tile(dtype, [3], dtype, [2])


@pytest.mark.parametrize("rule", ["ahead of queued work", "wrong stream", "gm-out-of-bounds"])
def test_the_stand_in_catches(rule, torch_npu, pair, monkeypatch):
    if rule == "gm-out-of-bounds":
        stale = npu._key(*pair)
        monkeypatch.setattr(npu, "_key", lambda *_: stale)
        pair = pair[0], torch_npu.tensor(sample((6,)))
    else:
        getter = {"wrong stream": lambda _: torch_npu.drained_stream(0)}.get(
            rule, torch_npu.streams.get
        )
        monkeypatch.setattr(torch_npu._C, "_npu_getCurrentRawStream", getter)
    with pytest.raises(ToolError, match=rule):
        add(*pair)


def test_the_route_can_be_chosen(runtime, pair):
    assert set_npu_route("aclnn") == "auto"
    with pytest.raises(ToolError, match="cannot load the aclnn API"):  # this toolkit has none
        add(*pair)
    assert set_npu_route("direct") == "aclnn"
    assert_is_sum(add(*pair), *pair)
    assert len(runtime.launches) == 2
    with pytest.raises(UsageError, match="expected one of auto, direct, aclnn"):
        set_npu_route("fast")


@pytest.mark.parametrize(
    ("soc", "message"),
    [
        ("Ascend950PR_9589", "not built. Run `addcustom build --soc Ascend950PR_9589`"),
        ("Ascend310P3", "no direct launch on Ascend310P3"),
    ],
)
def test_asking_for_a_direct_launch_that_is_missing(torch_npu, soc, message):
    torch_npu.npu.get_device_name = lambda: soc
    set_npu_route("direct")
    x = torch_npu.tensor(sample((2,)))
    with pytest.raises(MissingCannError, match=message):
        add(x, x)


def test_a_library_serves_one_toolkit_and_one_state_of_the_sources(library, tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_BISHENG_FAIL", "1")
    assert f"Direct launch for PyTorch: {library}" in build()
    chip, newer = ADD_CUSTOM.chip(None), find_toolkit(make_toolkit(tmp_path, version="9.1.0"))
    assert library_path(ADD_CUSTOM, newer, chip) != library
    asc, schedule = ADD_CUSTOM.direct_sources
    (tmp_path / asc.name).write_bytes(asc.read_bytes() + b"// edited")
    monkeypatch.setattr(type(ADD_CUSTOM), "direct_sources", (tmp_path / asc.name, schedule))
    assert library_path(ADD_CUSTOM, find_toolkit(), chip) != library


def test_a_compiler_that_refuses_leaves_the_package_and_a_note(monkeypatch):
    monkeypatch.setenv("FAKE_BISHENG_FAIL", "1")
    output = build("--soc", "950PR_9589")
    assert "Installer: " in output
    assert "Direct launch for" not in output
    note = next(line for line in output.splitlines() if "through aclnn" in line)
    assert "unsupported option" in Path(note.split("The log is ")[1]).read_text()
