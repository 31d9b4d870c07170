"""Writes files in the layout of an .om, with its own protobuf encoder, apart from the reader's.

A "runnable" one carries the ONNX model where a real one has weights, for the stand-in ACL to run.
"""

import json
import struct
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import external_data_helper, helper
from onnx.reference import ReferenceEvaluator

from onnx_export import dtypes, restore_adds
from onnx_export.graphs import walk
from stand_ins import fake_aipp

GE_DTYPES = ["", "float32", "float16", "int8", "uint8", "int16", "uint16", "int32", "int64"]
GE_DTYPES += ["uint32", "uint64", "bool", "float64", *[""] * 14, "bfloat16"]
WEIGHTS, MODEL_DEF = 1, 0


def varint(value):
    value &= (1 << 64) - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def attribute(number, key, value):
    if isinstance(value, dict):
        encoded = field(10, b"".join(attribute(2, *each) for each in value.items()))
    elif isinstance(value, list) and value and isinstance(value[0], tuple):
        encoded = field(14, b"".join(field(1, field(1, b"".join(map(varint, x)))) for x in value))
    elif isinstance(value, list):
        encoded = field(1, b"".join(field(3 if isinstance(x, int) else 2, x) for x in value))
    else:
        encoded = field(3 if isinstance(value, int) else 2, value)
    return field(number, field(1, key) + field(2, encoded))


def descriptor(number, dtype, shape, rest=b""):
    dims = b"".join(map(varint, [-2] if shape is None else shape))
    code = GE_DTYPES.index(np.dtype(dtype).name)
    return field(number, field(2, code) + field(3, field(1, dims)) + rest)


def op(name, op_type, rest=b""):
    return field(6, field(1, name) + field(2, op_type) + rest)


def write_om(
    path,
    *,
    soc,
    inputs,
    outputs,
    ops,
    dynamic=False,
    host_arch=None,
    payload=b"",
    command_line=None,
    producers=None,
    largest_gear=None,
    gears=(0, ()),
    ranges=None,
    aipp=None,
):
    """`payload` may be a byte count, which makes a sparse file.

    `largest_gear` has the shapes of the inputs of --input_shape, in its order. `gears` is GE's
    number for their kind, and the list.
    """
    # As in CANN 8 files, "index" is compressed: entry 130 of the table is digits 3 and 1.
    names = [f"unused{number}" for number in range(130)] + ["index"]
    names += ["_mbatch_origin_input_dims", "user_designate_shape_order", "origin_shape_range"]
    geared = largest_gear or {}
    strings = sorted(geared)
    graph = field(1, "root")
    for index, (name, dtype, shape) in reversed(list(enumerate(inputs))):
        rest, largest = attribute(10, b"\0\4\2", index), geared.get(name, shape)
        if settings := (aipp or {}).get(name):
            rest += attribute(10, "aipp", fake_aipp.recorded(settings))
            rest += attribute(10, "input_dims", shape)
            shape, largest = (fake_aipp.image_dims(settings, each) for each in (shape, largest))
        limits = attribute(5, b"\0\7\2", ranges[name]) if (ranges or {}).get(name) else b""
        rest += descriptor(34, dtype, largest, limits)
        if largest != shape:
            rest += attribute(10, b"\0\5\2", shape)
        graph += op(name, "Data", rest)
    if geared:
        rest = attribute(10, b"\0\6\2", [*map(strings.index, geared)])
        rest += attribute(10, "mbatch_dynamic_type", gears[0])
        rest += b"".join(attribute(10, f"_pred_value_{n}", x) for n, x in enumerate(gears[1]))
        graph += op("case", "Case", rest)
    graph += b"".join(op(f"{kind}{n}", kind) for kind, count in ops.items() for n in range(count))
    results = b"".join(descriptor(33, dtype, shape) for _, dtype, shape in outputs)
    graph += op("Node_Output", "NetOutput", results)
    attributes = {
        "soc_version": soc,
        "host_env_cpu": host_arch,
        "atc_cmdline": command_line,
        "attr_name_enum": names,
        "attr_value_enum": strings,
        "attr_model_out_nodes_name": [
            f"{(producers or {}).get(name, 'node')}:0:{name}" for name, _, _ in outputs
        ],
    }
    model = field(7, graph)
    model += b"".join(attribute(11, key, value) for key, value in attributes.items() if value)

    payload_bytes = payload if isinstance(payload, int) else len(payload)
    table = struct.pack("<I4x", 2) + struct.pack("<I4xQQ", MODEL_DEF, 0, len(model))
    table += struct.pack("<I4xQQ", WEIGHTS, len(model), payload_bytes)
    length = len(table) + len(model) + payload_bytes
    header = bytearray(256)
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, 0x20000000)
    struct.pack_into("<I", header, 156, 1)
    struct.pack_into("<QBB", header, 184, length, 0, dynamic)
    with Path(path).open("wb") as file:
        file.write(header + table + model + (b"" if isinstance(payload, int) else payload))
        file.truncate(256 + length)
    return Path(path)


def standard_copy(model):
    """The model as ONNX's own tools take it: Add for our additions, and one opset import."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    fed = {each.name: each.type.tensor_type.elem_type for each in model.graph.input}
    for node in model.graph.node:  # Mixed precision, where both operands are the model's inputs.
        if node.op_type == "AddCustom" and len({fed.get(name) for name in node.input} - {None}) > 1:
            return standard_copy(restore_adds(model))
    for node, _ in walk(copy):
        node.domain = ""
        node.op_type = "Add" if node.op_type in ("AddCustom", "AxpyCustom") else node.op_type
    versions = [each.version for each in copy.opset_import if each.domain in ("", "ai.onnx")]
    del copy.opset_import[:]
    del copy.functions[:]
    copy.opset_import.append(helper.make_opsetid("", max(versions, default=17)))
    return copy


def sizes(dims):
    return [size if isinstance(size, int) else -1 for size in dims]


def describe(value):
    tensor = value.type.tensor_type
    shape = [each.dim_value if each.HasField("dim_value") else -1 for each in tensor.shape.dim]
    return value.name, dtypes.to_numpy(tensor.elem_type).name, shape


def gear_shapes(input_shapes, batch_gears, dim_gears, image_gears):
    """For each gear, the shapes of the inputs of --input_shape, in its order."""
    open_count = sum(list(dims).count(-1) for dims in input_shapes.values())
    gears = dim_gears or [[batch] * open_count for batch in batch_gears or []]
    gears = gears or [list(size) * (open_count // 2) for size in image_gears or []]
    return [
        {
            name: [next(values) if size == -1 else size for size in dims]
            for name, dims in input_shapes.items()
        }
        for values in map(iter, gears)
    ]


def write_runnable(
    path,
    model,
    *,
    soc,
    input_shapes,
    batch_gears=None,
    dim_gears=None,
    image_gears=None,
    aipp=None,
    host_arch=None,
    ops=None,
    command_line=None,
    base_dir=None,
):
    """`aipp` has the settings of each input that takes frames."""
    ops = Counter(node.op_type for node, _ in walk(model)) if ops is None else ops
    model = standard_copy(model)
    if base_dir is not None:
        external_data_helper.load_external_data_for_model(model, str(base_dir))
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = []
    for value in model.graph.input:
        if value.name not in weights:
            name, dtype, declared = describe(value)
            dims = list(input_shapes.get(name, declared))
            shape = [None if size < 0 else size for size in sizes(dims)]
            value.type.CopyFrom(helper.make_tensor_type_proto(dtypes.from_name(dtype), shape))
            inputs.append((name, dtype, dims))
    # GE ignores what a model declares for its outputs.
    del model.graph.value_info[:]
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    inferred = onnx.shape_inference.infer_shapes(model, data_prop=True)
    outputs = [describe(value) for value in inferred.graph.output]

    gears, aipp = gear_shapes(input_shapes, batch_gears, dim_gears, image_gears), aipp or {}
    for index, (name, _, dims) in enumerate(inputs):
        if name in aipp:
            inputs[index] = name, "uint8", fake_aipp.buffer_dims(aipp[name], dims)
            for gear in gears:
                gear[name] = fake_aipp.buffer_dims(aipp[name], gear.get(name, dims))
    kinds = [None, [[batch] for batch in batch_gears or []], image_gears, dim_gears]
    notes = [soc, inputs, outputs, batch_gears, dim_gears, image_gears, gears, aipp]
    ranges = {
        name: [(0, -1) if n == -1 else (n, n) if isinstance(n, int) else n for n in dims]
        for name, _, dims in inputs
    }
    open_sizes = any(-1 in sizes(dims) for _, _, dims in inputs)
    return write_om(
        path,
        soc=soc,
        inputs=[(name, dtype, sizes(dims)) for name, dtype, dims in inputs],
        outputs=outputs,
        ops=ops,
        dynamic=open_sizes and not gears,
        host_arch=host_arch,
        payload=json.dumps(notes).encode() + b"\n" + model.SerializeToString(),
        command_line=command_line,
        producers={name: node.name for node in model.graph.node for name in node.output},
        largest_gear=max(gears, key=lambda gear: [*gear.values()], default=None),
        gears=next(((kind, each) for kind, each in enumerate(kinds) if each), (0, ())),
        ranges=None if gears else ranges,
        aipp=aipp,
    )


@dataclass
class Runnable:
    soc: str
    inputs: list
    outputs: list
    batch_gears: list | None
    dim_gears: list | None
    image_gears: list | None
    gears: list
    aipp: dict
    evaluator: ReferenceEvaluator

    def run(self, arrays):
        feeds = {name: array for (name, _, _), array in zip(self.inputs, arrays, strict=True)}
        feeds |= {name: fake_aipp.apply(each, feeds[name]) for name, each in self.aipp.items()}
        with np.errstate(all="ignore"):
            return [np.asarray(each) for each in self.evaluator.run(None, feeds)]


def read_runnable(path):
    data = Path(path).read_bytes()
    (payload_bytes,) = struct.unpack_from("<Q", data, 256 + 8 + 24 + 16)
    notes, _, model = data[len(data) - payload_bytes :].partition(b"\n")
    soc, inputs, outputs, *shapes = json.loads(notes)
    return Runnable(
        soc,
        [
            (name, dtype, [tuple(size) if isinstance(size, list) else size for size in dims])
            for name, dtype, dims in inputs
        ],
        [(f"node{n}:0:{name}", dtype, dims) for n, (name, dtype, dims) in enumerate(outputs)],
        *shapes,
        ReferenceEvaluator(onnx.load_from_string(model)),
    )
