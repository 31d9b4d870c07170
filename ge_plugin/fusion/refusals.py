"""The reasons to leave nodes alone that patterns and Casts have in common."""

from collections.abc import Callable, Container, Mapping, Sequence

from onnx import TypeProto

from ge_plugin.fusion.probes import is_settled
from ge_plugin.fusion.view import View
from ge_plugin.graph.planning import describe_type

Filter = Callable[[Sequence[str]], str | None]  # why the nodes of these names must stay


class RefusalError(Exception):
    """Why a match is left alone."""

    @staticmethod
    def of_operator(op_type: str, inputs: Sequence[TypeProto], error: Exception) -> "RefusalError":
        reason = str(error).removeprefix(f"{op_type} node 'node': ")
        return RefusalError(f"it refuses {', '.join(map(describe_type, inputs))}: {reason}")


def require_settled(types: Mapping[str, TypeProto]) -> None:
    for name, value_type in types.items():
        if not is_settled(value_type):
            raise RefusalError(
                f"the type of {name!r} is not known before run time, only "
                f"{describe_type(value_type)}; --dim or --input-shape may settle it"
            )


def reader_outside(name: str, view: View, names: Container[str]) -> str | None:
    if name in view.outputs:
        return "the graph's outputs"
    others = (node for node in view.readers.get(name, ()) if node.name not in names)
    return next((f"{node.op_type} {node.name!r}" for node in others), None)


def require_free(keep: Filter, names: Sequence[str], loop: str | None) -> None:
    if reason := keep(names):
        raise RefusalError(reason)
    if loop:
        raise RefusalError(f"it runs inside a {loop}, where atc parses no custom node")
