"""Small models for the onnx_export tests, and independent ways to look at them."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime

LOCAL = '<domain: "local", opset_import: ["": 17, "local": 1]>'


def parse(text, opset=17, imports=""):
    """Parse ONNX text, importing the domains that it mentions."""
    imports += "".join(f', "{d}": 1' for d in ("local", "custom", "other") if f"{d}." in text)
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}{imports}]>{text}')
    for node in all_nodes(model):
        if not node.domain:
            node.ClearField("domain")
    return model


def binary(op="Add", dtype="float", x="[4]", y="[4]", z="[4]", opset=17):
    return parse(f"g({dtype}{x} x, {dtype}{y} y) => ({dtype}{z} z) {{ z = {op}(x, y) }}", opset)


def all_nodes(model):
    pending = [model.graph, *model.functions]
    while pending:
        for node in pending.pop().node:
            yield node
            pending += [a.g for a in node.attribute if a.HasField("g")]


def run(model, **feeds):
    """Run on ONNX Runtime with no custom library."""
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source).run(None, feeds)


def annotation(graph, name):
    tensor = next(v for v in [*graph.value_info, *graph.output] if v.name == name).type.tensor_type
    return tensor.elem_type, [dim.dim_param or dim.dim_value for dim in tensor.shape.dim]


def with_external_weights(folder, *, location="w.bin", count=4, fill=1.0):
    """Write `z = (x + w) + x` with w in a sparse file whose first four values are `fill`."""
    model = parse(f"g(float[1] x) => (float[{count}] z) {{ t = Add(x, w) z = Add(t, x) }}")
    weight = model.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT, dims=[count])
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value=location)
    (folder / location).parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / location).open("wb") as file:
        file.write(np.full(4, fill, np.float32).tobytes())
        file.truncate(4 * count)
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString())
    return path
