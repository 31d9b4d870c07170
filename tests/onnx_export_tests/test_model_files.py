import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx_export_models import binary, parse, run, with_external_weights

from onnx_export import OnnxExportError, replace_adds, restore_adds, save_model, weights
from onnx_export.model_io import atomic_output, external_files, load_model

WHOLE = binary().SerializeToString()


def assert_usable(path):
    onnx.checker.check_model(path, full_check=True)
    onnx.load(path)
    np.testing.assert_array_equal(run(path, x=np.ones(1, np.float32))[0], [3, 3, 3, 3])


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", ["模型 1.ONNX", "model.json", "model.txtpb", "model"])
def test_any_file_name_holds_binary_protobuf(tmp_path, name):
    path = save_model(binary(), tmp_path / name)
    assert path.read_bytes() == WHOLE
    assert load_model(str(path)).proto == load_model(WHOLE).proto == binary()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"hello, world\n", "not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (onnx.numpy_helper.from_array(np.ones(3)).SerializeToString(), "not an ONNX model"),
    ],
)
def test_other_files_are_refused(tmp_path, data, message):
    (tmp_path / "m.onnx").write_bytes(data)
    with pytest.raises(OnnxExportError, match=message):
        load_model(tmp_path / "m.onnx")


def test_every_truncation_is_refused():
    for length in range(1, len(WHOLE)):
        with pytest.raises(OnnxExportError, match="truncated"):
            load_model(WHOLE[:length])


def test_other_arguments_are_refused(tmp_path):
    for model, message in ((tmp_path, "directory"), (tmp_path / "no", "not exist"), (3, "int")):
        with pytest.raises(OnnxExportError, match=message):
            load_model(model)


def test_short_and_missing_weights_are_refused(tmp_path):
    path = with_external_weights(tmp_path)
    assert external_files(load_model(path)) == [tmp_path / "w.bin"]
    (tmp_path / "w.bin").write_bytes(bytes(15))
    with pytest.raises(OnnxExportError, match=r"15 bytes.*byte 16"):
        load_model(path)
    (tmp_path / "w.bin").unlink()
    with pytest.raises(OnnxExportError, match=r"missing.*w\.bin"):
        load_model(path)


def test_weights_outside_the_folder_are_refused(tmp_path):
    for location in ("../w.bin", "sub/../../w.bin", str(tmp_path / "w.bin")):
        with pytest.raises(OnnxExportError, match="inside the model's folder"):
            load_model(with_external_weights(tmp_path / "in", location=location))
    path = with_external_weights(tmp_path / "in")
    (path.parent / "w.bin").unlink()
    (path.parent / "w.bin").symlink_to(tmp_path / "w.bin")
    with pytest.raises(OnnxExportError, match="outside the model's folder"):
        load_model(path)


@pytest.mark.parametrize("folder", ["in", "输出 1"])
@pytest.mark.parametrize("location", ["w.bin", "data/w.bin"])
def test_weights_resolve_from_the_output_and_still_from_the_input(tmp_path, folder, location):
    source = with_external_weights(tmp_path / "in", location=location)
    output = tmp_path / folder / "out.onnx"
    for _ in range(2):
        assert_usable(replace_adds(source).save(output))
    assert_usable(source)
    assert_usable(save_model(restore_adds(output), tmp_path / "back.onnx", base_dir=output.parent))


def test_a_hugging_face_cache_of_links_works(tmp_path):
    with_external_weights(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for blob, name in (("1a", "model.onnx"), ("2b", "w.bin")):
        (tmp_path / "blobs" / name).rename(tmp_path / "blobs" / blob)
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{blob}")
    assert_usable(replace_adds(tmp_path / "snapshot/model.onnx").save(tmp_path / "out/m.onnx"))


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("in/model.onnx", "replace the input"),
        ("in/w.bin", "replace the input"),
        ("other/out.onnx", "a different file"),
        ("new/w.bin", "where the weights belong"),
        ("other", "directory"),
    ],
)
def test_no_other_file_is_lost(tmp_path, output, message):
    result = replace_adds(with_external_weights(tmp_path / "in"))
    with_external_weights(tmp_path / "other", fill=2.0)
    before = contents(tmp_path)
    with pytest.raises(OnnxExportError, match=message):
        result.save(tmp_path / output)
    assert contents(tmp_path) == before


def test_weights_of_unknown_origin_are_not_left_dangling(tmp_path):
    result = replace_adds(with_external_weights(tmp_path / "in").read_bytes())
    with pytest.raises(OnnxExportError, match="base_dir"):
        result.save(tmp_path / "out.onnx")


def test_a_full_disk_leaves_nothing(tmp_path, monkeypatch):
    def fill_disk(source, target):
        target.write_bytes(b"part")
        raise OSError(28, "No space left on device")

    result = replace_adds(with_external_weights(tmp_path / "in"))
    monkeypatch.setattr(weights, "copy_file", fill_disk)
    with pytest.raises(OnnxExportError, match="No space left"):
        result.save(tmp_path / "out/m.onnx")
    assert not list((tmp_path / "out").iterdir())


def test_an_interrupted_output_keeps_the_old_file(tmp_path):
    path = tmp_path / "out.npz"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as temporary:
        temporary.write_bytes(b"new")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {path: b"old"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_weights_over_2_gib_are_never_loaded(tmp_path):
    count = 2**29 + 1024
    source = with_external_weights(tmp_path / "in", count=count)
    output = tmp_path / "out/m.onnx"
    script = """
import sys, onnx_export
onnx_export.replace_adds(sys.argv[1]).save(sys.argv[2])
onnx_export.restore_adds(sys.argv[2])
inferred = onnx_export.infer_shapes(sys.argv[2])
print(inferred.graph.value_info[0].type.tensor_type.shape.dim[0].dim_value)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    printed = subprocess.check_output([sys.executable, "-c", script, source, output], text=True)
    inferred, peak_kib = map(int, printed.split())
    assert inferred == count
    assert peak_kib < 300 * 1024
    onnx.checker.check_model(output)
    copied = np.memmap(output.parent / "w.bin", np.float32, mode="r")
    assert (len(copied), list(copied[:5])) == (count, [1, 1, 1, 1, 0])


def test_external_weights_survive_an_opset_conversion(tmp_path):
    model = parse("g(int8[4] x) => (int8[4] z) { z = custom.AddCustom(x, w) }", opset=11)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(4, dtype=np.int8), "w"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    path = save_model(restore_adds(tmp_path / "m.onnx"), tmp_path / "out/m.onnx", base_dir=tmp_path)
    onnx.checker.check_model(path, full_check=True)
    assert onnx.load(path).graph.initializer[0].raw_data == bytes(range(4))


def in_gbk(model):
    return model.SerializeToString().replace(b"####", "加法".encode("gbk"))


def test_free_text_may_be_in_another_encoding():
    model = binary()
    model.producer_name = model.graph.doc_string = model.graph.node[0].doc_string = "####"
    result = replace_adds(in_gbk(model))
    assert result.replaced == ["z"]
    assert restore_adds(result.model).SerializeToString() == in_gbk(model)


def test_a_name_in_another_encoding_is_refused():
    model = binary()
    model.graph.node[0].name = "####"
    with pytest.raises(OnnxExportError, match=r"holds the name b'.*', but ONNX names are UTF-8"):
        replace_adds(in_gbk(model))
