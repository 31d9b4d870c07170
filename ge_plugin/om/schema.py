"""The fields of GE's graph messages that we read. Protobuf passes over the rest."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# A name, a number, and a type that is a list if it starts with "*". Text is taken as bytes, since
# compressed attribute names are not UTF-8.
_MESSAGES = {
    "ListValue": [("s", 2, "*bytes"), ("i", 3, "*int64")],
    "AttrDef": [("list", 1, "ListValue"), ("s", 2, "bytes"), ("i", 3, "int64")],
    "Attr": [("key", 1, "bytes"), ("value", 2, "AttrDef")],
    "ShapeDef": [("dim", 1, "*int64")],
    "TensorDescriptor": [("dtype", 2, "int32"), ("shape", 3, "ShapeDef")],
    "OpDef": [
        ("name", 1, "bytes"),
        ("type", 2, "bytes"),
        ("input", 5, "*bytes"),
        ("attr", 10, "*Attr"),
        ("input_desc", 33, "*TensorDescriptor"),
        ("output_desc", 34, "*TensorDescriptor"),
    ],
    "GraphDef": [("name", 1, "bytes"), ("op", 6, "*OpDef")],
    "ModelDef": [("graph", 7, "*GraphDef"), ("attr", 11, "*Attr")],
}

# Not ACL's numbering.
DTYPES = {
    1: "float32",
    2: "float16",
    3: "int8",
    4: "uint8",
    5: "int16",
    6: "uint16",
    7: "int32",
    8: "int64",
    9: "uint32",
    10: "uint64",
    11: "bool",
    12: "float64",
    13: "string",
    16: "complex64",
    17: "complex128",
    27: "bfloat16",
}


def _model_def_class() -> Any:
    field_proto = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="om.proto", syntax="proto3")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, number, spelling in fields:
            kind = spelling.lstrip("*")
            field = message.field.add(name=name, number=number)
            field.label = field.LABEL_OPTIONAL if kind == spelling else field.LABEL_REPEATED
            if kind in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = field_proto.Type.Value(f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("ModelDef"))


ModelDef = _model_def_class()
