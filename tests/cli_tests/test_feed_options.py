"""Inputs and outputs in the files that users have, and sizes by symbol."""

import json
import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from onnx import helper, numpy_helper
from support import add_custom, add_model, assert_same_bits, make_model, random_array, value

import ge_plugin
from ge_plugin.base.symbols import size_of, symbols_in
from ge_plugin.cli import main

X, Y = random_array((2, 3)), random_array((3,), seed=1)
CONVERT = "convert cache.onnx -o m.om --soc 910B4 --dry-run"


def cache_model():
    """A decoder's inputs: a cache of `past` positions, and a mask over those and the new one."""
    nodes = [
        helper.make_node("Concat", ["cache.0", "new"], ["all"], axis=1),
        add_custom("all", "the mask", "z", "add"),
    ]
    shapes = {"new": ["batch", 1], "cache.0": ["batch", "past"], "the mask": ["batch", "past + 1"]}
    return make_model(nodes, [value(n, shape=s) for n, s in shapes.items()], [value("z")])


@pytest.fixture(autouse=True)
def _models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(add_model(("n", 3)), "add.onnx")
    onnx.save(cache_model(), "cache.onnx")
    save_double("float32")


def save_double(dtype):
    inputs = [value("x", dtype, ["rows", 3])]
    onnx.save(make_model([add_custom("x", "x", "z")], inputs, [value("z", dtype)]), "double.onnx")


def invoke(command, status=0):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def result_of(command):
    invoke(f"run {command} -o z.npy")
    return np.load("z.npy")


def save_tensor(path, array, name=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    onnx.save_tensor(numpy_helper.from_array(array, name), path)


def test_npz_by_name_and_by_position():
    np.savez_compressed("named.npz", y=Y, x=X, label=np.arange(2))
    np.savez("numbered.npz", X, Y)
    for name in ("named", "numbered"):
        assert_same_bits(result_of(f"add.onnx --inputs {name}.npz"), X + Y)
    np.save("y.npy", 2 * Y)
    assert_same_bits(result_of("add.onnx --input y=y.npy --inputs named.npz"), X + 2 * Y)
    report = json.loads(invoke("verify add.onnx --inputs named.npz --json"))
    assert report["ok"] and report["input_shapes"] == {"x": [2, 3], "y": [3]}


def test_a_misspelt_array_is_named():
    np.savez("in.npz", x=X, Y=Y)
    assert "lacks 'y', and no input takes its 'Y'" in invoke("run add.onnx --inputs in.npz")


def test_test_data_folders():
    save_tensor("case/test_data_set_0/input_0.pb", X)
    save_tensor("case/test_data_set_0/input_1.pb", Y)
    save_tensor("case/test_data_set_0/output_0.pb", X + Y, "z")
    save_tensor("named/input_0.pb", Y, "y")
    save_tensor("named/input_1.pb", X, "x")
    Path("plain").mkdir()
    X.tofile("plain/x.bin")
    np.save("plain/y.npy", Y)
    for folder in ("case", "case/test_data_set_0", "named", "plain"):
        assert_same_bits(result_of(f"add.onnx --inputs {folder}"), X + Y)
    assert_same_bits(result_of("add.onnx --input named/input_0.pb --input named/input_1.pb"), X + Y)
    assert "would replace" in invoke("run add.onnx --inputs plain -o plain/y.npy", 2)
    Path("case/test_data_set_1").mkdir()
    assert "2 sets" in invoke("run add.onnx --inputs case", 2)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8"])
@pytest.mark.parametrize("suffix", ["npz", "npy", "BIN", "pb"])
def test_what_run_writes_feeds_the_next_run(dtype, suffix):
    save_double(dtype)
    x = random_array((5, 3), dtype)
    x.tofile("lr=1.bin")
    invoke(f"run double.onnx --input lr=1.bin -o z.{suffix}")
    invoke(f"run double.onnx --input z.{suffix} -o again.bin")
    assert Path("again.bin").read_bytes() == ((x + x) + (x + x)).tobytes()


def test_other_programs_read_what_run_writes():
    np.save("x.npy", X)
    invoke("run double.onnx --input x.npy -o z.pb")
    tensor = onnx.load_tensor("z.pb")
    assert tensor.name == "z"
    assert_same_bits(numpy_helper.to_array(tensor), X + X)


def test_one_of_several_outputs():
    nodes = [add_custom("x", "x", "a"), add_custom("a", "x", "b")]
    onnx.save(make_model(nodes, [value("x", shape=[2, 3])], [value("a"), value("b")]), "two.onnx")
    np.save("x.npy", X)
    assert "--output-name: 'a', 'b'" in invoke("run two.onnx -o z.npy", 2)
    assert not Path("z.npy").exists()
    assert_same_bits(result_of("two.onnx --input x.npy --output-name b"), X + X + X)


def test_raw_files_for_one_node():
    X.astype("float16").tofile("x.bin")
    command = "verify --dtype float16 --shape 2,3 --input x=x.bin --json"
    assert json.loads(invoke(command))["launches"] == {"float16": 1}


@pytest.mark.parametrize("verb", ["run", "verify"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("add.onnx --input x=short.bin", "has 20 bytes, but input 'x', float32[?,3], takes a mul"),
        ("add.onnx --input y=short.bin", "takes 12"),
        ("add.onnx --input y=short.NV12", "takes 12"),
        ("add.onnx --input x=cat.JPG", "decode and preprocess it"),
        ("cache.onnx --input cache.0=short.bin", "--input-shape or --dim"),
        ("add.onnx --input x=cut.pb", "not a whole ONNX TensorProto"),
        ("add.onnx --input x=empty.pb", "not a whole ONNX TensorProto"),
        ("add.onnx --input other.npz", "with --inputs"),
        ("add.onnx --inputs other.npz", "holds 'a', 'b', but the model's inputs are 'x', 'y'"),
        ("add.onnx --inputs cut.npz", "not a whole .npz"),
        ("add.onnx --inputs objects.npz", "never loaded"),
        ("add.onnx --inputs short.bin", "with --input"),
        ("add.onnx --inputs absent", "cannot read absent"),
        ("cache.onnx --dim pst=4", "no dimension 'pst'; theirs are: 'batch', 'past'"),
        ("cache.onnx --dim past", "expected NAME=SIZE"),
        ("cache.onnx --dim past=1~4", "expected NAME=SIZE"),
        ("cache.onnx --dim past=4 --dim past=5", "twice"),
        ("cache.onnx --dim past=4 --input-shape cache.0:1,5", "'cache.0' makes it 5"),
    ],
)
def test_refusals(verb, arguments, message):
    np.ones(5, "float32").tofile("short.bin")
    np.ones(5, "float32").tofile("short.NV12")
    Path("cat.JPG").write_bytes(b"\xff\xd8\xff\xe0" + bytes(8))
    np.savez("other.npz", a=X, b=Y)
    np.savez("objects.npz", x=np.array([{}]))
    Path("cut.npz").write_bytes(Path("other.npz").read_bytes()[:-30])
    Path("cut.pb").write_bytes(numpy_helper.from_array(X).SerializeToString()[:-3])
    Path("empty.pb").touch()
    assert message in invoke(f"{verb} {arguments}", 2)


def test_a_symbol_is_set_everywhere():
    assert result_of("cache.onnx").shape == (1, 2)
    assert result_of("cache.onnx --dim past=16,batch=2").shape == (2, 17)
    assert result_of("cache.onnx --dim past=0 --input-shape new:3,1").shape == (3, 1)
    for verb in ("check", "verify"):
        assert "[2,17]" in invoke(f"{verb} cache.onnx --dim past=16 --dim batch=2")
    report = ge_plugin.verify("cache.onnx", dims={"past": 4})
    assert report.ok and report.input_shapes["the mask"] == (1, 5)
    (node,) = ge_plugin.check("cache.onnx", dims={"past": 4, "batch": 3}).nodes
    assert node.output_shapes == [[3, 5]]


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ("--dim batch=2 --dim past=1~64", ["--input_shape=new:2,1;cache.0:2,1~64;the mask:2,2~65"]),
        ("--dim past=8 --batch-sizes 1,2", ["--input_shape=new:-1,1;cache.0:-1,8;the mask:-1,9"]),
        ("--dim past=-1,batch=1 --dim-gears '8;16'", ["--dynamic_dims=8,9;16,17"]),
    ],
)
def test_symbols_with_ranges_and_gears(options, flags):
    assert set(flags) <= set(shlex.split(invoke(f"{CONVERT} {options}").splitlines()[-2]))


@pytest.mark.parametrize("given", ["", "--batch-sizes 1,2", "--dim past=7"])
def test_the_suggested_options_work_when_pasted(given):
    model = cache_model()
    model.graph.input.extend([value("it's", shape=[None, 3, None, None]), value("b", shape=[None])])
    onnx.save(model, "cache.onnx")
    advice, _, suggestion = invoke(f"{CONVERT} {given}", 2).partition("sizes in: ")
    assert ("a range" in advice) == ("--batch-sizes" not in given)
    assert ",3,224,224" in invoke(f"{CONVERT} {given} {suggestion}")


def test_a_decoders_total_length_is_guessed_from_the_names():
    model = cache_model()
    for value_info, name in zip(model.graph.input, ("seq", "past_seq", "total_seq"), strict=True):
        value_info.type.tensor_type.shape.dim[1].dim_param = name
    onnx.save(model, "cache.onnx")
    assert result_of("cache.onnx --dim past_seq=16").shape == (1, 17)
    assert result_of("cache.onnx --dim seq=3,batch=2").shape == (2, 4)
    assert "broadcast" in invoke("run cache.onnx --dim total_seq=9", 1)
    assert "--dim total_seq=2" in invoke(CONVERT, 2)
    assert "--dim total_seq=17" in invoke(f"{CONVERT} --dim past_seq=16", 2)


def test_the_suggested_shapes_of_one_node_work_when_pasted():
    suggestion = invoke("verify", 2).partition("16384 or ")[2]
    assert "1 of 1" in invoke(f"verify {suggestion}")


@pytest.mark.parametrize("verb", ["run", "verify"])
def test_a_failure_on_made_up_inputs_says_so(verb):
    nodes = [add_custom("x", "x", "t"), helper.make_node("Reshape", ["t", "shape"], ["z"])]
    model = make_model(nodes, [value("x", shape=["n"])], [value("z")], {"shape": np.array([2, 2])})
    onnx.save(model, "m.onnx")
    assert "made-up data for 'x' [1]" in invoke(f"{verb} m.onnx", 1)
    invoke(f"{verb} m.onnx --dim n=4")
    np.save("x.npy", Y)
    assert "made-up" not in invoke(f"{verb} m.onnx --input x.npy", 1)


def test_repeat_starts_a_new_line():
    output = invoke("run add.onnx --repeat 2")
    assert "\n\n2 runs after the first" in output and "\\n" not in output


@pytest.mark.parametrize(
    ("text", "symbols", "size"),
    [
        ("2*a + b//2 - 1", ["a", "b"], 7),
        ("a - b", ["a", "b"], None),
        ("a//(b - 5)", ["a", "b"], None),
        ("batch-size", ["batch-size"], None),
        ("batch size", ["batch size"], None),
        ("a**b", ["a**b"], None),
        ("exit(a) + 1", ["exit(a) + 1"], None),
    ],
)
def test_formulas(text, symbols, size):
    assert (sorted(symbols_in(text)), size_of(text, {"a": 3, "b": 5})) == (symbols, size)
