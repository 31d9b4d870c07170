import subprocess
import sys

import pytest

from onnx_export import OnnxExportError

torch = pytest.importorskip("torch")

import ge_plugin.torch  # noqa: E402, F401
from onnx_export.torch import add_custom  # noqa: E402

SHAPES = [((2, 3), (2, 3)), ((5, 1, 4), (3, 4)), ((), (2, 3)), ((0, 3), (1, 3)), ((), ())]

# An old PyTorch launches for each of the five samples.
VMAP_LAUNCHES = 1 if torch.__version__ >= "2.6" else 5


def operands(shapes, dtype=torch.float32):
    torch.manual_seed(0)
    return tuple(torch.randn(shape).to(dtype).requires_grad_() for shape in shapes)


@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_opcheck(shapes):
    torch.library.opcheck(torch.ops.custom.add_custom.default, operands(shapes))


def test_opcheck_with_transposed_bfloat16():
    x, y = operands([(4, 3), (4,)], torch.bfloat16)
    torch.library.opcheck(torch.ops.custom.add_custom.default, (x.detach().t(), y))


@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_first_and_second_gradients_are_those_of_torch_add(shapes):
    def gradients(add):
        inputs = operands(shapes)
        first = torch.autograd.grad(add(*inputs).pow(3).sum(), inputs, create_graph=True)
        return first, torch.autograd.grad(sum(g.sum() for g in first), inputs)

    torch.testing.assert_close(gradients(add_custom), gradients(torch.add), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("shapes", "axes"),
    [
        (((5, 3), (5, 3)), (0, 0)),
        (((5,), (2, 3)), (0, None)),
        (((2, 1), (3, 5)), (None, 1)),
        (((3, 5), (4, 5, 1)), (1, 1)),
    ],
    ids=str,
)
def test_vmap_is_one_launch(shapes, axes, launches):
    inputs = operands(shapes)
    results = [torch.vmap(add, axes)(*inputs) for add in (add_custom, torch.add)]
    torch.testing.assert_close(*results, rtol=0, atol=0)
    torch.testing.assert_close(*(torch.autograd.grad(z.square().sum(), inputs) for z in results))
    assert launches() == {"float32": VMAP_LAUNCHES}


TRANSFORMS = {
    "grad": lambda f: torch.func.grad(f, (0, 1)),
    "per-sample grad": lambda f: torch.vmap(torch.func.grad(f, 1), (0, None)),
    "grad of vmap": lambda f: torch.func.grad(lambda *xy: torch.vmap(f, (0, None))(*xy).sum(), 1),
    "second derivative": lambda f: torch.func.jacrev(torch.func.jacrev(f)),
    "compiled vmap": lambda f: torch.compile(
        torch.vmap(f, (0, None)), backend="aot_eager", fullgraph=True
    ),
    "functionalize": torch.func.functionalize,
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_function_transforms_give_what_they_give_for_torch_add(transform, launches):
    def transformed(add):
        function = TRANSFORMS[transform](lambda x, y: add(x, y).pow(3).sum())
        return function(*operands([(5, 1, 4), (3, 4)]))

    torch.testing.assert_close(transformed(add_custom), transformed(torch.add))
    batched = "vmap" in transform or transform == "per-sample grad"
    assert launches() == {"float32": VMAP_LAUNCHES if batched else 1}


def test_one_compiled_graph_trains_at_every_batch_size(launches):
    from torch._dynamo.testing import CompileCounterWithBackend

    backend = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(
        lambda x, y: add_custom(x, y).relu(), backend=backend, dynamic=True, fullgraph=True
    )
    for batch in 2, 7:
        inputs = operands([(batch, 1, 4), (3, 4)])
        results = compiled(*inputs), torch.add(*inputs).relu()
        torch.testing.assert_close(*results, rtol=0, atol=0)
        torch.testing.assert_close(*(torch.autograd.grad(z.sum(), inputs) for z in results))
    assert backend.frame_count == 1
    assert sum(launches().values()) == 2


def test_the_default_compiler_calls_the_kernel(launches):
    x, y = (operand.detach() for operand in operands([(4, 5), (4,)]))
    compiled = torch.compile(add_custom, dynamic=True, fullgraph=True)
    assert torch.equal(compiled(x, y[:, None]), x + y[:, None])
    assert sum(launches().values()) == 1


class Residual(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 4)

    def forward(self, x):
        return add_custom(self.layer(x), x)


@pytest.mark.parametrize("compiled", [False, True])
def test_a_residual_trains_under_autocast_as_with_plus(compiled, launches):
    module, (x,) = Residual(), operands([(3, 4)])
    run = torch.compile(module, backend="aot_eager", fullgraph=True) if compiled else module
    with torch.autocast("cpu"):
        results = run(x), module.layer(x) + x
    gradients = [torch.autograd.grad(z.square().sum(), [x, module.layer.bias]) for z in results]
    torch.testing.assert_close(*results, rtol=0, atol=0)
    torch.testing.assert_close(*gradients, rtol=0, atol=0)
    assert launches() == {"bfloat16": 1}  # counted by x, which no cast has widened


def test_autocast_promotes_only_mixed_floats():
    half = torch.ones(2, dtype=torch.bfloat16)
    with torch.autocast("cpu"):
        for y in half, half.half(), torch.tensor(2.0):
            torch.testing.assert_close(torch.ops.custom.add_custom(half, y), half + y)
        with pytest.raises(OnnxExportError, match="one dtype"):
            add_custom(half, half.int())


@pytest.mark.parametrize("capture", [torch.fx.symbolic_trace, torch.jit.script])
def test_fx_and_torchscript_keep_the_operator(capture, launches):
    module, (x,) = Residual(), operands([(3, 4)])
    assert torch.equal(capture(module)(x), module.layer(x) + x)
    assert launches() == {"float32": 1}


def test_torch_export_keeps_the_operator_and_the_batch_size():
    class Sum(torch.nn.Module):
        def forward(self, x, y):
            return add_custom(x, y)

    shapes = ({0: torch.export.Dim("N")}, None)
    program = torch.export.export(Sum(), operands([(2, 1, 4), (3, 4)]), dynamic_shapes=shapes)
    assert torch.ops.custom.add_custom.default in [node.target for node in program.graph.nodes]
    for batch in 1, 9:
        x, y = operands([(batch, 1, 4), (3, 4)])
        assert torch.equal(program.module()(x, y), x + y)


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (torch.ones(2).bfloat16(), torch.ones(2).half(), "bfloat16 and y is torch.float16"),
        (torch.ones(()), torch.ones(2).half(), "no dimensions does not widen the other"),
        (torch.ones(2).double(), torch.ones(2).double(), "not take torch.float64.*bfloat16"),
        (torch.ones(2).bool(), torch.ones(2), "x is torch.bool and y is torch.float32"),
        (torch.ones([1] * 9), torch.ones(2), "at most 8 dimensions, found 9"),
        (torch.ones(2, 3), torch.ones(4), r"broadcast the shapes \[2, 3\] and \[4\]"),
    ],
)
def test_bad_operands_are_refused(x, y, message, device):
    with pytest.raises(OnnxExportError, match=message):
        torch.ops.custom.add_custom(x.to(device), y.to(device))


def test_mixed_devices_and_numbers_are_refused():
    with pytest.raises(RuntimeError, match="x is on cpu and y is on meta"):
        add_custom(torch.ones(2), torch.ones(2, device="meta"))
    with pytest.raises(RuntimeError, match="y is of type float"):
        add_custom(torch.ones(2), 1.0)


def test_a_sparse_tensor_is_refused():
    with pytest.raises(OnnxExportError, match=r"y is torch\.sparse_coo.*to_dense"):
        add_custom(torch.ones(2), torch.ones(2).to_sparse())


def test_forward_mode_raises_instead_of_giving_zero():
    x = torch.ones(2)
    with pytest.raises(OnnxExportError, match="no forward-mode derivative"):
        torch.func.jvp(add_custom, (x, x), (x, x))


def test_without_the_kernels_a_call_names_the_import(child_environment):
    script = """
import sys, torch
from onnx_export.torch import add_custom
assert "ge_plugin" not in sys.modules
add_custom(torch.ones(2), torch.ones(2))
"""
    result = subprocess.run(
        [sys.executable, "-c", script], env=child_environment, capture_output=True, text=True
    )
    assert "no kernel for cpu tensors. `import ge_plugin.torch`" in result.stderr
