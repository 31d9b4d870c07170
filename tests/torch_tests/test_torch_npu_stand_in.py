"""The NPU kernel's calls, against a strict stand-in for torch_npu and aclnn."""

import functools
import json
import os
import sys
from importlib.machinery import ModuleSpec

import pytest

torch = pytest.importorskip("torch")

from kernel_cases import DTYPES, MIXED, SHAPES, VIEWS, assert_is_sum, sample  # noqa: E402
from loaded_cases import (  # noqa: E402
    AFFINE,
    ATTRIBUTES,
    BUMP,
    LISTS,
    affine,
    assert_same,
    lists,
    shapes_of_lists,
    vectors,
)
from stand_ins import fake_aclnn  # noqa: E402

from ge_plugin import MissingCannError, ToolError  # noqa: E402
from ge_plugin.cann.direct import library_path  # noqa: E402
from ge_plugin.cann.sources import sources_of  # noqa: E402
from ge_plugin.cann.template_build import TBE  # noqa: E402
from ge_plugin.cann.toolkit import find_toolkit  # noqa: E402
from ge_plugin.project.operator import ADD_CUSTOM  # noqa: E402
from ge_plugin.torch import aclnn, load, npu, vendor  # noqa: E402
from ge_plugin.torch.loading import ADD_CUSTOM_BINDING  # noqa: E402
from onnx_export.torch.registration import dtype_name  # noqa: E402

SEARCH_PATH = "ASCEND_CUSTOM_OPP_PATH"


def on_npu(function):
    """What the dispatcher does for torch_npu's tensors."""
    overload = getattr(torch.ops.custom, function.__name__).default
    return functools.partial(
        overload.redispatch, torch.DispatchKeySet(torch.DispatchKey.PrivateUse1)
    )


add = functools.partial(npu.run, ADD_CUSTOM_BINDING)


@pytest.fixture(scope="session")
def library(tmp_path_factory, acl_headers):
    return fake_aclnn.build(tmp_path_factory.mktemp("aclnn"), acl_headers)


def write_package(folder, library, op_type="AddCustom"):
    (folder / "op_api/lib").mkdir(parents=True)
    (folder / "op_api/lib/libcust_opapi.so").symlink_to(library)
    for unit in ("ascend910b", "ascend310p"):
        info = folder / TBE / f"config/{unit}/aic-{unit}-ops-info.json"
        info.parent.mkdir(parents=True)
        info.write_text(json.dumps({op_type: {}}))
    return folder


@pytest.fixture
def package(tmp_path, library, monkeypatch):
    home = tmp_path / "cann"
    (home / "lib64").mkdir(parents=True)
    for name in ("libascendcl.so", "libnnopbase.so"):
        (home / "lib64" / name).symlink_to(library)
    folder = write_package(tmp_path / "算子 包" / sources_of(ADD_CUSTOM).vendor, library)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(home))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv(SEARCH_PATH, str(folder))
    return folder


@pytest.fixture
def torch_npu(package, monkeypatch):
    module = fake_aclnn.TorchNpu("Ascend910B4")
    module.__spec__ = ModuleSpec("torch_npu", None)  # importlib's find_spec asks for it
    monkeypatch.setitem(sys.modules, "torch_npu", module)
    npu._kernel.cache_clear()
    yield module
    npu._kernel.cache_clear()


@pytest.fixture
def cann(library, torch_npu):
    stand_in = fake_aclnn.Aclnn(library, torch_npu)
    yield stand_in
    stand_in.require_clean()


@pytest.fixture
def pair(torch_npu):
    return torch_npu.tensor(sample((6, 6))), torch_npu.tensor(sample((6, 6), seed=1))


def test_the_dispatcher_sends_npu_tensors_to_aclnn(cann, pair):
    assert_is_sum(on_npu(load())(*pair), *pair)
    assert len(cann.launches) == 1


@pytest.mark.parametrize("dtype", DTYPES, ids=dtype_name)
@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_dtypes_and_shapes(cann, torch_npu, dtype, shapes):
    x, y = sample(shapes[0], dtype), sample(shapes[1], dtype, seed=1)
    operands = torch_npu.tensor(x), torch_npu.tensor(y)
    z = add(*operands)
    assert_is_sum(z, x, y)
    in_place = [[each.data_ptr() for each in (*operands, z)]] if z.numel() else []
    assert [[each.address for each in launch] for launch in cann.launches] == in_place


@pytest.mark.parametrize("dtypes", MIXED, ids=str)
def test_mixed_precision(cann, torch_npu, dtypes):
    x, y = map(sample, ((40, 1), (40, 40)), dtypes)
    assert_is_sum(add(torch_npu.tensor(x), torch_npu.tensor(y)), x, y)
    assert len(cann.launches) == 1


@pytest.mark.parametrize("view", VIEWS)
def test_views(cann, pair, view):
    x, y = VIEWS[view](*pair)
    assert_is_sum(add(x, y), x, y)


def test_a_private_format_is_cast_first(cann, torch_npu, pair):
    x = sample((6, 6), seed=2)
    assert_is_sum(add(torch_npu.tiled(x), pair[1]), x, pair[1])


@pytest.mark.parametrize("workspace_size", [0, 1 << 20])
def test_each_call_takes_the_current_stream_and_a_new_executor(
    cann, torch_npu, pair, workspace_size
):
    cann.workspace_size = workspace_size
    for _ in range(3):
        torch_npu.streams[fake_aclnn.DEVICE] += 8
        assert_is_sum(add(*pair), *pair)
    assert len(cann.launches) == 3


@pytest.mark.parametrize(
    ("function", "status", "message"),
    [
        ("aclCreateTensor", 0, "aclCreateTensor returned nothing"),
        ("aclnnAddCustomGetWorkspaceSize", 561003, "561003: CANN found no kernel"),
        ("aclnnAddCustom", 361001, "aclnnAddCustom failed with 361001"),
    ],
)
def test_a_failed_call_is_explained_and_leaks_nothing(cann, pair, function, status, message):
    cann.failures[function] = status
    with pytest.raises(ToolError, match=f"{message}.*\nACL says: EZ9999"):
        add(*pair)
    cann.failures.clear()
    assert_is_sum(add(*pair), *pair)


def test_no_memory_for_the_workspace_leaks_nothing(cann, torch_npu, pair):
    torch_npu.out_of_workspace = True
    with pytest.raises(torch.OutOfMemoryError):
        add(*pair)


def test_a_failed_queue_stops_the_launch(cann, torch_npu, pair):
    torch_npu.queue_failed = True
    with pytest.raises(ToolError, match="an earlier operator has failed"):
        add(*pair)


def test_a_dtype_that_the_chip_lacks_is_refused(cann, torch_npu):
    torch_npu.npu.get_device_name = lambda: "Ascend310P3"
    x = torch_npu.tensor(sample((2,), torch.bfloat16))
    with pytest.raises(RuntimeError, match=r"bfloat16 on Ascend310P3\. Convert to one of float"):
        add(x, x)


def test_a_missing_package_names_the_command(cann, pair, monkeypatch):
    monkeypatch.delenv(SEARCH_PATH)
    with pytest.raises(MissingCannError, match="addcustom install --soc Ascend910B4"):
        add(*pair)


def test_an_installed_package_is_found(cann, pair, library, tmp_path, monkeypatch):
    monkeypatch.delenv(SEARCH_PATH)
    folder = write_package(tmp_path / "cann/opp/vendors" / sources_of(ADD_CUSTOM).vendor, library)
    folder.with_name("config.ini").write_text(f"load_priority=gone,{folder.name}\n")
    assert_is_sum(add(*pair), *pair)


def test_a_cached_build_joins_the_search_path_once(cann, pair, package, monkeypatch):
    monkeypatch.setenv(SEARCH_PATH, "theirs")
    monkeypatch.setattr(vendor, "find_cached_vendor_dirs", lambda *_: [package])
    vendor.expose_cached_builds(ADD_CUSTOM)
    assert_is_sum(add(*pair), *pair)
    assert os.environ[SEARCH_PATH] == f"{package}:theirs"


def test_another_vendors_operator_is_refused(cann, pair, package, library, tmp_path, monkeypatch):
    monkeypatch.setenv(SEARCH_PATH, f"{write_package(tmp_path / 'sample', library)}:{package}")
    with pytest.raises(ToolError, match=r"from another vendor, .*sample"):
        add(*pair)


def test_a_package_without_its_library_is_explained(cann, pair, package):
    (package / "op_api/lib/libcust_opapi.so").unlink()
    with pytest.raises(ToolError, match=r"cannot load the aclnn API: .*libcust_opapi"):
        add(*pair)


@pytest.fixture
def install(cann, library, project_cache, tmp_path, monkeypatch):
    def install(project, **options):
        folder = write_package(tmp_path / project.name, library, project.name.title())
        monkeypatch.setenv(SEARCH_PATH, str(folder))
        monkeypatch.setenv("XDG_CACHE_HOME", str(project_cache))
        return on_npu(load(project, **options))

    return install


def plain(result):
    return [each.as_subclass(torch.Tensor) for each in result]


@pytest.mark.parametrize("attributes", [{"steps": -(2**20)}, ATTRIBUTES], ids=["defaults", "given"])
def test_attributes_and_several_outputs(install, torch_npu, attributes):
    x, bias = sample((3, 5)), sample((3, 5), seed=1)
    result = install(AFFINE)(torch_npu.tensor(x), torch_npu.tensor(bias), **attributes)
    assert_same(plain(result), affine(x, bias, **attributes))


def test_null_ports_and_inputs_from_the_host(install, cann, torch_npu):
    x, on_host = sample((3, 5)), (torch.tensor(3.0), torch.tensor([2]))
    y = install(AFFINE, outputs="y")(torch_npu.tensor(x), None, *on_host, steps=1)
    assert_same(plain([y]), affine(x, None, *on_host, steps=1)[:1])
    assert [each is None for each in cann.launches[0]] == [False, True, False, True]


def test_lists_and_a_failure_among_them(install, cann, torch_npu):
    op, xs = install(LISTS, shapes=shapes_of_lists), vectors(3, 9)
    ys, total = lists(xs)
    assert_same(plain(op([*map(torch_npu.tensor, xs)])), [*ys, total])
    cann.failures["aclCreateTensorList"] = 0
    with pytest.raises(ToolError, match="aclCreateTensorList returned nothing"):
        op([*map(torch_npu.tensor, xs)])


def test_an_operator_in_place_gets_a_copy_in_its_own_format(install, cann, torch_npu):
    cann.formats, values = {0}, torch.arange(8, dtype=torch.int32)
    x = torch_npu.tensor(values)
    assert_same(plain([install(BUMP)(x), x]), [values + 1, values])


def test_a_projects_missing_package_names_its_command(install, torch_npu, monkeypatch):
    op = install(BUMP)
    monkeypatch.delenv(SEARCH_PATH)
    with pytest.raises(MissingCannError, match=r"install --soc Ascend910B4 '?--project=.*bump"):
        op(torch_npu.tensor(torch.ones(8, dtype=torch.int32)))


def test_a_direct_library_that_cannot_be_loaded_leaves_aclnn(cann, pair):
    path = library_path(ADD_CUSTOM, find_toolkit(), ADD_CUSTOM.chip("910B4"))
    path.parent.mkdir(parents=True)
    path.write_text("cut short")
    with pytest.warns(match="cannot load the direct launch.*through aclnn instead"):
        assert_is_sum(add(*pair), *pair)
    assert len(cann.launches) == 1


def wrong_stream(patch, module):
    patch(module._C, "_npu_getCurrentRawStream", lambda _: module.drained_stream(0))


def no_drain(patch, module):
    patch(module._C, "_npu_getCurrentRawStream", module.streams.get)


def no_device_guard(patch, module):
    patch(module.npu, "device", lambda _: module.device(0))


def reused_executor(patch, module):
    launch = aclnn.Call.launch
    patch(aclnn.Call, "launch", lambda *arguments: [launch(*arguments) for _ in range(2)])


def bad_strides(patch, module):
    patch(aclnn, "math", type("math", (), {"prod": len}))


def leak(patch, module):
    npu._kernel(ADD_CUSTOM_BINDING, "auto")._api._functions["aclDestroyTensor"] = lambda _: 0


@pytest.mark.parametrize(
    ("mistake", "rule"),
    [
        (wrong_stream, "wrong stream"),
        (no_drain, "ahead of queued work"),
        (no_device_guard, "wrong device"),
        (reused_executor, "used up"),
        (bad_strides, "strides"),
        (leak, "leaked"),
    ],
)
def test_the_stand_in_catches(mistake, rule, library, torch_npu, pair, monkeypatch):
    stand_in = fake_aclnn.Aclnn(library, torch_npu)
    mistake(monkeypatch.setattr, torch_npu)
    with pytest.raises((ToolError, ValueError), match=rule):
        add(*pair)
        stand_in.require_clean()
