"""CPU tensors run the Ascend C kernel, in place."""

from concurrent.futures import ThreadPoolExecutor

import pytest

torch = pytest.importorskip("torch")

from kernel_cases import DTYPES, MIXED, SHAPES, VIEWS, assert_is_sum, sample  # noqa: E402

from ge_plugin.torch import add_custom, cpu  # noqa: E402
from onnx_export.torch.registration import dtype_name  # noqa: E402


@pytest.mark.parametrize("dtype", DTYPES, ids=dtype_name)
@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_each_dtype_and_shape_is_one_launch(dtype, shapes, launches):
    x, y = sample(shapes[0], dtype), sample(shapes[1], dtype, seed=1)
    z = add_custom(x, y)
    assert_is_sum(z, x, y)
    assert launches() == ({dtype_name(dtype): 1} if z.numel() else {})


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int8], ids=dtype_name)
@pytest.mark.parametrize("view", VIEWS)
def test_views(view, dtype, launches):
    x, y = VIEWS[view](sample((6, 6), dtype), sample((6, 6), dtype, seed=1))
    assert_is_sum(add_custom(x, y), x, y)
    assert launches() == {dtype_name(dtype): 1}


@pytest.mark.parametrize("dtypes", MIXED, ids=str)
@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_mixed_precision_and_its_gradients_are_those_of_torch_add(dtypes, shapes):
    for ordered in shapes, shapes[::-1]:
        operands = [each.requires_grad_() for each in map(sample, ordered, dtypes, (0, 1))]
        ours, theirs = add_custom(*operands), torch.add(*operands)
        weights = sample(theirs.shape, theirs.dtype, seed=2)
        found, expected = ([z, *torch.autograd.grad(z, operands, weights)] for z in (ours, theirs))
        torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_mixed_precision_under_opcheck_and_transforms():
    x, y = sample((3, 5), torch.bfloat16), sample((5,), seed=1)
    operands = x.clone().requires_grad_(), y.clone().requires_grad_()
    torch.library.opcheck(torch.ops.custom.add_custom, operands)
    for transform in (
        lambda add: torch.func.grad(lambda x, y: add(x, y).square().sum(), (0, 1)),
        lambda add: torch.func.vmap(add, (0, None)),
        lambda add: torch.compile(lambda x, y: add(x, y[0]), backend="aot_eager", fullgraph=True),
    ):
        found, expected = (transform(add)(x, y) for add in (add_custom, torch.add))
        torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_a_lazily_negated_view_keeps_its_sign():
    x = torch.complex(sample((1,)), sample((1,), seed=1)).conj().imag
    assert x.is_neg()
    assert_is_sum(add_custom(x, x), x, x)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=dtype_name)
@pytest.mark.parametrize("view", ["offset", "one expanded", "expanded across"])
def test_the_kernel_gets_the_tensors_own_memory(view, dtype, monkeypatch):
    seen, launcher = [], cpu._launcher

    def spy(*types):
        return lambda *addresses: (seen.append(addresses), launcher(*types)(*addresses))

    monkeypatch.setattr(cpu, "_launcher", spy)
    x, y = VIEWS[view](sample((6, 6), dtype), sample((6, 6), dtype, seed=1))
    z = add_custom(x, y)
    copied = view == "expanded across"  # a column of x is not dense; y still is
    assert [address == t.data_ptr() for address, t in zip(*seen, (x, y, z), strict=True)] == [
        not copied,
        True,
        True,
    ]


def test_threads_that_share_shapes_get_their_own_sums(launches):
    pairs = [(sample((9999,), seed=i), sample((9999,), seed=100 + i)) for i in range(64)]
    with ThreadPoolExecutor(4) as pool:
        sums = list(pool.map(lambda pair: add_custom(*pair), pairs))
    for z, (x, y) in zip(sums, pairs, strict=True):
        assert_is_sum(z, x, y)
    assert launches() == {"float32": 64}


@pytest.mark.parametrize("view", ["transposed", "one expanded", "offset"])
def test_opcheck(view, launches):
    operands = VIEWS[view](sample((6, 6)), sample((6, 6), seed=1))
    torch.library.opcheck(
        torch.ops.custom.add_custom, tuple(each.detach().requires_grad_() for each in operands)
    )
    assert launches()["float32"] > 0


def test_a_compiled_function_trains_through_the_kernel(launches):
    compiled = torch.compile(add_custom, backend="aot_eager", dynamic=True, fullgraph=True)
    for rows in (3, 7):
        x, bias = sample((rows, 5)), sample((5,)).requires_grad_()
        z = compiled(x, bias)
        z.sum().backward()
        assert_is_sum(z, x, bias)
        assert bias.grad.tolist() == [rows] * 5
    assert launches() == {"float32": 2}


def test_bad_operands_never_reach_the_kernel(launches):
    with pytest.raises(RuntimeError, match="one dtype"):
        add_custom(torch.ones(2), torch.ones(2, dtype=torch.int32))
    with pytest.raises(RuntimeError, match="cannot broadcast"):
        add_custom(torch.ones(2), torch.ones(3))
    assert launches() == {}
