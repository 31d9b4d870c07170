import json
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from support import add_model, assert_same_bits, random_array, save_with_external_weights

import onnx_export
from ge_plugin.cli import main


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    folder = tmp_path / "工作 folder"
    folder.mkdir()
    monkeypatch.chdir(folder)


def invoke(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def refusal(*arguments, status):
    """The one line of error of a command that must leave every file as it was."""
    before = {path: path.read_bytes() for path in Path().iterdir()}
    output = invoke(*arguments, status=status)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    assert output.count("Error: ") == 1
    assert output.splitlines()[-1].startswith("Error: ")
    return output.splitlines()[-1]


def saved(model, name="模型 a.onnx"):
    Path(name).write_bytes(model.SerializeToString())
    return name


VERBS = pytest.mark.parametrize(
    "verb",
    [("rewrite", "-o", "out.onnx"), ("check",), ("run", "-o", "out.npz"), ("verify",)],
    ids=lambda verb: verb[0],
)


def test_demo(launches):
    output = invoke("demo")
    assert "4 of 4 AddCustom nodes match" in output
    assert "host model" in output
    assert launches() == {"float32": 8}
    assert not list(Path().iterdir())


def test_rewrite_and_undo():
    invoke("demo", "-o", "net.onnx")
    report = json.loads(
        invoke("rewrite", "net.onnx", "-o", "新.onnx", "--skip-constants", "--json")
    )
    assert report["replaced"] == ["block1/skip", "block2/skip"]
    assert ["constant" in each["reason"] for each in report["skipped"]] == [True, True]
    assert "Restored 2 Add nodes" in invoke("rewrite", "新.onnx", "-o", "back.onnx", "--undo")
    assert onnx.load("back.onnx").graph == onnx.load("net.onnx").graph
    options = ("--include", "block1/*", "--exclude", "*bias", "--no-fallback")
    assert "Replaced 1 of 4" in invoke("rewrite", "net.onnx", "-o", "one.onnx", *options)
    assert not onnx.load("one.onnx").functions


def test_external_weights_follow_a_rewrite_to_another_folder():
    save_with_external_weights("model.onnx", random_array((40, 50)))
    invoke("rewrite", "model.onnx", "-o", "plain/model.onnx", "--undo")
    invoke("rewrite", "plain/model.onnx", "-o", "custom/model.onnx")
    assert json.loads(invoke("verify", "custom/model.onnx", "--json"))["launches"] == {"float32": 1}


def test_check_as_json():
    model = saved(add_model(("n", 3), None))
    report = json.loads(invoke("check", model, "--input-shape", "x:2,3;y:", "--json"))
    assert report["ok"]
    assert report["nodes"][0]["input_shapes"] == [[2, 3], []]


def test_names_are_printed_as_text():
    model = saved(add_model(name="[/bold]:smile:\x1b[2J"))
    for verb in ("check", "verify"):
        assert r"[/bold]:smile:\x1b[2J" in invoke(verb, model)


@pytest.mark.parametrize("dtype", ["int8", "bfloat16"])
def test_run_reads_and_writes_arrays(dtype):
    x, y = random_array((2, 3), dtype), random_array((3,), dtype)
    np.save("输入 x.npy", np.asfortranarray(x))
    np.save("y.npy", y)
    inputs = ("--input", "x=输入 x.npy", "--input", "y=y.npy")
    invoke("run", saved(add_model(dtype=dtype)), *inputs, "-o", "out.npz")
    assert_same_bits(np.load("out.npz")["z"].view(dtype), x + y)


def test_random_inputs_follow_the_seed_and_share_symbolic_sizes():
    model = saved(add_model(("n", 3), ("n", 1)))
    for name, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        invoke("run", model, "--input-shape", "y:5,1", "--seed", seed, "-o", f"{name}.npz")
    a, b, c = (np.load(f"{name}.npz")["z"] for name in "abc")
    assert a.shape == (5, 3)
    assert np.array_equal(a, b)
    assert not np.array_equal(a, c)


def test_a_model_without_the_node_is_not_verified():
    model = saved(onnx_export.restore_adds(add_model()))
    assert "no AddCustom node" in refusal("verify", model, status=1)
    assert "no AddCustom node" in invoke("check", model)


@VERBS
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        (b"", "empty"),
        (add_model().SerializeToString()[:40], "truncated"),
        (b"<html>Not found</html>", "not an ONNX model"),
    ],
    ids=["missing", "empty", "truncated", "html"],
)
def test_unreadable_models(verb, content, message):
    if content is not None:
        Path("bad.onnx").write_bytes(content)
    error = refusal(*verb, "bad.onnx", status=1)
    assert "bad.onnx" in error
    assert message in error


@VERBS
def test_missing_external_weights(verb):
    save_with_external_weights("model.onnx", random_array((40, 50)))
    Path("weights.bin").unlink()
    assert "weights.bin" in refusal(*verb, "model.onnx", status=1)


def with_inputs(*names):
    model = add_model()
    model.graph.node[0].input[:] = names
    return model


@pytest.mark.parametrize("verb", [("check",), ("run", "-o", "out.npz"), ("verify",)], ids=str)
@pytest.mark.parametrize(
    ("model", "words"),
    [
        (add_model((2, 3), (4,)), ["[2,3]", "[4]", "broadcast"]),
        (add_model(y_dtype="int32"), ["float32", "int32"]),
        (add_model(dtype="float64"), ["float64"]),
        (add_model([1] * 9, (3,)), ["rank", "8"]),
        (with_inputs("x"), ["takes 2 inputs", "has 1"]),
        (with_inputs("x", "y", "x"), ["takes 2 inputs", "has 3"]),
        (with_inputs("x", "nowhere"), ["'nowhere'"]),
    ],
    ids=["shapes", "mixed", "float64", "rank", "one input", "three inputs", "undefined"],
)
def test_bad_nodes(verb, model, words):
    error = refusal(*verb, saved(model), status=1)
    assert [word for word in ["'add'", *words] if word not in error] == []


@VERBS
def test_unknown_chip(verb):
    error = refusal(*verb, saved(add_model()), "--soc", "Ascend999", status=2)
    assert "Ascend910B1, Ascend910B2" in error


class Unpickled:
    def __reduce__(self):
        return Path("unpickled").touch, ()


@pytest.mark.parametrize("verb", [("run", "-o", "out.npz"), ("verify",)], ids=str)
@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--input=q=good.npy", "no input 'q'"),
        ("--input=x=double.npy", "float64, but the model expects float32"),
        ("--input=y=good.npy", "[2,3], but the model expects [3]"),
        ("--input=x=absent.npy", "cannot read absent.npy"),
        ("--input=x=cut.npy", "not a whole .npy file"),
        ("--input=x=empty.npy", "not a whole .npy file"),
        ("--input=x=objects.npy", "never loaded"),
        ("--input=x=pickle.npy", "never loaded"),
        ("--input=good.npy", "expected NAME=FILE"),
        ("--input-shape=x:two", "expected NAME:SIZES"),
        ("--input-shape=x:2,3;x:2,3", "twice"),
    ],
)
def test_bad_feeds(verb, option, message):
    np.save("good.npy", np.ones((2, 3), np.float32))
    np.save("double.npy", np.ones((2, 3)))
    np.save("objects.npy", np.array([Unpickled()]))
    Path("pickle.npy").write_bytes(pickle.dumps(Unpickled()))
    Path("cut.npy").write_bytes(Path("good.npy").read_bytes()[:-1])
    Path("empty.npy").touch()
    assert message in refusal(*verb, saved(add_model()), option, status=2)


@pytest.mark.parametrize("verb", ["rewrite", "run"])
@pytest.mark.parametrize("output", ["./model.onnx", "weights.bin"])
def test_an_output_never_replaces_an_input(verb, output):
    save_with_external_weights("model.onnx", random_array((40, 50)))
    assert "would replace" in refusal(verb, "model.onnx", "-o", output, status=2)


@pytest.mark.parametrize("verb", ["rewrite", "run", "profile"])
def test_an_output_spelt_as_a_new_folder(verb):
    assert "give a file name" in refusal(verb, saved(add_model()), "-o", "new/", status=2)
