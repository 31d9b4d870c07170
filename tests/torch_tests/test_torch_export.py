import numpy as np
import onnx
import onnxruntime
import pytest
from support import assert_same_bits

import ge_plugin
from onnx_export import OnnxExportError

torch = pytest.importorskip("torch")

from torch_versions import both_exporters, needs_dynamo  # noqa: E402

import ge_plugin.torch  # noqa: E402
from onnx_export.torch import add_custom, export, translation_table  # noqa: E402

BATCH = {"x": {0: "N"}, "y": None}


class Sum(torch.nn.Module):
    def forward(self, x, y):
        return add_custom(x, y)


class Rectified(torch.nn.Module):
    def forward(self, x, y):
        return add_custom(x.relu(), y).relu()


class Residual(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(32, 32), torch.nn.Dropout(), torch.nn.Linear(32, 32)
        )

    def forward(self, x):
        return x + self.layers(x)


@pytest.fixture
def path(tmp_path):
    torch.manual_seed(0)
    return tmp_path / "模型 one.onnx"


def operands(batch=2):
    return torch.randn(batch, 1, 4), torch.randn(3, 4)


def custom_nodes(model):
    return [n for n in model.graph.node if (n.domain, n.op_type) == ("custom", "AddCustom")]


def annotation(model, name):
    graph = model.graph
    value = next(v for v in (*graph.input, *graph.output, *graph.value_info) if v.name == name)
    tensor = value.type.tensor_type
    return tensor.elem_type, [dim.dim_param or dim.dim_value for dim in tensor.shape.dim]


def imports(model):
    return {entry.domain: entry.version for entry in model.opset_import}


def run(path, **feeds):
    with ge_plugin.InferenceSession(path) as session:
        return session.run(None, {name: value.numpy() for name, value in feeds.items()})[0]


@both_exporters
def test_the_node_is_typed_and_shaped_without_a_warning(dynamo, path, recwarn, capfd, launches):
    export(Rectified(), operands(), path, dynamic_shapes=BATCH, dynamo=dynamo)

    assert [w.message for w in recwarn if issubclass(w.category, UserWarning)] == []
    assert "shape inference" not in capfd.readouterr().err
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    assert [node.op_type for node in model.graph.node] == ["Relu", "AddCustom", "Relu"]
    assert imports(model) == {"": 18, "custom": 1}
    for name in custom_nodes(model)[0].output[0], model.graph.output[0].name:
        assert annotation(model, name) == (onnx.TensorProto.FLOAT, ["N", 3, 4])
    assert ge_plugin.check(path, input_shapes={"x": (5, 1, 4)}).ok
    x, y = operands(5)
    before = sum(launches().values())
    np.testing.assert_array_equal(run(path, x=x, y=y), (x.relu() + y).relu())
    assert sum(launches().values()) == before + 1


@needs_dynamo
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.int8], ids=str)
def test_both_exporters_give_the_same_node(dtype, path):
    args = tuple(operand.to(dtype) for operand in operands())
    shapes = ([torch.export.Dim("N"), None, torch.export.Dim.STATIC], None)
    found = []
    for dynamo in True, False:
        export(Sum(), args, path, dynamic_shapes=shapes, output_names=["z"], dynamo=dynamo)
        model = onnx.load(path)
        (node,) = model.graph.node
        node.ClearField("name")
        node.ClearField("metadata_props")
        found.append((node, [annotation(model, name) for name in "xyz"], imports(model)))
    assert found[0] == found[1]
    assert found[0][1][2] == (getattr(onnx.TensorProto, str(dtype)[6:].upper()), ["N", 3, 4])


@both_exporters
def test_plain_torch_onnx_export_writes_the_node(dynamo, path):
    options = {"input_names": ["x", "y"], "dynamic_axes": {"x": {0: "N"}}}
    if dynamo:
        options = {"dynamic_shapes": BATCH, "custom_translation_table": translation_table()}
    torch.onnx.export(
        Rectified().eval(), operands(), path, opset_version=18, dynamo=dynamo, **options
    )

    model = onnx.load(path)
    assert [node.op_type for node in model.graph.node] == ["Relu", "AddCustom", "Relu"]
    assert imports(model) == {"": 18, "custom": 1}
    x, y = operands(7)
    np.testing.assert_array_equal(run(path, x=x, y=y), (x.relu() + y).relu())


@pytest.mark.parametrize(
    ("dynamo", "opset"),
    [*(pytest.param(True, n, marks=needs_dynamo) for n in (17, 22)), (False, 11)],
)
def test_the_opset_is_the_one_asked_for(dynamo, opset, path):
    export(Rectified(), operands(), path, opset_version=opset, dynamo=dynamo)
    assert imports(onnx.load(path)) == {"": opset, "custom": 1}


@pytest.mark.parametrize(
    ("module", "args", "dynamo"),
    [
        pytest.param(torch.nn.LayerNorm(4), (torch.ones(2, 4),), True, marks=needs_dynamo),
        (Sum(), (torch.ones(2, dtype=torch.int8), torch.ones(2, dtype=torch.int8)), False),
    ],
)
def test_an_opset_out_of_reach_raises_and_keeps_the_old_file(module, args, dynamo, path):
    path.write_bytes(b"old")
    with pytest.raises(OnnxExportError, match="opset 13"):
        export(module, args, path, opset_version=13, dynamo=dynamo)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


@both_exporters
def test_ordinary_additions_are_replaced_on_request(dynamo, path, launches):
    module, x = Residual(), torch.randn(2, 32)
    module.layers[0].eval()
    modes = [part.training for part in module.modules()]

    result = export(module, x, path, dynamo=dynamo, replace_adds=True, fallback=False)

    assert [part.training for part in module.modules()] == modes
    assert [node.name for node in custom_nodes(onnx.load(path))] == result.replaced
    assert not result.model.functions
    np.testing.assert_allclose(run(path, x=x), module.eval()(x).detach(), atol=1e-6)
    assert sum(launches().values()) == 1


def test_ordinary_additions_stay_by_default_or_for_their_dtype(path):
    module, x = Residual(), torch.randn(2, 32)
    result = export(module, x, path, dynamo=False)
    assert (custom_nodes(result.model), result.skipped) == ([], [])
    result = export(module, x, path, dynamo=False, replace_adds=True, dtypes=["float16"])
    assert custom_nodes(result.model) == []
    assert ["float32" in skipped.reason for skipped in result.skipped] == [True]


@both_exporters
def test_nested_and_keyword_arguments_keep_their_dynamic_sizes(dynamo, path):
    class Nested(torch.nn.Module):
        def forward(self, pair, scale):
            return add_custom(*pair) * scale

    shapes = {"pair": ({0: "N"}, None), "scale": None}
    kwargs = {"scale": torch.ones(4)}
    result = export(
        Nested(), (operands(),), path, kwargs=kwargs, dynamic_shapes=shapes, dynamo=dynamo
    )
    found = {v.name: annotation(result.model, v.name)[1] for v in result.model.graph.input}
    assert found == {"pair_0": ["N", 1, 4], "pair_1": [3, 4], "scale": [4]}


def input_shapes(model):
    return [(value.name, annotation(model, value.name)[1]) for value in model.graph.input]


@both_exporters
def test_dynamic_shapes_may_come_in_any_order_and_count_axes_from_the_end(dynamo, path):
    shapes = {"y": {-2: "rows"}, "x": {0: "N"}}
    result = export(Sum(), operands(), path, dynamic_shapes=shapes, dynamo=dynamo)
    assert input_shapes(result.model) == [("x", ["N", 1, 4]), ("y", ["rows", 4])]


@both_exporters
@pytest.mark.parametrize("axis", [2, -3, "rows"])
def test_an_axis_that_the_tensor_lacks_is_refused(axis, dynamo, path):
    with pytest.raises(OnnxExportError, match=f"axis {axis!r} for y, which has rank 2"):
        export(Sum(), operands(), path, dynamic_shapes=(None, {axis: "N"}), dynamo=dynamo)


@both_exporters
def test_defaults_stay_constants_and_keywords_keep_their_names(dynamo, path):
    class Scaled(torch.nn.Module):
        def forward(self, x, scale=2.0, y=None, *, z):
            return add_custom(x * scale, y) - z

    (x, y), z = operands(), torch.randn(4)
    shapes = {"x": {0: "N"}, "y": {0: "rows"}, "z": None}
    options = {"kwargs": {"z": z, "y": y}, "dynamic_shapes": shapes, "dynamo": dynamo}
    result = export(Scaled(), x, path, **options)
    assert input_shapes(result.model) == [("x", ["N", 1, 4]), ("z", [4]), ("y", ["rows", 4])]
    np.testing.assert_array_equal(run(path, x=x, y=y, z=z), x * 2 + y - z)


@both_exporters
def test_the_last_argument_may_be_a_dict(dynamo, path):
    class Keyed(torch.nn.Module):
        def forward(self, pair):
            return add_custom(pair["x"], pair["y"])

    pair, shapes = dict(zip("xy", operands(), strict=True)), ({"y": None, "x": {0: "N"}},)
    result = export(Keyed(), (pair,), path, dynamic_shapes=shapes, dynamo=dynamo)
    assert input_shapes(result.model) == [("pair_x", ["N", 1, 4]), ("pair_y", [3, 4])]


@both_exporters
def test_a_missing_argument_is_named(dynamo, path):
    with pytest.raises(OnnxExportError, match=r"forward\(x, y\): missing .*'y'"):
        export(Sum(), torch.ones(2), path, dynamo=dynamo)


@both_exporters
def test_mixed_precision_and_bool_need_no_cast(dynamo, path):
    class Both(torch.nn.Module):
        def forward(self, x, y, p, q):
            return add_custom(add_custom(x, y).relu(), x), add_custom(p, q)

    x, y = operands()
    feeds = {"x": x.half(), "y": y, "p": x > 0, "q": y > 0}
    model = export(Both(), (*feeds.values(),), path, input_names=[*feeds], dynamo=dynamo).model

    assert sorted(node.op_type for node in model.graph.node) == [*["AddCustom"] * 3, "Relu"]
    expected = [((x.half() + y).relu() + x.half()).numpy(), ((x > 0) | (y > 0)).numpy()]
    arrays = {name: each.numpy() for name, each in feeds.items()}
    for session in ge_plugin.InferenceSession(path), onnxruntime.InferenceSession(str(path)):
        for found, wanted in zip(session.run(None, arrays), expected, strict=True):
            assert_same_bits(found, wanted)


@both_exporters
def test_mixed_precision_without_dimensions_has_the_dtype_of_torch_add(dynamo, path):
    class Scaled(torch.nn.Module):
        def forward(self, h, x, row):
            return add_custom(h, x) * 3, add_custom(x, h), add_custom(x, row)

    h, x, row = torch.tensor(1).half(), torch.tensor(1e-4), torch.arange(3).half()
    export(Scaled(), (h, x, row), path, input_names=["h", "x", "row"], dynamo=dynamo)
    feeds = {"h": h.numpy(), "x": x.numpy(), "row": row.numpy()}
    results = ge_plugin.InferenceSession(path).run(None, feeds)
    for found, wanted in zip(results, ((h + x) * 3, x + h, x + row), strict=True):
        assert_same_bits(found, wanted.numpy())


@both_exporters
def test_bad_operands_raise_the_operators_own_error(dynamo, path):
    with pytest.raises(OnnxExportError, match=r"^add_custom takes tensors of one dtype"):
        export(Sum(), (torch.ones(2), torch.ones(2).int()), path, dynamo=dynamo)


@pytest.mark.parametrize("args", [np.ones((2, 32)), {"x": torch.ones(2, 32)}])
def test_args_that_are_no_tuple_are_refused(args, path):
    with pytest.raises(OnnxExportError, match=f"a tuple .* found {type(args).__name__}"):
        export(Residual(), args, path)


@pytest.mark.parametrize(("dtypes", "replaced"), [(torch.float32, 1), ([torch.float16], 0)])
def test_options_take_pytorchs_dtypes_and_a_lone_name(dtypes, replaced, path):
    options = {"dtypes": dtypes, "input_names": "image", "output_names": "logits"}
    result = export(Residual(), torch.ones(2, 32), path, dynamo=False, replace_adds=True, **options)
    graph = result.model.graph
    assert [value.name for value in (*graph.input, *graph.output)] == ["image", "logits"]
    assert len(result.replaced) == replaced


def test_a_misspelt_dynamic_input_is_refused(path):
    with pytest.raises(OnnxExportError, match=r"'X'.*\['x', 'y'\]"):
        export(Sum(), operands(), path, dynamic_shapes={"X": {0: "N"}}, dynamo=False)


def test_a_traced_module_exports(path):
    traced = torch.jit.trace(Sum(), operands())
    assert len(custom_nodes(export(traced, operands(), path, dynamo=False).model)) == 1


@pytest.mark.skipif(torch.__version__ >= "2.7", reason="is about older PyTorch")
def test_an_old_pytorch_exports_by_default_and_names_what_needs_more(path):
    assert len(custom_nodes(export(Sum(), operands(), path).model)) == 1
    for attempt in (
        translation_table,
        lambda: export(Sum(), operands(), path, dynamo=True),
        lambda: export(torch.export.export(Sum(), operands()), (), path),
    ):
        with pytest.raises(OnnxExportError, match=r"needs PyTorch 2\.7 .* dynamo=False"):
            attempt()


@needs_dynamo
def test_an_exported_program_exports(path):
    program = torch.export.export(Sum(), operands())
    assert len(custom_nodes(export(program, (), path).model)) == 1
    with pytest.raises(OnnxExportError, match="dynamo=True"):
        export(program, (), path, dynamo=False)


@pytest.mark.parametrize("one_file", [True, False])
def test_external_weights_go_in_one_file_that_the_next_export_replaces(one_file, path, monkeypatch):
    original = torch.onnx.export

    def export_as_if_large(module, args, file, **options):
        original(module, args, file, **options)
        onnx.save(
            onnx.load(file), file, save_as_external_data=True, all_tensors_to_one_file=one_file
        )

    monkeypatch.setattr(torch.onnx, "export", export_as_if_large)
    x = torch.randn(2, 32)
    for module in Residual().eval(), Residual().eval():
        export(module, x, path, dynamo=False, replace_adds=True)
        assert {file.name for file in path.parent.iterdir()} == {path.name, f"{path.name}.data"}
        np.testing.assert_allclose(run(path, x=x), module(x).detach(), atol=1e-6)
