"""Folds a Cast to float32 into the additions that read it, as AddCustom widens an input itself."""

import math
from collections.abc import Sequence

import onnx
from onnx import TensorProto, TypeProto

from ge_plugin.base.errors import OperatorError, UsageError
from ge_plugin.base.wording import counted
from ge_plugin.fusion.editing import replace_nodes
from ge_plugin.fusion.probes import is_settled
from ge_plugin.fusion.record import Folded, folded_into
from ge_plugin.fusion.refusals import (
    Filter,
    RefusalError,
    reader_outside,
    require_free,
    require_settled,
)
from ge_plugin.fusion.result import FusedNode, SkippedMatch
from ge_plugin.fusion.view import View
from ge_plugin.fusion.workpiece import Workpiece
from ge_plugin.graph.requests import operand, shape_of
from ge_plugin.project.operator import ADD_CUSTOM
from onnx_export import DOMAIN, OP_TYPE, OnnxExportError, dtypes, fallback, opsets
from onnx_export.graphs import is_add_custom, is_standard, walk
from onnx_export.model_io import LoadedModel
from onnx_export.sites import additions_in, find_additions
from onnx_export.spelling import attach_fallback, declare_alike, declare_inputs, put_casts_before

# For each element, the Cast read 2 bytes and wrote 4, and each addition reads 2 in place of 4.
_CAST_BYTES, _READ_BYTES = 6, 2


class Folding:
    """It comes after the patterns, and so sees only the additions that they left."""

    def __init__(self, work: Workpiece, keep: Filter) -> None:
        self.fused: list[FusedNode] = []
        self.skipped: list[SkippedMatch] = []
        self._work, self._keep = work, keep
        self._casts = self._saved_bytes = 0
        self._elem_types: dict[str, list[int]] = {}  # of each folded node's inputs

    def run(self) -> None:
        if self._work.opset >= opsets.ADD_BROADCASTS_SINCE:  # before it, Add means something else
            for graph, view, loop in self._work.views():
                self._visit(graph, view, loop)
        for node, scope in walk(self._work.proto) if self._elem_types else ():
            if node.name in self._elem_types:
                declare_inputs(node, scope, self._elem_types[node.name])

    def notes(self) -> list[str]:
        if not self._casts:
            return []
        saved = f"{self._saved_bytes:,} bytes of GM traffic in a run"
        if self._work.probes.guesses_sizes:
            saved = "at least 8 bytes of GM traffic for each element; --dim gives the total"
        return [f"folding {counted(self._casts, 'Cast')} into {OP_TYPE} saves {saved}"]

    def _visit(self, graph: onnx.GraphProto, view: View, loop: str | None) -> None:
        found = [
            (cast, adds, narrow)
            for cast in filter(_gives_float32, graph.node)
            # atc computes the Cast of a constant as it converts the model.
            if cast.input[0] not in view.constants
            and (adds := [*filter(_is_addition, view.readers.get(cast.output[0], ()))])
            and (narrow := self._narrow_input(cast))
        ]
        folded: dict[str, list[onnx.NodeProto]] = {}
        # Of two Casts before one addition, the larger saves more.
        for cast, adds, narrow in sorted(found, key=lambda each: -_elements(each[2])):
            try:
                self._judge(cast, adds, narrow, view, loop)
            except RefusalError as refusal:
                self.skipped.append(SkippedMatch(adds[0].name, OP_TYPE, str(refusal)))
            else:
                self._fold(cast, adds, narrow)
                folded[cast.name] = []
        replace_nodes(graph, folded)

    def _input_types(self, node: onnx.NodeProto) -> Sequence[TypeProto]:
        """From the first trial that settles them, or else from the last."""
        for probe in self._work.probes:
            if all(map(is_settled, types := probe[node.name].inputs)):
                break
        return types

    def _narrow_input(self, cast: onnx.NodeProto) -> TypeProto | None:
        found = self._input_types(cast)[0]
        return found if found.tensor_type.elem_type in dtypes.NARROW_FLOATS else None

    def _judge(
        self,
        cast: onnx.NodeProto,
        adds: Sequence[onnx.NodeProto],
        narrow: TypeProto,
        view: View,
        loop: str | None,
    ) -> None:
        wide = cast.output[0]
        if reader := reader_outside(wide, view, {add.name for add in adds}):
            raise RefusalError(f"the result of its Cast is also used by {reader}")
        if own := self._work.functions.get(OP_TYPE):
            try:
                fallback.refuse_other_definition(onnx.ModelProto(functions=[own]))
            except OnnxExportError as error:
                raise RefusalError(f"the model has a function {OP_TYPE} of its own") from error
        for add in adds:
            require_free(self._keep, [cast.name, add.name], loop)
            types = dict(zip(add.input, self._input_types(add), strict=True))
            require_settled(types)
            elem_types = [each.tensor_type.elem_type for each in types.values()]
            if folded_into(add) or elem_types != [TensorProto.FLOAT] * 2:
                raise RefusalError(f"both its inputs are widened, and {OP_TYPE} widens only one")
            self._ask([*(types | {wide: narrow}).values()])

    def _ask(self, inputs: Sequence[TypeProto]) -> None:
        try:
            operands = [operand(each, (), None) for each in inputs]
            ADD_CUSTOM.library.plan(operands, soc=self._work.soc, probe=False)
        except (OperatorError, UsageError) as error:
            raise RefusalError.of_operator(OP_TYPE, inputs, error) from error

    def _fold(
        self, cast: onnx.NodeProto, adds: Sequence[onnx.NodeProto], narrow: TypeProto
    ) -> None:
        for add in adds:
            record = Folded(add.op_type, [*add.input].index(cast.output[0]), add is not adds[0])
            add.input[record.place] = cast.input[0]
            self._elem_types[add.name] = [TensorProto.FLOAT] * 2
            self._elem_types[add.name][record.place] = narrow.tensor_type.elem_type
            add.op_type, add.domain, add.doc_string = OP_TYPE, DOMAIN, record.describe()
            replaced = [add.name] if record.is_shared else [cast.name, add.name]
            self.fused.append(FusedNode(add.name, OP_TYPE, replaced, {}))
        self._casts += 1
        self._saved_bytes += _elements(narrow) * (_CAST_BYTES + _READ_BYTES * len(adds))


def unfold(model: onnx.ModelProto) -> list[str]:
    """Put the folded Casts back, and give the names of the nodes that had them."""
    found = [(each, record) for each in additions_in(model) if (record := folded_into(each.node))]
    put_casts_before(model, [(addition, record.place) for addition, record in found])
    for addition, record in found:
        if record.op_type != OP_TYPE:
            addition.node.op_type = record.op_type
            for field in ("domain", "attribute"):
                addition.node.ClearField(field)
    return [addition.node.name for addition, _ in found]


def renew_fallback(model: LoadedModel, *, wanted: bool) -> str | None:
    """AddCustom's function depends on its nodes' dtypes. Says why there can be none."""
    was_one_node = any(len(f.node) == 1 for f in model.proto.functions if fallback.is_fallback(f))
    fallback.detach(model.proto)
    try:
        if wanted:
            additions = [each for each in find_additions(model) if is_add_custom(each.node)]
            if was_one_node:  # Add or Or, which take one dtype
                declare_alike(each for each in additions if not folded_into(each.node))
            attach_fallback(model, additions)
    except OnnxExportError as error:
        fallback.detach(model.proto)
        return str(error)
    finally:
        opsets.drop_unused_custom(model.proto)
    return None


def _gives_float32(node: onnx.NodeProto) -> bool:
    to = [each.i for each in node.attribute if each.name == "to"]
    return is_standard(node, "Cast") and to == [TensorProto.FLOAT] and len(node.input) == 1


def _is_addition(node: onnx.NodeProto) -> bool:
    return (is_add_custom(node) or is_standard(node, "Add")) and len(node.input) == 2


def _elements(value_type: TypeProto) -> int:
    return math.prod(shape_of(value_type) or ()) if is_settled(value_type) else 0
